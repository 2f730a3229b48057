package chat_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
)

func TestOneStepDraftsManyItemsAndHearsOfThemInBrief(t *testing.T) {
	s := newScene(t)
	s.Publish("crm_add_tag", "POST /tags", `"name":{"type":"string"},"colour":{"type":"string"}`, catalog.Review{Risk: adapter.Write, Kind: catalog.Create, Impact: catalog.Low})
	each := []string{`{"name":7}`}
	for i := range 200 {
		each = append(each, fmt.Sprintf(`{"name":"t%d"}`, i))
	}
	card := s.ask("加标签", use("_propose_many", `{"tool":"crm_add_tag","common":{"colour":"red"},"each":[`+strings.Join(each, ",")+`]}`), say("请确认")).of(chat.TypeProposal)
	has(t, s.script.Last().Last(), `"proposed":200`, `"refused":1`, `"0":{"error":{"code":"invalid_arguments"`)
	s.received(0, 0)

	draft, err := s.Gate.Proposal(t.Context(), s.caller, card[0].Proposal)
	s.check(err)
	has(t, string(draft.Items[199].Input), `{"colour":"red","name":"t199"}`)
	var decisions []gate.Decision
	for _, item := range draft.Items[:150] {
		decisions = append(decisions, gate.Decision{ID: item.ID, Revision: 1})
	}
	_, err = s.Gate.Apply(t.Context(), s.caller, draft.ID, decisions)
	s.check(err)
	s.received(150, 150)
	s.ask("好了吗", say("好了"))
	if notices := strings.Count(s.script.Last().Body, `\"count\":150`); notices != 1 || strings.Count(s.script.Last().Body, `\"applied\"`) != 1 {
		t.Errorf("the model was told %s", s.script.Last().Body)
	}
}

func TestALaterTurnMergesAroundTheMembersEdit(t *testing.T) {
	s := newScene(t)
	first := s.ask("升级", use("crm_update_customer", `{"id":1,"level":"A"}`), say("请确认")).of(chat.TypeProposal)[0]
	_, err := s.Gate.Edit(t.Context(), s.caller, first.Proposal, first.Item, gate.Edit{Revision: 1, Fields: map[string]json.RawMessage{"level": json.RawMessage(`"C"`)}})
	s.check(err)
	second := s.ask("再改名", use("crm_update_customer", `{"id":1,"level":"A","name":"远山"}`), say("请确认")).of(chat.TypeProposal)[0]
	if second.Item != first.Item || second.Proposal != first.Proposal {
		t.Errorf("a second item was made: %v after %v", second, first)
	}
	has(t, s.script.Last().Body, `\"merged\":true,\"keptMembersEdits\":[\"level\"]`)
}
