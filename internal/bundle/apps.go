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

// appEntry is a k3 app, by its manifest's file or address. With both, the file is what was fetched from there.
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
	proof    []byte
	// unfetched says why there is no document, if one was wanted.
	unfetched error
}

func (b *Bundle) readApp(entry *appEntry) {
	var err error
	if entry.Proof != "" {
		if entry.proof, err = b.readText(entry.Proof, k3.MaxManifestBytes); err != nil {
			b.errorf(entry.line, "proof: %v", err)
		}
	}
	if entry.Manifest == "" {
		if entry.URL == "" {
			b.errorf(entry.line, "an app needs either a manifest, which is a file, or a url")
		}
		return
	}
	text, err := b.readText(entry.Manifest, k3.MaxManifestBytes)
	if err != nil {
		b.errorf(entry.line, "manifest: %v", err)
		return
	}
	entry.document = app.Read(beside(b.file, entry.Manifest), text)
	entry.document.Source = entry.URL
	b.takeManifest(entry)
}

func (b *Bundle) takeManifest(entry *appEntry) {
	if b.Problems = append(b.Problems, entry.document.Problems...); entry.document.Manifest != nil {
		entry.id = entry.document.Manifest.ID
	}
}

// fetchApps gets the manifests that have no file. A start fetches an address only while no app
// has come from it, so that a restart needs no other server, and accepts no unreviewed version.
func (b *Bundle) fetchApps(ctx context.Context, registry *app.Registry) {
	for i := range b.Apps {
		entry, known := &b.Apps[i], registry.Apps()
		at := slices.IndexFunc(known, func(a *app.App) bool { return a.Source == entry.URL })
		switch {
		case entry.Manifest != "" || entry.URL == "":
		case at >= 0 && b.sent == nil:
			entry.id = known[at].ID
		case b.options.Checking:
			b.Problems.Warnf(b.file, entry.line, "the manifest at %s is not fetched by a check, nor are its capabilities checked", entry.URL)
			b.partial = true
		default:
			entry.document, entry.unfetched = app.Fetch(ctx, entry.URL)
			b.takeManifest(entry)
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
	a.state.app = e.App
	for _, entry := range differing(a.Apps) {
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
	if entry.Manifest != "" {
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
	// An export has the roles with the app's connection.
	hasConnection := slices.ContainsFunc(a.Connections, func(c connectionEntry) bool { return c.Code == entry.id })
	if (entry.Roles != nil || !hasConnection) && a.changed(name+" roles", entry.Roles) {
		err = e.Limit(entry.id, entry.Roles)
	}
	if a.changed(name+" publish", entry.Publish) && entry.Publish {
		err = cmp.Or(err, e.Publish(entry.id))
	}
	points := map[string]app.Grant{}
	if maps.Copy(points, entry.Grants); a.sent != nil { // which returns the others to the manifest's roles
		maps.Copy(points, e.App(entry.id).Grants)
	}
	for _, point := range slices.Sorted(maps.Keys(points)) {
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
	if err := json.Unmarshal(entry.proof, &report); err != nil {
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
