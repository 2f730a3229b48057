package identity

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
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
// back to RedirectURL from a provider's own page.
type Proof struct {
	Login, Password string
	RedirectURL     string
	Answer          url.Values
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
	Page func(redirectURL, state string) string
	Verifier
}

// Account is a person as a provider knows them.
type Account struct {
	// Subject is their id, which outlasts a change of login.
	Subject, Login, Name string
	// Roles are Countersign's. They are nil if the provider did not say.
	Roles []string
	// Manager is the subject of whom they report to, and Disabled marks a leaver. Only a roster says these.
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
	var member *Member
	err = d.log.Configure(ctx, actor, func(tx *audit.Tx) error {
		if member, err = d.admit(ctx, tx, provider, account); err != nil {
			return err
		}
		tx.Actor.MemberID = member.ID
		if session, err = startSession(ctx, tx, member); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `UPDATE passes SET provider = $1 WHERE hash = $2`, code, hashOf(session.Secret)); err != nil || account.Credential.Secret == "" {
			return err
		}
		return d.SetCredential(ctx, tx, member.ID, code, provider.Origin, account.Credential)
	})
	if errors.Is(err, ErrNotAdmitted) {
		err = d.log.Refuse(actor, audit.Entry{Action: "session.start",
			Detail: map[string]string{"address": address, "provider": code, "login": account.Login}}, err)
	}
	return session, err
}

func (d *Directory) admit(ctx context.Context, tx *audit.Tx, provider Provider, account Account) (*Member, error) {
	known, err := d.newLinker(provider).find(account)
	switch {
	case err != nil:
		return nil, err
	case known == nil && !provider.Open:
		return nil, ErrNotAdmitted.New("your account on %s is no member's here; ask an administrator to add you", provider.Name)
	case known == nil:
		return d.join(ctx, tx, provider, account, d.freeLogin(provider, account, nil), "")
	}
	member, err := d.follow(ctx, tx, provider, account, known, known.Manager)
	if err == nil && member.Disabled {
		return nil, ErrNotAdmitted.New("you are disabled here; ask an administrator")
	}
	return member, err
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
	provider, err := d.Provider(caller.Pass.Provider)
	if err != nil || !caller.Member.linkedTo(provider) {
		return ErrWrongPassword.New("the place where you signed in has changed; sign in again")
	}
	link := caller.Member.Links[provider.Code]
	account, err := d.verify(ctx, caller.Actor(), address, provider, Proof{Login: link.Login, Password: password})
	if err == nil && account.Subject != link.Subject {
		return ErrWrongPassword.New("that login is now someone else's on %s; sign in again", provider.Name)
	}
	return err
}
