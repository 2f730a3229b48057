package flow

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

// Trial is what a flow did up to its first confirm step or write.
type Trial struct {
	Steps   []TriedStep  `json:"steps"`
	Problem *fault.Error `json:"problem,omitempty" doc:"Why the failed step failed."`
}

// TriedStep is one step of a trial. The step at which it stopped is waiting.
type TriedStep struct {
	Progress
	Arguments []json.RawMessage `json:"arguments,omitempty" doc:"Of each call that it made or, if it is one of the next writes, would propose. Masked."`
	Asks      bool              `json:"asks,omitempty" doc:"Whether the member would be asked for more arguments."`
	Result    json.RawMessage   `json:"result,omitempty"`
}

// Try makes a flow's reads as the caller, up to its first confirm step or write, and
// works out the arguments of the writes that come next. It previews, proposes and
// stores nothing, and is on record before its results are released.
func (r *Runner) Try(ctx context.Context, caller identity.Caller, f *Flow, input json.RawMessage) (Trial, error) {
	detail := note{Capabilities: f.Capabilities()}
	entry := audit.Entry{Actor: caller.Actor(), Action: "flow.trial", Detail: &detail}
	input, err := f.complete(input)
	if err != nil {
		return Trial{}, r.config.Log.Refuse(caller.Actor(), entry, err)
	}
	w := &walk{Runner: r, caller: caller.AsAssistant(caller.Door), results: map[int]any{},
		run: &record{Steps: r.outline(f), Definition: f, Input: input, Versions: map[int]int{}}}
	trial := Trial{Steps: make([]TriedStep, len(f.Steps))}
	if failure, ok := errors.AsType[stepError](w.try(ctx, trial.Steps)); ok {
		trial.Problem, w.run.Steps[failure.index].State = r.public(failure), StepFailed
		entry.Outcome = trial.Problem.Code
	}
	for i, step := range w.run.Steps {
		trial.Steps[i].Progress = step
	}
	detail.Steps = states(w.run.Steps)
	if err := r.config.Log.Append(entry); err != nil {
		return Trial{}, err
	}
	return trial, nil
}

// try returns nil or a stepError.
func (w *walk) try(ctx context.Context, tried []TriedStep) error {
	show := func(index int, calls []json.RawMessage) {
		w.run.Steps[index].Calls, tried[index].Asks = len(calls), len(calls) > 0 && w.questions(index) != nil
		for _, arguments := range calls {
			tried[index].Arguments = append(tried[index].Arguments, w.config.Gate.MaskArguments(w.run.Steps[index].Capability, arguments))
		}
	}
	for index, step := range w.run.Definition.Steps {
		if step.Type == Confirm || w.writes(index) {
			w.run.Steps[index].State = StepWaiting
			b, err := w.gather(ctx, index)
			for i, calls := range b.calls {
				show(b.first+i, calls)
			}
			return err
		}
		calls, err := w.calls(ctx, index)
		if err != nil {
			return err
		}
		if show(index, calls); tried[index].Asks {
			w.run.Steps[index].State = StepWaiting
			return nil
		}
		if tried[index].Result, err = w.fetch(ctx, index, calls); err != nil {
			return err
		}
		if w.results[index], err = exact.Decode(tried[index].Result); err != nil {
			return stepError{index, err}
		}
	}
	return nil
}
