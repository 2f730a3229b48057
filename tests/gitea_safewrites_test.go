package tests

import (
	"fmt"
	"maps"
	"net/http"
	"testing"
)

// TestGiteaSafeWrites configures nothing but what the import suggests from Gitea's own description.
func TestGiteaSafeWrites(t *testing.T) {
	t.Parallel()
	g := startGitea(t)
	s := newServer(t).Start()
	admin := s.SetUp()
	connectGitea(t, admin, g)
	suggested := func(code string, more object) object {
		review := admin.Get("/admin/capabilities/" + code).Want(http.StatusOK).Value("safeguards").(map[string]any)
		maps.Copy(review, more)
		return object{"code": code, "status": "published", "review": review}
	}
	admin.Post("/admin/reviews", object{"verdicts": []object{
		suggested("gitea_issue_edit_issue", nil),
		suggested("gitea_issue_list_issues", nil),
		suggested("gitea_issue_create_label", nil),
		suggested("gitea_issue_delete_label", object{"hidden": true}),
		{"code": "gitea_issue_get_label", "status": "published"},
	}}).Want(http.StatusNoContent)

	token, direct := g.addUser("sales")
	direct.Post("/user/repos", object{"name": "work", "private": true}).Want(http.StatusCreated)
	for n := range 3 {
		direct.Post("/repos/sales/work/issues", object{"title": fmt.Sprint("合同 ", n+1), "body": "第一版"}).Want(http.StatusCreated)
	}
	browser := s.AddMember(admin, "sales", map[string]string{})
	browser.Do(http.MethodPut, "/me/connections/gitea/credential", object{"secret": token}).Want(http.StatusNoContent)
	assistant := browser.Assistant()
	call := func(code string, arguments object) reply {
		arguments["owner"], arguments["repo"] = "sales", "work"
		return assistant.Call("gitea_issue_"+code, arguments)
	}
	onItem := func(p reply, verb string) reply {
		return browser.Post("/proposals/"+p.Text("id")+"/items/"+p.Text("items.0.id")+"/"+verb, nil).Want(http.StatusOK)
	}
	apply := func(p reply) reply {
		return browser.Post("/proposals/"+p.Text("id")+"/apply",
			object{"items": []object{{"id": p.Text("items.0.id"), "revision": p.Value("items.0.revision")}}}).Want(http.StatusOK)
	}
	const issue = "/repos/sales/work/issues/1"

	t.Log("an update is previewed, applied and undone")
	draft := call("edit_issue", object{"index": 1, "title": "续签", "state": "closed"}).Want(http.StatusAccepted).
		Has("proposal.items.0.changes.*.before", `["open","合同 1"]`)
	done := browser.Apply(draft).Want(http.StatusOK).Has("items.0.state", "applied")
	undo := onItem(done, "undo").Has("items.0.state", "pending").Has("items.0.changes.*.after", `["open","合同 1"]`)
	direct.Get(issue).Has("title", "续签").Has("state", "closed")
	apply(undo).Has("items.0.state", "applied")
	direct.Get(issue).Has("title", "合同 1").Has("state", "open").Has("body", "第一版")

	t.Log("an edit in Gitea makes a draft stale")
	draft = call("edit_issue", object{"index": 1, "title": "作废"}).Want(http.StatusAccepted)
	direct.Do(http.MethodPatch, issue, object{"body": "第二版"}).Want(http.StatusCreated)
	stale := browser.Apply(draft).Want(http.StatusOK).Has("items.0.state", "stale")
	direct.Get(issue).Has("title", "合同 1")
	done = apply(onItem(stale, "preview")).Has("items.0.state", "applied")

	t.Log("and an undo too")
	direct.Do(http.MethodPatch, issue, object{"title": "保留"}).Want(http.StatusCreated)
	apply(onItem(done, "undo").Has("items.0.state", "stale")).Has("items.0.state", "stale")
	direct.Get(issue).Has("title", "保留").Has("body", "第二版")

	t.Log("a create is undone from its receipt, by a delete that the assistant cannot call")
	done = browser.Apply(call("create_label", object{"name": "加急", "color": "#aa0000"}).Want(http.StatusAccepted)).Has("items.0.state", "applied")
	direct.Get("/repos/sales/work/labels").Has("*.name", `["加急"]`)
	call("delete_label", object{"id": done.Value("items.0.result.id")}).Want(http.StatusNotFound)
	apply(onItem(done, "undo").Has("kind", "card").Has("items.0.subject", "加急")).Has("items.0.state", "applied")
	direct.Get("/repos/sales/work/labels/" + done.Text("items.0.result.id")).Want(http.StatusNotFound)

	t.Log("a list is paged")
	call("list_issues", object{"limit": 2}).Want(http.StatusOK).Has("result.list.*.number", `[3,2]`).Has("result.next.page", "2")
	call("list_issues", object{"limit": 2, "allPages": true}).Want(http.StatusOK).Has("result.list.*.number", `[3,2,1]`).Has("result.total", "3")
}
