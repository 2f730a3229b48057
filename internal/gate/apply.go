package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

const (
	// freshSignIn is how recently a member must have proved who they are, to apply a critical item or sign a rule.
	freshSignIn = 5 * time.Minute
	// deadlineGrace is the time for recording an outcome after the call's own timeout.
	deadlineGrace = 30 * time.Second
)

// The refusals of a decision.
var (
	ErrRevision       = fault.Define("revision_changed", http.StatusConflict)
	ErrAlone          = fault.Define("acknowledge_alone", http.StatusUnprocessableEntity)
	ErrReauthenticate = fault.Define("reauthenticate", http.StatusForbidden)
)

// Decision names an item as its owner saw it.
type Decision struct {
	ID       string `json:"id"`
	Revision int    `json:"revision"`
}

// Apply sends the pending items that their owner has decided on, in turn. Items
// that are no longer pending are left alone, so repeating a request does no harm.
// If a record cannot be read again, that item and those after it stay pending.
func (g *Gate) Apply(ctx context.Context, caller identity.Caller, proposalID string, decisions []Decision) (*proposal.Proposal, error) {
	// Closing the browser must not leave a write half recorded.
	ctx = context.WithoutCancel(ctx)
	if err := caller.RequireInPerson(); err != nil {
		return nil, g.refuseOn(ctx, caller, "item.apply", proposalID, err)
	}
	return g.onProposal(ctx, caller, "item.apply", proposalID, func(p *proposal.Proposal) error {
		items, err := decided(caller, p, decisions)
		if err != nil {
			return err
		}
		return g.applyAll(ctx, caller, items)
	})
}

// decided checks all decisions before any is acted on, and returns their items.
func decided(caller identity.Caller, p *proposal.Proposal, decisions []Decision) ([]proposal.Item, error) {
	if len(decisions) == 0 {
		return nil, fault.Invalid.New("name the items to apply")
	}
	items := make([]proposal.Item, len(decisions))
	for i, decision := range decisions {
		item, err := p.Item(decision.ID)
		switch {
		case err != nil:
			return nil, err
		case item.Revision != decision.Revision:
			return nil, revisionChanged(item, decision.Revision)
		case item.State == proposal.Pending && !item.Ready():
			return nil, unready(item.Shown)
		case item.Alone() && len(decisions) > 1:
			return nil, ErrAlone.New("%s must be acknowledged and applied by itself", item.Title)
		case item.Impact == catalog.Critical && item.State == proposal.Pending && time.Since(caller.Pass.AuthenticatedAt.Time) > freshSignIn:
			return nil, ErrReauthenticate.New("%s is critical; prove who you are again first", item.Title)
		}
		items[i] = item
	}
	return items, nil
}

// apply sends one item. Where no person has decided on it, authorise must agree, in the attempt's own transaction.
func (g *Gate) apply(ctx context.Context, caller identity.Caller, seen proposal.Item, authorise func(*audit.Tx, *proposal.Item) error) error {
	// Held from the re-read to the outcome, so that two items cannot both find one record unchanged.
	defer g.records.lock(cmp.Or(seen.Private.RecordKey, seen.ID))()
	defer g.log.Expect()()
	for {
		if err := g.attempt(ctx, caller, seen, authorise); !errors.Is(err, errOvertaken) {
			return err
		}
	}
}

func (g *Gate) attempt(ctx context.Context, caller identity.Caller, seen proposal.Item, authorise func(*audit.Tx, *proposal.Item) error) error {
	unchanged, err := g.awaitRecord(ctx, seen)
	if err != nil {
		return err
	}
	item, err := g.proposals.Item(ctx, seen.ID)
	if err != nil || item.State != proposal.Pending || item.Revision != seen.Revision {
		return err
	}
	if time.Now().After(item.ExpiresAt.Time) {
		return g.expire(ctx, item)
	}
	if err := g.checkOrder(ctx, item); err != nil {
		return err
	}
	call, now, err := g.recheck(ctx, caller, item)
	var files map[string]adapter.File
	if err == nil && item.Private.Form != nil {
		files, err = g.Forms.Release(ctx, item)
	}
	if err != nil && showsNoChange(err) {
		return err
	} else if err != nil {
		return g.move(ctx, caller.Actor(), "item.stale", item, stale(item, err))
	}

	attempt := item
	attempt.State, attempt.Private.Node = proposal.Executing, g.db.Node()
	err = g.log.WriteShared(ctx, caller.Actor(), func(tx *audit.Tx) error {
		if err := unchanged(tx); err != nil {
			return err
		}
		if authorise != nil {
			if err := authorise(tx, &attempt); err != nil {
				return err
			}
		}
		attempt.Private.Due = tx.Now.Later(call.connection.Timeout() + deadlineGrace)
		return g.moveIn(ctx, tx, "item.apply", item, &attempt)
	})
	if err != nil {
		return err
	}
	call.attempt = &adapter.Attempt{Key: attemptKey(item), Proposal: item.Private.ProposalID, Item: item.ID,
		Revision: item.Revision, Way: WayOf(attempt), Rule: attempt.Rule, Form: formContext(item), RecordVersion: now.version}
	call.arguments, call.heard = now.carrying(call, call.attempt), &adapter.Heard{}
	withFiles(call.arguments, files)
	reply, err := call.send(ctx)
	return g.conclude(ctx, call, now, attempt, g.outcome(call, now.secrets, attempt, reply, err))
}

// attemptKey differs between revisions, because a system may replay an answer without comparing the input.
func attemptKey(item proposal.Item) string { return fmt.Sprintf("%s.%d", item.ID, item.Revision) }

// showsNoChange reports whether a re-check merely could not be made.
func showsNoChange(err error) bool {
	return errors.Is(err, ErrSystemFailed) || errors.Is(err, ErrSystemRefused) || errors.Is(err, ErrWithheld) ||
		errors.Is(err, db.ErrCutOff) ||
		errors.Is(fault.Public(err), fault.Internal)
}

// recheck makes the item's plan again from its stored input, and fails unless nothing has changed.
func (g *Gate) recheck(ctx context.Context, caller identity.Caller, item proposal.Item) (*admitted, *plan, error) {
	call, err := g.readmit(caller, item, item.Input)
	if err != nil {
		return nil, nil, err
	}
	if call.capability.Version != item.Private.CapabilityVersion {
		return nil, nil, capabilityChanged(item)
	}
	now, err := g.plan(ctx, call, item.Private.ProposalID)
	if err == nil && item.Private.Form != nil {
		g.tieToForm(now, item.Private.Form)
	}
	switch {
	case err != nil:
		return nil, nil, err
	case now.Fingerprint != item.Private.Fingerprint:
		return nil, nil, ErrAccountChanged.New("your identity on %s is not the one that this was proposed with", item.Connection)
	case !now.sameAs(item):
		return nil, nil, ErrRecordChanged.New("the record has changed since it was shown")
	case !now.Ready():
		return nil, nil, unready(now.Shown)
	}
	// The re-read may have taken long enough for policy to change.
	if err = g.db.Current(ctx, db.Lease); err == nil {
		_, err = g.permit(g.catalog.Now(), caller, item.Capability)
	}
	return call, now, err
}
