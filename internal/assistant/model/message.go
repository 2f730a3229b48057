package model

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/exact"
)

// MaxTools is the most that providers accept in one request.
const MaxTools = 128

// Request is what a model is asked.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
}

// Tool is something that a model may ask to have called.
type Tool struct {
	Name, Description string
	// Schema is a JSON Schema. It is adapted to the provider when it is sent.
	Schema json.RawMessage
}

// Message is what the model was told or, if it has an author, what a model said.
type Message struct {
	// Author identifies the model.
	Author    string    `json:"author,omitempty"`
	Text      string    `json:"text,omitempty"`
	Reasoning Reasoning `json:"reasoning,omitzero"`
	Calls     []Call    `json:"calls,omitempty"`
}

// Reasoning is what a provider wants back, unchanged, with the message that it came with.
type Reasoning struct {
	Text string `json:"text,omitempty"`
	// Field is where the text came in.
	Field string `json:"field,omitempty"`
	// Blocks are Anthropic's thinking blocks or OpenRouter's reasoning details, with their signatures.
	Blocks []json.RawMessage `json:"blocks,omitempty"`
}

// Call is a model's wish to use a tool. It holds its own answer, so that no
// transcript can have the one without the other.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is the model's own text, which need not be JSON.
	Arguments string `json:"arguments"`
	// Extra holds Gemini's thought signature.
	Extra json.RawMessage `json:"extra,omitempty"`

	Answer string `json:"-"`
	Failed bool   `json:"-"`
}

// Input returns the arguments, with nothing standing for an empty object.
func (c Call) Input() json.RawMessage {
	return json.RawMessage(cmp.Or(strings.TrimSpace(c.Arguments), "{}"))
}

var toolName = regexp.MustCompile(`^[\w-]{1,64}$`)

// replayedName is one that providers accept, whatever the model made up.
func (c Call) replayedName() string {
	if !toolName.MatchString(c.Name) {
		return "unknown_tool"
	}
	return c.Name
}

// replayedInput is always an object, since servers refuse a transcript that holds anything else.
func (c Call) replayedInput() json.RawMessage {
	if !exact.IsObject(c.Input()) {
		return json.RawMessage("{}")
	}
	return c.Input()
}

// Reply is one answer of a model.
type Reply struct {
	Message
	// Model is the code of the model that answered.
	Model string
	// Finish is the provider's word for why the reply ended.
	Finish string
	// Tokens counts the request and the reply, by the provider's report or else by estimate.
	Tokens int
	// Requests has an element for each time that a model was asked.
	Requests []Spent
	// FirstFault says why the fallback model was asked, if it was.
	FirstFault error
}

// perMessageTokens stands for the framing of a message, a call or a tool.
const perMessageTokens = 8

// Tokens estimates the length of a text, erring high: providers' tokenisers
// differ, and JSON and Chinese are dense in all of them.
func Tokens[T ~string | ~[]byte](text T) int {
	thirds := 0
	for i := range len(text) {
		if text[i] < utf8.RuneSelf {
			thirds++
		} else if utf8.RuneStart(text[i]) {
			thirds += 3
		}
	}
	return (thirds + 2) / 3
}

// Tokens estimates the length of the message, with its calls' answers.
func (m Message) Tokens() int {
	total := perMessageTokens + Tokens(m.Text) + Tokens(m.Reasoning.Text)
	for _, call := range m.Calls {
		total += 2*perMessageTokens + Tokens(call.Name) + Tokens(call.Arguments) + Tokens(call.Answer)
	}
	return total
}

// Tokens estimates the length of the tool's definition.
func (t Tool) Tokens() int {
	return 2*perMessageTokens + Tokens(t.Name) + Tokens(t.Description) + Tokens(t.Schema)
}

// perToolBytes is the most that a protocol puts around a tool's definition.
const perToolBytes = 80

// Bytes is the size of the tool's definition in a request, before its schema is adapted.
func (t Tool) Bytes() int {
	return perToolBytes + len(t.Name) + len(exact.Encode(t.Description)) + len(t.Schema)
}

// Tokens estimates the length of the whole request.
func (r Request) Tokens() int {
	total := Tokens(r.System)
	for _, tool := range r.Tools {
		total += tool.Tokens()
	}
	for _, message := range r.Messages {
		total += message.Tokens()
	}
	return total
}
