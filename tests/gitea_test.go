package tests

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const giteaSettings = `
RUN_USER = %[3]s
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = %[1]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = http://127.0.0.1:%[2]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = %[1]s/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[indexer]
ISSUE_INDEXER_TYPE = db
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
`

// gitea is a real Gitea on loopback.
type gitea struct {
	t                    *testing.T
	program, folder, URL string
}

func startGitea(t *testing.T) *gitea {
	t.Helper()
	g := &gitea{t: t, program: os.Getenv("COUNTERSIGN_GITEA"), folder: t.TempDir()}
	if g.program == "" {
		t.Skip("COUNTERSIGN_GITEA does not name a gitea binary")
	}
	account, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	// Gitea must know its port beforehand.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	g.URL = "http://" + listener.Addr().String()
	settings := fmt.Sprintf(giteaSettings, g.folder, listener.Addr().(*net.TCPAddr).Port, account.Username)
	if err := os.WriteFile(filepath.Join(g.folder, "app.ini"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	g.start("web").Await(`Starting new Web server`)
	// It says so just before it listens.
	probe, deadline := newClient(t, g.URL), time.Now().Add(patience)
	for range time.Tick(20 * time.Millisecond) {
		if health := probe.Get("/api/healthz"); health.Status == http.StatusOK || time.Now().After(deadline) {
			health.Want(http.StatusOK)
			break
		}
	}
	return g
}

func (g *gitea) start(args ...string) *process {
	g.t.Helper()
	command := exec.Command(g.program, append([]string{"--work-path", g.folder, "--config", filepath.Join(g.folder, "app.ini")}, args...)...)
	command.Env = []string{"HOME=" + g.folder, "PATH=" + os.Getenv("PATH")}
	return startProcess(g.t, command)
}

// addUser returns a new user's token, and a client that reaches Gitea directly with it.
func (g *gitea) addUser(name string) (token string, direct *client) {
	g.t.Helper()
	p := g.start("admin", "user", "create", "--username", name, "--password", password, "--email", name+"@example.com",
		"--admin=false", "--must-change-password=false", "--access-token")
	if code := p.Wait(); code != 0 {
		g.t.Fatalf("adding %s ended with code %d", name, code)
	}
	token = p.Await(`\b[0-9a-f]{40}\b`)
	return token, newClient(g.t, g.URL+"/api/v1").WithToken(token)
}

// connectGitea imports Gitea's own description, and publishes three reads and a write.
func connectGitea(t *testing.T, admin *client, g *gitea) {
	t.Helper()
	admin.Post("/admin/connections", object{"code": "gitea", "adapter": "http", "baseUrl": g.URL,
		"auth": object{"type": "header", "header": "Authorization", "prefix": "token ", "perMember": true}}).Want(http.StatusOK)
	imported := admin.Post("/admin/connections/gitea/import", object{"url": g.URL + "/swagger.v1.json"}).Want(http.StatusOK).
		Has("title", "Gitea API").Has("baseUrl", g.URL+"/api/v1")
	if added, skipped := imported.Value("added").([]any), imported.Value("skipped").([]any); len(added) < 400 || len(skipped) > 10 {
		t.Errorf("%d operations were imported, and these skipped: %v", len(added), skipped)
	}
	verdicts := []object{{"code": "gitea_issue_edit_issue", "status": "published", "review": object{
		"risk": "write", "kind": "update", "impact": "low", "scope": object{"kind": "all"},
		"preview": object{"read": "gitea_issue_get_issue", "version": "$.updated_at", "arguments": object{
			"owner": object{"from": "input.owner"}, "repo": object{"from": "input.repo"}, "index": object{"from": "input.index"}}}}}}
	for _, read := range []string{"gitea_issue_search_issues", "gitea_issue_list_issues", "gitea_issue_get_issue"} {
		verdicts = append(verdicts, object{"code": read, "status": "published"})
	}
	admin.Post("/admin/reviews", object{"verdicts": verdicts}).Want(http.StatusNoContent)
}

func TestGitea(t *testing.T) {
	t.Parallel()
	g := startGitea(t)
	s := newServer(t).Start()
	admin := s.SetUp()
	connectGitea(t, admin, g)

	// Each member has a private repository with one issue, and stores their own token.
	type member struct {
		token                      string
		browser, assistant, direct *client
	}
	join := func(login, title string) (m member) {
		m.token, m.direct = g.addUser(login)
		m.direct.Post("/user/repos", object{"name": "work", "private": true}).Want(http.StatusCreated)
		m.direct.Post("/repos/"+login+"/work/issues", object{"title": title, "body": "unchanged"}).Want(http.StatusCreated)
		m.browser = s.AddMember(admin, login, map[string]string{})
		m.assistant = m.browser.Assistant()
		m.assistant.Call("gitea_issue_search_issues", object{}).Want(http.StatusForbidden).Has("code", "credential_missing")
		m.browser.Do(http.MethodPut, "/me/connections/gitea/credential", object{"secret": m.token}).Want(http.StatusNoContent)
		return m
	}
	sales, support := join("sales", "续签合同"), join("support", "Printer is offline")

	t.Log("each member reads only what Gitea shows to them")
	sales.assistant.Call("gitea_issue_search_issues", object{"state": "open"}).Want(http.StatusOK).Has("result.*.title", `["续签合同"]`)
	support.assistant.Call("gitea_issue_search_issues", object{"state": "open"}).Want(http.StatusOK).Has("result.*.title", `["Printer is offline"]`)
	repository := object{"owner": "sales", "repo": "work"}
	sales.assistant.Call("gitea_issue_list_issues", repository).Want(http.StatusOK).Has("result.*.title", `["续签合同"]`)
	if foreign := support.assistant.Call("gitea_issue_list_issues", repository); !strings.Contains(foreign.Text("detail"), "404") {
		t.Errorf("another member's repository gave %d %s, want Gitea's 404", foreign.Status, foreign.Body)
	}

	t.Log("a title changes through a draft, and only when its owner applies it")
	const issue = "/repos/sales/work/issues/1"
	retitle := func(title string) reply {
		return sales.assistant.Call("gitea_issue_edit_issue", object{"owner": "sales", "repo": "work", "index": 1, "title": title}).Want(http.StatusAccepted)
	}
	draft := retitle("续签合同（2027）").Has("proposal.kind", "draft").Has("proposal.items.0.changes.*.field", `["title"]`).
		Has("proposal.items.0.changes.0.before", "续签合同").Has("proposal.items.0.changes.0.after", "续签合同（2027）")
	sales.assistant.Apply(draft).Want(http.StatusForbidden)
	sales.direct.Get(issue).Has("title", "续签合同")
	sales.browser.Apply(draft).Want(http.StatusOK).Has("items.0.state", "applied")
	sales.direct.Get(issue).Has("title", "续签合同（2027）").Has("body", "unchanged")
	sales.direct.Get(issue+"/timeline").Has("*.type", `["change_title"]`).Has("0.user.login", "sales")

	t.Log("an edit in between makes the draft stale, and is not overwritten")
	sales.direct.Do(http.MethodPut, "/repos/sales/work/collaborators/support", object{"permission": "write"}).Want(http.StatusNoContent)
	late := retitle("合同已续签")
	support.direct.Do(http.MethodPatch, issue, object{"title": "Do not renew"}).Want(http.StatusCreated)
	sales.browser.Apply(late).Want(http.StatusOK).Has("items.0.state", "stale")
	sales.direct.Get(issue).Has("title", "Do not renew")
	sales.direct.Get(issue+"/timeline").Has("*.user.login", `["sales","support"]`)

	t.Log("the stored token outlives a restart, and is in no log")
	s.Stop()
	printed := s.Output()
	if output, code := runCommand(t, append([]string{"audit", "verify"}, s.Storage...)...); code != 0 {
		t.Errorf("audit verify ended with code %d: %s", code, output)
	}
	s.Start()
	sales.assistant.Call("gitea_issue_list_issues", repository).Want(http.StatusOK).Has("result.*.title", `["Do not renew"]`)
	if record := string(admin.Get("/admin/audit?limit=500").Want(http.StatusOK).Body); strings.Contains(printed+record, sales.token) {
		t.Error("a member's token is in the log or the audit record")
	}
}
