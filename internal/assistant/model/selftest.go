package model

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

// The self-test's order has an id that a float would round.
const (
	testTool  = "get_order"
	testOrder = "9007199254740993"
)

// The checks of the self-test, in order.
const (
	checkStream     = "stream"
	checkToolCall   = "tool_call"
	checkArguments  = "arguments"
	checkToolResult = "tool_result"
)

// Verdict is what the self-test found.
type Verdict struct {
	OK     bool     `json:"ok"`
	Passed []string `json:"passed" enum:"stream,tool_call,arguments,tool_result" doc:"The checks that passed. They run in this order, until one fails."`
	// Finding is absent if all passed.
	Finding *fault.Error `json:"finding,omitempty"`
	// Evidence is what the server or the model said.
	Evidence     string `json:"evidence,omitempty" doc:"What the server or the model said."`
	Milliseconds int64  `json:"milliseconds"`
}

// callInText matches the ways in which models write a call, when no parser has taken it out of their text.
var callInText = regexp.MustCompile(`(?i)<\|?[\w|]*(tool_?call|function)|\[TOOL_CALLS\]|tool▁call|<\|python_tag\|>|` +
	`"(name|function|tool)"\s*:\s*"` + testTool + `"|` + testTool + `\s*\(\s*\w+\s*=`)

// Test proves that a model can do the assistant's work: it streams, calls a tool
// with exact arguments, and answers from a result that it cannot have guessed.
// It tries once, without the fallback, and sends nothing about the organisation.
func (s *Store) Test(ctx context.Context, m *Model) (Verdict, error) {
	verdict, began := Verdict{Passed: []string{}}, time.Now()
	answer, err := s.roundTrip(ctx, m, func(check string) { verdict.Passed = append(verdict.Passed, check) })
	verdict.OK, verdict.Evidence, verdict.Milliseconds = err == nil, m.quotable(answer), time.Since(began).Milliseconds()
	if failed, ok := errors.AsType[*failure](err); ok {
		verdict.Finding, verdict.Evidence, err = failed.public(m), m.quotable(failed.said), nil
	}
	return verdict, err
}

func (s *Store) roundTrip(ctx context.Context, m *Model, pass func(check string)) (answer string, err error) {
	request := Request{
		System:   "You are an assistant. Use the tools to look things up, and answer briefly from their results.",
		Messages: []Message{{Text: "What is the tracking code of order " + testOrder + "?"}},
		Tools: []Tool{{Name: testTool, Description: "Get an order, with its tracking code.",
			Schema: json.RawMessage(`{"type":"object","properties":{"id":{"type":"integer","description":"The order's id."}},"required":["id"]}`)}},
	}
	first, err := s.stream(ctx, m, request, func(string) {})
	if err != nil {
		return "", err
	}
	pass(checkStream)
	if first.Calls == nil && callInText.MatchString(first.Text) {
		return "", &failure{code: ErrToolCallAsText, said: first.Text}
	} else if first.Calls == nil {
		return "", &failure{code: ErrNoToolCall, said: first.Text}
	}
	pass(checkToolCall)
	tracking := "ZX" + rand.Text()[:6]
	for i, call := range first.Calls {
		value, _ := exact.Decode(call.Input()) // what cannot be read has no id
		if arguments, _ := value.(object); call.Name != testTool || exact.Text(arguments["id"]) != testOrder {
			return "", &failure{code: ErrBrokenArguments, said: call.Name + " " + call.Arguments}
		}
		first.Calls[i].Answer = `{"id":` + testOrder + `,"trackingCode":"` + tracking + `"}`
	}
	pass(checkArguments)
	request.Messages = append(request.Messages, first.Message)
	second, err := s.stream(ctx, m, request, func(string) {})
	if err != nil {
		return "", err
	}
	if !strings.Contains(second.Text, tracking) {
		for _, call := range second.Calls {
			second.Text += "\n" + call.Name + " " + call.Arguments
		}
		return "", &failure{code: ErrIgnoresResult, said: second.Text}
	}
	pass(checkToolResult)
	return second.Text, nil
}
