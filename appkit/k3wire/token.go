package k3wire

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// TokenType keeps one kind of token from standing in for the other.
type TokenType string

// The token types, and the headers that carry them.
const (
	AppToken  TokenType = "k3-app+jwt"
	Assertion TokenType = "k3-assertion+jwt"

	AppTokenHeader  = "K3-App-Token"
	AssertionHeader = "K3-Assertion"
)

// Via says why an op is called.
type Via string

// The ways of calling an op. All but the first execute it.
const (
	ViaDryRun  Via = "dryrun"
	ViaDraft   Via = "draft"
	ViaConfirm Via = "confirm"
	ViaPolicy  Via = "policy"
	ViaDirect  Via = "direct"
	ViaUserOp  Via = "user_op"
)

// Scope says which records a permission covers.
type Scope string

// The scopes.
const (
	All  Scope = "all"
	Self Scope = "self"
)

// The protocol's own roles.
const (
	RoleMember  = "tenant.member"
	RoleAnalyst = "tenant.analyst"
	RoleAdmin   = "tenant.admin"
	RoleAuditor = "tenant.auditor"
)

// Assistant is the agent of the reads that Countersign makes.
const Assistant = "agent:assistant"

// Leeway allows for clocks that differ.
const Leeway = 30 * time.Second

// Claims are those of an app token, and of an assertion.
type Claims struct {
	Issuer    string   `json:"iss,omitempty"`
	Subject   string   `json:"sub"`
	Audience  Audience `json:"aud"`
	Expires   int64    `json:"exp"`
	NotBefore int64    `json:"nbf,omitempty"`
	IssuedAt  int64    `json:"iat,omitempty"`
	Tenant    string   `json:"tenant"`
	Name      string   `json:"name,omitempty"`
	Roles     []string `json:"roles,omitempty"`
	// Agent marks a token that may only read.
	Agent string `json:"agent,omitempty"`
	Env   string `json:"env,omitempty"`

	// Permissions, Member and Session are Countersign's additions: the points that
	// the member holds, their id there, and the sign-in that a page's token ends with.
	Permissions map[string]Scope `json:"permissions,omitzero"`
	Member      string           `json:"member,omitempty"`
	Session     string           `json:"sid,omitempty"`

	// The rest belong to an assertion.
	Op             string `json:"op,omitempty"`
	Via            Via    `json:"via,omitempty"`
	InputDigest    string `json:"inputDigest,omitempty"`
	IdempotencyKey string `json:"idempotencyKey,omitempty"`
	DraftID        string `json:"draftId,omitempty"`
	ItemID         string `json:"itemId,omitempty"`
	Revision       int    `json:"revision,omitempty"`
	PolicyID       string `json:"policyId,omitempty"`
	Delegated      bool   `json:"delegated,omitempty"`
	// BaseVersion, Countersign's addition, is the version of the record that the member
	// decided on. An app compares it inside its transaction, and refuses with [CodeStale].
	BaseVersion string `json:"baseVersion,omitempty"`
}

// Audience is a list of app ids. One alone travels as a string.
type Audience []string

// MarshalJSON implements [json.Marshaler].
func (a Audience) MarshalJSON() ([]byte, error) {
	if len(a) == 1 {
		return json.Marshal(a[0])
	}
	return json.Marshal([]string(a))
}

// UnmarshalJSON implements [json.Unmarshaler].
func (a *Audience) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		*a = Audience{""}
		return json.Unmarshal(text, &(*a)[0])
	}
	return json.Unmarshal(text, (*[]string)(a))
}

// Has reports whether the token is meant for an app.
func (a Audience) Has(app string) bool { return slices.Contains(a, app) }

// ReadsOnly reports whether a permission is one that an agent, or an auditor, can hold.
func ReadsOnly(permission string) bool {
	last := permission[strings.LastIndexByte(permission, '.')+1:]
	return last == "read" || last == "view"
}

// Key signs tokens. Its id is never used for another key.
type Key struct {
	ID      string
	Private ed25519.PrivateKey
}

type header struct {
	Algorithm string `json:"alg"`
	Type      string `json:"typ"`
	KeyID     string `json:"kid"`
}

const algorithm = "EdDSA"

var base64URL = base64.RawURLEncoding.Strict()

// Sign returns claims as a compact JWS.
func (k Key) Sign(kind TokenType, claims Claims) string {
	head, _ := json.Marshal(header{algorithm, string(kind), k.ID}) // these types always encode
	body, _ := json.Marshal(claims)
	signed := base64URL.EncodeToString(head) + "." + base64URL.EncodeToString(body)
	return signed + "." + base64URL.EncodeToString(ed25519.Sign(k.Private, []byte(signed)))
}

// Public returns the key as it is published.
func (k Key) Public() PublicKey {
	return PublicKey{Type: "OKP", Curve: "Ed25519", Algorithm: algorithm, Use: "sig", ID: k.ID,
		X: base64URL.EncodeToString(k.Private.Public().(ed25519.PublicKey))}
}

// PublicKey is a JSON Web Key.
type PublicKey struct {
	Type      string `json:"kty"`
	Curve     string `json:"crv"`
	Algorithm string `json:"alg"`
	Use       string `json:"use"`
	ID        string `json:"kid"`
	X         string `json:"x"`
}

// KeySet is what is served at [KeySetPath], the newest key first.
type KeySet struct {
	Keys []PublicKey `json:"keys"`
}

// ErrUnknownKey means that the key set may be out of date.
var ErrUnknownKey = errors.New("the token is signed with an unknown key")

// Verify checks a token's type, signature and lifetime. The caller checks its audience.
func (set KeySet) Verify(token string, kind TokenType, now time.Time) (Claims, error) {
	parts := strings.Split(token, ".")
	var head header
	if len(parts) != 3 || decodePart(parts[0], &head) != nil {
		return Claims{}, errors.New("the token is not a compact JWS")
	}
	if head.Algorithm != algorithm || !strings.EqualFold(head.Type, string(kind)) {
		return Claims{}, fmt.Errorf("the token is not of the type %s, signed with %s", kind, algorithm)
	}
	at := slices.IndexFunc(set.Keys, func(key PublicKey) bool { return key.ID == head.KeyID })
	if at < 0 {
		return Claims{}, ErrUnknownKey
	}
	public, keyErr := base64URL.DecodeString(set.Keys[at].X)
	signature, err := base64URL.DecodeString(parts[2])
	if keyErr != nil || err != nil || len(public) != ed25519.PublicKeySize || !ed25519.Verify(public, []byte(parts[0]+"."+parts[1]), signature) {
		return Claims{}, errors.New("the token's signature is wrong")
	}
	var claims Claims
	switch {
	case decodePart(parts[1], &claims) != nil:
		return Claims{}, errors.New("the token's claims cannot be read")
	case now.Add(-Leeway).Unix() > claims.Expires:
		return Claims{}, errors.New("the token has expired")
	case now.Add(Leeway).Unix() < claims.NotBefore:
		return Claims{}, errors.New("the token is not valid yet")
	}
	return claims, nil
}

func decodePart(part string, into any) error {
	text, err := base64URL.DecodeString(part)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
