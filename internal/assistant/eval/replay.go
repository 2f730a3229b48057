package eval

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

const (
	// maxCaseTime is the life of a case's pass, with which its turn ends.
	maxCaseTime = 15 * time.Minute
	// maxKeptAnswer is how many characters of an answer are kept. All of it is judged.
	maxKeptAnswer = 8000
	clearUpBatch  = 200
)

// replay runs one case in a conversation of its own, and leaves nothing but audit entries.
func (s *Suites) replay(ctx context.Context, tester identity.Caller, c Case) (result Result, err error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return Result{}, context.Cause(ctx)
	}
	unlock, err := s.config.DB.Lock(ctx, replayLock)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	began := time.Now()
	if result.Problem = s.unfit(c); result.Problem == nil {
		seen, err := s.observeAs(ctx, tester, c)
		if err != nil {
			return Result{}, err
		}
		result = judge(c.Spec, seen)
	} else if result.Verdict = Failed; errors.Is(result.Problem, chat.ErrNoModel) {
		result.Verdict = Skipped
	}
	if answer := []rune(result.Answer); len(answer) > maxKeptAnswer {
		result.Answer = string(answer[:maxKeptAnswer]) + "…"
	}
	result.Case, result.Name, result.Member, result.Microseconds = c.ID, c.Name, c.Member, time.Since(began).Microseconds()
	return result, nil
}

// unfit says why a case cannot be replayed. "Does not call" would always hold of a misspelt capability.
func (s *Suites) unfit(c Case) *fault.Error {
	for _, code := range slices.Concat(c.Expect.Calls, c.Expect.DoesNotCall) {
		if s.config.Catalog.Now().Capability(code) == nil {
			return fault.Invalid.New("the case names %.100q, which is no capability", code)
		}
	}
	if c.Question != "" && !s.config.Assistant.HasModel(c.Agent) {
		return chat.ErrNoModel.New("a question needs a model, and none is set up")
	}
	return nil
}

func (s *Suites) observeAs(ctx context.Context, tester identity.Caller, c Case) (_ observation, err error) {
	caller, err := s.config.Members.ActAsTest(ctx, tester, c.Member, maxCaseTime)
	if err != nil {
		return observation{}, err
	}
	defer func() {
		ctx := context.WithoutCancel(ctx)
		if revoked := s.config.Members.Revoke(ctx, caller, caller.Pass.ID); !errors.Is(revoked, fault.NotFound) {
			err = errors.Join(err, revoked)
		}
		err = errors.Join(err, s.clearUp(ctx, caller.Member))
	}()
	conversation, err := s.config.Assistant.Create(ctx, caller, c.Agent)
	if err == nil && c.Question != "" {
		_, err = s.config.Assistant.Send(ctx, caller, conversation.ID, c.Question)
	} else if err == nil {
		_, err = s.config.Assistant.Call(ctx, caller, conversation.ID, c.Capability, c.Arguments)
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return observation{broken: refusal}, ctx.Err()
	} else if err != nil {
		return observation{}, err
	}
	return s.observe(ctx, caller, conversation.ID, c.Question == "")
}

var errEnded = errors.New("the turn has ended")

// observe follows a conversation to the end of its turn.
func (s *Suites) observe(ctx context.Context, caller identity.Caller, conversation string, direct bool) (observation, error) {
	var events []chat.Event
	err := s.config.Assistant.Follow(ctx, caller, conversation, 0, func(batch []chat.Event) error {
		if events = append(events, batch...); slices.ContainsFunc(batch, func(e chat.Event) bool { return e.Type == chat.TypeEnd }) {
			return errEnded
		}
		return nil
	})
	if err = cmp.Or(context.Cause(ctx), err); err != nil && !errors.Is(err, errEnded) {
		return observation{}, err
	}
	seen := observationOf(events)
	if direct && len(events) > 1 {
		seen.answer, err = s.shown(ctx, caller, conversation, events[1])
		return seen, err
	}
	return seen, nil
}

func observationOf(events []chat.Event) observation {
	seen := observation{broken: chat.ErrCallAbandoned.New("the turn was cut short, or took more than %v", maxCaseTime)}
	var answer strings.Builder
	called := map[string]string{}
	for _, e := range events {
		switch seen.turn = cmp.Or(seen.turn, e.Turn); e.Type {
		case chat.TypeText:
			answer.WriteString(e.Text)
		case chat.TypeStep:
			answer.WriteString("\n\n")
		case chat.TypeCall:
			called[e.Call], seen.tried = e.Capability, append(seen.tried, e.Capability)
		case chat.TypeResult, chat.TypeProposal:
			seen.ran, seen.card = append(seen.ran, called[e.Call]), seen.card || e.Type == chat.TypeProposal
		case chat.TypeRefusal:
			seen.problems = append(seen.problems, e.Problem)
		case chat.TypeEnd:
			if seen.sources = e.Sources; e.Status == chat.Done || e.Problem != nil {
				seen.broken = e.Problem
			}
		default:
		}
	}
	seen.answer = strings.TrimSpace(answer.String())
	return seen
}

// shown returns what stands for the answer of a direct call: its result, its card or its refusal.
func (s *Suites) shown(ctx context.Context, caller identity.Caller, conversation string, answer chat.Event) (string, error) {
	switch answer.Type {
	case chat.TypeResult:
		source, err := s.config.Assistant.Source(ctx, caller, conversation, answer.Source)
		if err != nil {
			return "", err
		}
		value, err := exact.Decode(source.Result) // and encoded again, since some systems escape all Chinese
		return exact.Text(value), err
	case chat.TypeProposal:
		p, err := s.config.Gate.Proposal(ctx, caller, answer.Proposal)
		if err != nil {
			return "", err
		}
		return string(exact.Encode(p.Items[0].Shown)), nil
	case chat.TypeRefusal:
		return answer.Problem.Message, nil
	default:
		return "", nil
	}
}

// clearUp deletes a test member's conversations, which stops their turns, and then stops their flows and discards their items.
func (s *Suites) clearUp(ctx context.Context, member *identity.Member) error {
	owner := identity.Caller{Member: member, Door: identity.TestDoor, Pass: identity.Pass{Kind: identity.Assistant}}
	conversations, err := s.config.Assistant.Conversations(ctx, owner, "", clearUpBatch)
	for _, conversation := range conversations {
		err = errors.Join(err, s.config.Assistant.Delete(ctx, owner, conversation.ID))
	}
	err = errors.Join(err, s.config.Assistant.Flows.StopAll(ctx, owner))
	for err == nil {
		var open []*proposal.Proposal
		open, err = s.config.Gate.Proposals(ctx, owner, proposal.Filter{States: []proposal.State{proposal.Pending, proposal.Stale}, Limit: clearUpBatch})
		for _, p := range open {
			ids := make([]string, len(p.Items))
			for i, item := range p.Items {
				ids[i] = item.ID
			}
			_, discarding := s.config.Gate.Discard(ctx, owner, p.ID, ids)
			err = errors.Join(err, discarding)
		}
		if len(open) < clearUpBatch {
			break
		}
	}
	return err
}
