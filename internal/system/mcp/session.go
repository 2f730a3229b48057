package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/countersign/countersign/adapter"
)

const (
	// stateless is the revision without a handshake or sessions.
	stateless = "2026-07-28"
	// listLife is how long a read relies on the last list of tools. A write never does.
	listLife = time.Minute
	maxTools = 5000
	// maxListBytes is for all the pages of a list together.
	maxListBytes = 32 << 20

	codeUnsupportedRevision = -32022
)

// withSessions lists the older revisions, newest first.
var withSessions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

type implementation struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// peer is what goes with every request of one member.
type peer struct {
	auth         adapter.Auth
	as           adapter.Member
	revision, id string
	// address is where the last list was answered, if that is known. Many servers redirect /mcp to /mcp/, and a write would not follow.
	address string
}

// session is a member's connection to the server, with the tools that it last listed. It is never changed.
type session struct {
	peer
	server implementation
	tools  map[string]tool
	listed time.Time
}

// seat holds a member's session. Its channel is their turn to open one.
type seat struct {
	turn    chan struct{}
	session *session
}

// session returns a member's session, and opens another if the server has forgotten it. Its errors are NotDone.
func (c *client) session(ctx context.Context, auth adapter.Auth, as adapter.Member, listAgain bool) (*session, error) {
	own := &seat{turn: make(chan struct{}, 1)}
	if earlier, ok := c.seats.Get(as.ID); ok {
		own = earlier
	} else if earlier, ok, _ := c.seats.PeekOrAdd(as.ID, own); ok {
		own = earlier
	}
	select {
	case own.turn <- struct{}{}:
		defer func() { <-own.turn }()
	case <-ctx.Done():
		return nil, &adapter.Error{Message: "the MCP server did not answer in time", NotDone: true, Cause: ctx.Err()}
	}
	s := own.session
	if s != nil && (s.as.Credential.Secret != as.Credential.Secret || s.as.Identity != as.Identity || s.auth.IdentityHeader != auth.IdentityHeader) {
		c.hangUp(ctx, s.peer)
		s, own.session = nil, nil
	}
	if s != nil && !listAgain && time.Since(s.listed) < listLife {
		return s, nil
	}
	var err error
	if s != nil {
		s, err = c.listed(ctx, *s)
	}
	if own.session == nil || forgotten(err) {
		if s, err = c.connect(ctx, peer{auth: auth, as: as}); err == nil {
			own.session = s
			s, err = c.listed(ctx, *s)
		}
	}
	if err != nil {
		return nil, notDone(err)
	}
	own.session = s
	return s, nil
}

// forgotten reports a refusal of the session. The protocol says 404; the reference server answers 400.
func forgotten(err error) bool {
	failure, ok := errors.AsType[*failure](err)
	return ok && (failure.status == http.StatusNotFound || failure.status == http.StatusBadRequest)
}

// notDone is for whatever fails before the tool is called.
func notDone(err error) error {
	if failure, ok := errors.AsType[*adapter.Error](err); ok {
		failure.NotDone, failure.Missing = true, false
	}
	return err
}

// connect asks for the stateless revision, and shakes hands with a server that does not know it.
func (c *client) connect(ctx context.Context, p peer) (*session, error) {
	var offer struct {
		Revisions []string `json:"supportedVersions"`
		Meta      struct {
			Server implementation `json:"io.modelcontextprotocol/serverInfo"`
		} `json:"_meta"`
	}
	p.revision = stateless
	discover := func() error { return c.ask(ctx, p, request{method: "server/discover"}, &offer) }
	err := discover()
	if refusal, ok := errors.AsType[*failure](err); ok && refusal.code == codeUnsupportedRevision && slices.Contains(refusal.revisions, stateless) {
		err = discover()
	}
	if err == nil && slices.Contains(offer.Revisions, stateless) {
		return &session{peer: p, server: offer.Meta.Server}, nil
	}
	refusal, answered := errors.AsType[*failure](err)
	if err != nil && (!answered || refusal.status == http.StatusUnauthorized) {
		return nil, err
	}
	s, err := c.shakeHands(ctx, p)
	if err != nil && answered && refusal.status == http.StatusForbidden {
		return nil, refusal // a stateless server's word on a handshake would hide the cause
	}
	return s, err
}

func (c *client) shakeHands(ctx context.Context, p peer) (*session, error) {
	var greeting struct {
		Revision string         `json:"protocolVersion"`
		Server   implementation `json:"serverInfo"`
	}
	p.revision = ""
	err := c.ask(ctx, p, request{method: "initialize", sessionID: &p.id,
		params: map[string]any{"protocolVersion": withSessions[0], "capabilities": struct{}{}, "clientInfo": c.self}}, &greeting)
	if refusal, ok := errors.AsType[*failure](err); ok && (refusal.status == http.StatusNotFound || refusal.status == http.StatusMethodNotAllowed) {
		refusal.err.Message += "; the address must be a Streamable HTTP endpoint, which often ends in /mcp"
	}
	if err != nil {
		return nil, err
	}
	if p.revision = greeting.Revision; !slices.Contains(withSessions, p.revision) {
		return nil, &adapter.Error{Message: fmt.Sprintf("the MCP server speaks the revision %.20q, which Countersign does not", p.revision)}
	}
	return &session{peer: p, server: greeting.Server}, c.tell(ctx, p, message{Method: "notifications/initialized"})
}

func (c *client) listed(ctx context.Context, s session) (_ *session, err error) {
	s.listed = time.Now()
	s.tools, err = c.list(ctx, &s.peer)
	return &s, err
}

func (c *client) list(ctx context.Context, p *peer) (map[string]tool, error) {
	tools, params := map[string]tool{}, map[string]any{}
	for pages, size := 1, 0; ; pages++ {
		var page struct {
			Tools []json.RawMessage `json:"tools"`
			Next  string            `json:"nextCursor"`
		}
		if err := c.ask(ctx, *p, request{method: "tools/list", params: params, answeredAt: &p.address}, &page); err != nil {
			return nil, err
		}
		for _, definition := range page.Tools {
			if size += len(definition); size > maxListBytes {
				return nil, &adapter.Error{Message: fmt.Sprintf("the MCP server's list of tools is larger than %d MiB", maxListBytes>>20)}
			}
			if t, err := readTool(definition); err == nil { // one without a name cannot be called
				tools[t.Name] = t
			}
		}
		if params["cursor"] = page.Next; max(len(tools), pages) > maxTools {
			return nil, &adapter.Error{Message: fmt.Sprintf("the MCP server lists more than %d tools or pages", maxTools)}
		} else if page.Next == "" {
			return tools, nil
		}
	}
}

// hangUp ends a session as a courtesy, so a failure does not matter.
func (c *client) hangUp(ctx context.Context, p peer) {
	if p.id == "" {
		return
	}
	if response, err := c.send(ctx, p, http.MethodDelete, nil, nil, false); err == nil {
		response.Body.Close()
	}
}
