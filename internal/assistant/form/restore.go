package form

import (
	"context"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/gate"
)

// EndForRestore cancels every open form that has an operation, since it may have been
// submitted after the backup was made. One that only speaks to the assistant keeps its draft.
func (e *Engine) EndForRestore(ctx context.Context, tx *audit.Tx) error {
	open, err := db.List(ctx, tx, db.Text, `SELECT id FROM forms WHERE status NOT IN ($1, $2)`, Completed, Cancelled)
	if err != nil {
		return err
	}
	for _, id := range open {
		in, err := e.store.get(ctx, tx, id)
		if err == nil && in.operates() {
			in.Status, in.Waiting, in.Problem = Cancelled, nil, gate.Restored()
			err = e.store.put(ctx, tx.Tx, in)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (in *instance) operates() bool {
	for step := range in.Template.Steps {
		if action := in.Template.ActionOf(step); action != nil && action.Operation != "" {
			return true
		}
	}
	return false
}
