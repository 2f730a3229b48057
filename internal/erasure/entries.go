package erasure

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
)

// personal lists the actions, and their nouns, whose detail is a member's content. Changes of
// configuration and accounts are not, so an administrator cannot erase what they did as one.
var personal = []string{
	"capability.read", "capability.call", "capability.preview", "capability.lookup", "item.", "rule.", "conversation.",
	"flow.", "form.", "feedback.mark", "agent.recommend", "app.open", "app.presence", "app.fill", "app.note", "session.",
}

const entryBatch = 1000

type entry struct {
	seq    int64
	at     db.Time
	action string
}

func (j *job) entries(ctx context.Context, condition string, args ...any) ([]entry, error) {
	return db.List(ctx, j.DB, func(row db.Row) (e entry, err error) {
		err = row.Scan(&e.seq, &e.at, &e.action)
		return e, err
	}, `SELECT seq, at, action FROM audit_entries WHERE content IS NOT NULL AND `+condition+` ORDER BY seq LIMIT `+strconv.Itoa(entryBatch), args...)
}

func (j *job) eraseEntries(ctx context.Context, tx *audit.Tx, entries []entry) error {
	var seqs []int64
	for _, e := range entries {
		if slices.ContainsFunc(personal, func(prefix string) bool { return strings.HasPrefix(e.action, prefix) }) {
			seqs = append(seqs, e.seq)
		}
	}
	tx.OnCommit(func() { j.erased.Entries += len(seqs) })
	return tx.Erase(ctx, j.member, seqs)
}

// eraseMembersEntries takes an entry about a proposal for its owner's, whoever made it: the server
// records outcomes, and an administrator settles other people's.
func (j *job) eraseMembersEntries(ctx context.Context) error {
	last, err := j.Log.Length(ctx)
	if err != nil {
		return err
	}
	for _, condition := range []string{
		`reference <> '' AND reference IN (SELECT reference FROM audit_entries WHERE member_id = $1 AND action = 'item.propose')`,
		`member_id = $1 AND (reference = '' OR NOT EXISTS (SELECT 1 FROM audit_entries proposed
			WHERE proposed.reference <> '' AND proposed.reference = audit_entries.reference AND proposed.action = 'item.propose'))`,
	} {
		for after := int64(0); ; {
			entries, err := j.entries(ctx, condition+` AND seq > $2 AND seq <= $3`, j.member, after, last)
			if err != nil {
				return err
			} else if len(entries) == 0 {
				break
			}
			if err := j.Log.Write(ctx, j.actor, func(tx *audit.Tx) error { return j.eraseEntries(ctx, tx, entries) }); err != nil {
				return err
			}
			after = entries[len(entries)-1].seq
		}
	}
	return nil
}

// eraseOldEntries goes on from where it last stopped, so that an hour's work does not grow with the log.
func (j *job) eraseOldEntries(ctx context.Context, before time.Time) error {
	for {
		entries, err := j.entries(ctx, `seq > (SELECT seq FROM retention_cursor)`)
		if young := slices.IndexFunc(entries, func(e entry) bool { return !e.at.Before(before) }); young >= 0 {
			entries = entries[:young]
		}
		if err != nil || len(entries) == 0 {
			return err
		}
		err = j.Log.Write(ctx, j.actor, func(tx *audit.Tx) error {
			if _, err := tx.Exec(ctx, `UPDATE retention_cursor SET seq = $1`, entries[len(entries)-1].seq); err != nil {
				return err
			}
			return j.eraseEntries(ctx, tx, entries)
		})
		if err != nil {
			return err
		}
	}
}
