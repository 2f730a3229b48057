package bundle

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/countersign/countersign/internal/assistant/knowledge"
	"github.com/countersign/countersign/internal/assistant/knowledge/extract"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// documentEntry is a document of the knowledge base, which knows it by its file's name.
type documentEntry struct {
	position
	File  string   `json:"file"`
	Roles []string `json:"roles"`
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
	var names []string
	for _, entry := range a.Knowledge {
		file, readErr := readFile(a.beside(entry.File))
		switch {
		case entry.File == "":
			a.errorf(entry.line, "a document needs a file")
		case readErr != nil:
			a.errorf(entry.line, "%v", readErr)
		case slices.Contains(names, file.Name):
			a.errorf(entry.line, "the document %s is given twice", file.Name)
		default:
			names, err = append(names, file.Name), errors.Join(err, a.note(entry.line, a.applyDocument(ctx, e, file, entry.Roles)))
		}
	}
	return err
}

// applyDocument takes the file and the roles as two entries, so that a new edition does not undo an administrator's narrowing.
func (a *application) applyDocument(ctx context.Context, e *catalog.Editor, file extract.File, roles []string) error {
	base := a.to.Knowledge
	fileChanged, rolesChanged := a.changed("document "+file.Name, sha256.Sum256(file.Data)), a.changed("document "+file.Name+" roles", roles)
	same, err := base.Named(ctx, a.tx, file.Name)
	if err == nil && len(same) > 0 && rolesChanged {
		_, err = base.SetRoles(ctx, a.tx, same[0].ID, roles)
	}
	if err != nil || !fileChanged {
		return err
	}
	if len(same) > 0 {
		roles = nil
	}
	if a.options.Checking { // a server reads it later, in the background
		_, err = file.Read(ctx, nil)
	}
	if err := cmp.Or(err, base.Offer(ctx, a.tx, e)); err != nil {
		return err
	}
	_, err = base.Add(ctx, a.tx, knowledge.Upload{File: file, Roles: roles, Replace: true})
	return err
}

func readFile(path string) (extract.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return extract.File{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, extract.MaxBytes+1))
	return extract.File{Name: filepath.Base(path), Data: data}, err
}
