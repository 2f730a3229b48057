package catalog

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

// Editor changes a private copy of the catalog.
type Editor struct {
	catalog    *Catalog
	tx         *audit.Tx
	before, to *Snapshot
	// reviewed lists the capabilities whose labels were given in this edit.
	reviewed []string
	// cleared has the terms and code of each that two-person review has let through.
	cleared map[string]bool
}

// Edit runs fn, and stores what it changed. The transaction must come from
// [audit.Log.Configure], and holds one edit at most.
func (c *Catalog) Edit(ctx context.Context, tx *audit.Tx, fn func(*Editor) error) error {
	before := c.Now()
	e := &Editor{catalog: c, tx: tx, before: before, cleared: map[string]bool{},
		to: newSnapshot(before.Settings, maps.Clone(before.connections), maps.Clone(before.capabilities))}
	e.to.Zone = before.Zone
	if err := fn(e); err != nil {
		return err
	}
	if err := e.checkLowered(); err != nil {
		return err
	}
	if err := e.dropUnbound(); err != nil {
		return err
	}
	e.returnUnseconded()
	for _, code := range e.reviewed {
		if err := e.CheckReads(code); err != nil {
			return err
		}
	}
	tx.Changed(topic, "", func() { c.current.Store(e.to) })
	return cmp.Or(e.storeSettings(ctx), e.storeConnections(ctx), e.storeCapabilities(ctx))
}

// Settings returns a copy of the settings as edited so far.
func (e *Editor) Settings() Settings {
	settings := e.to.Settings
	settings.Lowered = slices.Clone(settings.Lowered)
	return settings
}

// Connection returns a connection as edited so far, or nil.
func (e *Editor) Connection(code string) *Connection { return e.to.Connection(code) }

// Capability returns a capability as edited so far, or nil.
func (e *Editor) Capability(code string) *Capability { return e.to.Capability(code) }

// Capabilities returns copies of a connection's capabilities as edited so far, by code.
func (e *Editor) Capabilities(connection string) []*Capability {
	var copies []*Capability
	for _, capability := range e.to.capabilities {
		if capability.Connection == connection {
			copies = append(copies, new(*capability))
		}
	}
	slices.SortFunc(copies, func(a, b *Capability) int { return cmp.Compare(a.Code, b.Code) })
	return copies
}

// Now returns the catalog as edited so far. List its capabilities only once the edit has ended.
func (e *Editor) Now() *Snapshot { return e.to }

// SetSettings replaces the settings.
func (e *Editor) SetSettings(settings Settings) error {
	e.keepTwoPersonReview(&settings)
	zone, err := settings.check()
	if err != nil || reflect.DeepEqual(settings, e.to.Settings) {
		return err
	}
	e.tx.Record(audit.Entry{Action: "settings.update", Detail: map[string]Settings{"before": e.to.Settings, "after": settings}})
	e.to.Settings, e.to.Zone = settings, zone
	return nil
}

// PutConnection adds or replaces a connection. A nil credential keeps the stored
// one, and so does a secret field that is left out, unless the connection now
// points elsewhere. A changed address sends its published capabilities back to review.
func (e *Editor) PutConnection(code string, spec ConnectionSpec, credential *adapter.Credential) (*Connection, error) {
	old := e.Connection(code)
	if old == nil && e.catalog.Reserved != nil && e.catalog.Reserved(code) {
		return nil, fault.Conflict.New("the code %s is a sign-in provider's", code)
	}
	next, err := newConnection(code, spec, credential, old, e.catalog.adapters)
	if err != nil {
		return nil, err
	}
	e.to.connections[code] = next
	e.tx.Record(audit.Entry{Action: "connection.save", Subject: code,
		Detail: map[string]any{"before": old, "after": next, "credentialChanged": credential != nil || len(spec.Secrets) > 0}})
	for _, capability := range e.Capabilities(code) {
		if old.address() != next.address() {
			e.returnToReview(capability, "the connection's address changed")
		} else if !old.sendsLike(next) {
			capability.Version++
		}
		e.to.put(*capability)
	}
	return next, nil
}

// RemoveConnection removes a connection and its capabilities.
func (e *Editor) RemoveConnection(code string) error {
	if e.Connection(code) == nil {
		return fault.NotFound.New("there is no connection %q", code)
	}
	for _, capability := range e.Capabilities(code) {
		delete(e.to.capabilities, capability.Code)
	}
	delete(e.to.connections, code)
	e.tx.Record(audit.Entry{Action: "connection.remove", Subject: code})
	return nil
}

func (e *Editor) storeSettings(ctx context.Context) error {
	if reflect.DeepEqual(e.to.Settings, e.before.Settings) {
		return nil
	}
	_, err := e.tx.Exec(ctx, `INSERT INTO settings (name, value) VALUES ('organisation', $1)
		ON CONFLICT (name) DO UPDATE SET value = $1`, db.JSON(e.to.Settings))
	return err
}

func (e *Editor) storeConnections(ctx context.Context) error {
	return forChanges(e.before.connections, e.to.connections, func(code string, old, next *Connection) (err error) {
		if old != nil {
			e.tx.OnCommit(old.close)
		}
		if next == nil {
			_, err = e.tx.Exec(ctx, `DELETE FROM connections WHERE code = $1`, code)
			return err
		}
		_, err = e.tx.Exec(ctx, `INSERT INTO connections (code, definition, secret) VALUES ($1, $2, $3)
			ON CONFLICT (code) DO UPDATE SET definition = $2, secret = $3`,
			code, db.JSON(next), e.catalog.keys.Seal("connection/"+code, connectionSecrets{next.credential, next.Secrets}))
		return err
	})
}

func (e *Editor) storeCapabilities(ctx context.Context) error {
	return forChanges(e.before.capabilities, e.to.capabilities, func(code string, old, next *Capability) (err error) {
		if old != nil && old.Status == Published && (next == nil || next.Version != old.Version) && e.catalog.OnChange != nil {
			if err := e.catalog.OnChange(ctx, e.tx, code); err != nil {
				return err
			}
		}
		if next == nil {
			_, err = e.tx.Exec(ctx, `DELETE FROM capabilities WHERE code = $1`, code)
			return err
		}
		_, err = e.tx.Exec(ctx, `INSERT INTO capabilities (code, definition) VALUES ($1, $2)
			ON CONFLICT (code) DO UPDATE SET definition = $2`, code, db.JSON(next))
		return err
	})
}

// forChanges calls fn for each value that was added, replaced or removed.
func forChanges[T any](before, after map[string]*T, fn func(code string, old, next *T) error) error {
	all := maps.Clone(before)
	maps.Copy(all, after)
	for code := range all {
		if before[code] != after[code] {
			if err := fn(code, before[code], after[code]); err != nil {
				return err
			}
		}
	}
	return nil
}
