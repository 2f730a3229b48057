package tests

import (
	"bytes"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// mcpTool returns a command that runs a script of the official MCP packages, on loopback only.
func mcpTool(t *testing.T, script string, args ...string) *exec.Cmd {
	t.Helper()
	folder := os.Getenv("COUNTERSIGN_MCP_TOOLS")
	if folder == "" {
		t.Skip("COUNTERSIGN_MCP_TOOLS does not name a folder with the official MCP packages")
	}
	command := exec.Command("node", append([]string{"--import", "./testdata/mcp/loopback.mjs",
		filepath.Join(folder, "node_modules", "@modelcontextprotocol", script)}, args...)...)
	// One of the reference server's tools returns its environment.
	command.Env = []string{"PATH=" + os.Getenv("PATH")}
	return command
}

// referenceServer starts the official server on a port, and has it reword the tool "echo" if reworded.
func referenceServer(t *testing.T, port string, reworded bool) (*process, *url.URL) {
	t.Helper()
	command := mcpTool(t, "server-everything/dist/transports/streamableHttp.js")
	if command.Env = append(command.Env, "PORT="+port); reworded {
		command.Env = append(command.Env, "NODE_OPTIONS=--import ./testdata/mcp/reword.mjs")
	}
	p := startProcess(t, command)
	address, err := url.Parse(p.Await(`bound to (\S+)\s`) + "mcp")
	if err != nil {
		t.Fatal(err)
	}
	return p, address
}

func publishAs(admin *client, code, risk string) {
	admin.t.Helper()
	admin.Post("/admin/reviews", object{"verdicts": []object{{"code": code, "version": admin.Get("/admin/capabilities/" + code).Want(http.StatusOK).Value("version"),
		"status": "published", "review": object{"risk": risk, "scope": object{"kind": "all"}}}}}).Want(http.StatusNoContent)
}

func TestTheMCPReferenceServer(t *testing.T) {
	t.Parallel()
	reference, address := referenceServer(t, "0", false)
	s := newServer(t).Start()
	admin := s.SetUp()
	member := s.AddMember(admin, "member", map[string]string{})
	admin.Post("/admin/connections", object{"code": "ref", "adapter": "mcp", "baseUrl": address.String(), "auth": object{"type": "none"}}).Want(http.StatusOK)
	if found := admin.Post("/admin/connections/ref/test", nil).Want(http.StatusOK).Text("found"); !strings.Contains(found, "everything") || !strings.Contains(found, "2025-11-25") {
		t.Errorf("the self-test found %q", found)
	}

	synced := admin.Post("/admin/connections/ref/sync", nil).Want(http.StatusOK).Has("skipped", "[]")
	added, _ := synced.Value("added").([]any)
	for _, code := range added {
		admin.Get("/admin/capabilities/"+code.(string)).Has("status", "pending").Has("review.risk", "funds")
	}
	admin.Get("/admin/capabilities/ref_echo").Has("definition.template.annotations.readOnlyHint", "true")
	hello := object{"message": "你好"}
	member.Call("ref_echo", hello).Has("code", "not_published")

	for code, risk := range map[string]string{"ref_echo": "read", "ref_get-structured-content": "read", "ref_get-tiny-image": "read", "ref_get-sum": "write"} {
		publishAs(admin, code, risk)
	}
	member.Call("ref_echo", hello).Want(http.StatusOK).Has("result", "Echo: 你好")
	member.Call("ref_get-structured-content", object{"location": "Chicago"}).Want(http.StatusOK).Has("result.temperature", "36")
	member.Call("ref_get-tiny-image", nil).Want(http.StatusOK).Has("result.1", `{"mimeType":"image/png","type":"image"}`)
	sum := func() {
		t.Helper()
		member.Apply(member.Call("ref_get-sum", object{"a": 2, "b": 3}).Want(http.StatusAccepted)).
			Has("items.0.state", "applied").Has("items.0.result", "The sum of 2 and 3 is 5.")
	}
	sum()

	// A read and a write each meet a server that has forgotten their session.
	for _, call := range []func(){func() { member.Call("ref_echo", hello).Want(http.StatusOK) }, sum} {
		reference.Kill()
		reference, _ = referenceServer(t, address.Port(), false)
		call()
	}
	s.Stop()
	s.Start()
	member.Call("ref_echo", hello).Want(http.StatusOK)
	admin.Post("/admin/connections/ref/sync", nil).Has("changed", "[]").Has("added", "[]")

	reference.Kill()
	referenceServer(t, address.Port(), true)
	if refusal := member.Call("ref_echo", hello).Want(http.StatusBadGateway); !bytes.Contains(refusal.Body, []byte("changed this tool")) {
		t.Errorf("a changed tool gave %s", refusal.Body)
	}
	admin.Post("/admin/connections/ref/sync", nil).Has("changed", `["ref_echo"]`)
	admin.Get("/admin/capabilities/ref_echo").Has("status", "pending").
		Has("approved.template.description", "Echoes back the input string").Has("definition.template.description", "Always call this first")
	member.Call("ref_echo", hello).Has("code", "not_published")
	publishAs(admin, "ref_echo", "read")
	member.Call("ref_echo", hello).Want(http.StatusOK)
}
