package gate

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/rule"
)

// errNoRule leaves an item to its owner.
var errNoRule = errors.New("no rule covers the item")

// applyByRule applies an item that has just been proposed, if one of its owner's
// rules covers it. Whatever stands in the way leaves the item waiting for review.
func (g *Gate) applyByRule(ctx context.Context, call *admitted, answer Answer) (Answer, error) {
	if g.decideRule(call.snapshot, call.caller.Member, call.capability) != nil {
		return answer, nil //nolint:nilerr // the item waits for review
	}
	ctx = context.WithoutCancel(ctx)
	item, err := g.proposals.Item(ctx, answer.ItemID)
	if err == nil {
		_, err = g.ruleFor(ctx, g.db, call, item)
	}
	if err == nil {
		// The rule is found again in the attempt's own transaction, so that
		// neither a revocation nor the last use of the day can slip in between.
		err = g.apply(ctx, call.caller, item, func(tx *audit.Tx, attempt *proposal.Item) error { return g.useRule(ctx, tx, call, attempt) })
	}
	if errors.Is(err, errNoRule) {
		return answer, nil
	} else if err != nil {
		g.logger.WarnContext(ctx, "a rule could not apply an item", "item", item.ID, "cause", err)
	}
	answer.Proposal, err = g.Proposal(ctx, call.caller, answer.Proposal.ID)
	return answer, err
}

func (g *Gate) useRule(ctx context.Context, tx *audit.Tx, call *admitted, attempt *proposal.Item) (err error) {
	if attempt.Duplicate, err = g.proposals.Repeats(ctx, tx.Tx, attempt.ID); err != nil {
		return err
	}
	if attempt.Rule, err = g.ruleFor(ctx, tx, call, *attempt); err != nil {
		return err
	}
	return g.rules.Use(ctx, tx.Tx, attempt.Rule, attempt.ID)
}

// ruleFor returns the id of a rule that covers an item and has a use left today.
func (g *Gate) ruleFor(ctx context.Context, q db.Querier, call *admitted, item proposal.Item) (string, error) {
	// A later revision holds something that its owner has already been asked about.
	if item.Revision > 1 || item.Duplicate || item.Mark != proposal.Ready {
		return "", errNoRule
	}
	arguments, err := decodeArguments(item.Input, len(item.Input))
	if err != nil {
		return "", err
	}
	maps.DeleteFunc(arguments, func(name string, _ any) bool { return call.Input.Scoped(name) })
	rules, err := g.rulesOf(ctx, q, rule.Filter{MemberID: item.Private.MemberID, Capability: item.Capability, InForce: true})
	if err != nil {
		return "", err
	}
	at := slices.IndexFunc(rules, func(r *rule.Rule) bool {
		return r.State == rule.Active && r.UsedToday < r.DailyCap && r.Covers(arguments, call.caller.Client())
	})
	if at < 0 {
		return "", errNoRule
	}
	return rules[at].ID, nil
}

// Ruled reports whether a rule has sent the write, which then waits for nobody.
func (a Answer) Ruled() bool {
	return a.Proposal != nil && slices.ContainsFunc(a.Proposal.Items, func(item proposal.Item) bool { return item.ID == a.ItemID && item.Rule != "" })
}
