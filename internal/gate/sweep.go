package gate

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

const (
	sweepBatch   = 500
	sweepWorkers = 8
)

// Recover marks as unknown the attempts of nodes that are gone.
func (g *Gate) Recover(ctx context.Context) error {
	items, err := g.proposals.Executing(ctx)
	if err != nil || len(items) == 0 {
		return err
	}
	gone, err := g.db.Gone(ctx)
	for _, item := range items {
		if gone(item.Private.Node) {
			if failure := g.abandon(ctx, item); !errors.Is(failure, proposal.ErrMoved) {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

// Sweep attends to the items that are due by now: it expires those that waited
// too long, gives up on attempts past their deadline, and looks up unknown outcomes.
func (g *Gate) Sweep(ctx context.Context, now time.Time) error {
	items, err := g.proposals.Due(ctx, now, sweepBatch)
	if err != nil {
		return err
	}
	var workers errgroup.Group
	workers.SetLimit(sweepWorkers)
	for _, item := range items {
		workers.Go(func() error {
			if err := g.attend(ctx, item); !errors.Is(err, proposal.ErrMoved) {
				return err
			}
			return nil
		})
	}
	return workers.Wait()
}

func (g *Gate) attend(ctx context.Context, item proposal.Item) error {
	switch item.State {
	case proposal.Executing:
		return g.abandon(ctx, item)
	case proposal.Unknown:
		return g.lookUpAgain(ctx, item)
	default:
		return g.expire(ctx, item)
	}
}

func (g *Gate) expire(ctx context.Context, item proposal.Item) error {
	return g.move(ctx, audit.Server, "item.expire", item, ended(item, proposal.Expired, nil))
}

func (g *Gate) abandon(ctx context.Context, item proposal.Item) error {
	return g.move(ctx, audit.Server, "item.outcome", item,
		unknown(item, ErrNoOutcome.New("the write may have been sent, but no outcome was recorded")))
}

func (g *Gate) lookUpAgain(ctx context.Context, item proposal.Item) error {
	owner := identity.Caller{Member: g.members.Member(item.Private.MemberID), Door: audit.Server.Door,
		Pass: identity.Pass{Kind: identity.Assistant}}
	conclusive, err := g.lookUp(ctx, owner, item)
	if conclusive {
		return err
	} else if err != nil {
		g.logger.Warn("look-up failed", "item", item.ID, "cause", err)
	}
	// Only the schedule changes, and the read has its own entry.
	item.Private.LookUps++
	return g.log.Write(ctx, audit.Server, func(tx *audit.Tx) error {
		return g.proposals.Move(ctx, tx.Tx, item, unknown(item, item.Problem))
	})
}
