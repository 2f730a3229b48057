package identity

import (
	"encoding/base64"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

const (
	maxRedirects      = 10
	maxRedirectLength = 300
)

// The faults of an OAuth client, under the protocol's own codes.
var (
	ErrClient   = fault.Define("invalid_client", http.StatusUnauthorized)
	ErrRedirect = fault.Define("invalid_redirect_uri", http.StatusBadRequest)
)

// Client is an outside program that members can connect by OAuth. It names itself:
// nothing vouches for it but the member's consent.
type Client struct {
	Key       string
	Name      string
	Redirects []string
}

// RegisterClient returns a new client's id. The id is the client itself, sealed, so
// that registering, which anyone may do, stores nothing.
func (d *Directory) RegisterClient(name string, redirects []string) (Client, string, error) {
	if len(redirects) == 0 || len(redirects) > maxRedirects {
		return Client{}, "", ErrRedirect.New("give 1 to %d redirect_uris", maxRedirects)
	}
	if at := slices.IndexFunc(redirects, func(address string) bool { return !safeRedirect(address) }); at >= 0 {
		return Client{}, "", ErrRedirect.New("%.100q must be https, http on loopback or an app's own scheme, without a fragment, in %d ASCII characters", redirects[at], maxRedirectLength)
	}
	// Invisible characters could make one name look like another.
	name = strings.Join(strings.FieldsFunc(name, func(c rune) bool { return unicode.IsSpace(c) || !unicode.IsGraphic(c) }), " ")
	if name == "" || utf8.RuneCountInString(name) > maxNameLength {
		name = "Unnamed client"
	}
	client := Client{db.NewID("cli"), name, redirects}
	return client, base64.RawURLEncoding.EncodeToString(d.keys.Seal("client", client)), nil
}

// Client returns the client with an id.
func (d *Directory) Client(id string) (client Client, err error) {
	sealed, err := base64.RawURLEncoding.DecodeString(id)
	if err != nil || d.keys.Open("client", sealed, &client) != nil {
		return client, ErrClient.New("the client is not registered here; remove this server from it, and add it again")
	}
	return client, nil
}

// Redirect returns the address to answer at, if the client has registered it. On
// loopback the port is free, since a native app gets one only when it starts to listen.
func (c Client) Redirect(address string) (*url.URL, error) {
	if address == "" && len(c.Redirects) == 1 {
		address = c.Redirects[0]
	}
	if !safeRedirect(address) || !slices.ContainsFunc(c.Redirects, func(own string) bool { return withoutLoopbackPort(own) == withoutLoopbackPort(address) }) {
		return nil, ErrRedirect.New("the client did not register that redirect_uri")
	}
	return url.Parse(address)
}

func withoutLoopbackPort(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.Scheme == "http" {
		return strings.Replace(address, parsed.Host, parsed.Hostname(), 1)
	}
	return address
}

// browserSchemes are those that a browser handles itself, and hands to no app.
var browserSchemes = []string{"", "about", "blob", "data", "file", "filesystem", "ftp", "javascript", "vbscript", "view-source", "ws", "wss"}

func safeRedirect(address string) bool {
	parsed, err := url.Parse(address)
	switch {
	case err != nil || len(address) > maxRedirectLength || strings.ContainsAny(address, `#\`) || parsed.User != nil:
		return false
	// The member must be able to read where the code goes: not in look-alike letters, nor in an address within the address.
	case parsed.Opaque != "" || strings.ContainsFunc(address+parsed.Host, func(c rune) bool { return c <= ' ' || c > '~' }):
		return false
	case parsed.Scheme == "http":
		ip, err := netip.ParseAddr(parsed.Hostname())
		return parsed.Hostname() == "localhost" || err == nil && ip.IsLoopback()
	case parsed.Scheme == "https":
		return parsed.Hostname() != ""
	}
	return !slices.Contains(browserSchemes, parsed.Scheme)
}
