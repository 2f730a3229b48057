package tests

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestEvalRunsTheDemosSelfCheck(t *testing.T) {
	t.Parallel()
	demo := &server{t: t, process: startProcess(t, exec.Command(binary(t), "demo", "--listen", "127.0.0.1:0", "--data", t.TempDir()))}
	demo.URL = demo.Await(`ready at (http://[^/\s]+)/`)
	admin := demo.SignIn("admin", demo.Await(`password: (\S+)\s`))
	token := admin.Post("/tokens", object{"name": "ci", "kind": "admin"}).Want(http.StatusOK).Text("token")
	eval := func(wantCode int, wanted string, args ...string) reply {
		t.Helper()
		command := exec.Command(binary(t), append([]string{"eval", "--url", demo.URL}, args...)...)
		command.Env = append(os.Environ(), "COUNTERSIGN_TOKEN="+token)
		p := startProcess(t, command)
		if code := p.Wait(); code != wantCode || !strings.Contains(p.Output(), wanted) {
			t.Errorf("eval %v exits with %d, want %d and %q in:\n%s", args, code, wantCode, wanted, p.Output())
		}
		return reply{t: t, request: "eval", Body: []byte(p.Output())}
	}

	eval(0, "5 passed, 0 failed, 3 skipped")
	eval(1, "SKIPPED", "--strict")
	eval(1, "never replayed as a real member", "--member", "zhangwei")
	eval(1, `there is no agent "nobody"`, "nobody")

	admin.Post("/admin/cases", object{"agent": "", "name": "only a question", "question": "?", "expect": object{"card": false}}).Want(http.StatusOK)
	eval(1, "0 passed, 0 failed, 1 skipped", "")
	admin.Post("/admin/cases", object{"agent": "office", "name": "wrong", "capability": "office_list_todos", "expect": object{"card": true}}).Want(http.StatusOK)
	eval(1, "expected a card")
	eval(1, "", "office", "--json").Has("ok", "false").Has("failed", "1").Has("runs.0.results.8.verdict", "failed")

	token = admin.Post("/tokens", object{"name": "assistant"}).Want(http.StatusOK).Text("token")
	eval(1, "use an admin token")
	token = ""
	eval(1, "set COUNTERSIGN_TOKEN")
}

func TestABundleCannotReplayAsARealMember(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "bundle.yaml")
	write := func(text string) {
		if err := os.WriteFile(path, []byte("version: 1\n"+text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("members: [{login: real}]\ncases: [{name: a, member: real, question: b, expect: {card: false}}]")
	if output, code := runCommand(t, "check", path); code != 1 || !strings.Contains(output, "never replayed as a real member") {
		t.Errorf("a case as a real member gives %d: %s", code, output)
	}
	write("members: [{login: real}]")
	s := newServer(t, "--bundle", path).Start()
	s.Stop()
	write("members: [{login: real, test: true}]")
	if output, code := runCommand(t, append([]string{"serve", "--listen", "127.0.0.1:0", "--bundle", path}, s.Storage...)...); code != 1 || !strings.Contains(output, "was fixed when they were added") {
		t.Errorf("turning a real member into a test member gives %d: %s", code, output)
	}
}
