package erasure

import (
	"context"
	"time"

	"github.com/countersign/countersign/internal/db"
)

// kind is a table of members' content, whose rows have an id and a member_id.
type kind struct {
	table string
	count *int
	// condition selects the rows that have ended and are older than its one argument, which stands for before.
	condition string
	before    time.Time
	argument  any
	// remove deletes a row with all that belongs to it.
	remove func(ctx context.Context, tx *db.Tx, id string) error
}

func (k kind) due(member string) (where db.Where) {
	where.Equal("member_id", member)
	where.And(k.condition, k.argument)
	return where
}

// kinds come in an order in which none is removed before what refers to it.
func (j *job) kinds(conversations, proposals, entries time.Time) []kind {
	return []kind{
		{"conversations", &j.erased.Conversations, `turn = '' AND updated_at < ?`, conversations, db.At(conversations), j.Assistant.Erase},
		{"feedback", &j.erased.Feedback, `id < ?`, conversations, db.IDAt("fbk", conversations),
			deleting(`feedback WHERE id = $1`)},
		{"proposals", &j.erased.Proposals, `NOT EXISTS (SELECT 1 FROM items WHERE proposal_id = proposals.id
				AND (state NOT IN ('applied', 'failed', 'discarded', 'expired') OR updated_at >= ?))
			AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = proposals.run AND state NOT IN ('done', 'stopped'))`, proposals, db.At(proposals),
			deleting(`rule_uses WHERE item_id IN (SELECT id FROM items WHERE proposal_id = $1)`, `items WHERE proposal_id = $1`, `proposals WHERE id = $1`)},
		{"runs", &j.erased.Runs, `state IN ('done', 'stopped') AND id < ?
			AND NOT EXISTS (SELECT 1 FROM proposals WHERE proposals.member_id = runs.member_id AND run = runs.id)`, proposals, db.IDAt("run", proposals),
			deleting(`run_results WHERE run_id = $1`, `runs WHERE id = $1`)},
		{"rules", &j.erased.Rules, `CASE revoked_at WHEN 0 THEN expires_at ELSE revoked_at END < ?`, proposals, db.At(proposals),
			deleting(`rule_uses WHERE rule_id = $1`, `rules WHERE id = $1`)},
		{"usage_traces", &j.erased.Traces, `at < ?`, entries, db.At(entries),
			deleting(`usage_traces WHERE id = $1`)},
	}
}

func deleting(rows ...string) func(context.Context, *db.Tx, string) error {
	return func(ctx context.Context, tx *db.Tx, id string) error {
		for _, which := range rows {
			if _, err := tx.Exec(ctx, `DELETE FROM `+which, id); err != nil {
				return err
			}
		}
		return nil
	}
}
