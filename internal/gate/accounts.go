package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

const rosterTimeout = 10 * time.Minute

// accountKeeper is a client whose system has the organisation's accounts.
type accountKeeper interface {
	// Provider describes it as a place to sign in, and says whether anyone may.
	Provider() (identity.Provider, bool)
	// Lists reports whether Roster can be asked.
	Lists() bool
	Roster(ctx context.Context, withRoles bool) (identity.Roster, error)
}

// SignInProviders lists the connections by which members can sign in.
func (g *Gate) SignInProviders() (providers []identity.Provider) {
	for _, connection := range g.catalog.Now().Connections() {
		if keeper := keeperOf(connection); keeper != nil {
			if provider, on := g.providerOf(connection, keeper); on {
				providers = append(providers, provider)
			}
		}
	}
	return providers
}

func keeperOf(connection *catalog.Connection) accountKeeper {
	client, _ := connection.Client() // a broken one keeps nothing
	keeper, _ := client.(accountKeeper)
	return keeper
}

func (g *Gate) providerOf(connection *catalog.Connection, keeper accountKeeper) (identity.Provider, bool) {
	provider, on := keeper.Provider()
	provider.Code, provider.Name, provider.Origin = connection.Code, connection.Name, connection.Origin()
	provider.Verifier = gatedVerifier{g, connection, provider.Verifier}
	return provider, on
}

type gatedVerifier struct {
	gate       *Gate
	connection *catalog.Connection
	inner      identity.Verifier
}

// Verify answers someone who has not signed in, so it shows no cause.
func (v gatedVerifier) Verify(ctx context.Context, proof identity.Proof) (account identity.Account, err error) {
	err = v.gate.reach(ctx, v.connection, adapter.Member{}, false, func(ctx context.Context, _ adapter.Member) error {
		account, err = v.inner.Verify(ctx, proof)
		return err
	})
	if err == nil || errors.Is(err, identity.ErrWrongPassword) {
		return account, err
	}
	failure := failureOf(err)
	v.gate.logger.Warn("signing in failed", "connection", v.connection.Code, "problem", failure.Message, "cause", failure.Cause)
	return account, ErrSystemFailed.New("%s", failure.Message).With("connection", v.connection.Name)
}

// SyncMembers brings the members into line with a connection's users: joiners, names, roles, managers and leavers.
func (g *Gate) SyncMembers(ctx context.Context, actor audit.Actor, code string) (identity.Synced, error) {
	return g.syncMembers(ctx, actor, code, true)
}

// syncMembers, unless it is to be full, passes over joiners and roles, and is on record only if it changes something.
func (g *Gate) syncMembers(ctx context.Context, actor audit.Actor, code string, full bool) (synced identity.Synced, err error) {
	connection, _, err := g.client(code)
	if err != nil {
		return synced, err
	}
	keeper, entry := keeperOf(connection), audit.Entry{Action: "member.sync", Subject: code}
	if keeper == nil || !keeper.Lists() {
		return synced, fault.Invalid.New("%s has no account for syncing members", connection.Name)
	}
	// A roster takes a request for each person, so the time-out of one call does not fit it.
	listing, cancel := context.WithTimeout(ctx, rosterTimeout)
	defer cancel()
	var roster identity.Roster
	if err := g.reach(ctx, connection, adapter.Member{}, false, func(context.Context, adapter.Member) error {
		roster, err = keeper.Roster(listing, full)
		return err
	}); err != nil && full {
		return synced, g.log.Refuse(actor, entry, forAdministrator(connection, err))
	} else if err != nil {
		return synced, forAdministrator(connection, err)
	}
	roster.KnownOnly = !full
	provider, _ := g.providerOf(connection, keeper)
	err = g.log.Configure(ctx, actor, func(tx *audit.Tx) error {
		if g.catalog.Now().Connection(code) != connection {
			return fault.Conflict.New("the connection changed while its members were being read; try again")
		}
		synced, err = g.members.Sync(ctx, tx, provider, roster)
		entry.Detail = map[string]int{"listed": len(roster.Accounts), "added": len(synced.Added), "updated": len(synced.Updated), "left": len(synced.Left)}
		if full || len(synced.Updated)+len(synced.Left) > 0 {
			tx.Record(entry)
		}
		return err
	})
	return synced, err
}

// SyncAllMembers syncs each connection that has an account for it.
func (g *Gate) SyncAllMembers(ctx context.Context) error { return g.syncEach(ctx, true) }

// FollowLeavers is the part of [Gate.SyncAllMembers] that cannot wait, and is cheap enough to run often.
func (g *Gate) FollowLeavers(ctx context.Context) error { return g.syncEach(ctx, false) }

func (g *Gate) syncEach(ctx context.Context, full bool) (err error) {
	for _, connection := range g.catalog.Now().Connections() {
		if keeper := keeperOf(connection); keeper != nil && keeper.Lists() {
			if _, failed := g.syncMembers(ctx, audit.Server, connection.Code, full); failed != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", connection.Code, failed))
			}
		}
	}
	return err
}
