package gate

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/policy"
	"github.com/countersign/countersign/internal/gate/sieve"
	"github.com/countersign/countersign/internal/identity"
)

// ErrMisconfigured means that a published capability cannot be used as it is set up.
var ErrMisconfigured = fault.Define("misconfigured", http.StatusConflict)

// admitted is a call that policy allows, with valid and complete arguments.
// Only [Gate.admit] makes one, and only one can be sent.
type admitted struct {
	*catalog.Compiled
	gate       *Gate
	snapshot   *catalog.Snapshot
	capability *catalog.Capability
	connection *catalog.Connection
	caller     identity.Caller
	as         adapter.Member
	// owners are the identities that the scope is kept to, sorted.
	owners    []string
	arguments map[string]any
	// secret masks the redacted fields of the capability and of its preview.
	secret *sieve.Redaction
	// unresolved are the references whose names do not say which record is meant.
	unresolved []adapter.Issue
	// attempt is set once a write is committed to be sent.
	attempt *adapter.Attempt
	// heard, unless it is nil, takes what the adapter learns beside the result.
	heard *adapter.Heard
	// reshaped is set if a read's result is for its caller, and has a declared shape.
	// nextPage then holds the arguments that get the page after it.
	reshaped bool
	nextPage map[string]any
}

// admitNamed admits a call that its caller named, for whom a hidden capability does not exist.
func (g *Gate) admitNamed(snapshot *catalog.Snapshot, caller identity.Caller, request Request) (*admitted, error) {
	if capability := snapshot.Capability(request.Capability); capability != nil && capability.Review.Hidden && !request.fromForm {
		return nil, noCapability(request.Capability)
	}
	return g.admit(snapshot, caller, request.Capability, request.Arguments)
}

func noCapability(code string) error {
	return fault.NotFound.New("there is no capability %.100q", code)
}

func (g *Gate) admit(snapshot *catalog.Snapshot, caller identity.Caller, code string, arguments json.RawMessage) (*admitted, error) {
	call, err := g.permit(snapshot, caller, code)
	if err != nil {
		return nil, err
	}
	if err := call.take(arguments); err != nil {
		return nil, err
	}
	return call, nil
}

// take completes and validates the arguments of a call that is permitted.
func (a *admitted) take(arguments json.RawMessage) (err error) {
	if a.arguments, err = decodeArguments(arguments, a.snapshot.Settings.Limits.InputBytes); err != nil {
		return err
	}
	return a.Input.Complete(a.arguments, a.owners, a.secret)
}

// permit asks policy about the member as they are now, not as they were when a long turn began.
func (g *Gate) permit(snapshot *catalog.Snapshot, caller identity.Caller, code string) (*admitted, error) {
	if caller.Pass.Kind == identity.Admin {
		return nil, fault.Forbidden.New("an admin token cannot act as a member")
	}
	capability := snapshot.Capability(code)
	if capability == nil {
		return nil, noCapability(code)
	}
	caller.Member = g.members.Member(caller.Member.ID)
	facts, as := g.facts(snapshot, caller.Member, capability)
	as.Language = caller.Language
	if facts.Pass = caller.Pass; caller.Member.Test {
		facts.Tester = g.members.Member(caller.TesterID)
		// A system that keeps its records by role must not show an administrator those of a role that they lack.
		as.Roles = slices.DeleteFunc(slices.Clone(as.Roles), func(role string) bool { return facts.Tester == nil || !facts.Tester.HasRole(role) })
	}
	if err := policy.Decide(facts); err != nil {
		return nil, err
	}
	compiled, err := capability.Compiled()
	if err != nil {
		return nil, ErrMisconfigured.New("%s cannot be called as it is set up; an administrator must review it", code).Because(err)
	}
	return &admitted{Compiled: compiled, gate: g, snapshot: snapshot, capability: capability, connection: facts.Connection,
		caller: caller, as: as, owners: g.owners(caller.Member, capability),
		secret: secretOf(snapshot, capability)}, nil
}

func (g *Gate) owners(member *identity.Member, capability *catalog.Capability) (owners []string) {
	scope, team := capability.Review.Scope, []*identity.Member{member}
	if scope.Kind == catalog.ScopeAll {
		return nil
	}
	if scope.Kind == catalog.ScopeTeam {
		team = g.members.Team(member)
	}
	for _, m := range team {
		if id := m.Identity(capability.Connection, scope.Attribute); id != "" {
			owners = append(owners, id)
		}
	}
	slices.Sort(owners)
	return slices.Compact(owners)
}

func (g *Gate) facts(snapshot *catalog.Snapshot, member *identity.Member, capability *catalog.Capability) (policy.Facts, adapter.Member) {
	connection := snapshot.Connection(capability.Connection)
	as, hasCredential := connection.As(member)
	return policy.Facts{Member: member, Capability: capability, Connection: connection, Settings: &snapshot.Settings,
		Roles: g.catalog.Roles(capability), Scoped: snapshot.Scoped(capability), HasCredential: hasCredential}, as
}

// secretOf returns what to mask in a capability's arguments, receipts and errors.
// A write hides what its preview hides, even if its own reviewer forgot.
func secretOf(snapshot *catalog.Snapshot, capability *catalog.Capability) *sieve.Redaction {
	if capability == nil {
		return nil
	}
	if preview := capability.Review.Preview; preview != nil {
		if read := snapshot.Capability(preview.Read); read != nil {
			return sieve.ByName(capability.Secret().Names(), read.Secret().Names())
		}
	}
	return capability.Secret()
}

func decodeArguments(text json.RawMessage, limit int) (map[string]any, error) {
	if len(text) > limit {
		return nil, fault.TooLarge.New("the arguments are larger than the limit of %d bytes (inputBytes)", limit)
	}
	if len(text) == 0 || string(text) == "null" {
		return map[string]any{}, nil
	}
	value, err := exact.Decode(text)
	if err != nil {
		return nil, catalog.ErrArguments.New("the arguments are not one JSON object: %.200s", err)
	}
	arguments, ok := value.(map[string]any)
	if !ok {
		return nil, catalog.ErrArguments.New("the arguments are not one JSON object")
	}
	return arguments, nil
}

// send is the one place where a capability runs.
func (a *admitted) send(ctx context.Context) (reply json.RawMessage, err error) {
	write := a.capability.Review.Risk != adapter.Read
	err = a.reach(ctx, write, func(ctx context.Context, as adapter.Member) error {
		reply, err = a.Call.Do(ctx, adapter.Request{Member: as, Arguments: a.arguments, Write: write, Attempt: a.attempt, Heard: a.heard})
		return err
	})
	return reply, err
}
