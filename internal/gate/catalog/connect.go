package catalog

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

const (
	maxTimeout    = 10 * time.Minute
	maxConcurrent = 1000
	// MaxCABytes limits a connection's certificates.
	MaxCABytes = 256 << 10
)

// newConnection checks what an administrator gave, adds the secrets that stay from old, and opens it.
func newConnection(code string, spec ConnectionSpec, credential *adapter.Credential, old *Connection, adapters map[string]adapter.Adapter) (*Connection, error) {
	c := &Connection{Code: code, ConnectionSpec: spec}
	c.Name, c.BaseURL, c.Proxy = cmp.Or(strings.TrimSpace(c.Name), code), strings.TrimSpace(c.BaseURL), strings.TrimSpace(c.Proxy)
	c.Auth.Settings, c.CA = trimmed(c.Auth.Settings), strings.Trim(c.CA, "\ufeff \t\r\n")
	if _, err := c.resolve(adapters); err != nil {
		return nil, fault.Invalid.New("%v", err)
	}
	c.Auth.Type, c.Auth.PerMember = c.authType.Code, c.Auth.PerMember || c.authType.Holder == adapter.EachMember
	if err := cmp.Or(c.check(), c.takeSecrets(credential, cmp.Or(old, &Connection{}))); err != nil {
		return nil, err
	}
	c.open(adapters)
	return c, c.broken
}

// trimmed removes the white space that comes along when a value is pasted, and the values that are empty.
func trimmed(values map[string]string) map[string]string {
	kept := map[string]string{}
	for name, value := range values {
		if value = strings.TrimSpace(value); value != "" {
			kept[name] = value
		}
	}
	return kept
}

var connectionCode = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,39}$`)

func (c *Connection) check() error {
	switch {
	case !connectionCode.MatchString(c.Code):
		return fault.Invalid.New("the connection's code %q must be a letter and up to 39 letters, digits, _ and -", c.Code)
	case c.Auth.PerMember && c.authType.Holder == adapter.Shared:
		return fault.Invalid.New("perMember needs an auth type that says how each member's credential is sent")
	case c.Auth.IdentityHeader != "" && !slices.ContainsFunc(c.authType.Fields, func(f adapter.Field) bool { return f.Name == adapter.IdentityHeader.Name }):
		return fault.Invalid.New("auth of type %s sends no identity header", c.Auth.Type)
	case c.TimeoutSeconds < 0 || c.TimeoutSeconds > maxTimeout.Seconds():
		return fault.Invalid.New("the timeout must be between 0 and %.0f seconds", maxTimeout.Seconds())
	case c.MaxConcurrent < 0 || c.MaxConcurrent > maxConcurrent:
		return fault.Invalid.New("maxConcurrent must be between 1 and %d", maxConcurrent)
	case len(c.CA) > MaxCABytes:
		return fault.TooLarge.New("the CA is larger than %d KiB", MaxCABytes>>10)
	case strings.Contains(c.CA, "PRIVATE KEY"):
		return fault.Invalid.New("the CA holds a private key; give only its certificate")
	}
	for name, value := range c.Headers {
		if !adapter.SettableHeader(name) || strings.EqualFold(name, c.Auth.Header) || strings.EqualFold(name, c.Auth.IdentityHeader) {
			return fault.Invalid.New("%q cannot be a fixed header", name)
		} else if !httpguts.ValidHeaderFieldValue(value) {
			return fault.Invalid.New("the header %s cannot hold a line break or another control character", name)
		}
	}
	return identity.CheckRoles(c.Roles)
}

// takeSecrets keeps an old secret only for the origin that it was entered for.
func (c *Connection) takeSecrets(credential *adapter.Credential, old *Connection) error {
	given, kept := maps.Clone(c.Secrets), false
	c.Secrets = map[string]string{}
	take := func(name string) {
		value, isGiven := given[name]
		if delete(given, name); !isGiven {
			value, kept = old.Secrets[name], kept || old.Secrets[name] != ""
		}
		c.Secrets[name] = value
	}
	for _, field := range c.authType.Fields {
		if field.Kind == adapter.Secret {
			take(field.Name)
		}
	}
	if c.Proxy != "" && c.ProxyUsername != "" {
		take(ProxyPassword)
	}
	c.Secrets = trimmed(c.Secrets)
	for name := range trimmed(given) {
		return fault.Invalid.New("the connection has no use for the secret %q", name)
	}
	shared := len(c.authType.Credential) > 0 && !c.Auth.PerMember
	if shared && credential != nil {
		c.credential = *credential
	} else if shared {
		c.credential, kept = old.credential, kept || old.HasCredential
	}
	if kept && old.origin != c.origin {
		return fault.Invalid.New("the address names another host or proxy, so the credential must be entered again")
	}
	if shared {
		return c.CheckCredential(c.credential)
	}
	return nil
}
