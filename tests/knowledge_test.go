package tests

import (
	"net/http"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func TestAsTheMemberDocumentsAreFoundByRoleOverRESTAndMCP(t *testing.T) {
	t.Parallel()
	s := newServer(t).Start()
	admin := s.SetUp()
	member := s.AddMember(admin, "wei", map[string]string{})
	id := admin.Post("/admin/documents", object{"name": "pay.txt", "data": []byte("奖金系数 1.35"), "roles": []string{"member"}}).Want(http.StatusAccepted).Text("id")
	for range time.Tick(20 * time.Millisecond) {
		if state := admin.Get("/admin/documents").Want(http.StatusOK).Text("items.0.state"); state != "waiting" && state != "indexing" {
			break
		}
	}
	member.Get("/admin/documents").Want(http.StatusForbidden)

	token := member.Post("/tokens", object{"name": "test"}).Text("token")
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(),
		&sdk.StreamableClientTransport{Endpoint: s.URL + "/mcp", HTTPClient: &http.Client{Transport: bearer(token)}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	finds := func(want bool) {
		t.Helper()
		query := object{"query": "奖金"}
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "knowledge_search", Arguments: query})
		if err != nil || result.IsError {
			t.Fatalf("MCP gives %v, %v", result, err)
		}
		for door, text := range map[string]string{
			"MCP":  result.Content[0].(*sdk.TextContent).Text,
			"REST": string(member.WithToken(token).Call("knowledge_search", query).Want(http.StatusOK).Body),
		} {
			if strings.Contains(text, "1.35") != want {
				t.Errorf("%s gives %s", door, text)
			}
		}
	}
	finds(true)
	admin.Do(http.MethodPatch, "/admin/documents/"+id, object{"roles": []string{"finance"}}).Want(http.StatusOK)
	finds(false)
}
