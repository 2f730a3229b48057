package gate_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

func (s *scene) sweep(later time.Duration) {
	s.t.Helper()
	if err := s.Gate.Sweep(s.t.Context(), time.Now().Add(later)); err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) unknownNote() *proposal.Proposal {
	s.t.Helper()
	card := s.propose("crm_add_note", `{"ref":"n-1"}`)
	s.CRM.Answer("POST /notes", http.StatusBadGateway, `{}`)
	s.apply(card, proposal.Unknown)
	s.CRM.Restore()
	return card
}

func TestNeverTwiceOnlyProofMakesAWriteFailed(t *testing.T) {
	answer := func(status int, contentType, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			w.Header().Set("Location", "/refunds")
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    proposal.State
	}{
		"no content":     {answer(204, "", ""), proposal.Applied},
		"a refusal":      {answer(422, "application/json", `{"message":"no"}`), proposal.Failed},
		"500":            {answer(500, "application/json", `{}`), proposal.Unknown},
		"307":            {answer(307, "", ""), proposal.Unknown},
		"302":            {answer(302, "", ""), proposal.Unknown},
		"broken JSON":    {answer(200, "application/json", `{"id":`), proposal.Unknown},
		"a sign-in page": {answer(200, "text/html", `<form>`), proposal.Unknown},
		"a hang-up":      {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, proposal.Unknown},
		"a time-out":     {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, proposal.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.Connect(catalog.ConnectionSpec{TimeoutSeconds: 2}, nil)
			s.CRM.Handle("POST /notes", c.handler)
			card := s.propose("crm_add_note", `{}`)
			s.apply(card, c.want)
			s.sweep(100 * time.Hour)
			s.Restart()
			s.apply(card, c.want)
			s.wantWrites(1)
		})
	}
}

func TestNeverTwiceAnErrorSentWithTheStatus200IsNotApplied(t *testing.T) {
	s := newScene(t)
	expect := func(outcomes map[string]proposal.State) {
		for reply, want := range outcomes {
			s.CRM.Restore()
			s.CRM.Answer("POST /notes", http.StatusOK, reply)
			t.Log(reply)
			s.apply(s.propose("crm_add_note", `{}`), want)
		}
	}
	expect(map[string]proposal.State{
		`{"code":500,"msg":"系统异常","data":null}`:   proposal.Unknown,
		`{"errcode":"40014","errmsg":"no token"}`: proposal.Unknown,
		`{"success":false,"data":{"reason":"x"}}`: proposal.Unknown,
		`{"error":{"message":"no"}}`:              proposal.Unknown,
		`{"code":0,"msg":"ok"}`:                   proposal.Applied,
		`{"code":"200","message":"ok"}`:           proposal.Applied,
		`{"code":1,"msg":"ok","data":7}`:          proposal.Applied,
		`{"id":3,"code":4711,"title":"Bolt"}`:     proposal.Applied,
		`{"ok":true,"error":null,"errors":[]}`:    proposal.Applied,
	})
	s.Review("crm_add_note", catalog.Published, func(r *catalog.Review) {
		r.Success = &catalog.Condition{Path: "$.code", Equals: &catalog.Binding{Value: json.RawMessage(`1`)}}
	})
	expect(map[string]proposal.State{`{"code":1,"msg":"ok"}`: proposal.Applied, `{"code":0,"msg":"no"}`: proposal.Unknown, `null`: proposal.Unknown})
}

func TestNeverTwiceAWriteThatNeverLeftHasFailed(t *testing.T) {
	s := newScene(t)
	// The certificate is not trusted, so the connection ends before any request.
	untrusted := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request arrived") }))
	untrusted.StartTLS()
	defer untrusted.Close()
	s.Connect(catalog.ConnectionSpec{BaseURL: untrusted.URL}, nil)
	s.Review("crm_add_note", catalog.Published, nil)
	lacks(t, s.apply(s.propose("crm_add_note", `{}`), proposal.Failed).Problem, "127.0.0.1")
}

func TestNeverTwiceAnAttemptThatWasCutOffIsUnknown(t *testing.T) {
	for name, cutOff := range map[string]func(*scene){
		"by a restart":    func(s *scene) { s.Restart() },
		"by its deadline": func(s *scene) { s.sweep(2 * time.Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			card := s.propose("crm_add_note", `{}`)
			s.CRM.Handle("POST /notes", func(http.ResponseWriter, *http.Request) { cutOff(s) })
			same(t, s.apply(card, proposal.Unknown).Problem.Code, "no_outcome")
			s.wantWrites(1)
		})
	}
}

func TestNeverTwiceAMatchingItemIsFlaggedUntilAPersonRecordsWhatHappened(t *testing.T) {
	s := newScene(t)
	card := s.unknownNote()
	twin := s.propose("crm_add_note", ` { "ref" : "n-\u0031" } `)
	same(t, []bool{twin.Items[0].Duplicate, s.propose("crm_add_note", `{"ref":"n-2"}`).Items[0].Duplicate}, []bool{true, false})

	admin := s.Member("admin", "", "admin")
	settle := func(caller identity.Caller, note string) error {
		return s.Gate.Settle(t.Context(), caller, card.ID, card.Items[0].ID, true, note)
	}
	s.wantError(settle(s.token, "seen"), identity.ErrBrowserOnly)
	s.wantError(settle(s.Member("other", "2077"), "seen"), fault.NotFound)
	s.wantError(settle(admin, " "), fault.Invalid)
	queue, _ := s.Gate.Unknowns(t.Context(), admin, "", 10)
	if err := settle(admin, "it is in the CRM"); err != nil || len(queue) != 1 {
		t.Fatalf("got %v, with the queue %v", err, queue)
	}
	s.wantError(settle(s.browser, "again"), fault.Conflict)
	same(t, s.apply(card, proposal.Applied).Settled, &proposal.Settlement{By: "admin", Note: "it is in the CRM"})
	same(t, s.item(s.token, twin).Duplicate, false)
	s.wantWrites(1)
}

func TestNeverTwiceALookUpSettlesOnlyWhatItProves(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		reply  string
		want   proposal.State
	}{
		"found":          {200, `{"list":[{"ref":"n-0"},{"ref":"n-1"}]}`, proposal.Applied},
		"proved not run": {200, `{"list":[],"status":"rejected"}`, proposal.Failed},
		"nothing found":  {200, `{"list":[{"ref":"n-0"}]}`, proposal.Unknown},
		"404":            {404, `{"status":"rejected"}`, proposal.Unknown},
		"both at once":   {200, `{"list":[{"ref":"n-1"}],"status":"rejected"}`, proposal.Unknown},
		"an outage":      {503, `{}`, proposal.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.Publish("crm_find_note", "GET /notes", `"ref":{"type":"string"}`, catalog.Review{Risk: adapter.Read})
			ref := catalog.Binding{From: "input.ref"}
			s.Review("crm_add_note", catalog.Published, func(r *catalog.Review) {
				r.Recovery = &catalog.Recovery{Read: "crm_find_note", Arguments: map[string]catalog.Binding{"ref": ref},
					Succeeded:   catalog.Condition{Path: "$.list[*].ref", Equals: &ref},
					NotExecuted: &catalog.Condition{Path: "$.status", Equals: &catalog.Binding{Value: json.RawMessage(`"rejected"`)}}}
			})
			card := s.unknownNote()
			s.CRM.Answer("GET /notes", c.status, c.reply)
			for range 10 {
				s.sweep(24 * time.Hour)
			}
			same(t, s.item(s.browser, card).State, c.want)
			same(t, s.CRM.Requests()[1].URI, "/notes?ref=n-1")
			if lookUps := len(s.Entries(audit.Filter{Action: "capability.lookup"})); c.want == proposal.Unknown {
				same(t, lookUps, 6)
				s.CRM.Restore()
				s.CRM.Answer("GET /notes", 200, `{"list":[{"ref":"n-1"}]}`)
				s.Catalog.Now().Connection("crm").Live().Report(false) // the hours that were skipped would have ended a pause
				after, err := s.Gate.LookUp(t.Context(), s.browser, card.ID, card.Items[0].ID)
				if err != nil || after.Items[0].State != proposal.Applied {
					t.Fatalf("a look-up by hand gave %v, %v", after, err)
				}
			}
			s.wantWrites(1)
		})
	}
}
