package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/system/outbound"
)

const maxScopes = 100

// Resource is a [Client] for a server that names its authorisation server (RFC 9728),
// as MCP servers do. The SDK's own discovery refuses private addresses, where ours live.
type Resource struct {
	*Client
	address *url.URL
	// probe makes a request without a credential, so that the server says what it wants.
	probe func(context.Context)

	mu          sync.Mutex
	metadataURL string
	scopes      []string
}

// NewResource returns a client for the server at address.
func NewResource(endpoint adapter.Endpoint, address *url.URL, probe func(context.Context)) (*Resource, error) {
	if (endpoint.Setting("clientId") != "" || endpoint.Setting("clientSecret") != "") && (endpoint.Setting("issuer") == "" || endpoint.Setting("clientId") == "") {
		return nil, errors.New("a registered client needs its clientId and the issuer that it is registered with")
	}
	r := &Resource{Client: New(endpoint), address: address, probe: probe}
	r.find = r.discover
	return r, nil
}

// Challenged notes what a refusal asks for, and reports whether that is a wider scope.
func (r *Resource) Challenged(header http.Header) (needsScope bool) {
	challenges, _ := oauthex.ParseWWWAuthenticate(header.Values("WWW-Authenticate")) // one that cannot be read asks for nothing
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, challenge := range challenges {
		r.metadataURL = cmp.Or(challenge.Params["resource_metadata"], r.metadataURL)
		for scope := range strings.FieldsSeq(challenge.Params["scope"]) {
			if !slices.Contains(r.scopes, scope) && len(r.scopes) < maxScopes {
				r.scopes = append(r.scopes, scope)
			}
		}
		needsScope = needsScope || challenge.Params["error"] == "insufficient_scope"
	}
	return needsScope
}

func (r *Resource) discover(ctx context.Context, redirectURL string) (g grant, err error) {
	r.probe(ctx)
	r.mu.Lock()
	metadataURL, scopes := r.metadataURL, slices.Clone(r.scopes)
	r.mu.Unlock()
	resource, published, err := r.resourceMetadata(ctx, metadataURL)
	var server oauthex.AuthServerMeta
	if err == nil {
		server, err = r.serverMetadata(ctx, resource.AuthorizationServers, published, redirectURL != "")
	}
	if err != nil {
		return g, failed("the server's authorisation could not be discovered", err)
	}
	if given := scopesIn(r.endpoint.Setting("scopes")); len(given) > 0 {
		scopes = given
	} else if len(scopes) == 0 {
		scopes = resource.ScopesSupported
	}
	const offline = "offline_access"
	if redirectURL != "" && slices.Contains(server.ScopesSupported, offline) && !slices.Contains(scopes, offline) {
		scopes = append(scopes, offline)
	}
	g = grant{TokenURL: server.TokenEndpoint, ClientID: r.endpoint.Setting("clientId"), Resource: resource.Resource,
		authorisationURL: server.AuthorizationEndpoint, scopes: scopes, issuer: issuer{server.Issuer, server.AuthorizationResponseIssParameterSupported}}
	if g.ClientID == "" {
		return r.register(ctx, g, server, redirectURL)
	}
	g.InBody = r.endpoint.Setting("clientSecret") == "" || secretMethod(server) != inHeader
	return g, nil
}

// resourceMetadata falls back on the revision of 2025-03-26, whose servers authorise at their own origin.
func (r *Resource) resourceMetadata(ctx context.Context, named string) (metadata oauthex.ProtectedResourceMetadata, published bool, err error) {
	const wellKnown = "/.well-known/oauth-protected-resource"
	root, path := r.address.Scheme+"://"+r.address.Host, strings.TrimSuffix(r.address.EscapedPath(), "/")
	if published, err = r.first(ctx, &metadata, named, root+wellKnown+path, root+wellKnown); err != nil || !published {
		return oauthex.ProtectedResourceMetadata{Resource: root + path, AuthorizationServers: []string{root}}, false, err
	}
	// A token for another resource would be this server's to spend there.
	claimed, err := outbound.ParseURL(metadata.Resource)
	if err != nil || adapter.Origin(claimed) != adapter.Origin(r.address) || !strings.HasPrefix(path+"/", strings.TrimSuffix(claimed.EscapedPath(), "/")+"/") {
		return metadata, true, fmt.Errorf("it says that it is the resource %.200q", metadata.Resource)
	}
	return metadata, true, nil
}

func (r *Resource) serverMetadata(ctx context.Context, issuers []string, published, withBrowser bool) (server oauthex.AuthServerMeta, err error) {
	trim := func(address string) string { return strings.TrimSuffix(address, "/") }
	pinned := r.endpoint.Setting("issuer")
	i := slices.IndexFunc(issuers, func(name string) bool { return pinned == "" || trim(name) == trim(pinned) })
	if i < 0 {
		return server, fmt.Errorf("its authorisation servers are %.200q, and the connection's issuer is %q", issuers, pinned)
	}
	address, err := outbound.ParseURL(issuers[i])
	if err != nil {
		return server, err
	}
	const forOAuth, forOpenID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	root, path := address.Scheme+"://"+address.Host, trim(address.EscapedPath())
	found, err := r.first(ctx, &server, root+forOAuth+path, root+forOpenID+path, root+path+forOpenID)
	switch {
	case err != nil:
		return server, err
	case !found && !published:
		return oauthex.AuthServerMeta{AuthorizationEndpoint: root + "/authorize", TokenEndpoint: root + "/token", RegistrationEndpoint: root + "/register"}, nil
	case !found:
		return server, fmt.Errorf("%s publishes no metadata", issuers[i])
	case trim(server.Issuer) != trim(issuers[i]):
		return server, fmt.Errorf("the metadata of %s names the issuer %.200q", issuers[i], server.Issuer)
	case withBrowser && !slices.Contains(server.CodeChallengeMethodsSupported, "S256"):
		return server, fmt.Errorf("%s does not offer PKCE with S256", issuers[i])
	}
	return server, cmp.Or(r.safe(server.AuthorizationEndpoint), r.safe(server.TokenEndpoint), r.safe(server.RegistrationEndpoint))
}

// safe keeps a server that was reached by HTTPS from sending anything over plain HTTP.
func (r *Resource) safe(address string) error {
	if address != "" && !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, r.address.Scheme+"://") {
		return fmt.Errorf("%.200q is not an https address", address)
	}
	return nil
}

// first reads the first of the addresses that has a JSON document.
func (r *Resource) first(ctx context.Context, into any, addresses ...string) (found bool, err error) {
	for _, address := range slices.DeleteFunc(slices.Compact(addresses), func(address string) bool { return address == "" }) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err = cmp.Or(err, r.safe(address)); err != nil {
			return false, err
		}
		request.Header.Set("Accept", "application/json")
		response, err := r.http.Do(request) //nolint:bodyclose // ReadBody does
		if err != nil {
			return false, err
		}
		switch body, err := adapter.ReadBody(response); {
		case err != nil:
			return false, err
		case response.StatusCode >= http.StatusInternalServerError:
			return false, adapter.StatusError(response.StatusCode, nil)
		case response.StatusCode == http.StatusOK && json.Unmarshal(body, into) == nil:
			return true, nil
		}
	}
	return false, nil
}

const inHeader = "client_secret_basic"

func secretMethod(server oauthex.AuthServerMeta) string {
	for _, method := range []string{inHeader, "client_secret_post", "none"} {
		if slices.Contains(server.TokenEndpointAuthMethodsSupported, method) {
			return method
		}
	}
	return inHeader
}

// register makes a client for one authorisation (RFC 7591), which then lives as long as its token.
func (r *Resource) register(ctx context.Context, g grant, server oauthex.AuthServerMeta, redirectURL string) (grant, error) {
	if server.RegistrationEndpoint == "" {
		return g, &adapter.Error{Message: "the authorisation server does not register clients; an administrator must give this connection a client ID", NotDone: true}
	}
	kind := "web"
	if back, err := url.Parse(redirectURL); err == nil && slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, back.Hostname()) {
		kind = "native"
	}
	client, err := oauthex.RegisterClient(ctx, server.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		ClientName: "Countersign", RedirectURIs: []string{redirectURL}, ApplicationType: kind, TokenEndpointAuthMethod: secretMethod(server),
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}}, r.http)
	if err != nil {
		return g, failed("the authorisation server did not register Countersign", err)
	}
	g.ClientID, g.Secret = client.ClientID, client.ClientSecret
	g.InBody = g.Secret == "" || cmp.Or(client.TokenEndpointAuthMethod, secretMethod(server)) != inHeader
	return g, nil
}
