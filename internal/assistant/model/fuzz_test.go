package model

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// A reply is what the member saw, however the network cut the stream, and its calls can be told apart.
func FuzzModelStream(f *testing.F) {
	f.Add(`data: {"choices":[{"delta":{"content":"<think>想</think>答","reasoning_details":[{"type":"reasoning.text","text":"a"}]}}]}` + "\r\n\r\n" +
		`data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"1","function":{"name":"f","arguments":"{}"}},{"index":1,"id":"1","function":{"name":"g"}}]}}]}` + "\n\ndata: [DONE]")
	f.Add(`data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"1","name":"f"}}` + "\n\n" +
		`data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{}"}}` + "\n\n" +
		`data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"好"}}` + "\n\n" + `data: {"type":"message_stop"}`)
	f.Fuzz(func(t *testing.T, stream string) {
		for _, p := range []protocol{openAI{}, anthropic{}} {
			var texts []string
			for _, body := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
				var shown strings.Builder
				assembled := &assembly{onText: func(piece string) { shown.WriteString(piece) }}
				_ = assembled.read(p, body, func() {}) // the text of a broken stream is kept too
				reply, ids := assembled.reply(), map[string]bool{"": true}
				for _, call := range reply.Calls {
					ids[call.ID] = true
				}
				if texts = append(texts, reply.Text); reply.Text != shown.String() || reply.Text != texts[0] || len(ids) != len(reply.Calls)+1 {
					t.Fatalf("showed %q, and got %+v after %q", &shown, reply, texts[0])
				}
			}
		}
	})
}

func FuzzProviderSchema(f *testing.F) {
	f.Add(`{"anyOf":[{"properties":{"a":{"type":"array"}}},{"$ref":"#/$defs/f"}],"$defs":{"f":{"properties":{"f":{"$ref":"#/$defs/f"},"n":{"enum":[1],"type":["integer","null"]}}}}}`)
	f.Fuzz(func(t *testing.T, schema string) {
		for _, profile := range []string{"", profileGemini} {
			var root map[string]json.RawMessage
			if text := adapt([]byte(schema), profile); json.Unmarshal(text, &root) != nil || string(root["type"]) != `"object"` || root["anyOf"] != nil || root["$ref"] != nil {
				t.Fatalf("a provider would refuse %s", text)
			}
		}
	})
}
