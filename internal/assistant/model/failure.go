package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

// What can go wrong in asking a model.
var (
	ErrUnreachable  = fault.Define("model_unreachable", http.StatusBadGateway)
	ErrBadKey       = fault.Define("model_bad_key", http.StatusBadGateway)
	ErrUnknownModel = fault.Define("model_unknown", http.StatusBadGateway)
	ErrWrongPath    = fault.Define("model_wrong_path", http.StatusBadGateway)
	ErrNoStreaming  = fault.Define("model_no_streaming", http.StatusBadGateway)
	ErrBusy         = fault.Define("model_busy", http.StatusBadGateway)
	ErrQuota        = fault.Define("model_quota", http.StatusBadGateway)
	ErrTimeout      = fault.Define("model_timeout", http.StatusGatewayTimeout)
	ErrBrokenStream = fault.Define("model_broken_stream", http.StatusBadGateway)
	ErrOutputLimit  = fault.Define("model_output_limit", http.StatusBadGateway)
	ErrContext      = fault.Define("model_context_exceeded", http.StatusBadGateway)
	ErrEmpty        = fault.Define("model_empty_reply", http.StatusBadGateway)
	ErrToolsRefused = fault.Define("model_tools_refused", http.StatusBadGateway)
	ErrRefused      = fault.Define("model_refused", http.StatusBadGateway)
)

// What only [Store.Test] finds.
var (
	ErrToolCallAsText  = fault.Define("model_tool_call_as_text", http.StatusBadGateway)
	ErrNoToolCall      = fault.Define("model_no_tool_call", http.StatusBadGateway)
	ErrBrokenArguments = fault.Define("model_broken_arguments", http.StatusBadGateway)
	ErrIgnoresResult   = fault.Define("model_ignores_result", http.StatusBadGateway)
)

var explanations = map[*fault.Code]string{
	ErrUnreachable:  "the model's server cannot be reached",
	ErrBadKey:       "the model's server does not accept the API key",
	ErrUnknownModel: "the server has no model of that name",
	ErrWrongPath:    "the address does not lead to an API of this protocol; it often has to end in /v1",
	ErrNoStreaming:  "the model's server answers, but does not stream",
	ErrBusy:         "the model's server is overloaded or failing; try again in a moment",
	ErrQuota:        "the account with the model's provider has run out of credit",
	ErrTimeout:      "the model stopped answering",
	ErrBrokenStream: "the model's reply broke off",
	ErrOutputLimit:  "the model's reply reached its length limit",
	ErrContext:      "the request does not fit the model's context window",
	ErrEmpty:        "the model's reply is empty",
	ErrToolsRefused: "the server refuses tools for this model; turn tool calling on (vLLM: --enable-auto-tool-choice and --tool-call-parser; llama.cpp: --jinja), or choose another model",
	ErrRefused:      "the model's server refused the request",

	ErrToolCallAsText:  "the model's tool call arrives as text, so the server lacks the tool parser for it (vLLM: --tool-call-parser; llama.cpp: --jinja with a chat template that describes tool calls)",
	ErrNoToolCall:      "the model answers without calling the tool; its chat template may leave tools out, or it is not trained to use them",
	ErrBrokenArguments: "the model calls a tool, but not with the name and arguments that it was given",
	ErrIgnoresResult:   "the model calls the tool, but does not answer from its result",
}

const maxSaid = 500

// failure is one attempt's fault, before it is worded for members.
type failure struct {
	code *fault.Code
	// said is the server's or the network's explanation. It may hold internal
	// addresses, so only the log and the self-test show it.
	said string
	// status is set where said holds the server's own words.
	status int
	// passing says that the same request may succeed later.
	passing    bool
	retryAfter time.Duration
}

func (f *failure) Error() string { return f.code.Error() + ": " + f.said }

func (f *failure) public(m *Model) *fault.Error {
	return f.code.New("%s", explanations[f.code]).With("model", m.Code).Because(errors.New(m.quotable(f.said)))
}

// discreet is for a request that held a member's words or a system's records, which a server may repeat in its refusal.
func (f *failure) discreet() *failure {
	if f.status == 0 {
		return f
	}
	return &failure{code: f.code, said: fmt.Sprintf("HTTP %d; testing the model shows its server's words", f.status)}
}

// quotable shortens what a server said, and takes out the key, which some repeat.
func (m *Model) quotable(said string) string {
	if m.key != "" {
		said = strings.ReplaceAll(said, m.key, "***")
	}
	return fmt.Sprintf("%.*s", maxSaid, strings.TrimSpace(said))
}

// Providers agree on no error codes, so their words are all there is to go by.
var (
	saysContext = regexp.MustCompile(`(?i)context[ _](length|size|window)|(prompt|input) is too long|input length|exceeds? .*max.* tokens|model token limit|prompt exceeds max length`)
	saysNoModel = regexp.MustCompile(`(?i)model.{0,80}(not[ _]found|not exist)|(unknown|invalid|no such|not found the) model|not_found_error.*model:|模型不存在`)
	saysBadKey  = regexp.MustCompile(`(?i)(invalid|incorrect|valid)[ _](x-)?api[ _-]key|api[ _]key.{0,20}(invalid|not valid)|authentication_error`)
	saysQuota   = regexp.MustCompile(`(?i)insufficient[ _](quota|balance)|credit balance|arrearage|余额不足`)
	saysNoTools = regexp.MustCompile(`(?i)not support (tools|function)|tool-call-parser|requires --jinja|(tools?|function call\w*) (is |are )?not (supported|enabled)`)
)

// refusal classifies an error reply. The status is 200 for an error within a stream.
func refusal(status int, body []byte) *failure {
	f := &failure{code: ErrRefused, status: status, said: fmt.Sprintf("HTTP %d: %s", status, messageOf(body))}
	switch {
	case status == http.StatusPaymentRequired || saysQuota.Match(body):
		f.code = ErrQuota
	case status == http.StatusUnauthorized || status == http.StatusForbidden || saysBadKey.Match(body):
		f.code = ErrBadKey
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		f.code, f.passing = ErrBusy, true
	case status == http.StatusRequestEntityTooLarge || saysContext.Match(body):
		f.code = ErrContext
	case saysNoTools.Match(body):
		f.code = ErrToolsRefused
	case saysNoModel.Match(body):
		f.code = ErrUnknownModel
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || status/100 == 3:
		f.code = ErrWrongPath
	case status >= http.StatusInternalServerError || status == http.StatusOK:
		f.code, f.passing = ErrBusy, true
	}
	return f
}

// notAStream explains a successful reply that holds no events.
func notAStream(body []byte) *failure {
	switch body = bytes.TrimSpace(body); {
	case len(body) == 0 || body[0] == ':' || bytes.HasPrefix(body, []byte("event:")):
		return &failure{code: ErrBrokenStream, said: "the stream ended before its first event", passing: true}
	case body[0] == '{' && bytes.Contains(body, []byte(`"content"`)):
		return &failure{code: ErrNoStreaming, said: "the reply is one JSON document"}
	case body[0] == '{' && bytes.Contains(body, []byte(`"error"`)):
		return refusal(http.StatusOK, body)
	}
	return &failure{code: ErrWrongPath, status: http.StatusOK, said: "HTTP 200: " + string(body)}
}

func messageOf(body []byte) string {
	var reply struct {
		Error   any    `json:"error"`
		Message string `json:"message"`
	}
	_ = json.Unmarshal(body, &reply) // anything else is quoted as it is
	if inner, ok := reply.Error.(map[string]any); ok {
		reply.Error = inner["message"]
	}
	return cmp.Or(reply.Message, exact.Text(reply.Error), string(body))
}

func unreadable(err error) *failure {
	return &failure{code: ErrBrokenStream, said: "an event cannot be read: " + err.Error(), passing: true}
}
