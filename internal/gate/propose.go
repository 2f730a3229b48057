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
	write, err := g.prepare(ctx, call, request, nil)
	if err != nil {
		return Answer{}, err
	}
	answer, err := g.store(ctx, call.caller, request, []*prepared{write})
	if err == nil && answer.Proposal == nil {
		err = answer.Each[0].Problem
	}
	return answer, err
}

// store makes writes of one capability wait, in one transaction. Nil ones are passed over.
// The answer has the proposal of the new items, or else that of a merged one, or else none.
func (g *Gate) store(ctx context.Context, caller identity.Caller, request Request, writes []*prepared) (Answer, error) {
	answer, proposalID := Answer{Each: make([]Proposed, len(writes))}, ""
	note := func(at int, item proposal.Item) {
		answer.ItemID, proposalID = item.ID, item.Private.ProposalID
		answer.Each[at] = Proposed{Item: item.ID, Mark: item.Mark, Merged: item.Revision > 1, Kept: writes[at].kept, Warnings: g.masked(item).Issues}
	}
	err := g.log.WriteShared(ctx, caller.Actor(), func(tx *audit.Tx) error {
		var plans []*plan
		var places []int
		for i, write := range writes {
			if write == nil {
				continue
			} else if write.merged == nil {
				plans, places = append(plans, write.plan), append(places, i)
			} else if err := g.moveIn(ctx, tx, "item.merge", *write.earlier, write.merged); errors.Is(err, proposal.ErrMoved) {
				answer.Each[i].Problem = ErrRevision.New("the member changed the item for this record just now; propose it again")
			} else if err != nil {
				return err
			} else {
				note(i, *write.merged)
			}
		}
		if plans == nil {
			return nil
		}
		items, err := g.add(ctx, tx, holderOf(writes[places[0]].call, request.Conversation), request, plans...)
		for i, item := range items {
			note(places[i], item)
		}
		return err
	})
	if err == nil && proposalID != "" {
		answer.Proposal, err = g.Proposal(ctx, caller, proposalID)
	}
	return answer, err
}

// holderOf returns the kind of proposal that a write goes into.
func holderOf(call *admitted, conversation string) proposal.Proposal {
	holder := proposal.Proposal{Kind: proposal.Card, MemberID: call.caller.Member.ID, Door: call.caller.Door,
		Client: call.caller.Pass.Name, Conversation: conversation}
	if call.capability.Review.Drafted() {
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
			holder.ID = items[i-1].Private.ProposalID
		}
		if i > 0 && holder.Kind == proposal.Flow {
			items[i].Private.After = items[i-1].ID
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

// Discard ends pending and stale items. Those in other states stay as they are.
func (g *Gate) Discard(ctx context.Context, caller identity.Caller, proposalID string, itemIDs []string) (*proposal.Proposal, error) {
	return g.onProposal(ctx, caller, "item.discard", proposalID, func(p *proposal.Proposal) error {
		if err := caller.Pass.RequireWriter(); err != nil {
			return err
		}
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
