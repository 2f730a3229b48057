package form

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/secret"
)

// store keeps instances, sealed.
type store struct {
	db   *db.DB
	keys *secret.Keys
}

func place(id string) string { return "form/" + id }

func errNoForm() error { return fault.NotFound.New("you have no such form") }

func errChanged() error {
	return ErrChanged.New("the form has changed since it was shown, perhaps in another tab; look at it again")
}

func (s store) add(ctx context.Context, tx *db.Tx, in *instance) error {
	_, err := tx.Exec(ctx, `INSERT INTO forms (id, conversation_id, turn, source, step, status, revision, submission_id, content)
		VALUES ($1, $2, $3, $4, 0, $5, 0, '', $6)`, in.ID, in.Conversation, in.Turn, in.Key, in.Status, s.keys.Seal(place(in.ID), in))
	return err
}

// put stores the next revision, unless someone else has. That is what lets one of two clicks through.
func (s store) put(ctx context.Context, tx *db.Tx, in *instance) error {
	in.Revision++
	stored, err := tx.Exec(ctx, `UPDATE forms SET step = $1, status = $2, revision = $3, submission_id = $4, content = $5 WHERE id = $6 AND revision = $7`,
		in.Step, in.Status, in.Revision, in.SubmissionID, s.keys.Seal(place(in.ID), in), in.ID, in.Revision-1)
	if err == nil && stored == 0 {
		return errChanged()
	}
	return err
}

func (s store) get(ctx context.Context, q db.Querier, id string) (*instance, error) {
	return s.find(ctx, q, `id = $1`, id)
}

func (s store) submitted(ctx context.Context, conversation, submissionID string) (*instance, error) {
	return s.find(ctx, s.db, `conversation_id = $1 AND submission_id = $2 AND status = $3`, conversation, submissionID, Completed)
}

func (s store) find(ctx context.Context, q db.Querier, condition string, args ...any) (*instance, error) {
	if strings.Contains(fmt.Sprint(args...), "\x00") { // which PostgreSQL refuses, and no id has
		return nil, errNoForm()
	}
	in, err := db.Sealed[*instance](s.keys, place)(q.QueryRowContext(ctx, `SELECT id, content FROM forms WHERE `+condition, args...))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, errNoForm()
	}
	return in, err
}

// head is all that a model may know of an instance before it is submitted.
type head struct {
	ID     string `json:"id"`
	Key    string `json:"key"`
	Step   int    `json:"step"`
	Status Status `json:"status"`
	turn   string
}

func (s store) heads(ctx context.Context, q db.Querier, conversations ...string) ([]head, error) {
	var among db.Where
	places := []string{"NULL"} // a list cannot be empty
	for _, id := range conversations {
		places = append(places, among.Bind(id))
	}
	return db.List(ctx, q, func(row db.Row) (h head, err error) {
		err = row.Scan(&h.ID, &h.Key, &h.Step, &h.Status, &h.turn)
		return h, err
	}, `SELECT id, source, step, status, turn FROM forms WHERE conversation_id IN (`+strings.Join(places, ", ")+`) ORDER BY id`, among.Args...)
}
