package tests

import (
	"net"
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

// proveLevel3 starts an app that takes the flags --listen and --countersign, and prints its address.
func proveLevel3(t *testing.T, app *exec.Cmd) (url, tester string) {
	t.Helper()
	tester = freeAddress(t)
	app.Args = append(app.Args, "--listen", "127.0.0.1:0", "--countersign", "http://"+tester)
	url = startProcess(t, app).Await(`is at (http://\S+)\s`)
	if output, code := runCommand(t, "app", "test", url, "--listen", tester); code != 0 || !strings.Contains(output, "has proved L3") {
		t.Fatalf("exit %d:\n%s", code, output)
	}
	return url, tester
}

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
	url, tester := proveLevel3(t, exec.Command(filepath.Join(folder, "app"), "--database", ":memory:"))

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

func TestThePythonAppProvesLevel3(t *testing.T) {
	t.Parallel()
	// The second is Debian's, for when another is ahead of it on the path.
	for _, python := range []string{"python3", "/usr/bin/python3"} {
		if exec.Command(python, "-c", "import cryptography").Run() == nil {
			proveLevel3(t, exec.Command(python, "-B", "../examples/python-app/app.py", "--database", filepath.Join(t.TempDir(), "lockers.db")))
			return
		}
	}
	t.Skip("there is no python3 with the package cryptography")
}
