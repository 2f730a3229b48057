package model_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
)

func TestTheSelfTestSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	b, call := newBench(t), modeltest.Use("get_order", `{"id":9007199254740993}`)
	answer := modeltest.Reply{From: func(r modeltest.Request) modeltest.Reply {
		return modeltest.Say("It is " + regexp.MustCompile(`ZX\w+`).FindString(r.Body))
	}}
	status := func(status int, body string) []modeltest.Reply {
		return []modeltest.Reply{{Status: status, Body: body}}
	}
	for _, c := range []struct {
		want   string
		passed int
		script []modeltest.Reply
	}{
		{"", 4, []modeltest.Reply{call, answer}},
		{"model_bad_key", 0, status(401, `{"error":{"message":"Incorrect key: `+apiKey+`"}}`)},
		{"model_bad_key", 0, status(400, `[{"error":{"message":"API key not valid"}}]`)},
		{"model_quota", 0, status(429, `{"error":{"code":"insufficient_quota"}}`)},
		{"model_unknown", 0, status(404, `{"error":{"message":"model \"scripted\" not found, try pulling it first"}}`)},
		{"model_unknown", 0, status(404, `{"error":{"type":"not_found_error","message":"model: scripted"}}`)},
		{"model_unknown", 0, status(400, `{"error":{"message":"Model Not Exist"}}`)},
		{"model_wrong_path", 0, status(404, `404 page not found`)},
		{"model_wrong_path", 0, status(200, `<!doctype html><title>Chat</title>`)},
		{"model_no_streaming", 0, status(200, `{"choices":[{"message":{"content":"Hello"}}]}`)},
		{"model_tools_refused", 0, status(400, `{"message":"\"auto\" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set"}`)},
		{"model_busy", 0, status(503, `Loading`)},
		{"model_tool_call_as_text", 1, []modeltest.Reply{modeltest.Say(`<tool_call>{"name":"get_order"}</tool_call>`)}},
		{"model_tool_call_as_text", 1, []modeltest.Reply{modeltest.Say("```json\n{\"name\": \"get_order\"}\n```")}},
		{"model_no_tool_call", 1, []modeltest.Reply{modeltest.Say("You could use get_order (a tool) for that.")}},
		{"model_broken_arguments", 2, []modeltest.Reply{modeltest.Use("get_order", `{"id":9007199254740992}`)}},
		{"model_broken_arguments", 2, []modeltest.Reply{modeltest.Use("get_order", `{"id":`)}},
		{"model_ignores_result", 3, []modeltest.Reply{call, modeltest.Say("It is ZX123456.")}},
		{"model_ignores_result", 3, []modeltest.Reply{call, call}},
	} {
		for _, protocol := range protocols {
			verdict, err := b.Test(t.Context(), b.put("main", modeltest.New(t, c.script...).Spec(protocol)))
			got := ""
			if verdict.Finding != nil {
				got = verdict.Finding.Code
			}
			if err != nil || got != c.want || verdict.OK != (c.want == "") || len(verdict.Passed) != c.passed ||
				verdict.Evidence == "" || strings.Contains(verdict.Evidence, apiKey) {
				t.Errorf("%s: got %q in %+v and %v, want %q", protocol, got, verdict, err, c.want)
			}
		}
	}
}

func TestTheSelfTestOfAServerThatHangsUp(t *testing.T) {
	t.Parallel()
	b, server := newBench(t), httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	verdict, err := b.Test(t.Context(), b.put("main", model.Spec{BaseURL: server.URL, Model: "any"}))
	if err != nil || verdict.Finding.Code != "model_unreachable" || strings.Contains(verdict.Finding.Message, server.URL) || !strings.Contains(verdict.Evidence, server.URL) {
		t.Errorf("got %+v, %v", verdict, err)
	}
}
