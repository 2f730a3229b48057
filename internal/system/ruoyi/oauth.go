package ruoyi

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/rest"
)

const tokenPath = "/system/oauth2/token"

// The codes by which RuoYi refuses a person.
const (
	wrongPassword = 1_002_000_000
	userDisabled  = 1_002_000_001
)

// reasons puts the refusals of a grant in our own words. RuoYi's may quote the client's secret.
var reasons = map[int64]string{
	wrongPassword: "the login or the password is wrong",
	userDisabled:  "the login or the password is wrong",
	1_002_020_000: "RuoYi has no OAuth2 client with this connection's clientId",
	1_002_020_002: "this connection's OAuth2 client is disabled in RuoYi",
	1_002_020_003: "this connection's OAuth2 client lacks a grant in RuoYi: it needs password and refresh_token, and for its own page authorization_code",
	1_002_020_005: "this connection's OAuth2 client does not list Countersign's address as a redirect URI",
	1_002_020_006: "RuoYi refuses this connection's clientSecret",
}

// oauth calls as the client. Its replies lie in the envelope, where no stock OAuth2 client finds them.
func (c *client) oauth(ctx context.Context, method, path string, form values, result any) error {
	template := rest.Template{Method: method, Path: prefix + path}
	if method == http.MethodPost {
		template.ContentType = rest.Form
	}
	err := c.ask(ctx, c.asClient, adapter.Credential{Username: c.endpoint.Setting("clientId"), Secret: c.endpoint.Setting("clientSecret")}, template, form, result)
	if failure, ok := errors.AsType[*adapter.Error](err); ok {
		// A status of 401 from something in between says nothing about the member.
		if failure.Unauthorised = false; reasons[codeOf(err)] != "" {
			failure.Message = reasons[codeOf(err)]
		}
	}
	return err
}

func (c *client) grant(ctx context.Context, form values) (adapter.Credential, error) {
	var token struct {
		Access  string `json:"access_token"`
		Refresh string `json:"refresh_token"`
		Seconds int64  `json:"expires_in"`
	}
	err := c.oauth(ctx, http.MethodPost, tokenPath, form, &token)
	if err == nil && (token.Access == "" || token.Refresh == "") {
		err = &adapter.Error{Message: "RuoYi gave no token", NotDone: true}
	}
	return adapter.Credential{Secret: token.Access, Refresh: token.Refresh, Expires: time.Now().Add(time.Duration(token.Seconds) * time.Second)}, err
}

// account asks whose a token is. Its credential notes the answer.
func (c *client) account(ctx context.Context, token adapter.Credential) (identity.Account, error) {
	_, account, err := c.accountWithRoles(ctx, token)
	return account, err
}

func (c *client) accountWithRoles(ctx context.Context, token adapter.Credential) ([]string, identity.Account, error) {
	var info struct {
		User  user
		Roles []string
	}
	if err := c.get(ctx, token, "/system/auth/get-permission-info", nil, &info); err != nil {
		return nil, identity.Account{}, err
	}
	if info.User.ID == "" || info.User.ID == "0" {
		return nil, identity.Account{}, &adapter.Error{Message: "RuoYi's token is no person's", NotDone: true}
	}
	account := info.User.account()
	token.Data = account.Subject
	account.Roles, account.Credential = c.rolesFor(info.Roles), token
	return info.Roles, account, nil
}

// rolesFor maps RuoYi's roles to Countersign's. The result is not nil.
func (c *client) rolesFor(codes []string) []string {
	roles := []string{}
	for _, code := range codes {
		roles = append(roles, c.Roles[code]...)
	}
	return roles
}

// signIn uses OAuth2's grants, since /system/auth/login wants a captcha.
func (c *client) signIn(ctx context.Context, proof identity.Proof) (identity.Account, error) {
	form := values{"grant_type": "password", "username": strings.TrimSpace(proof.Login), "password": proof.Password}
	if proof.Answer != nil {
		if proof.Answer.Get("code") == "" {
			return identity.Account{}, &adapter.Error{Message: "RuoYi gave no authorisation", NotDone: true}
		}
		// Unlike other servers, RuoYi wants the state again.
		form = values{"grant_type": "authorization_code", "code": proof.Answer.Get("code"), "redirect_uri": proof.RedirectURL, "state": proof.Answer.Get("state")}
	}
	token, err := c.grant(ctx, form)
	if err != nil {
		return identity.Account{}, err
	}
	return c.account(ctx, token)
}

// Verify implements [identity.Verifier].
func (c *client) Verify(ctx context.Context, proof identity.Proof) (identity.Account, error) {
	account, err := c.signIn(ctx, proof)
	// MySQL takes ádmin for admin, which would give a guesser a fresh allowance for each spelling.
	if code := codeOf(err); code == wrongPassword || code == userDisabled ||
		err == nil && proof.Answer == nil && !strings.EqualFold(account.Login, strings.TrimSpace(proof.Login)) {
		return identity.Account{}, identity.ErrWrongPassword.New("%s", reasons[wrongPassword])
	}
	return account, err
}

// Provider describes the connection as a place to sign in, and says whether anyone may.
func (c *client) Provider() (identity.Provider, bool) {
	provider := identity.Provider{Open: c.SignIn == everyone, Roles: c.rolesFor(slices.Collect(maps.Keys(c.Roles))), Verifier: c}
	if c.endpoint.Setting("frontEnd") != "" {
		provider.Page = func(_ context.Context, trip identity.Trip) (string, error) {
			return c.page(trip.RedirectURL, trip.State()), nil
		}
	}
	return provider, c.SignIn != nobody
}

// page is on the front end: the server's own /authorize is an API for that page.
func (c *client) page(redirectURL, state string) string {
	return strings.TrimRight(c.endpoint.Setting("frontEnd"), "/") + "/sso?" + url.Values{"client_id": {c.endpoint.Setting("clientId")},
		"response_type": {"code"}, "redirect_uri": {redirectURL}, "state": {state}}.Encode()
}

// Authorise implements [adapter.Authoriser].
func (c *client) Authorise(_ context.Context, redirectURL, state string) (address, memo string, err error) {
	return c.page(redirectURL, state), redirectURL, nil
}

// Exchange implements [adapter.Authoriser].
func (c *client) Exchange(ctx context.Context, redirectURL string, answer url.Values) (adapter.Credential, error) {
	account, err := c.signIn(ctx, identity.Proof{RedirectURL: redirectURL, Answer: answer})
	return account.Credential, err
}

// Renew implements [adapter.Renewer]. A refresh ends all earlier access tokens, so
// it relies on the gate's making one at a time.
func (c *client) Renew(ctx context.Context, as adapter.Member) (token adapter.Credential, err error) {
	dead := []int64{wrongPassword, userDisabled}
	if old := as.Credential; old.Refresh != "" {
		token, err = c.grant(ctx, values{"grant_type": "refresh_token", "refresh_token": old.Refresh})
		token.Data, dead = old.Data, []int64{badInput, unauthenticated}
	} else {
		var account identity.Account
		account, err = c.signIn(ctx, identity.Proof{Login: old.Username, Password: old.Secret})
		token = account.Credential
	}
	if failure, ok := errors.AsType[*adapter.Error](err); ok {
		failure.Unauthorised = slices.Contains(dead, codeOf(err))
	}
	if as.Credential = token; err != nil {
		return token, err
	}
	return token, checkToken(as)
}

// id is one of RuoYi's, which is a JSON number if it is small and a string if not.
type id = json.Number
