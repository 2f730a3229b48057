package contract

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
)

const (
	// DefaultMember is whom the tests act as. They hold every permission.
	DefaultMember = "contract-tester"
	// stranger is a member with no role and no permission.
	stranger = "contract-stranger"
	tenant   = "default"
)

// Tester stands in for Countersign. Serve it at URL, start the app to trust that, and Run.
type Tester struct {
	URL    string
	Member string
	// Manifest is that of an app which serves none.
	Manifest []byte
	// Patience is how long an app may take to accept a new key.
	Patience time.Duration

	mu sync.Mutex
	// keys has the signing key first.
	keys   []k3wire.Key
	points []string
}

// New returns a tester that will be served at url.
func New(url string) *Tester {
	t := &Tester{URL: url, Member: DefaultMember, Patience: 7 * time.Second} // an app refetches at most every five seconds
	t.rotate()
	return t
}

func newKey() k3wire.Key {
	_, private, _ := ed25519.GenerateKey(nil) // the system's random source does not fail
	return k3wire.Key{ID: rand.Text(), Private: private}
}

// rotate starts signing with a new key, and returns the one before it.
func (t *Tester) rotate() (old k3wire.Key) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.keys = slices.Insert(t.keys, 0, newKey())
	return t.keys[min(1, len(t.keys)-1)]
}

func (t *Tester) signingKey() k3wire.Key {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.keys[0]
}

func (t *Tester) serveFor(manifest *k3wire.Manifest) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.points = nil
	for _, permission := range manifest.Permissions {
		t.points = append(t.points, "app."+manifest.ID+"."+permission.ID)
	}
}

// ServeHTTP answers what an app's server asks of Countersign.
func (t *Tester) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	t.mu.Lock()
	var keys k3wire.KeySet
	for _, key := range t.keys {
		keys.Keys = append(keys.Keys, key.Public())
	}
	points := t.points
	t.mu.Unlock()

	reply := func(status int, body any) {
		w.Header().Set("Content-Type", jsonType)
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body) // fails only if the app has left
	}
	refuse := func(status int, code, message string) {
		reply(status, map[string]any{"error": map[string]string{"code": code, "message": message}})
	}
	if r.URL.Path == k3wire.KeySetPath {
		reply(http.StatusOK, keys)
		return
	}
	bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	claims, err := keys.Verify(bearer, k3wire.AppToken, time.Now())
	if err != nil {
		claims, err = keys.Verify(bearer, k3wire.Assertion, time.Now())
	}
	if err != nil {
		refuse(http.StatusUnauthorized, "unauthenticated", "send the app token or the assertion as the bearer")
		return
	}
	access := func(point string) k3wire.Access {
		managed := slices.Contains(points, point)
		allowed := managed && claims.Subject != stranger
		return k3wire.Access{Managed: managed, Allowed: allowed, All: allowed, Subject: claims.Subject}
	}
	switch r.Method + " " + r.URL.Path {
	case "GET /app/v1/access":
		reply(http.StatusOK, access(r.URL.Query().Get("point")))
	case "POST /app/v1/access/points":
		var body struct{ Points []struct{ Point string } }
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, k3wire.MaxRequestBytes)).Decode(&body); err != nil {
			refuse(http.StatusBadRequest, "invalid", err.Error())
			return
		}
		results := []k3wire.Access{}
		for _, asked := range body.Points {
			results = append(results, access(asked.Point))
		}
		reply(http.StatusOK, map[string]any{"results": results})
	case "GET /app/v1/unit":
		reply(http.StatusOK, map[string]string{"unit": ""})
	case "POST /app/v1/audit":
		w.WriteHeader(http.StatusNoContent)
	default:
		refuse(http.StatusNotFound, "not_found", "the contract tests do not serve this")
	}
}

// token is one that has yet to be signed, so that a check can spoil it.
type token struct {
	k3wire.Claims
	kind k3wire.TokenType
	key  k3wire.Key
}

func (t token) String() string { return t.key.Sign(t.kind, t.Claims) }

func (r *run) token(kind k3wire.TokenType) token {
	now := time.Now()
	claims := k3wire.Claims{Issuer: r.URL, Subject: r.Member, Name: "Contract tester", Audience: k3wire.Audience{r.manifest.ID}, Tenant: tenant,
		IssuedAt: now.Unix(), Expires: now.Add(2 * time.Minute).Unix(), Env: "test", Roles: []string{k3wire.RoleMember, k3wire.RoleAdmin},
		Permissions: map[string]k3wire.Scope{}}
	for _, permission := range r.manifest.Permissions {
		claims.Permissions[permission.ID] = k3wire.All
	}
	return token{claims, kind, r.signingKey()}
}

// reader is the token of the assistant's reads.
func (r *run) reader() token {
	t := r.token(k3wire.AppToken)
	t.Agent = k3wire.Assistant
	return t
}

func (t *token) becomeStranger() {
	t.Subject, t.Roles, t.Permissions = stranger, nil, map[string]k3wire.Scope{}
}

// flaw is one way in which a token can be wrong.
type flaw struct {
	id, what string
	spoil    func(*token)
}

var flaws = []flaw{
	{"signature", "with a false signature", func(t *token) { t.key.Private = newKey().Private }},
	{"expiry", "that has expired", func(t *token) { t.Expires = time.Now().Add(-4 * k3wire.Leeway).Unix() }},
	{"audience", "for another app", func(t *token) { t.Audience = k3wire.Audience{t.Audience[0] + "-other"} }},
	{"type", "of the other type", func(t *token) {
		t.kind = map[k3wire.TokenType]k3wire.TokenType{k3wire.AppToken: k3wire.Assertion, k3wire.Assertion: k3wire.AppToken}[t.kind]
	}},
}
