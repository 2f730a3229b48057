// Package modeltest is a scripted model server for tests. It speaks the OpenAI
// and the Anthropic protocol, by the path that it is asked at.
package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/exact"
)

// Reply is one scripted answer.
type Reply struct {
	Text, Reasoning string
	// Signature goes with the reasoning for Anthropic, and with each call, as Gemini's does, for OpenAI.
	Signature string
	Calls     []Call
	// Hold, if set, is waited for after the text. A client that leaves ends the wait.
	Hold <-chan struct{}
	// Cut ends the stream without saying that the reply is whole.
	Cut bool
	// Finish replaces the usual finish reason.
	Finish string
	// Tokens is reported as the request's length; the reply's is 1.
	Tokens int
	// Status, if set, is sent with Body instead of a stream.
	Status int
	Body   string
	// From, if set, makes the reply from the request.
	From func(Request) Reply
}

// Call is a scripted tool call. Its arguments need not be JSON.
type Call struct{ Name, Arguments string }

// Say returns a reply of text.
func Say(text string) Reply { return Reply{Text: text} }

// Use returns a reply that calls one tool.
func Use(name, arguments string) Reply { return Reply{Calls: []Call{{name, arguments}}} }

// Request is one that the server received.
type Request struct {
	Path, Body string
	Header     http.Header
}

// Tools lists the names of the tools that were offered.
func (r Request) Tools() (names []string) {
	var body struct {
		Tools []struct {
			Name     string
			Function struct{ Name string }
		}
	}
	_ = json.Unmarshal([]byte(r.Body), &body) // a broken body offers none
	for _, tool := range body.Tools {
		names = append(names, tool.Name+tool.Function.Name)
	}
	return names
}

// Message is a message of an OpenAI request.
type Message struct{ Role, Content string }

// Messages lists the messages of an OpenAI request.
func (r Request) Messages() []Message {
	var body struct{ Messages []Message }
	_ = json.Unmarshal([]byte(r.Body), &body) // a broken body has none
	return body.Messages
}

// Last returns the content of an OpenAI request's last message.
func (r Request) Last() string {
	messages := r.Messages()
	return messages[len(messages)-1].Content
}

// Server answers each request with the next reply of its script.
type Server struct {
	// URL is the base address, which ends in /v1.
	URL string

	t        testing.TB
	mu       sync.Mutex
	script   []Reply
	requests []Request
}

// New starts a server on loopback, until the test ends.
func New(t testing.TB, script ...Reply) *Server {
	t.Helper()
	s := &Server{t: t, script: script}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/chat/completions", s.answer)
	routes.HandleFunc("POST /v1/messages", s.answer)
	server := httptest.NewServer(routes)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL + "/v1"
	return s
}

// Spec describes a model on this server.
func (s *Server) Spec(protocol string) model.Spec {
	return model.Spec{Protocol: protocol, BaseURL: s.URL, Model: "scripted"}
}

// Script adds replies. A request beyond the script fails the test.
func (s *Server) Script(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, replies...)
}

// Requests returns all that was received.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest request.
func (s *Server) Last() Request {
	requests := s.Requests()
	return requests[len(requests)-1]
}

func (s *Server) next(request Request) (reply Reply, number int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	if len(s.script) == 0 {
		s.t.Errorf("the model was asked beyond its script: %.2000s", request.Body)
		return Reply{Status: http.StatusBadRequest}, 0
	}
	reply, s.script = s.script[0], s.script[1:]
	return reply, len(s.requests)
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request := Request{r.URL.Path, string(body), r.Header}
	reply, number := s.next(request)
	if reply.From != nil {
		reply = reply.From(request)
	}
	if reply.Status != 0 {
		w.WriteHeader(reply.Status)
		_, _ = io.WriteString(w, reply.Body)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	stream := stream{w: w, r: r, reply: reply, number: number}
	if strings.HasSuffix(r.URL.Path, "/messages") {
		stream.anthropic()
	} else {
		stream.openAI()
	}
}

type object = map[string]any

type stream struct {
	w      http.ResponseWriter
	r      *http.Request
	reply  Reply
	number int
}

func (s stream) send(data object) {
	if name, ok := data["type"]; ok {
		fmt.Fprintf(s.w, "event: %s\n", name)
	}
	fmt.Fprintf(s.w, "data: %s\n\n", exact.Encode(data))
	_ = http.NewResponseController(s.w).Flush()
}

func (s stream) hold() {
	if s.reply.Hold != nil {
		select {
		case <-s.reply.Hold:
		case <-s.r.Context().Done():
		}
	}
}

func (s stream) finish(plain, withCalls string) string {
	switch {
	case s.reply.Finish != "":
		return s.reply.Finish
	case s.reply.Calls != nil:
		return withCalls
	}
	return plain
}

// pieces splits a text as tokens would.
func pieces(text string) (all []string) {
	for piece := range slices.Chunk([]rune(text), 3) {
		all = append(all, string(piece))
	}
	return all
}

func (s stream) openAI() {
	delta := func(delta object) { s.send(object{"choices": []object{{"delta": delta}}}) }
	delta(object{"role": "assistant"})
	for _, piece := range pieces(s.reply.Reasoning) {
		delta(object{"reasoning_content": piece})
	}
	for _, piece := range pieces(s.reply.Text) {
		delta(object{"content": piece})
	}
	s.hold()
	for i, call := range s.reply.Calls {
		start := object{"index": i, "id": fmt.Sprintf("call.%d:%d", s.number, i), "function": object{"name": call.Name}}
		if s.reply.Signature != "" {
			start["extra_content"] = object{"google": object{"thought_signature": s.reply.Signature}}
		}
		delta(object{"tool_calls": []object{start}})
		for _, piece := range pieces(call.Arguments) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	if !s.reply.Cut {
		s.send(object{"choices": []object{{"finish_reason": s.finish("stop", "tool_calls")}}})
		s.send(object{"usage": object{"prompt_tokens": s.reply.Tokens, "completion_tokens": 1}})
		fmt.Fprint(s.w, "data: [DONE]\n\n")
	}
}

func (s stream) anthropic() {
	index := -1
	delta := func(kind, field, text string) {
		for _, piece := range pieces(text) {
			s.send(object{"type": "content_block_delta", "index": index, "delta": object{"type": kind, field: piece}})
		}
	}
	start := func(block object) {
		index++
		s.send(object{"type": "content_block_start", "index": index, "content_block": block})
	}
	s.send(object{"type": "message_start", "message": object{"usage": object{"input_tokens": s.reply.Tokens}}})
	if s.reply.Reasoning != "" {
		start(object{"type": "thinking", "thinking": ""})
		delta("thinking_delta", "thinking", s.reply.Reasoning)
		delta("signature_delta", "signature", s.reply.Signature)
	}
	start(object{"type": "text", "text": ""})
	delta("text_delta", "text", s.reply.Text)
	s.hold()
	for i, call := range s.reply.Calls {
		start(object{"type": "tool_use", "id": fmt.Sprintf("toolu_%d_%d", s.number, i), "name": call.Name, "input": object{}})
		delta("input_json_delta", "partial_json", call.Arguments)
	}
	if !s.reply.Cut {
		s.send(object{"type": "message_delta", "delta": object{"stop_reason": s.finish("end_turn", "tool_use")}, "usage": object{"output_tokens": 1}})
		s.send(object{"type": "message_stop"})
	}
}
