package identity

import (
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/countersign/countersign/internal/fault"
)

// A login gets five wrong passwords and then one a minute. An address gets far
// more, because a whole office may share it.
const (
	loginFailures   = 5
	loginRefill     = time.Minute
	addressFailures = 200
	addressRefill   = time.Second
	maxThrottled    = 100_000
)

// ErrThrottled means that there were too many wrong passwords.
var ErrThrottled = fault.Define("sign_in_throttled", http.StatusTooManyRequests)

type throttle struct {
	allowances *lru.Cache[string, *allowance]
}

type allowance struct {
	sync.Mutex
	failures *rate.Limiter
	// recording lets the refusals of one minute share an audit entry.
	recording rate.Sometimes
}

func newThrottle() *throttle {
	allowances, _ := lru.New[string, *allowance](maxThrottled) // fails only for a size below 1
	return &throttle{allowances}
}

func (t *throttle) allowance(key string, failures int, refill time.Duration) *allowance {
	fresh := &allowance{failures: rate.NewLimiter(rate.Every(refill), failures), recording: rate.Sometimes{Interval: time.Minute}}
	if known, ok, _ := t.allowances.PeekOrAdd(key, fresh); ok {
		return known
	}
	return fresh
}

// try runs check unless the login or the address has failed too often. Checks of
// one login run one at a time, so that parallel guesses gain nothing.
func (t *throttle) try(login, address string, check func() bool, record func(refusal *fault.Error) error) (bool, error) {
	byAddress := t.allowance("address "+address, addressFailures, addressRefill)
	if err := byAddress.refusal(record); err != nil {
		return false, err
	}
	byLogin := t.allowance("login "+login, loginFailures, loginRefill)
	byLogin.Lock()
	defer byLogin.Unlock()
	if err := byLogin.refusal(record); err != nil {
		return false, err
	}
	if check() {
		return true, nil
	}
	byLogin.failures.Allow()
	byAddress.failures.Allow()
	return false, nil
}

func (a *allowance) refusal(record func(*fault.Error) error) (err error) {
	lacking := 1 - a.failures.Tokens()
	if lacking <= 0 {
		return nil
	}
	seconds := strconv.Itoa(int(math.Ceil(lacking / float64(a.failures.Limit()))))
	refusal := ErrThrottled.New("too many wrong passwords; try again in %s seconds", seconds).With("retryAfter", seconds)
	err = refusal
	a.recording.Do(func() { err = record(refusal) })
	return err
}
