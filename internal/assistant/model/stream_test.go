package model_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
)

var protocols = []string{model.OpenAI, model.Anthropic}

// recorded asks a model whose server answers with the given bytes.
func (b *bench) recorded(protocol, stream string) (model.Reply, error) {
	b.Backoff = nil
	return b.ask(b.put("recorded", modeltest.New(b.t, modeltest.Reply{Status: http.StatusOK, Body: stream}).Spec(protocol)), greeting)
}

func deltas(deltas ...string) (stream string) {
	for _, delta := range deltas {
		stream += `data: {"choices":[{"delta":` + delta + "}]}\r\n\r\n"
	}
	return stream + "data: [DONE]"
}

func TestTheCorpusOfRecordedStreams(t *testing.T) {
	t.Parallel()
	corpus := os.Getenv("COUNTERSIGN_CORPUS")
	if corpus == "" {
		t.Skip("COUNTERSIGN_CORPUS is not set")
	}
	type call struct {
		ID, Name  string
		Arguments string `json:"arguments_raw"`
	}
	type assembled struct {
		Protocol, Text, Reasoning string
		Calls                     []call `json:"tool_calls"`
		Finish                    string `json:"finish_reason"`
	}
	var expected map[string]assembled
	text, err := os.ReadFile(filepath.Join(corpus, "streams", "expected.json"))
	if err = errors.Join(err, json.Unmarshal(text, &expected)); err != nil {
		t.Fatal(err)
	}
	b := newBench(t)
	files, _ := filepath.Glob(filepath.Join(corpus, "streams", "*.sse"))
	if len(files) != len(expected) {
		t.Errorf("%d streams, and %d expectations", len(files), len(expected))
	}
	for _, file := range files {
		want := expected[filepath.Base(file)]
		stream, _ := os.ReadFile(file)
		reply, err := b.recorded(want.Protocol, string(stream))
		got := assembled{Protocol: want.Protocol, Text: reply.Text, Reasoning: reply.Reasoning.Text, Finish: reply.Finish}
		for i, c := range reply.Calls {
			if got.Calls = append(got.Calls, call{c.ID, c.Name, c.Arguments}); i < len(want.Calls) && want.Calls[i].ID == "" && c.ID != "" {
				want.Calls[i].ID = c.ID // one is made up where the provider gives none
			}
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", file, err, diff)
		}
	}
}

func TestCallsAreAssembledHoweverTheyAreNumbered(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	piece := func(head, name, arguments string) string {
		quoted, _ := json.Marshal(arguments)
		return `{"tool_calls":[{` + head + `"function":{"name":"` + name + `","arguments":` + string(quoted) + `}}]}`
	}
	const start, end, whole = `{"id":9007199`, `254740993}`, `{"id":9007199254740993}`
	for name, stream := range map[string]string{
		"no index":          deltas(piece(`"id":"1",`, "f", start), piece("", "", end), piece(`"id":"2",`, "f", start), piece("", "", end)),
		"no index or id":    deltas(piece("", "f", whole), piece("", "f", start), piece("", "", end)),
		"one index for all": deltas(piece(`"index":0,"id":"1",`, "f", whole), piece(`"index":0,"id":"2",`, "f", whole)),
		"one id for all":    deltas(piece(`"index":0,"id":"1",`, "f", whole), piece(`"index":1,"id":"1",`, "f", whole)),
		"interleaved, blank ids": deltas(piece(`"index":1,"id":"1",`, "f", start), piece(`"index":2,"id":"2",`, "f", start),
			piece(`"index":1,"id":"",`, "", end), piece(`"index":2,"id":"",`, "", end)),
		"repeated name and id": deltas(piece(`"id":"1",`, "f", start), piece(`"id":"2",`, "f", whole), piece(`"id":"1",`, "f", end)),
		"a new id each time":   deltas(piece(`"index":0,"id":"1",`, "f", start), piece(`"index":0,"id":"2",`, "", end), piece(`"index":1,`, "f", whole)),
		"an object":            deltas(`{"tool_calls":[{"function":{"name":"f","arguments":`+whole+`}}]}`, piece("", "f", whole)),
	} {
		reply, err := b.recorded(model.OpenAI, stream)
		if err != nil || len(reply.Calls) != 2 || reply.Calls[0].ID == reply.Calls[1].ID {
			t.Errorf("%s: %v, %+v", name, err, reply.Calls)
		}
		for _, call := range reply.Calls {
			if call.Name != "f" || call.Arguments != whole || call.ID == "" {
				t.Errorf("%s: %+v", name, call)
			}
		}
	}
}

func TestReasoningInTheTextIsKeptOutOfTheAnswer(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	for text, want := range map[string][2]string{
		"\n<think>想一想 < 2</think>\n\n答 <think>": {"想一想 < 2", "答 <think>"},
		"<thin ice": {"", "<thin ice"},
		"<th":       {"", "<th"},
	} {
		var pieces []string
		for _, r := range text {
			quoted, _ := json.Marshal(string(r))
			pieces = append(pieces, `{"content":`+string(quoted)+`}`)
		}
		if reply, err := b.recorded(model.OpenAI, deltas(pieces...)); err != nil || [2]string{reply.Reasoning.Text, reply.Text} != want {
			t.Errorf("%q gives %v, %+v", text, err, reply)
		}
	}
}

func TestAReplyThatIsNotWholeHasNoCalls(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	calls := []modeltest.Call{{Name: "f", Arguments: `{"a":1}`}, {Name: "f", Arguments: `{"a":`}}
	for _, protocol := range protocols {
		for want, scripted := range map[error]modeltest.Reply{
			model.ErrBrokenStream: {Text: "Let me", Calls: calls[:1], Cut: true},
			model.ErrOutputLimit:  {Text: "Let me", Calls: calls, Finish: "length"},
			model.ErrTimeout:      {Text: "Let me", Calls: calls, Hold: make(chan struct{})},
		} {
			spec := modeltest.New(t, scripted).Spec(protocol) // one reply: after text, nothing is sent again
			if scripted.Hold != nil {
				spec.TimeoutSeconds = 1
			}
			if reply, err := b.ask(b.put("main", spec), greeting); !errors.Is(err, want) || reply.Calls != nil || reply.Tokens == 0 {
				t.Errorf("%s: got %v and %+v, want %v", protocol, err, reply, want)
			}
		}
	}
}

func TestAFailureBeforeAnyTextIsRetriedAndThenFallsBack(t *testing.T) {
	t.Parallel()
	b, busy := newBench(t), modeltest.Reply{Status: http.StatusTooManyRequests}
	first, second := modeltest.New(t), modeltest.New(t)
	b.put("second", second.Spec(model.Anthropic))
	spec := first.Spec(model.OpenAI)
	spec.Fallback = "second"
	m := b.put("first", spec)
	for _, c := range []struct {
		script []modeltest.Reply
		want   string
	}{
		{[]modeltest.Reply{busy, {Calls: []modeltest.Call{{Name: "f"}}, Cut: true}, modeltest.Say("hi")}, "first"},
		{[]modeltest.Reply{{Status: http.StatusOK, Body: "data: {\"error\":{\"message\":\"overloaded\"}}\n\n"}, {}, busy}, "second"},
		{[]modeltest.Reply{{Status: http.StatusUnauthorized}}, "second"},
	} {
		before := len(first.Requests())
		if first.Script(c.script...); c.want == "second" {
			second.Script(modeltest.Say("hi"))
		}
		if reply, err := b.ask(m, greeting); err != nil || reply.Model != c.want || reply.Calls != nil || len(first.Requests()) != before+len(c.script) {
			t.Errorf("got %v and %+v after %d requests", err, reply, len(first.Requests())-before)
		}
	}
}

func TestReasoningAndSignaturesGoBackOnlyToTheirAuthor(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	for protocol, wanted := range map[string][]string{
		model.OpenAI:    {`"reasoning_content":" 先查\n"`, `"extra_content":{"google":{"thought_signature":"c2lnbmVk"}}`, `"arguments":"{\"id\": 9007199254740993}"`},
		model.Anthropic: {`{"signature":"c2lnbmVk","thinking":" 先查\n","type":"thinking"}`, `"input":{"id":9007199254740993}`},
	} {
		server := modeltest.New(t, modeltest.Reply{Reasoning: " 先查\n", Signature: "c2lnbmVk", Calls: []modeltest.Call{{Name: "f", Arguments: `{"id": 9007199254740993}`}}}, modeltest.Say("ok"))
		m := b.put("main", server.Spec(protocol))
		reply, _ := b.ask(m, greeting)
		next := model.Request{Messages: []model.Message{{Text: "Hello"}, reply.Message}}
		if _, err := b.ask(m, next); err != nil {
			t.Fatal(err)
		}
		for _, want := range wanted {
			if !strings.Contains(server.Last().Body, want) {
				t.Errorf("%s lacks %s", server.Last().Body, want)
			}
		}
		for _, otherProtocol := range protocols {
			other := modeltest.New(t, modeltest.Say("ok"))
			_, err := b.ask(b.put("other", other.Spec(otherProtocol)), next)
			if sent := other.Last().Body; err != nil || strings.Contains(sent, "c2lnbmVk") || strings.Contains(sent, "先查") ||
				otherProtocol == model.Anthropic && strings.Contains(sent, "call.1") {
				t.Errorf("another model got %s: %v", sent, err)
			}
		}
	}
}

func TestOpenRoutersReasoningDetailsAreJoined(t *testing.T) {
	t.Parallel()
	reply, err := newBench(t).recorded(model.OpenAI, deltas(
		`{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","index":0,"text":"a"}]}`,
		`{"reasoning":"b","reasoning_details":[{"type":"reasoning.text","index":0,"text":"b","signature":"s"}]}`,
		`{"content":"c","reasoning_details":[{"type":"reasoning.encrypted","data":"x"}]}`))
	got, _ := json.Marshal(reply.Reasoning.Blocks)
	if want := `[{"index":0,"signature":"s","text":"ab","type":"reasoning.text"},{"data":"x","type":"reasoning.encrypted"}]`; err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
