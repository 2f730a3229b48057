package flow

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/proposal"
)

// batch is the writes that are to share a proposal.
type batch struct {
	// first is the first step that it covers, and calls has the arguments of each step from there on.
	first int
	calls [][]json.RawMessage
	// requests leaves out the rows that are applied already, and steps has the step of each.
	requests  []gate.Request
	steps     []int
	questions []Question
}

// gather collects the write at a step or, at a confirm step, the writes that follow it
// up to the first that needs another's result.
func (w *walk) gather(ctx context.Context, index int) (b batch, err error) {
	end := index + 1
	if b.first = index; w.run.Steps[index].Type == Confirm {
		b.first, end = index+1, len(w.run.Steps)
	}
	for i := b.first; i < end && w.writes(i) && !w.needsResultFrom(i, b.first); i++ {
		calls, err := w.calls(ctx, i)
		if err != nil {
			return b, err
		} else if len(b.requests)+len(calls) > maxRows {
			break
		}
		if b.calls = append(b.calls, calls); len(calls) > 0 {
			b.questions = append(b.questions, w.questions(i)...)
		}
		for _, arguments := range calls[w.run.Steps[i].Applied:] {
			b.requests, b.steps = append(b.requests, w.request(i, arguments)), append(b.steps, i)
		}
	}
	return b, nil
}

// needsResultFrom reports whether a step refers to the step first, or to a later one.
func (w *walk) needsResultFrom(index, first int) bool {
	references, _ := w.run.Definition.Steps[index].references() // checked when the flow was read
	return slices.ContainsFunc(references, func(ref reference) bool {
		return ref.root == rootSteps && w.run.Definition.stepNamed(ref.name) >= first
	})
}

// propose takes a confirm step or a write. Unless there is nothing to write, the run halts.
func (w *walk) propose(ctx context.Context, index int) error {
	b, err := w.gather(ctx, index)
	switch {
	case err != nil:
		return err
	case b.questions != nil:
		return w.ask(ctx, b.questions)
	case b.requests == nil:
		return w.pass(ctx, index, b)
	}
	previewed, err := w.config.Gate.PreviewInOrder(ctx, w.caller, b.requests)
	if err != nil {
		refused := b.steps[len(previewed)]
		// An earlier step of the batch may be what creates the record.
		if !errors.Is(err, gate.ErrNoRecord) || refused == b.steps[0] {
			return stepError{refused, err}
		}
		previewed = previewed[:slices.Index(b.steps, refused)]
	}
	return w.commit(ctx, func(tx *audit.Tx) error {
		items, err := w.config.Gate.ProposeInOrder(ctx, tx, w.caller, w.run.ID, previewed)
		if errors.Is(err, gate.ErrTooManyPending) {
			return stepError{b.steps[0], err}
		} else if err != nil {
			return err
		}
		return w.await(ctx, tx.Tx, b, items)
	})
}

// await makes the run wait for the items that were proposed, which may be only the first of a batch.
func (w *walk) await(ctx context.Context, tx *db.Tx, b batch, items []proposal.Item) error {
	for i, calls := range b.calls {
		if len(calls) == 0 {
			w.run.Steps[b.first+i].State = StepSkipped
		}
	}
	for i, proposed := range items {
		index := b.steps[i]
		if w.run.Items = append(w.run.Items, item{proposed.ID, index, proposed.State}); i > 0 && b.steps[i-1] == index {
			continue
		}
		step, calls := &w.run.Steps[index], b.calls[index-b.first]
		step.State, step.Calls, step.Proposals = StepWaiting, len(calls), append(step.Proposals, proposed.Private.ProposalID)
		w.noteVersion(index)
		made := w.made(index, calls)
		made.Proposal, made.Item = proposed.Private.ProposalID, proposed.ID
		if _, err := w.config.OnCall(ctx, tx, made); err != nil {
			return err
		}
	}
	w.run.pause(Waiting, db.Time{})
	return nil
}

// pass skips writes that have no rows. Their confirm step is skipped with them if it
// stands before nothing else; any other that lists no write asks for leave to go on.
func (w *walk) pass(ctx context.Context, index int, b batch) error {
	after := b.first + len(b.calls)
	guardsMore := b.calls == nil || after < len(w.run.Steps) && w.run.Steps[after].Type != Confirm
	if w.run.Steps[index].Type == Confirm && guardsMore {
		return w.ask(ctx, nil)
	}
	return w.commit(ctx, func(tx *audit.Tx) error {
		for i := index; i < after; i++ {
			w.run.Steps[i].State = StepSkipped
		}
		w.run.proceed(tx.Now)
		return nil
	})
}
