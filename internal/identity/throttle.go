package identity

import (
	"context"
	"errors"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/secret"
)

// A login gets five wrong passwords and then one a minute. An address gets far
// more, because a whole office may share it.
const (
	loginFailures   = 5
	loginRefill     = time.Minute
	addressFailures = 200
	addressRefill   = time.Second
	maxGuessers     = 100_000
)

// ErrThrottled means that there were too many wrong passwords.
var ErrThrottled = fault.Define("sign_in_throttled", http.StatusTooManyRequests)

// throttle counts failures in the database, so that neither another node nor a restart gives a guesser more.
type throttle struct {
	db       *db.DB
	keys     *secret.Keys
	guessers *lru.Cache[string, *guesser]
}

// guesser is a login or an address.
type guesser struct {
	sync.Mutex
	db.Allowance
	// recording lets the refusals of one minute share an audit entry.
	recording rate.Sometimes
}

func newThrottle(database *db.DB, keys *secret.Keys) *throttle {
	guessers, _ := lru.New[string, *guesser](maxGuessers) // fails only for a size below 1
	return &throttle{database, keys, guessers}
}

func (t *throttle) guesser(kind, name string, failures int, refill time.Duration) *guesser {
	name = t.keys.Digest("guesser", kind, name) // a login is often a password typed into the wrong field
	fresh := &guesser{Name: name, Size: failures, Refill: refill, recording: rate.Sometimes{Interval: time.Minute}}
	if known, ok, _ := t.guessers.PeekOrAdd(name, fresh); ok {
		return known
	}
	return fresh
}

// try runs check unless the login or the address has failed too often. Each try
// counts as a failure until it has passed, so that parallel guesses gain nothing.
func (t *throttle) try(login, address string, check func() bool, record func(refusal *fault.Error) error) (bool, error) {
	byAddress, byLogin := t.guesser("address", address, addressFailures, addressRefill), t.guesser("login", login, loginFailures, loginRefill)
	byLogin.Lock() // or right passwords, given together, would use up each other's tries
	defer byLogin.Unlock()
	spent, err := t.spend(1, byAddress, byLogin)
	if refusal, throttled := errors.AsType[*fault.Error](err); throttled {
		spent.recording.Do(func() { err = record(refusal) })
	}
	if err != nil || !check() {
		return false, err
	}
	_, err = t.spend(-1, byAddress, byLogin)
	return err == nil, err
}

// spend takes from all guessers or none, and returns the one that has nothing left. It takes no context: a guess counts even if its caller has left.
func (t *throttle) spend(count int, guessers ...*guesser) (spent *guesser, err error) {
	ctx := context.Background()
	err = t.db.Write(ctx, func(tx *db.Tx) error {
		for _, spent = range guessers {
			if wait, err := tx.Spend(ctx, spent.Allowance, count); err != nil {
				return err
			} else if wait > 0 {
				seconds := strconv.Itoa(int(math.Ceil(wait.Seconds())))
				return ErrThrottled.New("too many wrong passwords; try again in %s seconds", seconds).With("retryAfter", seconds)
			}
		}
		return nil
	})
	return spent, err
}
