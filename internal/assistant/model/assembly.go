package model

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

const (
	maxReplyBytes = 2 << 20
	maxReplyCalls = 256

	// A server without a reasoning parser leaves the reasoning at the start of the text, between these.
	thinkOpen, thinkClose = "<think>", "</think>"
)

// assembly is a reply while its stream is read.
type assembly struct {
	onText func(string)

	text, reasoning strings.Builder
	reasoningField  string
	blocks          []*block
	calls           []*partialCall
	// held is text that may yet turn out to be a think tag.
	held     string
	thinking bool

	finish                    string
	inputTokens, outputTokens int
	events, size              int
	// ended is set by any sign that the reply is whole, and closed by the stream's last event.
	ended, closed bool
}

type partialCall struct {
	// index is the provider's number for the call, or -1.
	index     int
	id, name  string
	arguments strings.Builder
	extra     json.RawMessage
}

// block is an object of reasoning, some of whose texts come in pieces.
type block struct {
	fields map[string]any
	pieces map[string]*strings.Builder
}

func (a *assembly) addText(piece string) {
	a.size += len(piece)
	a.held += piece
	if start := strings.TrimSpace(a.held); a.text.Len() == 0 && !a.thinking {
		if strings.HasPrefix(start, thinkOpen) {
			_, a.held, _ = strings.Cut(a.held, thinkOpen)
			a.thinking = true
		} else if strings.HasPrefix(thinkOpen, start) && len(a.held) < maxSaid {
			return
		}
	}
	if a.thinking {
		thought, rest, closed := strings.Cut(a.held, thinkClose)
		if !closed {
			keep := max(len(thought)-len(thinkClose), 0)
			thought, rest = thought[:keep], thought[keep:]
		}
		a.addReasoning(thinkOpen, thought)
		if a.held, a.thinking = rest, !closed; a.thinking || strings.TrimSpace(rest) == "" {
			return
		}
	}
	a.release()
}

func (a *assembly) release() {
	piece := a.held
	if a.held = ""; a.text.Len() == 0 {
		piece = strings.TrimLeft(piece, " \r\n")
	}
	if piece != "" && !a.thinking {
		a.text.WriteString(piece)
		a.onText(piece)
	}
}

func (a *assembly) addReasoning(field, piece string) {
	if piece != "" {
		a.size += len(piece)
		a.reasoningField = field
		a.reasoning.WriteString(piece)
	}
}

func (a *assembly) addArguments(call *partialCall, piece string) {
	a.size += len(piece)
	call.arguments.WriteString(piece)
}

func (a *assembly) newCall(index int) *partialCall {
	a.calls = append(a.calls, &partialCall{index: index})
	return a.calls[len(a.calls)-1]
}

// callAt returns the latest call with an index, or nil.
func (a *assembly) callAt(index int) *partialCall {
	for _, call := range slices.Backward(a.calls) {
		if call.index == index {
			return call
		}
	}
	return nil
}

func (a *assembly) newBlock(fields map[string]any) {
	a.size += len(exact.Encode(fields))
	a.blocks = append(a.blocks, &block{fields, map[string]*strings.Builder{}})
}

// extendBlock adds to a text of the latest block.
func (a *assembly) extendBlock(field, piece string) {
	if len(a.blocks) == 0 || piece == "" {
		return
	}
	a.size += len(piece)
	last := a.blocks[len(a.blocks)-1]
	if last.pieces[field] == nil {
		last.pieces[field] = &strings.Builder{}
	}
	_, _ = last.pieces[field].WriteString(piece) // never fails
}

func (a *assembly) reply() Reply {
	a.release()
	reply := Reply{Finish: a.finish, Text: a.text.String(), Reasoning: Reasoning{Text: a.reasoning.String(), Field: a.reasoningField}}
	for _, b := range a.blocks {
		for field, pieces := range b.pieces {
			b.fields[field] = exact.Text(b.fields[field]) + pieces.String()
		}
		reply.Reasoning.Blocks = append(reply.Reasoning.Blocks, exact.Encode(b.fields))
	}
	taken := map[string]bool{"": true}
	for _, call := range a.calls {
		if taken[call.id] {
			call.id = "call_" + rand.Text()
		}
		taken[call.id] = true
		reply.Calls = append(reply.Calls, Call{ID: call.id, Name: call.name, Arguments: call.arguments.String(), Extra: call.extra})
	}
	return reply
}

// check refuses a reply that is not whole. Even a call whose arguments are complete
// may then be only half of what the model meant to do.
func (a *assembly) check(reply Reply) error {
	switch {
	case a.finish == "length" || a.finish == "max_tokens" || a.finish == "model_context_window_exceeded":
		return &failure{code: ErrOutputLimit, said: "the reply ended with " + a.finish}
	case a.finish == "content_filter" || a.finish == "sensitive" || a.finish == "refusal":
		return &failure{code: ErrRefused, said: "the reply ended with " + a.finish}
	case a.finish == "error" || a.finish == "network_error" || a.finish == "insufficient_system_resource" || a.finish == "abort":
		return &failure{code: ErrBrokenStream, said: "the reply ended with " + a.finish, passing: true}
	case !a.ended:
		return &failure{code: ErrBrokenStream, said: "the stream ended before the reply did", passing: true}
	case reply.Text == "" && reply.Calls == nil:
		return &failure{code: ErrEmpty, said: "the reply has neither text nor a call", passing: true}
	}
	return nil
}
