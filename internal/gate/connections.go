package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/policy"
	"github.com/countersign/countersign/internal/identity"
)

// TestConnection reports whether a business system answers the caller, with what
// its adapter has to say. It reads no data. It is tried even while the connection
// is paused, and ends the pause if it succeeds.
func (g *Gate) TestConnection(ctx context.Context, caller identity.Caller, code string) (found string, err error) {
	return g.test(ctx, caller.Actor(), code, func(connection *catalog.Connection) adapter.Member { return administering(connection, caller) })
}

// TestAsNobody is [Gate.TestConnection] for the server's command line, which has no member's credential.
func (g *Gate) TestAsNobody(ctx context.Context, actor audit.Actor, code string) (found string, err error) {
	return g.test(ctx, actor, code, (*catalog.Connection).AsNobody)
}

func (g *Gate) test(ctx context.Context, actor audit.Actor, code string, as func(*catalog.Connection) adapter.Member) (found string, err error) {
	connection, client, err := g.client(code)
	if err != nil {
		return "", err
	}
	entry := audit.Entry{Actor: actor, Action: "connection.test", Subject: code}
	// Without a credential, the address can still be tested.
	err = g.reachNow(ctx, connection, as(connection), false, func(ctx context.Context, as adapter.Member) error {
		found, err = client.Test(ctx, as)
		return err
	})
	if err != nil {
		return "", g.log.Refuse(actor, entry, forAdministrator(connection, err))
	}
	return found, g.log.Append(entry)
}

// Sync registers a connection's presets, or what its server offers the caller. They wait for review.
func (g *Gate) Sync(ctx context.Context, caller identity.Caller, code string) (synced catalog.Synced, err error) {
	connection, _, err := g.client(code)
	if err != nil {
		return synced, err
	}
	operations, err := g.operations(ctx, connection, administering(connection, caller))
	if err != nil {
		return synced, g.log.Refuse(caller.Actor(), audit.Entry{Action: "connection.import", Subject: code}, err)
	}
	err = g.editListed(ctx, caller.Actor(), connection, func(e *catalog.Editor) error {
		synced, err = e.Sync(code, operations)
		return err
	})
	return synced, err
}

// List asks what a connection offers, for a bundle or a schedule. It reads no data, and registers nothing.
// Where each member has their own credential it takes an administrator's, as a sync does.
func (g *Gate) List(ctx context.Context, connection *catalog.Connection) ([]adapter.Operation, error) {
	if connection.Auth.PerMember {
		for _, member := range g.members.Members() {
			if as, ok := connection.As(member); ok && !member.Disabled && member.HasRole(identity.RoleAdmin) {
				return g.operations(ctx, connection, as)
			}
		}
	}
	return g.operations(ctx, connection, connection.AsNobody())
}

func (g *Gate) operations(ctx context.Context, connection *catalog.Connection, as adapter.Member) (operations []adapter.Operation, err error) {
	client, _ := connection.Client()
	lister, lists := client.(adapter.Lister)
	list := func(ctx context.Context, as adapter.Member) error {
		operations, err = lister.Operations(ctx, as)
		return err
	}
	switch {
	case !lists:
		return nil, fault.Invalid.New("the adapter %s has no presets, and no list to sync", connection.Adapter)
	case connection.Lists == catalog.ListsPresets:
		err = list(ctx, as)
	case connection.Auth.PerMember && as.Credential.Secret == "":
		return nil, policy.ErrCredentialMissing.New("%s needs your own credential; add it under your account", connection.Name).With("connection", connection.Name)
	default:
		err = g.reach(ctx, connection, as, false, list)
	}
	if err != nil {
		return nil, forAdministrator(connection, err)
	}
	return operations, nil
}

func (g *Gate) editListed(ctx context.Context, actor audit.Actor, listed *catalog.Connection, edit func(*catalog.Editor) error) error {
	return g.log.Configure(ctx, actor, func(tx *audit.Tx) error {
		if g.catalog.Now().Connection(listed.Code) != listed {
			return fault.Conflict.New("the connection changed while it was being synced; try again")
		}
		return g.catalog.Edit(ctx, tx, edit)
	})
}

// Recheck asks each server that has something published for its definitions, and
// sends those that have changed or gone back to review. It adds nothing.
func (g *Gate) Recheck(ctx context.Context) (err error) {
	snapshot := g.catalog.Now()
	for _, connection := range snapshot.Connections() {
		if connection.Lists != catalog.ListsServer || !slices.ContainsFunc(snapshot.Capabilities(), func(c *catalog.Capability) bool {
			return c.Connection == connection.Code && c.Status == catalog.Published
		}) {
			continue
		}
		operations, failed := g.List(ctx, connection)
		if failed == nil {
			failed = g.editListed(ctx, audit.Server, connection, func(e *catalog.Editor) error { return e.Hold(connection.Code, operations) })
		}
		if failed != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", connection.Code, failed))
		}
	}
	return err
}

func (g *Gate) client(code string) (*catalog.Connection, adapter.Client, error) {
	connection := g.catalog.Now().Connection(code)
	if connection == nil {
		return nil, nil, fault.NotFound.New("there is no connection %q", code)
	}
	client, err := connection.Client()
	return connection, client, err
}

// administering keeps a member's own credential from their admin token.
func administering(connection *catalog.Connection, caller identity.Caller) (as adapter.Member) {
	if caller.InPerson() || !connection.Auth.PerMember {
		as, _ = connection.As(caller.Member)
	}
	return as
}

// forAdministrator shows a failure with its cause, which may name an address.
func forAdministrator(connection *catalog.Connection, err error) error {
	if _, told := errors.AsType[*adapter.Error](err); !told && errors.Is(err, fault.Invalid) {
		return err
	}
	failure := failureOf(err)
	message := failure.Message
	if errors.Is(err, errSignedOut) {
		return policy.ErrCredentialMissing.New("%s", message).With("connection", connection.Name)
	}
	if cause := failure.Cause; cause != nil && !strings.Contains(message, cause.Error()) {
		message += ": " + cause.Error()
	}
	reply, _ := exact.Decode(failure.Reply) // most failures have none
	said := fmt.Sprintf("%.*s", maxSystemsWords, strings.Join(messagesIn(reply), "; "))
	return ErrSystemFailed.New("%s", message).With("reply", said).With("connection", connection.Name)
}
