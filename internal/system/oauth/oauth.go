// Package oauth gets and renews OAuth 2 tokens for the http and mcp adapters: by
// client credentials, or for each member by an authorisation code with PKCE.
package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
)

// Client is the [adapter.Renewer] and [adapter.Authoriser] of one connection.
type Client struct {
	endpoint adapter.Endpoint
	http     *http.Client
	// find returns whom to ask. The redirect address is empty for client credentials.
	find func(ctx context.Context, redirectURL string) (grant, error)
}

// grant is an authorisation server and how it knows us. It is kept with a member's
// token, so that a refresh token goes only to the server that gave it.
type grant struct {
	TokenURL string `json:"tokenUrl"`
	ClientID string `json:"clientId"`
	// Secret is that of a client that we registered. An administrator's is not copied.
	Secret   string `json:"secret,omitempty"`
	InBody   bool   `json:"inBody,omitempty"`
	Resource string `json:"resource,omitempty"`

	authorisationURL string
	scopes           []string
	issuer           issuer
}

// issuer is who must answer an authorisation (RFC 9207). An empty name is not checked.
type issuer struct {
	Name     string
	SaysName bool
}

// memo is what is kept while a member is on the consent page.
type memo struct {
	Grant                 grant
	Issuer                issuer
	Verifier, RedirectURL string
}

// New returns a client for the server that an endpoint's settings name.
func New(endpoint adapter.Endpoint) *Client {
	return &Client{endpoint: endpoint, http: &http.Client{Transport: guarded{endpoint.HTTP}, CheckRedirect: stay},
		find: func(context.Context, string) (grant, error) {
			return grant{TokenURL: endpoint.Setting("tokenUrl"), ClientID: endpoint.Setting("clientId"),
				InBody:           endpoint.Setting("clientAuth") == "post" || endpoint.Setting("clientSecret") == "",
				authorisationURL: endpoint.Setting("authorizationUrl"), scopes: scopesIn(endpoint.Setting("scopes"))}, nil
		}}
}

func scopesIn(text string) []string {
	return strings.Fields(strings.NewReplacer(",", " ", "，", " ").Replace(text))
}

// guarded sends a POST as a write, because a code or a refresh token may work only once.
type guarded struct{ http *adapter.HTTP }

func (g guarded) RoundTrip(request *http.Request) (*http.Response, error) {
	return g.http.Do(request.Clone(request.Context()), request.Method != http.MethodGet)
}

func stay(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// Authorise implements [adapter.Authoriser].
func (c *Client) Authorise(ctx context.Context, redirectURL, state string) (address, kept string, err error) {
	g, err := c.find(ctx, redirectURL)
	if err != nil {
		return "", "", err
	}
	verifier := oauth2.GenerateVerifier()
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	if g.Resource != "" {
		options = append(options, oauth2.SetAuthURLParam("resource", g.Resource))
	}
	config := oauth2.Config{ClientID: g.ClientID, Endpoint: oauth2.Endpoint{AuthURL: g.authorisationURL}, RedirectURL: redirectURL, Scopes: g.scopes}
	return config.AuthCodeURL(state, options...), string(exact.Encode(memo{g, g.issuer, verifier, redirectURL})), nil
}

// Exchange implements [adapter.Authoriser].
func (c *Client) Exchange(ctx context.Context, kept string, answer url.Values) (adapter.Credential, error) {
	var m memo
	if err := json.Unmarshal([]byte(kept), &m); err != nil {
		return adapter.Credential{}, err
	}
	switch {
	case m.Issuer.Name != "" && (m.Issuer.SaysName || answer.Has("iss")) && answer.Get("iss") != m.Issuer.Name:
		return adapter.Credential{}, &adapter.Error{Message: "the answer came from another authorisation server than the one that was asked", NotDone: true}
	case answer.Get("code") == "":
		return adapter.Credential{}, &adapter.Error{Message: "the authorisation was not given" + reason(answer.Get("error")), NotDone: true}
	}
	return c.token(ctx, m.Grant, url.Values{"grant_type": {"authorization_code"}, "code": {answer.Get("code")},
		"code_verifier": {m.Verifier}, "redirect_uri": {m.RedirectURL}})
}

// Renew implements [adapter.Renewer].
func (c *Client) Renew(ctx context.Context, as adapter.Member) (adapter.Credential, error) {
	if c.endpoint.Auth.Type == ClientCredentials.Code {
		g, err := c.find(ctx, "")
		if err != nil {
			return adapter.Credential{}, err
		}
		form := url.Values{}
		if len(g.scopes) > 0 {
			form.Set("scope", strings.Join(g.scopes, " "))
		}
		return c.token(ctx, g, form)
	}
	var g grant
	if as.Credential.Refresh == "" || json.Unmarshal([]byte(as.Credential.Data), &g) != nil {
		return adapter.Credential{}, &adapter.Error{Message: "the token has run out, and cannot be renewed", NotDone: true, Unauthorised: true}
	}
	// The library keeps the old refresh token if no new one comes.
	return c.token(ctx, g, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {as.Credential.Refresh}})
}

// token runs any grant as the library's client credentials, the only one to which it lets a resource be added.
func (c *Client) token(ctx context.Context, g grant, form url.Values) (adapter.Credential, error) {
	config := clientcredentials.Config{ClientID: g.ClientID, ClientSecret: g.Secret, TokenURL: g.TokenURL, EndpointParams: form, AuthStyle: oauth2.AuthStyleInHeader}
	if g.ClientID == c.endpoint.Setting("clientId") {
		config.ClientSecret = c.endpoint.Setting("clientSecret")
	}
	if g.InBody {
		config.AuthStyle = oauth2.AuthStyleInParams
	}
	if g.Resource != "" {
		form.Set("resource", g.Resource)
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, c.http))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// A wrong client secret is the administrator's to mend, and must not cost members their tokens.
		return adapter.Credential{}, &adapter.Error{NotDone: true, Unauthorised: refusal.ErrorCode == "invalid_grant",
			Unavailable: adapter.StatusError(refusal.Response.StatusCode, nil).Unavailable,
			Message:     fmt.Sprintf("the authorisation server answered %d%s", refusal.Response.StatusCode, reason(refusal.ErrorCode))}
	} else if err != nil {
		return adapter.Credential{}, failed("the authorisation server gave no token", err)
	}
	return adapter.Credential{Secret: token.AccessToken, Refresh: token.RefreshToken, Expires: token.Expiry, Data: string(exact.Encode(g))}, nil
}

var errorCode = regexp.MustCompile(`^[a-z_]{1,40}$`)

// reason shows an error code, and none of a server's free text.
func reason(code string) string {
	if errorCode.MatchString(code) {
		return " (" + code + ")"
	}
	return ""
}

func failed(message string, cause error) error {
	failure := &adapter.Error{Message: message, NotDone: true, Cause: cause}
	if inner, ok := errors.AsType[*adapter.Error](cause); ok {
		failure.Unavailable, failure.Cause = inner.Unavailable, cmp.Or(inner.Cause, cause)
	}
	return failure
}
