package chat

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// maxRecentBytes limits the events, by their stored size, that are held between turns.
const maxRecentBytes = 16 << 20

// recent holds the histories of the conversations that had a turn last, so that the next
// reads only what is new. Events never change, so one that is held can only be behind.
type recent struct {
	mu    sync.Mutex
	held  *simplelru.LRU[string, *history]
	bytes int
}

func newRecent() *recent {
	r := &recent{}
	r.held, _ = simplelru.NewLRU(math.MaxInt, func(_ string, h *history) { r.bytes -= h.bytes }) // fails only for a size below one
	return r
}

// take hands a conversation's history to one caller, or else an empty one.
func (r *recent) take(id string) *history {
	r.mu.Lock()
	defer r.mu.Unlock()
	if h, held := r.held.Peek(id); held {
		r.held.Remove(id)
		return h
	}
	return newHistory()
}

// keep takes back a history, which the caller must not use again.
func (r *recent) keep(id string, h *history) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.held.Remove(id); h.bytes == 0 || h.bytes > maxRecentBytes {
		return
	}
	r.held.Add(id, h)
	for r.bytes += h.bytes; r.bytes > maxRecentBytes; {
		r.held.RemoveOldest()
	}
}

// forget drops a conversation that was deleted or, for an empty id, all.
func (r *recent) forget(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.held.Remove(id); id == "" {
		r.held.Purge()
	}
}
