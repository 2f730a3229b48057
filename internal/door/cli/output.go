package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/mattn/go-isatty"

	"github.com/countersign/countersign/internal/exact"
)

// printable keeps what an imported document says from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func cell(text string) string { return strings.Join(strings.Fields(printable(text)), " ") }

func (r remote) printf(format string, args ...any) {
	fmt.Fprint(r.out, printable(fmt.Sprintf(format, args...)))
}

// show prints a result as it is with --json, and else has words say it.
func show[T any](r remote, result any, words func(T)) error {
	var decoded T
	text := exact.Encode(result)
	if r.asJSON {
		_, err := fmt.Fprintf(r.out, "%s\n", text)
		return err
	}
	err := json.Unmarshal(text, &decoded)
	if err == nil {
		words(decoded)
	}
	return err
}

// table prints one of the server's lists. The last column is for names, whose width in a terminal is unknown.
func table[T any](ctx context.Context, r remote, path string, query url.Values, heading string, row func(T) []string) error {
	items, err := list[json.RawMessage](ctx, r, path, query)
	if err != nil {
		return err
	}
	return show(r, items, func(items []T) {
		columns := tabwriter.NewWriter(r.out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(columns, strings.ReplaceAll(heading, " ", "\t"))
		for _, item := range items {
			cells := row(item)
			for i := range cells {
				cells[i] = cell(cells[i])
			}
			fmt.Fprintln(columns, strings.Join(cells, "\t"))
		}
		_ = columns.Flush()
	})
}

// counter is a writer that only counts.
type counter struct{ atomic.Int64 }

func (c *counter) Write(data []byte) (int, error) {
	c.Add(int64(len(data)))
	return len(data), nil
}

// progress says how a request is getting on, once it has taken long enough to wonder.
type progress struct {
	sent, received counter
	stop           func()
}

const (
	// terminalPace redraws one line. logPace adds a line each time, so it is slower.
	terminalPace = 500 * time.Millisecond
	logPace      = 5 * time.Second
)

func watch(out io.Writer, toSend int) *progress {
	pace, format, last := logPace, "%s\n", ""
	if file, ok := out.(*os.File); ok && isatty.IsTerminal(file.Fd()) {
		pace, format, last = terminalPace, "\r%s\x1b[K", "\r\x1b[K"
	}
	var watching sync.WaitGroup
	done, began, ticks := make(chan struct{}), time.Now(), time.Tick(pace)
	p := &progress{stop: func() { close(done); watching.Wait() }}
	watching.Go(func() {
		for ending := ""; ; ending = last {
			select {
			case <-ticks:
				fmt.Fprintf(out, format, p.words(int64(toSend))+", "+time.Since(began).Truncate(time.Second).String())
			case <-done:
				fmt.Fprint(out, ending)
				return
			}
		}
	})
	return p
}

func (p *progress) words(toSend int64) string {
	switch sent, received := p.sent.Load(), p.received.Load(); {
	case received > 0:
		return fmt.Sprintf("Received %d KiB", received>>10)
	case sent < toSend:
		return fmt.Sprintf("Sent %d of %d KiB", sent>>10, toSend>>10)
	default:
		return "Waiting for the server"
	}
}
