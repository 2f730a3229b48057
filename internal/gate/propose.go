package gate

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

// ErrTooManyPending means that a member must decide on items before more are proposed.
var ErrTooManyPending = fault.Define("too_many_pending", http.StatusTooManyRequests)

func (g *Gate) propose(ctx context.Context, call *admitted, request Request) (Answer, error) {
	shown, err := g.plan(ctx, call, "")
	if err != nil {
		return Answer{}, err
	}
	caller := call.caller
	var item proposal.Item
	err = g.log.Write(ctx, caller.Actor(), func(tx *audit.Tx) error {
		items, err := g.add(ctx, tx, holderOf(call, request.Conversation), request, shown)
		if err == nil {
			item = items[0]
		}
		return err
	})
	if err != nil {
		return Answer{}, err
	}
	stored, err := g.Proposal(ctx, caller, item.Private.ProposalID)
	return Answer{Proposal: stored, ItemID: item.ID}, err
}

// holderOf returns the kind of proposal that a write goes into.
func holderOf(call *admitted, conversation string) proposal.Proposal {
	holder := proposal.Proposal{Kind: proposal.Card, MemberID: call.caller.Member.ID, Door: call.caller.Door,
		Client: call.caller.Pass.Name, Conversation: conversation}
	if call.capability.Review.Kind.Drafted() {
		holder.Kind = proposal.Draft
	}
	return holder
}

// add stores plans as pending items of one proposal, each with its audit entry.
func (g *Gate) add(ctx context.Context, tx *audit.Tx, holder proposal.Proposal, from Request, plans ...*plan) ([]proposal.Item, error) {
	waiting, err := g.proposals.Count(ctx, tx, holder.MemberID, proposal.Pending)
	if err != nil {
		return nil, err
	} else if waiting+len(plans) > g.catalog.Now().Settings.Limits.PendingItems {
		return nil, ErrTooManyPending.New("%d items wait for you already (pendingItems); apply or discard some first", waiting)
	}
	items := make([]proposal.Item, len(plans))
	for i, shown := range plans {
		if i > 0 {
			holder.ID, items[i].Private.After = items[i-1].Private.ProposalID, items[i-1].ID
		}
		if items[i], err = g.proposals.Add(ctx, tx.Tx, holder, from.Turn, g.waiting(items[i], shown)); err != nil {
			return nil, err
		}
		g.record(tx, "item.propose", items[i], itemNote{Client: holder.Client, Conversation: holder.Conversation, Turn: from.Turn, Agent: from.Agent})
	}
	return items, nil
}

// waiting returns item as pending, showing a plan.
func (g *Gate) waiting(item proposal.Item, shown *plan) proposal.Item {
	item.State, item.Shown, item.Private.Binding, item.Problem = proposal.Pending, shown.Shown, shown.Binding, nil
	item.ExpiresAt = db.At(time.Now().Add(time.Duration(g.catalog.Now().Settings.Limits.PendingHours) * time.Hour))
	item.Private.Due, item.Private.Form = item.ExpiresAt, shown.form
	return item
}

// PreviewAgain makes a stale item pending, with the record as it is now and a new revision.
func (g *Gate) PreviewAgain(ctx context.Context, caller identity.Caller, proposalID, itemID string) (*proposal.Proposal, error) {
	return g.onItem(ctx, caller, "item.preview", proposalID, itemID, func(item proposal.Item) error {
		if item.State != proposal.Stale {
			return fault.Conflict.New("only a stale item can be previewed again, and this one is %s", item.State)
		}
		call, err := g.admit(g.catalog.Now(), caller, item.Capability, item.Input)
		if err != nil {
			return err
		}
		shown, err := g.plan(ctx, call, proposalID)
		if err != nil {
			return err
		}
		next := g.waiting(item, shown)
		next.Revision++
		return g.move(ctx, caller.Actor(), "item.preview", item, &next)
	})
}

// Discard ends pending and stale items. Those in other states stay as they are.
func (g *Gate) Discard(ctx context.Context, caller identity.Caller, proposalID string, itemIDs []string) (*proposal.Proposal, error) {
	return g.onProposal(ctx, caller, "item.discard", proposalID, func(p *proposal.Proposal) error {
		return g.log.Write(ctx, caller.Actor(), func(tx *audit.Tx) error {
			for _, id := range itemIDs {
				item, err := p.Item(id)
				if err == nil && item.State.Leads(proposal.Discarded) {
					err = g.moveIn(ctx, tx, "item.discard", item, ended(item, proposal.Discarded, nil))
				}
				if err != nil && !errors.Is(err, proposal.ErrMoved) {
					return err
				}
			}
			return nil
		})
	})
}
