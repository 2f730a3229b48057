package gate

import (
	"context"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

const parallelPreviews = 8

// What keeps a flow's writes in their order.
var (
	ErrOutOfOrder  = fault.Define("out_of_order", http.StatusConflict)
	ErrFlowStopped = fault.Define("flow_stopped", http.StatusConflict)
)

// Previewed is a write that policy allows, as it would be shown. Nothing waits
// for the member until it is given to [Gate.ProposeInOrder].
type Previewed struct {
	plan    *plan
	request Request
}

// PreviewInOrder previews writes that are to follow one another, at the price of
// one call. It stops at the first that is refused, and returns those before it with
// the refusal. It also stops before a second write to one record, which the first
// would make stale.
func (g *Gate) PreviewInOrder(ctx context.Context, caller identity.Caller, requests []Request) ([]Previewed, error) {
	snapshot, err := g.begin(ctx, caller, requests[0].note(caller))
	if err != nil {
		return nil, err
	}
	previewed, refusals := make([]Previewed, len(requests)), make([]error, len(requests))
	records := &references{gate: g}
	previews, unrefused := errgroup.WithContext(ctx)
	previews.SetLimit(parallelPreviews)
	for i, request := range requests {
		if refusals[i] = unrefused.Err(); refusals[i] != nil {
			break
		}
		previews.Go(func() error {
			call, err := g.admitNamed(snapshot, caller, request)
			if err == nil {
				previewed[i].request = request
				previewed[i].plan, err = g.showProposed(ctx, call, request, records)
			}
			if err == nil {
				err = previewed[i].plan.rejection()
			}
			refusals[i] = err
			return err
		})
	}
	_ = previews.Wait() // the first refusal in order counts, not the first in time
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	written := map[string]bool{}
	for i, request := range requests {
		if refusals[i] != nil {
			return previewed[:i], g.refuseCall(snapshot, caller, request, request.note(caller), refusals[i])
		}
		record := previewed[i].plan.RecordKey
		if written[record] {
			return previewed[:i], nil
		}
		written[record] = record != ""
	}
	return previewed, nil
}

// ProposeInOrder makes one proposal of a run's writes, in the transaction that
// stores the run, so that neither exists without the other. Each item can be applied
// only after the one before it, and one that is not applied ends those after it.
// The items are returned masked.
func (g *Gate) ProposeInOrder(ctx context.Context, tx *audit.Tx, caller identity.Caller, run string, writes []Previewed) ([]proposal.Item, error) {
	plans := make([]*plan, len(writes))
	for i, write := range writes {
		plans[i] = write.plan
	}
	items, err := g.add(ctx, tx, proposal.Proposal{Kind: proposal.Flow, MemberID: caller.Member.ID, Door: caller.Door,
		Client: caller.Pass.Name, Conversation: writes[0].request.Conversation, Run: run}, writes[0].request, plans...)
	for i, item := range items {
		items[i] = g.masked(item)
	}
	return items, err
}

func (g *Gate) checkOrder(ctx context.Context, item proposal.Item) error {
	if item.Private.After == "" {
		return nil
	}
	before, err := g.proposals.Item(ctx, item.Private.After)
	if err == nil && before.State != proposal.Applied {
		return ErrOutOfOrder.New("a flow's writes are applied in their order, and the one before this is %s", before.State)
	}
	return err
}

// followFlow tells an item's run of its new state and, unless it was applied, ends the
// item after it, which ends the next. A stale item ends too: what the flow read to
// arrive at it may have changed as well.
func (g *Gate) followFlow(ctx context.Context, tx *audit.Tx, item proposal.Item) error {
	if item.Private.Run == "" || item.State == proposal.Pending {
		return nil
	}
	if item.State == proposal.Stale {
		return g.moveIn(ctx, tx, "item.discard", item, ended(item, proposal.Discarded, item.Problem))
	}
	if g.OnFlowOutcome != nil {
		if err := g.OnFlowOutcome(ctx, tx, g.masked(item)); err != nil {
			return err
		}
	}
	if item.State == proposal.Applied {
		return nil
	}
	next, err := g.proposals.NextPending(ctx, tx.Tx, item.Private.ProposalID, item.ID)
	if err != nil {
		return err
	}
	return g.moveAll(ctx, tx, "item.discard", next, func(item proposal.Item) *proposal.Item {
		return ended(item, proposal.Discarded, ErrFlowStopped.New("the flow stopped before this write"))
	})
}
