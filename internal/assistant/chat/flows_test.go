package chat_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/flow"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/identity"
)

const (
	listMine = `{"type":"capability","id":"mine","code":"crm_list_customers"},{"type":"confirm","message":"Go on?"},`
	regrade  = `{"type":"capability","code":"crm_update_customer","forEach":"steps.mine.list","arguments":{"id":"{{row.id}}","level":"A"}}`
	reread   = `,{"type":"capability","code":"crm_get_customer","arguments":{"id":1}}`
)

// flowScene has an agent with the flow "f".
type flowScene struct {
	*scene
	runID string
}

func newFlow(t *testing.T, text string) *flowScene {
	s := newScene(t)
	s.agent(skill.Agent{}, skill.Skill{Name: "f", Flow: text})
	s.begin("sales")
	return &flowScene{scene: s}
}

func (s *flowScene) start(input string) *flowScene {
	begun, err := s.assistant.RunFlow(s.t.Context(), s.caller, s.id, "f", json.RawMessage(input))
	s.check(err)
	s.runID = begun.Run
	return s
}

// stands checks the run's state, its steps' states and its problem, once what is due has been done.
func (s *flowScene) stands(want string) flow.Run {
	s.t.Helper()
	s.check(s.assistant.Flows.Sweep(s.t.Context(), time.Now()))
	run, err := s.assistant.Flows.Run(s.t.Context(), s.caller, s.runID)
	s.check(err)
	words := []string{string(run.State) + ":"}
	for _, step := range run.Steps {
		words = append(words, string(step.State))
	}
	if run.Problem != nil {
		words = append(words, "("+run.Problem.Code+")")
	}
	if got := strings.Join(words, " "); got != want {
		s.t.Fatalf("the run stands at %q, want %q", got, want)
	}
	return run
}

// confirm applies items of the latest proposal, by their places.
func (s *flowScene) confirm(caller identity.Caller, places ...int) error {
	run, _ := s.assistant.Flows.Run(s.t.Context(), s.caller, s.runID)
	var id string
	for _, step := range run.Steps {
		if len(step.Proposals) > 0 {
			id = step.Proposals[len(step.Proposals)-1]
		}
	}
	p, err := s.Gate.Proposal(s.t.Context(), s.caller, id)
	if err != nil {
		return err
	}
	var decisions []gate.Decision
	for _, place := range places {
		decisions = append(decisions, gate.Decision{ID: p.Items[place].ID, Revision: 1})
	}
	_, err = s.Gate.Apply(s.t.Context(), caller, id, decisions)
	return err
}

func (s *flowScene) wrote(count int) {
	s.t.Helper()
	if writes := s.CRM.Writes(); len(writes) != count {
		s.t.Errorf("the CRM received the writes %v, want %d", writes, count)
	}
}

func TestNeverTwiceInAFlowThatSurvivesARestart(t *testing.T) {
	s := newFlow(t, "["+listMine+regrade+reread+"]").start("")
	s.restart()
	s.stands("waiting: done waiting waiting notRun")
	s.wrote(0)
	var clicks sync.WaitGroup
	for range 8 {
		clicks.Go(func() { _ = s.confirm(s.caller, 0, 1) })
	}
	clicks.Wait()
	s.restart()
	s.stands("done: done done done done")
	s.wrote(2)
	if proposed := s.Entries(audit.Filter{Action: "item.propose"}); len(proposed) != 2 {
		t.Errorf("%d items were proposed", len(proposed))
	}
	lacks(t, s.Stored("runs", "run_results"), "远山科技", "Go on?")
}

func TestOnlyTheOwnerAppliesAFlowsWritesInOrder(t *testing.T) {
	s := newFlow(t, "["+listMine+regrade+`,{"type":"capability","code":"crm_add_note","arguments":{"text":"x"}}]`).start("")
	token, _ := s.Token(s.caller, identity.Assistant)
	s.refused(s.confirm(token, 0), identity.ErrBrowserOnly)
	s.refused(s.confirm(s.caller, 1), gate.ErrOutOfOrder)
	s.refused(s.confirm(s.caller, 0, 1, 2), gate.ErrAlone)
	if _, err := s.assistant.Flows.Run(t.Context(), s.Member("other", "2077"), s.runID); err == nil {
		t.Error("another member sees the run")
	}
	s.wrote(0)
	s.check(errors.Join(s.confirm(s.caller, 0, 1), s.confirm(s.caller, 2)))
	s.stands("done: done done done done")
}

func TestAFlowStopsAtAWriteThatIsNotApplied(t *testing.T) {
	for want, c := range map[string]struct {
		upset  func(*flowScene)
		writes int
	}{
		"done failed notRun (system_refused)":     {func(s *flowScene) { s.CRM.Answer("PATCH /customers/1", 422, `{"message":"no"}`) }, 1},
		"done unknown notRun (system_failed)":     {func(s *flowScene) { s.CRM.Answer("PATCH /customers/1", 500, `{}`) }, 1},
		"done stopped notRun (record_changed)":    {func(s *flowScene) { s.CRM.Set("2", "updatedAt", 9) }, 1},
		"stopped stopped notRun (flow_cancelled)": {func(s *flowScene) { _, _ = s.assistant.Flows.Stop(s.t.Context(), s.caller, s.runID) }, 0},
		"stopped stopped notRun (account_changed)": {func(s *flowScene) {
			s.Configure(func(tx *audit.Tx) error { return s.Members.OnReset(s.t.Context(), tx, s.caller.Member.ID) })
		}, 0},
	} {
		t.Run(want, func(t *testing.T) {
			s := newFlow(t, "["+listMine+regrade+reread+"]").start("")
			c.upset(s)
			s.check(errors.Join(s.confirm(s.caller, 0, 1), s.confirm(s.caller, 1)))
			s.stands("stopped: done " + want)
			s.wrote(c.writes)
		})
	}
}

func TestBoundedAndRedactedRowsOfAFlow(t *testing.T) {
	row := `{"id":1,"owner":"1042","phone":"` + gatetest.OwnPhone + `"}`
	for want, rows := range map[string]string{
		"done: done skipped skipped":                        "",
		"stopped: done notRun failed (flow_value_redacted)": row,
		"stopped: done notRun failed (flow_row_limit)":      strings.Repeat(row+",", 200) + row,
		"stopped: done notRun failed (flow_value_missing)":  `{"owner":"1042"}`,
	} {
		t.Run(want, func(t *testing.T) {
			s := newFlow(t, "["+listMine+`{"type":"capability","code":"crm_add_note","forEach":"steps.mine.list","arguments":{"text":"call {{row.phone}}"}}]`)
			s.CRM.Answer("GET /customers", 200, `{"list":[`+rows+`]}`)
			s.start("").stands(want)
			s.received(1, 0)
		})
	}
}

func TestExactValuesPassFromInputsAndReceipts(t *testing.T) {
	s := newFlow(t, `{"inputs":[{"name":"credit","type":"number","required":true}],"steps":[{"type":"confirm"},
		{"type":"capability","id":"set","code":"crm_update_customer","arguments":{"id":1,"credit":"{{input.credit}}"}},
		{"type":"capability","code":"crm_add_note","arguments":{"text":"now {{steps.set.credit}}"}}]}`)
	if s.start(`{"credit":"much"}`).runID != "" {
		t.Error("a text passed for a number")
	}
	s.start(`{"credit":9007199254740993.10}`).stands("waiting: waiting waiting notRun")
	s.check(s.confirm(s.caller, 0))
	s.stands("waiting: done done waiting")
	s.check(s.confirm(s.caller, 0))
	has(t, fmt.Sprint(s.CRM.Writes()), `"credit":9007199254740993.10`, "now 9007199254740993.10")
}

func TestAConfirmStepAsksForMissingArguments(t *testing.T) {
	s := newFlow(t, `[{"type":"capability","code":"crm_list_customers","arguments":{}},{"type":"confirm","message":"确认"},
		{"type":"capability","code":"crm_add_note","arguments":{}}]`).start("")
	s.restart()
	for _, c := range [][2]string{{"asking: done waiting notRun", `{"text":5}`}, {"asking: done waiting notRun (invalid_arguments)", `{"text":"hello"}`}} {
		_, err := s.assistant.Flows.Answer(t.Context(), s.caller, s.runID, s.stands(c[0]).Revision, []json.RawMessage{[]byte(c[1])})
		s.check(err)
	}
	s.stands("waiting: done waiting waiting")
	s.wrote(0)
	s.check(s.confirm(s.caller, 0))
	has(t, fmt.Sprint(s.CRM.Writes()), "hello")
}

func TestASecondWriteToOneRecordGetsItsOwnProposal(t *testing.T) {
	s := newFlow(t, "["+listMine+strings.Replace(regrade, `"{{row.id}}"`, "1", 1)+reread+"]").start("")
	s.check(s.confirm(s.caller, 0))
	s.check(s.assistant.Delete(t.Context(), s.caller, s.id)) // a run outlives its conversation
	if step := s.stands("waiting: done done waiting notRun").Steps[2]; step.Applied != 1 || len(step.Proposals) != 2 {
		t.Errorf("the step stands at %+v", step)
	}
	s.check(s.confirm(s.caller, 0))
	s.stands("done: done done done done")
	s.wrote(2)
}

func TestAConfirmStepWithoutWritesWaitsForTheOwnerOrExpires(t *testing.T) {
	s := newFlow(t, `[{"type":"confirm"}`+reread+`]`).start("")
	revision := s.stands("asking: waiting notRun").Revision
	_, err := s.assistant.Flows.Answer(t.Context(), s.caller.AsAssistant("api"), s.runID, revision, nil)
	if s.received(0, 0); err == nil {
		t.Error("an assistant passed the confirm step")
	}
	_, err = s.assistant.Flows.Answer(t.Context(), s.caller, s.runID, revision, nil)
	s.check(err)
	s.stands("done: done done")
	s.start("").check(s.assistant.Flows.Sweep(t.Context(), time.Now().AddDate(0, 1, 0)))
	s.stands("stopped: stopped notRun (flow_expired)")
}

func TestAFlowTravelsWithItsSkill(t *testing.T) {
	text := "[" + listMine + regrade + "]\n"
	s := newFlow(t, text)
	var zipped bytes.Buffer
	s.check(s.library.Zip(t.Context(), &zipped, s.library.Now().Skill("f")))
	read, problems := skill.ReadUploads([]skill.Upload{{Path: "f.zip", Content: zipped.Bytes()}})
	if !problems.OK() || read.Flow != text || fmt.Sprint(read.Capabilities) != "[crm_list_customers crm_update_customer]" {
		t.Errorf("got %+v, %v", read, problems)
	}
}

func TestNoMoneyInAFlow(t *testing.T) {
	s := newFlow(t, `[{"type":"capability","code":"crm_refund"}`+reread+`]`).start("")
	s.stands("stopped: failed notRun (funds_refused)")
	s.received(0, 0)
}

func TestTheAssistantRunsAFlowAndLearnsItsOutcome(t *testing.T) {
	s := newFlow(t, "["+listMine+regrade+"]")
	s.runID = s.ask("regrade", use("_run_flow", `{"flow":"f"}`), say("It waits [1].")).of(chat.TypeFlow)[0].Run
	s.check(s.confirm(s.caller, 0, 1))
	s.ask("and now?", say("Done."))
	requests := s.script.Requests()
	has(t, fmt.Sprintf("%+v", requests[0]), "_run_flow")
	has(t, fmt.Sprintf("%+v", requests[1]), "NOT finished", "远山科技")
	has(t, fmt.Sprintf("%+v", requests[2]), "The flow has finished")
	lacks(t, fmt.Sprintf("%+v", requests), gatetest.OwnPhone)
}

func TestOnRecordFirstForATrialThatProposesNothing(t *testing.T) {
	s := newScene(t)
	steps, _ := flow.Parse([]byte("["+listMine+regrade+reread+"]"), flow.FileName)
	trial, err := s.assistant.Flows.Try(t.Context(), s.caller, steps, nil)
	s.check(err)
	has(t, string(exact.Encode(trial)), "远山科技", `{"id":2,"level":"A"}`)
	s.received(1, 0)
	if len(s.Entries(audit.Filter{Action: "flow.trial"})) != 1 || len(s.Entries(audit.Filter{Action: "item.propose"})) != 0 {
		t.Error("the trial is not on record, or it proposed")
	}
}
