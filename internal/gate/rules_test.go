package gate_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/policy"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/rule"
	"github.com/countersign/countersign/internal/identity"
)

const updateCustomer = "crm_update_customer"

func newRulesScene(t *testing.T) *scene {
	s := newScene(t)
	s.Settings(func(settings *catalog.Settings) { settings.Adoption = catalog.AdoptRules })
	s.Publish("crm_create", "POST /customers", `"name":{"type":"string"}`, catalog.Review{Risk: adapter.Write, Kind: catalog.Create, Impact: catalog.Low})
	return s
}

func (s *scene) terms(code string, fields ...string) rule.Terms {
	return rule.Terms{Capability: code, Version: s.Catalog.Now().Capability(code).Version, Fields: fields, DailyCap: 10, Days: 30}
}

func (s *scene) sign(terms rule.Terms) *rule.Rule {
	s.t.Helper()
	signed, err := s.Gate.SignRule(s.t.Context(), s.browser, terms)
	if err != nil {
		s.t.Fatal(err)
	}
	return signed
}

// underRules makes a call as a door does that lets rules apply.
func (s *scene) underRules(caller identity.Caller, code, arguments string) proposal.Item {
	answer, err := s.Gate.Call(s.t.Context(), caller, gate.Request{Capability: code, Arguments: json.RawMessage(arguments), UseRules: true})
	if err != nil {
		s.t.Error(err)
		return proposal.Item{}
	}
	return answer.Proposal.Items[0]
}

// ruled expects the built-in assistant's call to end in a state.
func (s *scene) ruled(code, arguments string, want proposal.State) proposal.Item {
	s.t.Helper()
	item := s.underRules(s.browser.AsAssistant("chat"), code, arguments)
	if item.State != want {
		s.t.Fatalf("%s is %s (%v), want %s", arguments, item.State, item.Problem, want)
	}
	return item
}

func (s *scene) rule(id string) *rule.Rule {
	s.t.Helper()
	rules, err := s.Gate.Rules(s.t.Context(), s.browser, rule.Filter{ID: id})
	if err != nil {
		s.t.Fatal(err)
	}
	return rules[0]
}

func TestARuleAppliesUntilItIsRevoked(t *testing.T) {
	s := newRulesScene(t)
	signed := s.sign(s.terms(updateCustomer, "id", "level"))
	item := s.ruled(updateCustomer, `{"id":1,"level":"A"}`, proposal.Applied)
	same(t, item.Rule, signed.ID)
	holds(t, s.Entries(audit.Filter{Action: "item.apply"})[0], `"way":"rule"`, signed.ID)
	listed, _ := s.Gate.RuledItems(t.Context(), s.browser, signed.ID, "", 10)
	same(t, []any{len(listed), listed[0].ID, s.rule(signed.ID).UsedToday}, []any{1, item.ID, 1})

	other := s.Member("other", "1042")
	s.wantError(s.Gate.RevokeRule(t.Context(), other, signed.ID), fault.NotFound)
	_, err := s.Gate.RuledItems(t.Context(), other, signed.ID, "", 10)
	s.wantError(err, fault.NotFound)
	same(t, s.underRules(other, updateCustomer, `{"id":2,"level":"A"}`).State, proposal.Pending)

	same(t, s.Gate.RevokeRule(t.Context(), s.browser, signed.ID), nil)
	s.ruled(updateCustomer, `{"id":1,"level":"B"}`, proposal.Pending)
	same(t, s.rule(signed.ID).State, rule.Revoked)
	s.wantWrites(1)
}

func TestRulesAreNarrowInFieldsAndValues(t *testing.T) {
	s := newRulesScene(t)
	terms := s.terms(updateCustomer, "id", "level", "credit")
	terms.Conditions = []rule.Condition{{Field: "level", Operator: rule.Is, Values: []string{"B", "C"}},
		{Field: "credit", Operator: rule.AtMost, Values: []string{"9007199254740992.50"}}, {Field: "credit", Operator: rule.AtLeast, Values: []string{"0"}}}
	s.sign(terms)
	for _, arguments := range []string{
		`{"id":1,"level":"A","credit":1}`, `{"id":1,"credit":1}`, `{"id":1,"level":"B","credit":1,"name":"x"}`,
		`{"id":1,"level":"B","credit":9007199254740992.51}`, `{"id":1,"level":"B","credit":-0.01}`, `{"id":1,"level":"B","credit":1e99}`,
	} {
		s.ruled(updateCustomer, arguments, proposal.Pending)
	}
	s.wantWrites(0)
	s.ruled(updateCustomer, `{"id":1,"level":"C","credit":9007199254740992.5}`, proposal.Applied)
}

func TestRulesAreNarrowInWhatCanBeSigned(t *testing.T) {
	s := newRulesScene(t)
	for i, change := range []func(*catalog.Review){
		func(r *catalog.Review) { r.Kind = catalog.Delete }, func(r *catalog.Review) { r.Kind = catalog.Action },
		func(r *catalog.Review) { r.Impact = catalog.High }, func(r *catalog.Review) { r.Impact = catalog.Critical },
		func(r *catalog.Review) { r.Confirm = "Sure?" }, func(r *catalog.Review) { r.Choose = []string{"name"} },
		func(r *catalog.Review) { r.Ask = []string{"name"} }, func(r *catalog.Review) { r.Card = true },
		func(r *catalog.Review) { r.NoRules = true }, func(r *catalog.Review) { r.Risk = adapter.Read },
	} {
		code, review := fmt.Sprint("crm_", i), catalog.Review{Risk: adapter.Write, Kind: catalog.Create, Impact: catalog.Low}
		change(&review)
		s.Publish(code, "POST /things", `"name":{"type":"string"}`, review)
		_, err := s.Gate.SignRule(t.Context(), s.browser, s.terms(code, "name"))
		s.wantError(err, policy.ErrNeedsReview)
	}
	same(t, len(s.Gate.Signable(s.browser.Member)), 2)
}

func TestOnlyTheOwnerInPersonSignsARule(t *testing.T) {
	s := newRulesScene(t)
	terms, late := s.terms("crm_create", "name"), s.browser
	late.Pass.AuthenticatedAt = db.At(time.Now().Add(-5*time.Minute - time.Second))
	_, err := s.Gate.SignRule(t.Context(), s.token, terms)
	s.wantError(err, identity.ErrBrowserOnly)
	_, err = s.Gate.SignRule(t.Context(), late, terms)
	s.wantError(err, gate.ErrReauthenticate)
	s.ruled("crm_create", `{"name":"a"}`, proposal.Pending)
	same(t, len(s.Entries(audit.Filter{Action: "rule.sign"})), 2)
}

func TestRulesCoverOnlyTheClientsThatTheyName(t *testing.T) {
	s := newRulesScene(t)
	named, _ := s.Token(s.browser, identity.Assistant)
	terms := s.terms("crm_create", "name")
	terms.Clients = []string{named.Pass.ID}
	s.sign(terms)
	same(t, s.underRules(s.token, "crm_create", `{"name":"a"}`).State, proposal.Pending)
	s.wantWrites(0)
	same(t, s.underRules(named, "crm_create", `{"name":"b"}`).State, proposal.Applied)
}

func TestBoundedARulesDailyCapHoldsUnderARush(t *testing.T) {
	s := newRulesScene(t)
	terms := s.terms("crm_create", "name")
	terms.DailyCap = 3
	signed := s.sign(terms)
	var calls sync.WaitGroup
	for i := range 16 {
		calls.Go(func() { s.underRules(s.browser, "crm_create", fmt.Sprintf(`{"name":"n%d"}`, i)) })
	}
	calls.Wait()
	s.wantWrites(3)

	s.Configure(func(tx *audit.Tx) error {
		_, err := tx.Exec(t.Context(), `UPDATE rule_uses SET used_at = $1`, tx.Now.Later(-25*time.Hour))
		return err
	})
	s.ruled("crm_create", `{"name":"tomorrow"}`, proposal.Applied)
	same(t, []int{s.rule(signed.ID).UsedToday, s.rule(signed.ID).Used}, []int{1, 4})
}

func TestNeverTwiceNoRuleRepeatsAnUnknownWrite(t *testing.T) {
	s := newRulesScene(t)
	s.sign(s.terms("crm_create", "name"))
	s.CRM.Answer("POST /customers", http.StatusBadGateway, `{}`)
	s.ruled("crm_create", `{"name":"a"}`, proposal.Unknown)
	s.CRM.Restore()
	same(t, s.ruled("crm_create", `{"name":"a"}`, proposal.Pending).Duplicate, true)
	s.wantWrites(1)
}

func TestARuleRevokedDuringTheReReadSendsNothing(t *testing.T) {
	s := newRulesScene(t)
	signed, reads := s.sign(s.terms(updateCustomer, "id", "level")), 0
	s.CRM.Handle("GET /customers/1", func(w http.ResponseWriter, _ *http.Request) {
		if reads++; reads == 2 {
			_ = s.Gate.RevokeRule(t.Context(), s.browser, signed.ID)
		}
		fmt.Fprint(w, `{"id":1,"owner":"1042","updatedAt":1}`)
	})
	s.ruled(updateCustomer, `{"id":1,"level":"A"}`, proposal.Pending)
	same(t, s.rule(signed.ID).State, rule.Revoked)
	s.wantWrites(0)
}

func TestARuleEndsWithWhatItRestsOn(t *testing.T) {
	for want, change := range map[rule.State]func(*scene){
		rule.Paused: func(s *scene) {
			s.Settings(func(settings *catalog.Settings) {
				settings.Lowered = []catalog.Lowering{{Connection: "crm", Adoption: catalog.AdoptConfirm}}
			})
		},
		rule.Outdated: func(s *scene) {
			s.Review("crm_create", catalog.Published, func(r *catalog.Review) { r.Title = "Something else" })
		},
		rule.Revoked: func(s *scene) {
			s.Configure(func(tx *audit.Tx) error {
				_, err := s.Members.Update(s.t.Context(), tx, s.browser.Member.ID, identity.Profile{Identities: map[string]string{"crm": "2077"}})
				return err
			})
		},
	} {
		t.Run(string(want), func(t *testing.T) {
			s := newRulesScene(t)
			signed := s.sign(s.terms("crm_create", "name"))
			change(s)
			s.ruled("crm_create", `{"name":"a"}`, proposal.Pending)
			same(t, s.rule(signed.ID).State, want)
			s.wantWrites(0)
		})
	}
}

func TestARuleExpires(t *testing.T) {
	s := newRulesScene(t)
	s.sign(s.terms("crm_create", "name"))
	store, later := rule.Store{Keys: s.Keys}, time.Now().Add(30*24*time.Hour+time.Second)
	all, _ := store.List(t.Context(), s.DB, rule.Filter{MemberID: s.browser.Member.ID}, later)
	inForce, err := store.List(t.Context(), s.DB, rule.Filter{MemberID: s.browser.Member.ID, InForce: true}, later)
	same(t, []any{all[0].State, len(inForce), err}, []any{rule.Expired, 0, nil})
}

func TestRedactedValuesInARuleStayOffTheRecord(t *testing.T) {
	s := newRulesScene(t)
	terms := s.terms(updateCustomer, "id", "phone")
	terms.Conditions = []rule.Condition{{Field: "phone", Operator: rule.Is, Values: []string{"13712345678"}, Labels: []string{"13712345678"}}}
	holds(t, s.rule(s.sign(terms).ID), "13712345678")
	lacks(t, s.Stored("audit_entries", "rules"), "13712345678")
}

func TestTheLowestAdoptionLevelWins(t *testing.T) {
	s := newScene(t)
	intern := s.Member("intern", "1042", "member", "intern")
	waiting := s.propose("crm_add_note", `{}`)
	s.Settings(func(settings *catalog.Settings) {
		settings.Lowered = []catalog.Lowering{{Role: "member", Adoption: catalog.AdoptRules}, {Role: "intern", Adoption: catalog.AdoptRead},
			{Connection: "crm", Adoption: catalog.AdoptDraft}}
	})
	s.refused(intern, updateCustomer, `{"id":1,"level":"A"}`, policy.ErrAdoption)
	s.refused(s.token, "crm_add_note", `{}`, policy.ErrAdoption)
	s.propose(updateCustomer, `{"id":1,"level":"A"}`)
	s.apply(waiting, proposal.Stale)
	s.wantWrites(0)
	same(t, s.Catalog.Now().Settings.AdoptionFor(s.browser.Member, ""), catalog.AdoptConfirm)

	err := s.TryEdit(func(e *catalog.Editor) error {
		settings := e.Settings()
		settings.Lowered[2].Connection = "cmr"
		return e.SetSettings(settings)
	})
	s.wantError(err, fault.Invalid)
}
