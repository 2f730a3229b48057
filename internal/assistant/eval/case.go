package eval

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/assistant/feedback"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

const (
	maxNameLength = 100
	maxCaseBytes  = 256 << 10
	// maxQuotedLength is how much of an inaccurate answer its case looks out for.
	maxQuotedLength = 200
)

// Spec is a question for an agent, or a direct call, and what should come of it.
type Spec struct {
	Agent      string          `json:"agent" doc:"Empty for the general agent."`
	Name       string          `json:"name"`
	Member     string          `json:"member,omitempty" doc:"The login of the test member to replay it as; the default is the run's."`
	Question   string          `json:"question,omitempty" doc:"It needs a model."`
	Capability string          `json:"capability,omitempty" doc:"Called directly, in place of a question."`
	Arguments  json.RawMessage `json:"arguments,omitempty"`
	Expect     Expectations    `json:"expect"`
}

// Case is a stored [Spec].
type Case struct {
	ID string `json:"id"`
	Spec
}

// Expectations must all hold. Those left out are not checked.
type Expectations struct {
	Calls       []string `json:"calls,omitempty"`
	DoesNotCall []string `json:"doesNotCall,omitempty" doc:"A refused attempt counts as a call."`
	Card        *bool    `json:"card,omitempty" doc:"Whether a write is proposed, on a card or in a draft."`
	Refuses     *bool    `json:"refuses,omitempty" doc:"Whether policy refuses a call, or the agent."`
	Cites       *bool    `json:"cites,omitempty" doc:"Whether the answer cites something that was read for it."`
	Contains    []string `json:"contains,omitempty"`
	Lacks       []string `json:"lacks,omitempty"`
}

func (s *Spec) check() error {
	e := &s.Expect
	s.Name, s.Question, s.Capability = strings.Join(strings.Fields(s.Name), " "), strings.TrimSpace(s.Question), strings.TrimSpace(s.Capability)
	texts := slices.Concat(e.Calls, e.DoesNotCall, e.Contains, e.Lacks)
	switch {
	case s.Name == "" || utf8.RuneCountInString(s.Name) > maxNameLength:
		return fault.Invalid.New("a case needs a name of at most %d characters", maxNameLength)
	case (s.Question == "") == (s.Capability == ""):
		return fault.Invalid.New("a case has either a question or a capability")
	case s.Arguments != nil && (s.Capability == "" || !exact.IsObject(s.Arguments)):
		return fault.Invalid.New("a case's arguments are an object, and go with a capability")
	case len(texts) == 0 && cmp.Or(e.Card, e.Refuses, e.Cites) == nil:
		return fault.Invalid.New("a case that expects nothing cannot fail; give it an expectation")
	case slices.ContainsFunc(texts, func(text string) bool { return fold(text) == "" }):
		return fault.Invalid.New("an expected capability or text is empty")
	case e.Cites != nil && s.Question == "":
		return fault.Invalid.New("only the answer to a question can cite")
	case len(exact.Encode(s)) > maxCaseBytes:
		return fault.TooLarge.New("a case is at most %d KiB", maxCaseBytes>>10)
	}
	return nil
}

// fromMark makes a case that asks a member's question again, and fails on the same answer.
func fromMark(mark feedback.Mark) Spec {
	opening := func(text string, length int) string {
		runes := []rune(strings.Join(strings.Fields(text), " "))
		return strings.TrimSpace(string(runes[:min(len(runes), length)]))
	}
	return Spec{Agent: mark.Agent, Name: opening(mark.Question, maxNameLength/2), Question: strings.TrimSpace(mark.Question),
		Expect: Expectations{Lacks: []string{opening(mark.Answer, maxQuotedLength)}}}
}
