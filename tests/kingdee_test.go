package tests

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/system/kingdee/kingdeetest"
)

// publishAsSuggested publishes capabilities with the labels that were suggested for them.
func publishAsSuggested(admin *client, codes ...string) {
	admin.t.Helper()
	var verdicts []object
	for _, code := range codes {
		verdicts = append(verdicts, object{"code": code, "status": "published"})
	}
	admin.Post("/admin/reviews", object{"verdicts": verdicts}).Want(http.StatusNoContent)
}

// importSkill imports a skill's files into a new agent of the code "office".
func importSkill(admin *client, files map[string]string) {
	admin.t.Helper()
	var list []object
	for path, content := range files {
		list = append(list, object{"path": path, "content": []byte(content)})
	}
	admin.Post("/admin/agents", object{"code": "office", "name": "办公助手"}).Want(http.StatusOK)
	admin.Post("/admin/skill-imports", object{"files": list, "agent": "office"}).Want(http.StatusOK).Has("skill.missing", "[]")
}

// applyItem applies, and acknowledges, the one item of a proposal.
func applyItem(browser *client, proposalID string) reply {
	browser.t.Helper()
	path := "/proposals/" + proposalID
	item := browser.Get(path).Want(http.StatusOK)
	return browser.Post(path+"/apply", object{"items": []object{{"id": item.Value("items.0.id"), "revision": item.Value("items.0.revision")}}}).Want(http.StatusOK)
}

func undoItem(browser *client, applied reply) reply {
	browser.t.Helper()
	return browser.Post("/proposals/"+applied.Text("id")+"/items/"+applied.Text("items.0.id")+"/undo", nil).Want(http.StatusOK)
}

func TestKingdeeOnAStandIn(t *testing.T) {
	t.Parallel()
	kingdee := kingdeetest.New()
	kingdee.AppSkipsPermissions = true // so that only the gate's scope keeps members apart
	system := httptest.NewServer(kingdee)
	defer system.Close()
	s := newServer(t).Start()
	admin := s.SetUp()
	const connection = "/admin/connections/kingdee_demo"
	admin.Post("/admin/connections", object{"code": "kingdee_demo", "adapter": "kingdee", "baseUrl": system.URL + "/k3cloud",
		"auth":    object{"type": "sign", "settings": object{"acctId": kingdeetest.AcctID, "appId": kingdeetest.AppID}},
		"secrets": object{"appSecret": kingdeetest.AppSecret}}).Want(http.StatusOK)
	var codes []string
	for _, code := range admin.Post(connection+"/sync", nil).Want(http.StatusOK).Value("added").([]any) {
		codes = append(codes, code.(string))
	}
	publishAsSuggested(admin, codes...)
	zhang := s.AddMember(admin, "zhang", map[string]string{"kingdee_demo": "张三", "kingdee_demo.salesperson": "S01"})

	t.Log("the check shows that this app login skips data permissions")
	check := object{"form": "AR_receivable", "number": "AR002", "allowed": "李四", "barred": "张三"}
	admin.Post(connection+"/check-permissions", check).Want(http.StatusOK).Has("finding", "skipped")
	zhang.Post(connection+"/check-permissions", check).Want(http.StatusForbidden)
	check["number"] = "AR404"
	admin.Post(connection+"/check-permissions", check).Want(http.StatusOK).Has("finding", "unclear")

	t.Log("a member reads and changes only their own, and one without a user name nothing")
	zhang.Call("kingdee_demo_receivable_query", object{"salesperson": []string{"S02"}}).Want(http.StatusOK).
		Has("result.list.*.单据编号", `["AR001","AR001"]`).Has("result.list.0.未收款金额", "1000.10").Has("result.total", "2")
	zhang.Call("kingdee_demo_customer_save", object{"id": 102, "note": "x"}).Want(http.StatusNotFound)
	admin.Call("kingdee_demo_stock_query", object{}).Want(http.StatusForbidden).Has("code", "identity_missing")

	t.Log("the receivables flow reads, waits for the member, and saves once")
	importSkill(admin, map[string]string{"SKILL.md": "---\nname: 催收\ncode: collect\ndescription: 查应收，再记到客户上\n---\n按步骤办。\n",
		"flow.json": `[{"type": "capability", "code": "kingdee_demo_receivable_query", "arguments": {}}, {"type": "confirm", "message": "继续吗"},
			{"type": "capability", "code": "kingdee_demo_customer_save", "arguments": {}}]`})
	conversation := zhang.Post("/conversations", object{"agent": "office"}).Want(http.StatusOK).Text("id")
	zhang.Post("/conversations/"+conversation+"/flows", object{"flow": "collect"}).Want(http.StatusOK)
	asking := zhang.Get("/flow-runs").Has("items.0.steps.0.state", "done")
	proposal := zhang.Post("/flow-runs/"+asking.Text("items.0.id")+"/answer", object{"revision": asking.Value("items.0.revision"),
		"arguments": []object{{"id": 101, "note": "已催收 AR001"}}}).Want(http.StatusOK).Text("steps.2.proposals.0")
	if saves := kingdee.Received("Save"); len(saves) > 0 {
		t.Fatalf("before the member applied it, Kingdee received %v", saves)
	}
	applyItem(zhang, proposal).Has("items.0.state", "applied").Has("items.0.changes.0.before", "").Has("items.0.changes.0.after", "已催收 AR001")
	if saves := kingdee.Received("Save"); len(saves) != 1 || saves[0].User != "张三" {
		t.Errorf("Kingdee received %v", saves)
	}

	t.Log("a change in between makes a draft stale, and an applied one can be undone")
	rename := func(name string) string {
		return zhang.Call("kingdee_demo_customer_save", object{"id": 101, "name": name}).Want(http.StatusAccepted).Text("proposal.id")
	}
	late := rename("云栖茶庄")
	kingdee.Lock()
	kingdee.Forms["BD_CUSTOMER"][0]["FTEL"] = "1"
	kingdee.Unlock()
	applyItem(zhang, late).Has("items.0.state", "stale")
	applyItem(zhang, undoItem(zhang, applyItem(zhang, rename("云栖茶行")).Has("items.0.state", "applied")).Text("id")).Has("items.0.state", "applied")
	applyItem(zhang, zhang.Call("kingdee_demo_customer_create", object{"organisation": "100", "number": "C03", "name": "远山家具"}).
		Want(http.StatusAccepted).Text("proposal.id")).Has("items.0.state", "applied")
	zhang.Call("kingdee_demo_customer_query", object{}).Has("result.list.*.客户名称", `["云栖茶业","远山家具"]`).Has("result.list.0.单据状态", "创建")

	t.Log("an edited template goes back to review, and none can pay")
	const save = "/admin/capabilities/kingdee_demo_customer_save"
	definition := admin.Get(save).Want(http.StatusOK).Value("definition").(object)
	edit := func(key, value string) reply {
		definition["template"].(object)[key] = value
		return admin.Do(http.MethodPut, save+"/definition", object{"template": definition["template"], "inputSchema": definition["inputSchema"]})
	}
	edit("operation", "draft").Want(http.StatusOK).Has("status", "pending")
	if refusal := edit("formId", "ap_paybill").Want(http.StatusUnprocessableEntity); !strings.Contains(refusal.Text("detail"), "moves money") {
		t.Errorf("the refusal is %s", refusal.Body)
	}
	if strings.Contains(s.Output()+string(admin.Get("/admin/audit?limit=500").Want(http.StatusOK).Body), kingdeetest.AppSecret) {
		t.Error("the app's secret is in the log or the audit record")
	}
}
