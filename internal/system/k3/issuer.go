package k3

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"slices"
	"sync/atomic"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/secret"
)

// Tenant names the one organisation that an installation serves.
const Tenant = "default"

// callLifetime is that of an assertion, and of the token of one read.
const callLifetime = 2 * time.Minute

// Issuer signs what apps take for a member's word.
type Issuer struct {
	// Permissions returns the points that a member with some roles holds in an app. Set it before first use.
	Permissions func(app string, roles []string) map[string]k3wire.Scope

	publicURL string
	sealer    *secret.Keys
	ring      atomic.Pointer[ring]
}

// KeyInfo describes a signing key.
type KeyInfo struct {
	ID        string  `json:"id"`
	CreatedAt db.Time `json:"createdAt"`
}

type storedKey struct {
	KeyInfo
	Seed []byte
}

// ring is the keys at one moment, the newest first. Only that one signs.
type ring struct {
	stored  []storedKey
	signing k3wire.Key
	set     k3wire.KeySet
}

func newRing(stored []storedKey) *ring {
	r := &ring{stored: stored}
	for _, key := range slices.Backward(stored) {
		r.signing = k3wire.Key{ID: key.ID, Private: ed25519.NewKeyFromSeed(key.Seed)}
		r.set.Keys = slices.Insert(r.set.Keys, 0, r.signing.Public())
	}
	return r
}

func keyPlace(id string) string { return "app key/" + id }

// OpenIssuer loads the signing keys, and makes the first.
func OpenIssuer(ctx context.Context, database *db.DB, sealer *secret.Keys, publicURL string) (*Issuer, error) {
	i := &Issuer{publicURL: publicURL, sealer: sealer}
	if err := database.Follow(ctx, keyTopic, i.load); err != nil || len(i.ring.Load().stored) > 0 {
		return i, err
	}
	// Nodes start one at a time, and this is the first.
	return i, database.Write(ctx, func(tx *db.Tx) error { return i.replace(ctx, tx, nil) })
}

const keyTopic = "app-keys"

func (i *Issuer) load(ctx context.Context, q db.Querier, _ string) error {
	stored, err := db.List(ctx, q, db.Sealed[storedKey](i.sealer, keyPlace), `SELECT id, content FROM app_keys ORDER BY position`)
	if err == nil {
		i.ring.Store(newRing(stored))
	}
	return err
}

// Rotate signs with a new key from now on. The one before it stays in the key set,
// so that tokens under way hold, unless it is to be revoked. Older ones go.
// The transaction must come from [audit.Log.Configure].
func (i *Issuer) Rotate(ctx context.Context, tx *audit.Tx, revoke bool) error {
	kept := i.ring.Load().stored[:1]
	tx.Record(audit.Entry{Action: "app.rotate", Subject: kept[0].ID, Detail: map[string]bool{"revoked": revoke}})
	if revoke {
		kept = nil
	}
	return i.replace(ctx, tx.Tx, kept)
}

func (i *Issuer) replace(ctx context.Context, tx *db.Tx, kept []storedKey) error {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	stored := append([]storedKey{{KeyInfo{db.NewID("key"), tx.Now}, private.Seed()}}, kept...)
	if _, err := tx.Exec(ctx, `DELETE FROM app_keys`); err != nil {
		return err
	}
	for position, key := range stored {
		_, err := tx.Exec(ctx, `INSERT INTO app_keys (id, position, content) VALUES ($1, $2, $3)`, key.ID, position, i.sealer.Seal(keyPlace(key.ID), key))
		if err != nil {
			return err
		}
	}
	tx.Changed(keyTopic, "", func() { i.ring.Store(newRing(stored)) })
	return nil
}

// KeySet returns the keys that apps verify tokens with.
func (i *Issuer) KeySet() k3wire.KeySet { return i.ring.Load().set }

// Keys describes the key set, the signing key first.
func (i *Issuer) Keys() (keys []KeyInfo) {
	for _, key := range i.ring.Load().stored {
		keys = append(keys, key.KeyInfo)
	}
	return keys
}

// Claims returns what every token says of a member, to one app.
func (i *Issuer) Claims(app string, member adapter.Member, lifetime time.Duration) k3wire.Claims {
	now := time.Now()
	claims := k3wire.Claims{Issuer: i.publicURL, Subject: Subject(member), Audience: k3wire.Audience{app}, IssuedAt: now.Unix(), Expires: now.Add(lifetime).Unix(),
		Tenant: Tenant, Env: "live", Name: member.Name, Roles: Roles(member.Roles), Member: member.ID}
	if i.Permissions != nil {
		claims.Permissions = i.Permissions(app, member.Roles)
	}
	return claims
}

// Sign returns claims as a token.
func (i *Issuer) Sign(kind k3wire.TokenType, claims k3wire.Claims) string {
	return i.ring.Load().signing.Sign(kind, claims)
}

// Subject is who a member is to an app.
func Subject(member adapter.Member) string { return cmp.Or(member.Identity, member.ID) }

var protocolRoles = map[string]string{"admin": k3wire.RoleAdmin, "auditor": k3wire.RoleAuditor, "analyst": k3wire.RoleAnalyst}

// Roles returns a member's roles, with those that the protocol has for them.
func Roles(own []string) []string {
	roles := append([]string{k3wire.RoleMember}, own...)
	for _, role := range own {
		if named := protocolRoles[role]; named != "" {
			roles = append(roles, named)
		}
	}
	return distinct(roles)
}
