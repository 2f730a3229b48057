package flow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/secret"
)

// errMoved means that the stored run has changed since it was read.
var errMoved = errors.New("the run has moved on")

// store keeps runs, sealed.
type store struct {
	db   *db.DB
	keys *secret.Keys
}

func runPlace(id string) string              { return "run/" + id }
func resultPlace(id string, step int) string { return fmt.Sprintf("run/%s/%d", id, step) }

func errNoRun() error { return fault.NotFound.New("you have no such run of a flow") }

func (s store) create(ctx context.Context, tx *db.Tx, r *record) error {
	r.Node = s.db.Node()
	_, err := tx.Exec(ctx, `INSERT INTO runs (id, member_id, state, revision, due_at, content) VALUES ($1, $2, $3, $4, $5, $6)`,
		r.ID, r.MemberID, r.State, r.Revision, r.Due, s.keys.Seal(runPlace(r.ID), r))
	return err
}

// save fails with errMoved unless the stored run is the one that r was read from.
func (s store) save(ctx context.Context, tx *db.Tx, r *record) error {
	r.Revision, r.Node = r.Revision+1, s.db.Node()
	saved, err := tx.Exec(ctx, `UPDATE runs SET state = $1, revision = $2, due_at = $3, content = $4 WHERE id = $5 AND revision = $6`,
		r.State, r.Revision, r.Due, s.keys.Seal(runPlace(r.ID), r), r.ID, r.Revision-1)
	switch {
	case err == nil && saved == 0:
		err = errMoved
	case err == nil && r.State.ended() && r.Conversation == "":
		_, err = tx.Exec(ctx, `UPDATE run_results SET erase_at = $1 WHERE run_id = $2`, tx.Now.Later(resultsKept), r.ID)
	case err == nil && r.State.ended():
		_, err = tx.Exec(ctx, `DELETE FROM run_results WHERE run_id = $1`, r.ID)
	}
	return err
}

func (s store) get(ctx context.Context, q db.Querier, id string) (*record, error) {
	found, err := s.list(ctx, q, `id = $1`, id)
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, errNoRun()
	}
	return found[0], nil
}

func (s store) due(ctx context.Context, now db.Time, limit int) ([]*record, error) {
	return s.list(ctx, s.db, `due_at <> 0 AND due_at <= $1 ORDER BY due_at LIMIT $2`, now, limit)
}

// of lists a member's runs in a state, newest first.
func (s store) of(ctx context.Context, q db.Querier, memberID string, state State) ([]*record, error) {
	return s.list(ctx, q, `member_id = $1 AND state = $2 ORDER BY id DESC`, memberID, state)
}

func (s store) count(ctx context.Context, q db.Querier, memberID string, state State) (count int, err error) {
	err = q.QueryRowContext(ctx, `SELECT COUNT(*) FROM runs WHERE member_id = $1 AND state = $2`, memberID, state).Scan(&count)
	return count, err
}

func (s store) list(ctx context.Context, q db.Querier, condition string, args ...any) ([]*record, error) {
	return db.List(ctx, q, func(row db.Row) (*record, error) {
		var id string
		var sealed []byte
		if err := row.Scan(&id, &sealed); err != nil {
			return nil, err
		}
		r := &record{}
		return r, s.keys.Open(runPlace(id), sealed, r)
	}, `SELECT id, content FROM runs WHERE `+condition, args...)
}

func (s store) addResult(ctx context.Context, tx *db.Tx, id string, step int, result json.RawMessage) error {
	_, err := tx.Exec(ctx, `INSERT INTO run_results (run_id, step, content) VALUES ($1, $2, $3)
		ON CONFLICT (run_id, step) DO NOTHING`, id, step, s.keys.Seal(resultPlace(id, step), result))
	return err
}

func (s store) result(ctx context.Context, id string, step int) (result json.RawMessage, err error) {
	var sealed []byte
	if err = s.db.QueryRowContext(ctx, `SELECT content FROM run_results WHERE run_id = $1 AND step = $2`, id, step).Scan(&sealed); err == nil {
		err = s.keys.Open(resultPlace(id, step), sealed, &result)
	}
	return result, err
}
