package app

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/k3"
)

// ClientToken is the type of the token with which an app calls back for no member.
// Being neither of the protocol's types, it opens nothing at the app itself.
const ClientToken k3wire.TokenType = "k3-client+jwt"

// ClientLifetime is that of a [ClientToken].
const ClientLifetime = 10 * time.Minute

func digestOf(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// NewSecret returns a new client secret for an app. The one before ends, with its tokens.
func (e *Editor) NewSecret(ctx context.Context, id string) (string, error) {
	secret := rand.Text()
	return secret, e.change(ctx, id, func(a *App) error {
		a.SecretDigest = digestOf(secret)
		e.tx.Record(audit.Entry{Action: "app.secret", Subject: id})
		return nil
	})
}

// Exchange returns a [ClientToken] for an app's id and secret.
func (r *Registry) Exchange(id, secret string) (string, error) {
	a := r.App(id)
	if a == nil || subtle.ConstantTimeCompare([]byte(digestOf(secret)), []byte(a.SecretDigest)) == 0 {
		return "", identity.ErrUnauthenticated.New("the app's id or secret is wrong")
	}
	return r.config.Issuer.Sign(ClientToken, k3wire.Claims{Subject: "app:" + id, Audience: k3wire.Audience{id}, Tenant: k3.Tenant,
		Expires: time.Now().Add(ClientLifetime).Unix(), Session: a.SecretDigest}), nil
}
