package chat

import (
	"context"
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
	// next is rung, and replaced, whenever something has been committed.
	next      *peal
	deleted   chan struct{}
	listeners int
}

// peal is one ringing of a bell.
type peal struct {
	rung chan struct{}
	// events are those that this node has committed, and following is the next peal's rung. Both are set before rung is closed.
	events    []Event
	following chan struct{}
}

func (s *store) listen(id string) (b *bell, leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b = s.bells[id]; b == nil {
		b = &bell{next: &peal{rung: make(chan struct{})}, deleted: make(chan struct{})}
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

func (s *store) next(b *bell) *peal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return b.next
}

// ring wakes a conversation's streams, which read for themselves unless they are given the events. An empty id means that signals were missed.
func (s *store) ring(id string, events []Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.bells[id]; b != nil {
		b.ring(events)
	} else if id == "" {
		for _, b := range s.bells {
			b.ring(nil)
		}
	}
}

func (s *store) ringDeleted(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.bells[id]; b != nil {
		close(b.deleted)
		delete(s.bells, id)
	}
}

func (b *bell) ring(events []Event) {
	current := b.next
	b.next = &peal{rung: make(chan struct{})}
	current.events, current.following = events, b.next.rung
	close(current.rung)
}

// news returns the events that a peal brought if they come right after a number, and the bell has not rung since. next is the bell's next peal.
func (p *peal) news(next *peal, after int64) []Event {
	if p != nil && p.following == next.rung && len(p.events) > 0 && p.events[0].Seq == after+1 {
		return p.events
	}
	return nil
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
	quiet := time.NewTimer(heartbeat)
	defer quiet.Stop()
	for heard := (*peal)(nil); ; {
		next := a.store.next(bell) // before reading, so that nothing falls in between
		events := heard.news(next, after)
		if heard = nil; events == nil {
			events, err = a.store.events(ctx, id, after)
		}
		if len(events) > 0 {
			after = events[len(events)-1].Seq
		}
		if err == nil {
			err = send(events)
		}
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			return err
		case len(events) >= batchSize:
			continue
		}
		quiet.Reset(heartbeat)
		select {
		case <-next.rung:
			heard = next
		case <-quiet.C: // the heartbeat also finds what a lost signal did not announce
		case <-ctx.Done():
			return nil
		case <-bell.deleted:
			return nil
		case <-a.closing:
			return nil
		}
	}
}

func (s *store) events(ctx context.Context, id string, after int64) ([]Event, error) {
	entries, err := s.entries(ctx, id, after, "", batchSize)
	events := make([]Event, len(entries))
	for i, e := range entries {
		events[i] = e.Event
	}
	return events, err
}
