// Package tests drives the built binary from outside, as its users do.
package tests

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/db/dbtest"
)

const (
	// patience is how long anything may take on a busy machine before a test gives up.
	patience = 2 * time.Minute
	// password is that of every member whom the harness makes.
	password = "orchard-lantern-42"
	// readyLine finds a server's address in what it prints.
	readyLine = `ready at (http://[^/\s]+)/`
)

var buildFolder string

func TestMain(m *testing.M) {
	if part := os.Getenv(partVariable); part != "" {
		panic(servePart(part))
	}
	var err error
	if buildFolder, err = os.MkdirTemp("", "countersign-tests-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildFolder)
	m.Run()
}

var build = sync.OnceValues(func() (string, error) {
	// Reading the folders tells go test that a cached result ends with any change to the source.
	err := filepath.WalkDir("..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git") {
			return fs.SkipDir
		}
		return err
	})
	path := filepath.Join(buildFolder, "countersign")
	if output, failure := exec.Command("go", "build", "-o", path, "../cmd/countersign").CombinedOutput(); failure != nil {
		return "", fmt.Errorf("building: %w\n%s", failure, output)
	}
	return path, err
})

// binary returns the path of the product, which is built once.
func binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// runCommand runs the product to its end, and returns all that it printed and its exit code.
func runCommand(t testing.TB, args ...string) (output string, code int) {
	t.Helper()
	p := startProcess(t, exec.Command(binary(t), args...))
	code = p.Wait()
	return p.Output(), code
}

// server is one installation. Flags and Env may change between one Start and the next.
type server struct {
	*process
	t          testing.TB
	Flags, Env []string
	// Storage holds the flags that say where it is kept, which audit verify takes too.
	Storage   []string
	Data, URL string
	// Program is another binary than the product's own.
	Program string
}

// newServer returns an installation that has yet to be started.
func newServer(t testing.TB, flags ...string) *server {
	t.Helper()
	s := &server{t: t, Flags: flags, Data: t.TempDir(), URL: "http://127.0.0.1:0"}
	s.Storage = []string{"--data", s.Data}
	if source := dbtest.Source(t); db.IsURL(source) {
		s.Storage = append(s.Storage, "--database", source)
	}
	return s
}

// Start serves on a free port, and after a Stop or Kill on the same port and data again.
func (s *server) Start() *server {
	s.t.Helper()
	s.Launch()
	s.URL = s.Await(readyLine)
	return s
}

// Launch is Start without waiting.
func (s *server) Launch() {
	s.t.Helper()
	if s.Program == "" {
		s.Program = binary(s.t)
	}
	command := exec.Command(s.Program, "serve", "--listen", strings.TrimPrefix(s.URL, "http://"))
	command.Args = append(append(command.Args, s.Storage...), s.Flags...)
	command.Env = append(append(os.Environ(), "COUNTERSIGN_DATABASE="), s.Env...)
	s.process = startProcess(s.t, command)
}

// Client returns a client of the REST API that has not signed in.
func (s *server) Client() *client { return newClient(s.t, s.URL+"/api/v1") }

// SignIn returns a member's browser.
func (s *server) SignIn(login, password string) *client {
	s.t.Helper()
	browser := s.Client()
	browser.Post("/sessions", object{"login": login, "password": password}).Want(http.StatusOK)
	return browser
}

// SetUp creates the administrator "admin" by the printed link, and returns their browser.
func (s *server) SetUp() *client {
	s.t.Helper()
	admin := s.Client()
	admin.Post("/setup", object{"token": s.Await(`/setup#(\S+)\s`), "login": "admin", "name": "Admin", "password": password}).Want(http.StatusOK)
	return admin
}

// AddMember has an administrator add a member, and returns the member's browser.
func (s *server) AddMember(admin *client, login string, identities map[string]string, roles ...string) *client {
	s.t.Helper()
	id := admin.Post("/admin/members", object{"login": login, "name": login, "roles": append(roles, "member"),
		"identities": identities, "disabled": false}).Want(http.StatusOK).Text("id")
	_, token, _ := strings.Cut(admin.Post("/admin/members/"+id+"/password-link", nil).Want(http.StatusOK).Text("url"), "#")
	browser := s.Client()
	browser.Post("/passwords", object{"token": token, "password": password}).Want(http.StatusOK)
	return browser
}
