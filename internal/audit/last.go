package audit

import (
	"context"
	"time"

	"github.com/countersign/countersign/internal/db"
)

// LastAt says when the last entry was made, or gives 1970 if none was.
func LastAt(ctx context.Context, q db.Querier) (time.Time, error) {
	var at int64
	err := q.QueryRowContext(ctx, `SELECT coalesce((SELECT at FROM audit_entries ORDER BY seq DESC LIMIT 1), 0)`).Scan(&at)
	return time.UnixMilli(at), err
}
