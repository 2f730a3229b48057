package app

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/system/k3"
	"github.com/countersign/countersign/internal/system/outbound"
)

// Document is a manifest that has been read. It can be registered if its problems are OK.
type Document struct {
	Text     []byte
	Manifest *k3wire.Manifest
	Problems fault.Problems
	// Source is where it was fetched from, if it was.
	Source string
}

// Read checks a manifest.
func Read(file string, data []byte) Document {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // what is not text is reported below
	manifest, problems := k3.ReadManifest(file, text, catalog.CheckSchema)
	return Document{Text: text, Manifest: manifest, Problems: problems}
}

// Fetch reads the manifest at an address, which may be just that of the app.
func Fetch(ctx context.Context, source string) (Document, error) {
	address, err := outbound.ParseURL(source)
	if err != nil {
		return Document{}, err
	}
	if strings.Trim(address.Path, "/") == "" {
		address.Path = k3wire.ManifestPath
	}
	data, err := outbound.Network{}.Download(ctx, address.String(), k3.MaxManifestBytes)
	if err != nil {
		return Document{}, err
	}
	document := Read(address.String(), data)
	document.Source = source
	return document, nil
}

// Registered says what registering a manifest did.
type Registered struct {
	App *App
	// Replaces is the number of the version before, or 0.
	Replaces int
	Changes  []Change
	catalog.Imported
	// Removed are the capabilities that the manifest no longer has.
	Removed []string
}

// Register accepts a manifest as an app's next version. What it adds or changes
// waits for review. An address, if given, is where the server reaches the app.
func (e *Editor) Register(ctx context.Context, d Document, address string) (done Registered, err error) {
	if err := d.Problems.Err(); err != nil {
		return done, err
	}
	next, old := &App{ID: d.Manifest.ID}, e.App(d.Manifest.ID)
	if old != nil {
		*next, done.Replaces = *old, old.Version.Number
		done.Changes = diff(old.text, d.Text)
	} else if err := e.forget(ctx, next.ID); err != nil { // what a removed connection left behind
		return done, err
	}
	next.Manifest, next.text, next.Source, next.Address = d.Manifest, d.Text, cmp.Or(d.Source, next.Source), strings.TrimRight(strings.TrimSpace(address), "/")
	if err := e.connect(next); err != nil {
		return done, err
	}
	if err := e.offer(next, &done); err != nil {
		return done, err
	}
	next.Grants = maps.Clone(next.Grants)
	maps.DeleteFunc(next.Grants, func(point string, _ Grant) bool { return next.permission(point) == nil })
	isNew := old == nil || len(done.Changes) > 0
	if isNew {
		digest, _ := k3wire.ManifestDigest(d.Text) // it was read as an object
		next.Version = Version{done.Replaces + 1, d.Manifest.Version, digest, e.tx.Now}
	}
	e.tx.Record(audit.Entry{Action: "app.register", Subject: next.ID,
		Detail: map[string]any{"version": next.Version, "origin": next.Origin, "address": next.Address, "changes": done.Changes}})
	if done.App, err = next, e.put(ctx, next); err != nil || !isNew {
		return done, err
	}
	_, err = e.tx.Exec(ctx, `INSERT INTO app_versions (app_id, number, definition, manifest) VALUES ($1, $2, $3, $4)`,
		next.ID, next.Version.Number, db.JSON(next.Version), string(bytes.TrimSpace(d.Text)))
	return done, err
}

// connect finds the origin of an app's pages, and adds or moves its connection.
func (e *Editor) connect(a *App) error {
	source, _ := url.Parse(a.Source)
	if source == nil {
		source = &url.URL{}
	}
	a.Origin = k3.PageOrigin(cmp.Or(a.Manifest.Web.URL, a.Address, source.Scheme+"://"+source.Host))
	var spec catalog.ConnectionSpec
	switch old := e.catalog.Connection(a.ID); {
	case a.Origin == "":
		return fault.Invalid.New("web.url: the manifest does not say where the app's pages are; add it, or give an HTTPS or loopback address")
	case e.registry.sharesHost(a):
		return fault.Invalid.New("web.url: the app's pages cannot have Countersign's own host name, %s, because cookies ignore ports", e.registry.config.Host)
	case old != nil && !isApp(old):
		return fault.Conflict.New("id: the connection %s exists, and is not an app", a.ID)
	case old != nil:
		spec = old.ConnectionSpec
	}
	spec.Name, spec.Adapter, spec.BaseURL = a.Name(), k3.Name, cmp.Or(a.Address, a.Origin)
	_, err := e.catalog.PutConnection(a.ID, spec, nil)
	return err
}

func (r *Registry) sharesHost(a *App) bool {
	origin, err := url.Parse(a.Origin)
	return err != nil || strings.EqualFold(origin.Hostname(), r.config.Host)
}

// offer makes the catalog hold the manifest's operations, and no others of the app.
func (e *Editor) offer(a *App, done *Registered) (err error) {
	operations, kept := k3.Operations(a.Manifest, a.Address != ""), map[string]bool{"": true}
	for _, operation := range operations {
		kept[operation.Key] = true
	}
	done.Removed = []string{}
	for _, capability := range e.catalog.Capabilities(a.ID) {
		if !kept[capability.Definition.Operation] {
			done.Removed, err = append(done.Removed, capability.Code), cmp.Or(err, e.catalog.Remove(capability.Code))
		}
	}
	if err != nil {
		return err
	}
	// References name reads by these codes, so none may be given another.
	for _, operation := range operations {
		if holder := e.catalog.Capability(a.ID + "_" + operation.Code); holder != nil && holder.Connection != a.ID {
			return fault.Conflict.New("the capability %s belongs to the connection %s already", holder.Code, holder.Connection)
		}
	}
	done.Imported, err = e.catalog.Import(a.ID, operations)
	return err
}

// Publish publishes an app's pending capabilities with the labels that they have.
// One that is suggested as paying or approving stays so, and never runs.
func (e *Editor) Publish(id string) error {
	for _, c := range e.catalog.Capabilities(id) {
		if c.Status != catalog.Pending {
			continue
		}
		if _, err := e.catalog.Review(c.Code, 0, catalog.Published, c.Review); err != nil {
			return err
		}
	}
	return nil
}

// Limit sets the roles that may use an app at all. None means everyone.
func (e *Editor) Limit(id string, roles []string) error {
	if e.App(id) == nil {
		return noApp(id)
	}
	spec := e.catalog.Connection(id).ConnectionSpec
	if slices.Equal(spec.Roles, roles) {
		return nil
	}
	spec.Roles = roles
	_, err := e.catalog.PutConnection(id, spec, nil)
	return err
}

// Step is a version, with what it changed.
type Step struct {
	Version
	Changes []Change `json:"changes" doc:"Against the version before; none for the first."`
}

// maxHistory is how many of an app's latest versions are shown.
const maxHistory = 50

// History lists an app's versions, the newest first.
func (r *Registry) History(ctx context.Context, a *App) ([]Step, error) {
	var before json.RawMessage
	steps, err := db.List(ctx, r.config.DB, func(row db.Row) (step Step, err error) {
		var text json.RawMessage
		if err = row.Scan(db.JSON(&step.Version), db.JSON(&text)); before == nil {
			before = text
		}
		step.Changes, before = diff(before, text), text
		return step, err
	}, `SELECT definition, manifest FROM app_versions WHERE app_id = $1 AND number >= $2 ORDER BY number`, a.ID, a.Version.Number-maxHistory)
	slices.Reverse(steps)
	return steps[:min(len(steps), maxHistory)], err
}

// Document returns the app's manifest, to register it again at another address.
func (a *App) Document() Document {
	return Document{Text: a.text, Manifest: a.Manifest, Source: a.Source}
}
