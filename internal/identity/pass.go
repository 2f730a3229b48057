package identity

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

// Kind says what a pass may do.
type Kind string

const (
	// Browser is the member in person. Nothing else can apply a proposal.
	Browser Kind = "browser"
	// Assistant is a token that reads and proposes as the member.
	Assistant Kind = "assistant"
	// Admin is a token that changes configuration and cannot act as a member.
	Admin Kind = "admin"
	// App is an app's page in the member's panel. It edits and discards its own items, and applies nothing.
	App Kind = "app"
	// passwordLink sets a password, once.
	passwordLink Kind = "link"
)

// prefixes make a leaked secret recognisable, to people and to scanners.
var prefixes = map[Kind]string{Browser: "css_", Assistant: "cst_", Admin: "csa_", passwordLink: "csl_"}

// useInterval is how exactly a token's last use is kept.
const useInterval = time.Minute

// The faults of proving who one is.
var (
	ErrUnauthenticated = fault.Define("unauthenticated", http.StatusUnauthorized)
	ErrReadOnly        = fault.Define("read_only_token", http.StatusForbidden)
	ErrBrowserOnly     = fault.Define("browser_only", http.StatusForbidden)
)

// Pass is a sign-in, a token or a one-time link. Only a hash of its secret is stored.
type Pass struct {
	ID        string  `json:"id"`
	Kind      Kind    `json:"kind" enum:"assistant,admin"`
	Name      string  `json:"name"`
	CreatedAt db.Time `json:"createdAt"`
	ExpiresAt db.Time `json:"expiresAt,omitzero"`
	UsedAt    db.Time `json:"usedAt,omitzero" doc:"Its last use, to the minute."`
	ReadOnly  bool    `json:"readOnly,omitempty" doc:"It can neither propose nor change anything."`
	OAuth     bool    `json:"oauth,omitempty" doc:"An agent that the member connected by OAuth. It works at /mcp only."`
	// AuthenticatedAt is when the member last proved who they are in this sign-in.
	AuthenticatedAt db.Time `json:"-"`
	// Provider is where the member signed in, or empty for their password here.
	Provider string `json:"-"`
	memberID string
	renewAt  db.Time
}

// Caller is a member together with the pass that they came with.
type Caller struct {
	Member *Member
	Pass   Pass
	// Door is the way in: "api", "mcp" or "chat".
	Door string
	// TesterID is the administrator on whose behalf a test member calls.
	TesterID string
	// Language is that of the screen they came from, "zh-CN" or "en", or empty if there is none.
	Language string
}

// Actor is the caller as the audit log names them.
func (c Caller) Actor() audit.Actor { return audit.Actor{MemberID: c.Member.ID, Door: c.Door} }

// Client is the id of the token that an outside program came with, or else empty.
func (c Caller) Client() string {
	if c.Pass.Name == "" { // a sign-in has none, also while it acts as the assistant
		return ""
	}
	return c.Pass.ID
}

// InPerson reports whether the caller is the member's own browser sign-in.
func (c Caller) InPerson() bool { return c.Pass.Kind == Browser }

// MayEdit reports whether the caller is the member at a screen: ours, or an app's in the panel.
func (c Caller) MayEdit() bool { return c.InPerson() || c.Pass.Kind == App }

// RequireInPerson refuses any token.
func (c Caller) RequireInPerson() error {
	if c.InPerson() {
		return nil
	}
	return ErrBrowserOnly.New("only the member can do this, from their own browser sign-in; a token cannot")
}

// RequireWriter refuses a read-only token.
func (p Pass) RequireWriter() error {
	if p.ReadOnly {
		return ErrReadOnly.New("this token can only read; the member can connect again without that limit")
	}
	return nil
}

// AsAssistant returns the caller with no more rights than an assistant token has.
func (c Caller) AsAssistant(door string) Caller {
	if c.Door != TestDoor {
		c.Door = door
	}
	if c.InPerson() {
		c.Pass.Kind = Assistant
	}
	return c
}

// Authenticate returns who holds a secret, if its pass is of one of the given kinds.
func (d *Directory) Authenticate(ctx context.Context, door, secret string, kinds ...Kind) (Caller, error) {
	pass, err := d.findPass(ctx, secret)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return Caller{}, err
	}
	if now := time.Now(); pass != nil && slices.Contains(kinds, pass.Kind) && pass.opens(door, now) {
		if member := d.Member(pass.memberID); member != nil && !member.Disabled {
			return Caller{Member: member, Pass: pass.Pass, Door: door}, d.noteUse(ctx, pass, now)
		}
	}
	return Caller{}, ErrUnauthenticated.New("the sign-in or token is missing, expired or revoked")
}

func (p *Pass) opens(door string, now time.Time) bool {
	return (p.ExpiresAt.IsZero() || now.Before(p.ExpiresAt.Time)) && (!p.OAuth || door == MCPDoor && now.Before(p.renewAt.Time))
}

// seenPass is a pass in memory.
type seenPass struct {
	Pass
	// noted is when its use was last stored, in milliseconds.
	noted atomic.Int64
}

func (d *Directory) findPass(ctx context.Context, secret string) (*seenPass, error) {
	hash, seen := hashOf(secret), d.seen.Load()
	if pass, ok := seen.Load(hash); ok {
		return pass.(*seenPass), nil
	}
	stored, err := scanPass(d.db.QueryRowContext(ctx, selectPasses+` WHERE hash = $1`, hash))
	if err != nil {
		return nil, err
	}
	pass := &seenPass{Pass: stored}
	pass.noted.Store(stored.UsedAt.UnixMilli())
	seen.Store(hash, pass)
	return pass, nil
}

func (d *Directory) noteUse(ctx context.Context, pass *seenPass, now time.Time) error {
	noted := pass.noted.Load()
	if pass.Name == "" || now.UnixMilli()-noted < useInterval.Milliseconds() || !pass.noted.CompareAndSwap(noted, now.UnixMilli()) {
		return nil
	}
	return d.db.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE passes SET used_at = $1 WHERE id = $2`, tx.Now, pass.ID)
		return err
	})
}

// Revoke ends one of the caller's own passes, at once.
func (d *Directory) Revoke(ctx context.Context, caller Caller, passID string) error {
	return d.log.Write(ctx, caller.Actor(), func(tx *audit.Tx) error {
		var kind Kind
		err := tx.QueryRowContext(ctx, `DELETE FROM passes WHERE id = $1 AND member_id = $2 RETURNING kind`,
			passID, caller.Member.ID).Scan(&kind)
		if errors.Is(err, sql.ErrNoRows) {
			return fault.NotFound.New("you have no such token")
		}
		action := "token.revoke"
		if kind == Browser {
			action = "session.end"
		}
		tx.Record(audit.Entry{Action: action, Subject: passID})
		tx.Changed(passTopic, passID, func() { d.ended(passID) })
		return err
	})
}

// Sweep removes expired passes.
func (d *Directory) Sweep(ctx context.Context) error {
	return d.log.Write(ctx, audit.Server, func(tx *audit.Tx) error {
		if _, err := tx.Exec(ctx, `DELETE FROM vouchers WHERE spent_at <> 0 AND spent_at < $1`, tx.Now.Later(-spentMemory)); err != nil {
			return err
		}
		return d.revoke(ctx, tx, `expires_at <> 0 AND expires_at < $1`, tx.Now)
	})
}

// configureAs runs fn only if the caller's pass has outlived any reset that raced the request.
func (d *Directory) configureAs(ctx context.Context, caller Caller, fn func(*audit.Tx) error) error {
	return d.log.Configure(ctx, caller.Actor(), func(tx *audit.Tx) error {
		_, err := scanPass(tx.QueryRowContext(ctx, selectPasses+` WHERE id = $1`, caller.Pass.ID))
		if errors.Is(err, sql.ErrNoRows) {
			return ErrUnauthenticated.New("the sign-in or link has ended")
		} else if err != nil {
			return err
		}
		return fn(tx)
	})
}

func issue(ctx context.Context, tx *audit.Tx, memberID string, pass Pass, lifetime time.Duration) (Pass, string, error) {
	secret := prefixes[pass.Kind] + rand.Text()
	pass.ID, pass.CreatedAt, pass.AuthenticatedAt, pass.memberID = db.NewID("pas"), tx.Now, tx.Now, memberID
	if lifetime > 0 {
		pass.ExpiresAt = tx.Now.Later(lifetime)
	}
	_, err := tx.Exec(ctx, `INSERT INTO passes (id, hash, kind, member_id, name, created_at, authenticated_at, expires_at, read_only, oauth)
		VALUES ($1, $2, $3, $4, $5, $6, $6, $7, $8, $9)`, pass.ID, hashOf(secret), pass.Kind, memberID, pass.Name, tx.Now, pass.ExpiresAt, pass.ReadOnly, pass.OAuth)
	return pass, secret, err
}

func (d *Directory) revoke(ctx context.Context, tx *audit.Tx, condition string, args ...any) error {
	removed, err := db.List(ctx, tx, func(row db.Row) (id string, err error) {
		err = row.Scan(&id)
		return id, err
	}, `DELETE FROM passes WHERE `+condition+` RETURNING id`, args...)
	for _, id := range removed {
		tx.Changed(passTopic, id, func() { d.ended(id) })
	}
	return err
}

func (d *Directory) forgetPasses() { d.seen.Store(&sync.Map{}) }

const selectPasses = `SELECT id, kind, name, created_at, expires_at, authenticated_at, member_id, read_only, oauth, renew_at, used_at, provider FROM passes`

func scanPass(row db.Row) (p Pass, err error) {
	err = row.Scan(&p.ID, &p.Kind, &p.Name, &p.CreatedAt, &p.ExpiresAt, &p.AuthenticatedAt, &p.memberID, &p.ReadOnly, &p.OAuth, &p.renewAt, &p.UsedAt, &p.Provider)
	return p, err
}

// hashOf needs no salt or stretching, because a secret is 128 random bits.
func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// BearerToken returns the token of an Authorization header, if that is of the bearer scheme.
func BearerToken(header http.Header) (string, bool) {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	return strings.TrimSpace(token), strings.EqualFold(scheme, "Bearer")
}
