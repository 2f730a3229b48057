package gate

import (
	"cmp"
	"context"
	"errors"
	"regexp"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/sieve"
)

// maskAsValue finds the mask as a JSON string, also in JSON inside text.
var maskAsValue = regexp.MustCompile(`"` + regexp.QuoteMeta(sieve.Mask) + `\\*"`)

// plan is a write as it would be shown now.
type plan struct {
	proposal.Shown
	proposal.Binding
	// secrets are the redacted values in the input and the record, which a receipt must not quote.
	secrets []string
	// version is the record's, in the clear, if the system gives one.
	version string
	// picks is the argument that names the record of a dry-run.
	picks string
	form  *proposal.Form
	// record is the target, unredacted, and arguments are the input with all that is merged into it.
	record, arguments map[string]any
}

// plan previews a write. It runs when the write is proposed, and again just before
// it is sent: the two must agree.
func (g *Gate) plan(ctx context.Context, call *admitted, reference string) (*plan, error) {
	if call.capability.Review.Risk != adapter.Write {
		return nil, ErrCapabilityChanged.New("%s is no longer a write", call.capability.Code)
	}
	input, capability, review := exact.Encode(call.arguments), call.capability, &call.capability.Review
	p := &plan{
		Capability: capability.Code, Title: capability.Title(), Connection: call.connection.Name,
		Kind: review.Kind, Impact: review.Impact, Input: input, CanLookUp: review.Recovery != nil,
		Target: []proposal.Field{}, Changes: []proposal.Change{}, Record: []proposal.Field{}, Consequences: []string{},
		Card: review.Card, Confirm: review.Confirm, Asks: call.asks(),
		CapabilityVersion: capability.Version, Redacted: call.secret.Names(), Language: call.as.Language,
		Fingerprint: g.keys.Digest("input", capability.Connection, cmp.Or(capability.Definition.Operation, capability.Code), string(input)),
		secrets:     call.secret.Values(call.arguments),
	}
	// A model that copies a record it has read would overwrite what it could not see.
	if maskAsValue.Match(input) {
		return nil, catalog.ErrArguments.New("%s stands for a hidden value and cannot be written; leave that field out", sieve.Mask)
	}
	if review.Confirm != "" {
		p.Consequences = []string{review.Confirm}
	}
	record, changes, err := g.foresee(ctx, call, reference, p)
	// What the member has yet to give may be just what is missed. It is all checked again once they have.
	incomplete := errors.Is(err, catalog.ErrArguments) && p.waits() || errors.Is(err, ErrNoRecord) && call.unresolved != nil
	if err != nil && !incomplete {
		return nil, err
	}
	p.compare(call, record)
	p.overlay(changes)
	if p.grade(call); incomplete {
		return p, nil
	}
	return p, p.safeguard(call, record)
}

// foresee learns what it can of a write from its system: the target as it is now, by
// the reviewer's preview read or the system's own dry-run, and the changes that the latter tells of.
func (g *Gate) foresee(ctx context.Context, call *admitted, reference string, p *plan) (record map[string]any, changes []adapter.Change, err error) {
	if err := call.Call.Check(call.arguments); err != nil {
		return nil, nil, catalog.ErrArguments.New("%v", err)
	}
	if call.capability.Review.Preview != nil {
		if record, err = g.preview(ctx, call, reference, p); err != nil {
			return nil, nil, err
		}
	}
	runner, ok := call.Call.(adapter.DryRunner)
	if !ok {
		return record, nil, nil
	}
	run, err := g.dryRun(ctx, call, runner, reference)
	if err != nil {
		return nil, nil, err
	}
	if base := g.adopt(call, run, p); base != nil {
		record = base
	}
	return record, run.Changes, nil
}
