package audit

import (
	"context"
	"fmt"
	"math"

	"github.com/countersign/countersign/internal/db"
)

const (
	// blockSize weighs the blocks that a search for something rare looks into against the entries that it reads in one.
	blockSize = 2048
	// beyond is past any entry, and can still be added to.
	beyond = math.MaxInt64 / 2
)

// Index notes what each full block of entries holds, so that a list can pass over
// the others. It runs behind the appends, and lists are right however far behind it is.
func (l *Log) Index(ctx context.Context) error {
	length, err := l.Length(ctx)
	if err != nil {
		return err
	}
	indexed, err := l.indexed(ctx)
	for ; err == nil && indexed+blockSize <= length; indexed += blockSize {
		err = l.db.Write(ctx, func(tx *db.Tx) error { return indexBlock(ctx, tx, indexed+blockSize) })
	}
	return err
}

func (l *Log) indexed(ctx context.Context) (seq int64, err error) {
	err = l.db.QueryRowContext(ctx, `SELECT COALESCE(MAX(block), 0) FROM audit_blocks`).Scan(&seq)
	return seq, err
}

func indexBlock(ctx context.Context, tx *db.Tx, block int64) error {
	entries := fmt.Sprintf(` FROM audit_entries WHERE seq > %d AND seq <= %d `, block-blockSize, block)
	added, err := tx.Exec(ctx, `INSERT INTO audit_blocks (block, earliest, latest) SELECT $1, MIN(at), MAX(at)`+entries+`ON CONFLICT DO NOTHING`, block)
	if added == 0 { // another node was first
		return err
	}
	_, err = tx.Exec(ctx, `INSERT INTO audit_block_kinds (block, subject, action, outcome, first_seq, last_seq)
		WITH kinds AS (SELECT subject, action, outcome, MIN(seq) AS low, MAX(seq) AS high`+entries+`GROUP BY subject, action, outcome)
		SELECT CAST($1 AS BIGINT), '', action, outcome, MIN(low), MAX(high) FROM kinds GROUP BY action, outcome
		UNION ALL SELECT $1, subject, action, outcome, low, high FROM kinds WHERE subject <> ''`, block)
	return err
}

// search reads the entries that have yet to be indexed, and then only those stretches of blocks that can match.
func (l *Log) search(ctx context.Context, f Filter) ([]Record, error) {
	indexed, err := l.indexed(ctx)
	if err != nil {
		return nil, err
	}
	if f.Before <= 0 || f.Before > beyond {
		f.Before = beyond
	}
	found, err := l.selected(ctx, f.within(stretch{indexed + 1, f.Before}, f.Limit))
	// Asking for ever more stretches costs a common kind one look, and a rare one few queries.
	for last, count := min(indexed, f.Before+blockSize), 1; err == nil && len(found) < f.Limit; count *= 4 {
		var stretches []stretch
		if stretches, err = l.stretches(ctx, f, last, count); len(stretches) == 0 {
			break
		}
		for _, s := range stretches {
			more, err := l.selected(ctx, f.within(s, f.Limit-len(found)))
			if found = append(found, more...); err != nil || len(found) == f.Limit {
				return found, err
			}
			last = s.last - 1
		}
	}
	return found, err
}

// stretch is the entries from one number to another, both included.
type stretch struct{ first, last int64 }

func (f Filter) within(s stretch, limit int) Filter {
	f.After, f.Before, f.Limit = max(f.After, s.first-1), min(f.Before, s.last+1), limit
	return f
}

// stretches returns one for each block up to last that has entries of the filter's kind and time, the newest first.
func (l *Log) stretches(ctx context.Context, f Filter, last int64, limit int) ([]stretch, error) {
	var kind db.Where
	kind.And("block = b.block AND subject = ?", f.Subject)
	kind.Equal("action", f.Action)
	kind.Equal("outcome", f.Outcome)
	// A join would let PostgreSQL choose to read the whole table.
	kinds, where := ` FROM audit_block_kinds`+kind.String(), db.Where{Args: kind.Args}
	where.And("block > ? AND block <= ?", f.After, last)
	f.during(&where, "earliest", "latest")
	where.And("(SELECT 1" + kinds + " LIMIT 1) IS NOT NULL")
	return db.List(ctx, l.db, func(row db.Row) (s stretch, err error) {
		err = row.Scan(&s.first, &s.last)
		return s, err
	}, fmt.Sprintf(`SELECT (SELECT MIN(first_seq)%[1]s), (SELECT MAX(last_seq)%[1]s) FROM audit_blocks b%s ORDER BY block DESC LIMIT %d`, kinds, &where, limit), where.Args...)
}
