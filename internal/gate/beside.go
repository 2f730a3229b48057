package gate

import (
	"context"

	"github.com/countersign/countersign/internal/identity"
)

// What follows is for work beside the gate, which calls no business system but keeps to its rules.

// Permits returns the refusal that policy would give a call of a capability, or nil.
func (g *Gate) Permits(caller identity.Caller, code string) error {
	_, err := g.permit(g.catalog.Now(), caller, code)
	return err
}

// SpendRate counts one request against the caller's calls per minute.
func (g *Gate) SpendRate(ctx context.Context, caller identity.Caller) error {
	return g.spendRate(ctx, caller, Request{}.note(caller), g.catalog.Now().Settings.Limits.CallsPerMinute)
}
