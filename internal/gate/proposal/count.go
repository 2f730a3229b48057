package proposal

import (
	"context"

	"github.com/countersign/countersign/internal/db"
)

// CountInState counts every member's items.
func CountInState(ctx context.Context, q db.Querier, state State) (count int, err error) {
	err = q.QueryRowContext(ctx, `SELECT count(*) FROM items WHERE state = $1`, state).Scan(&count)
	return count, err
}
