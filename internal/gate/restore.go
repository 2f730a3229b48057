package gate

import (
	"context"
	"net/http"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/rule"
)

// ErrRestored is why what was open in a backup has ended.
var ErrRestored = fault.Define("restored", http.StatusConflict)

// Restored returns the reason for ending something that may have run since the backup was made.
func Restored() *fault.Error {
	return ErrRestored.New("Countersign was restored from a backup, and this may have run since; check in the business system before doing it again")
}

// EndForRestore stops all writes, revokes every rule and expires what waits. The
// transaction must come from [audit.Log.Configure]. What was executing is for [Gate.Recover].
func (g *Gate) EndForRestore(ctx context.Context, tx *audit.Tx) error {
	for _, member := range g.members.Members() {
		if _, err := g.revokeRules(ctx, tx, rule.Filter{MemberID: member.ID}); err != nil {
			return err
		}
		items, err := g.proposals.OpenOf(ctx, tx.Tx, member.ID)
		if err != nil {
			return err
		}
		err = g.moveAll(ctx, tx, "item.expire", items, func(item proposal.Item) *proposal.Item { return ended(item, proposal.Expired, Restored()) })
		if err != nil {
			return err
		}
	}
	return g.catalog.Edit(ctx, tx, func(e *catalog.Editor) error {
		settings := e.Settings()
		settings.WritesStopped = true
		return e.SetSettings(settings)
	})
}
