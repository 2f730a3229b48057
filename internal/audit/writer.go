package audit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

const (
	// maxBatch limits the callers that share one commit.
	maxBatch = 512
	// maxLinger is how long a commit may wait for callers who are on their way.
	maxLinger = time.Millisecond
)

var errClosed = errors.New("the audit log is closed")

// share is one caller's part of a commit: an entry, or the work that records some.
type share struct {
	links []link
	actor Actor
	work  func(*Tx) error
	// err is final once done is closed, or the writer has stopped.
	err  error
	done chan struct{}
}

// Append returns once the entry is durable. Concurrent appends share one commit.
// It takes no context because what has happened is recorded even if the caller has left.
func (l *Log) Append(entry Entry) error { return l.await(&share{links: []link{newLink(entry)}}) }

// WriteShared is [Log.Write] for short work that many do at once. It shares its commit as
// [Log.Append] does, and an error from fn takes back only what fn did.
func (l *Log) WriteShared(ctx context.Context, actor Actor, fn func(*Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return l.await(&share{actor: actor, work: fn})
}

// Expect says that a caller is on their way to the log, until done is called.
// A commit costs as much as ten entries, so it is worth waiting a moment for them.
func (l *Log) Expect() (done func()) {
	l.expected.Add(1)
	return func() { l.expected.Add(-1) }
}

func (l *Log) await(s *share) error {
	s.err, s.done = errClosed, make(chan struct{})
	select {
	case l.queue <- s:
	case <-l.stopped:
		return errClosed
	}
	select {
	case <-s.done:
	case <-l.stopped:
	}
	return s.err
}

// write commits whatever has queued while the last commit was being flushed.
func (l *Log) write(ctx context.Context) {
	defer close(l.stopped)
	var batch []*share
	for {
		select {
		case <-l.stop:
			return
		case first := <-l.queue:
			batch = l.company(append(batch[:0], first))
		}
		err := l.Write(ctx, Server, func(tx *Tx) error { return tx.gather(ctx, batch) })
		for _, s := range batch {
			if err != nil { // even a refusal may rest on what another share did
				s.err = err
			}
			close(s.done)
		}
	}
}

// company adds the shares that have queued. It waits for half of the expected callers, and
// no more, so that the others keep the processors busy while the commit is flushed.
func (l *Log) company(batch []*share) []*share {
	if wanted := min(int(l.expected.Load())/2, maxBatch); len(batch)+len(l.queue) < wanted {
		for patience := time.After(maxLinger); len(batch) < wanted; {
			select {
			case next := <-l.queue:
				batch = append(batch, next)
			case <-patience:
				wanted = 0
			}
		}
	}
	for range len(l.queue) {
		batch = append(batch, <-l.queue)
	}
	return batch
}

// gather does each share's work, and takes the entries of those that succeed.
func (tx *Tx) gather(ctx context.Context, batch []*share) error {
	for _, s := range batch {
		if s.err = nil; s.work != nil {
			if err := tx.Part(ctx, s.run); err != nil {
				return fmt.Errorf("%w, after %v", err, s.err) //nolint:errorlint // all shares get this error, and must not take its cause for their own
			}
		}
		tx.links = append(tx.links, s.links...)
	}
	return nil
}

func (s *share) run(part *db.Tx) (keep bool) {
	defer fault.Contain(&s.err)
	tx := &Tx{Tx: part, Actor: s.actor}
	if s.err = s.work(tx); s.err == nil {
		s.links = tx.links
	}
	return s.err == nil
}
