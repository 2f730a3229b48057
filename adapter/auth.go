package adapter

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// Auth says how a connection signs in. It holds no secret.
type Auth struct {
	// Type is the code of one of the adapter's auth types.
	Type string `json:"type"`
	// Header and Prefix place the credential when Type is "header".
	Header string `json:"header,omitempty"`
	Prefix string `json:"prefix,omitempty"`
	// PerMember means that each member has a credential of their own.
	PerMember bool `json:"perMember,omitempty"`
	// IdentityHeader tells the system on whose behalf a shared credential is used.
	IdentityHeader string `json:"identityHeader,omitempty"`
	// Settings holds the auth type's other fields, but for the secret ones.
	Settings map[string]string `json:"settings,omitempty"`
}

// Credential is a token, or a user name and password.
type Credential struct {
	Username string `json:"username,omitempty"`
	Secret   string `json:"secret"`
	// Refresh, Expires and Data are for a [Renewer]. Data is whatever else it needs to keep.
	Refresh string    `json:"refresh,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	Data    string    `json:"data,omitempty"`
}

// Renewer is a [Client] whose credentials are tokens that run out.
type Renewer interface {
	// Renew trades as.Credential for a fresh one. The gate calls it, one at a time for
	// each holder: with what was typed, shortly before Expires, and after a call was
	// Unauthorised. It stores what is returned for a member, in place of what they typed.
	// A shared credential is always renewed from what the administrator typed.
	//
	// An Unauthorised error says that the credential is dead, and removes a member's.
	Renew(ctx context.Context, as Member) (Credential, error)
}

// Authoriser is a [Client] whose system gives each member a credential in their browser.
type Authoriser interface {
	// Authorise returns where to send the member. The system sends them back to
	// redirectURL with the same state. The gate keeps the memo, and checks the state.
	Authorise(ctx context.Context, redirectURL, state string) (address, memo string, err error)
	// Exchange trades the query that they came back with for their credential.
	Exchange(ctx context.Context, memo string, answer url.Values) (Credential, error)
}

// IdentityHeader is the field of [Auth.IdentityHeader].
var IdentityHeader = Field{Name: "identityHeader", Label: Text{"身份请求头", "Identity header"},
	Help: Text{"可选。用于传递成员在此连接中的身份；没有身份的成员会被拒绝。", "Optional. It carries the member’s identity on this connection; a member without one is refused."}}

var token = []Field{{Name: "secret", Label: Text{"令牌", "Token"}, Kind: Secret, Required: true}}

// The auth types that [Auth.Sign] presents.
var (
	NoAuth = AuthType{Code: "none", Name: Text{"无", "None"}, Fields: []Field{IdentityHeader}}
	Bearer = AuthType{Code: "bearer", Name: Text{"Bearer 令牌", "Bearer token"}, Holder: Either, Credential: token, Fields: []Field{IdentityHeader}}
	APIKey = AuthType{Code: "header", Name: Text{"请求头里的密钥", "Key in a header"}, Holder: Either, Credential: token, Fields: []Field{
		{Name: "header", Label: Text{"请求头名称", "Header name"}, Required: true},
		{Name: "prefix", Label: Text{"前缀", "Prefix"}, Help: Text{"可选，加在令牌之前发送。", "Optional. It is sent before the token."}},
		IdentityHeader}}
	Basic = AuthType{Code: "basic", Name: Text{"用户名和密码", "User name and password"}, Holder: Either, Fields: []Field{IdentityHeader}, Credential: []Field{
		{Name: "username", Label: Text{"用户名", "User name"}, Required: true},
		{Name: "secret", Label: Text{"密码", "Password"}, Kind: Secret, Required: true}}}
)

// Sign puts the member's identity and credential on a request: as [Basic] or
// [APIKey] say, and under any other type as a bearer token.
func (a Auth) Sign(request *http.Request, as Member) error {
	if a.IdentityHeader != "" {
		// Without the header, the call would run as the shared account.
		if strings.TrimSpace(as.Identity) == "" || !httpguts.ValidHeaderFieldValue(as.Identity) {
			return &Error{Message: "your identity on this connection is missing, or cannot be sent in a header", NotDone: true}
		}
		request.Header.Set(a.IdentityHeader, as.Identity)
	}
	switch credential := as.Credential; {
	case credential.Secret == "" || a.Type == NoAuth.Code:
	case a.Type == APIKey.Code:
		request.Header.Set(a.Header, a.Prefix+credential.Secret)
	case a.Type == Basic.Code:
		request.SetBasicAuth(credential.Username, credential.Secret)
	default:
		request.Header.Set("Authorization", "Bearer "+credential.Secret)
	}
	return nil
}

// ForTest lets an administrator who has no identity on the system sign a request that reads no records.
func (a Auth) ForTest(as Member) Auth {
	if as.Identity == "" {
		a.IdentityHeader = ""
	}
	return a
}

func (a Auth) check() error {
	switch {
	case a.Type == APIKey.Code && !httpguts.ValidHeaderFieldName(a.Header):
		return fmt.Errorf("auth of type header needs the header's name, and %q is none", a.Header)
	case a.IdentityHeader != "" && (!SettableHeader(a.IdentityHeader) || a.Type == APIKey.Code && strings.EqualFold(a.IdentityHeader, a.Header)):
		return fmt.Errorf("%q cannot be the identity header", a.IdentityHeader)
	}
	return nil
}

// SettableHeader reports whether configuration may set a header, which it may not
// if the header frames a request, routes it or carries a credential.
func SettableHeader(name string) bool {
	return httpguts.ValidHeaderFieldName(name) && !slices.Contains(reservedHeaders, http.CanonicalHeaderKey(name))
}

var reservedHeaders = []string{"Authorization", "Connection", "Content-Length", "Content-Type", "Cookie", "Host",
	"Proxy-Authorization", "Transfer-Encoding"}
