package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/countersign/countersign/adapter"
)

const (
	eventStream = "text/event-stream"
	// defaultRetry and minRetry are the wait before a stream is taken up again.
	defaultRetry, minRetry = time.Second, 100 * time.Millisecond
)

// stream is the events that answer one request, over however many connections.
type stream struct {
	lastEvent string
	retry     time.Duration
	// left is how much more may be read.
	left io.LimitedReader
}

// follow reads events until the answer comes. A server may end the stream before
// that. It is then taken up with a GET, which repeats no request.
func (c *client) follow(ctx context.Context, p peer, response *http.Response, id []byte) (message, error) {
	s := &stream{retry: defaultRetry, left: io.LimitedReader{N: adapter.MaxReplyBytes}}
	for {
		for data := range s.events(response.Body) {
			if m := decode(data, p); m.Method == "" && bytes.Equal(m.ID, id) {
				response.Body.Close()
				return m, nil
			} else if m.Method != "" && m.ID != nil {
				_ = c.tell(ctx, p, answerTo(m)) // if that fails, so will the server's wait
			}
		}
		response.Body.Close()
		if s.left.N <= 0 {
			return message{}, &adapter.Error{Message: "the MCP server's answer is larger than " + strconv.Itoa(adapter.MaxReplyBytes>>20) + " MiB"}
		}
		broken := &adapter.Error{Message: "the MCP server's answer broke off or did not end in time"}
		if s.lastEvent == "" || p.revision == stateless {
			return message{}, broken
		}
		select {
		case <-ctx.Done():
			return message{}, broken
		case <-time.After(max(s.retry, minRetry)):
		}
		// Whatever goes wrong here proves nothing about the request.
		if response, broken.Cause = c.send(ctx, p, http.MethodGet, nil, http.Header{"Last-Event-Id": {s.lastEvent}}, false); broken.Cause != nil {
			return message{}, broken
		} else if response.StatusCode != http.StatusOK {
			response.Body.Close()
			return message{}, broken
		}
	}
}

// answerTo declines all that a server can ask but a ping: no model, no files and no member are on offer.
func answerTo(m message) message {
	if m.Method == "ping" {
		return message{ID: m.ID, Result: json.RawMessage(`{}`)}
	}
	return message{ID: m.ID, Error: &rpcError{Code: codeNoMethod, Message: "Countersign only calls tools"}}
}

// events yields each event's data. The SSE library's reader hides the retry field.
func (s *stream) events(body io.Reader) func(yield func([]byte) bool) {
	return func(yield func([]byte) bool) {
		s.left.R = body
		lines := bufio.NewScanner(&s.left)
		lines.Buffer(nil, adapter.MaxReplyBytes)
		data, id := []byte(nil), s.lastEvent
		for lines.Scan() {
			name, value, _ := bytes.Cut(lines.Bytes(), []byte(":"))
			switch value = bytes.TrimPrefix(value, []byte(" ")); {
			case len(lines.Bytes()) == 0:
				if s.lastEvent = id; !yield(data) {
					return
				}
				data = nil
			case string(name) == "data":
				data = append(append(data, value...), '\n')
			case string(name) == "id":
				id = string(value)
			case string(name) == "retry":
				if wait, err := time.ParseDuration(string(value) + "ms"); err == nil {
					s.retry = wait
				}
			}
		}
	}
}
