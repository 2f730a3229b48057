package gate_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

// scene is the CRM published, with one member who owns customers 1 and 2.
type scene struct {
	*gatetest.Fixture
	t              *testing.T
	browser, token identity.Caller
}

func newScene(t *testing.T) *scene {
	t.Parallel()
	s := &scene{Fixture: gatetest.New(t), t: t}
	s.PublishCRM()
	s.browser = s.Member("owner", "1042")
	s.token, _ = s.Token(s.browser, identity.Assistant)
	return s
}

func (s *scene) call(caller identity.Caller, code, arguments string) (gate.Answer, error) {
	return s.Gate.Call(s.t.Context(), caller, gate.Request{Capability: code, Arguments: json.RawMessage(arguments)})
}

func (s *scene) read(code, arguments string) string {
	s.t.Helper()
	answer, err := s.call(s.token, code, arguments)
	if err != nil {
		s.t.Fatal(err)
	}
	return string(answer.Result)
}

// propose returns the proposal as the token sees it.
func (s *scene) propose(code, arguments string) *proposal.Proposal {
	s.t.Helper()
	answer, err := s.call(s.token, code, arguments)
	if err != nil {
		s.t.Fatal(err)
	}
	return answer.Proposal
}

func (s *scene) tryApply(caller identity.Caller, p *proposal.Proposal) (*proposal.Proposal, error) {
	var decisions []gate.Decision
	for _, item := range p.Items {
		decisions = append(decisions, gate.Decision{ID: item.ID, Revision: item.Revision})
	}
	return s.Gate.Apply(s.t.Context(), caller, p.ID, decisions)
}

// apply confirms a proposal in the owner's browser, and expects its first item to end in a state.
func (s *scene) apply(p *proposal.Proposal, want proposal.State) proposal.Item {
	s.t.Helper()
	after, err := s.tryApply(s.browser, p)
	if err != nil {
		s.t.Fatal(err)
	}
	if item := after.Items[0]; item.State != want {
		s.t.Fatalf("the item is %s (%v), want %s", item.State, item.Problem, want)
	}
	return after.Items[0]
}

func (s *scene) item(caller identity.Caller, p *proposal.Proposal) proposal.Item {
	s.t.Helper()
	now, err := s.Gate.Proposal(s.t.Context(), caller, p.ID)
	if err != nil {
		s.t.Fatal(err)
	}
	return now.Items[0]
}

// refused expects a call to be refused, on record, with nothing sent.
func (s *scene) refused(caller identity.Caller, code, arguments string, want *fault.Code) fault.Error {
	s.t.Helper()
	before := len(s.CRM.Requests())
	_, err := s.call(caller, code, arguments)
	s.wantError(err, want)
	if sent := s.CRM.Requests()[before:]; len(sent) > 0 {
		s.t.Fatalf("a refused call sent %v", sent)
	}
	entries := s.Entries(audit.Filter{MemberID: caller.Member.ID})
	if last := entries[len(entries)-1]; last.Outcome != want.Error() {
		s.t.Fatalf("the last audit entry is %s %s, want the refusal %s", last.Action, last.Outcome, want)
	}
	return *fault.Public(err)
}

func (s *scene) wantError(err error, want *fault.Code) {
	s.t.Helper()
	if !errors.Is(err, want) {
		s.t.Fatalf("got the error %v, want %s", err, want)
	}
}

func (s *scene) wantWrites(count int) {
	s.t.Helper()
	if writes := s.CRM.Writes(); len(writes) != count {
		s.t.Fatalf("the system received %d writes, want %d: %v", len(writes), count, writes)
	}
}

func (s *scene) trail(p *proposal.Proposal) []string {
	var steps []string
	for _, entry := range s.Entries(audit.Filter{Reference: p.ID}) {
		steps = append(steps, entry.Action+" "+entry.Outcome)
	}
	return steps
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func text(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	return string(exact.Encode(value))
}

func holds(t *testing.T, value any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text(value), part) {
			t.Fatalf("%q is missing from %s", part, text(value))
		}
	}
}

func lacks(t *testing.T, value any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text(value), part) {
			t.Fatalf("%q is in %s", part, text(value))
		}
	}
}

func TestReadProposeConfirmAndFindItOnRecord(t *testing.T) {
	s := newScene(t)
	same(t, s.read("crm_list_customers", `{}`), `{"list":[`+
		`{"id":1,"level":"B","name":"远山科技","owner":"1042","phone":"[redacted]","updatedAt":1},`+
		`{"id":2,"level":"C","name":"青禾食品","owner":1042,"phone":"[redacted]","updatedAt":1}]}`)

	draft := s.propose("crm_update_customer", `{"id":1,"name":"远山集团"}`)
	same(t, draft.Kind, proposal.Draft)
	same(t, draft.URL, "http://countersign.test/decide/"+draft.ID)
	same(t, draft.Items[0].Subject, "远山科技")
	same(t, text(draft.Items[0].Changes), `[{"field":"name","label":"名称","before":"远山科技","after":"远山集团"}]`)
	s.wantWrites(0)

	holds(t, s.apply(draft, proposal.Applied).Result, "远山集团")
	s.wantWrites(1)
	same(t, s.CRM.Writes()[0].URI+" "+s.CRM.Writes()[0].Body, `/customers/1 {"name":"远山集团"}`)
	same(t, s.trail(draft), []string{"item.propose pending", "capability.preview ok", "item.apply executing", "item.outcome applied"})
}
