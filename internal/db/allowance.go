package db

import (
	"context"
	"time"
)

// Allowance is a limit that all nodes share: Size can be spent at once, and one more comes back each Refill.
type Allowance struct {
	Name   string
	Size   int
	Refill time.Duration
}

// Spend takes count from an allowance, or else says how long that would have to wait. A negative count gives back.
// All that is stored is when the allowance will be full again, in nanoseconds since 1970.
func (tx *Tx) Spend(ctx context.Context, a Allowance, count int) (wait time.Duration, err error) {
	now, cost, window := time.Now().UnixNano(), int64(count)*int64(a.Refill), int64(a.Size)*int64(a.Refill)
	spent, err := tx.Exec(ctx, `INSERT INTO allowances (name, full_at) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE
		SET full_at = CASE WHEN allowances.full_at > $3 THEN allowances.full_at + $4 ELSE $2 END WHERE allowances.full_at <= $5`,
		a.Name, now+cost, now, cost, now+window-cost)
	if err != nil || spent > 0 {
		return 0, err
	}
	var fullAt int64
	err = tx.QueryRowContext(ctx, `SELECT full_at FROM allowances WHERE name = $1`, a.Name).Scan(&fullAt)
	return time.Duration(max(fullAt+cost-window-now, 1)), err
}

// SweepAllowances forgets those that are full.
func (d *DB) SweepAllowances(ctx context.Context) error {
	return d.Write(ctx, func(tx *Tx) error {
		_, err := tx.Exec(ctx, `DELETE FROM allowances WHERE full_at < $1`, time.Now().UnixNano())
		return err
	})
}
