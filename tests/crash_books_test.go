//go:build unix

package tests

import (
	"encoding/json"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/exact"
)

// fate is what the books do with a write.
type fate string

const (
	answered     fate = "answered"
	replyDropped fate = "reply dropped"
	brokeAfter   fate = "500 after writing"
	requestLost  fate = "request lost"
	turnedDown   fate = "refused"
)

func (f fate) tookEffect() bool { return f != requestLost && f != turnedDown }

// longestWrite is how long the books may keep a caller waiting.
const longestWrite = 200 * time.Millisecond

// arrival is one line of the books' own log.
type arrival struct {
	// Mark is the write's input, which no other write has. Key names its item and revision.
	Mark, Key string
	At        time.Time
	Fate      fate
	// CutBy is the number of the kill during which its caller vanished, or 0.
	CutBy int64
}

// books is a business system that logs each write as it arrives. It would carry out a second copy like the first.
type books struct {
	URL string
	// Closed makes every look-up inconclusive.
	Closed atomic.Bool

	seed  uint64
	kills *atomic.Int64

	mu       sync.Mutex
	log      []arrival
	fates    map[string]fate
	accounts map[string]object
}

func newBooks(t *testing.T, seed uint64, kills *atomic.Int64) *books {
	b := &books{seed: seed, kills: kills, fates: map[string]fate{}, accounts: map[string]object{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /accounts/{id}", b.account)
	routes.HandleFunc("GET /requests/{key}", b.lookUp)
	routes.HandleFunc("PATCH /accounts/{id}", b.write)
	routes.HandleFunc("POST /", b.write)
	web := httptest.NewServer(routes)
	t.Cleanup(web.Close)
	b.URL = web.URL
	return b
}

// Log returns every write that has arrived.
func (b *books) Log() []arrival {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.log)
}

func (b *books) account(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	answerJSON(w, with(object{"id": json.Number(r.PathValue("id")), "mark": "", "version": 0}, b.accounts[r.PathValue("id")]))
}

// lookUp knows nothing of a write that never arrived, which might yet.
func (b *books) lookUp(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	status := "notExecuted"
	if fate, arrived := b.fates[r.PathValue("key")]; !arrived || b.Closed.Load() {
		status = "unknown"
	} else if fate.tookEffect() {
		status = "succeeded"
	}
	answerJSON(w, object{"status": status, "result": object{}})
}

func (b *books) write(w http.ResponseWriter, r *http.Request) {
	var input struct{ Mark string }
	if err := json.NewDecoder(r.Body).Decode(&input); err != nil {
		panic(http.ErrAbortHandler) // its caller died in mid-sentence
	}
	dice := diceFor(b.seed, input.Mark)
	write := arrival{Mark: input.Mark, Key: r.Header.Get("Idempotency-Key"), At: time.Now(), Fate: answered}
	if mishaps, roll := []fate{replyDropped, replyDropped, brokeAfter, requestLost, turnedDown}, dice.IntN(25); roll < len(mishaps) {
		write.Fate = mishaps[roll]
	}
	line := b.enter(write, r)
	select {
	case <-time.After(someOf(dice, longestWrite)):
	case <-r.Context().Done():
		b.mu.Lock()
		defer b.mu.Unlock()
		b.log[line].CutBy = b.kills.Load()
		return
	}
	switch write.Fate {
	case answered:
		answerJSON(w, object{"id": line + 1})
	case brokeAfter:
		w.WriteHeader(http.StatusInternalServerError)
	case turnedDown:
		w.WriteHeader(http.StatusUnprocessableEntity)
	case replyDropped, requestLost:
		panic(http.ErrAbortHandler)
	}
}

func (b *books) enter(write arrival, r *http.Request) (line int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.log = append(b.log, write)
	b.fates[write.Key], b.fates[r.Header.Get("Countersign-Submission-Id")] = write.Fate, write.Fate
	if id := r.PathValue("id"); id != "" && write.Fate.tookEffect() {
		b.accounts[id] = object{"mark": write.Mark, "version": len(b.log)}
	}
	return len(b.log) - 1
}

func answerJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(exact.Encode(value)) // the caller may be dead
}

// diceFor gives each named thing its own sequence, so that a seed decides the same whatever the goroutines' order.
func diceFor(seed uint64, name string) *rand.Rand {
	digest := fnv.New64a()
	digest.Write([]byte(name))
	return rand.New(rand.NewPCG(seed, digest.Sum64()))
}

func someOf(dice *rand.Rand, longest time.Duration) time.Duration {
	return time.Duration(dice.Int64N(int64(longest)))
}
