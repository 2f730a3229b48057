// Package knowledge keeps the organisation's documents, and searches them.
//
// The search is an adapter, so members reach it through the gate like any other
// capability. Passages are sealed, and the index knows a term only by its keyed
// digest. That rules out the databases' own text search, and so one table of
// postings serves both, with one ranking.
package knowledge

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/countersign/countersign/internal/assistant/knowledge/extract"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/secret"
)

const maxDocuments = 10_000

// ErrDocumentExists means that an upload would replace a document without saying so.
var ErrDocumentExists = fault.Define("document_exists", http.StatusConflict)

// State says how far a document has come.
type State string

// The states. Only a ready document is searched.
const (
	Waiting State = "waiting"
	// Indexing is never stored, so that after a restart the document is waiting again.
	Indexing State = "indexing"
	Ready    State = "ready"
	Failed   State = "failed"
)

// Document is an uploaded file.
type Document struct {
	ID       int64    `json:"id"`
	Roles    []string `json:"roles" doc:"Who finds it. Empty: everyone."`
	State    State    `json:"state" enum:"waiting,indexing,ready,failed"`
	Percent  int      `json:"percent,omitempty" doc:"How far indexing has come."`
	Passages int      `json:"passages"`
	Details
}

// Details are the part of a document that is sealed.
type Details struct {
	Name        string       `json:"name"`
	Bytes       int          `json:"bytes"`
	Digest      string       `json:"digest,omitempty" doc:"The file's SHA-256."`
	UploadedAt  db.Time      `json:"uploadedAt"`
	UnreadPages int          `json:"unreadPages,omitempty" doc:"Pages of a PDF that gave no text, such as scans."`
	Problem     *fault.Error `json:"problem,omitempty" doc:"Why it failed."`
}

// Base is the organisation's documents.
type Base struct {
	db   *db.DB
	keys *secret.Keys
	// current is the document that is being indexed, if any.
	current atomic.Pointer[progress]
}

// New returns the base. Its uploads wait until [Base.Index] is called.
func New(database *db.DB, keys *secret.Keys) *Base { return &Base{db: database, keys: keys} }

func documentPlace(id int64) string            { return fmt.Sprint("document/", id) }
func filePlace(id int64) string                { return fmt.Sprint("document file/", id) }
func passagePlace(id int64, number int) string { return fmt.Sprintf("passage/%d/%d", id, number) }

func (b *Base) nameDigest(name string) string { return b.keys.Digest("document name", name) }

// Documents lists all documents, the newest first.
func (b *Base) Documents(ctx context.Context) (documents []Document, err error) {
	err = b.db.Snapshot(ctx, func(q db.Querier) error {
		documents, err = b.documents(ctx, q, `TRUE`)
		return err
	})
	return documents, err
}

func (b *Base) documents(ctx context.Context, q db.Querier, condition string, args ...any) ([]Document, error) {
	documents, current := []Document{}, b.current.Load()
	_, err := db.List(ctx, q, func(row db.Row) (d Document, err error) {
		var sealed []byte
		var role sql.NullString
		if err := row.Scan(&d.ID, &d.State, &d.Passages, &sealed, &role); err != nil {
			return d, err
		}
		if len(documents) == 0 || documents[len(documents)-1].ID != d.ID {
			if d.Roles = []string{}; d.State == Waiting && current != nil && current.id == d.ID {
				d.State, d.Percent = Indexing, current.percent
			}
			err = b.keys.Open(documentPlace(d.ID), sealed, &d.Details)
			documents = append(documents, d)
		}
		if last := &documents[len(documents)-1]; role.Valid {
			last.Roles = append(last.Roles, role.String)
		}
		return d, err
	}, `SELECT id, state, passages, content, role FROM documents LEFT JOIN document_roles ON document_id = id
		WHERE state <> 'removed' AND `+condition+` ORDER BY id DESC, role`, args...)
	return documents, err
}

func (b *Base) document(ctx context.Context, q db.Querier, id int64) (Document, error) {
	found, err := b.documents(ctx, q, `id = $1`, id)
	if err != nil || len(found) == 0 {
		return Document{}, cmp.Or[error](err, fault.NotFound.New("there is no such document"))
	}
	return found[0], nil
}

// Named returns the documents of a name: one, or also the upload that is to replace it.
func (b *Base) Named(ctx context.Context, q db.Querier, name string) ([]Document, error) {
	return b.documents(ctx, q, `name_digest = $1`, b.nameDigest(name))
}

// Upload is a document to add.
type Upload struct {
	extract.File
	Roles   []string `json:"roles,omitempty" doc:"Who finds it. Empty: everyone, or those of the document that it replaces."`
	Replace bool     `json:"replace,omitempty" doc:"Replace the document of this name, which is searched until the new one is ready."`
}

// Add stores an upload, to wait for [Base.Index]. Call [Base.Offer] first.
func (b *Base) Add(ctx context.Context, tx *audit.Tx, upload Upload) (Document, error) {
	same, err := b.Named(ctx, tx, upload.Name)
	if err := cmp.Or(err, upload.Check()); err != nil {
		return Document{}, err
	}
	if !upload.Replace && slices.ContainsFunc(same, func(d Document) bool { return d.State != Failed }) {
		return Document{}, ErrDocumentExists.New("there is a document named %s already; replace it, or rename the file", upload.Name).With("name", upload.Name)
	}
	if len(upload.Roles) == 0 && upload.Replace && len(same) > 0 {
		upload.Roles = same[0].Roles
	}
	// Ids follow the clock, so that none is given twice. They stay below 2^53.
	var count, id int64
	if err := tx.QueryRowContext(ctx, `SELECT COUNT(*), COALESCE(MAX(id), 0) FROM documents`).Scan(&count, &id); err != nil {
		return Document{}, err
	} else if id = max(id+1, tx.Now.UnixMicro()); count >= maxDocuments {
		return Document{}, fault.TooLarge.New("there are %d documents, which is the limit; remove some first", maxDocuments)
	}
	digest, details := b.nameDigest(upload.Name), Details{Name: upload.Name, Bytes: len(upload.Data), Digest: Digest(upload.Data), UploadedAt: tx.Now}
	err = errors.Join(
		exec(ctx, tx.Tx, `UPDATE documents SET state = 'removed' WHERE name_digest = $1 AND state <> 'ready'`, digest),
		exec(ctx, tx.Tx, `INSERT INTO documents (id, name_digest, state, content) VALUES ($1, $2, 'waiting', $3)`, id, digest, b.keys.Seal(documentPlace(id), details)),
		exec(ctx, tx.Tx, `INSERT INTO document_files (document_id, content) VALUES ($1, $2)`, id, b.keys.Seal(filePlace(id), upload.Data)))
	if err != nil {
		return Document{}, err
	}
	record(tx, "document.add", id, map[string]any{"name": upload.Name, "bytes": details.Bytes, "roles": upload.Roles, "replaces": len(same) > 0})
	if err := b.storeRoles(ctx, tx, upload.Name, upload.Roles); err != nil {
		return Document{}, err
	}
	return b.document(ctx, tx, id)
}

// SetRoles says who finds a document, from the next search on.
func (b *Base) SetRoles(ctx context.Context, tx *audit.Tx, id int64, roles []string) (Document, error) {
	before, err := b.document(ctx, tx, id)
	if err != nil {
		return before, err
	}
	record(tx, "document.update", id, map[string]any{"name": before.Name, "before": before.Roles, "after": roles})
	if err := b.storeRoles(ctx, tx, before.Name, roles); err != nil {
		return before, err
	}
	return b.document(ctx, tx, id)
}

// storeRoles goes by name, so that a replacement which is under way cannot bring old roles back.
func (b *Base) storeRoles(ctx context.Context, tx *audit.Tx, name string, roles []string) error {
	if err := identity.CheckRoles(roles); err != nil {
		return err
	}
	digest := b.nameDigest(name)
	err := exec(ctx, tx.Tx, `DELETE FROM document_roles WHERE document_id IN (SELECT id FROM documents WHERE name_digest = $1)`, digest)
	for _, role := range slices.Compact(slices.Sorted(slices.Values(roles))) {
		err = cmp.Or(err, exec(ctx, tx.Tx, `INSERT INTO document_roles (document_id, role) SELECT id, $1 FROM documents WHERE name_digest = $2`, role, digest))
	}
	return err
}

// Remove takes a document out of the search at once. [Base.Index] erases it, since that can take long.
func (b *Base) Remove(ctx context.Context, tx *audit.Tx, id int64) error {
	d, err := b.document(ctx, tx, id)
	if err != nil {
		return err
	}
	record(tx, "document.remove", id, map[string]any{"name": d.Name})
	return exec(ctx, tx.Tx, `UPDATE documents SET state = 'removed' WHERE id = $1`, id)
}

// record keeps the name out of the subject, since it may be personal.
func record(tx *audit.Tx, action string, id int64, detail map[string]any) {
	tx.Record(audit.Entry{Action: action, Subject: strconv.FormatInt(id, 10), Detail: detail})
}

func exec(ctx context.Context, tx *db.Tx, statement string, args ...any) error {
	_, err := tx.Exec(ctx, statement, args...)
	return err
}
