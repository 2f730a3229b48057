package gate_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/gate/policy"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

const newPhone = "13700009999"

// proposeInTurn proposes updates in one turn, and returns their draft.
func (s *scene) proposeInTurn(arguments ...string) (draft *proposal.Proposal) {
	s.t.Helper()
	turn := db.NewID("trn")
	for _, one := range arguments {
		answer, err := s.Gate.Call(s.t.Context(), s.token, gate.Request{Capability: "crm_update_customer", Arguments: json.RawMessage(one), Turn: turn})
		if err != nil {
			s.t.Fatal(err)
		}
		draft = answer.Proposal
	}
	return draft
}

func TestOnlyTheOwnerApplies(t *testing.T) {
	s := newScene(t)
	card := s.propose("crm_add_note", `{"text":"x"}`)
	admin := s.Member("admin", "1042", "admin")
	script, _ := s.Token(admin, identity.Admin)
	for _, caller := range []identity.Caller{s.token, s.browser.AsAssistant("chat"), script} {
		_, err := s.tryApply(caller, card)
		s.wantError(err, identity.ErrBrowserOnly)
	}
	_, err := s.tryApply(admin, card)
	s.wantError(err, fault.NotFound)
	_, err = s.Gate.Proposal(t.Context(), admin, card.ID)
	s.wantError(err, fault.NotFound)
	_, err = s.Gate.Discard(t.Context(), admin, card.ID, []string{card.Items[0].ID})
	s.wantError(err, fault.NotFound)
	s.wantWrites(0)
	same(t, s.trail(card), []string{"item.propose pending", "item.apply browser_only", "item.apply browser_only",
		"item.apply browser_only", "item.apply not_found", "item.discard not_found"})
}

func TestOnlyTheOwnerAppliesHighImpactItemsOneByOne(t *testing.T) {
	s := newScene(t)
	both := s.proposeInTurn(`{"id":1,"level":"A"}`, `{"id":2,"level":"A"}`)
	s.apply(both, proposal.Applied)
	s.wantWrites(2)

	s.Review("crm_update_customer", catalog.Published, func(r *catalog.Review) { r.Impact = catalog.High })
	both = s.proposeInTurn(`{"id":1,"level":"C"}`, `{"id":2,"level":"C"}`)
	_, err := s.tryApply(s.browser, both)
	s.wantError(err, gate.ErrAlone)
	s.wantWrites(2)
	both.Items = both.Items[:1]
	s.apply(both, proposal.Applied)
	s.wantWrites(3)
}

func TestOnlyTheOwnerAppliesACriticalItemAfterGivingTheirPassword(t *testing.T) {
	s := newScene(t)
	s.Review("crm_add_note", catalog.Published, func(r *catalog.Review) { r.Impact = catalog.Critical })
	card, earlier := s.propose("crm_add_note", `{}`), s.browser
	earlier.Pass.AuthenticatedAt = db.At(time.Now().Add(-5*time.Minute - time.Second))
	_, err := s.tryApply(earlier, card)
	s.wantError(err, gate.ErrReauthenticate)
	s.wantWrites(0)
	s.apply(card, proposal.Applied)
}

func TestOnlyTheOwnerAppliesSoAResetEndsTheirItems(t *testing.T) {
	s := newScene(t)
	card := s.propose("crm_add_note", `{}`)
	if _, _, err := s.Members.PasswordLink(t.Context(), audit.Server, s.browser.Member.ID); err != nil {
		t.Fatal(err)
	}
	same(t, s.apply(card, proposal.Discarded).Problem.Code, "account_changed")
	s.wantWrites(0)
}

func TestWhatWasShownIsWhatRunsOrNothingDoes(t *testing.T) {
	review := func(code string, status catalog.Status, change func(*catalog.Review)) func(*scene) {
		return func(s *scene) { s.Review(code, status, change) }
	}
	for name, c := range map[string]struct {
		change func(*scene)
		reason *fault.Code
	}{
		"a new version":              {func(s *scene) { s.CRM.Set("1", "updatedAt", 2) }, gate.ErrRecordChanged},
		"a before-value alone":       {func(s *scene) { s.CRM.Set("1", "level", "C") }, gate.ErrRecordChanged},
		"a redacted before-value":    {func(s *scene) { s.CRM.Set("1", "phone", "1") }, gate.ErrRecordChanged},
		"a new owner":                {func(s *scene) { s.CRM.Set("1", "owner", "2077") }, gate.ErrOutOfScope},
		"a removed record":           {func(s *scene) { s.CRM.Answer("GET /customers/1", 404, `{}`) }, gate.ErrNoRecord},
		"a withdrawal":               {review("crm_update_customer", catalog.Withdrawn, nil), gate.ErrCapabilityChanged},
		"a new label":                {review("crm_update_customer", catalog.Published, func(r *catalog.Review) { r.Confirm = "!" }), gate.ErrCapabilityChanged},
		"the preview's withdrawal":   {review("crm_get_customer", catalog.Withdrawn, nil), policy.ErrNotPublished},
		"a new address":              {func(s *scene) { s.Connect(catalog.ConnectionSpec{BaseURL: s.CRM.URL + "/v2"}, nil) }, gate.ErrCapabilityChanged},
		"the connection's new roles": {func(s *scene) { s.Connect(catalog.ConnectionSpec{Roles: []string{"crm"}}, nil) }, policy.ErrRole},
		"the write switch":           {func(s *scene) { s.Settings(func(v *catalog.Settings) { v.WritesStopped = true }) }, policy.ErrWritesStopped},
		"a lower adoption level":     {func(s *scene) { s.Settings(func(v *catalog.Settings) { v.Adoption = catalog.AdoptRead }) }, policy.ErrAdoption},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			draft := s.propose("crm_update_customer", `{"id":1,"level":"A","phone":"`+newPhone+`"}`)
			c.change(s)
			same(t, s.apply(draft, proposal.Stale).Problem.Code, c.reason.Error())
			s.wantWrites(0)
		})
	}
}

func TestWhatWasShownWithoutAVersionIsTheWholeRecord(t *testing.T) {
	s := newScene(t)
	s.Review("crm_update_customer", catalog.Published, func(r *catalog.Review) {
		r.Preview = &catalog.Preview{Read: r.Preview.Read, Arguments: r.Preview.Arguments}
	})
	draft := s.propose("crm_update_customer", `{"id":1,"level":"A"}`)
	s.CRM.Set("1", "name", "another field")
	s.apply(draft, proposal.Stale)
	s.wantWrites(0)
}

func TestWhatWasShownNeedsANewDecisionAfterANewPreview(t *testing.T) {
	s := newScene(t)
	draft := s.propose("crm_update_customer", `{"id":1,"level":"A"}`)
	s.CRM.Set("1", "level", "C")
	s.apply(draft, proposal.Stale)
	again, err := s.Gate.PreviewAgain(t.Context(), s.browser, draft.ID, draft.Items[0].ID)
	if err != nil {
		t.Fatal(err)
	}
	holds(t, again.Items[0].Changes, `"before":"C"`)
	_, err = s.tryApply(s.browser, draft)
	s.wantError(err, gate.ErrRevision)
	s.wantWrites(0)
	s.apply(again, proposal.Applied)
}

func TestWhatWasShownAFailedReReadSendsNothing(t *testing.T) {
	s := newScene(t)
	draft := s.propose("crm_update_customer", `{"id":1,"level":"A"}`)
	s.CRM.Answer("GET /customers/1", http.StatusServiceUnavailable, `{}`)
	_, err := s.tryApply(s.browser, draft)
	s.wantError(err, gate.ErrSystemFailed)
	s.CRM.Restore()
	s.CRM.Answer("GET /customers/1", http.StatusOK, `"closed for maintenance"`)
	_, err = s.tryApply(s.browser, draft)
	s.wantError(err, gate.ErrWithheld)
	s.wantWrites(0)
	s.CRM.Restore()
	s.apply(draft, proposal.Applied)
}

func TestReviewedAWithdrawalDuringTheReReadStopsTheWrite(t *testing.T) {
	for name, change := range map[string]func(*scene){
		"withdrawal": func(s *scene) { s.Review("crm_update_customer", catalog.Withdrawn, nil) },
		"switch":     func(s *scene) { s.Settings(func(v *catalog.Settings) { v.WritesStopped = true }) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			draft := s.propose("crm_update_customer", `{"id":1,"level":"A"}`)
			s.CRM.Handle("GET /customers/1", func(w http.ResponseWriter, _ *http.Request) {
				change(s)
				_, _ = w.Write([]byte(`{"owner":"1042","level":"B","updatedAt":1}`))
			})
			s.apply(draft, proposal.Stale)
			s.wantWrites(0)
		})
	}
}

func TestWhatWasShownAppliesToOneRecordAreSerialised(t *testing.T) {
	s := newScene(t)
	var drafts []*proposal.Proposal
	for range 8 {
		drafts = append(drafts, s.propose("crm_update_customer", `{"id":1,"level":"A"}`))
	}
	var browsers sync.WaitGroup
	for _, draft := range drafts {
		browsers.Go(func() {
			if _, err := s.tryApply(s.browser, draft); err != nil {
				t.Error(err)
			}
		})
	}
	browsers.Wait()
	s.wantWrites(1)
	same(t, len(s.Entries(audit.Filter{Action: "item.stale"})), 7)
}

func TestNeverTwice32SimultaneousConfirmationsMakeOneWrite(t *testing.T) {
	for code, arguments := range map[string]string{"crm_update_customer": `{"id":1,"level":"A"}`, "crm_add_note": `{}`} {
		t.Run(code, func(t *testing.T) {
			s := newScene(t)
			p := s.propose(code, arguments)
			// Two gates share no lock, so that the database alone must let one through.
			gates := []*gate.Gate{s.Gate, gate.New(s.Config)}
			var browsers sync.WaitGroup
			for i := range 32 {
				browsers.Go(func() {
					if _, err := gates[i%2].Apply(t.Context(), s.browser, p.ID, []gate.Decision{{ID: p.Items[0].ID, Revision: 1}}); err != nil {
						t.Error(err)
					}
				})
			}
			browsers.Wait()
			s.apply(p, proposal.Applied)
			s.wantWrites(1)
			same(t, len(s.Entries(audit.Filter{Action: "item.apply"})), 1)
		})
	}
}

func TestOnRecordFirstTheAttemptIsDurableBeforeItIsSent(t *testing.T) {
	s := newScene(t)
	card := s.propose("crm_add_note", `{}`)
	ctx, closeBrowser := context.WithCancel(t.Context())
	var recorded []audit.Record
	s.CRM.Handle("POST /notes", func(http.ResponseWriter, *http.Request) {
		recorded = s.Entries(audit.Filter{Action: "item.apply", Outcome: "executing"})
		closeBrowser()
	})
	if _, err := s.Gate.Apply(ctx, s.browser, card.ID, []gate.Decision{{ID: card.Items[0].ID, Revision: 1}}); err != nil {
		t.Fatal(err)
	}
	holds(t, recorded, `"way":"confirm"`)
	same(t, s.item(s.browser, card).State, proposal.Applied)
}

func TestRedactedValuesAreClearOnlyInTheOwnersBrowser(t *testing.T) {
	s := newScene(t)
	var outcomes []proposal.Item
	s.Gate.OnOutcome = func(_ context.Context, _ *db.Tx, item proposal.Item) error {
		outcomes = append(outcomes, item)
		return nil
	}
	draft := s.propose("crm_update_customer", `{"id":1,"phone":"`+newPhone+`"}`)
	holds(t, s.item(s.browser, draft).Changes, `"before":"`+gatetest.OwnPhone, `"after":"`+newPhone)
	s.CRM.Answer("PATCH /customers/1", http.StatusOK, `{"id":1,"Phone":"x","log":"changed `+gatetest.OwnPhone+` to `+newPhone+`"}`)
	same(t, text(s.apply(draft, proposal.Applied).Result), `{"id":1,"Phone":"[redacted]","log":"[redacted]"}`)
	holds(t, s.CRM.Writes()[0].Body, newPhone)

	refused := s.propose("crm_update_customer", `{"id":1,"phone":"`+newPhone+`"}`)
	s.CRM.Restore()
	s.CRM.Answer("PATCH /customers/1", http.StatusConflict, `{"message":"`+newPhone+` is taken"}`)
	same(t, s.apply(refused, proposal.Failed).Problem.Params["reply"], newPhone+" is taken")

	same(t, len(outcomes), 2)
	for _, seen := range []any{draft, s.item(s.token, draft), s.item(s.token, refused), outcomes, s.Stored("audit_entries", "items", "proposals")} {
		lacks(t, seen, gatetest.OwnPhone, newPhone)
	}
}

func TestRedactedByThePreviewIsRedactedForTheWrite(t *testing.T) {
	s := newScene(t)
	card := s.propose("crm_delete_customer", `{"id":1}`)
	same(t, card.Kind, proposal.Card)
	shown := s.item(s.browser, card)
	holds(t, shown.Record, "远山科技")
	lacks(t, shown, gatetest.OwnPhone)
	lacks(t, s.apply(card, proposal.Applied), gatetest.OwnPhone)
	s.refused(s.token, "crm_update_customer", `{"id":2,"name":"[redacted]"}`, catalog.ErrArguments)
}

func TestRedactedSinceItWasProposed(t *testing.T) {
	s := newScene(t)
	card := s.propose("crm_delete_customer", `{"id":1}`)
	s.Review("crm_get_customer", catalog.Published, func(r *catalog.Review) { r.Redact = []string{"name"} })
	lacks(t, s.item(s.token, card), "远山科技", gatetest.OwnPhone)
}

func TestExactNumbersReachTheCardAndTheSystem(t *testing.T) {
	s := newScene(t)
	s.CRM.Set("1", "credit", json.Number("9007199254740992"))
	draft := s.propose("crm_update_customer", `{"id":1,"credit":9007199254740993.10}`)
	s.Restart()
	holds(t, s.item(s.browser, draft).Changes, `"before":9007199254740992,"after":9007199254740993.10`)
	holds(t, s.apply(draft, proposal.Applied).Result, `"credit":9007199254740993.10`)
	same(t, s.CRM.Writes()[0].Body, `{"credit":9007199254740993.10}`)
}

func TestDiscardedAndExpiredItemsNeverRun(t *testing.T) {
	s := newScene(t)
	discarded, expired := s.propose("crm_add_note", `{}`), s.propose("crm_add_note", `{}`)
	if _, err := s.Gate.Discard(t.Context(), s.token, discarded.ID, []string{discarded.Items[0].ID}); err != nil {
		t.Fatal(err)
	}
	s.sweep(71 * time.Hour)
	waiting, _ := s.Gate.Proposals(t.Context(), s.browser, proposal.Filter{States: []proposal.State{proposal.Pending}, Limit: 10})
	same(t, len(waiting), 1)
	s.sweep(73 * time.Hour)
	s.apply(discarded, proposal.Discarded)
	s.apply(expired, proposal.Expired)
	s.wantWrites(0)
}

func TestAnOutcomeIsRecordedAfterTheDatabaseHasFailedOnce(t *testing.T) {
	s := newScene(t)
	failures := []error{errors.New("the connection broke"), nil}
	s.Gate.OnOutcome = func(context.Context, *db.Tx, proposal.Item) (err error) {
		err, failures = failures[0], failures[1:]
		return err
	}
	s.apply(s.propose("crm_update_customer", `{"id":1,"level":"A"}`), proposal.Applied)
	s.wantWrites(1)
}
