package gate_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

func TestOnlyTheOwnerEdits(t *testing.T) {
	s := newRoomScene(t, func(r *catalog.Review) { r.Ask = []string{"reason"} })
	draft := s.update(`{"id":"r1","state":"shut"}`)
	page := s.browser
	page.Pass.Kind = identity.App
	for _, caller := range []identity.Caller{s.token, s.browser.AsAssistant("chat"), page} {
		_, err := s.tryEdit(caller, draft, `{"fields":{"state":"open"}}`)
		s.wantError(err, identity.ErrBrowserOnly)
	}
	_, err := s.tryEdit(s.Member("admin", "1", "admin"), draft, `{"fields":{"state":"open"}}`)
	s.wantError(err, fault.NotFound)

	within := func(caller identity.Caller, connection, field string) error {
		_, err := s.Gate.EditWithin(t.Context(), caller, connection, draft.ID, draft.Items[0].ID,
			gate.Edit{Revision: 1, Fields: map[string]json.RawMessage{field: json.RawMessage(`"open"`)}})
		return err
	}
	s.wantError(within(s.token, "rooms", "state"), identity.ErrBrowserOnly)
	s.wantError(within(page, "crm", "state"), fault.NotFound)
	s.wantError(within(page, "rooms", "reason"), gate.ErrMembersField)
	same(t, within(page, "rooms", "state"), nil)
	same(t, string(s.item(s.browser, draft).Input), `{"id":"r1","state":"open"}`)
	s.wrote()
}

func TestWhatWasShownIsWhatRunsAfterAnEdit(t *testing.T) {
	s := newRoomScene(t, nil)
	draft := s.update(`{"id":"r1","state":"shut","rent":1,"keeper":"k2"}`)
	for fields, want := range map[string]*fault.Code{
		`{}`: fault.Invalid, `{"fields":{"id":"r2"}}`: fault.Invalid, `{"fields":{"serial":"x"}}`: fault.Invalid,
		`{"fields":{"state":"ajar"}}`: catalog.ErrArguments, `{"fields":{"other":1}}`: catalog.ErrArguments, `{"fields":{"wifi":"[redacted]"}}`: catalog.ErrArguments,
	} {
		_, err := s.tryEdit(s.browser, draft, fields)
		s.wantError(err, want)
	}
	edited := s.edit(draft, `{"fields":{"rent":9007199254740993,"keeper":"k3"},"keep":["state"]}`)
	_, err := s.tryApply(s.browser, draft)
	s.wantError(err, gate.ErrRevision)
	_, err = s.tryEdit(s.browser, draft, `{"fields":{"rent":3}}`)
	s.wantError(err, gate.ErrRevision)
	s.wrote()
	restored := s.edit(edited, `{"restore":["keeper"]}`)
	s.apply(restored, proposal.Applied)
	s.wrote(`{"id":"r1","keeper":"k2","rent":9007199254740993}`)
	_, err = s.tryEdit(s.browser, restored, `{"fields":{"rent":3}}`)
	s.wantError(err, fault.Conflict)
}

func TestALaterProposalMergesAndNeverOverridesAnEdit(t *testing.T) {
	s := newRoomScene(t, nil)
	say := func(conversation, arguments string) gate.Answer {
		answer, err := s.Gate.Call(t.Context(), s.token, gate.Request{Capability: "rooms_update", Arguments: json.RawMessage(arguments), Conversation: conversation, Turn: db.NewID("trn")})
		if err != nil {
			t.Fatal(err)
		}
		return answer
	}
	first := say("one", `{"id":"r1","keeper":"k2","state":"shut","rent":1}`)
	edited := s.edit(first.Proposal, `{"fields":{"keeper":"k3"},"keep":["state"]}`)
	second := say("one", `{"id":"会议室 1","keeper":"k4","state":"shut","wifi":"guest"}`)
	same(t, second.Each, []gate.Proposed{{Item: first.ItemID, Mark: proposal.Ready, Merged: true, Kept: []string{"keeper", "state"}}})
	same(t, asJSON(second.Proposal.Items[0].Suggested), `{"keeper":"k4","state":"shut"}`)
	if say("two", `{"id":"r1","rent":5}`).Each[0].Merged || say("one", `{"id":"r2","rent":5}`).Each[0].Merged {
		t.Error("another conversation's or another record's write was merged")
	}
	_, err := s.tryApply(s.browser, edited)
	s.wantError(err, gate.ErrRevision)
	s.apply(second.Proposal, proposal.Applied)
	s.wrote(`{"id":"r1","keeper":"k3","rent":1,"wifi":"guest"}`)
	same(t, say("one", `{"id":"r1","rent":5}`).Each[0].Merged, false)
}

func entries(count int) (each []json.RawMessage) {
	for i := range count {
		each = append(each, fmt.Appendf(nil, `{"id":"r%d"}`, i+1))
	}
	return each
}

func TestALargeDraftTellsExactlyWhichItemsWentThrough(t *testing.T) {
	s := newRoomScene(t, nil)
	s.Settings(func(settings *catalog.Settings) { settings.Limits.CallsPerMinute = 1 })
	answer, err := s.Gate.Call(t.Context(), s.token, gate.Request{Capability: "rooms_update", Arguments: json.RawMessage(`{"keeper":"陈静"}`),
		Each: append(entries(200), json.RawMessage(`{"id":"r7"}`), json.RawMessage(`{"id":"nowhere"}`))})
	if err != nil {
		t.Fatal(err)
	}
	s.wantError(answer.Each[200].Problem, catalog.ErrArguments)
	s.wantError(answer.Each[201].Problem, gate.ErrNoRecord)
	same(t, s.reads, 200+2+4) // each room; the missing one, twice; the keepers' ids, name and search
	s.set("r13", "state", "shut")
	s.set("r170", "state", "shut")
	after, err := s.tryApply(s.browser, answer.Proposal)
	if err != nil {
		t.Fatal(err)
	}
	for i, item := range after.Items {
		id, state, keeper := fmt.Sprint("r", i+1), proposal.Applied, "k2"
		if slices.Contains([]string{"r13", "r170"}, id) {
			state, keeper = proposal.Stale, "k1"
		}
		same(t, []any{item.Ref, item.State, s.records[id]["keeper"]}, []any{"k3://rooms/room/" + id, state, keeper})
	}
	same(t, len(s.writes), 198)
}

func TestRulesAreNarrowAmongManyItems(t *testing.T) {
	s := newRoomScene(t, nil)
	s.Settings(func(settings *catalog.Settings) { settings.Adoption = catalog.AdoptRules })
	terms := s.terms("rooms_update", "id", "state")
	terms.DailyCap = 2
	s.sign(terms)
	s.amend = func(arguments map[string]any, run *adapter.DryRun) {
		if arguments["id"] == "r2" {
			run.Issues = []adapter.Issue{{Message: "已有预订", Severity: adapter.Warning}}
		}
	}
	answer, err := s.Gate.Call(t.Context(), s.browser.AsAssistant("chat"),
		gate.Request{Capability: "rooms_update", Arguments: json.RawMessage(`{"state":"shut"}`), Each: entries(4), UseRules: true})
	if err != nil {
		t.Fatal(err)
	}
	s.wrote(`{"id":"r1","state":"shut"}`, `{"id":"r3","state":"shut"}`)
	same(t, []bool{answer.Each[0].Ruled, answer.Each[1].Ruled, answer.Each[2].Ruled, answer.Each[3].Ruled}, []bool{true, false, true, false})
}

// BenchmarkDraft proposes and applies 200 items together, beside doing so one by one.
func BenchmarkDraft(b *testing.B) {
	for name, size := range map[string]int{"together": 200, "one by one": 1} {
		b.Run(name, func(b *testing.B) {
			s := setRoomScene(b, nil)
			s.Settings(func(settings *catalog.Settings) { settings.Limits.CallsPerMinute = 0 })
			for b.Loop() {
				for each := range slices.Chunk(entries(200), size) {
					answer, err := s.Gate.Call(b.Context(), s.token, gate.Request{Capability: "rooms_update", Arguments: json.RawMessage(`{"keeper":"k2"}`), Each: each})
					if err != nil {
						b.Fatal(err)
					}
					var decisions []gate.Decision
					for _, write := range answer.Each {
						decisions = append(decisions, gate.Decision{ID: write.Item, Revision: 1})
					}
					if _, err := s.Gate.Apply(b.Context(), s.browser, answer.Proposal.ID, decisions); err != nil {
						b.Fatal(err)
					}
				}
			}
			if len(s.writes) != 200*b.N {
				b.Fatalf("%d writes in %d rounds", len(s.writes), b.N)
			}
		})
	}
}
