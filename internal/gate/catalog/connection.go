package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/traffic"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/outbound"
)

const (
	defaultTimeout    = 30 * time.Second
	defaultConcurrent = 64
	// ProxyPassword is its name among a connection's secrets.
	ProxyPassword = "proxyPassword"
)

// ConnectionSpec is what an administrator says about a business system.
type ConnectionSpec struct {
	Name           string            `json:"name,omitempty"`
	Adapter        string            `json:"adapter"`
	BaseURL        string            `json:"baseUrl"`
	Auth           adapter.Auth      `json:"auth"`
	Options        json.RawMessage   `json:"options,omitempty" doc:"The adapter's own settings."`
	TimeoutSeconds float64           `json:"timeoutSeconds,omitempty" doc:"The default is 30."`
	Roles          []string          `json:"roles,omitempty" doc:"Empty: everyone."`
	External       bool              `json:"external,omitempty" doc:"What it returns was written outside the organisation."`
	Headers        map[string]string `json:"headers,omitempty" doc:"Sent with every request. They are not secret."`
	CA             string            `json:"ca,omitempty" doc:"PEM certificates to trust beside the machine's own."`
	Proxy          string            `json:"proxy,omitempty" doc:"An http, https or socks5 address."`
	ProxyUsername  string            `json:"proxyUsername,omitempty"`
	MaxConcurrent  int               `json:"maxConcurrent,omitempty" doc:"Calls at one time; others wait. The default is 64."`
	// Secrets holds the auth type's secret fields, and [ProxyPassword].
	Secrets map[string]string `json:"-"`
}

// Connection is one business system.
type Connection struct {
	Code string `json:"code"`
	ConnectionSpec
	// HasCredential says whether a shared credential is stored. It is never returned.
	HasCredential bool     `json:"hasCredential"`
	HasSecrets    []string `json:"hasSecrets,omitempty" doc:"The names of the secret fields that are stored."`
	Lists         string   `json:"lists,omitempty" enum:"presets,server" doc:"What a sync registers."`

	origin     string
	authType   adapter.AuthType
	credential adapter.Credential
	// client is nil, and broken says why, if this binary cannot open the connection.
	client adapter.Client
	broken error
	http   *adapter.HTTP
	live   *Live
}

// Live is what changes about a connection as it is used. An edit starts it afresh.
type Live struct {
	*traffic.Guard
	// Token is what the shared credential was last renewed to.
	Token atomic.Pointer[adapter.Credential]
}

// What [Connection.Lists] can be.
const (
	ListsPresets = "presets"
	ListsServer  = "server"
)

// connectionSecrets is what is sealed of a connection.
type connectionSecrets struct {
	adapter.Credential
	Fields map[string]string `json:"fields,omitempty"`
}

// Timeout limits one call.
func (c *Connection) Timeout() time.Duration {
	return cmp.Or(time.Duration(c.TimeoutSeconds*float64(time.Second)), defaultTimeout)
}

// Origin is what credentials are bound to: the scheme, host and port of the
// system, followed by those of whatever else they pass through.
func (c *Connection) Origin() string { return c.origin }

// AuthType is how the connection signs in.
func (c *Connection) AuthType() adapter.AuthType { return c.authType }

// NeedsIdentity reports whether every call names the member to the system.
func (c *Connection) NeedsIdentity() bool {
	return c.Auth.IdentityHeader != "" || c.authType.NeedsIdentity
}

// Client is for the gate alone.
func (c *Connection) Client() (adapter.Client, error) { return c.client, c.broken }

// Download fetches the system's description by the connection's CA and proxy, without its credential.
func (c *Connection) Download(ctx context.Context, address string, limit int64) ([]byte, error) {
	return outbound.Network{}.DownloadVia(ctx, c.route(), address, limit)
}

func (c *Connection) route() outbound.Route {
	return outbound.Route{CA: c.CA, Proxy: c.Proxy, ProxyUsername: c.ProxyUsername, ProxyPassword: c.Secrets[ProxyPassword]}
}

// Live is for the gate alone.
func (c *Connection) Live() *Live { return c.live }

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

// AsNobody is how Countersign itself appears to the system: with the shared credential, if there is one.
func (c *Connection) AsNobody() adapter.Member { return adapter.Member{Credential: c.credential} }

// CheckCredential reports a typed credential that this connection could not send.
func (c *Connection) CheckCredential(credential adapter.Credential) error {
	named := slices.ContainsFunc(c.authType.Credential, func(f adapter.Field) bool { return f.Name == "username" && f.Required })
	switch {
	case len(c.authType.Credential) == 0:
		return fault.Invalid.New("auth of type %s takes no token or password", c.Auth.Type)
	case credential.Secret == "":
		return fault.Invalid.New("auth of type %s needs a token or password", c.Auth.Type)
	case strings.ContainsFunc(credential.Username+credential.Secret, unicode.IsControl):
		return fault.Invalid.New("a credential cannot hold a line break or another control character")
	case named && credential.Username == "", c.Auth.Type == adapter.Basic.Code && strings.Contains(credential.Username, ":"):
		return fault.Invalid.New("auth of type %s needs a user name without a colon", c.Auth.Type)
	}
	return nil
}

func (c *Connection) address() string { return c.Adapter + " " + strings.TrimSuffix(c.BaseURL, "/") }

// sendsLike reports whether a call would mean the same on both.
func (c *Connection) sendsLike(other *Connection) bool {
	return bytes.Equal(exact.Encode([]any{c.Auth, c.Options, c.Headers}), exact.Encode([]any{other.Auth, other.Options, other.Headers}))
}

func infoOf(protocol adapter.Adapter) adapter.Info {
	info := protocol.Describe()
	if len(info.AuthTypes) == 0 {
		info.AuthTypes = []adapter.AuthType{adapter.NoAuth}
	}
	return info
}

// resolve finds the adapter, the auth type and the origin.
func (c *Connection) resolve(adapters map[string]adapter.Adapter) (protocol adapter.Adapter, err error) {
	if protocol = adapters[c.Adapter]; protocol == nil {
		return nil, fmt.Errorf("there is no adapter %q; this program has %s", c.Adapter, strings.Join(slices.Sorted(maps.Keys(adapters)), ", "))
	}
	if c.authType, err = protocol.Describe().AuthType(c.Auth.Type); err != nil {
		return nil, err
	}
	// Without a credential to bind to it, the adapter says whether an address is needed.
	if c.BaseURL == "" && c.authType.Code == adapter.NoAuth.Code {
		return protocol, nil
	}
	address, err := outbound.ParseURL(c.BaseURL)
	if err != nil {
		return nil, err
	}
	c.origin = adapter.Origin(address)
	for _, field := range c.authType.Fields {
		if value := c.Auth.Settings[field.Name]; field.Kind == adapter.Address && value != "" {
			if address, err = outbound.ParseURL(value); err != nil {
				return nil, fmt.Errorf("%s: %w", field.Name, err)
			}
			c.origin += " " + adapter.Origin(address)
		}
	}
	c.origin = strings.TrimSpace(c.origin + " " + c.Proxy)
	return protocol, nil
}

func (c *Connection) open(adapters map[string]adapter.Adapter) {
	c.HasCredential, c.HasSecrets = c.credential.Secret != "", slices.Sorted(maps.Keys(c.Secrets))
	c.live = &Live{Guard: traffic.NewGuard(cmp.Or(c.MaxConcurrent, defaultConcurrent))}
	if err := c.openClient(adapters); err != nil {
		c.broken = fault.Invalid.New("%v", err)
	}
}

func (c *Connection) openClient(adapters map[string]adapter.Adapter) error {
	protocol, err := c.resolve(adapters)
	if err != nil {
		return err
	}
	transport, err := outbound.Network{}.Via(c.route())
	if err != nil {
		return err
	}
	c.http = adapter.NewHTTP(transport, c.BaseURL, c.Headers)
	c.client, err = adapter.Open(protocol, adapter.Endpoint{Connection: c.Code, BaseURL: c.BaseURL, Auth: c.Auth,
		Secrets: c.Secrets, Options: c.Options, HTTP: c.http})
	if _, lists := c.client.(adapter.Lister); !lists {
		c.Lists = ""
	} else if c.Lists = ListsPresets; protocol.Describe().Syncs {
		c.Lists = ListsServer
	}
	return err
}

func (c *Connection) close() {
	if c.client != nil {
		c.client.Close()
		c.http.Close()
	}
}
