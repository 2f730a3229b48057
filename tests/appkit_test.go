package tests

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// freeAddress is for a program that must be told another's address before that starts.
func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// appAddress finds where an app says that it runs.
const appAddress = `is at (http://\S+)\s`

func TestANewAppBuildsOutsideThisCheckoutAndProvesLevel3(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "my apps", "room-plan")
	if output, code := runCommand(t, "app", "new", folder); code != 0 {
		t.Fatal(output)
	}
	for _, args := range [][]string{{"build", "-o", "app", "."}, {"vet", "."}} {
		command := exec.Command("go", args...)
		// Without a proxy, so that nothing can stand in for the copy of the kit.
		command.Dir, command.Env = folder, append(os.Environ(), "GOPROXY=off", "GOFLAGS=-mod=readonly", "GOWORK=off")
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, output)
		}
	}
	tester := freeAddress(t)
	url := startProcess(t, exec.Command(filepath.Join(folder, "app"), "--database", ":memory:", "--listen", "127.0.0.1:0", "--countersign", "http://"+tester)).Await(appAddress)
	if output, code := runCommand(t, "app", "test", url, "--listen", tester); code != 0 || !strings.Contains(output, "has proved L3") {
		t.Fatalf("exit %d:\n%s", code, output)
	}

	// The examples have been used up, and the app holds the last run's keys.
	if output, code := runCommand(t, "app", "test", url, "--listen", tester); code != 1 || !strings.Contains(output, "has proved L2") || !strings.Contains(output, "fresh scratch copy") {
		t.Errorf("a second run: exit %d:\n%s", code, output)
	}
	if output, code := runCommand(t, "app", "new", folder); code != 1 || !strings.Contains(output, "is not empty") {
		t.Errorf("over an existing app: exit %d: %s", code, output)
	}
}

func TestANewAppNeedsAUsableID(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "客户 App")
	output, code := runCommand(t, "app", "new", folder)
	if _, err := os.Stat(folder); code != 1 || !strings.Contains(output, "give --id") || err == nil {
		t.Errorf("exit %d, and %v: %s", code, err, output)
	}
}

// lockers returns the command that runs the Python app on fresh data.
func lockers(t *testing.T, flags ...string) *exec.Cmd {
	t.Helper()
	python := os.Getenv("COUNTERSIGN_PYTHON")
	if python == "" {
		t.Skip("COUNTERSIGN_PYTHON names no Python that has the package cryptography")
	}
	return exec.Command(python, append([]string{"-B", "../examples/python-app/app.py", "--database", filepath.Join(t.TempDir(), "lockers.db")}, flags...)...)
}

func TestThePythonAppProvesLevel3AndWorksBehindTheGate(t *testing.T) {
	t.Parallel()
	scratch, tester := lockers(t), freeAddress(t)
	s := newServer(t).Start()
	admin := s.SetUp()
	live := startProcess(t, lockers(t, "--listen", "127.0.0.1:0", "--countersign", s.URL)).Await(appAddress)
	s.Flags = []string{"--bundle", filepath.Join(t.TempDir(), "bundle.yaml")}
	if err := os.WriteFile(s.Flags[1], []byte("version: 1\napps: [{url: '"+live+"', publish: true}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.Stop()
	s.Start()
	admin.Get("/admin/apps/lockers").Want(http.StatusOK).Has("claimed", "3").Has("proved", "")

	scratch.Args = append(scratch.Args, "--listen", "127.0.0.1:0", "--countersign", "http://"+tester)
	test := exec.Command(binary(t), "app", "test", startProcess(t, scratch).Await(appAddress), "--listen", tester, "--url", s.URL)
	test.Env = append(os.Environ(), "COUNTERSIGN_TOKEN="+admin.Post("/tokens", object{"name": "ci", "kind": "admin"}).Want(http.StatusOK).Text("token"))
	if p := startProcess(t, test); p.Wait() != 0 || !strings.Contains(p.Output(), "lockers 1.0.0 has proved L3") {
		t.Fatal(p.Output())
	}
	admin.Get("/admin/apps/lockers").Want(http.StatusOK).Has("proved", "3")

	proposed := admin.Assistant().Call("lockers_assignLocker", object{"id": "a1", "holder": "研发 <R&D>"}).Want(http.StatusAccepted)
	admin.Apply(proposed).Want(http.StatusOK).Has("items.0.state", "applied")
	admin.Assistant().Call("lockers_list_locker", object{"name_contains": "hall a"}).Want(http.StatusOK).
		Has("result.items.0.holder", "研发 <R&D>").Has("result.items.*.code", `["[redacted]","[redacted]"]`)
}

func TestEachOfTheCRMsOpsAppliesInTheDemo(t *testing.T) {
	t.Parallel()
	demo := startProcess(t, exec.Command(binary(t), "demo", "--listen", "127.0.0.1:0"))
	browser := newClient(t, demo.Await(`ready at (http://\S+)/`)+"/api/v1")
	browser.Post("/sessions", object{"login": "admin", "password": demo.Await(`password: (\S+)\n`)}).Want(http.StatusOK)
	browser.Get("/admin/apps/crm").Want(http.StatusOK).Has("proved", "3")

	apply := func(op string, arguments, members object) {
		t.Helper()
		proposed := browser.Call("crm_"+op, arguments).Want(http.StatusAccepted)
		path, item, revision := "/proposals/"+proposed.Text("proposal.id"), proposed.Text("proposal.items.0.id"), proposed.Value("proposal.items.0.revision")
		if members != nil {
			revision = browser.Do(http.MethodPatch, path+"/items/"+item, object{"revision": revision, "fields": members}).Want(http.StatusOK).Value("items.0.revision")
		}
		browser.Post(path+"/apply", object{"items": []object{{"id": item, "revision": revision}}}).Want(http.StatusOK).Has("items.0.state", "applied")
	}
	apply("createAccount", object{"name": "Willow Glass"}, nil)
	browser.Call("crm_list_account", object{"owner": "admin"}).Has("result.items.*.name", `["Willow Glass"]`)
	browser.Call("crm_createAccount", object{"name": "Willow Glass"}).Want(http.StatusUnprocessableEntity)
	browser.Call("crm_updateAccount", object{"id": "c1", "status": "closed"}).Want(http.StatusUnprocessableEntity)
	apply("updateAccount", object{"id": "c1", "owner": "陈静"}, nil)
	apply("setCreditLimit", object{"id": "c1", "creditLimit": 12345}, nil)
	browser.Call("crm_get_account", object{"id": "c1"}).Has("result.owner", "chenjing").Has("result.creditLimit", "12345").Has("result.phone", "[redacted]")
	apply("bookVisit", object{"id": "c2", "date": "2099-01-05"}, object{"host": "wangfang"})
	apply("closeAccount", object{"id": "c2"}, object{"reason": "Moved away."})
	browser.Call("crm_get_account", object{"id": "c2"}).Has("result.status", "closed").Has("result.creditLimit", "0").Has("result.note", "Moved away.")
	apply("deleteAccount", object{"id": "c3"}, nil)
	browser.Call("crm_list_visit", nil).Has("result.items.*.account", `["c2","c1","c4"]`)
}
