package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/sieve"
	"github.com/countersign/countersign/internal/identity"
)

// Edit is a member's change to the input of an item that waits.
type Edit struct {
	Revision int                        `json:"revision" doc:"The revision that the member saw."`
	Fields   map[string]json.RawMessage `json:"fields,omitempty" doc:"New values, by argument."`
	Keep     []string                   `json:"keep,omitempty" doc:"Arguments to take out, so that the record keeps its values."`
	Restore  []string                   `json:"restore,omitempty" doc:"Arguments to set back to what the assistant last proposed."`
}

// Edit changes an item for its owner, in person, and previews it again as a new
// revision. What the schema refuses changes nothing. What the system objects to is
// kept, and marks the item invalid.
func (g *Gate) Edit(ctx context.Context, caller identity.Caller, proposalID, itemID string, edit Edit) (*proposal.Proposal, error) {
	return g.EditWithin(ctx, caller, "", proposalID, itemID, edit)
}

// EditWithin is [Gate.Edit] for the page of an app, which reaches only the items of its own connection.
func (g *Gate) EditWithin(ctx context.Context, caller identity.Caller, connection, proposalID, itemID string, edit Edit) (*proposal.Proposal, error) {
	return g.onProposal(ctx, caller, "item.edit", proposalID, func(p *proposal.Proposal) error {
		if !caller.InPerson() && (!caller.MayEdit() || connection == "") {
			return caller.RequireInPerson()
		}
		item, err := p.Item(itemID)
		if err != nil {
			return err
		}
		call, err := g.permit(g.catalog.Now(), caller, item.Capability)
		switch {
		case err != nil:
			return err
		case connection != "" && connection != call.connection.Code:
			return fault.NotFound.New("the proposal has no such item")
		case item.Private.Form != nil:
			return fault.Conflict.New("what a form sends is edited in the form")
		case !item.State.Leads(proposal.Pending):
			return fault.Conflict.New("only an item that waits can be edited, and this one is %s", item.State)
		case item.Revision != edit.Revision:
			return revisionChanged(item, edit.Revision)
		}
		arguments, by, err := edit.on(item, call, p.Kind)
		if err != nil {
			return err
		}
		next, err := g.revise(ctx, caller, item, arguments, by)
		if err != nil {
			return err
		}
		if err = g.move(ctx, caller.Actor(), "item.edit", item, next); errors.Is(err, proposal.ErrMoved) {
			return ErrRevision.New("the item changed during the edit; look at it again")
		}
		return err
	})
}

func revisionChanged(item proposal.Item, seen int) error {
	return ErrRevision.New("the item is at revision %d, not %d; look at it again", item.Revision, seen)
}

// on returns an item's arguments after the edit, and whose they then are.
func (e Edit) on(item proposal.Item, call *admitted, kind proposal.Kind) (map[string]any, *authorship, error) {
	arguments, by := inputOf(item)
	names := slices.Concat(slices.Sorted(maps.Keys(e.Fields)), e.Keep, e.Restore)
	if len(names) == 0 {
		return nil, nil, fault.Invalid.New("name the fields to change")
	}
	for _, name := range names {
		if err := editable(item, call, kind, name); err != nil {
			return nil, nil, err
		}
		if !slices.Contains(by.edited, name) {
			if proposed, given := arguments[name]; given {
				by.suggested[name] = exact.Encode(proposed)
			}
			by.edited = append(by.edited, name)
		}
		delete(arguments, name)
	}
	for name, text := range e.Fields {
		var err error
		if arguments[name], err = exact.Decode(text); err != nil {
			return nil, nil, catalog.ErrArguments.New("%.100s is not JSON", name)
		}
	}
	for _, name := range e.Restore {
		by.edited = slices.DeleteFunc(by.edited, func(other string) bool { return other == name })
		if proposed, given := by.suggested[name]; given && !slices.Contains(call.capability.Review.Choose, name) {
			arguments[name] = decoded(proposed)
			delete(by.suggested, name)
		}
	}
	return arguments, by, nil
}

func editable(item proposal.Item, call *admitted, kind proposal.Kind, name string) error {
	asked := slices.ContainsFunc(item.Asks, func(ask proposal.Ask) bool { return ask.Field == name })
	review := &call.capability.Review
	switch {
	case !call.caller.InPerson() && slices.Contains(slices.Concat(review.Choose, review.Ask), name):
		return ErrMembersField.New("the member gives %s in Countersign's own page", name)
	case asked:
		return nil
	case kind == proposal.Flow:
		return fault.Invalid.New("a flow's steps set %.100s, so it cannot be edited", name)
	case call.Members.Fields[name].Generated || call.Input.Scoped(name):
		return fault.Invalid.New("%s is not entered by the member", name)
	case slices.ContainsFunc(item.Target, func(field proposal.Field) bool { return field.Field == name }):
		return fault.Invalid.New("%s says which record is meant, so it cannot be edited", name)
	}
	return nil
}

// inputOf returns copies of an item's arguments, and of whose they are.
func inputOf(item proposal.Item) (map[string]any, *authorship) {
	by := &authorship{edited: slices.Clone(item.Edited), suggested: map[string]json.RawMessage{}}
	maps.Copy(by.suggested, item.Suggested)
	return decoded(item.Input).(map[string]any), by
}

// revise returns an item's next revision, which is pending with the given arguments and the record as it is now.
func (g *Gate) revise(ctx context.Context, caller identity.Caller, item proposal.Item, arguments map[string]any, by *authorship) (*proposal.Item, error) {
	call, err := g.readmit(caller, item, exact.Encode(arguments))
	if err != nil {
		return nil, err
	}
	p, err := g.show(ctx, call, item.Private.ProposalID, by)
	if err != nil {
		return nil, err
	}
	// A system that objects to the input often says nothing of the record, which is still the same.
	if p.RecordKey == "" && !p.Ready() {
		p.RecordKey, p.Subject, p.SubjectField = item.Private.RecordKey, cmp.Or(p.Subject, item.Subject), item.Private.SubjectField
		p.Ref, p.Link = item.Ref, item.Link
	}
	p.Secrets = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Secrets, item.Private.Secrets))))
	for _, earlier := range item.Asks {
		if ask := p.ask(earlier.Field); ask != nil && ask.Candidates == nil {
			ask.Candidates = earlier.Candidates
		}
	}
	next := g.waiting(item, p)
	next.Revision++
	return &next, nil
}

// readmit admits an item's write again, still hiding what its earlier dry-runs called sensitive.
func (g *Gate) readmit(caller identity.Caller, item proposal.Item, input json.RawMessage) (*admitted, error) {
	caller.Language = item.Private.Language
	call, err := g.permit(g.catalog.Now(), caller, item.Capability)
	if err != nil {
		return nil, err
	}
	call.secret = sieve.ByName(call.secret.Names(), item.Private.Redacted)
	if err := call.take(input); err != nil {
		return nil, err
	}
	return call, nil
}

// PreviewAgain makes a stale item pending, with the record as it is now and a new revision.
// An invalid one can be previewed again too, since what the system objected to may have passed.
func (g *Gate) PreviewAgain(ctx context.Context, caller identity.Caller, proposalID, itemID string) (*proposal.Proposal, error) {
	return g.onItem(ctx, caller, "item.preview", proposalID, itemID, func(item proposal.Item) error {
		if item.State != proposal.Stale && (item.State != proposal.Pending || item.Mark != proposal.Invalid || item.Private.Form != nil) {
			return fault.Conflict.New("only a stale item can be previewed again, and this one is %s", item.State)
		}
		arguments, by := inputOf(item)
		next, err := g.revise(ctx, caller, item, arguments, by)
		if err != nil {
			return err
		}
		return g.move(ctx, caller.Actor(), "item.preview", item, next)
	})
}

// Choices lists the records that a reference of an item could name, for its owner to pick from.
func (g *Gate) Choices(ctx context.Context, caller identity.Caller, proposalID, itemID, field, text string) ([]adapter.Candidate, error) {
	p, err := g.own(ctx, caller, proposalID)
	if err != nil {
		return nil, err
	}
	item, err := p.Item(itemID)
	if err != nil {
		return nil, err
	}
	return g.choices(ctx, caller, proposalID, item.Capability, field, text)
}

// ChoicesFor is [Gate.Choices] for an argument of a capability, before there is an item.
func (g *Gate) ChoicesFor(ctx context.Context, caller identity.Caller, capability, field, text string) ([]adapter.Candidate, error) {
	return g.choices(ctx, caller, "", capability, field, text)
}

func (g *Gate) choices(ctx context.Context, caller identity.Caller, proposalID, capability, field, text string) ([]adapter.Candidate, error) {
	call, err := g.permit(g.catalog.Now(), caller, capability)
	if err != nil {
		return nil, g.refuseOn(ctx, caller, "item.preview", proposalID, err)
	}
	reference := call.capability.Review.References[call.Members.Fields[field].Ref]
	records := &references{gate: g, proposal: proposalID}
	candidates, err := records.search(ctx, call, reference, text)
	if err == nil && len(candidates) == 0 && text != "" && reference.Search != "" {
		if name, _ := records.name(ctx, call, reference, text); name != "" { // what is no name may be an id
			candidates = append(candidates, adapter.Candidate{Value: exact.Encode(text), Label: name})
		}
	}
	return candidates[:min(len(candidates), maxCandidates)], err
}

// schemasFor returns the input schemas with which a proposal's waiting items are edited.
func (g *Gate) schemasFor(p *proposal.Proposal) map[string]json.RawMessage {
	snapshot, schemas := g.catalog.Now(), map[string]json.RawMessage{}
	for _, item := range p.Items {
		if capability := snapshot.Capability(item.Capability); capability != nil && capability.Status == catalog.Published &&
			item.State.Leads(proposal.Pending) && item.Private.Form == nil {
			if compiled, err := capability.Compiled(); err == nil {
				schemas[item.Capability] = compiled.Members.Schema
			}
		}
	}
	return schemas
}
