package app

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/sieve"
	"github.com/countersign/countersign/internal/system/k3"
)

// maxListed is how many of a member's latest proposals a list of drafts looks through.
const maxListed = 500

// DraftFilter selects among the drafts that have items of an app.
type DraftFilter struct {
	// All includes those in which nothing waits.
	All bool
	// Target is the reference of a record, and Session the id of a conversation.
	Target, Session string
}

// Drafts lists the member's drafts as the app sees them, the newest first. Cards are not among them.
func (r *Registry) Drafts(ctx context.Context, v Visit, f DraftFilter) ([]k3wire.Draft, error) {
	filter := proposal.Filter{Limit: maxListed}
	if !f.All {
		filter.States = []proposal.State{proposal.Pending, proposal.Stale}
	}
	proposals, err := r.config.Gate.Proposals(ctx, v.Caller, filter)
	drafts := []k3wire.Draft{}
	for _, p := range proposals {
		draft := r.view(v, p)
		wanted := func(item k3wire.Item) bool {
			return (f.All || item.State == "pending") && (f.Target == "" || item.Target == f.Target)
		}
		if p.Kind == proposal.Draft && (f.Session == "" || f.Session == p.Conversation) && slices.ContainsFunc(draft.Items, wanted) {
			drafts = append(drafts, draft)
		}
	}
	return drafts, err
}

// Draft returns one of the member's proposals as the app sees it.
func (r *Registry) Draft(ctx context.Context, v Visit, id string) (k3wire.Draft, error) {
	p, err := r.config.Gate.Proposal(ctx, v.Caller, id)
	if err != nil {
		return k3wire.Draft{}, err
	}
	draft := r.view(v, p)
	if len(draft.Items) == 0 {
		return k3wire.Draft{}, fault.NotFound.New("you have no such proposal")
	}
	return draft, nil
}

// Revalidate is [Registry.Draft] once the app's items have been dry-run again.
func (r *Registry) Revalidate(ctx context.Context, v Visit, id string) (k3wire.Draft, error) {
	if _, err := r.config.Gate.Revalidate(ctx, v.Caller, v.App.ID, id); err != nil {
		return k3wire.Draft{}, err
	}
	return r.Draft(ctx, v, id)
}

// Revise changes the input of one of the app's items.
func (r *Registry) Revise(ctx context.Context, v Visit, id, itemID string, edit gate.Edit) (k3wire.Item, error) {
	return r.onItem(ctx, v, id, itemID, func() (*proposal.Proposal, error) {
		return r.config.Gate.EditWithin(ctx, v.Caller, v.App.ID, id, itemID, edit)
	})
}

// Abandon discards one of the app's items.
func (r *Registry) Abandon(ctx context.Context, v Visit, id, itemID string) (k3wire.Item, error) {
	return r.onItem(ctx, v, id, itemID, func() (*proposal.Proposal, error) {
		return r.config.Gate.Discard(ctx, v.Caller, id, []string{itemID})
	})
}

// Rebase previews one of the app's stale items again.
func (r *Registry) Rebase(ctx context.Context, v Visit, id, itemID string) (k3wire.Item, error) {
	return r.onItem(ctx, v, id, itemID, func() (*proposal.Proposal, error) {
		return r.config.Gate.PreviewAgain(ctx, v.Caller, id, itemID)
	})
}

// Apply is always refused, and on record: the gate applies only for the member's
// own browser sign-in. The refusal gives the page where they can.
func (r *Registry) Apply(ctx context.Context, v Visit, id string) error {
	_, err := r.config.Gate.Apply(ctx, v.Caller, id, nil)
	refusal := fault.Public(err)
	if draft, err := r.Draft(ctx, v, id); err == nil {
		return refusal.With("url", draft.URL)
	}
	return refusal
}

// onItem runs fn if the item is the app's, and the member is at its page.
func (r *Registry) onItem(ctx context.Context, v Visit, id, itemID string, fn func() (*proposal.Proposal, error)) (k3wire.Item, error) {
	if !v.MayEdit() {
		return k3wire.Item{}, r.refuse(v, "item.edit", fault.Forbidden.New("only the app's page in the member's panel can change an item"))
	}
	draft, err := r.Draft(ctx, v, id)
	at := slices.IndexFunc(draft.Items, func(item k3wire.Item) bool { return item.ID == itemID })
	if err != nil {
		return k3wire.Item{}, err
	} else if at < 0 {
		return k3wire.Item{}, fault.NotFound.New("the proposal has no such item")
	}
	p, err := fn()
	if err != nil {
		return k3wire.Item{}, err
	}
	item, err := p.Item(itemID)
	return itemView(v.App, draft.Items[at].Op, item), err
}

// view takes a proposal that the gate has masked.
func (r *Registry) view(v Visit, p *proposal.Proposal) k3wire.Draft {
	draft := k3wire.Draft{ID: p.ID, Tenant: k3.Tenant, Owner: v.subject, SessionID: p.Conversation, URL: p.URL,
		CreatedAt: p.CreatedAt.Time, UpdatedAt: p.CreatedAt.Time, Ops: map[string]k3wire.Op{}}
	if p.Kind == proposal.Card {
		draft.Origin = "action"
	}
	snapshot, counts := r.config.Catalog.Now(), map[string]int{}
	for _, item := range p.Items {
		capability, state := snapshot.Capability(item.Capability), stateOf(item.State)
		if name := v.App.opOf(capability); name != "" {
			draft.Items, draft.Ops[v.App.ID+"."+name] = append(draft.Items, itemView(v.App, name, item)), v.App.Manifest.Ops[name]
			if counts[state]++; item.UpdatedAt.After(draft.UpdatedAt) {
				draft.UpdatedAt = item.UpdatedAt.Time
			}
		} else if capability != nil {
			draft.Others = count(draft.Others, capability.Connection, state)
		}
	}
	switch {
	case counts["pending"] > 0 && counts["applied"] > 0:
		draft.Status = "partial"
	case counts["pending"] > 0:
		draft.Status = "open"
	case counts["applied"] > 0:
		draft.Status = "applied"
	default:
		draft.Status = "discarded"
	}
	return draft
}

func count(others []k3wire.Other, system, state string) []k3wire.Other {
	at := slices.IndexFunc(others, func(other k3wire.Other) bool { return other.App == system })
	if at < 0 {
		at, others = len(others), append(others, k3wire.Other{App: system})
	}
	switch state {
	case "pending":
		others[at].Pending++
	case "applied":
		others[at].Applied++
	}
	return others
}

// stateOf calls an item pending until it is known whether it took effect.
func stateOf(state proposal.State) string {
	switch state {
	case proposal.Applied:
		return "applied"
	case proposal.Discarded, proposal.Expired, proposal.Failed:
		return "abandoned"
	default:
		return "pending"
	}
}

func itemView(a *App, op string, item proposal.Item) k3wire.Item {
	view := k3wire.Item{ID: item.ID, App: a.ID, Op: op, Revision: item.Revision, Target: item.Ref, Fields: fieldsOf(item), Result: item.Result,
		State: stateOf(item.State), Outcome: string(item.State), Mark: string(item.Mark), Applicable: item.State == proposal.Pending && item.Ready(),
		DryRun: k3wire.Result{Ref: item.Ref, Mark: string(item.Mark)}}
	if item.State == proposal.Stale {
		view.Mark = "stale"
	}
	// An item keeps no more of its record than the name and the before-values.
	if item.Subject != "" {
		view.DryRun.Base = exact.Encode(map[string]string{item.Private.SubjectField: item.Subject})
	}
	for _, change := range item.Changes {
		view.DryRun.Changes = append(view.DryRun.Changes, k3wire.Change{Field: change.Field, Label: change.Label, Before: change.Before, After: change.After})
	}
	for _, text := range item.Consequences {
		view.DryRun.Consequences = append(view.DryRun.Consequences, k3wire.Consequence{Text: text})
	}
	for _, issue := range item.Issues {
		view.DryRun.Issues = append(view.DryRun.Issues, k3wire.Issue{Field: issue.Field, Code: issue.Code, Message: issue.Message, Severity: string(issue.Severity)})
	}
	return view
}

func fieldsOf(item proposal.Item) map[string]k3wire.Field {
	var input map[string]json.RawMessage
	_ = json.Unmarshal(item.Input, &input) // one that is masked whole has no fields
	fields, mask := map[string]k3wire.Field{}, string(exact.Encode(sieve.Mask))
	change := func(name string, fn func(*k3wire.Field)) {
		field := fields[name]
		fn(&field)
		fields[name] = field
	}
	for name, value := range input {
		fields[name] = k3wire.Field{Proposed: value, EditedBy: "agent", Redacted: string(value) == mask}
	}
	for _, name := range item.Edited {
		change(name, func(f *k3wire.Field) {
			if f.Input, f.Proposed, f.EditedBy = f.Proposed, item.Suggested[name], "user"; f.Input == nil {
				f.EditedBy = "base"
			}
		})
	}
	for _, ask := range item.Asks {
		change(ask.Field, func(f *k3wire.Field) {
			for _, candidate := range ask.Candidates {
				f.Candidates = append(f.Candidates, k3wire.Candidate(candidate))
			}
		})
	}
	for _, shown := range item.Changes {
		if _, isArgument := fields[shown.Field]; isArgument && string(shown.Before) != "null" {
			change(shown.Field, func(f *k3wire.Field) { f.Base = shown.Before })
		}
	}
	return fields
}
