package chattest

import (
	"errors"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/identity"
)

// Seat is a member in a conversation, beside tools that Countersign answers itself.
type Seat struct {
	*Fixture
	Caller       identity.Caller
	Conversation string
	Tools        []host.Tool
}

// SaveSkill adds or replaces a skill.
func (f *Fixture) SaveSkill(s skill.Skill) {
	f.t.Helper()
	f.Configure(func(tx *audit.Tx) error {
		return f.Library.Edit(f.t.Context(), tx, func(e *skill.Editor) error { return e.PutSkill(s) })
	})
}

// Use calls a tool as a model would. Its answer must hold each of the parts.
func (s Seat) Use(name, arguments string, parts ...string) (answer exact.Object) {
	s.t.Helper()
	scene, err := s.Assistant.Scene(s.t.Context(), s.Caller, s.Conversation)
	s.Check(err)
	value, err := s.Tools[slices.IndexFunc(s.Tools, func(tool host.Tool) bool { return tool.Name == name })].Run(s.t.Context(), scene, []byte(arguments))
	s.Check(err)
	text := exact.Encode(value)
	for _, part := range parts {
		if !strings.Contains(string(text), part) {
			s.t.Errorf("%s %.300s gave %.2000s, without %s", name, arguments, text, part)
		}
	}
	s.Check(answer.UnmarshalJSON(text))
	return answer
}

// Events lists the conversation's events of one type so far.
func (s Seat) Events(of chat.Type) (found []chat.Event) {
	s.t.Helper()
	read := errors.New("read")
	if err := s.Assistant.Follow(s.t.Context(), s.Caller, s.Conversation, 0, func(events []chat.Event) error {
		found = slices.DeleteFunc(events, func(e chat.Event) bool { return e.Type != of })
		return read
	}); !errors.Is(err, read) {
		s.t.Fatal(err)
	}
	return found
}

// Refused fails the test unless err is of the kind.
func (s Seat) Refused(err, kind error) {
	s.t.Helper()
	if !errors.Is(err, kind) {
		s.t.Errorf("got %v, want %v", err, kind)
	}
}
