package gate

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

// ErrNoUndo means that an item was not applied, or that nothing is known to reverse it.
var ErrNoUndo = fault.Define("no_undo", http.StatusConflict)

// Undo proposes the write that reverses one of the caller's applied items. The new item is
// stale if the record has changed since. Asking again gives the same proposal, unless that came to nothing.
func (g *Gate) Undo(ctx context.Context, caller identity.Caller, proposalID, itemID string) (*proposal.Proposal, error) {
	var undoID string
	_, err := g.onItem(ctx, caller, "item.undo", proposalID, itemID, func(seen proposal.Item) error {
		defer g.records.lock(cmp.Or(seen.Private.RecordKey, seen.ID))()
		item, err := g.proposals.Item(ctx, seen.ID)
		if err == nil {
			undoID, err = g.undo(ctx, caller, item)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return g.Proposal(ctx, caller, undoID)
}

func (g *Gate) undo(ctx context.Context, caller identity.Caller, item proposal.Item) (proposalID string, err error) {
	snapshot, reversal := g.catalog.Now(), item.Private.Reversal
	if write := snapshot.Capability(item.Capability); item.Undo == nil || write == nil || write.Review.Undo == nil ||
		cmp.Or(write.Review.Undo.Write, write.Code) != reversal.Capability {
		return "", ErrNoUndo.New("%s cannot be undone here; change it in %s", item.Title, item.Connection)
	}
	if earlier, err := g.proposals.Get(ctx, item.Undo.Proposal); err == nil &&
		!slices.Contains([]proposal.State{proposal.Discarded, proposal.Expired, proposal.Failed}, earlier.Items[0].State) {
		return earlier.ID, nil
	} else if err != nil && item.Undo.Proposal != "" {
		return "", err
	}
	call, err := g.admit(snapshot, caller, reversal.Capability, reversal.Input)
	if err != nil {
		return "", err
	}
	shown, err := g.show(ctx, call, item.Private.ProposalID, nil)
	if err != nil {
		return "", err
	}
	err = g.log.Write(ctx, caller.Actor(), func(tx *audit.Tx) error {
		added, err := g.add(ctx, tx, holderOf(call, item.Private.Conversation), Request{}, shown)
		if err != nil {
			return err
		}
		undoing := added[0]
		undoing.Undoes, proposalID = item.ID, undoing.Private.ProposalID
		item.Undo = &proposal.Undo{Proposal: proposalID}
		tx.Record(audit.Entry{Action: "item.undo", Subject: item.Capability, Reference: item.Private.ProposalID,
			Detail: map[string]string{"item": item.ID, "proposal": proposalID}})
		if err := cmp.Or(g.proposals.Amend(ctx, tx.Tx, item), g.proposals.Amend(ctx, tx.Tx, undoing)); err != nil || reversal.Left == g.recordState(shown) {
			return err
		}
		return g.moveIn(ctx, tx, "item.stale", undoing, stale(undoing, ErrRecordChanged.New("the record is not known to be as this write left it")))
	})
	return proposalID, err
}

// recordState digests all that a plan knows of its record. A version alone may count in whole seconds.
func (g *Gate) recordState(p *plan) string {
	return g.keys.Digest("state", p.RecordVersion, string(exact.Encode([]any{p.Changes, p.Record})))
}

// conclude records what became of an attempt. If that can be undone, it then reads how
// the record was left: afterwards, so that a slow read cannot put the outcome in doubt.
func (g *Gate) conclude(ctx context.Context, call *admitted, sent *plan, attempt proposal.Item, outcome *proposal.Item) error {
	reverse := g.reverse(call, sent, outcome)
	if reverse != nil {
		outcome.Undo = &proposal.Undo{}
		outcome.Private.Reversal = &proposal.Reversal{Capability: reverse.capability.Code, Input: exact.Encode(reverse.arguments)}
	}
	if err := g.recordOutcome(ctx, call.caller.Actor(), attempt, outcome); err != nil || reverse == nil {
		return err
	}
	left, err := g.plan(ctx, reverse, attempt.Private.ProposalID)
	if err != nil {
		return nil //nolint:nilerr // the write stands, and its undo will start out stale
	}
	outcome.Private.Reversal.Left = g.recordState(left)
	return g.log.WriteShared(ctx, call.caller.Actor(), func(tx *audit.Tx) error { return g.proposals.Amend(ctx, tx.Tx, *outcome) })
}

// reverse returns the call that would undo an item, or nil unless it would undo all of it.
func (g *Gate) reverse(call *admitted, sent *plan, item *proposal.Item) *admitted {
	undo := call.capability.Review.Undo
	if undo == nil || item.State != proposal.Applied || item.Private.Form != nil {
		return nil
	}
	input, _ := decodeArguments(item.Input, len(item.Input)) // it was admitted
	result, _ := exact.Decode(item.Result)                   // there may be no receipt
	arguments := map[string]any{}
	for name, binding := range undo.Arguments {
		if value := binding.In(map[string]any{"input": input, "before": sent.record, "result": result}); value != nil {
			arguments[name] = value
		}
	}
	bound := exact.Encode(arguments)
	if undo.Write == "" && !restore(call, input, sent.record, arguments) {
		return nil
	}
	reverse, err := g.admit(call.snapshot, call.caller, cmp.Or(undo.Write, call.capability.Code), exact.Encode(arguments))
	if err != nil || maskAsValue.Match(bound) || catalog.LooksMasked(arguments) {
		return nil
	}
	// A binding must not carry a redacted value to where nothing would mask it.
	if public := reverse.secret.Apply(bound); !bytes.Equal(public, call.secret.Knowing(sent.secrets).Apply(public)) {
		return nil
	}
	return reverse
}

// restore adds the arguments that put an update's before-values back, and reports whether the record had them all.
func restore(call *admitted, input, record, arguments map[string]any) bool {
	review := &call.capability.Review
	for name, written := range input {
		if _, bound := review.Undo.Arguments[name]; bound {
			continue
		}
		before, known := record[call.Input.WireName(name)]
		if !known && name == "body" && isObject(written) {
			before, known = record, true
		}
		switch {
		case review.Preview.Picks(name) && !isObject(written) || call.Input.Scoped(name):
			before, known = written, true
		case known && before == nil:
			before = call.Supply.Blank(name)
		case known && review.Merge != nil:
			before, known = touched(before, written)
		}
		if arguments[name] = before; !known {
			return false
		}
	}
	return true
}

// touched returns the part of a value that a merged change replaced, and false if
// the change added a field, which no merge could take away again.
func touched(before, written any) (any, bool) {
	old, wasObject := before.(map[string]any)
	fields, isObject := written.(map[string]any)
	if !wasObject || !isObject {
		return before, true
	}
	part := make(map[string]any, len(fields))
	for name, value := range fields {
		was, known := old[name]
		if known {
			part[name], known = touched(was, value)
		}
		if !known {
			return nil, false
		}
	}
	return part, true
}
