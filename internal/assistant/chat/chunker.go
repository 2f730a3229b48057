package chat

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/countersign/countersign/internal/db"
)

// chunkInterval is the least time between two text events. The first is not held back.
const chunkInterval = 80 * time.Millisecond

// chunker gathers streamed text into events, so that neither the database nor the screen works for each token.
type chunker struct {
	mu      sync.Mutex
	waiting strings.Builder

	arrived, closed chan struct{}
	result          chan error
}

func (t *turn) newChunker(ctx context.Context) *chunker {
	c := &chunker{arrived: make(chan struct{}, 1), closed: make(chan struct{}), result: make(chan error, 1)}
	go func() {
		c.result <- c.run(func(text string) error {
			return t.write(ctx, func(ctx context.Context, tx *db.Tx) error {
				return t.store.append(ctx, tx, t.conversation.ID, &entry{Event: Event{Type: TypeText, Turn: t.id, Text: text}})
			})
		})
	}()
	return c
}

func (c *chunker) add(piece string) {
	c.mu.Lock()
	c.waiting.WriteString(piece)
	c.mu.Unlock()
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}

func (c *chunker) run(store func(string) error) error {
	for last := false; !last; {
		select {
		case <-c.arrived:
		case <-c.closed:
			last = true
		}
		c.mu.Lock()
		text := c.waiting.String()
		c.waiting.Reset()
		c.mu.Unlock()
		if text == "" {
			continue
		}
		if err := store(text); err != nil {
			return err
		}
		select {
		case <-time.After(chunkInterval):
		case <-c.closed:
		}
	}
	return nil
}

// close returns once all text is stored.
func (c *chunker) close() error {
	close(c.closed)
	return <-c.result
}
