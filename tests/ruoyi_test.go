package tests

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/system/ruoyi/ruoyitest"
)

// approvalSkill names the capabilities that AgentOS's own approval skill does, in the same way.
const approvalSkill = `---
name: 办理审批
code: skill_approval
description: 看待办的内容，并留言
capabilities: bpm_task_todo_page,bpm_task_done_page,agentos_bpm_todo_detail,post_bpm_comment_create
version: 1
---
先列出待办，再看详情。通过和驳回由员工自己去办。
`

// ruoyiScene is an installation with the connection "oa", by which anyone can sign in.
type ruoyiScene struct {
	*server
	admin *client
	t     *testing.T
}

func connectRuoYi(t *testing.T, address string, settings, secrets, roles object) *ruoyiScene {
	s := &ruoyiScene{server: newServer(t).Start(), t: t}
	s.admin, settings["frontEnd"] = s.SetUp(), address
	s.admin.Post("/admin/connections", object{"code": "oa", "name": "RuoYi Office", "adapter": "ruoyi", "baseUrl": address, "timeoutSeconds": 120,
		"auth": object{"type": "sso", "settings": settings}, "secrets": secrets, "options": object{"signIn": "everyone", "roles": roles}}).Want(http.StatusOK)
	s.admin.Post("/admin/connections/oa/test", nil).Want(http.StatusOK)
	return s
}

func (s *ruoyiScene) enter(login, password string) *client {
	s.t.Helper()
	browser := s.Client()
	browser.Post("/sessions", object{"provider": "oa", "login": login, "password": password}).Want(http.StatusOK)
	return browser
}

// enterByPage signs in on RuoYi's own page, whose part is played by approve. It returns the browser and where it lands.
func (s *ruoyiScene) enterByPage(approve func(asked url.Values) (back string)) (*client, string) {
	s.t.Helper()
	browser := s.Client()
	browser.HTTP.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	page, err := url.Parse(browser.Get("/sessions/providers/oa").Want(http.StatusSeeOther).Header.Get("Location"))
	if err != nil || page.Path != "/sso" {
		s.t.Fatalf("the page is %v, %v", page, err)
	}
	landing := browser.Get(strings.TrimPrefix(approve(page.Query()), browser.Base)).Want(http.StatusSeeOther).Header.Get("Location")
	return browser, strings.TrimPrefix(landing, s.URL)
}

func (s *ruoyiScene) importModule(module string) reply {
	root := *s.admin
	root.Base = s.URL
	return root.Post("/admin-api/agentos/capability/import-from-mainline", object{"module": module})
}

// runApprovalSkill has a scripted model list a member's to-dos, read one, try to approve it, and comment. It returns the detail that the model read.
func (s *ruoyiScene) runApprovalSkill(member, stranger *client, taskID string) string {
	s.t.Helper()
	s.importModule("bpm").Want(http.StatusOK).Has("code", "0")
	publishAsSuggested(s.admin, "bpm_task_todo_page", "bpm_task_done_page", "agentos_bpm_todo_detail", "post_bpm_comment_create", "put_bpm_task_approve")
	task := `{"taskId": "` + taskID + `"`
	model := modeltest.New(s.t, modeltest.Use("bpm_task_todo_page", `{}`), modeltest.Use("agentos_bpm_todo_detail", task+`}`),
		modeltest.Use("post_bpm_comment_create", task+`, "message": "请补充合同"}`), modeltest.Say("请确认留言。"))
	s.admin.Post("/admin/models", object{"code": "default", "protocol": "openai", "baseUrl": model.URL, "model": "scripted", "apiKey": "sk-made-up-key"}).Want(http.StatusOK)
	importSkill(s.admin, map[string]string{"SKILL.md": approvalSkill})

	path := "/conversations/" + member.Post("/conversations", object{"agent": "office"}).Want(http.StatusOK).Text("id")
	member.Post(path+"/messages", object{"text": "办理第一条，留言请补充合同"}).Want(http.StatusAccepted)
	followEvents(member, path+"/events").Until("end")
	requests := model.Requests()
	if len(requests) != 4 || !strings.Contains(requests[1].Last(), taskID) {
		s.t.Fatalf("after %d requests, the model was last told %s", len(requests), model.Last().Last())
	}
	applyItem(member, member.Get("/proposals").Want(http.StatusOK).Text("items.0.id")).Has("items.0.capability", "post_bpm_comment_create").Has("items.0.state", "applied")
	member.Call("bpm_task_done_page", object{}).Want(http.StatusOK).Has("result.total", "0")
	member.Call("put_bpm_task_approve", object{"id": taskID}).Want(http.StatusForbidden).Has("code", "approval_refused")
	stranger.Call("post_bpm_comment_create", object{"taskId": taskID, "message": "x"}).Want(http.StatusNotFound)
	return requests[2].Last()
}

func TestRuoYiOnAStandIn(t *testing.T) {
	t.Parallel()
	ruoyi := ruoyitest.New()
	system := httptest.NewServer(ruoyi)
	defer system.Close()
	s := connectRuoYi(t, system.URL, object{"clientId": ruoyitest.ClientID, "syncUsername": "admin"},
		object{"clientSecret": ruoyitest.ClientSecret, "syncPassword": ruoyitest.Password}, object{"common": []string{"sales"}})
	count := func(text string, want int) {
		t.Helper()
		if got := ruoyi.Received(text); len(got) != want {
			t.Errorf("RuoYi received %q, want %d", got, want)
		}
	}

	t.Log("members sign in by password or on RuoYi's page, in the browser that set out")
	s.Client().Get("/server").Has("providers", `[{"code":"oa","name":"RuoYi Office","ownPage":true}]`)
	zhang := s.enter("zhangwei", ruoyitest.Password)
	lina, landing := s.enterByPage(func(asked url.Values) string {
		return asked.Get("redirect_uri") + "?code=lina:" + asked.Get("state") + "&state=" + asked.Get("state")
	})
	lina.Get("/me").Has("member.roles", `["member","sales"]`).Has("member.identities.oa", "9007199254740993")
	lured, refusal := s.enterByPage(func(asked url.Values) string { return asked.Get("redirect_uri") + "?code=lina:S&state=S" })
	if lured.Get("/me").Want(http.StatusUnauthorized); landing != "/" || refusal != "/?refused=authorisation_expired" {
		t.Errorf("they land on %s and %s", landing, refusal)
	}
	s.admin.Post("/admin/connections/oa/sync-members", nil).Want(http.StatusOK).Has("added", `["admin@oa"]`)
	zhang.Get("/me").Has("member.manager", "lina")

	t.Log("the approval skill reads and comments, and approves nothing")
	s.runApprovalSkill(zhang, lina, "task-1")
	count("POST /bpm/comment/create", 1)
	count("/bpm/task/approve", 0)

	t.Log("an update keeps the time that it does not change, and no review shows tokens")
	s.importModule("crm").Want(http.StatusUnprocessableEntity)
	s.importModule("system").Want(http.StatusOK).Has("data.gone", "[]")
	publishAsSuggested(s.admin, "system_notice_get", "put_system_notice_update")
	retitle := func() string {
		return zhang.Call("put_system_notice_update", object{"id": 7, "title": "元旦放假"}).Want(http.StatusAccepted).Text("proposal.id")
	}
	applyItem(zhang, retitle()).Has("items.0.state", "applied")
	count(`PUT /system/notice/update {"id":7,"sendTime":1798765200123,"title":"元旦放假"}`, 1)
	s.admin.Post("/admin/reviews", object{"verdicts": []object{{"code": "system_oauth2_token_page", "status": "published",
		"review": object{"risk": "read", "scope": object{"kind": "all"}}}}}).Want(http.StatusNoContent)
	zhang.Call("system_oauth2_token_page", object{}).Want(http.StatusNotFound)
	count("oauth2-token", 0)

	t.Log("calls that meet an expired token share one refresh, and a refused write is not sent again")
	ruoyi.Expire(false)
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() {
			zhang.Call("system_notice_get", object{"id": 7}).Has("result.data.sendTime", "2027-01-01 09:00:00.123")
		})
	}
	calls.Wait()
	count("grant_type=refresh_token", 1)
	ruoyi.Change(func() { ruoyi.Codes["/system/notice/update"], ruoyi.Notice["title"] = 401, "放假" })
	applyItem(zhang, retitle()).Has("items.0.state", "failed")
	count("PUT /system/notice/update", 2)

	t.Log("a second RuoYi previews on itself, though the first has the codes")
	s.admin.Post("/admin/connections", object{"code": "other", "adapter": "ruoyi", "baseUrl": system.URL,
		"auth": object{"type": "password", "settings": object{"clientId": "a"}}, "secrets": object{"clientSecret": "b"}}).Want(http.StatusOK)
	s.importModule("system").Want(http.StatusUnprocessableEntity)
	s.admin.Post("/admin/connections/other/import", object{"document": string(ruoyitest.Document)}).Want(http.StatusOK)
	s.admin.Get("/admin/capabilities/put_system_notice_update_2").Has("review.preview.read", "system_notice_get_2")

	if strings.Contains(s.Output()+string(s.admin.Get("/admin/audit?limit=500").Want(http.StatusOK).Body), "made-up-") {
		t.Error("a password or secret is in the log or the audit record")
	}
}
