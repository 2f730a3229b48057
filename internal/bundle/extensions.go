package bundle

import (
	"errors"

	"github.com/countersign/countersign/internal/gate/catalog"
)

// readExtensions counts an extension's skills among the bundle's.
func (b *Bundle) readExtensions() {
	for _, entry := range b.Extensions {
		read, problems := b.source.extension(entry.Path)
		b.extensions, b.Problems = append(b.extensions, read), append(b.Problems, problems...)
		for _, s := range read.Skills {
			b.Skills = append(b.Skills, skillEntry{position: entry.position, skill: s})
		}
	}
}

// applyExtensions comes before the capabilities, whose entries bind the operations.
func (a *application) applyExtensions(e *catalog.Editor) (err error) {
	for i, x := range a.extensions {
		if a.changed("extension "+x.ID, x.Operations) {
			err = errors.Join(err, a.note(a.Extensions[i].line, x.Declare(e)))
		}
	}
	return err
}
