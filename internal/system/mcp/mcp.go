// Package mcp is the "mcp" adapter, for the tools of MCP servers over Streamable HTTP.
//
// It speaks the protocol itself. The SDK's client rounds long numbers, sends a
// tool call again after some answers, and does not say whether one was sent.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/system/oauth"
	"github.com/countersign/countersign/internal/system/outbound"
)

// maxSessions is how many members' sessions are kept. The server ends the others in its own time.
const maxSessions = 4096

// Adapter implements [adapter.Adapter].
type Adapter struct {
	// Version is Countersign's, as servers are told.
	Version string
}

// Describe implements [adapter.Adapter].
func (Adapter) Describe() adapter.Info {
	return adapter.Info{Vendor: "mcp", Name: adapter.Text{ZH: "MCP 服务", EN: "MCP server"}, Syncs: true,
		AuthTypes: []adapter.AuthType{adapter.NoAuth, adapter.Bearer, adapter.APIKey, oauth.DiscoveredAuthorisationCode, oauth.DiscoveredClientCredentials}}
}

// Open implements [adapter.Adapter].
func (a Adapter) Open(endpoint adapter.Endpoint) (adapter.Client, error) {
	address, err := outbound.ParseURL(endpoint.BaseURL)
	if err != nil {
		return nil, err
	}
	c := &client{address: address.String(), auth: endpoint.Auth, http: endpoint.HTTP, self: implementation{"countersign", a.Version}}
	if c.seats, err = lru.New[string, *seat](maxSessions); err != nil {
		return nil, err
	}
	c.Resource, err = oauth.NewResource(endpoint, address, func(ctx context.Context) {
		// Its refusal is what is wanted, and has been noted.
		if s, err := c.connect(ctx, peer{auth: adapter.Auth{Type: adapter.NoAuth.Code}}); err == nil {
			_, _ = c.list(ctx, &s.peer)
			c.hangUp(ctx, s.peer)
		}
	})
	return c, err
}

type client struct {
	*oauth.Resource
	address string
	auth    adapter.Auth
	http    *adapter.HTTP
	self    implementation
	// seats has one for each member, so that what a server keeps in a session is never shared.
	seats *lru.Cache[string, *seat]
}

func (c *client) Close() {}

func (c *client) Test(ctx context.Context, as adapter.Member) (string, error) {
	s, err := c.session(ctx, c.auth.ForTest(as), as, true)
	if failure, ok := errors.AsType[*failure](err); ok && failure.status == http.StatusUnauthorized && c.auth.PerMember && as.Credential.Secret == "" {
		return "the server answers, and asks for your own credential", nil
	} else if err != nil {
		return "", err
	}
	return fmt.Sprintf("%.80s %.40s · MCP %s · tools: %d", s.server.Name, s.server.Version, s.revision, len(s.tools)), nil
}

// Operations implements [adapter.Lister]. A tool's own hints are pinned with it, and never believed.
func (c *client) Operations(ctx context.Context, as adapter.Member) ([]adapter.Operation, error) {
	s, err := c.session(ctx, c.auth.ForTest(as), as, true)
	if err != nil {
		return nil, err
	}
	var operations []adapter.Operation
	for _, name := range slices.Sorted(maps.Keys(s.tools)) {
		operations = append(operations, s.tools[name].operation())
	}
	return operations, nil
}
