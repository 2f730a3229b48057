// Package traffic keeps Countersign from overloading a business system: it caps
// the calls that are under way, and pauses them while the system is down.
package traffic

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// Threshold is how many calls in a row must find the system down to pause it.
	Threshold = 5
	// Pause is how long calls are refused before one is let through to try.
	Pause = 15 * time.Second
	// MaxWait is how long a call waits for its turn.
	MaxWait = 10 * time.Second
)

// The reasons why a call was not let through.
var (
	ErrBusy   = errors.New("the business system has as many calls as it is allowed; try again shortly")
	ErrPaused = errors.New("the business system has stopped answering, so calls to it are paused; try again shortly")
)

// Guard is a concurrency cap and a circuit breaker.
type Guard struct {
	slots chan struct{}

	mu       sync.Mutex
	failures int
	nextTry  time.Time
}

// NewGuard returns a guard that lets limit calls through at a time.
func NewGuard(limit int) *Guard { return &Guard{slots: make(chan struct{}, limit)} }

// Enter waits for a call's turn. Unless it fails, pair it with [Guard.Leave].
func (g *Guard) Enter(ctx context.Context) error {
	if !g.admits() {
		return ErrPaused
	}
	select {
	case g.slots <- struct{}{}:
		return nil
	default: // most calls need no timer
	}
	select {
	case g.slots <- struct{}{}:
		return nil
	case <-time.After(MaxWait):
	case <-ctx.Done():
	}
	return ErrBusy
}

// Leave ends a call.
func (g *Guard) Leave() { <-g.slots }

// Report notes whether a call found the system down.
func (g *Guard) Report(down bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !down {
		g.failures = 0
	} else if g.failures++; g.failures >= Threshold {
		g.nextTry = time.Now().Add(Pause)
	}
}

// Paused reports whether the system was down when it was last tried.
func (g *Guard) Paused() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.failures >= Threshold
}

// Reachable reports whether the last call, if there was one, found the system up.
func (g *Guard) Reachable() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.failures == 0
}

func (g *Guard) admits() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.failures < Threshold {
		return true
	}
	now := time.Now()
	if now.Before(g.nextTry) {
		return false
	}
	g.nextTry = now.Add(Pause)
	return true
}
