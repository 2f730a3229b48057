package chat

import (
	"context"
	"strings"
	"sync"
	"time"
)

const (
	// maxHold is how long text waits for more. The first is not held back.
	maxHold = 60 * time.Millisecond
	// beat is the grid on which the waits end, so that conversations meet in one commit.
	beat = 8 * time.Millisecond
)

// chunker gathers streamed text into events, so that neither the database nor the screen works for each token.
type chunker struct {
	mu      sync.Mutex
	waiting strings.Builder

	// arrived has the time at which the text that waits began to.
	arrived chan time.Time
	closed  chan struct{}
	result  chan error
}

func (t *turn) newChunker(ctx context.Context) *chunker {
	c := &chunker{arrived: make(chan time.Time, 1), closed: make(chan struct{}), result: make(chan error, 1)}
	go func() { c.result <- c.run(func(text string) error { return t.addText(ctx, text) }) }()
	return c
}

func (c *chunker) add(piece string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting.Len() == 0 && piece != "" {
		select {
		case c.arrived <- time.Now():
		default: // only after a failure to store
		}
	}
	c.waiting.WriteString(piece)
}

func (c *chunker) take() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.waiting.Reset()
	return c.waiting.String()
}

func (c *chunker) run(store func(string) error) error {
	for first := true; ; first = false {
		select {
		case since := <-c.arrived:
			if !first {
				c.hold(since.Add(maxHold))
			}
		case <-c.closed:
		}
		text := c.take()
		if text == "" {
			return nil
		}
		if err := store(text); err != nil {
			return err
		}
	}
}

func (c *chunker) hold(until time.Time) {
	select {
	case <-time.After(time.Until(until) - time.Duration(until.UnixNano())%beat):
	case <-c.closed:
	}
}

// close returns once all text is stored.
func (c *chunker) close() error {
	close(c.closed)
	return <-c.result
}
