package gate

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

// rateShares is how many parts of a minute's calls a node draws them in, so that most calls write nothing.
const rateShares = 50

// ErrRate means that a member has made too many calls.
var ErrRate = fault.Define("rate_limited", http.StatusTooManyRequests)

// callRate is what this node has drawn of a member's allowance, which all nodes share.
type callRate struct {
	sync.Mutex
	perMinute, drawn int
	// until is when the drawn calls lapse or, if there are none, when to ask again.
	until time.Time
	// recorded is when a refusal was last put on record. Those of one minute share an entry.
	recorded time.Time
}

// begin spends one of the caller's calls, and returns the catalog to decide it by.
func (g *Gate) begin(ctx context.Context, caller identity.Caller, note callNote) (*catalog.Snapshot, error) {
	if err := g.db.Current(ctx, db.Lease); err != nil {
		return nil, err
	}
	snapshot := g.catalog.Now()
	return snapshot, g.spendRate(ctx, caller, note, snapshot.Settings.Limits.CallsPerMinute)
}

func (g *Gate) spendRate(ctx context.Context, caller identity.Caller, note callNote, perMinute int) error {
	if perMinute == 0 {
		return nil
	}
	stored, ok := g.rates.Load(caller.Member.ID)
	if !ok {
		stored, _ = g.rates.LoadOrStore(caller.Member.ID, &callRate{})
	}
	r := stored.(*callRate)
	r.Lock()
	defer r.Unlock()
	if r.perMinute != perMinute || time.Now().After(r.until) {
		if err := r.draw(ctx, g.db, caller.Member.ID, perMinute); err != nil {
			return err
		}
	}
	if r.drawn > 0 {
		if r.drawn--; r.drawn == 0 {
			r.until = time.Time{}
		}
		return nil
	}
	refusal := ErrRate.New("more than %d calls in a minute (callsPerMinute); wait a moment", perMinute).
		With("retryAfter", strconv.Itoa(int(math.Ceil(60/float64(perMinute)))))
	if time.Since(r.recorded) < time.Minute {
		return refusal
	}
	r.recorded, note.Problem = time.Now(), refusal.Message
	return g.log.Refuse(caller.Actor(), audit.Entry{Action: "capability.call", Detail: note}, refusal)
}

// draw takes a share of the allowance or, near its end, one call.
func (r *callRate) draw(ctx context.Context, database *db.DB, memberID string, perMinute int) error {
	allowance := db.Allowance{Name: fmt.Sprint("calls ", memberID, " ", perMinute), Size: perMinute, Refill: time.Minute / time.Duration(perMinute)}
	return database.Write(ctx, func(tx *db.Tx) error {
		count := max(perMinute/rateShares, 1)
		wait, err := tx.Spend(ctx, allowance, count)
		if err == nil && wait > 0 && count > 1 {
			count = 1
			wait, err = tx.Spend(ctx, allowance, count)
		}
		tx.OnCommit(func() {
			if r.perMinute, r.drawn, r.until = perMinute, count, time.Now().Add(time.Minute); wait > 0 {
				r.drawn, r.until = 0, time.Now().Add(wait)
			}
		})
		return err
	})
}
