package identity

import (
	"context"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
)

// recentProof is how long ago a provider's page may have checked a person, for that to count as just now.
const recentProof = 2 * time.Minute

// Trip is a browser's way to a provider's own page and back.
type Trip struct {
	RedirectURL string
	// Secret stays in the browser's cookie. What travels in addresses is derived from it.
	Secret string
	// Again asks the provider to check the person anew, whatever sign-in they have there.
	Again bool
}

// State comes back with the provider's answer.
func (t Trip) State() string { return t.Derive("state") }

// Derive returns a value for one purpose, from which those for others cannot be told.
func (t Trip) Derive(purpose string) string { return hashOf(purpose + " " + t.Secret) }

// PageOf returns the code of the provider on whose page the caller proves who they are, or nothing if they give a password.
func (d *Directory) PageOf(caller Caller) string {
	if provider, err := d.Provider(caller.Pass.Provider); err == nil && provider.Passwordless {
		return provider.Code
	}
	return ""
}

// ReauthenticateBy is [Directory.Reauthenticate] for a caller who is back from a provider's page.
func (d *Directory) ReauthenticateBy(ctx context.Context, caller Caller, address, code string, proof Proof) error {
	if caller.Pass.Provider != code || d.PageOf(caller) == "" {
		return fault.Forbidden.New("you did not sign in on that provider's page")
	}
	account, err := d.confirmAt(ctx, caller, address, proof)
	if err != nil {
		return err
	}
	if time.Since(account.ProvedAt) > recentProof {
		return d.log.Refuse(caller.Actor(), audit.Entry{Action: "session.reauthenticate", Subject: caller.Pass.ID},
			ErrWrongPassword.New("the provider does not say that it has just checked who you are"))
	}
	return d.configureAs(ctx, caller, func(tx *audit.Tx) error { return d.refresh(ctx, tx, caller) })
}
