package identity

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

// ErrNotAdmitted means that a provider knows the person, but they are no member or are disabled.
var ErrNotAdmitted = fault.Define("not_admitted", http.StatusForbidden)

// Verifier vouches for people whose accounts are kept elsewhere.
type Verifier interface {
	// Verify returns whose a proof is, or [ErrWrongPassword].
	Verify(context.Context, Proof) (Account, error)
}

// Proof is a login and its password, or else the query with which a browser came
// back from a provider's own page.
type Proof struct {
	Login, Password string
	Trip
	Answer url.Values
}

// Provider is a place where people can sign in.
type Provider struct {
	// Code is also the key of members' identities there.
	Code, Name string
	// Origin says which server it is. The same id on another may be someone else's.
	Origin string
	// Open makes a member of anyone whom it vouches for.
	Open bool
	// Roles are those that it gives and takes. A member's others are left alone.
	Roles []string
	// Page, unless nil, returns the address of its own sign-in page.
	Page func(context.Context, Trip) (string, error)
	// Passwordless means that it checks people on that page alone.
	Passwordless bool
	// Managers means that a sign-in, too, says whom the person reports to.
	Managers bool
	Verifier
}

// Account is a person as a provider knows them.
type Account struct {
	// Subject is their id, which outlasts a change of login.
	Subject, Login, Name string
	// Roles are Countersign's. They are nil if the provider did not say.
	Roles []string
	Email string
	// Identities has those that the provider keeps. An empty one is taken away.
	Identities map[string]string
	// ProvedAt is when a passwordless provider last checked the person, if it says.
	ProvedAt time.Time
	// Manager is the subject, or at a sign-in the login, of whom they report to. Disabled marks a leaver.
	Manager  string
	Disabled bool
	// Credential lets the connection of the provider's code be called as them.
	Credential adapter.Credential
}

// SignInProviders lists the places where people can sign in, beside Countersign itself.
func (d *Directory) SignInProviders() []Provider {
	if d.Providers == nil {
		return nil
	}
	return d.Providers()
}

// Provider returns the provider with a code.
func (d *Directory) Provider(code string) (Provider, error) {
	all := d.SignInProviders()
	if i := slices.IndexFunc(all, func(p Provider) bool { return p.Code == code }); i >= 0 {
		return all[i], nil
	}
	return Provider{}, fault.NotFound.New("nobody can sign in by %.100q", code)
}

// SignInBy signs in whom a provider vouches for. They are found by their identity
// there and never by login, since the provider's admin need not be Countersign's.
func (d *Directory) SignInBy(ctx context.Context, door, address, code string, proof Proof) (session Session, err error) {
	provider, err := d.Provider(code)
	if err != nil {
		return session, err
	}
	actor := audit.Actor{Door: door}
	account, err := d.verify(ctx, actor, address, provider, proof)
	if err != nil {
		return session, err
	}
	disabled := false
	err = d.log.Configure(ctx, actor, func(tx *audit.Tx) error {
		member, err := d.admit(ctx, tx, provider, account)
		if err != nil {
			return err
		}
		if disabled = member.Disabled; disabled {
			return nil // if this is how we learn that they have left, it must last
		}
		tx.Actor.MemberID = member.ID
		if session, err = startSession(ctx, tx, member); err != nil {
			return err
		}
		provedAt := tx.Now
		if provider.Passwordless && account.ProvedAt.Before(tx.Now.Time) {
			provedAt = db.At(account.ProvedAt) // its page may have let them through unasked
		}
		_, err = tx.Exec(ctx, `UPDATE passes SET provider = $1, authenticated_at = $2 WHERE hash = $3`, code, provedAt, hashOf(session.Secret))
		if err != nil || account.Credential.Secret == "" {
			return err
		}
		return d.SetCredential(ctx, tx, member.ID, code, provider.Origin, account.Credential)
	})
	if err == nil && disabled {
		err = ErrNotAdmitted.New("you are disabled here; ask an administrator")
	}
	if errors.Is(err, ErrNotAdmitted) {
		err = d.log.Refuse(actor, audit.Entry{Action: "session.start",
			Detail: map[string]string{"address": address, "provider": code, "login": account.Login, "subject": account.Subject}}, err)
	}
	return session, err
}

func (d *Directory) admit(ctx context.Context, tx *audit.Tx, provider Provider, account Account) (*Member, error) {
	links := d.newLinker(provider)
	known, err := links.find(account)
	switch {
	case err != nil:
		return nil, err
	case known == nil && (!provider.Open || account.Disabled):
		return nil, ErrNotAdmitted.New("your account on %s is no member's here; ask an administrator to add you", provider.Name)
	case known == nil:
		return d.join(ctx, tx, provider, account, d.freeLogin(provider, account, nil), links.loginOf(account.Manager))
	case provider.Managers && !account.Disabled:
		return d.follow(ctx, tx, provider, account, known, links.loginOf(account.Manager))
	}
	return d.follow(ctx, tx, provider, account, known, known.Manager)
}

// EndSignInsBy ends the sign-ins that a provider vouched for.
func (d *Directory) EndSignInsBy(ctx context.Context, tx *audit.Tx, code string) error {
	return d.revoke(ctx, tx, `provider = $1`, code)
}

// verify spares the provider guesses as checkPassword spares Countersign. Its API may have no captcha.
func (d *Directory) verify(ctx context.Context, actor audit.Actor, address string, provider Provider, proof Proof) (account Account, err error) {
	refuse := func(refusal *fault.Error) error {
		return d.log.Refuse(actor, audit.Entry{Action: "session.start", Detail: map[string]string{"address": address, "provider": provider.Code}}, refusal)
	}
	passed, throttled := d.throttle.try(hashOf(provider.Code+" "+NormalLogin(proof.Login)+" "+proof.Answer.Get("state")), address, func() bool {
		account, err = provider.Verify(ctx, proof)
		return !errors.Is(err, ErrWrongPassword) // a provider that is down locks nobody out
	}, refuse)
	switch {
	case throttled != nil:
		return account, throttled
	case !passed:
		return account, refuse(fault.Public(err))
	}
	return account, err
}

// confirmPerson checks the caller's password at the place where they signed in.
// It must not serve to choose a password, which would outlive an account at a provider.
func (d *Directory) confirmPerson(ctx context.Context, caller Caller, address, password string) error {
	if caller.Pass.Provider == "" || !caller.InPerson() {
		return d.confirmPassword(caller, address, password)
	}
	if d.PageOf(caller) != "" {
		return ErrWrongPassword.New("you have no password here; confirm who you are on your provider's page")
	}
	_, err := d.confirmAt(ctx, caller, address, Proof{Login: caller.Member.Links[caller.Pass.Provider].Login, Password: password})
	return err
}

// confirmAt has the provider by which the caller signed in check that a proof is theirs.
func (d *Directory) confirmAt(ctx context.Context, caller Caller, address string, proof Proof) (Account, error) {
	provider, err := d.Provider(caller.Pass.Provider)
	if err != nil || !caller.Member.linkedTo(provider) {
		return Account{}, ErrWrongPassword.New("the place where you signed in has changed; sign in again")
	}
	account, err := d.verify(ctx, caller.Actor(), address, provider, proof)
	if err == nil && (account.Disabled || account.Subject != caller.Member.Links[provider.Code].Subject) {
		err = d.log.Refuse(caller.Actor(), audit.Entry{Action: "session.reauthenticate", Subject: caller.Pass.ID},
			ErrWrongPassword.New("on %s that account is someone else's, or is no longer admitted; sign in again", provider.Name))
	}
	return account, err
}
