// Package appkit builds apps on the k3 protocol, over SQLite or PostgreSQL.
//
// [Declare] an entity, and its records can be read and filtered. Give [Create],
// [Update], [Delete] or [Action] a function with a typed input, and it becomes an op:
// the kit writes its manifest entry, checks the assertion, the permission and the
// input, and runs the function in a transaction. A dry-run rolls that back, and
// reports what changed. An execute first compares the record's version, and commits
// the idempotency key together with the write.
//
// A mistake in a declaration panics, as one in an [http.ServeMux] pattern does.
package appkit

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
)

// Config describes an app, and where it runs.
type Config struct {
	ID, Name, Version string
	// URL is the app's origin. Its host name must not be Countersign's.
	URL string
	// Countersign is that installation's public URL. The app trusts the keys served there.
	Countersign string
	// DB is the app's own database. The kit adds two tables, named appkit_*.
	DB *sql.DB
	// Pages holds index.html, which is served for every page, and the files that it loads.
	// It is an html/template, in which {{.Bridge}} is the URL of the bridge's script.
	Pages fs.FS
	// Bridge lists what the pages ask of the bridge, such as "presence" and "draft.read".
	Bridge []string
	// Language is that of [Call.Say] and of the kit's own messages when a request names
	// none, as Countersign's do not: "zh", "en", or empty for both.
	Language string
	// Logger takes the errors that callers are not shown. It defaults to [slog.Default].
	Logger *slog.Logger
}

// App collects declarations, and then serves them.
type App struct {
	config   Config
	manifest k3wire.Manifest
	entities map[string]*entity
	ops      map[string]*operation
	platform *platform
	store    store
}

// New returns an app with nothing declared.
func New(config Config) *App {
	config.URL, config.Countersign = strings.TrimRight(config.URL, "/"), strings.TrimRight(config.Countersign, "/")
	config.Logger = cmp.Or(config.Logger, slog.Default())
	app := &App{config: config, entities: map[string]*entity{}, ops: map[string]*operation{}, store: store{db: config.DB},
		platform: &platform{url: config.Countersign, logger: config.Logger, now: time.Now}}
	app.manifest = k3wire.Manifest{Protocol: k3wire.Protocol, ID: config.ID, Name: config.Name, Version: config.Version,
		Web: k3wire.Web{URL: config.URL, Capabilities: config.Bridge}, Ops: map[string]k3wire.Op{}}
	return app
}

// Permission declares a permission point, and returns its id. One that an entity needs
// must end in ".read" or ".view", since the assistant holds no others.
func (app *App) Permission(permission k3wire.Permission) string {
	app.manifest.Permissions = append(app.manifest.Permissions, permission)
	return permission.ID
}

// Page adds a page to the app's navigation, which needs at least one. See also [Entity.Nav].
func (app *App) Page(page k3wire.Page) { app.manifest.Nav = append(app.manifest.Nav, page) }

func (app *App) mustHavePermission(id, user string) {
	if !slices.ContainsFunc(app.manifest.Permissions, func(p k3wire.Permission) bool { return p.ID == id }) {
		panic(fmt.Sprintf("appkit: %s needs a Permission that is declared, and has %q", user, id))
	}
}

// Manifest returns what has been declared.
func (app *App) Manifest() k3wire.Manifest {
	manifest := app.manifest
	switch {
	case len(app.ops) > 0:
		manifest.Level, manifest.OpsAPI, manifest.DryRun = 3, app.config.URL+app.opsPath(), "full"
	case len(app.entities) > 0 && slices.Contains(app.config.Bridge, "presence"):
		manifest.Level = 2
	case len(app.entities) > 0:
		manifest.Level = 1
	}
	return manifest
}

func (app *App) opsPath() string { return "/k3/apps/" + app.config.ID }

// Handler prepares the database, and returns all of the app's routes. Declare everything first.
func (app *App) Handler(ctx context.Context) (http.Handler, error) {
	for name, address := range map[string]string{"URL": app.config.URL, "Countersign": app.config.Countersign} {
		if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return nil, fmt.Errorf("appkit: Config.%s is %q, which is no http or https URL", name, address)
		}
	}
	for _, op := range app.ops {
		if err := app.checkReferences(op.fields); err != nil {
			return nil, fmt.Errorf("appkit: the op %s: %w", op.Name, err)
		}
	}
	if err := app.store.prepare(ctx); err != nil {
		return nil, fmt.Errorf("appkit: creating its tables: %w", err)
	}
	pages, err := app.pages()
	if err != nil {
		return nil, fmt.Errorf("appkit: Config.Pages: %w", err)
	}

	manifest := app.Manifest()
	data := http.NewServeMux()
	data.Handle("/", app.answering(func(*http.Request) (any, error) {
		return nil, refuse(http.StatusNotFound, "there are no records at this path")
	}))
	for _, e := range app.entities {
		if err := e.checkTable(ctx); err != nil {
			return nil, fmt.Errorf("appkit: the entity %s does not fit its table: %w", e.Type, err)
		}
		data.Handle("GET "+e.Route, app.reading(e, e.serveList))
		data.Handle("GET "+e.Route+"/{id}", app.reading(e, e.serveRecord))
	}
	mux := http.NewServeMux()
	mux.Handle("GET "+k3wire.ManifestPath, app.answering(func(*http.Request) (any, error) { return manifest, nil }))
	mux.Handle("POST "+app.opsPath()+"/ops/{op}/{phase}", app.answering(app.serveAssertion))
	mux.Handle("POST /api/ops/{op}/{phase}", app.answering(app.serveOwnPage))
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Vary", "Accept")
		if strings.Contains(r.Header.Get("Accept"), "application/json") {
			data.ServeHTTP(w, r)
		} else {
			pages.ServeHTTP(w, r)
		}
	})
	return mux, nil
}

// checkReferences finds a misspelt ref, whose ids would go unchecked. Another app's has a slash.
func (app *App) checkReferences(fields []field) error {
	for _, f := range fields {
		if ref := f.tag.Get("ref"); ref != "" && !strings.Contains(ref, "/") && app.entities[ref] == nil {
			return fmt.Errorf("%s refers to %q, which is not declared", f.name, ref)
		}
		for f.item != nil {
			f = *f.item
		}
		if err := app.checkReferences(f.fields); err != nil {
			return err
		}
	}
	return nil
}

// NewID returns an id for a new record. Later ones sort after earlier ones, to the millisecond.
func NewID() string {
	return fmt.Sprintf("%09s%.10s", strconv.FormatInt(time.Now().UnixMilli(), 36), strings.ToLower(rand.Text()))
}

// encode is for the kit's own values and for declared types, which always encode.
func encode(value any) json.RawMessage {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}
