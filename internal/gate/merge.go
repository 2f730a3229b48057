package gate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/proposal"
)

// prepared is a write on its way into a proposal: a new item, or the next revision of one that waits.
type prepared struct {
	*plan
	call            *admitted
	earlier, merged *proposal.Item
	// kept lists the member's edits that the write would have overridden.
	kept []string
}

// showProposed shows a write that is proposed, without what is the member's to give.
func (g *Gate) showProposed(ctx context.Context, call *admitted, request Request, records *references) (*plan, error) {
	if request.fromForm { // the member has filled it in, and no card could add to it
		p, err := g.show(ctx, call, "", nil)
		if err == nil && p.waits() {
			return nil, unready(p.Shown)
		}
		return p, err
	}
	suggested, err := call.leaveToMember()
	if err != nil {
		return nil, err
	}
	return g.show(ctx, call, "", &authorship{suggested: suggested, references: records})
}

// prepare shows a proposed write. If the conversation's drafts have a waiting item
// for the same operation and record, it merges into that, around the member's edits.
func (g *Gate) prepare(ctx context.Context, call *admitted, request Request, records *references) (*prepared, error) {
	p, err := g.showProposed(ctx, call, request, records)
	if err != nil {
		return nil, err
	}
	write := &prepared{plan: p, call: call}
	if request.Conversation == "" || p.RecordKey == "" || !p.Drafted() {
		return write, p.rejection()
	}
	waiting, err := g.proposals.DraftedFor(ctx, call.caller.Member.ID, request.Conversation, p.Capability, p.RecordKey)
	waiting = slices.DeleteFunc(waiting, func(item proposal.Item) bool { return item.Undoes != "" }) // an undo is the member's own
	if err != nil || len(waiting) == 0 {
		return write, cmp.Or(err, p.rejection())
	}
	write.earlier = &waiting[0]
	arguments, by := inputOf(*write.earlier)
	by.references = records
	maps.Copy(by.suggested, p.Suggested)
	for _, name := range slices.Sorted(maps.Keys(call.arguments)) {
		if !slices.Contains(by.edited, name) {
			arguments[name] = call.arguments[name]
		} else if !slices.ContainsFunc(p.Target, func(field proposal.Field) bool { return field.Field == name }) {
			by.suggested[name], write.kept = exact.Encode(call.arguments[name]), append(write.kept, name)
		}
	}
	if write.merged, err = g.revise(ctx, call.caller, *write.earlier, arguments, by); err != nil {
		return nil, err
	}
	write.plan = &plan{Shown: write.merged.Shown, Binding: write.merged.Private.Binding, secrets: write.merged.Private.Secrets}
	return write, write.rejection()
}
