package gate

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/traffic"
	"github.com/countersign/countersign/internal/telemetry"
)

const (
	// renewAhead keeps a token from running out on its way, which would fail a write.
	renewAhead = 30 * time.Second
	// renewTimeout and the wait for a turn stay within deadlineGrace.
	renewTimeout = 15 * time.Second
)

var errSignedOut = errors.New("the member's credential can no longer be renewed")

// clientCall is something asked of a connection's client.
type clientCall func(ctx context.Context, as adapter.Member) error

func (a *admitted) reach(ctx context.Context, write bool, ask clientCall) error {
	err := a.gate.reach(ctx, a.connection, a.as, write, ask)
	if err != nil && failureOf(err).Cause != nil {
		a.gate.logger.WarnContext(ctx, "call failed", "capability", a.capability.Code, "cause", failureOf(err).Cause)
	}
	return err
}

// reach runs a request in its turn, unless the system is down. It is the one way to a client.
func (g *Gate) reach(ctx context.Context, connection *catalog.Connection, as adapter.Member, write bool, ask clientCall) (err error) {
	kind := "read"
	if write {
		kind = "write"
	}
	ctx, timing := telemetry.Call.Start(ctx, connection.Code, kind)
	defer func() { timing.End(callOutcome(err)) }()
	guard := connection.Live()
	if err := guard.Enter(ctx); err != nil {
		return &adapter.Error{Message: err.Error(), NotDone: true, Cause: err}
	}
	defer guard.Leave()
	return g.reachNow(ctx, connection, as, write, ask)
}

// reachNow runs a request with a fresh credential. If that is refused it is
// renewed, and a read is tried once more. A write is not.
func (g *Gate) reachNow(ctx context.Context, connection *catalog.Connection, as adapter.Member, write bool, ask clientCall) (err error) {
	defer func() {
		if ctx.Err() == nil {
			connection.Live().Report(failureOf(err).Unavailable)
		}
	}()
	try := func(as adapter.Member) error {
		ctx, cancel := context.WithTimeout(ctx, connection.Timeout())
		defer cancel()
		return ask(ctx, as)
	}
	if !connection.AuthType().Renews || connection.Auth.PerMember && as.Credential.Secret == "" {
		return try(as)
	}
	used, err := g.fresh(ctx, connection, as, "")
	if err != nil {
		return err
	}
	if err = try(used); !failureOf(err).Unauthorised {
		return err
	}
	renewed, renewErr := g.fresh(ctx, connection, as, used.Credential.Secret)
	switch {
	case write && (renewErr == nil || !failureOf(err).NotDone):
		return err
	case renewErr != nil:
		return renewErr
	}
	return try(renewed)
}

func callOutcome(err error) string {
	switch {
	case err == nil:
		return telemetry.OK
	case errors.Is(err, traffic.ErrBusy) || errors.Is(err, traffic.ErrPaused):
		return "held_back"
	case failureOf(err).Unavailable:
		return "unavailable"
	case failureOf(err).NotDone:
		return "refused"
	}
	return "failed"
}

func failureOf(err error) adapter.Error {
	if failure, ok := errors.AsType[*adapter.Error](err); ok {
		return *failure
	}
	return adapter.Error{Message: "the call to the business system failed", Cause: err}
}

// fresh returns the member with a token that will last, and is not the refused one. Its errors are NotDone.
func (g *Gate) fresh(ctx context.Context, connection *catalog.Connection, as adapter.Member, refused string) (adapter.Member, error) {
	lasts := func(token adapter.Credential) bool {
		return token.Secret != "" && token.Secret != refused && (token.Expires.IsZero() || time.Until(token.Expires) > renewAhead)
	}
	holder, held := "", func() (token adapter.Credential) {
		if renewed := connection.Live().Token.Load(); renewed != nil {
			token = *renewed
		}
		return token
	}
	if connection.Auth.PerMember {
		holder, held = as.ID, func() adapter.Credential {
			token, _ := g.members.Member(as.ID).Credential(connection.Code, connection.Origin())
			return token
		}
	}
	token := held()
	if !lasts(token) {
		// A rotated refresh token would be lost if the caller's leaving cut this short.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewTimeout)
		defer cancel()
		defer g.renewals.lock(connection.Code + " " + holder)()
		release, err := g.holdRenewal(ctx, connection.Code, holder)
		if err != nil {
			return as, &adapter.Error{Message: "your sign-in to " + connection.Name + " could not be renewed just now", NotDone: true, Cause: err}
		}
		defer release()
		if token = held(); !lasts(token) {
			if token, err = g.renew(ctx, connection, as, token); err != nil {
				failure := failureOf(err)
				return as, &adapter.Error{Message: failure.Message, NotDone: true, Unavailable: failure.Unavailable, Cause: cmp.Or(failure.Cause, err)}
			}
		}
	}
	as.Credential = token
	return as, nil
}

// holdRenewal keeps another node from spending a member's refresh token at the same time, and brings in what it has stored.
func (g *Gate) holdRenewal(ctx context.Context, connection, memberID string) (release func(), err error) {
	if memberID == "" { // each node gets its own token for a shared credential
		return func() {}, nil
	}
	if release, err = g.db.Lock(ctx, "renewing "+connection+" "+memberID); err == nil {
		if err = g.db.Current(ctx, 0); err != nil {
			release()
		}
	}
	return release, err
}

func (g *Gate) renew(ctx context.Context, connection *catalog.Connection, as adapter.Member, old adapter.Credential) (adapter.Credential, error) {
	client, _ := connection.Client() // a broken one has admitted no call
	renewer := client.(adapter.Renewer)
	if !connection.Auth.PerMember {
		token, err := renewer.Renew(ctx, as)
		if err == nil {
			connection.Live().Token.Store(&token)
		}
		return token, err
	}
	signedOut := &adapter.Error{Message: "your sign-in to " + connection.Name + " has ended; connect it again under your account", Cause: errSignedOut}
	if as.Credential = old; old.Secret == "" {
		return old, signedOut
	}
	token, err := renewer.Renew(ctx, as)
	if failureOf(err).Unauthorised {
		token, err = adapter.Credential{}, signedOut
	} else if err != nil {
		return token, err
	}
	ctx = context.WithoutCancel(ctx)
	return token, cmp.Or(g.log.Configure(ctx, audit.Server, func(tx *audit.Tx) error {
		return g.members.RenewCredential(ctx, tx, as.ID, connection.Code, old, token)
	}), err)
}
