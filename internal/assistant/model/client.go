package model

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/telemetry"
)

const (
	maxEventBytes = 4 << 20
	// maxStreamBytes is far above the longest reply, at a few hundred bytes of framing for each token.
	maxStreamBytes = 64 << 20
	maxErrorBytes  = 16 << 10
	// maxReplyTime ends a stream that trickles for ever.
	maxReplyTime  = time.Hour
	maxRetryAfter = 20 * time.Second
	// drainTime is how long the end of a body is waited for, so that its connection can be used again.
	drainTime = 50 * time.Millisecond
)

// protocol is one way of talking to models.
type protocol interface {
	// path returns the endpoint below a base path, which may already be it.
	path(base string) string
	authorise(header http.Header, key string)
	encode(m *Model, request Request) any
	// take adds the data of one event to a reply.
	take(reply *assembly, data []byte) error
}

// Ask streams a reply, giving its text to onText as it comes. A request that
// fails before any text is sent again after a pause, and then to the fallback
// model; build makes the request for whichever is asked.
//
// With an error, the reply holds the text so far and the tokens spent, and never a call.
func (s *Store) Ask(ctx context.Context, first *Model, build func(*Model) (Request, error), onText func(string)) (Reply, error) {
	reply, err := s.persist(ctx, first, build, onText)
	fallback := s.Model(first.Fallback)
	if err == nil || reply.Text != "" || ctx.Err() != nil || fallback == nil {
		return reply, err
	}
	failed, firstFault := reply, err
	reply, err = s.persist(ctx, fallback, build, onText)
	reply.FirstFault = firstFault
	reply.addSpending(failed)
	return reply, err
}

func (s *Store) persist(ctx context.Context, m *Model, build func(*Model) (Request, error), onText func(string)) (Reply, error) {
	request, err := build(m)
	if err != nil {
		return Reply{}, err
	}
	var earlier Reply
	for attempt := 0; ; attempt++ {
		reply, err := s.stream(ctx, m, request, onText)
		reply.addSpending(earlier)
		earlier = reply
		failed, ok := errors.AsType[*failure](err)
		if !ok {
			return reply, err
		}
		if !failed.passing || reply.Text != "" || attempt == len(s.Backoff) || failed.retryAfter > maxRetryAfter {
			return reply, failed.discreet().public(m)
		}
		pause := max(s.Backoff[attempt], failed.retryAfter)
		select {
		case <-time.After(pause + rand.N(pause/4+1)): //nolint:gosec // only spreads the retries
		case <-ctx.Done():
			return reply, context.Cause(ctx)
		}
	}
}

// stream asks once. Its error is a *failure, or else the reason why ctx ended.
func (s *Store) stream(ctx context.Context, m *Model, request Request, onText func(string)) (Reply, error) {
	silent := &failure{code: ErrTimeout, said: "nothing came for " + m.timeout().String()}
	limited, release := context.WithTimeoutCause(ctx, maxReplyTime, &failure{code: ErrTimeout, said: "the reply took more than " + maxReplyTime.String()})
	defer release()
	watched, cancel := context.WithCancelCause(limited)
	defer cancel(nil)
	watchdog := time.AfterFunc(m.timeout(), func() { cancel(silent) })
	defer watchdog.Stop()

	watched, timing := telemetry.ModelRequest.Start(watched, m.Code)
	assembled, spent := &assembly{onText: onText}, Spent{At: db.At(time.Now()), Model: m.Code}
	err := s.post(watched, m, request, func(body io.Reader) error {
		err := assembled.read(m.protocol, body, func() { watchdog.Reset(m.timeout()) })
		if err == nil {
			watchdog.Reset(drainTime)
			_, _ = io.Copy(io.Discard, body) // the reply is whole already
		}
		return err
	})
	if err != nil && watched.Err() != nil {
		err = context.Cause(watched)
	}
	reply := assembled.reply()
	reply.Author, reply.Model = m.author(), m.Code
	// A request that was stopped before any output has cost its input all the same.
	if assembled.events > 0 || ctx.Err() != nil {
		spent.InputTokens = cmp.Or(max(assembled.inputTokens, 0), request.Tokens())
		spent.OutputTokens = cmp.Or(max(assembled.outputTokens, 0), reply.Message.Tokens())
	}
	reply.Tokens, reply.Requests = spent.InputTokens+spent.OutputTokens, []Spent{spent.ended(m.Price)}
	if err = cmp.Or(err, assembled.check(reply)); err != nil {
		reply.Calls = nil
	}
	timing.End(outcomeOf(err))
	telemetry.CountTokens(m.Code, spent.InputTokens, spent.OutputTokens)
	return reply, err
}

func outcomeOf(err error) string {
	if failed, ok := errors.AsType[*failure](err); ok {
		return failed.code.Error()
	} else if err != nil {
		return "stopped"
	}
	return telemetry.OK
}

func (s *Store) post(ctx context.Context, m *Model, request Request, read func(io.Reader) error) error {
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, m.endpoint.String(), bytes.NewReader(exact.Encode(m.protocol.encode(m, request))))
	if err != nil {
		return err
	}
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("Accept", "text/event-stream")
	m.protocol.authorise(post.Header, m.key)
	response, err := s.client.Do(post)
	if err != nil {
		return &failure{code: ErrUnreachable, said: err.Error(), passing: true}
	}
	defer response.Body.Close()
	// Some servers label a stream as plain text or as JSON, so the body decides.
	var head streamHead
	body := io.TeeReader(io.LimitReader(response.Body, maxStreamBytes), &head)
	if response.StatusCode != http.StatusOK {
		_, _ = io.CopyN(io.Discard, body, maxErrorBytes) // the status says enough without it
		failed := refusal(response.StatusCode, head.Bytes())
		if seconds, err := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32); err == nil {
			failed.retryAfter = time.Duration(seconds) * time.Second
		}
		return failed
	}
	if err = read(body); errors.Is(err, errNoEvents) {
		return notAStream(head.Bytes())
	}
	return err
}

// streamHead keeps the start of a body, until that has shown itself to be a stream.
type streamHead struct {
	bytes.Buffer
	streams bool
}

func (h *streamHead) Write(data []byte) (int, error) {
	if !h.streams {
		h.Buffer.Write(data[:min(len(data), maxErrorBytes-h.Len())])
		h.streams = bytes.HasPrefix(data, []byte("data:")) || bytes.Contains(data, []byte("\ndata:"))
	}
	return len(data), nil
}

var errNoEvents = errors.New("the body holds no events")

// read assembles a stream. Comments and pings are no sign of progress, so they do not call alive.
func (a *assembly) read(p protocol, body io.Reader, alive func()) error {
	// Not every server ends its last event.
	for event, err := range sse.Read(io.MultiReader(body, strings.NewReader("\n\n")), &sse.ReadConfig{MaxEventSize: maxEventBytes}) {
		if err != nil && a.ended {
			break // only the count of tokens is lost
		} else if err != nil {
			return &failure{code: ErrBrokenStream, said: err.Error(), passing: true}
		}
		if event.Type == "ping" || strings.TrimSpace(event.Data) == "" {
			continue
		}
		alive()
		a.events++
		if err := p.take(a, []byte(event.Data)); err != nil {
			return err
		}
		if a.size > maxReplyBytes || len(a.calls) > maxReplyCalls {
			return &failure{code: ErrOutputLimit, said: "the reply is larger than Countersign accepts"}
		}
		if a.closed {
			break
		}
	}
	if a.events == 0 {
		return errNoEvents
	}
	return nil
}
