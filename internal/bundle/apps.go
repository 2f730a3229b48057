package bundle

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/app"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/system/k3"
)

// appEntry is a k3 app, by its manifest's file or address.
type appEntry struct {
	position
	Manifest string   `json:"manifest"`
	URL      string   `json:"url"`
	Address  string   `json:"address"`
	Roles    []string `json:"roles"`
	// Publish approves the capabilities that wait when the entry is applied, with the manifest's labels.
	Publish bool                 `json:"publish"`
	Grants  map[string]app.Grant `json:"grants"`
	// Proof is the file of a report of the contract tests.
	Proof string `json:"proof"`

	id       string
	document app.Document
	// unfetched says why there is no document, if one was wanted.
	unfetched error
}

// fetchApps reads the manifests. An address is fetched only while no app has come
// from it, so that a restart needs no other server, and accepts no unreviewed version.
func (b *Bundle) fetchApps(ctx context.Context, registry *app.Registry) {
	for i := range b.Apps {
		entry, known := &b.Apps[i], registry.Apps()
		at := slices.IndexFunc(known, func(a *app.App) bool { return a.Source == entry.URL })
		switch {
		case (entry.Manifest == "") == (entry.URL == ""):
			b.errorf(entry.line, "an app needs either a manifest, which is a file, or a url")
		case entry.Manifest != "":
			text, err := ReadText(b.beside(entry.Manifest), k3.MaxManifestBytes)
			if err != nil {
				b.errorf(entry.line, "manifest: %v", err)
				continue
			}
			entry.document = app.Read(b.beside(entry.Manifest), text)
		case at >= 0:
			entry.id = known[at].ID
		case b.options.Checking:
			b.Problems.Warnf(b.file, entry.line, "the manifest at %s is not fetched by a check, nor are its capabilities checked", entry.URL)
			b.partial = true
		default:
			entry.document, entry.unfetched = app.Fetch(ctx, entry.URL)
		}
		if b.Problems = append(b.Problems, entry.document.Problems...); entry.document.Manifest != nil {
			entry.id = entry.document.Manifest.ID
		}
		if entry.id != "" && slices.ContainsFunc(b.Apps[:i], func(other appEntry) bool { return other.id == entry.id }) {
			b.errorf(entry.line, "the app %s is given twice", entry.id)
		}
	}
}

func (a *application) applyApps(ctx context.Context, of *catalog.Editor) (err error) {
	if len(a.Apps) == 0 {
		return nil
	}
	e := a.to.Apps.Edit(a.tx, of)
	for _, entry := range a.Apps {
		err = errors.Join(err, a.note(entry.line, a.applyApp(ctx, e, entry)))
	}
	if a.partial {
		a.Capabilities = slices.DeleteFunc(a.Capabilities, func(c capabilityEntry) bool { return of.Connection(c.Connection) == nil })
	}
	return err
}

// applyApp takes each part as an entry, so that a new manifest neither publishes itself nor undoes an administrator's grants.
func (a *application) applyApp(ctx context.Context, e *app.Editor, entry appEntry) (err error) {
	var text string
	if entry.URL == "" {
		text = string(entry.document.Text)
	}
	if a.changed("app "+cmp.Or(entry.URL, entry.id), text, entry.Address) && (entry.id != "" || entry.unfetched != nil) {
		if entry.document.Manifest == nil && entry.unfetched == nil {
			entry.document = e.App(entry.id).Document()
		}
		if err = entry.unfetched; err == nil {
			_, err = e.Register(ctx, entry.document, entry.Address)
		}
	}
	if err != nil || e.App(entry.id) == nil {
		return err
	}
	name := "app " + entry.id
	if a.changed(name+" roles", entry.Roles) {
		err = e.Limit(entry.id, entry.Roles)
	}
	if a.changed(name+" publish", entry.Publish) && entry.Publish {
		err = cmp.Or(err, e.Publish(entry.id))
	}
	for _, point := range slices.Sorted(maps.Keys(entry.Grants)) {
		if a.changed(name+" grant "+point, entry.Grants[point]) {
			err = cmp.Or(err, e.Grant(ctx, entry.id, point, entry.Grants[point]))
		}
	}
	if err != nil || entry.Proof == "" {
		return err
	}
	return a.applyProof(ctx, e, entry)
}

func (a *application) applyProof(ctx context.Context, e *app.Editor, entry appEntry) error {
	var report k3wire.Report
	text, err := ReadText(a.beside(entry.Proof), k3.MaxManifestBytes)
	if err = cmp.Or(err, json.Unmarshal(text, &report)); err != nil {
		return fault.Invalid.New("proof: %v", err)
	}
	// A report that has fallen behind its app is no reason not to start.
	if report.ManifestDigest != e.App(entry.id).Version.Digest {
		a.Problems.Warnf(a.file, entry.line, "%s is about another version of %s than the one registered, and proves nothing", entry.Proof, entry.id)
		return nil
	}
	if !a.changed("app "+entry.id+" proof", report.ManifestDigest, report.Checks) {
		return nil
	}
	return e.Prove(ctx, entry.id, report)
}
