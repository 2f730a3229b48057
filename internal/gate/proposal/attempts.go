package proposal

import (
	"context"

	"github.com/countersign/countersign/internal/db"
)

// Attempts counts the writes that have been sent to one record.
type Attempts struct{ Executing, Ended int }

// Attempts returns those of the record with a key.
func (s Store) Attempts(ctx context.Context, q db.Querier, recordKey string) (a Attempts, err error) {
	err = q.QueryRowContext(ctx, `SELECT COUNT(*) FILTER (WHERE state = $2), COUNT(*) FILTER (WHERE state <> $2) FROM items
		WHERE record_key = $1 AND state IN ($2, $3, $4, $5)`, recordKey, Executing, Applied, Failed, Unknown).Scan(&a.Executing, &a.Ended)
	return a, err
}
