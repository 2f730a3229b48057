// Package sso lets members sign in by OpenID Connect providers and LDAP
// directories, and follows who joins and leaves them. It speaks the protocols
// and maps attributes; who an account is here, package identity decides.
package sso

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/secret"
	"github.com/countersign/countersign/internal/system/outbound"
)

const (
	topic = "provider"
	// requestTimeout bounds a sign-in's requests, and rosterTimeout the reading of a whole directory.
	requestTimeout, rosterTimeout = 15 * time.Second, 2 * time.Minute
	// fewLeavers can always be disabled unattended; more only if most of the directory stays.
	fewLeavers = 10
)

// ErrFailed means that a provider could not be asked, or answered what it should not.
var ErrFailed = fault.Define("provider_failed", http.StatusBadGateway)

// Config is what providers need.
type Config struct {
	DB      *db.DB
	Log     *audit.Log
	Keys    *secret.Keys
	Members *identity.Directory
	Logger  *slog.Logger
	// Reserved reports the codes that connections have: identities go by both.
	Reserved func(code string) bool
}

// Providers holds the organisation's providers.
type Providers struct {
	Config
	mu     sync.RWMutex
	byCode map[string]*Provider
}

// Provider is one place to sign in. A value is never changed.
type Provider struct {
	Code string `json:"code"`
	Spec
	HasSecret bool `json:"hasSecret"`

	secret string
	protocol
}

type protocol interface {
	identity.Verifier
	// test does what can be done without a person.
	test(context.Context) (Tested, error)
}

// Tested is what a provider that works said.
type Tested struct {
	People int `json:"people,omitempty" doc:"How many a directory admits."`
}

// Open loads the providers.
func Open(ctx context.Context, config Config) (*Providers, error) {
	p := &Providers{Config: config}
	return p, config.DB.Follow(ctx, topic, p.load)
}

func (p *Providers) load(ctx context.Context, q db.Querier, _ string) error {
	byCode := map[string]*Provider{}
	_, err := db.List(ctx, q, func(row db.Row) (code string, err error) {
		var spec Spec
		var sealed []byte
		var secret string
		if err := row.Scan(&code, db.JSON(&spec), &sealed); err != nil {
			return code, err
		}
		if err = p.Keys.Open("provider/"+code, sealed, &secret); err == nil {
			byCode[code], err = newProvider(code, spec, secret)
		}
		return code, err
	}, `SELECT code, definition, secret FROM sign_in_providers`)
	if err == nil {
		p.change(func() { p.byCode = byCode })
	}
	return err
}

func (p *Providers) change(fn func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fn()
}

func newProvider(code string, given Spec, secret string) (*Provider, error) {
	given.Name = cmp.Or(given.Name, code)
	provider, spec := &Provider{Code: code, Spec: given, HasSecret: secret != "", secret: secret}, given.withDefaults()
	transport, err := outbound.Network{}.Via(outbound.Route{CA: spec.CA})
	if err != nil {
		return nil, fault.Invalid.New("%v", err)
	}
	if err = spec.check(code); err != nil {
		return nil, err
	}
	if spec.Kind == OIDC {
		provider.protocol, err = newIssuer(spec, secret, transport)
	} else {
		provider.protocol, err = newDirectory(spec, secret, transport)
	}
	return provider, err
}

// Provider returns the provider with a code, or nil.
func (p *Providers) Provider(code string) *Provider {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.byCode[code]
}

// List returns all providers, by code.
func (p *Providers) List() []*Provider {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return slices.SortedFunc(maps.Values(p.byCode), func(a, b *Provider) int { return cmp.Compare(a.Code, b.Code) })
}

// Put adds or replaces a provider. A nil secret keeps the stored one, unless that would send it elsewhere or in the clear.
func (p *Providers) Put(ctx context.Context, tx *audit.Tx, code string, spec Spec, secret *string) (*Provider, error) {
	old := p.Provider(code)
	if secret == nil {
		if secret = new(""); old != nil && old.URL == spec.URL && (old.Unencrypted || !spec.Unencrypted) {
			secret = &old.secret
		}
	}
	next, err := newProvider(code, spec, *secret)
	if err != nil {
		return nil, err
	} else if p.Reserved(code) {
		return nil, fault.Conflict.New("the code %s is a connection's", code)
	}
	if old != nil && old.withDefaults().origin() != next.withDefaults().origin() {
		if err := p.Members.EndSignInsBy(ctx, tx, code); err != nil {
			return nil, err
		}
	}
	tx.Record(audit.Entry{Action: "provider.save", Subject: code, Detail: map[string]*Provider{"before": old, "after": next}})
	tx.Changed(topic, "", func() { p.change(func() { p.byCode[code] = next }) })
	_, err = tx.Exec(ctx, `INSERT INTO sign_in_providers (code, definition, secret) VALUES ($1, $2, $3)
		ON CONFLICT (code) DO UPDATE SET definition = $2, secret = $3`, code, db.JSON(next.Spec), p.Keys.Seal("provider/"+code, *secret))
	return next, err
}

// Remove removes a provider, and ends the sign-ins that it vouched for. Its members stay.
func (p *Providers) Remove(ctx context.Context, tx *audit.Tx, code string) error {
	if p.Provider(code) == nil {
		return errNoProvider(code)
	}
	tx.Record(audit.Entry{Action: "provider.remove", Subject: code})
	tx.Changed(topic, "", func() { p.change(func() { delete(p.byCode, code) }) })
	_, err := tx.Exec(ctx, `DELETE FROM sign_in_providers WHERE code = $1`, code)
	return cmp.Or(err, p.Members.EndSignInsBy(ctx, tx, code))
}

func errNoProvider(code string) error { return fault.NotFound.New("there is no provider %.100q", code) }

// Test asks a provider, and names the cause if it fails: it is for administrators.
func (p *Providers) Test(ctx context.Context, code string) (Tested, error) {
	provider := p.Provider(code)
	if provider == nil {
		return Tested{}, errNoProvider(code)
	}
	tested, err := provider.test(ctx)
	if err != nil {
		return tested, errWithCause(err)
	}
	return tested, nil
}

func errWithCause(err error) error {
	return ErrFailed.New("%.500s", err)
}

// ForSignIn lists the providers as package identity takes them.
func (p *Providers) ForSignIn() (list []identity.Provider) {
	for _, provider := range p.List() {
		list = append(list, p.forSignIn(provider))
	}
	return list
}

func (p *Providers) forSignIn(provider *Provider) identity.Provider {
	spec, public := provider.withDefaults(), discreet{provider, p.Logger}
	place := identity.Provider{Code: provider.Code, Name: provider.Name, Origin: spec.origin(), Open: spec.Open,
		Roles: spec.roles(), Managers: spec.Attributes.Manager != "", Verifier: public}
	if issuer, ok := provider.protocol.(*issuer); ok {
		place.Passwordless = true
		place.Page = func(ctx context.Context, trip identity.Trip) (string, error) {
			page, err := issuer.page(ctx, trip)
			return page, public.hide(err)
		}
	}
	return place
}

// discreet answers people who have not signed in, so it logs a cause and shows none.
type discreet struct {
	provider *Provider
	logger   *slog.Logger
}

func (d discreet) Verify(ctx context.Context, proof identity.Proof) (identity.Account, error) {
	account, err := d.provider.Verify(ctx, proof)
	return account, d.hide(err)
}

func (d discreet) hide(err error) error {
	if err == nil || errors.Is(err, identity.ErrWrongPassword) {
		return err
	}
	d.logger.Warn("signing in failed", "provider", d.provider.Code, "cause", err)
	return ErrFailed.New("signing in by %s does not work at present; the server's log has the cause", d.provider.Name)
}
