package tests

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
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
	id := addDocument(admin, object{"name": "pay.txt", "data": []byte("奖金系数 1.35"), "roles": []string{"member"}}).Text("items.0.id")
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

func TestFilesAreStillReadOnceAnUpgradeHasRemovedTheBinary(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can start a program whose file is gone")
	}
	s := newServer(t)
	s.Program = filepath.Join(buildFolder, "removed")
	if err := os.Link(binary(t), s.Program); err != nil {
		t.Fatal(err)
	}
	admin := s.Start().SetUp()
	if err := os.Remove(s.Program); err != nil {
		t.Fatal(err)
	}
	if state := addDocument(admin, object{"name": "pay.txt", "data": []byte("奖金系数 1.35")}).Text("items.0.state"); state != "ready" {
		t.Errorf("the document is %s", state)
	}
}

// addDocument returns the list of documents once the new one has been read.
func addDocument(admin *client, document object) reply {
	admin.Post("/admin/documents", document).Want(http.StatusAccepted)
	for ; ; time.Sleep(20 * time.Millisecond) {
		list := admin.Get("/admin/documents").Want(http.StatusOK)
		if state := list.Text("items.0.state"); state != "waiting" && state != "indexing" {
			return list
		}
	}
}
