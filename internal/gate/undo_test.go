package gate_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/gate/proposal"
)

// undo asks to undo a proposal's first item, and expects the new item to be in a state.
func (s *scene) undo(p *proposal.Proposal, want proposal.State) *proposal.Proposal {
	s.t.Helper()
	writes := len(s.CRM.Writes())
	undo, err := s.Gate.Undo(s.t.Context(), s.browser, p.ID, p.Items[0].ID)
	if err != nil {
		s.t.Fatal(err)
	}
	if item := undo.Items[0]; item.State != want || item.Undoes != p.Items[0].ID || len(s.CRM.Writes()) != writes {
		s.t.Fatalf("the undo is %s (%v) and undoes %q, want %s and no write", item.State, item.Problem, item.Undoes, want)
	}
	return undo
}

func (s *scene) applied(code, arguments string) *proposal.Proposal {
	s.t.Helper()
	p := s.propose(code, arguments)
	s.apply(p, proposal.Applied)
	return p
}

func TestUndoPutsTheBeforeValuesBack(t *testing.T) {
	s := newScene(t)
	s.label("crm_update_customer", `{"undo":{}}`)
	done := s.applied("crm_update_customer", `{"id":1,"level":"A","phone":"13700000000"}`)
	s.Restart()
	undo := s.undo(done, proposal.Pending)
	if again := s.undo(done, proposal.Pending); again.ID != undo.ID || s.item(s.browser, done).Undo.Proposal != undo.ID {
		t.Errorf("asking twice gave %s and %s", undo.ID, again.ID)
	}
	if _, err := s.tryApply(s.token, undo); err == nil || len(s.CRM.Writes()) != 1 {
		t.Error("a token applied the undo")
	}
	s.apply(undo, proposal.Applied)
	s.sameJSON(s.CRM.Writes()[1].Body, `{"level":"B","phone":"`+gatetest.OwnPhone+`"}`)
	if seen := string(exact.Encode([]any{s.item(s.token, done), s.item(s.token, undo), s.Entries(audit.Filter{})})) + s.Stored("items"); strings.Contains(seen, gatetest.OwnPhone) {
		t.Errorf("the redacted before-value is in %s", seen)
	}
}

func TestUndoIsStaleOnceTheRecordHasMovedOn(t *testing.T) {
	for name, moveOn := range map[string]func(*scene){
		"another field, with the version": func(s *scene) { s.applied("crm_update_customer", `{"id":1,"name":"x"}`) },
		"the field, without the version":  func(s *scene) { s.CRM.Set("1", "level", "C") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.label("crm_update_customer", `{"undo":{}}`)
			done := s.applied("crm_update_customer", `{"id":1,"level":"A"}`)
			moveOn(s)
			undo, writes := s.undo(done, proposal.Stale), len(s.CRM.Writes())
			if s.apply(undo, proposal.Stale); len(s.CRM.Writes()) != writes {
				t.Error("a stale undo was sent")
			}
			again, err := s.Gate.PreviewAgain(t.Context(), s.browser, undo.ID, undo.Items[0].ID)
			if err != nil || again.Items[0].Undoes == "" {
				t.Fatal(again, err)
			}
			s.apply(again, proposal.Applied)
		})
	}
}

func TestUndoOfACreateTakesItsIDFromTheReceipt(t *testing.T) {
	s := newScene(t)
	s.label("crm_delete_customer", `{"hidden":true}`)
	s.Publish("add_customer", "POST /customers", `"name":{"type":"string"}`, catalog.Review{Risk: adapter.Write, Kind: catalog.Create,
		Undo: &catalog.Undo{Write: "crm_delete_customer", Arguments: map[string]catalog.Binding{"id": {From: "result.data"}}}})
	s.CRM.Answer("POST /customers", http.StatusOK, `{"data":2}`)
	done := s.applied("add_customer", `{"name":"青禾食品"}`)

	discarded := s.undo(done, proposal.Pending)
	if _, err := s.Gate.Discard(t.Context(), s.browser, discarded.ID, []string{discarded.Items[0].ID}); err != nil {
		t.Fatal(err)
	}
	undo := s.undo(done, proposal.Pending)
	if s.apply(undo, proposal.Applied); undo.Kind != proposal.Card || s.CRM.Writes()[1].URI != "/customers/2" {
		t.Errorf("the undo is a %s, and sent %v", undo.Kind, s.CRM.Writes())
	}
}

func TestUndoOfAMergeRestoresOnlyWhatWasTouched(t *testing.T) {
	s := newScene(t)
	s.supplier(`{"undo":{}}`)
	undo := s.undo(s.applied("put_supplier", `{"key":7,"note":"x","address":{"city":"杭州"}}`), proposal.Pending)
	s.sameJSON(undo.Items[0].Input, `{"key":7,"note":"","address":{"city":"上海"}}`)
	s.apply(undo, proposal.Applied)
	s.sameJSON(s.CRM.Writes()[1].Body, strings.Replace(supplierRecord, "null", `""`, 1))
}

func TestUndoIsNotOfferedWhereItCannotHold(t *testing.T) {
	for name, c := range map[string]struct{ labels, arguments, later string }{
		"no label":                      {`{}`, `{"id":1,"level":"A"}`, `{}`},
		"the label is taken away":       {`{"undo":{}}`, `{"id":1,"level":"A"}`, `{"undo":null}`},
		"a field that was not read":     {`{"undo":{}}`, `{"id":1,"level":"A","credit":5}`, `{}`},
		"a redacted value would escape": {`{"undo":{"arguments":{"name":{"from":"before.phone"}}}}`, `{"id":1,"level":"A"}`, `{}`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.label("crm_update_customer", c.labels)
			done := s.applied("crm_update_customer", c.arguments)
			s.label("crm_update_customer", c.later)
			_, err := s.Gate.Undo(t.Context(), s.browser, done.ID, done.Items[0].ID)
			s.wantError(err, gate.ErrNoUndo)
		})
	}
}

func TestUndoNeverWritesASystemsMaskBack(t *testing.T) {
	s := newScene(t)
	s.label("crm_update_customer", `{"undo":{}}`)
	for before, masked := range map[string]bool{"138****1111": true, "z***@example.com": true, "刘**": true, "张*三": true, "6222 **** **** 1234": true,
		"**重要**": false, "3*4": false, "见 *** 之后": false} {
		s.CRM.Set("1", "name", before)
		if done := s.applied("crm_update_customer", `{"id":1,"name":"x"}`); (s.item(s.browser, done).Undo == nil) != masked {
			t.Errorf("%s is masked: %t, but the undo is %v", before, masked, s.item(s.browser, done).Undo)
		}
	}
}

func TestOneGateUndoObeysPolicyAndItsOwner(t *testing.T) {
	s := newScene(t)
	s.label("crm_update_customer", `{"undo":{}}`)
	done := s.applied("crm_update_customer", `{"id":1,"level":"A"}`)
	_, err := s.Gate.Undo(t.Context(), s.Member("other", "1042", "admin"), done.ID, done.Items[0].ID)
	s.wantError(err, fault.NotFound)
	s.Review("crm_update_customer", catalog.Withdrawn, nil)
	sent := len(s.CRM.Requests())
	if _, err := s.Gate.Undo(t.Context(), s.browser, done.ID, done.Items[0].ID); err == nil || len(s.CRM.Requests()) != sent {
		t.Errorf("undo through a withdrawn capability gave %v", err)
	}
}
