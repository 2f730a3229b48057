package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/assistant/flow"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

const (
	runFlowTool = "_run_flow"
	// maxFlowListBytes limits the tool's list of flows. Those beyond it can still be run by their skill's code.
	maxFlowListBytes = 3 << 10
)

// FlowOffer is a flow as a member sees it.
type FlowOffer struct {
	Code        string          `json:"code"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"inputSchema"`
}

func (a *Assistant) flowsOf(member *identity.Member, skills []*skill.Skill) []FlowOffer {
	offers := []FlowOffer{}
	for _, s := range skill.Usable(skills, a.config.Catalog.Now()) {
		if steps := s.Steps(); a.Flows.Usable(member, steps) {
			offers = append(offers, FlowOffer{s.Code, s.Name, s.Description, steps.InputSchema()})
		}
	}
	return offers
}

// flowTools returns the one tool that runs the agent's flows, if it has any.
func (t *turn) flowTools(now standing) []model.Tool {
	offers := t.flowsOf(now.member, now.skills)
	if len(offers) == 0 {
		return nil
	}
	var list strings.Builder
	for _, offer := range offers {
		line := fmt.Sprintf("\n- %s: %s. %.200s Input: %s", offer.Code, offer.Name, oneLine(offer.Description), offer.InputSchema)
		if list.Len()+len(line) <= maxFlowListBytes {
			list.WriteString(line)
		}
	}
	return []model.Tool{{Name: runFlowTool,
		Description: "Run a skill that has fixed steps, by its code, in place of calling its tools. It only proposes changes." + list.String(),
		Schema:      json.RawMessage(`{"type":"object","properties":{"flow":{"type":"string"},"input":{"type":"object"}},"required":["flow"]}`)}}
}

// RunFlow runs one of the agent's flows from the composer, as a turn without a model.
// It returns the flow event, or a refusal, once the run has first halted.
func (a *Assistant) RunFlow(ctx context.Context, caller identity.Caller, id, code string, input json.RawMessage) (Event, error) {
	return a.direct(ctx, caller, id, func(t *turn) *call { return t.flowCall(code, input) })
}

// flowCall does not show the input, since nothing says which of it is redacted.
func (t *turn) flowCall(code string, input json.RawMessage) *call {
	c := t.newCall(runFlowTool, input)
	c.Flow = cmp.Or(fmt.Sprintf("%.100s", code), "?")
	if c.Title = c.Flow; t.flowNamed(code) != nil {
		c.Title = t.flowNamed(code).Name
	}
	return c
}

func (t *turn) modelsFlowCall(asked model.Call, position int) *call {
	var arguments struct {
		Flow  string
		Input json.RawMessage
	}
	_ = json.Unmarshal(asked.Input(), &arguments) // what cannot be read names no flow, and is refused
	c := t.flowCall(arguments.Flow, arguments.Input)
	c.position = position
	return c
}

func (t *turn) flowNamed(code string) *skill.Skill {
	now, _ := t.standing() // without it there are no skills
	if at := slices.IndexFunc(now.skills, func(s *skill.Skill) bool { return s.Code == code }); at >= 0 {
		return now.skills[at]
	}
	return nil
}

// runFlow answers a call with the flow's beginning, which is stored together with its run.
func (t *turn) runFlow(ctx context.Context, c *call) error {
	request := flow.Request{Code: c.Flow, Name: c.Title, Input: c.request.Arguments, Conversation: t.conversation.ID, Turn: t.id, Agent: t.conversation.Agent}
	if s := t.flowNamed(c.Flow); s != nil {
		request.Flow = s.Steps()
	}
	request.Begun = func(tx *db.Tx, run flow.Run) error {
		begun := &entry{Type: TypeFlow, Turn: t.id, Call: c.Call, Run: run.ID}
		tx.OnCommit(func() { c.answer = begun.Event })
		return t.store.append(ctx, tx, t.conversation.ID, begun)
	}
	err := t.admit(c)
	if err == nil {
		err = t.Flows.Start(ctx, t.caller, request)
	} else {
		err = t.refuse(t.caller, "flow.start", "", note{Conversation: t.conversation.ID, Turn: t.id, Agent: t.conversation.Agent, Asked: c.Flow}, err)
	}
	switch {
	case err == nil || ctx.Err() != nil && c.answer.Run == "":
		return err
	case c.answer.Run == "":
		return t.storeAnswer(ctx, c, &entry{Type: TypeRefusal, Turn: t.id, Call: c.Call, Problem: t.public(ctx, err)}, nil)
	case ctx.Err() != nil && !errors.Is(context.Cause(ctx), errInterrupted): // after a restart, the run goes on
		_, unstopped := t.Flows.Stop(context.WithoutCancel(ctx), t.caller, c.answer.Run)
		return errors.Join(err, unstopped)
	}
	return err
}

// tellFlowCall shows a step as a call and its answer, so that what it read can be cited.
func (a *Assistant) tellFlowCall(ctx context.Context, tx *db.Tx, made flow.Made) (int, error) {
	c := a.describeCall(made.MemberID, made.Request)
	c.Run = made.Run
	e := &entry{Turn: c.Turn, Call: c.Call, Run: made.Run, Proposal: made.Proposal, Item: made.Item, Problem: made.Problem}
	switch {
	case made.Problem != nil:
		e.Type = TypeRefusal
	case made.Proposal != "":
		e.Type = TypeProposal
	default:
		made.Result = e.setResult(made.Result, unknownRoom/12)
	}
	err := a.store.append(ctx, tx, made.Conversation, &c.entry)
	if errors.Is(err, fault.NotFound) {
		return 0, nil // a run outlives its conversation
	} else if err == nil {
		err = a.store.addAnswer(ctx, tx, c, e, made.Result)
	}
	return e.Source, err
}

func (a *Assistant) tellHalt(ctx context.Context, tx *db.Tx, run flow.Run) error {
	run.Questions = nil
	if err := a.store.append(ctx, tx, run.Conversation, &entry{Type: TypeFlow, Run: run.ID, Report: &run}); !errors.Is(err, fault.NotFound) {
		return err
	}
	return nil
}

// hearFlow makes a run's first halt the answer to the call that began it.
func (h *history) hearFlow(e *entry) {
	if e.Report == nil {
		h.starters[e.Run] = e.Call
	} else if e.Call = h.starters[e.Run]; e.Call == "" {
		return
	} else {
		delete(h.starters, e.Run)
	}
	h.answered(e)
}

var runMeanings = map[flow.State]string{
	flow.Asking:  "The flow is NOT finished. It waits for the member to answer on its card. Tell them so, and do not run it again.",
	flow.Waiting: "The flow is NOT finished. Its next writes are only proposed; the member must confirm them on its card. Tell them so, and do not run it again.",
	flow.Done:    "The flow has finished. A skipped step had no rows.",
	flow.Stopped: "The flow has stopped, and no later step will run. Say which steps have and have not happened. Do not repeat one whose outcome is unknown.",
}

// report tells where a run stood, with what it had read.
func (t *transcriber) report(e *entry) toldAnswer {
	run := e.Report
	if run == nil {
		return plainAnswer(map[string]string{"meaning": "The flow has begun, and is NOT finished."}, false)
	}
	told := plainAnswer(map[string]any{"flow": run.Flow, "state": run.State, "meaning": runMeanings[run.State], "steps": run.Steps, "error": run.Problem}, false)
	for _, step := range run.Steps {
		if step.Source > 0 {
			read := t.answer(stepCall{ID: t.sources[step.Source-1].Call})
			told.full, told.short = told.full+"\n"+read.full, told.short+"\n"+read.short
		}
	}
	return told
}

func (t *transcriber) tellReport(e *entry) {
	told, lead := t.report(e), fmt.Sprintf("%s The flow %s has moved on: ", noticeMark, exact.Encode(e.Report.Name))
	t.passages = append(t.passages, passage{full: model.Message{Text: lead + told.full}, short: &model.Message{Text: lead + told.short}})
}
