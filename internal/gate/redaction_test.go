package gate_test

import (
	"net/http"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/gate/proposal"
)

func TestRedactedValuesStayHiddenWhereAReplyQuotesThem(t *testing.T) {
	s := newScene(t)
	for _, reply := range []string{
		`{"message":"` + gatetest.OthersPhone + ` is taken","conflict":{"phone":"` + gatetest.OthersPhone + `"}}`,
		`{"errors":[{"field":"phone","message":"` + gatetest.OthersPhone + ` is taken"}]}`,
	} {
		s.CRM.Restore()
		s.CRM.Answer("GET /customers", http.StatusConflict, reply)
		s.CRM.Answer("PATCH /customers/1", http.StatusConflict, reply)
		_, err := s.call(s.token, "crm_list_customers", `{}`)
		lacks(t, fault.Public(err), gatetest.OthersPhone)
		draft := s.propose("crm_update_customer", `{"id":1,"level":"A"}`)
		s.apply(draft, proposal.Failed)
		lacks(t, s.item(s.token, draft), gatetest.OthersPhone)
	}

	s.CRM.Restore()
	s.CRM.Answer("PATCH /customers/1", http.StatusOK, `{"id":1,"log":"told `+gatetest.OthersPhone+`","contact":{"phone":"`+gatetest.OthersPhone+`"}}`)
	receipt := s.apply(s.propose("crm_update_customer", `{"id":1,"level":"A"}`), proposal.Applied).Result
	same(t, text(receipt), `{"id":1,"log":"[redacted]","contact":{"phone":"[redacted]"}}`)
	lacks(t, s.Stored("audit_entries"), gatetest.OthersPhone)
}

func TestRedactedValuesStayHiddenWhenALookUpPassesThemUnderAnotherName(t *testing.T) {
	s := newScene(t)
	s.Publish("crm_find_note", "GET /notes", `"keyword":{"type":"string"}`, catalog.Review{Risk: adapter.Read})
	s.Review("crm_add_note", catalog.Published, func(r *catalog.Review) {
		r.Redact = []string{"text"}
		r.Recovery = &catalog.Recovery{Read: "crm_find_note", Arguments: map[string]catalog.Binding{"keyword": {From: "input.text"}},
			Succeeded: catalog.Condition{Path: "$.list"}}
	})
	card := s.propose("crm_add_note", `{"text":"`+newPhone+`"}`)
	s.CRM.Answer("POST /notes", http.StatusBadGateway, `{}`)
	s.CRM.Answer("GET /notes", http.StatusBadRequest, `{"message":"cannot search for `+newPhone+`"}`)
	s.apply(card, proposal.Unknown)
	_, err := s.Gate.LookUp(t.Context(), s.browser, card.ID, card.Items[0].ID)
	same(t, s.CRM.Requests()[1].URI, "/notes?keyword="+newPhone)
	lacks(t, fault.Public(err), newPhone)
	lacks(t, s.Stored("audit_entries"), newPhone)
}

func TestRedactedValuesStayOutOfTheRecordOfARefusedFilter(t *testing.T) {
	s := newScene(t)
	for _, arguments := range []string{`{"phone_like":"` + newPhone + `"}`, `{"q":{"field":"phone","value":"` + newPhone + `"}}`} {
		s.refused(s.token, "crm_list_customers", arguments, catalog.ErrRedactedFilter)
	}
	lacks(t, s.Stored("audit_entries"), newPhone)
}

func TestRedactedJSONInsideTextCannotBeWrittenBack(t *testing.T) {
	s := newScene(t)
	s.refused(s.token, "crm_update_customer", `{"id":1,"name":"{\"phone\":\"[redacted]\"}"}`, catalog.ErrArguments)
	s.propose("crm_add_note", `{"text":"the report says [redacted] twice"}`)
}
