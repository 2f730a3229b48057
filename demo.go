package countersign

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/countersign/countersign/examples/office"
	"github.com/countersign/countersign/internal/bundle"
	"github.com/countersign/countersign/internal/door/api"
	"github.com/countersign/countersign/internal/door/cli"
)

// samplePort is where the office's bundle expects the system, when it is run by hand.
const samplePort = ":9000/"

var demoLogins = []string{"zhangwei", "lina", "admin"}

// Demo runs the product in front of the sample office system. Without a data
// folder, everything is gone when it stops.
func (p program) Demo(ctx context.Context, options cli.Serving) (err error) {
	if !api.IsLoopback(options.Listen) {
		return fmt.Errorf("the demo signs anyone in with one click, so it listens only on loopback, and not on %s", options.Listen)
	}
	if options.Data == "" {
		if options.Data, err = os.MkdirTemp("", "countersign-demo-"); err != nil {
			return err
		}
		defer os.RemoveAll(options.Data)
	}
	folder := filepath.Join(options.Data, "office")
	// With PostgreSQL, an installation keeps only its key here.
	if (exists(databaseOf(options.Storage)) || exists(keyOf(options.Storage))) && !exists(folder) {
		return fmt.Errorf("%s holds a real installation; give the demo a folder of its own", options.Data)
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return p.serve(ctx, options, func(s *server) error { return s.prepareDemo(ctx, folder) })
}

func (s *server) prepareDemo(ctx context.Context, folder string) error {
	// Derived from the key, so that they last as long as the data does.
	secrets := map[string]string{"OFFICE_TOKEN": s.keys.Digest("demo token"), "DEMO_PASSWORD": s.keys.Digest("demo password")[:12]}
	port, err := s.startOffice(ctx, folder, secrets["OFFICE_TOKEN"])
	if err != nil {
		return fmt.Errorf("starting the sample office system: %w", err)
	}
	if err := copyOfficeFiles(folder, port); err != nil {
		return err
	}
	err = s.applyBundle(ctx, filepath.Join(folder, "countersign", "bundle.yaml"), bundle.Options{Getenv: func(name string) string { return secrets[name] }})
	if err != nil {
		return err
	}
	if err := s.knowledge.Index(ctx); err != nil { // now, so that the first click finds the policy
		return err
	}
	s.demo = &api.Demo{}
	for _, login := range demoLogins {
		member := s.members.ByLogin(login)
		s.demo.Members = append(s.demo.Members, api.DemoMember{Login: login, Name: member.Name, Roles: member.Roles})
	}
	fmt.Fprintf(s.options.Out, `The Countersign demo is ready at %s/

  Sign in there with one click. For scripts, the logins are zhangwei, lina and admin.
  Their password: %s
  The sample office system: http://office.localhost:%s/

`, s.publicURL, secrets["DEMO_PASSWORD"], port)
	return nil
}

// startOffice runs the system on the port that it had last time, since a new
// address would send its capabilities back to review.
func (s *server) startOffice(ctx context.Context, folder, token string) (port string, err error) {
	portFile := filepath.Join(folder, "port")
	lastPort, _ := os.ReadFile(portFile) // none at first, which picks a free one
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+string(lastPort))
	if err != nil {
		return "", err
	}
	system, err := office.Open(ctx, filepath.Join(folder, "office.db"), token)
	if err != nil {
		listener.Close()
		return "", err
	}
	web := &http.Server{Handler: system.Handler(), ReadHeaderTimeout: readHeaderTimeout}
	var serving sync.WaitGroup
	serving.Go(func() { _ = web.Serve(listener) }) // ends with ErrServerClosed
	s.closers = append(s.closers, func() {
		s.report("stopping the office system", web.Close())
		serving.Wait()
		s.report("closing the office system", system.Close())
	})
	port = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	return port, os.WriteFile(portFile, []byte(port), 0o600)
}

func copyOfficeFiles(folder, port string) error {
	return fs.WalkDir(office.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, filepath.FromSlash(name))
		if err != nil {
			return err
		} else if entry.IsDir() {
			return os.MkdirAll(path, 0o700)
		}
		text, err := office.Files.ReadFile(name)
		if err != nil {
			return err
		}
		return os.WriteFile(path, bytes.ReplaceAll(text, []byte(samplePort), []byte(":"+port+"/")), 0o600)
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
