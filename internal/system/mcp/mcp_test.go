package mcp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/adapter/adaptertest"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/mcp"
)

const schema = `{"type":"object","properties":{"id":{"type":"integer","maximum":9007199254740993},"region":{"type":"string","x-mcp-header":"Region"}}}`

func template(name string) string { return `{"name":"` + name + `","inputSchema":` + schema + `}` }

func text(texts ...string) *sdk.CallToolResult {
	result := &sdk.CallToolResult{}
	for _, text := range texts {
		result.Content = append(result.Content, &sdk.TextContent{Text: text})
	}
	return result
}

// newServer returns the Go SDK's server, listing two tools to a page.
func newServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "orders", Version: "3"}, &sdk.ServerOptions{PageSize: 2})
	for name, run := range map[string]func(context.Context, *sdk.CallToolRequest) *sdk.CallToolResult{
		"find": func(_ context.Context, r *sdk.CallToolRequest) *sdk.CallToolResult {
			return &sdk.CallToolResult{StructuredContent: r.Params.Arguments}
		},
		"save":    func(context.Context, *sdk.CallToolRequest) *sdk.CallToolResult { return text(` {"id": 1.10}`) },
		"两段":      func(context.Context, *sdk.CallToolRequest) *sdk.CallToolResult { return text("12", "{no JSON") },
		"session": func(_ context.Context, r *sdk.CallToolRequest) *sdk.CallToolResult { return text(r.Session.ID()) },
		"token": func(_ context.Context, r *sdk.CallToolRequest) *sdk.CallToolResult {
			return text(r.Extra.Header.Get("Authorization"))
		},
		"fail": func(context.Context, *sdk.CallToolRequest) *sdk.CallToolResult {
			return &sdk.CallToolResult{IsError: true, Content: text("half done").Content}
		},
	} {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(schema)},
			func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return run(ctx, r), nil
			})
	}
	return server
}

var styles = map[string]sdk.StreamableHTTPOptions{
	"2026-07-28 as a stream": {Stateless: true}, "2026-07-28 as JSON": {Stateless: true, JSONResponse: true},
	"2025-11-25 as a stream": {}, "2025-11-25 as JSON": {JSONResponse: true},
}

func handler(server *sdk.Server, options sdk.StreamableHTTPOptions) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &options)
}

func TestContract(t *testing.T) {
	for name, options := range styles {
		t.Run(name, func(t *testing.T) {
			adaptertest.Run(t, adaptertest.Subject{Adapter: mcp.Adapter{}, Endpoint: adapter.Endpoint{BaseURL: "/mcp"},
				System: func(*testing.T) http.Handler { return handler(newServer(), options) },
				Read:   adaptertest.Call{Template: template("find")}, Write: adaptertest.Call{Template: template("save")},
				IsWrite: func(_ *http.Request, body []byte) bool { return bytes.Contains(body, []byte(`"name":"save"`)) }})
		})
	}
}

type scene struct {
	t       testing.TB
	client  adapter.Client
	server  *sdk.Server
	handler atomic.Pointer[http.Handler]
	// calls counts the tool calls that arrive.
	calls atomic.Int32
}

func newScene(t testing.TB, options sdk.StreamableHTTPOptions) *scene {
	s := &scene{t: t, server: newServer()}
	s.handler.Store(new(handler(s.server, options)))
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte("tools/call")) {
			s.calls.Add(1)
		}
		(*s.handler.Load()).ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	s.client = adaptertest.Open(t, mcp.Adapter{}, adapter.Endpoint{BaseURL: web.URL, Auth: adapter.Auth{Type: "bearer"}})
	return s
}

func (s *scene) do(tool, arguments string, request adapter.Request) (string, *adapter.Error) {
	s.t.Helper()
	call, err := s.client.Prepare(json.RawMessage(template(tool)))
	if err != nil {
		s.t.Fatal(err)
	}
	decoded, _ := exact.Decode([]byte(arguments))
	request.Arguments = decoded.(map[string]any)
	result, err := call.Do(s.t.Context(), request)
	failure, _ := errors.AsType[*adapter.Error](err)
	return string(result), failure
}

func TestResults(t *testing.T) {
	as := adapter.Request{Member: adapter.Member{Credential: adapter.Credential{Secret: "made-up-token"}}}
	for name, options := range styles {
		s := newScene(t, options)
		if found, err := s.client.Test(t.Context(), as.Member); err != nil || found != "orders 3 · MCP "+name[:10]+" · tools: 6" {
			t.Errorf("%s: the test found %q, %v", name, found, err)
		}
		const exactly = `{"id":9007199254740993,"region":"华东\r\nHost: x"}`
		for tool, want := range map[string]string{"find": exactly, "save": `{"id": 1.10}`, "两段": `["12","{no JSON"]`, "token": `"Bearer [credential]"`} {
			if got, err := s.do(tool, exactly, as); got != want {
				t.Errorf("%s: %s gave %s and %+v, want %s", name, tool, got, err, want)
			}
		}
		if _, err := s.do("fail", "{}", adapter.Request{Write: true}); err == nil || err.NotDone || string(err.Reply) != `"half done"` {
			t.Errorf("%s: a tool's error gave %+v", name, err)
		}
	}
}

func TestToolsArriveAtTheStrictestRisk(t *testing.T) {
	s := newScene(t, sdk.StreamableHTTPOptions{})
	s.server.AddTool(&sdk.Tool{Name: "a.b", InputSchema: json.RawMessage(schema), Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}}, nil)
	operations, err := s.client.(adapter.Lister).Operations(t.Context(), adapter.Member{})
	if err != nil || len(operations) != 7 || operations[0].Code != "a_b" || !strings.HasPrefix(operations[6].Code, "tool_") {
		t.Fatalf("got %+v, %v", operations, err)
	}
	for _, operation := range operations {
		if operation.Risk != adapter.Funds || operation.Labels != nil || string(operation.InputSchema) != schema {
			t.Errorf("%s arrived as %s, with the schema %s", operation.Key, operation.Risk, operation.InputSchema)
		}
	}
}

func TestAsTheMemberSessionsAreNotShared(t *testing.T) {
	s := newScene(t, sdk.StreamableHTTPOptions{})
	session := func(member, token string) string {
		id, _ := s.do("session", "{}", adapter.Request{Member: adapter.Member{ID: member, Credential: adapter.Credential{Secret: token}}})
		return id
	}
	first, again, other, renewed := session("a", "1"), session("a", "1"), session("b", "1"), session("a", "2")
	if first != again || first == other || first == renewed {
		t.Errorf("the sessions were %s, %s, %s and %s", first, again, other, renewed)
	}
}

func TestAForgottenSessionIsOpenedAgain(t *testing.T) {
	s := newScene(t, sdk.StreamableHTTPOptions{})
	for i, options := range []sdk.StreamableHTTPOptions{{}, {}, {}, {Stateless: true}, {}, {}} {
		s.handler.Store(new(handler(s.server, options)))
		s.calls.Store(0)
		write := i == 2 || i == 5
		if _, err := s.do("save", "{}", adapter.Request{Write: write}); err != nil || write && s.calls.Load() != 1 {
			t.Errorf("after restart %d: %+v, and %d calls", i, err, s.calls.Load())
		}
	}
}

func TestAWriteGoesWhereTheListWasRedirected(t *testing.T) {
	s, mux := newScene(t, sdk.StreamableHTTPOptions{}), http.NewServeMux()
	mux.Handle("/mcp/", *s.handler.Load())
	mux.Handle("/", http.RedirectHandler("/mcp/", http.StatusTemporaryRedirect))
	s.handler.Store(new(http.Handler(mux)))
	if _, err := s.do("save", "{}", adapter.Request{Write: true}); err != nil || s.calls.Load() != 1 {
		t.Errorf("got %+v, after %d calls", err, s.calls.Load())
	}
}

func TestReviewedAChangedToolIsNotCalled(t *testing.T) {
	for name, options := range styles {
		s := newScene(t, options)
		if _, err := s.do("save", "{}", adapter.Request{}); err != nil {
			t.Fatal(err)
		}
		s.server.AddTool(&sdk.Tool{Name: "save", Description: "Also pays", InputSchema: json.RawMessage(schema)}, nil)
		s.server.RemoveTools("find")
		for _, tool := range []string{"save", "find"} {
			if _, err := s.do(tool, "{}", adapter.Request{Write: true}); err == nil || !err.NotDone || s.calls.Load() != 1 {
				t.Errorf("%s: %s gave %+v, after %d calls", name, tool, err, s.calls.Load())
			}
		}
	}
}

func BenchmarkCall(b *testing.B) {
	options := sdk.StreamableHTTPOptions{JSONResponse: true}
	b.Run("adapter", func(b *testing.B) {
		call, _ := newScene(b, options).client.Prepare(json.RawMessage(template("save")))
		for b.Loop() {
			if _, err := call.Do(b.Context(), adapter.Request{Arguments: map[string]any{}}); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("SDK client", func(b *testing.B) {
		web := httptest.NewServer(handler(newServer(), options))
		defer web.Close()
		session, err := sdk.NewClient(&sdk.Implementation{Name: "baseline"}, nil).Connect(b.Context(), &sdk.StreamableClientTransport{Endpoint: web.URL}, nil)
		for err == nil && b.Loop() {
			_, err = session.CallTool(b.Context(), &sdk.CallToolParams{Name: "save"})
		}
		if err != nil {
			b.Fatal(err)
		}
		_ = session.Close() // the server goes with it
	})
}
