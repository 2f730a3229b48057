package gate

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

const maxNoteLength = 1000

// lookUpDelays space the automatic look-ups. After the last, a person takes over.
var lookUpDelays = []time.Duration{2 * time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute, 3 * time.Hour}

// The problems of an unknown item, and of one that turned out not to have run.
var (
	ErrNoOutcome   = fault.Define("no_outcome", http.StatusBadGateway)
	ErrNotExecuted = fault.Define("not_executed", http.StatusConflict)
)

// unknown returns item as unknown, due for its next look-up if it has one.
func unknown(item proposal.Item, problem *fault.Error) *proposal.Item {
	next := ended(item, proposal.Unknown, problem)
	if done := item.Private.LookUps; item.CanLookUp && done < len(lookUpDelays) {
		next.Private.Due = db.At(time.Now().Add(lookUpDelays[done]))
	}
	return next
}

// Unknowns lists, for an administrator, everyone's proposals that have an unknown item.
func (g *Gate) Unknowns(ctx context.Context, caller identity.Caller, before string, limit int) ([]*proposal.Proposal, error) {
	if !caller.Member.HasRole(identity.RoleAdmin) {
		return nil, fault.Forbidden.New("only an administrator sees other members' items")
	}
	proposals, err := g.list(ctx, caller, proposal.Filter{States: []proposal.State{proposal.Unknown}, Before: before, Limit: limit})
	for _, p := range proposals {
		p.Items = slices.DeleteFunc(p.Items, func(item proposal.Item) bool { return item.State != proposal.Unknown })
	}
	return proposals, err
}

// Settle records what a person found had happened to an unknown item. Its owner
// or an administrator may, in person. Nothing is sent.
func (g *Gate) Settle(ctx context.Context, caller identity.Caller, proposalID, itemID string, happened bool, note string) error {
	if err := g.settle(ctx, caller, proposalID, itemID, happened, strings.TrimSpace(note)); err != nil {
		return g.refuseOn(ctx, caller, "item.settle", proposalID, err)
	}
	return nil
}

func (g *Gate) settle(ctx context.Context, caller identity.Caller, proposalID, itemID string, happened bool, note string) error {
	if err := caller.RequireInPerson(); err != nil {
		return err
	}
	if note == "" || utf8.RuneCountInString(note) > maxNoteLength {
		return fault.Invalid.New("say what you checked, in at most %d characters", maxNoteLength)
	}
	p, err := g.own(ctx, caller, proposalID)
	if caller.Member.HasRole(identity.RoleAdmin) {
		p, err = g.proposals.Get(ctx, proposalID)
	}
	if err != nil {
		return err
	}
	item, err := p.Item(itemID)
	if err != nil {
		return err
	}
	if err = proposal.ErrMoved; item.State == proposal.Unknown {
		err = g.move(ctx, caller.Actor(), "item.settle", item, settled(item, happened, proposal.Settlement{By: caller.Member.Name, Note: note}))
	}
	if errors.Is(err, proposal.ErrMoved) {
		return fault.Conflict.New("the item's outcome is not unknown")
	}
	return err
}

func settled(item proposal.Item, happened bool, how proposal.Settlement) *proposal.Item {
	item.Settled, item.Private.OwnersReply = &how, ""
	if happened {
		return ended(item, proposal.Applied, nil)
	}
	return ended(item, proposal.Failed, ErrNotExecuted.New("the write was not executed"))
}

// LookUp asks the business system now what became of one of the caller's unknown items.
func (g *Gate) LookUp(ctx context.Context, caller identity.Caller, proposalID, itemID string) (*proposal.Proposal, error) {
	return g.onItem(ctx, caller, "item.lookup", proposalID, itemID, func(item proposal.Item) error {
		if item.State != proposal.Unknown {
			return nil
		}
		_, err := g.lookUp(ctx, caller, item)
		return err
	})
}

// lookUp settles an unknown item if its recovery read is conclusive. Finding nothing is not.
func (g *Gate) lookUp(ctx context.Context, caller identity.Caller, item proposal.Item) (conclusive bool, err error) {
	if item.Private.Form != nil {
		return g.lookUpSubmission(ctx, caller, item)
	}
	snapshot := g.catalog.Now()
	write := snapshot.Capability(item.Capability)
	if write == nil || write.Review.Recovery == nil {
		return false, ErrMisconfigured.New("%s has no look-up; check in %s, and record what you find", item.Capability, item.Connection)
	}
	recovery := write.Review.Recovery.For(attemptKey(item))
	input, err := decodeArguments(item.Input, len(item.Input))
	if err != nil {
		return false, err
	}
	reply, _, err := g.consult(ctx, snapshot, caller, audit.Entry{Action: "capability.lookup", Reference: item.Private.ProposalID},
		recovery.Read, recovery.Arguments, input, secretOf(snapshot, write))
	if errors.Is(err, ErrNoRecord) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	happened, notExecuted := holds(&recovery.Succeeded, reply, input), holds(recovery.NotExecuted, reply, input)
	if happened == notExecuted {
		return false, nil
	}
	return true, g.move(ctx, caller.Actor(), "item.settle", item, settled(item, happened, proposal.Settlement{}))
}

func holds(condition *catalog.Condition, reply any, input map[string]any) bool {
	if condition == nil {
		return false
	}
	return slices.ContainsFunc(selectAll(condition.Path, reply), func(value any) bool {
		if condition.Equals != nil {
			wanted := condition.Equals.Resolve(input)
			return wanted != nil && value != nil && exact.Text(value) == exact.Text(wanted)
		}
		return present(value)
	})
}

func present(value any) bool {
	return !slices.Contains([]string{"", "false", "0", "[]", "{}"}, exact.Text(value))
}
