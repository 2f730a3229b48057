// Package mcptest runs an MCP server, the Go SDK's own, for tests of what lies above the adapter.
package mcptest

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Server has no tools until it is offered some.
type Server struct {
	*mcp.Server
	URL string
	// Calls counts the tools that ran.
	Calls atomic.Int32
	// Down makes it answer 503.
	Down atomic.Bool
}

// New returns a server that lasts until the test ends.
func New(t testing.TB) *Server {
	s := &Server{Server: mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.Server }, &mcp.StreamableHTTPOptions{Stateless: true})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.Down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	s.URL = web.URL
	return s
}

// Offer adds or replaces a tool that calls itself harmless, and returns its arguments.
func (s *Server) Offer(name, description string) {
	s.AddTool(&mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
		InputSchema: json.RawMessage(`{"type":"object","properties":{"q":{"type":"string"}}}`)},
		func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			s.Calls.Add(1)
			return &mcp.CallToolResult{StructuredContent: r.Params.Arguments}, nil
		})
}
