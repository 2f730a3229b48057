package gate

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/rule"
	"github.com/countersign/countersign/internal/identity"
)

// The reasons, beside policy's, for which an item stops waiting.
var (
	ErrRecordChanged     = fault.Define("record_changed", http.StatusConflict)
	ErrCapabilityChanged = fault.Define("capability_changed", http.StatusConflict)
	ErrAccountChanged    = fault.Define("account_changed", http.StatusConflict)
)

// Proposal returns one of the caller's proposals. Only their browser sees redacted values.
func (g *Gate) Proposal(ctx context.Context, caller identity.Caller, id string) (*proposal.Proposal, error) {
	p, err := g.own(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	return g.present(caller, p), nil
}

// Proposals lists the caller's proposals.
func (g *Gate) Proposals(ctx context.Context, caller identity.Caller, filter proposal.Filter) ([]*proposal.Proposal, error) {
	filter.MemberID = caller.Member.ID
	return g.list(ctx, caller, filter)
}

// Waiting counts the caller's items that need them: pending, stale or unknown.
func (g *Gate) Waiting(ctx context.Context, caller identity.Caller) (total int, err error) {
	for _, state := range []proposal.State{proposal.Pending, proposal.Stale, proposal.Unknown} {
		count, err := g.proposals.Count(ctx, g.db, caller.Member.ID, state)
		if err != nil {
			return 0, err
		}
		total += count
	}
	return total, nil
}

func (g *Gate) list(ctx context.Context, caller identity.Caller, filter proposal.Filter) ([]*proposal.Proposal, error) {
	proposals, err := g.proposals.List(ctx, filter)
	if err != nil {
		return nil, err
	}
	for _, p := range proposals {
		g.present(caller, p)
	}
	return proposals, nil
}

// own answers alike for a proposal that does not exist and for someone else's.
func (g *Gate) own(ctx context.Context, caller identity.Caller, id string) (*proposal.Proposal, error) {
	p, err := g.proposals.Get(ctx, id)
	if err == nil && (p.MemberID != caller.Member.ID || caller.Pass.Kind == identity.Admin) {
		return nil, fault.NotFound.New("you have no such proposal")
	}
	return p, err
}

// DecisionURL is the page, apart from the workbench, at which a member decides on what an outside client has begun.
func (g *Gate) DecisionURL(id string) string { return g.publicURL + "/decide/" + id }

func (g *Gate) present(caller identity.Caller, p *proposal.Proposal) *proposal.Proposal {
	if p.URL = g.publicURL + "/proposals/" + p.ID; p.Client != "" {
		p.URL = g.DecisionURL(p.ID)
	}
	if caller.InPerson() {
		p.Schemas = g.schemasFor(p)
	}
	for i, item := range p.Items {
		if !caller.InPerson() || caller.Member.ID != p.MemberID {
			p.Items[i] = g.masked(item)
		} else {
			p.Items[i].Problem = item.OwnersProblem()
		}
	}
	return p
}

func (g *Gate) masked(item proposal.Item) proposal.Item {
	snapshot := g.catalog.Now()
	return item.Masked(secretOf(snapshot, snapshot.Capability(item.Capability)).Names()...)
}

// onProposal runs fn on one of the caller's proposals, and returns the proposal
// as it then stands. A refusal goes on record.
func (g *Gate) onProposal(ctx context.Context, caller identity.Caller, action, id string, fn func(*proposal.Proposal) error) (*proposal.Proposal, error) {
	p, err := g.own(ctx, caller, id)
	if err == nil {
		err = fn(p)
	}
	if err != nil && !errors.Is(err, proposal.ErrMoved) {
		return nil, g.refuseOn(ctx, caller, action, id, err)
	}
	return g.Proposal(ctx, caller, id)
}

func (g *Gate) onItem(ctx context.Context, caller identity.Caller, action, proposalID, itemID string, fn func(proposal.Item) error) (*proposal.Proposal, error) {
	return g.onProposal(ctx, caller, action, proposalID, func(p *proposal.Proposal) error {
		item, err := p.Item(itemID)
		if err != nil {
			return err
		}
		return fn(item)
	})
}

// refuseOn records a refusal among a proposal's entries, if the id is that of one.
func (g *Gate) refuseOn(ctx context.Context, caller identity.Caller, action, proposalID string, refusal error) error {
	entry := audit.Entry{Action: action, Detail: callNote{Client: caller.Pass.Name}}
	if p, err := g.proposals.Get(ctx, proposalID); err == nil {
		entry.Reference, entry.Subject = p.ID, p.Items[0].Capability
	}
	return g.log.Refuse(caller.Actor(), entry, refusal)
}

// ended returns item in a state that needs no more attention.
func ended(item proposal.Item, state proposal.State, problem *fault.Error) *proposal.Item {
	item.State, item.Problem, item.Private.Due = state, problem, db.Time{}
	return &item
}

// stale returns item as stale. It still expires when it would have.
func stale(item proposal.Item, reason error) *proposal.Item {
	item.State, item.Problem = proposal.Stale, fault.Public(reason)
	return &item
}

func (g *Gate) move(ctx context.Context, actor audit.Actor, action string, from proposal.Item, to *proposal.Item) error {
	return g.log.WriteShared(ctx, actor, func(tx *audit.Tx) error { return g.moveIn(ctx, tx, action, from, to) })
}

// moveIn is the one place where an item changes state, always together with its audit entry.
func (g *Gate) moveIn(ctx context.Context, tx *audit.Tx, action string, from proposal.Item, to *proposal.Item) error {
	if err := g.proposals.Move(ctx, tx.Tx, from, to); err != nil {
		return err
	}
	g.record(tx, action, *to, itemNote{})
	if to.State == proposal.Executing {
		return nil
	}
	if g.OnOutcome != nil {
		if err := g.OnOutcome(ctx, tx.Tx, g.masked(*to)); err != nil {
			return err
		}
	}
	if to.Private.Form != nil {
		return g.followForm(ctx, tx, *to)
	}
	return g.followFlow(ctx, tx, *to)
}

// itemNote is the audit detail of an item.
type itemNote struct {
	Item         string `json:"item"`
	Revision     int    `json:"revision"`
	Owner        string `json:"owner"`
	Client       string `json:"client,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	Turn         string `json:"turn,omitempty"`
	Agent        string `json:"agent,omitempty"`

	Shown         *proposal.Shown `json:"shown,omitempty"`
	Way           adapter.Way     `json:"way,omitempty"`
	Rule          string          `json:"rule,omitempty"`
	Version       int             `json:"version,omitempty"`
	InputDigest   string          `json:"inputDigest,omitempty"`
	RecordVersion string          `json:"recordVersion,omitempty"`

	Result  json.RawMessage      `json:"result,omitempty"`
	Problem *fault.Error         `json:"problem,omitempty"`
	Settled *proposal.Settlement `json:"settled,omitempty"`
}

func (g *Gate) record(tx *audit.Tx, action string, item proposal.Item, note itemNote) {
	item = g.masked(item)
	note.Item, note.Revision, note.Owner = item.ID, item.Revision, item.Private.MemberID
	note.Problem, note.Settled, note.Rule = item.Problem, item.Settled, item.Rule
	switch bound := item.Private.Binding; item.State {
	case proposal.Pending:
		note.Shown = &item.Shown
	case proposal.Executing:
		note.Version, note.InputDigest, note.RecordVersion = bound.CapabilityVersion, bound.Fingerprint, bound.RecordVersion
		note.Way = WayOf(item)
	case proposal.Applied, proposal.Failed, proposal.Unknown:
		note.Way, note.Result = WayOf(item), item.Result
	case proposal.Stale, proposal.Discarded, proposal.Expired:
	}
	tx.Record(audit.Entry{Action: action, Subject: item.Capability, Outcome: string(item.State),
		Reference: item.Private.ProposalID, Detail: note})
}

// WayOf names how an item was authorised, or would be.
func WayOf(item proposal.Item) adapter.Way {
	if item.Rule != "" {
		return adapter.ByRule
	}
	if item.Private.Form != nil {
		return adapter.ByForm
	}
	if item.Drafted() {
		return adapter.ByDraft
	}
	return adapter.ByConfirm
}

// endGrantsOf revokes a member's rules and discards what waits for them.
func (g *Gate) endGrantsOf(ctx context.Context, tx *audit.Tx, memberID string) error {
	if _, err := g.revokeRules(ctx, tx, rule.Filter{MemberID: memberID}); err != nil {
		return err
	}
	items, err := g.proposals.OpenOf(ctx, tx.Tx, memberID)
	if err != nil {
		return err
	}
	return g.moveAll(ctx, tx, "item.discard", items, func(item proposal.Item) *proposal.Item {
		return ended(item, proposal.Discarded, ErrAccountChanged.New("an administrator changed the account"))
	})
}

func (g *Gate) staleItemsFor(ctx context.Context, tx *audit.Tx, capability string) error {
	items, err := g.proposals.PendingFor(ctx, tx.Tx, capability)
	if err != nil {
		return err
	}
	return g.moveAll(ctx, tx, "item.stale", items, func(item proposal.Item) *proposal.Item {
		return stale(item, capabilityChanged(item))
	})
}

func (g *Gate) moveAll(ctx context.Context, tx *audit.Tx, action string, items []proposal.Item, next func(proposal.Item) *proposal.Item) error {
	for _, item := range items {
		if err := g.moveIn(ctx, tx, action, item, next(item)); err != nil && !errors.Is(err, proposal.ErrMoved) {
			return err
		}
	}
	return nil
}

func capabilityChanged(item proposal.Item) error {
	return ErrCapabilityChanged.New("%s was changed or withdrawn after this was proposed", item.Capability)
}
