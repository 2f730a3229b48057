package identity

import (
	"context"

	"github.com/countersign/countersign/internal/audit"
)

// EndForRestore ends every sign-in, token, OAuth grant and one-time link: any may have been revoked since the backup was made.
func (d *Directory) EndForRestore(ctx context.Context, tx *audit.Tx) error {
	return d.revoke(ctx, tx, `TRUE`)
}
