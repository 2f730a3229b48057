package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
)

const (
	parallelReads   = 8
	maxCallsPerStep = 64
	// maxInlineBytes keeps the stream light. Larger results are fetched as sources, and larger arguments left out.
	maxInlineBytes = 16 << 10

	// The results of one step share a third of the model's room, within these bounds for each.
	minPageTokens = 200
	maxPageTokens = 24_000
	// unknownRoom stands in while no model is set up.
	unknownRoom = 24_000
)

// call is a call event, with what it takes to make the call.
type call struct {
	entry
	request gate.Request
	// position is its place among the calls of one step.
	position int
	// answer is its result, proposal or refusal, once stored.
	answer Event
}

// newCall shows nothing of a capability that the member is not offered, not even
// the arguments, since it is not known which of them to mask.
func (t *turn) newCall(code string, arguments json.RawMessage) *call {
	return t.describeCall(t.caller.Member.ID, gate.Request{Capability: code, Arguments: arguments, Conversation: t.conversation.ID, Turn: t.id, Agent: t.conversation.Agent,
		UseRules: t.history.admitsRules(t.caller.Pass.Name)})
}

func (a *Assistant) describeCall(memberID string, request gate.Request) *call {
	code, arguments := request.Capability, request.Arguments
	name := fmt.Sprintf("%.255s", code)
	if name == "" {
		name = "?"
	}
	c := &call{request: request,
		Type: TypeCall, Turn: request.Turn, Call: db.NewID("cal"), Capability: name, Title: name}
	snapshot := a.config.Catalog.Now()
	capability := snapshot.Capability(code)
	if !a.config.Gate.Offers(snapshot, a.config.Members.Member(memberID), capability) {
		return c
	}
	c.Title, c.Connection = capability.Title(), snapshot.Connection(capability.Connection).Name
	c.Risk, c.Version, c.External = capability.Review.Risk, capability.Version, snapshot.Connection(capability.Connection).External
	if compiled, err := capability.Compiled(); err == nil && len(arguments) <= maxInlineBytes && exact.IsObject(arguments) {
		// An owner that the model named was never sent, and must not stand above the member's own records.
		c.Arguments = a.config.Gate.MaskArguments(code, compiled.Input.Unscoped(arguments))
	}
	return c
}

func (t *turn) modelsCall(asked model.Call, position int) *call {
	if asked.Name == runFlowTool {
		return t.modelsFlowCall(asked, position)
	}
	if asked.Name == proposeManyTool {
		return t.modelsManyCall(asked, position)
	}
	return t.capabilityCall(asked.Name, asked.Input(), position)
}

func (t *turn) capabilityCall(tool string, arguments json.RawMessage, position int) *call {
	code := tool
	if capability := t.config.Catalog.Now().Tool(tool); capability != nil {
		code = capability.Code
	}
	c := t.newCall(code, arguments)
	c.position = position
	return c
}

// pageTokens is how much the model is told of each of a step's results.
func (t *turn) pageTokens(calls int) int {
	room := cmp.Or(t.room, unknownRoom)
	if now, err := t.standing(); t.room == 0 && err == nil && now.model != nil {
		room = now.model.Room()
	}
	return min(max(room/3/max(calls, 1), minPageTokens), maxPageTokens)
}

// runCalls makes the reads side by side and the rest one after another. It stores
// the answers in the order of the calls, so sources are numbered in that order.
func (t *turn) runCalls(ctx context.Context, pageTokens int, calls ...*call) error {
	var reads sync.WaitGroup
	defer reads.Wait()
	slots, makers := make(chan struct{}, parallelReads), make([]func() (gate.Answer, error), len(calls))
	for i, c := range calls {
		makers[i] = sync.OnceValues(func() (gate.Answer, error) {
			slots <- struct{}{}
			defer func() { <-slots }()
			return t.pass(ctx, c)
		})
		if c.Risk == adapter.Read {
			reads.Go(func() { _, _ = makers[i]() }) // its answer is taken below
		}
	}
	for i, c := range calls {
		if c.Flow != "" {
			if err := t.runFlow(ctx, c); err != nil {
				return err
			}
			continue
		}
		answer, refusal := makers[i]()
		e := &entry{Turn: t.id, Call: c.Call}
		switch {
		case refusal != nil:
			e.Type, e.Problem = TypeRefusal, t.public(ctx, refusal)
		case answer.Proposal != nil:
			e.Type, e.Proposal, e.Item, e.Ruled = TypeProposal, answer.Proposal.ID, answer.ItemID, answer.Ruled()
			e.Each = answer.Each
		default:
			answer.Result = e.setResult(answer.Result, pageTokens)
		}
		if err := t.storeAnswer(ctx, c, e, answer.Result); err != nil {
			return err
		}
	}
	return nil
}

// pass hands a call to the gate, unless the agent may not make it.
func (t *turn) pass(ctx context.Context, c *call) (answer gate.Answer, err error) {
	defer fault.Contain(&err)
	if ctx.Err() != nil {
		return gate.Answer{}, ErrCallAbandoned.New("the turn ended before this call was made")
	}
	if err := t.admit(c); err != nil {
		detail, subject := note{Conversation: t.conversation.ID, Turn: t.id, Agent: t.conversation.Agent, Asked: c.Capability}, ""
		if c.Risk != "" {
			detail.Asked, subject = "", c.Capability
		}
		return gate.Answer{}, t.refuse(t.caller, "capability.call", subject, detail, err)
	}
	answer, err = t.config.Gate.Call(ctx, t.caller, c.request)
	if err != nil && ctx.Err() != nil {
		return answer, errAbandoned()
	}
	return answer, err
}

func errAbandoned() *fault.Error {
	return ErrCallAbandoned.New("the turn ended during this call; if it was a write, it may be waiting in the inbox, or a rule may have sent it")
}

func (t *turn) admit(c *call) error {
	if c.Direct {
		return nil
	}
	if c.position >= maxCallsPerStep {
		return ErrCallLimit.New("one step makes at most %d calls", maxCallsPerStep)
	}
	now, err := t.standing()
	if err != nil {
		return err
	}
	// What is not published, pays or approves can never run, and the gate's refusal says more.
	capability := t.config.Catalog.Now().Capability(c.request.Capability)
	if capability == nil || capability.Status != catalog.Published ||
		capability.Review.Risk == adapter.Funds || capability.Review.Risk == adapter.Approval || now.reaches(capability.Code) {
		return nil
	}
	return t.outOfReach(capability.Code)
}

// setResult makes e the result event of a read, and returns the result as it is stored.
func (e *entry) setResult(result json.RawMessage, pageTokens int) json.RawMessage {
	if plain, err := exact.Plain(result); err == nil {
		result = plain
	} else {
		result = exact.Encode(string(result))
	}
	e.Type, e.Bytes = TypeResult, len(result)
	if len(result) <= maxInlineBytes {
		e.Result = result
	}
	if told := cut(result, 0, pageTokens); told.Total > 0 || e.Result == nil {
		e.Told = &told
	}
	return result
}

func (t *turn) storeAnswer(ctx context.Context, c *call, e *entry, result json.RawMessage) error {
	err := t.write(ctx, func(ctx context.Context, tx *db.Tx) error { return t.store.addAnswer(ctx, tx, c, e, result) })
	if err == nil {
		c.answer = e.Event
	}
	return err
}
