// Package app keeps the register of k3 apps: their manifests, who may do what in
// them, and what their pages may tell the assistant. An app is also a connection
// with the same code, so its reads and ops pass the gate like any other.
package app

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/secret"
	"github.com/countersign/countersign/internal/system/k3"
)

// Config is what the register is made of.
type Config struct {
	DB      *db.DB
	Log     *audit.Log
	Keys    *secret.Keys
	Members *identity.Directory
	Catalog *catalog.Catalog
	Gate    *gate.Gate
	Issuer  *k3.Issuer
	// Host is Countersign's own host name, which no app's pages may share.
	Host string
}

// Registry holds all apps in memory, so that a call costs no query.
type Registry struct {
	config Config
	apps   atomic.Pointer[map[string]*App]
}

// App is a registered app. A value that the register hands out is never changed.
type App struct {
	ID string `json:"id"`
	// Source is where its manifest was fetched from, if it was.
	Source string `json:"source,omitempty"`
	// Address, if given, is where the server reaches it, whatever its manifest says.
	Address string `json:"address,omitempty"`
	// Origin is that of its pages.
	Origin string `json:"origin"`
	// Grants has the points whose roles an administrator has decided.
	Grants map[string]Grant `json:"grants,omitempty"`
	// Report is the last of the contract tests, which may be of an earlier version.
	Report  *k3wire.Report `json:"report,omitempty"`
	Version Version        `json:"version"`
	// SecretDigest is that of its client secret, if it has one.
	SecretDigest string `json:"secretDigest,omitempty"`

	Manifest *k3wire.Manifest `json:"-"`
	text     json.RawMessage
}

// Version is one accepted manifest.
type Version struct {
	Number       int     `json:"number"`
	Version      string  `json:"version" doc:"The manifest's own."`
	Digest       string  `json:"digest"`
	RegisteredAt db.Time `json:"registeredAt"`
}

// Name is what members call the app.
func (a *App) Name() string { return cmp.Or(a.Manifest.Name, a.ID) }

// Proof returns the report of the contract tests, if it is about the manifest as it is now.
func (a *App) Proof() *k3wire.Report {
	if a.Report == nil || a.Report.ManifestDigest != a.Version.Digest {
		return nil
	}
	return a.Report
}

// Open loads the register. From now on tokens carry its grants, and it notes the
// writes that the gate applies, so give the gate its other listener first.
func Open(ctx context.Context, c Config) (*Registry, error) {
	r := &Registry{config: c}
	c.Issuer.Permissions = func(id string, roles []string) map[string]k3wire.Scope {
		if a := r.App(id); a != nil {
			return a.held(roles)
		}
		return map[string]k3wire.Scope{}
	}
	r.followWrites()
	return r, c.DB.Follow(ctx, topic, r.load)
}

const topic = "apps"

func (r *Registry) load(ctx context.Context, q db.Querier, _ string) error {
	apps := map[string]*App{}
	_, err := db.List(ctx, q, func(row db.Row) (*App, error) {
		a := &App{}
		if err := row.Scan(db.JSON(a), db.JSON(&a.text)); err != nil {
			return nil, err
		}
		apps[a.ID] = a
		return a, json.Unmarshal(a.text, &a.Manifest)
	}, `SELECT a.definition, v.manifest FROM apps a JOIN app_versions v ON v.app_id = a.id
		WHERE v.number = (SELECT MAX(number) FROM app_versions WHERE app_id = a.id)`)
	if err == nil {
		r.apps.Store(&apps)
	}
	return err
}

// Issuer signs the apps' tokens.
func (r *Registry) Issuer() *k3.Issuer { return r.config.Issuer }

// App returns an app, or nil. Removing its connection removes it.
func (r *Registry) App(id string) *App {
	if !isApp(r.config.Catalog.Now().Connection(id)) {
		return nil
	}
	return (*r.apps.Load())[id]
}

func isApp(c *catalog.Connection) bool { return c != nil && c.Adapter == k3.Name }

// Find is [Registry.App] for an id that a caller gave.
func (r *Registry) Find(id string) (*App, error) {
	if a := r.App(id); a != nil {
		return a, nil
	}
	return nil, noApp(id)
}

func noApp(id string) error { return fault.NotFound.New("there is no app %.100q", id) }

// Apps lists all apps, by id.
func (r *Registry) Apps() (apps []*App) {
	for _, id := range slices.Sorted(maps.Keys(*r.apps.Load())) {
		if a := r.App(id); a != nil {
			apps = append(apps, a)
		}
	}
	return apps
}

// Editor changes the register together with the catalog.
type Editor struct {
	registry *Registry
	tx       *audit.Tx
	catalog  *catalog.Editor
	apps     map[string]*App
}

// Edit begins changes that take effect when the catalog's edit commits. A transaction holds one at most.
func (r *Registry) Edit(tx *audit.Tx, of *catalog.Editor) *Editor {
	e := &Editor{r, tx, of, maps.Clone(*r.apps.Load())}
	tx.Changed(topic, "", func() { r.apps.Store(&e.apps) })
	return e
}

// App returns an app as edited so far, or nil.
func (e *Editor) App(id string) *App {
	if !isApp(e.catalog.Connection(id)) {
		return nil
	}
	return e.apps[id]
}

func (e *Editor) put(ctx context.Context, a *App) error {
	e.apps[a.ID] = a
	_, err := e.tx.Exec(ctx, `INSERT INTO apps (id, definition) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET definition = $2`, a.ID, db.JSON(a))
	return err
}

// change stores what fn makes of a copy of an app.
func (e *Editor) change(ctx context.Context, id string, fn func(*App) error) error {
	if e.App(id) == nil {
		return noApp(id)
	}
	next := *e.App(id)
	if err := fn(&next); err != nil {
		return err
	}
	return e.put(ctx, &next)
}

// Remove removes an app with its versions, its connection and its capabilities.
func (e *Editor) Remove(ctx context.Context, id string) error {
	if e.App(id) == nil {
		return noApp(id)
	}
	e.tx.Record(audit.Entry{Action: "app.remove", Subject: id})
	return cmp.Or(e.forget(ctx, id), e.catalog.RemoveConnection(id))
}

func (e *Editor) forget(ctx context.Context, id string) error {
	delete(e.apps, id)
	_, err := e.tx.Exec(ctx, `DELETE FROM apps WHERE id = $1`, id)
	return err
}

// Prove keeps a report of the contract tests. The server does not run them itself, because they write.
func (e *Editor) Prove(ctx context.Context, id string, report k3wire.Report) error {
	return e.change(ctx, id, func(a *App) error {
		if a.Report = &report; a.Proof() == nil {
			return fault.Invalid.New("the report is about another manifest (%.64s %.64s) than the one registered (%s %s)", report.App, report.Version, id, a.Version.Version)
		}
		e.tx.Record(audit.Entry{Action: "app.prove", Subject: id, Detail: map[string]any{"version": a.Version.Version, "level": report.Proved()}})
		return nil
	})
}
