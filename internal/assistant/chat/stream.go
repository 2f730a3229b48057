package chat

import (
	"context"
	"errors"
	"time"

	"github.com/countersign/countersign/internal/identity"
)

const (
	batchSize = 200
	// heartbeat is well within the minute after which proxies close an idle connection.
	heartbeat = 20 * time.Second
)

// bell wakes the streams of one conversation, so that none of them polls.
type bell struct {
	// rung is closed, and replaced, whenever something has been committed.
	rung      chan struct{}
	deleted   chan struct{}
	listeners int
}

func (s *store) listen(id string) (b *bell, leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b = s.bells[id]; b == nil {
		b = &bell{rung: make(chan struct{}), deleted: make(chan struct{})}
		s.bells[id] = b
	}
	b.listeners++
	return b, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if b.listeners--; b.listeners == 0 && s.bells[id] == b {
			delete(s.bells, id)
		}
	}
}

func (s *store) next(b *bell) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return b.rung
}

func (s *store) ring(id string, deleted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch b := s.bells[id]; {
	case id == "": // signals were missed
		for _, b := range s.bells {
			b.ring()
		}
	case b == nil:
	case deleted:
		close(b.deleted)
		delete(s.bells, id)
	default:
		b.ring()
	}
}

func (b *bell) ring() {
	close(b.rung)
	b.rung = make(chan struct{})
}

// Follow gives send the events after a number, and then each as it is committed.
// It calls send without events at first, if there are none, and as a heartbeat.
// It returns when ctx or the caller's pass ends, the conversation is deleted or
// the assistant closes.
func (a *Assistant) Follow(ctx context.Context, caller identity.Caller, id string, after int64, send func([]Event) error) error {
	bell, leave := a.store.listen(id)
	defer leave()
	if _, err := a.Conversation(ctx, caller, id); err != nil {
		return err
	}
	ctx, release, err := a.config.Members.WhileValid(ctx, caller)
	if err != nil {
		return err
	}
	defer release()
	for {
		rung := a.store.next(bell) // before reading, so that nothing falls in between
		entries, err := a.store.entries(ctx, id, after, "", batchSize)
		events := make([]Event, len(entries))
		for i, e := range entries {
			events[i], after = e.Event, e.Seq
		}
		if err == nil {
			err = send(events)
		}
		if err == nil && len(entries) < batchSize {
			err = a.idle(ctx, rung, bell.deleted)
		}
		if errors.Is(err, errStreamOver) || ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
	}
}

var errStreamOver = errors.New("the stream is over")

// idle waits for something to read. It also returns for a heartbeat, which finds what a lost signal did not announce.
func (a *Assistant) idle(ctx context.Context, rung, deleted <-chan struct{}) error {
	select {
	case <-rung:
		return nil
	case <-time.After(heartbeat):
		return nil
	case <-ctx.Done():
	case <-deleted:
	case <-a.closing:
	}
	return errStreamOver
}
