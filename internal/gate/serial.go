package gate

import (
	"context"
	"errors"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/gate/proposal"
)

// recordPoll is how often an apply looks whether another node has finished with its record.
const recordPoll = 25 * time.Millisecond

// errOvertaken means that another node began a write to the record after this one had read it.
var errOvertaken = errors.New("another write to the record came in between")

// awaitRecord serialises applies to one record across nodes, without a lock that could
// be lost while a write is on its way. It waits until none is executing, and returns a
// check for the attempt's transaction, which fails if any has begun since.
func (g *Gate) awaitRecord(ctx context.Context, item proposal.Item) (unchanged func(*audit.Tx) error, err error) {
	key := item.Private.RecordKey
	if key == "" || !g.db.Shared() {
		return func(*audit.Tx) error { return nil }, nil
	}
	// An attempt that is executing has a deadline, at which the sweep ends it.
	before, err := g.proposals.Attempts(ctx, g.db, key)
	for ; err == nil && before.Executing > 0; before, err = g.proposals.Attempts(ctx, g.db, key) {
		time.Sleep(recordPoll)
	}
	return func(tx *audit.Tx) error {
		now, err := g.proposals.Attempts(ctx, tx, key)
		if err == nil && now != before {
			return errOvertaken
		}
		return err
	}, err
}
