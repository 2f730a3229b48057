package catalog

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/outbound"
)

const (
	defaultTimeout = 30 * time.Second
	maxTimeout     = 10 * time.Minute
)

// ConnectionSpec is what an administrator says about a business system.
type ConnectionSpec struct {
	Name           string          `json:"name,omitempty"`
	Adapter        string          `json:"adapter"`
	BaseURL        string          `json:"baseUrl"`
	Auth           adapter.Auth    `json:"auth"`
	Options        json.RawMessage `json:"options,omitempty" doc:"The adapter's own settings."`
	TimeoutSeconds float64         `json:"timeoutSeconds,omitempty" doc:"The default is 30."`
	Roles          []string        `json:"roles,omitempty" doc:"Empty: everyone."`
	External       bool            `json:"external,omitempty" doc:"What it returns was written outside the organisation."`
}

// Connection is one business system.
type Connection struct {
	Code string `json:"code"`
	ConnectionSpec
	// HasCredential says whether a shared credential is stored. It is never returned.
	HasCredential bool `json:"hasCredential"`

	origin     string
	credential adapter.Credential
	// client is nil, and broken says why, if this binary cannot open the connection.
	client adapter.Client
	broken error
}

// Timeout limits one call.
func (c *Connection) Timeout() time.Duration {
	return cmp.Or(time.Duration(c.TimeoutSeconds*float64(time.Second)), defaultTimeout)
}

// Origin is the scheme, host and port that credentials are bound to.
func (c *Connection) Origin() string { return c.origin }

// Client is for the gate alone.
func (c *Connection) Client() (adapter.Client, error) { return c.client, c.broken }

// As returns how a member appears to the system, and false if it needs a
// credential of their own that they have not given.
func (c *Connection) As(member *identity.Member) (adapter.Member, bool) {
	as, ok := adapter.Member{ID: member.ID, Name: member.Name, Identity: member.Identity(c.Code, ""),
		Attributes: member.Attributes(c.Code), Credential: c.credential, Roles: member.Roles}, true
	if c.Auth.PerMember {
		as.Credential, ok = member.Credential(c.Code, c.origin)
	}
	return as, ok
}

// CheckCredential reports a credential that this connection could not send.
func (c *Connection) CheckCredential(credential adapter.Credential) error {
	switch {
	case credential.Secret == "":
		return fault.Invalid.New("auth of type %s needs a token or password", c.Auth.Type)
	case strings.ContainsFunc(credential.Username+credential.Secret, unicode.IsControl):
		return fault.Invalid.New("a credential cannot hold a line break or another control character")
	case c.Auth.Type == "basic" && (credential.Username == "" || strings.Contains(credential.Username, ":")):
		return fault.Invalid.New("auth of type basic needs a user name without a colon")
	}
	return nil
}

func (c *Connection) address() string { return c.Adapter + " " + strings.TrimSuffix(c.BaseURL, "/") }

func (c *Connection) takesSharedCredential() bool { return c.Auth.Type != "none" && !c.Auth.PerMember }

var connectionCode = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,39}$`)

func (c *Connection) check() error {
	switch {
	case !connectionCode.MatchString(c.Code):
		return fault.Invalid.New("the connection's code %q must be a letter and up to 39 letters, digits, _ and -", c.Code)
	case !slices.Contains([]string{"none", "header", "bearer", "basic"}, c.Auth.Type):
		return fault.Invalid.New("the auth type %q is not none, header, bearer or basic", c.Auth.Type)
	case c.Auth.PerMember && c.Auth.Type == "none":
		return fault.Invalid.New("perMember needs an auth type that says how each member's credential is sent")
	case c.TimeoutSeconds < 0 || c.TimeoutSeconds > maxTimeout.Seconds():
		return fault.Invalid.New("the timeout must be between 0 and %.0f seconds", maxTimeout.Seconds())
	}
	return identity.CheckRoles(c.Roles)
}

func (c *Connection) open(adapters map[string]adapter.Adapter) {
	c.HasCredential = c.credential.Secret != ""
	protocol, ok := adapters[c.Adapter]
	if !ok {
		c.broken = fault.Invalid.New("there is no adapter %q; this program has %s", c.Adapter,
			strings.Join(slices.Sorted(maps.Keys(adapters)), ", "))
		return
	}
	address, err := outbound.ParseURL(c.BaseURL)
	if err == nil {
		c.origin = outbound.Origin(address)
	}
	// Without a credential to bind to it, the adapter says whether an address is needed.
	if err == nil || c.BaseURL == "" && c.Auth.Type == "none" {
		c.client, err = protocol.Open(adapter.Endpoint{Connection: c.Code, BaseURL: c.BaseURL, Auth: c.Auth, Options: c.Options})
	}
	if err != nil {
		c.broken = fault.Invalid.New("%v", err)
	}
}

func (c *Connection) close() {
	if c.client != nil {
		c.client.Close()
	}
}
