package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"database/sql"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/outbound"
)

const (
	// AuthorisedPage is where a system sends a member back to.
	AuthorisedPage = "/account/authorised"
	// authorisationLife is how long a member may take over a system's consent page.
	authorisationLife = 10 * time.Minute
)

// ErrAuthorisation means that a member came back from an authorisation that this sign-in had not begun, or too late.
var ErrAuthorisation = fault.Define("authorisation_expired", http.StatusConflict)

// authorisation is a member's visit to a system's consent page. They have one at a time.
type authorisation struct {
	// Origin is what the connection's credentials were bound to when it began.
	Connection, Origin string
	Pass, State, Memo  string
	Expires            time.Time
}

func authorisationPlace(memberID string) string { return "authorisation/" + memberID }

// SetCredential stores what a member typed for a connection or, if its
// credentials are renewed, the token that the system gives for it.
func (g *Gate) SetCredential(ctx context.Context, caller identity.Caller, code string, typed adapter.Credential) error {
	connection, client, err := g.ownConnection(ctx, caller, code)
	if err != nil {
		return err
	}
	if err := connection.CheckCredential(typed); err != nil {
		return err
	}
	return g.obtain(ctx, caller, connection, func(ctx context.Context, as adapter.Member) (adapter.Credential, error) {
		if as.Credential = typed; !connection.AuthType().Renews {
			return typed, nil
		}
		return client.(adapter.Renewer).Renew(ctx, as)
	})
}

// Authorise returns the page on which a member lets Countersign act for them on a connection.
func (g *Gate) Authorise(ctx context.Context, caller identity.Caller, code string) (address string, err error) {
	connection, client, err := g.ownConnection(ctx, caller, code)
	if err != nil {
		return "", err
	}
	if !connection.AuthType().Browser {
		return "", fault.Invalid.New("%s takes a token or password, and has no page to sign in on", connection.Name)
	}
	begun := &authorisation{Connection: code, Origin: connection.Origin(), Pass: caller.Pass.ID, State: rand.Text(), Expires: time.Now().Add(authorisationLife)}
	ctx, cancel := context.WithTimeout(ctx, connection.Timeout())
	defer cancel()
	if address, begun.Memo, err = client.(adapter.Authoriser).Authorise(ctx, g.publicURL+AuthorisedPage, begun.State); err == nil {
		_, err = outbound.ParseURL(address) // a server may have named it, and a browser will follow it
	}
	if err != nil {
		return "", g.refuseCredential(caller, connection, err)
	}
	return address, g.db.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO authorisations (member_id, content) VALUES ($1, $2) ON CONFLICT (member_id) DO UPDATE SET content = $2`,
			caller.Member.ID, g.keys.Seal(authorisationPlace(caller.Member.ID), begun))
		return err
	})
}

// endAuthorisation returns the one that the caller began with a state, once, or else an empty one.
func (g *Gate) endAuthorisation(ctx context.Context, caller identity.Caller, state string) (begun authorisation, err error) {
	err = g.db.Write(ctx, func(tx *db.Tx) (err error) {
		begun, err = db.Sealed[authorisation](g.keys, authorisationPlace)(tx.QueryRowContext(ctx,
			`DELETE FROM authorisations WHERE member_id = $1 RETURNING member_id, content`, caller.Member.ID))
		if err == nil && (begun.Pass != caller.Pass.ID || subtle.ConstantTimeCompare([]byte(begun.State), []byte(state)) != 1) {
			return sql.ErrNoRows // and it stays, so that a stray link does not end it
		}
		return err
	})
	if errors.Is(err, sql.ErrNoRows) {
		return authorisation{}, nil
	}
	return begun, err
}

// Authorised ends an authorisation with the query that the member came back with, and returns its connection.
func (g *Gate) Authorised(ctx context.Context, caller identity.Caller, answer url.Values) (*catalog.Connection, error) {
	begun, err := g.endAuthorisation(ctx, caller, answer.Get("state"))
	if err != nil {
		return nil, err
	}
	if begun.State == "" || time.Now().After(begun.Expires) || cmp.Or(g.catalog.Now().Connection(begun.Connection), &catalog.Connection{}).Origin() != begun.Origin {
		return nil, g.log.Refuse(caller.Actor(), audit.Entry{Action: "credential.set"},
			ErrAuthorisation.New("this authorisation was not begun here, or has run out; start again under your account"))
	}
	connection, client, err := g.ownConnection(ctx, caller, begun.Connection)
	if err != nil {
		return nil, err
	}
	return connection, g.obtain(ctx, caller, connection, func(ctx context.Context, _ adapter.Member) (adapter.Credential, error) {
		return client.(adapter.Authoriser).Exchange(ctx, begun.Memo, answer)
	})
}

func (g *Gate) obtain(ctx context.Context, caller identity.Caller, connection *catalog.Connection,
	from func(context.Context, adapter.Member) (adapter.Credential, error),
) error {
	as, _ := connection.As(caller.Member)
	asking, cancel := context.WithTimeout(ctx, connection.Timeout())
	defer cancel()
	credential, err := from(asking, as)
	if err != nil {
		return g.refuseCredential(caller, connection, err)
	}
	return g.log.Configure(ctx, caller.Actor(), func(tx *audit.Tx) error {
		return g.members.SetCredential(ctx, tx, caller.Member.ID, connection.Code, connection.Origin(), credential)
	})
}

func (g *Gate) refuseCredential(caller identity.Caller, connection *catalog.Connection, err error) error {
	failure, code := failureOf(err), ErrSystemRefused
	if failure.Cause != nil {
		code = ErrSystemFailed
		g.logger.Warn("signing in failed", "connection", connection.Code, "cause", failure.Cause)
	}
	return g.log.Refuse(caller.Actor(), audit.Entry{Action: "credential.set", Subject: connection.Code},
		code.New("%s", failure.Message).With("connection", connection.Name))
}

func (g *Gate) ownConnection(ctx context.Context, caller identity.Caller, code string) (*catalog.Connection, adapter.Client, error) {
	if err := caller.RequireInPerson(); err != nil {
		return nil, nil, err
	}
	if c := g.catalog.Now().Connection(code); c == nil || !c.Auth.PerMember || !caller.Member.Admitted(c.Roles) {
		return nil, nil, fault.NotFound.New("there is no connection %q that takes your own credential", code)
	}
	// Each try may reach the system, with a password that could be a guess.
	if err := g.spendRate(ctx, caller, callNote{}, g.catalog.Now().Settings.Limits.CallsPerMinute); err != nil {
		return nil, nil, err
	}
	return g.client(code)
}
