package proposal

import (
	"context"

	"github.com/countersign/countersign/internal/db"
)

// Ruled returns the items that a rule has sent, newest first, after the last id of a previous page.
func (s Store) Ruled(ctx context.Context, ruleID, before string, limit int) ([]Item, error) {
	return s.items(ctx, s.DB, `id IN (SELECT item_id FROM rule_uses WHERE rule_id = $1) AND ($2 = '' OR id < $2) ORDER BY id DESC LIMIT $3`,
		ruleID, before, limit)
}

// Repeats reports whether an item matches one that is executing or unknown, as a transaction sees it.
func (s Store) Repeats(ctx context.Context, tx *db.Tx, id string) (bool, error) {
	item, err := s.scanItem(tx.QueryRowContext(ctx, selectItems+`id = $1`, id))
	return item.Duplicate, err
}
