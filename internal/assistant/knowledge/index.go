package knowledge

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/assistant/knowledge/extract"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

const (
	// rowsPerWrite keeps each transaction short, since on SQLite every call's audit entry waits for it.
	rowsPerWrite     = 2000
	rowsPerStatement = 50
	// maxAttempts keeps a file that ends the server from doing so at every start.
	maxAttempts = 3
)

type progress struct {
	id      int64
	percent int
}

// Index erases the documents that were removed, and indexes those that wait,
// until there are none. A document that was interrupted is begun again. Only one
// call may run at a time.
func (b *Base) Index(ctx context.Context) error {
	for {
		var id int64
		var state State
		var attempts int
		err := b.db.QueryRowContext(ctx, `SELECT id, state, attempts FROM documents WHERE state IN ('removed', 'waiting') ORDER BY state, id LIMIT 1`).
			Scan(&id, &state, &attempts)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		if err := b.clearIndex(ctx, id); err != nil {
			return err
		}
		if state == Waiting {
			err = b.index(ctx, id, attempts)
		} else {
			err = b.write(ctx, `DELETE FROM documents WHERE id = $1`, id)
		}
		if err != nil && !errors.Is(err, fault.NotFound) { // it was removed meanwhile
			return err
		}
	}
}

func (b *Base) index(ctx context.Context, id int64, attempts int) error {
	d, err := b.document(ctx, b.db, id)
	if err != nil {
		return err
	}
	if attempts >= maxAttempts {
		d.Problem = extract.ErrBroken.New("%s: indexing broke off %d times; the server's log may say why", d.Name, attempts).With("name", d.Name)
		return b.finish(ctx, d, Failed, 0)
	}
	const setAttempts = `UPDATE documents SET attempts = $1 WHERE id = $2`
	if err := b.write(ctx, setAttempts, attempts+1, id); err != nil {
		return err
	}
	b.current.Store(&progress{id: id})
	defer b.current.Store(nil)
	err = b.read(ctx, d)
	if ctx.Err() != nil { // a shutdown is not the file's fault
		return errors.Join(err, b.write(context.WithoutCancel(ctx), setAttempts, attempts, id))
	}
	return err
}

func (b *Base) read(ctx context.Context, d Document) error {
	stage := func(from, to int) func(done, total int) {
		return func(done, total int) { b.current.Store(&progress{d.ID, from + (to-from)*done/total}) }
	}
	data, err := b.File(ctx, d.ID)
	if err != nil {
		return err
	}
	file := extract.File{Name: d.Name, Data: data}
	content, err := file.Read(ctx, stage(0, 60))
	if problem, ok := errors.AsType[*fault.Error](err); ok {
		d.Problem = problem
		return b.finish(ctx, d, Failed, 0)
	} else if err != nil {
		return err
	}
	d.Passages, d.UnreadPages = len(content.Passages), content.UnreadPages

	var passages, postings [][]any
	for number, passage := range content.Passages {
		passages = append(passages, []any{d.ID, number, b.keys.Seal(passagePlace(d.ID, number), passage)})
	}
	lists, terms := b.postingsOf(d.Name, content.Passages)
	for _, list := range lists {
		postings = append(postings, []any{d.ID, list.term, list.packed})
	}
	if err := b.insert(ctx, `passages (document_id, number, content)`, passages, stage(60, 70)); err != nil {
		return err
	}
	if err := b.insert(ctx, `postings (document_id, term, content)`, postings, stage(70, 99)); err != nil {
		return err
	}
	return b.finish(ctx, d, Ready, terms)
}

// finish ends a document's wait, unless it has been removed. A ready one takes the place of its namesake.
func (b *Base) finish(ctx context.Context, d Document, state State, terms int) error {
	return b.db.Write(ctx, func(tx *db.Tx) error {
		changed, err := tx.Exec(ctx, `UPDATE documents SET state = $1, passages = $2, terms = $3, content = $4 WHERE id = $5 AND state = 'waiting'`,
			state, d.Passages, terms, b.keys.Seal(documentPlace(d.ID), d.Details), d.ID)
		if changed == 1 && state == Ready {
			err = exec(ctx, tx, `UPDATE documents SET state = 'removed' WHERE name_digest = $1 AND id < $2`, b.nameDigest(d.Name), d.ID)
		}
		if state == Ready { // its file stays, for an export
			return err
		}
		return cmp.Or(err, exec(ctx, tx, `DELETE FROM document_files WHERE document_id = $1`, d.ID))
	})
}

// insert adds rows of three columns.
func (b *Base) insert(ctx context.Context, table string, rows [][]any, report func(done, total int)) error {
	done := 0
	for batch := range slices.Chunk(rows, rowsPerWrite) {
		err := b.db.Write(ctx, func(tx *db.Tx) error {
			for some := range slices.Chunk(batch, rowsPerStatement) {
				values := make([]string, len(some))
				for i := range some {
					values[i] = fmt.Sprintf("($%d, $%d, $%d)", 3*i+1, 3*i+2, 3*i+3)
				}
				if err := exec(ctx, tx, `INSERT INTO `+table+` VALUES `+strings.Join(values, ", "), slices.Concat(some...)...); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		done += len(batch)
		report(done, len(rows))
	}
	return nil
}

func (b *Base) clearIndex(ctx context.Context, id int64) (err error) {
	for table, key := range map[string]string{"postings": "term", "passages": "number"} {
		statement := fmt.Sprintf(`DELETE FROM %[1]s WHERE document_id = $1 AND %[2]s IN (SELECT %[2]s FROM %[1]s WHERE document_id = $1 LIMIT $2)`, table, key)
		for deleted := int64(rowsPerWrite); deleted == rowsPerWrite && err == nil; {
			err = b.db.Write(ctx, func(tx *db.Tx) (err error) {
				deleted, err = tx.Exec(ctx, statement, id, rowsPerWrite)
				return err
			})
		}
	}
	return err
}

func (b *Base) write(ctx context.Context, statement string, args ...any) error {
	return b.db.Write(ctx, func(tx *db.Tx) error { return exec(ctx, tx, statement, args...) })
}
