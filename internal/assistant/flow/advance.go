package flow

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

const (
	parallelReads = 8
	// maxResultBytes limits what the reads of one step give between them, and what its references bring in.
	maxResultBytes = 32 << 20
)

// walk is a run being taken from step to step, for real or on trial.
type walk struct {
	*Runner
	run *record
	// caller has an assistant's rights, whoever began the run.
	caller identity.Caller
	// results holds those of earlier steps that have been needed, decoded.
	results map[int]any
}

// stepError is what stops a run at one of its steps.
type stepError struct {
	index int
	error
}

func (e stepError) Unwrap() error { return e.error }

func (r *Runner) walkOf(run *record) *walk {
	return &walk{Runner: r, run: run, results: map[int]any{}, caller: identity.Caller{Member: r.config.Members.Member(run.MemberID),
		Door: run.Door, TesterID: run.TesterID, Pass: identity.Pass{Kind: identity.Assistant, Name: run.Client, ReadOnly: run.ReadOnly}}}
}

// advance takes a running run's steps until it halts.
func (r *Runner) advance(ctx context.Context, run *record) error {
	w := r.walkOf(run)
	var err error
	for err == nil && run.State == Running {
		if index := run.next(); run.Steps[index].Type == Confirm || w.writes(index) {
			err = w.propose(ctx, index)
		} else {
			err = w.read(ctx, index)
		}
		if failure, ok := errors.AsType[stepError](err); ok && ctx.Err() == nil {
			err = w.fail(ctx, failure)
		}
	}
	if errors.Is(err, errMoved) {
		return nil // it was stopped meanwhile
	}
	return err
}

// commit stores the run as fn leaves it, together with all that fn stores.
func (w *walk) commit(ctx context.Context, fn func(*audit.Tx) error) error {
	return w.config.Log.Write(ctx, w.caller.Actor(), func(tx *audit.Tx) error {
		if err := fn(tx); err != nil {
			return err
		}
		return w.save(ctx, tx, w.run)
	})
}

func (w *walk) capability(index int) *catalog.Capability {
	return w.config.Catalog.Now().Capability(w.run.Definition.Steps[index].Code)
}

// writes reports whether a step is a write. What is not is tried as a read, for the gate to allow or refuse.
func (w *walk) writes(index int) bool {
	capability := w.capability(index)
	return capability != nil && capability.Review.Risk == adapter.Write
}

func (w *walk) request(index int, arguments json.RawMessage) gate.Request {
	return gate.Request{Capability: w.run.Definition.Steps[index].Code, Arguments: arguments, Conversation: w.run.Conversation, Turn: w.run.Turn, Agent: w.run.Agent}
}

// made describes a step's calls. Those of a forEach have no one set of arguments.
func (w *walk) made(index int, calls []json.RawMessage) Made {
	made := Made{Run: w.run.ID, MemberID: w.run.MemberID, Request: w.request(index, nil)}
	if len(calls) == 1 {
		made.Arguments = calls[0]
	}
	return made
}

// calls returns the arguments of each of a step's calls.
func (w *walk) calls(ctx context.Context, index int) ([]json.RawMessage, error) {
	input, _ := decodeObject(w.run.Input) // checked at the start
	known := values{input, func(id string) (any, error) { return w.result(ctx, w.run.Definition.stepNamed(id)) }}
	calls, err := known.calls(w.run.Definition.Steps[index], w.run.Answers[index])
	if err != nil {
		return nil, stepError{index, err}
	}
	return calls, nil
}

// questions asks for the required arguments that a step does not set, or for all those
// of a write that sets none. It is empty once the member has answered.
func (w *walk) questions(index int) []Question {
	capability, given := w.capability(index), w.run.Definition.Steps[index].given()
	if w.run.Answers[index] != nil || !w.config.Gate.Offers(w.config.Catalog.Now(), w.caller.Member, capability) {
		return nil
	}
	compiled, err := capability.Compiled()
	if risk := capability.Review.Risk; err != nil || risk != adapter.Read && risk != adapter.Write {
		return nil // the gate will say why it cannot be called
	}
	if left := compiled.Input.Without(given); left.Required || left.Any && len(given) == 0 && w.writes(index) {
		return []Question{{Step: index, Title: capability.Title(), Schema: left.Schema}}
	}
	return nil
}

func (w *walk) ask(ctx context.Context, questions []Question) error {
	return w.commit(ctx, func(tx *audit.Tx) error {
		w.run.Questions = questions
		w.run.pause(Asking, w.expiry(tx.Now))
		return nil
	})
}

func (w *walk) expiry(now db.Time) db.Time {
	return now.Later(time.Duration(w.config.Catalog.Now().Settings.Limits.PendingHours) * time.Hour)
}

func (w *walk) read(ctx context.Context, index int) error {
	calls, err := w.calls(ctx, index)
	if err != nil {
		return err
	}
	if questions := w.questions(index); questions != nil && len(calls) > 0 {
		return w.ask(ctx, questions)
	}
	made := w.made(index, calls)
	if made.Result, err = w.fetch(ctx, index, calls); err != nil {
		return err
	}
	return w.commit(ctx, func(tx *audit.Tx) error {
		if step := &w.run.Steps[index]; step.State == StepDone {
			if step.Source, err = w.config.OnCall(ctx, tx.Tx, made); err != nil {
				return err
			}
		}
		if w.run.proceed(tx.Now); w.run.Definition.Steps[index].ID == "" && w.run.Conversation != "" {
			return nil
		}
		return w.store.addResult(ctx, tx.Tx, w.run.ID, index, made.Result)
	})
}

// fetch makes a step's reads, and marks it as passed. The result of a forEach is the list of its rows' results.
func (w *walk) fetch(ctx context.Context, index int, calls []json.RawMessage) (json.RawMessage, error) {
	w.noteVersion(index)
	results, size := make([]json.RawMessage, 0, len(calls)), 0
	for batch := range slices.Chunk(calls, parallelReads) {
		var reads errgroup.Group
		answers := make([]gate.Answer, len(batch))
		for i, arguments := range batch {
			request := w.request(index, arguments)
			request.ReadOnly, request.EveryPage = true, w.run.Definition.iteratesOver(index)
			reads.Go(func() (err error) {
				answers[i], err = w.config.Gate.Call(ctx, w.caller, request)
				return err
			})
		}
		if err := reads.Wait(); err != nil {
			return nil, stepError{index, err}
		}
		for _, answer := range answers {
			results, size = append(results, answer.Result), size+len(answer.Result)
		}
		if size > maxResultBytes {
			return nil, stepError{index, fault.TooLarge.New("the reads of one step give at most %d MiB", maxResultBytes>>20)}
		}
	}
	step := &w.run.Steps[index]
	if step.State, step.Calls = StepDone, len(calls); len(calls) == 0 {
		step.State = StepSkipped
	}
	if w.run.Definition.Steps[index].ForEach == "" {
		return results[0], nil
	}
	return exact.Encode(results), nil
}

func (w *walk) noteVersion(index int) {
	if capability := w.capability(index); capability != nil {
		w.run.Versions[index] = capability.Version
	}
}

// result returns what an earlier step gave, unless its capability has changed since: it may redact more by now.
func (w *walk) result(ctx context.Context, index int) (value any, err error) {
	if w.run.Steps[index].State == StepSkipped {
		return []any{}, nil
	}
	capability := w.capability(index)
	if !w.config.Gate.Offers(w.config.Catalog.Now(), w.caller.Member, capability) || capability.Version != w.run.Versions[index] {
		return nil, gate.ErrCapabilityChanged.New("%s was changed or withdrawn after step %d had called it", w.run.Steps[index].Capability, index+1)
	}
	if value, known := w.results[index]; known {
		return value, nil
	}
	var text json.RawMessage
	if w.run.Steps[index].Proposals != nil {
		text, err = w.receipts(ctx, index)
	} else {
		text, err = w.store.result(ctx, w.run.ID, index)
	}
	if err == nil {
		w.results[index], err = exact.Decode(text)
	}
	return w.results[index], err
}

// receipts returns the system's answer to a step's write, or the list of those to its rows.
func (w *walk) receipts(ctx context.Context, index int) (json.RawMessage, error) {
	var receipts []json.RawMessage
	for _, id := range w.run.Steps[index].Proposals {
		p, err := w.config.Gate.Proposal(ctx, w.caller, id)
		if err != nil {
			return nil, err
		}
		for _, own := range w.run.Items {
			if item, err := p.Item(own.ID); err == nil && own.Step == index {
				receipts = append(receipts, item.Result)
			}
		}
	}
	if w.run.Definition.Steps[index].ForEach == "" {
		return exact.Encode(receipts[0]), nil
	}
	return exact.Encode(receipts), nil
}

// fail stops the run at a step. If the fault may lie in what the member has just answered, it asks again instead.
func (w *walk) fail(ctx context.Context, failure stepError) error {
	index, problem := failure.index, w.public(failure)
	mistyped := errors.Is(problem, catalog.ErrArguments) || errors.Is(problem, gate.ErrNoRecord) || errors.Is(problem, gate.ErrOutOfScope)
	if mistyped && w.run.Answers[index] != nil && w.run.Steps[index].Proposals == nil {
		delete(w.run.Answers, index)
		if questions := w.questions(index); questions != nil {
			w.run.Problem = problem
			return w.ask(ctx, questions)
		}
	}
	return w.commit(ctx, func(tx *audit.Tx) error {
		w.run.Steps[index].State = StepFailed
		w.run.end(Stopped, problem)
		made := w.made(index, nil)
		made.Problem = problem
		_, err := w.config.OnCall(ctx, tx.Tx, made)
		return err
	})
}
