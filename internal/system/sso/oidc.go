package sso

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/outbound"
)

// maxReplyBytes bounds each of an issuer's replies.
const maxReplyBytes = 1 << 20

// issuer is an OpenID Connect provider, used by the code flow with PKCE.
type issuer struct {
	Spec
	secret     string
	http       *http.Client
	discovered atomic.Pointer[oidc.Provider]
}

func newIssuer(spec Spec, secret string, transport *http.Transport) (*issuer, error) {
	address, err := outbound.ParseURL(spec.URL)
	switch {
	case err != nil:
		return nil, err
	case address.Scheme == "http" && !outbound.IsLoopback(address.Hostname()) && !spec.Unencrypted:
		return nil, fault.Invalid.New("an issuer starts with https://, unless unencrypted is set")
	case spec.Client == "":
		return nil, fault.Invalid.New("an OpenID Connect provider needs the client's id")
	}
	return &issuer{Spec: spec, secret: secret, http: &http.Client{Transport: bounded{transport}, Timeout: requestTimeout, CheckRedirect: adapter.WithinOrigin}}, nil
}

type bounded struct{ http.RoundTripper }

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxReplyBytes)
	}
	return response, err
}

// discover waits until first use, so that an issuer which is down does not stop a start.
func (i *issuer) discover(ctx context.Context) (*oidc.Provider, error) {
	if known := i.discovered.Load(); known != nil {
		return known, nil
	}
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, i.http), i.URL)
	i.discovered.Store(found)
	return found, err
}

func (i *issuer) test(ctx context.Context) (Tested, error) {
	i.discovered.Store(nil)
	_, err := i.discover(ctx)
	return Tested{}, err
}

func (i *issuer) client(provider *oidc.Provider, trip identity.Trip) *oauth2.Config {
	return &oauth2.Config{ClientID: i.Client, ClientSecret: i.secret, Endpoint: provider.Endpoint(), RedirectURL: trip.RedirectURL,
		Scopes: append([]string{oidc.ScopeOpenID, "profile", "email"}, i.Scopes...)}
}

func (i *issuer) page(ctx context.Context, trip identity.Trip) (string, error) {
	provider, err := i.discover(ctx)
	if err != nil {
		return "", err
	}
	options := []oauth2.AuthCodeOption{oidc.Nonce(trip.Derive("nonce")), oauth2.S256ChallengeOption(trip.Derive("verifier"))}
	if trip.Again { // max_age also obliges it to say when it checked
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"), oauth2.SetAuthURLParam("max_age", "0"))
	}
	return i.client(provider, trip).AuthCodeURL(trip.State(), options...), nil
}

// Verify implements [identity.Verifier].
func (i *issuer) Verify(ctx context.Context, proof identity.Proof) (account identity.Account, err error) {
	if refusal := proof.Answer.Get("error"); refusal != "" && refusal != "access_denied" {
		return account, fmt.Errorf("the provider answered %.100q: %.300q", refusal, proof.Answer.Get("error_description"))
	} else if proof.Answer.Get("code") == "" {
		return account, identity.ErrWrongPassword.New("%s signs people in on its own page, and has not", i.Name)
	}
	said, provedAt, err := i.redeem(oidc.ClientContext(ctx, i.http), proof)
	if err != nil {
		return account, err
	}
	if said.one("email_verified") == "false" { // anyone could have typed it
		delete(said, "email")
	}
	groups := said.all(i.Attributes.Groups)
	account = i.account(said.one, func(group string) bool { return slices.Contains(groups, group) })
	account.Login, account.ProvedAt = cmp.Or(account.Login, account.Email, account.Subject), provedAt
	if account.Subject == "" {
		return account, fmt.Errorf("the provider sent no claim %s", i.Attributes.Subject)
	}
	return account, nil
}

// redeem returns the claims of the ID token, over those of the UserInfo endpoint, where many providers keep the profile.
func (i *issuer) redeem(ctx context.Context, proof identity.Proof) (said claims, provedAt time.Time, err error) {
	provider, err := i.discover(ctx)
	if err != nil {
		return nil, provedAt, err
	}
	token, err := i.client(provider, proof.Trip).Exchange(ctx, proof.Answer.Get("code"), oauth2.VerifierOption(proof.Derive("verifier")))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode == "invalid_grant" {
		return nil, provedAt, identity.ErrWrongPassword.New("the provider's code has been used, or is not this browser's")
	} else if err != nil {
		return nil, provedAt, err
	}
	signed, _ := token.Extra("id_token").(string) // without one, Verify says so
	id, err := provider.Verifier(&oidc.Config{ClientID: i.Client}).Verify(ctx, signed)
	if err != nil {
		return nil, provedAt, err
	} else if id.Nonce != proof.Derive("nonce") {
		return nil, provedAt, errors.New("the ID token is for another sign-in")
	}
	var vouched claims
	if err := id.Claims(&vouched); err != nil {
		return nil, provedAt, err
	}
	var seconds float64
	if json.Unmarshal(vouched["auth_time"], &seconds) == nil && seconds > 0 {
		provedAt = time.Unix(int64(seconds), 0)
	}
	if provider.UserInfoEndpoint() == "" {
		return vouched, provedAt, nil
	}
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return nil, provedAt, err
	} else if info.Subject != id.Subject {
		return nil, provedAt, errors.New("the UserInfo endpoint describes someone else")
	}
	if err = info.Claims(&said); err == nil {
		maps.Copy(said, vouched)
	}
	return said, provedAt, err
}

// claims stay raw, so that a 19-digit staff number keeps its digits.
type claims map[string]json.RawMessage

// all returns a claim's values as text. A name that no claim has may be a path, as realm_access.roles is.
func (c claims) all(name string) (values []string) {
	if outer, rest, dotted := strings.Cut(name, "."); c[name] == nil && dotted {
		var inner claims
		_ = json.Unmarshal(c[outer], &inner) // what is no object holds no claim
		return inner.all(rest)
	}
	value, _ := exact.Decode(c[name]) // nil if there is none
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	for _, element := range list {
		if element != nil {
			values = append(values, exact.Text(element))
		}
	}
	return values
}

// one returns a claim's value, or nothing if it has several.
func (c claims) one(name string) string {
	if values := c.all(name); len(values) == 1 {
		return strings.TrimSpace(values[0])
	}
	return ""
}
