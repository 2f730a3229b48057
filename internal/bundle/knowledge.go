package bundle

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/countersign/countersign/internal/assistant/knowledge"
	"github.com/countersign/countersign/internal/assistant/knowledge/extract"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// documentEntry is a document of the knowledge base, which knows it by its name.
type documentEntry struct {
	position
	File string `json:"file"`
	// Name is the file's, unless it is given.
	Name  string   `json:"name"`
	Roles []string `json:"roles"`

	digest string
	// id is set in an export.
	id int64
}

func (d *documentEntry) name() string {
	if d.File == "" {
		return ""
	}
	return cmp.Or(d.Name, filepath.Base(beside("", d.File)))
}

// readDocument keeps only the digest, so that a start does not hold every document in memory.
func (b *Bundle) readDocument(entry *documentEntry) {
	if entry.File == "" {
		b.errorf(entry.line, "a document needs a file")
	} else if data, err := b.source.file(entry.File, extract.MaxBytes); err != nil {
		b.errorf(entry.line, "%v", err)
	} else {
		entry.digest = knowledge.Digest(data)
	}
}

type webSearchEntry struct {
	position
	knowledge.WebSearch
}

// applyKnowledge is part of the catalog's one edit, since both searches are capabilities.
func (a *application) applyKnowledge(ctx context.Context, e *catalog.Editor) (err error) {
	if w := a.WebSearch; w != nil && a.changed("web search", w.WebSearch) {
		err = a.note(w.line, w.Apply(e))
	}
	for _, entry := range differing(a.Knowledge) {
		err = errors.Join(err, a.note(entry.line, a.applyDocument(ctx, e, entry)))
	}
	return err
}

// applyDocument takes the file and the roles as two entries, so that a new edition does not undo an administrator's narrowing.
func (a *application) applyDocument(ctx context.Context, e *catalog.Editor, entry documentEntry) error {
	base, file, roles := a.to.Knowledge, extract.File{Name: entry.name()}, entry.Roles
	fileChanged, rolesChanged := a.changed("document "+file.Name, entry.digest), a.changed("document "+file.Name+" roles", roles)
	same, err := base.Named(ctx, a.tx, file.Name)
	if err == nil && len(same) > 0 && rolesChanged {
		_, err = base.SetRoles(ctx, a.tx, same[0].ID, roles)
	}
	if err != nil || !fileChanged || len(same) > 0 && same[0].Digest == entry.digest && same[0].State != knowledge.Failed {
		return err
	}
	if len(same) > 0 {
		roles = nil
	}
	if file.Data, err = a.source.file(entry.File, extract.MaxBytes); err == nil && a.options.Checking { // a server reads it later, in the background
		_, err = file.Read(ctx, nil)
	}
	if err := cmp.Or(err, base.Offer(ctx, a.tx, e)); err != nil {
		return err
	}
	_, err = base.Add(ctx, a.tx, knowledge.Upload{File: file, Roles: roles, Replace: true})
	return err
}
