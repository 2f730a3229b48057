package gate_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
)

func TestADryRunIsShownInTheSystemsOwnWords(t *testing.T) {
	s := newRoomScene(t, nil)
	s.amend = func(_ map[string]any, run *adapter.DryRun) {
		run.Changes = []adapter.Change{{Field: "deposit", Label: "押金", Before: json.RawMessage(`1.50`), After: json.RawMessage(`3.00`)}}
		run.Issues = []adapter.Issue{{Message: "租金翻倍", Severity: adapter.Warning}}
	}
	draft := s.update(`{"id":"r1","keeper":"k2","state":"shut","rent":240100}`)
	item := s.item(s.browser, draft)
	same(t, []string{item.Subject, item.Link, string(item.Mark), asJSON(item.Consequences), asJSON(item.Target)},
		[]string{"会议室 1", "https://rooms.example/r1", "warning", `["将通知 2 人"]`, `[{"field":"id","label":"会议室","value":"r1"}]`})
	same(t, asJSON(item.Changes), `[{"field":"keeper","label":"负责人","before":"k1","after":"k2"},{"field":"state","label":"state","before":"open","after":"shut"},`+
		`{"field":"rent","label":"rent","before":120050,"after":240100},{"field":"deposit","label":"押金","before":1.50,"after":3.00}]`)
	same(t, asJSON(item.Looks), `{"id":{"refers":true,"names":{"r1":"会议室 1"}},"keeper":{"refers":true,"names":{"k1":"张伟","k2":"陈静"}},`+
		`"rent":{"format":"money","unit":"元/天","emptyMeans":"免费"},"state":{"names":{"open":"开放","shut":"关闭"}}}`)
	s.wrote()

	same(t, s.apply(draft, proposal.Applied).Link, "https://rooms.example/done")
	same(t, []any{s.writes[0].Attempt.RecordVersion, s.writes[0].Attempt.Way}, []any{"v", adapter.ByDraft})
	same(t, len(s.Entries(audit.Filter{Action: "capability.preview", Subject: "rooms_update"})), 2)
}

func TestADerivedChangeIsShownAsItsRecordsUpdateWouldShowIt(t *testing.T) {
	s := newRoomScene(t, nil)
	s.Edit(func(e *catalog.Editor) error {
		_, err := e.Define("rooms_shut", "rooms", catalog.Definition{Template: json.RawMessage(`{}`),
			InputSchema: json.RawMessage(`{"type":"object","properties":{"id":{"type":"string","x-ref":"room"}}}`)})
		return err
	})
	s.Review("rooms_shut", catalog.Published, nil)
	s.amend = func(_ map[string]any, run *adapter.DryRun) {
		run.Changes = []adapter.Change{{Field: "rent", Before: json.RawMessage(`120050`), After: json.RawMessage(`0`)}}
	}
	same(t, s.propose("rooms_shut", `{"id":"r1"}`).Items[0].Looks["rent"].Format, "money")
}

func TestWhatWasShownIsWhatRunsAfterADryRun(t *testing.T) {
	for name, change := range map[string]func(roomScene){
		"the record":         func(s roomScene) { s.set("r1", "name", "大会议室") },
		"after the re-check": func(s roomScene) { s.beforeWrite = func() { s.beforeWrite = nil; s.set("r1", "name", "大会议室") } },
		"a consequence": func(s roomScene) {
			s.amend = func(_ map[string]any, run *adapter.DryRun) { run.Consequences = []string{"将通知 30 人"} }
		},
		"a warning": func(s roomScene) {
			s.amend = func(_ map[string]any, run *adapter.DryRun) {
				run.Issues = []adapter.Issue{{Message: "已有预订", Severity: adapter.Warning}}
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRoomScene(t, nil)
			draft := s.update(`{"id":"r1","state":"shut"}`)
			change(s)
			s.wantError(s.apply(draft, proposal.Stale).Problem, gate.ErrRecordChanged)
			s.wrote()
			again, err := s.Gate.PreviewAgain(t.Context(), s.browser, draft.ID, draft.Items[0].ID)
			if err != nil {
				t.Fatal(err)
			}
			s.apply(again, proposal.Applied)
			s.wrote(`{"id":"r1","state":"shut"}`)
		})
	}
}

func TestRedactedInADryRun(t *testing.T) {
	const pin, wifi = "730218", "hunter-9000"
	s := newRoomScene(t, nil)
	s.amend = func(arguments map[string]any, run *adapter.DryRun) {
		run.Sensitive = []string{"input.wifi"}
		run.Consequences = []string{"门禁 " + doorCode + " 将失效", "将通知 2 人"}
		run.Changes = []adapter.Change{{Field: "sign", After: json.RawMessage(`"密码 ` + wifi + `"`)}}
		run.Issues = []adapter.Issue{{Message: pin + " 太简单", Severity: adapter.Warning}}
		if arguments["state"] == "shut" {
			run.Issues = []adapter.Issue{{Field: "state", Message: wifi + " 仍在使用"}}
		}
	}
	_, refusal := s.call(s.token, "rooms_update", `{"id":"r1","state":"shut","wifi":"`+wifi+`"}`)
	s.wantError(refusal, gate.ErrRejected)
	draft := s.update(`{"id":"r1","pin":"` + pin + `","wifi":"` + wifi + `"}`)
	same(t, draft.Items[0].Consequences, []string{"[redacted]", "将通知 2 人"})
	edited := s.edit(draft, `{"fields":{"pin":"`+pin+`1"}}`)
	if own := asJSON(edited); !strings.Contains(own, pin) || !strings.Contains(own, wifi) {
		t.Errorf("the owner cannot see what they confirm: %s", own)
	}
	s.apply(edited, proposal.Applied)
	s.wrote(`{"id":"r1","pin":"` + pin + `1","wifi":"` + wifi + `"}`)
	seen := asJSON([]any{refusal, draft, s.item(s.token, draft), s.Entries(audit.Filter{})}) + s.Stored("items")
	for _, secret := range []string{pin, wifi, doorCode} {
		if strings.Contains(seen, secret) {
			t.Errorf("%s got out", secret)
		}
	}
}

func TestRedactedValuesCannotBeGuessedFromTheMask(t *testing.T) {
	s := newRoomScene(t, nil)
	guesses := "4417-9901 " + doorCode + " 4417-9903"
	draft := s.update(`{"id":"r1","reason":"` + guesses + `"}`)
	if lacks(t, draft.Items, "[redacted]"); !strings.Contains(string(draft.Items[0].Input), guesses) {
		t.Errorf("the proposer is shown %s", draft.Items[0].Input)
	}
	draft = s.update(`{"id":"r2","reason":"none"}`)
	s.edit(draft, `{"fields":{"reason":"was `+doorCode+`"}}`)
	lacks(t, s.item(s.token, draft), doorCode)
}

func TestRedactedValuesCannotBeGuessedFromAnEcho(t *testing.T) {
	s := newRoomScene(t, nil)
	severity := adapter.Warning
	s.amend = func(arguments map[string]any, run *adapter.DryRun) {
		echo := fmt.Sprint("because of ", arguments["reason"])
		run.Consequences, run.Issues = []string{echo, "2 people are told"}, []adapter.Issue{{Message: echo, Severity: severity}}
		run.Changes = []adapter.Change{{Field: "log", After: json.RawMessage(asJSON(echo))}}
	}
	var told [2]string
	for i, guess := range []string{doorCode, strings.Repeat("0", len(doorCode))} {
		input := `{"id":"r1","reason":"maybe ` + guess + `"}`
		severity = adapter.Warning
		item := s.update(input).Items[0]
		severity = adapter.Invalid
		_, refusal := s.Gate.Call(t.Context(), s.token, gate.Request{Capability: "rooms_update", Arguments: json.RawMessage(input)})
		s.wantError(refusal, gate.ErrRejected)
		told[i] = asJSON([]any{item.Consequences, item.Issues, item.Changes[len(item.Changes)-1], refusal.Error()})
	}
	if same(t, told[0], told[1]); !strings.Contains(told[0], "2 people are told") {
		t.Errorf("the proposer is told %s", told[0])
	}
}

func TestInvalidInputIsRefusedToItsProposerAndKeptForItsEditor(t *testing.T) {
	s := newRoomScene(t, nil)
	s.amend = func(arguments map[string]any, run *adapter.DryRun) {
		if arguments["rent"] == json.Number("-1") {
			*run = adapter.DryRun{Issues: []adapter.Issue{{Field: "rent", Message: "不能为负"}}}
		}
	}
	_, err := s.call(s.token, "rooms_update", `{"id":"r1","rent":-1}`)
	if s.wantError(err, gate.ErrRejected); !strings.Contains(err.Error(), "rent: 不能为负") {
		t.Errorf("the refusal says %q", err)
	}
	invalid := s.edit(s.update(`{"id":"r1","rent":1}`), `{"fields":{"rent":-1}}`)
	item := invalid.Items[0]
	same(t, []string{string(item.Mark), item.Subject, item.Issues[0].Message, item.Target[0].Field}, []string{"invalid", "会议室 1", "不能为负", "id"})
	_, err = s.tryApply(s.browser, invalid)
	s.wantError(err, gate.ErrNotReady)
	s.wrote()
	s.apply(s.edit(invalid, `{"fields":{"rent":2}}`), proposal.Applied)
	s.wrote(`{"id":"r1","rent":2}`)
}

func TestOnlyTheMemberFillsInWhatIsAsked(t *testing.T) {
	s := newRoomScene(t, func(r *catalog.Review) { r.Ask, r.Card = []string{"reason"}, true })
	s.amend = func(arguments map[string]any, run *adapter.DryRun) {
		if arguments["reason"] == nil {
			run.Issues = []adapter.Issue{{Field: "reason", Message: "必填"}}
		}
	}
	compiled, _ := s.Catalog.Now().Capability("rooms_update").Compiled()
	if strings.Contains(string(compiled.Input.Schema), "reason") {
		t.Errorf("assistants are shown %s", compiled.Input.Schema)
	}
	s.refused(s.token, "rooms_update", `{"id":"r1","reason":"made up"}`, gate.ErrMembersField)
	card := s.update(`{"id":"r1","state":"shut"}`)
	same(t, []any{card.Kind, card.Items[0].Mark, len(card.Items[0].Issues)}, []any{proposal.Card, proposal.Choose, 0})
	card = s.edit(card, `{"fields":{"reason":" "}}`)
	_, err := s.tryApply(s.browser, card)
	s.wantError(err, gate.ErrNotReady)
	s.wrote()
	s.apply(s.edit(card, `{"fields":{"reason":"装修"}}`), proposal.Applied)
	s.wrote(`{"id":"r1","reason":"装修","state":"shut"}`)
	same(t, s.writes[0].Attempt.Way, adapter.ByConfirm)
}

func TestAChoiceIsNeverPreselected(t *testing.T) {
	s := newRoomScene(t, func(r *catalog.Review) { r.Choose = []string{"keeper"} })
	s.amend = func(arguments map[string]any, run *adapter.DryRun) {
		if arguments["keeper"] == nil {
			run.Issues = []adapter.Issue{{Field: "keeper", Severity: adapter.MustChoose, Candidates: []adapter.Candidate{{Value: json.RawMessage(`"k3"`), Label: "李娜"}}}}
		}
	}
	draft := s.update(`{"id":"r1","keeper":"k2"}`)
	item := draft.Items[0]
	same(t, []string{string(item.Input), asJSON(item.Suggested), asJSON(item.Asks)}, []string{`{"id":"r1"}`, `{"keeper":"k2"}`,
		`[{"field":"keeper","label":"负责人","choose":true,"open":true,"candidates":[{"value":"k3","label":"李娜"}]}]`})
	draft = s.edit(draft, `{"restore":["keeper"]}`)
	_, err := s.tryApply(s.browser, draft)
	s.wantError(err, gate.ErrNotReady)
	s.wrote()
	picked := s.edit(draft, `{"fields":{"keeper":"k3"}}`)
	same(t, len(picked.Items[0].Asks[0].Candidates), 1)
	s.apply(picked, proposal.Applied)
	s.wrote(`{"id":"r1","keeper":"k3"}`)
}

func TestAConfirmationIsAcknowledgedByItself(t *testing.T) {
	s := newRoomScene(t, func(r *catalog.Review) { r.Confirm = "别人将无法预订。" })
	answer, err := s.Gate.Call(t.Context(), s.token, gate.Request{Capability: "rooms_update", Each: entries(2)})
	if err != nil {
		t.Fatal(err)
	}
	same(t, answer.Proposal.Items[0].Consequences, []string{"将通知 2 人", "别人将无法预订。"})
	_, err = s.tryApply(s.browser, answer.Proposal)
	s.wantError(err, gate.ErrAlone)
	s.wrote()
}

func TestAReferenceMayBeGivenByName(t *testing.T) {
	s := newRoomScene(t, nil)
	named := s.item(s.browser, s.update(`{"id":"会议室 2","keeper":"陈静","helpers":[{"who":"张伟"}]}`))
	same(t, string(named.Input), `{"helpers":[{"who":"k1"}],"id":"r2","keeper":"k2"}`)
	same(t, asJSON(named.Looks["helpers"]), `{"fields":{"who":{"label":"协助人","refers":true,"names":{"k1":"张伟"}}}}`)
	_, err := s.call(s.token, "rooms_update", `{"id":"r2","helpers":[{"who":"李娜"}]}`)
	s.wantError(err, gate.ErrRejected)

	doubtful := s.update(`{"id":"室 200","keeper":"李娜"}`)
	same(t, asJSON(doubtful.Items[0].Asks), `[{"field":"id","label":"会议室","choose":true,"open":true,"candidates":[{"value":"r200","label":"会议室 200"}]},`+
		`{"field":"keeper","label":"负责人","choose":true,"open":true,"candidates":[{"value":"k3","label":"李娜"},{"value":"k4","label":"李娜"}]}]`)
	_, err = s.tryApply(s.browser, doubtful)
	s.wantError(err, gate.ErrNotReady)
	choices, err := s.Gate.Choices(t.Context(), s.browser, doubtful.ID, doubtful.Items[0].ID, "keeper", "陈")
	same(t, []any{asJSON(choices), err}, []any{`[{"value":"k2","label":"陈静"}]`, nil})
	for text, want := range map[string]string{"k2": `[{"value":"k2","label":"陈静"}]`, "k9": `[]`} {
		choices, err = s.Gate.Choices(t.Context(), s.browser, doubtful.ID, doubtful.Items[0].ID, "keeper", text)
		same(t, []any{asJSON(choices), err}, []any{want, nil})
	}
	s.apply(s.edit(doubtful, `{"fields":{"id":"r200","keeper":"k4"}}`), proposal.Applied)
	s.wrote(`{"id":"r200","keeper":"k4"}`)
}

func TestAReferenceIsReadAsTheMember(t *testing.T) {
	s := newRoomScene(t, nil)
	s.Review("rooms_get", catalog.Published, func(r *catalog.Review) { r.Roles = []string{"facilities"} })
	if looks := s.item(s.browser, s.update(`{"id":"r1","keeper":"k2"}`)).Looks; looks != nil || s.reads > 0 {
		t.Errorf("%d reads gave %v", s.reads, looks)
	}
}
