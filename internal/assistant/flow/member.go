package flow

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

// own answers alike for a run that does not exist and for someone else's. A token has only those that it began.
func (r *Runner) own(ctx context.Context, caller identity.Caller, id string) (*record, error) {
	run, err := r.store.get(ctx, r.config.DB, id)
	if err == nil && (run.MemberID != caller.Member.ID || !caller.InPerson() && run.PassID != caller.Pass.ID) {
		return nil, errNoRun()
	}
	return run, err
}

// Run returns one of the caller's runs.
func (r *Runner) Run(ctx context.Context, caller identity.Caller, id string) (Run, error) {
	run, err := r.own(ctx, caller, id)
	if err != nil {
		return Run{}, err
	}
	return run.Run, nil
}

// Results returns, by step, what one of the caller's runs has read or been answered so far. It
// is for a caller without a conversation. A result whose capability has changed since, or that has been erased, is left out.
func (r *Runner) Results(ctx context.Context, caller identity.Caller, id string) ([]any, error) {
	run, err := r.own(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	w, results := r.walkOf(run), make([]any, len(run.Steps))
	for i, step := range run.Steps {
		if step.State != StepDone || step.Type == Confirm {
			continue
		}
		if results[i], err = w.result(ctx, i); err != nil && !errors.Is(err, gate.ErrCapabilityChanged) && !errors.Is(err, sql.ErrNoRows) {
			return nil, err
		}
	}
	return results, nil
}

// Asking lists the runs that wait for a member's answer, newest first. Those that
// wait for a decision are found through their proposals.
func (r *Runner) Asking(ctx context.Context, memberID string) ([]Run, error) {
	records, err := r.store.of(ctx, r.config.DB, memberID, Asking)
	runs := make([]Run, len(records))
	for i, run := range records {
		runs[i] = run.Run
	}
	return runs, err
}

// CountAsking is the length of [Runner.Asking].
func (r *Runner) CountAsking(ctx context.Context, memberID string) (int, error) {
	return r.store.count(ctx, r.config.DB, memberID, Asking)
}

// Answer gives an asking run, as its owner saw it at a revision, the arguments for
// its questions in their order. It authorises no write. It returns the run once that halts again.
func (r *Runner) Answer(ctx context.Context, caller identity.Caller, id string, revision int, arguments []json.RawMessage) (Run, error) {
	ctx = context.WithoutCancel(ctx)
	err := r.change(ctx, caller, id, "flow.answer", func(tx *audit.Tx, run *record) error {
		if err := caller.RequireInPerson(); err != nil {
			return err
		}
		if run.State != Asking || run.Revision != revision || tx.Now.After(run.Due.Time) {
			return fault.Conflict.New("the flow no longer asks this; look at it again")
		} else if len(arguments) != len(run.Questions) {
			return fault.Invalid.New("the flow has %d questions, and %d were answered", len(run.Questions), len(arguments))
		}
		for i, question := range run.Questions {
			if _, err := decodeObject(arguments[i]); err != nil {
				return err
			}
			run.Answers[question.Step] = arguments[i]
		}
		if run.Problem = nil; len(run.Questions) == 0 {
			run.Steps[run.next()].State = StepDone
		}
		run.proceed(tx.Now)
		return nil
	})
	if err == nil {
		err = r.resume(ctx, id)
	}
	if err != nil {
		return Run{}, err
	}
	return r.Run(ctx, caller, id)
}

// Stop ends a run, and discards what it has proposed. A write that is under way cannot be stopped.
func (r *Runner) Stop(ctx context.Context, caller identity.Caller, id string) (Run, error) {
	var waiting *record
	err := r.change(ctx, caller, id, "flow.stop", func(_ *audit.Tx, run *record) error {
		switch {
		case run.State == Waiting:
			// Noted now, in case its last write is under way and nothing is left to discard.
			waiting, run.Problem = run, errCancelled()
		case !run.State.ended():
			run.end(Stopped, errCancelled())
		default:
			return errMoved
		}
		return nil
	})
	if waiting != nil && err == nil {
		err = r.discard(ctx, caller, waiting)
	}
	if err != nil && !errors.Is(err, errMoved) {
		return Run{}, err
	}
	return r.Run(ctx, caller, id)
}

func errCancelled() *fault.Error { return ErrCancelled.New("the member stopped the flow") }

func (r *Runner) discard(ctx context.Context, caller identity.Caller, run *record) error {
	var ids []string
	for _, item := range run.Items {
		if item.State == proposal.Pending {
			ids = append(ids, item.ID)
		}
	}
	proposals := run.Steps[run.Items[len(run.Items)-1].Step].Proposals
	_, err := r.config.Gate.Discard(ctx, caller, proposals[len(proposals)-1], ids)
	return err
}

// change runs fn on one of the caller's runs, and stores the run with an audit entry.
func (r *Runner) change(ctx context.Context, caller identity.Caller, id, action string, fn func(*audit.Tx, *record) error) error {
	seen, err := r.own(ctx, caller, id)
	if err != nil {
		return r.config.Log.Refuse(caller.Actor(), audit.Entry{Action: action, Detail: note{Client: caller.Pass.Name}}, err)
	}
	err = r.config.Log.Write(ctx, caller.Actor(), func(tx *audit.Tx) error {
		run, err := r.store.get(ctx, tx, id)
		if err != nil {
			return err
		}
		before := run.State
		if err := fn(tx, run); err != nil {
			return err
		}
		if tx.Record(run.entry(action)); run.State == before {
			return r.store.save(ctx, tx.Tx, run)
		}
		return r.save(ctx, tx, run)
	})
	if err != nil && !errors.Is(err, errMoved) {
		return r.config.Log.Refuse(caller.Actor(), seen.entry(action), err)
	}
	return err
}

// StopAll ends all of a member's runs. Those that wait on items end once the items are discarded.
func (r *Runner) StopAll(ctx context.Context, owner identity.Caller) error {
	return r.config.Log.Write(ctx, owner.Actor(), func(tx *audit.Tx) error {
		return r.endRunsOf(ctx, tx, owner.Member.ID, errCancelled())
	})
}

// endRunsOf only notes the reason in a run that waits on items, since it ends with them.
func (r *Runner) endRunsOf(ctx context.Context, tx *audit.Tx, memberID string, why *fault.Error) error {
	for _, state := range []State{Running, Asking, Waiting} {
		runs, err := r.store.of(ctx, tx, memberID, state)
		for _, run := range runs {
			if run.Problem = why; state == Waiting {
				err = errors.Join(err, r.store.save(ctx, tx.Tx, run))
				continue
			}
			run.end(Stopped, run.Problem)
			err = errors.Join(err, r.save(ctx, tx, run))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
