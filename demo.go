package countersign

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/countersign/countersign/examples/crm"
	"github.com/countersign/countersign/examples/office"
	"github.com/countersign/countersign/internal/bundle"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/door/api"
	"github.com/countersign/countersign/internal/door/cli"
	"github.com/countersign/countersign/internal/system/outbound"
)

// demoMarker is in a demo's data folder, and in no other.
const demoMarker = "office"

var demoLogins = []string{"zhangwei", "lina", "admin"}

// Demo runs the product in front of the sample office system and CRM. Without
// a data folder, everything is gone when it stops.
func (p program) Demo(ctx context.Context, options cli.Serving) (err error) {
	if !outbound.IsLoopback(options.Listen) {
		return fmt.Errorf("the demo signs anyone in with one click, so it listens only on loopback, and not on %s", options.Listen)
	}
	if public, err := url.Parse(options.PublicURL); err == nil && public.Host != "" && !outbound.IsLoopback(public.Host) {
		return fmt.Errorf("the demo signs anyone in with one click, so its public address must be on loopback, and not %s", public.Host)
	}
	if (options.Database != "" || options.Join != "") && (!db.IsURL(options.Database) || options.Data+options.Join == "") {
		return errors.New("on PostgreSQL the demo needs a postgres:// URL as --database, and --data or --join for its key")
	}
	if options.Data == "" {
		if options.Data, err = os.MkdirTemp("", "countersign-demo-"); err != nil {
			return err
		}
		defer os.RemoveAll(options.Data)
	}
	if options.Join != "" {
		return p.joinDemo(ctx, options)
	}
	marker := filepath.Join(options.Data, demoMarker)
	// With PostgreSQL, an installation keeps only its key here.
	if (exists(filepath.Join(options.Data, databaseFile)) || exists(keyOf(options.Storage))) && !exists(marker) {
		return fmt.Errorf("%s holds a real installation; give the demo a folder of its own", options.Data)
	}
	// First, so that a start which fails leaves nothing that looks like a real installation.
	if err := os.MkdirAll(marker, 0o700); err != nil {
		return err
	}
	return p.serve(ctx, options, func(s *server) error { return s.prepareDemo(ctx) })
}

// joinDemo is another node. The sample systems stay with the first, whose key opens no real installation.
func (p program) joinDemo(ctx context.Context, options cli.Serving) error {
	options.KeyFile = filepath.Join(options.Join, keyFile)
	if !exists(filepath.Join(options.Join, demoMarker)) || !exists(options.KeyFile) {
		return fmt.Errorf("--join: %s is not the data folder of a demo that has started", options.Join)
	}
	return p.serve(ctx, options, func(s *server) error {
		if err := s.offerDemoMembers(); err != nil {
			return err
		}
		fmt.Fprintf(options.Out, "Another node of the demo is ready at %s/\n", s.publicURL)
		return nil
	})
}

func (s *server) offerDemoMembers() error {
	s.demo = &api.Demo{}
	for _, login := range demoLogins {
		member := s.members.ByLogin(login)
		if member == nil {
			return fmt.Errorf("the database does not hold the demo's member %s", login)
		}
		s.demo.Members = append(s.demo.Members, api.DemoMember{Login: login, Name: member.Name, Roles: member.Roles})
	}
	return nil
}

func (s *server) prepareDemo(ctx context.Context) error {
	// Derived from the key, so that they last as long as the data does.
	secrets := map[string]string{"OFFICE_TOKEN": s.keys.Digest("demo token"), "DEMO_PASSWORD": s.keys.Digest("demo password")[:12]}
	officeURL, err := s.startSample(ctx, sample{"office", ":9000", office.Files, func(database, _ string) (http.Handler, io.Closer, error) {
		system, err := office.Open(ctx, database, secrets["OFFICE_TOKEN"])
		if err != nil {
			return nil, nil, err
		}
		return system.Handler(), system, nil
	}}, secrets)
	if err != nil {
		return fmt.Errorf("starting the sample office system: %w", err)
	}
	crmURL, err := s.startSample(ctx, sample{"crm", ":9001", crm.Files, func(database, url string) (http.Handler, io.Closer, error) {
		app, err := crm.Open(ctx, database, url, s.publicURL.String())
		return app, app, err
	}}, secrets)
	if err != nil {
		return fmt.Errorf("starting the sample CRM: %w", err)
	}
	if err := s.knowledge.Index(ctx); err != nil { // now, so that the first click finds the policy
		return err
	}
	if err := s.offerDemoMembers(); err != nil {
		return err
	}
	fmt.Fprintf(s.options.Out, `The Countersign demo is ready at %s/

  Sign in there with one click. For scripts, the logins are zhangwei, lina and admin.
  Their password: %s
  The sample office system: %s/
  The sample CRM, which opens inside Countersign: %s/

`, s.publicURL, secrets["DEMO_PASSWORD"], officeURL, crmURL)
	return nil
}

// sample is one of the demo's business systems.
type sample struct {
	// name is that of its folder and its host.
	name string
	// usualPort is where its files expect it, when it is run by hand.
	usualPort string
	files     fs.FS
	open      func(database, url string) (http.Handler, io.Closer, error)
}

// startSample runs a system and applies its bundle. It takes the port that it had
// last time, since a new address would send its capabilities back to review.
func (s *server) startSample(ctx context.Context, system sample, secrets map[string]string) (url string, err error) {
	folder := filepath.Join(s.options.Data, system.name)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	portFile := filepath.Join(folder, "port")
	lastPort, _ := os.ReadFile(portFile) // none at first, which picks a free one
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+string(lastPort))
	if err != nil {
		return "", err
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	url = "http://" + system.name + ".localhost:" + port
	handler, closer, err := system.open(filepath.Join(folder, system.name+".db"), url)
	if err != nil {
		listener.Close()
		return "", err
	}
	web := &http.Server{Handler: handler, ReadHeaderTimeout: readHeaderTimeout}
	var serving sync.WaitGroup
	serving.Go(func() { _ = web.Serve(listener) }) // ends with ErrServerClosed
	s.closers = append(s.closers, func() {
		s.report("stopping the sample "+system.name, web.Close())
		serving.Wait()
		s.report("closing the sample "+system.name, closer.Close())
	})
	if err := errors.Join(os.WriteFile(portFile, []byte(port), 0o600), system.copyFiles(folder, port)); err != nil {
		return "", err
	}
	return url, s.applyBundle(ctx, filepath.Join(folder, "countersign", "bundle.yaml"), bundle.Options{Getenv: func(name string) string { return secrets[name] }})
}

func (system sample) copyFiles(folder, port string) error {
	return fs.WalkDir(system.files, ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, filepath.FromSlash(name))
		if err != nil {
			return err
		} else if entry.IsDir() {
			return os.MkdirAll(path, 0o700)
		}
		text, err := fs.ReadFile(system.files, name)
		if err != nil {
			return err
		}
		return os.WriteFile(path, bytes.ReplaceAll(text, []byte(system.usualPort), []byte(":"+port)), 0o600)
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
