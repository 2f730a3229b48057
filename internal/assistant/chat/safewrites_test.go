package chat_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
)

func TestTheAssistantLearnsOfAnUndo(t *testing.T) {
	s := newScene(t)
	s.Review("crm_update_customer", catalog.Published, func(r *catalog.Review) { r.Undo = &catalog.Undo{} })
	card := s.ask("升级", use("crm_update_customer", `{"id":1,"level":"A"}`), say("请确认")).of(chat.TypeProposal)[0]
	s.check(s.apply(s.caller, card))
	undo, err := s.Gate.Undo(t.Context(), s.caller, card.Proposal, card.Item)
	s.check(err)
	_, err = s.Gate.Apply(t.Context(), s.caller, undo.ID, []gate.Decision{{ID: undo.Items[0].ID, Revision: 1}})
	s.check(err)
	s.ask("现在呢", say("已撤销"))
	has(t, s.script.Last().Body, `\"state\":\"applied\",\"undoes\":\"`+card.Item)
}

func TestForEachCoversEveryPage(t *testing.T) {
	s := newFlow(t, `[{"type":"capability","id":"all","code":"crm_list_customers"},`+
		`{"type":"capability","code":"crm_get_customer","forEach":"steps.all.list","arguments":{"id":"{{row.编号}}"}}]`)
	s.Publish("crm_list_customers", "GET /pages", `"page":{"type":"integer"}`, catalog.Review{Risk: adapter.Read, Paging: &catalog.Paging{Page: "page"},
		Result: &catalog.Result{List: "rows", Total: "count", Fields: []catalog.Column{{Path: "id", Label: "编号"}}}})
	s.CRM.Handle("GET /pages", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"count":2,"rows":[{"id":%s}]}`, r.FormValue("page"))
	})
	if run := s.start("").stands("done: done done"); run.Steps[1].Calls != 2 {
		t.Errorf("the flow read %d customers, want one from each page", run.Steps[1].Calls)
	}
}
