package flow

import (
	"context"
	"slices"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/proposal"
)

// hearOutcome notes what has become of one of a run's items. Once none is left to
// decide, the run goes on if all were applied, and otherwise stops for good: an unknown
// outcome that is settled later corrects the account, and starts nothing.
func (r *Runner) hearOutcome(ctx context.Context, tx *audit.Tx, moved proposal.Item) error {
	run, err := r.store.get(ctx, tx, moved.Private.Run)
	if err != nil {
		return err
	}
	heard := &run.Items[slices.IndexFunc(run.Items, func(i item) bool { return i.ID == moved.ID })]
	heard.State = moved.State
	sent := moved.State != proposal.Discarded && moved.State != proposal.Expired
	if at := run.next(); sent && at < heard.Step && run.Steps[at].State == StepWaiting {
		run.Steps[at].State = StepDone // the confirm step
	}
	run.tally(heard.Step)
	if run.State.ended() {
		if err := r.store.save(ctx, tx.Tx, run); err != nil {
			return err
		}
		return r.config.OnHalt(ctx, tx.Tx, run.Run)
	}
	// What became of a write that was sent matters more than why others were not.
	if moved.State != proposal.Applied && (run.Problem == nil || sent) {
		run.Problem = reason(moved)
	}
	switch {
	case slices.ContainsFunc(run.Items, func(i item) bool { return i.State == proposal.Pending }):
		return r.store.save(ctx, tx.Tx, run)
	case run.Problem != nil && run.next() < len(run.Steps):
		run.end(Stopped, run.Problem)
	default:
		run.proceed(tx.Now)
	}
	return r.save(ctx, tx, run)
}

func reason(item proposal.Item) *fault.Error {
	switch {
	case item.Problem != nil:
		return item.Problem
	case item.State == proposal.Expired:
		return ErrExpired.New("the flow waited too long for a decision (pendingHours)")
	}
	return errCancelled()
}
