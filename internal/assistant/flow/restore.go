package flow

import (
	"context"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/gate"
)

// EndForRestore stops every run that has not ended. The gate must have ended their items first.
func (r *Runner) EndForRestore(ctx context.Context, tx *audit.Tx) error {
	for _, member := range r.config.Members.Members() {
		if err := r.endRunsOf(ctx, tx, member.ID, gate.Restored()); err != nil {
			return err
		}
	}
	return nil
}
