package tests

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/exact"
)

const yudaoPassword = "orchard42"

// yudao is a real server with its seeded administrator and OAuth2 client. The test
// adds records to it, under a random mark, and removes none: give it a throwaway.
type yudao struct {
	*client
	URL, mark string
}

// ok returns the data of a reply whose code is 0.
func (y *yudao) ok(r reply) reply {
	y.t.Helper()
	if r.Text("code") != "0" {
		y.t.Fatalf("%s answered %s", r.request, r.Body)
	}
	r.Body = exact.Encode(object{"data": r.Value("data")})
	return r
}

func (y *yudao) create(kind string, record object) any {
	y.t.Helper()
	return y.ok(y.Post("/"+kind+"/create", record)).Value("data")
}

func (y *yudao) oauth(clientID, secret, path string, form url.Values) reply {
	c := newClient(y.t, y.URL+"/admin-api/system/oauth2")
	c.Header = http.Header{"Tenant-Id": {"1"}, "Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(clientID+":"+secret))}}
	return c.Post(path+"?"+form.Encode(), nil)
}

func (y *yudao) as(login, password string) *client {
	y.t.Helper()
	granted := y.oauth("default", "admin123", "/token", url.Values{"grant_type": {"password"}, "username": {login}, "password": {password}})
	return y.WithToken(y.ok(granted).Text("data.access_token"))
}

func openYudao(t *testing.T) *yudao {
	y := &yudao{URL: strings.TrimRight(os.Getenv("COUNTERSIGN_RUOYI"), "/"), mark: "t" + strings.ToLower(rand.Text()[:8])}
	if y.URL == "" {
		t.Skip("COUNTERSIGN_RUOYI does not give the address of a yudao server")
	}
	y.client = newClient(t, y.URL+"/admin-api")
	y.Header.Set("tenant-id", "1")
	if login := y.Post("/system/auth/login", object{"username": "admin", "password": "admin123"}); !strings.Contains(login.Text("msg"), "验证码") {
		t.Fatalf("the server must have its captcha on: %s", login.Body)
	}
	mock := y.WithToken("test1")
	mock.Header.Set("tenant-id", "1")
	mock.Get("/system/user/get?id=1").Has("code", "401")
	y.client = y.as("admin", "admin123")
	return y
}

// addRole adds a role that sees its own department, with the permissions that the test uses.
func (y *yudao) addRole() any {
	role := y.create("system/role", object{"name": y.mark, "code": y.mark, "sort": 1, "status": 0})
	wanted := []any{"system:user:query", "system:user:update", "bpm:task:query", "bpm:task:update", "bpm:process-instance:query", "bpm:oa-leave:create", "bpm:oa-leave:query"}
	var menus []any
	for _, menu := range y.ok(y.Get("/system/menu/list")).Value("data").([]any) {
		if slices.Contains(wanted, menu.(object)["permission"]) {
			menus = append(menus, menu.(object)["id"])
		}
	}
	y.ok(y.Post("/system/permission/assign-role-menu", object{"roleId": role, "menuIds": menus}))
	y.ok(y.Post("/system/permission/assign-role-data-scope", object{"roleId": role, "dataScope": 3}))
	return role
}

func (y *yudao) addUser(name string, role, department any) any {
	id := y.create("system/user", object{"username": y.mark + name, "nickname": name, "password": yudaoPassword, "deptId": department,
		"remark": "unchanged", "postIds": []int{2}})
	y.ok(y.Post("/system/permission/assign-user-role", object{"userId": id, "roleIds": []any{role}}))
	return id
}

// startProcess deploys a process of one step for a user, starts it, and returns its instance.
func (y *yudao) startProcess(approver any) any {
	form := y.create("bpm/form", object{"name": y.mark, "conf": "{}", "status": 0, "fields": []string{`{"type":"input","field":"why","title":"事由"}`}})
	model := y.create("bpm/model", object{"key": y.mark, "name": "用章申请", "type": 20, "formType": 10, "formId": form, "visible": true, "managerUserIds": []int{1},
		"simpleModel": object{"id": "StartUserNode", "type": 10, "name": "发起人", "childNode": object{"id": "step", "type": 11, "name": "主管审批",
			"approveType": 1, "approveMethod": 4, "candidateStrategy": 30, "candidateParam": exact.Text(approver), "assignStartUserHandlerType": 1,
			"childNode": object{"id": "EndEvent", "type": 1, "name": "结束"}}}})
	y.ok(y.Post(fmt.Sprint("/bpm/model/deploy?id=", model), nil))
	definition := y.ok(y.Get("/bpm/process-definition/get?key=" + y.mark)).Value("data.id")
	return y.create("bpm/process-instance", object{"processDefinitionId": definition, "variables": object{"why": "投标"}})
}

func TestRuoYiOnARealServer(t *testing.T) {
	t.Parallel()
	y := openYudao(t)
	role := y.addRole()
	head := object{"name": y.mark, "parentId": 0, "sort": 1, "status": 0}
	head["id"] = y.create("system/dept", head)
	branch := y.create("system/dept", object{"name": y.mark + "b", "parentId": head["id"], "sort": 1, "status": 0})
	linaID, zhangID := y.addUser("lina", role, head["id"]), y.addUser("zhang", role, branch)
	head["leaderUserId"] = linaID
	y.ok(y.Do(http.MethodPut, "/system/dept/update", head))
	app := object{"clientId": y.mark, "secret": "made-up-client-secret", "name": y.mark, "logo": "http://127.0.0.1/logo.png", "status": 0,
		"accessTokenValiditySeconds": 1800, "refreshTokenValiditySeconds": 3600, "redirectUris": []string{"http://127.0.0.1"},
		"authorizedGrantTypes": []string{"password", "refresh_token", "authorization_code"}}
	app["id"] = y.create("system/oauth2-client", app)
	s := connectRuoYi(t, y.URL, object{"clientId": y.mark, "syncUsername": "admin"}, object{"clientSecret": app["secret"], "syncPassword": "admin123"},
		object{y.mark: []string{"sales"}})

	t.Log("members sign in past the captcha, by password and by code, and re-authenticate")
	s.Client().Post("/sessions", object{"provider": "oa", "login": y.mark + "zhang", "password": "wrong"}).Want(http.StatusUnauthorized).Has("code", "wrong_password")
	zhang := s.enter(y.mark+"zhang", yudaoPassword)
	zhang.Get("/me").Has("member.roles", `["member","sales"]`).Has("member.identities.oa", exact.Text(zhangID))
	zhang.Post("/sessions/current/reauthenticate", object{"password": "wrong"}).Want(http.StatusUnauthorized)
	zhang.Post("/sessions/current/reauthenticate", object{"password": yudaoPassword}).Want(http.StatusNoContent)
	lina, _ := s.enterByPage(func(asked url.Values) string {
		asked.Set("auto_approve", "false")
		return y.ok(y.as(y.mark+"lina", yudaoPassword).Post("/system/oauth2/authorize?"+asked.Encode(), nil)).Text("data")
	})

	t.Log("each of two members reads what RuoYi shows to them, within a range of days")
	imported := s.importModule("system").Want(http.StatusOK)
	t.Logf("%d operations of system are imported, and %d skipped", len(imported.Value("data.added").([]any)), len(imported.Value("data.skipped").([]any)))
	s.importModule("system").Has("data.added", "[]").Has("data.changed", "[]").Has("data.refreshed", "[]")
	publishAsSuggested(s.admin, "system_user_page", "system_user_get", "put_system_user_update")
	lina.Call("system_user_page", object{}).Want(http.StatusOK).Has("result.list.*.用户昵称", `["lina"]`)
	created := zhang.Call("system_user_page", object{}).Want(http.StatusOK).Has("result.list.*.用户昵称", `["zhang"]`).Text("result.list.0.创建时间")
	zhang.Call("system_user_page", object{"createTime": []string{created, created}}).Has("result.total", "1")
	zhang.Call("system_user_page", object{"createTime": []string{created[:10], created[:10]}}).Has("result.total", "1")
	zhang.Call("system_user_page", object{"createTime": []string{"2020-01-01", "2020-12-31"}}).Has("result.total", "0")
	zhang.Call("system_user_get", object{"id": linaID}).Want(http.StatusNotFound)

	t.Log("an update is previewed, merged, refused when stale, and undone")
	record := fmt.Sprint("/system/user/get?id=", zhangID)
	rename := func(name string) reply {
		return zhang.Call("put_system_user_update", object{"id": zhangID, "nickname": name}).Want(http.StatusAccepted).Has("proposal.kind", "draft")
	}
	late := rename("late").Has("proposal.items.0.changes.*.before", `["zhang"]`).Has("proposal.items.0.changes.*.after", `["late"]`)
	edited := y.ok(y.Get(record)).Has("data.nickname", "zhang").Value("data").(object)
	edited["sex"] = 1
	y.ok(y.Do(http.MethodPut, "/system/user/update", edited))
	applyItem(zhang, late.Text("proposal.id")).Has("items.0.state", "stale")
	applied := applyItem(zhang, rename("张伟").Text("proposal.id")).Has("items.0.state", "applied")
	y.Get(record).Has("data.nickname", "张伟").Has("data.remark", "unchanged").Has("data.postIds", "[2]").Has("data.sex", "1")
	applyItem(zhang, undoItem(zhang, applied).Text("id")).Has("items.0.state", "applied")
	y.Get(record).Has("data.nickname", "zhang")

	if y.Get("/bpm/task/todo-page").Text("code") == "0" {
		t.Log("the approval skill reads a real task, and its comment arrives")
		instance := y.startProcess(zhangID)
		task := y.ok(y.as(y.mark+"zhang", yudaoPassword).Get("/bpm/task/todo-page")).Text("data.list.0.id")
		if detail := s.runApprovalSkill(zhang, lina, task); !strings.Contains(detail, `"form":{"事由":"投标"},"currentSteps":["主管审批"]`) {
			t.Errorf("the model read %s", detail)
		}
		if comments := y.ok(y.Get(fmt.Sprint("/bpm/comment/list-by-process-instance-id?processInstanceId=", instance))); strings.Count(comments.Text("data.*.message"), "请补充合同") != 1 {
			t.Errorf("the comments are %s", comments.Body)
		}
	} else {
		t.Log("the server has no BPM, so the approval skill is not run")
	}

	t.Log("a time in a body arrives as that time")
	y.writesTimes(s)
	y.outlivesTokens(s, app)

	t.Log("a sync brings managers, and ends a leaver's sign-in")
	s.admin.Post("/admin/connections/oa/sync-members", nil).Want(http.StatusOK).Has("complete", "true").Has("withRoles", "true").Has("conflicts", "[]")
	zhang.Get("/me").Has("member.manager", y.mark+"lina").Has("member.roles", `["member","sales"]`)
	y.ok(y.Do(http.MethodPut, "/system/user/update-status", object{"id": linaID, "status": 1}))
	y.ok(y.Do(http.MethodDelete, fmt.Sprint("/system/user/delete?id=", zhangID), nil))
	s.admin.Post("/admin/connections/oa/sync-members", nil).Want(http.StatusOK).Has("left", fmt.Sprintf(`["%slina","%[1]szhang"]`, y.mark))
	lina.Get("/me").Want(http.StatusUnauthorized)
	zhang.Get("/me").Want(http.StatusUnauthorized)
}

func (y *yudao) writesTimes(s *ruoyiScene) {
	publishAsSuggested(s.admin, "system_tenant_get", "put_system_tenant_update")
	root := s.enter("admin", "admin123")
	const tenant, when = 122, "2031-05-06 07:08:09"
	proposed := root.Call("put_system_tenant_update", object{"id": tenant, "expireTime": when}).Want(http.StatusAccepted)
	applied := applyItem(root, proposed.Text("proposal.id")).Has("items.0.state", "applied")
	y.Get(fmt.Sprint("/system/tenant/get?id=", tenant)).Has("data.expireTime", "1935788889000")
	applyItem(root, undoItem(root, applied).Text("id")).Has("items.0.state", "applied")
	root.Call("system_tenant_get", object{"id": tenant}).Has("result.data.expireTime", proposed.Text("proposal.items.0.changes.0.before"))
}

// outlivesTokens ends a member's access token in each way that RuoYi has.
func (y *yudao) outlivesTokens(s *ruoyiScene, app object) {
	t, secret := s.t, app["secret"].(string)
	newest := func() reply { return y.ok(y.Get("/system/oauth2-token/page?pageSize=1&clientId=" + y.mark)) }
	member := s.enter(y.mark+"zhang", yudaoPassword)
	read := func() reply { return member.Call("system_user_page", object{}) }

	t.Log("a token that RuoYi has dropped is refreshed, and the read goes through")
	y.ok(y.oauth(y.mark, secret, "/token", url.Values{"grant_type": {"refresh_token"}, "refresh_token": {newest().Text("data.list.0.refreshToken")}}))
	read().Want(http.StatusOK)

	t.Log("so is one that runs out")
	app["accessTokenValiditySeconds"] = 3
	y.ok(y.Do(http.MethodPut, "/system/oauth2-client/update", app))
	member = s.enter(y.mark+"zhang", yudaoPassword)
	token, deadline := url.Values{"token": {newest().Text("data.list.0.accessToken")}}, time.Now().Add(patience)
	app["accessTokenValiditySeconds"] = 1800
	y.ok(y.Do(http.MethodPut, "/system/oauth2-client/update", app))
	for range time.Tick(200 * time.Millisecond) {
		if checked := y.oauth(y.mark, secret, "/check-token", token); checked.Text("code") != "0" || time.Now().After(deadline) {
			checked.Has("code", "401")
			break
		}
	}
	read().Want(http.StatusOK)

	t.Log("once RuoYi revokes the sign-in, the member is asked for it again")
	y.ok(y.Do(http.MethodDelete, "/system/oauth2-token/delete?accessToken="+newest().Text("data.list.0.accessToken"), nil))
	if refusal := read(); !strings.Contains(refusal.Text("detail"), "connect it again") {
		t.Errorf("the read gave %s", refusal.Body)
	}
	member = s.enter(y.mark+"zhang", yudaoPassword)
	read().Want(http.StatusOK)
}
