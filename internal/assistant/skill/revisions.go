package skill

import (
	"context"
	"database/sql"
	"errors"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

// Revision is one saving of a skill. Unlike the version, which is its author's to keep, it is counted here.
type Revision struct {
	Number int `json:"number"`
	audit.Actor
	SavedAt db.Time `json:"savedAt"`
}

func addRevision(ctx context.Context, tx *audit.Tx, s *Skill) error {
	var last int
	if err := tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(number), 0) FROM skill_revisions WHERE code = $1`, s.Code).Scan(&last); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `INSERT INTO skill_revisions (code, number, definition, member_id, door, saved_at) VALUES ($1, $2, $3, $4, $5, $6)`,
		s.Code, last+1, db.JSON(s), tx.Actor.MemberID, tx.Actor.Door, tx.Now)
	return err
}

// Revisions lists a skill's revisions, the latest first.
func (l *Library) Revisions(ctx context.Context, code string) ([]Revision, error) {
	return db.List(ctx, l.db, func(row db.Row) (r Revision, err error) {
		err = row.Scan(&r.Number, &r.MemberID, &r.Door, &r.SavedAt)
		return r, err
	}, `SELECT number, member_id, door, saved_at FROM skill_revisions WHERE code = $1 ORDER BY number DESC`, code)
}

// At returns a skill as it was at a revision. Putting it rolls back, as a new revision.
func (l *Library) At(ctx context.Context, code string, number int) (s Skill, err error) {
	err = l.db.QueryRowContext(ctx, `SELECT definition FROM skill_revisions WHERE code = $1 AND number = $2`, code, number).Scan(db.JSON(&s))
	if errors.Is(err, sql.ErrNoRows) {
		err = fault.NotFound.New("the skill %q has no revision %d", code, number)
	}
	return s, err
}
