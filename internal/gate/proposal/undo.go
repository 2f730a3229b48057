package proposal

import (
	"context"
	"encoding/json"

	"github.com/countersign/countersign/internal/db"
)

// Undo says that an applied item can be undone.
type Undo struct {
	Proposal string `json:"proposal,omitempty" doc:"The latest proposal to undo it, if there is one."`
}

// Reversal is the write that would undo an item.
type Reversal struct {
	Capability string
	Input      json.RawMessage
	// Left is a keyed digest of the record as the item left it, or empty if that could not be read.
	Left string
}

// Amend stores an item that has not moved, and whose decision rests on nothing that has changed.
func (s Store) Amend(ctx context.Context, tx *db.Tx, item Item) error {
	amended, err := tx.Exec(ctx, `UPDATE items SET content = $1 WHERE id = $2 AND state = $3 AND revision = $4`,
		s.seal(item), item.ID, item.State, item.Revision)
	if err == nil && amended == 0 {
		return ErrMoved
	}
	return err
}
