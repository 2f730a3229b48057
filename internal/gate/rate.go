package gate

import (
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

// ErrRate means that a member has made too many calls.
var ErrRate = fault.Define("rate_limited", http.StatusTooManyRequests)

type callRate struct {
	sync.Mutex
	limiter *rate.Limiter
	// recorded is when a refusal was last put on record. Those of one minute share an entry.
	recorded time.Time
}

func (g *Gate) spendRate(caller identity.Caller, note callNote, perMinute int) error {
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
	if r.limiter == nil || r.limiter.Burst() != perMinute {
		r.limiter = rate.NewLimiter(rate.Limit(float64(perMinute)/60), perMinute)
	}
	if r.limiter.Allow() {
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
