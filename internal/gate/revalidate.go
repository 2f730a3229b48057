package gate

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

// Revalidate checks a connection's ready items as applying would, and makes those stale
// that would not be sent. It sends no write, and costs the caller one call.
func (g *Gate) Revalidate(ctx context.Context, caller identity.Caller, connection, proposalID string) (*proposal.Proposal, error) {
	if err := g.SpendRate(ctx, caller); err != nil {
		return nil, err
	}
	return g.onProposal(ctx, caller, "item.preview", proposalID, func(p *proposal.Proposal) error {
		if !caller.MayEdit() {
			return caller.RequireInPerson()
		}
		var checks errgroup.Group
		checks.SetLimit(parallelPreviews)
		for _, item := range p.Items {
			capability := g.catalog.Now().Capability(item.Capability)
			// A flow's later writes may rest on its earlier ones.
			if p.Kind != proposal.Flow && item.State == proposal.Pending && item.Ready() && capability != nil && capability.Connection == connection {
				checks.Go(func() error { return g.revalidate(ctx, caller, item) })
			}
		}
		return checks.Wait()
	})
}

func (g *Gate) revalidate(ctx context.Context, caller identity.Caller, item proposal.Item) error {
	_, _, err := g.recheck(ctx, caller, item)
	if err == nil || showsNoChange(err) {
		return err
	}
	if err = g.move(ctx, caller.Actor(), "item.stale", item, stale(item, err)); errors.Is(err, proposal.ErrMoved) {
		return nil
	}
	return err
}
