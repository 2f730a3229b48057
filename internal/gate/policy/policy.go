// Package policy decides whether a member may use a capability. It is a pure
// function of the facts that it is given, and every rule in it can only refuse.
package policy

import (
	"net/http"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

// The refusals.
var (
	ErrNotPublished      = fault.Define("not_published", http.StatusForbidden)
	ErrFunds             = fault.Define("funds_refused", http.StatusForbidden)
	ErrApproval          = fault.Define("approval_refused", http.StatusForbidden)
	ErrRole              = fault.Define("role_required", http.StatusForbidden)
	ErrWritesStopped     = fault.Define("writes_stopped", http.StatusForbidden)
	ErrAdoption          = fault.Define("adoption_level", http.StatusForbidden)
	ErrUnscoped          = fault.Define("unscoped_write", http.StatusForbidden)
	ErrIdentityMissing   = fault.Define("identity_missing", http.StatusForbidden)
	ErrCredentialMissing = fault.Define("credential_missing", http.StatusForbidden)
	ErrBeyondTester      = fault.Define("beyond_tester", http.StatusForbidden)
)

// Facts is all that a decision rests on.
type Facts struct {
	Member     *identity.Member
	Capability *catalog.Capability
	Connection *catalog.Connection
	Settings   *catalog.Settings
	// Roles are the capability's own, or else those of its agents.
	Roles []string
	// Scoped says whether something keeps a write to the scope that it declares.
	Scoped bool
	// HasCredential is false if the connection needs the member's own and they have given none.
	HasCredential bool
	// Pass is what the caller came with.
	Pass identity.Pass
	// Tester is the administrator on whose behalf a test member calls.
	Tester *identity.Member
}

// Offered reports whether the member is shown the capability. They may still be refused it.
func Offered(f Facts) bool {
	return f.Capability.Status == catalog.Published && !f.Capability.Review.Hidden && admitted(f)
}

func admitted(f Facts) bool {
	return !f.Member.Disabled && f.Member.Admitted(f.Connection.Roles) && f.Member.Admitted(f.Roles)
}

// Decide returns nil, or the refusal.
func Decide(f Facts) error {
	code, review := f.Capability.Code, &f.Capability.Review
	switch {
	case f.Capability.Status != catalog.Published:
		return ErrNotPublished.New("%s is not published", code)
	case review.Risk == adapter.Funds:
		return leftToMember(ErrFunds, "moves money", f)
	case review.Risk == adapter.Approval:
		return leftToMember(ErrApproval, "approves or rejects something", f)
	case !admitted(f):
		return ErrRole.New("your roles do not include %s", code)
	}
	if review.Risk != adapter.Read {
		if err := decideWrite(f); err != nil {
			return err
		}
	}
	system := f.Connection
	switch {
	case review.Scope.Kind != catalog.ScopeAll && f.Member.Identity(system.Code, review.Scope.Attribute) == "",
		system.NeedsIdentity() && f.Member.Identity(system.Code, "") == "":
		return ErrIdentityMissing.New("you have no identity on %s; ask an administrator to add it", system.Name).
			With("connection", system.Name)
	case !f.HasCredential:
		return ErrCredentialMissing.New("%s needs your own credential; add it under your account", system.Name).
			With("connection", system.Name)
	case f.Member.Test && !testerMaySee(f):
		return ErrBeyondTester.New("%s is not kept to the test member's records, so a test may read it only if the administrator's own roles include it", code)
	}
	return nil
}

// testerMaySee keeps a test member's roles from showing an administrator other
// people's records. A write reads nothing but its preview, which is decided by itself.
func testerMaySee(f Facts) bool {
	if review := &f.Capability.Review; review.Risk != adapter.Read || review.Scope.Kind != catalog.ScopeAll || f.Connection.Auth.PerMember {
		return true
	}
	f.Member = f.Tester
	return f.Member != nil && admitted(f)
}

func decideWrite(f Facts) error {
	needed := catalog.AdoptConfirm
	if review := &f.Capability.Review; review.Drafted() && review.Impact == catalog.Low {
		needed = catalog.AdoptDraft
	}
	if err := f.Pass.RequireWriter(); err != nil {
		return err
	}
	if f.Settings.WritesStopped {
		return ErrWritesStopped.New("an administrator has stopped all writes")
	}
	if err := needs(needed, "this write", f); err != nil {
		return err
	}
	if !f.Scoped {
		return ErrUnscoped.New("nothing keeps %s to your own records; an administrator must review it again", f.Capability.Code)
	}
	return nil
}

func leftToMember(code *fault.Code, what string, f Facts) error {
	link, where := f.Capability.Review.Link, "in "+f.Connection.Name
	if link != "" {
		where = "at " + link
	}
	return code.New("%s %s, which the assistant never does; the member can do it themselves %s", f.Capability.Title(), what, where).
		With("link", link).With("connection", f.Connection.Name)
}
