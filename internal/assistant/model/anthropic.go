package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

const anthropicVersion = "2023-06-01"

// anthropic speaks the Messages API.
type anthropic struct{}

func (anthropic) path(base string) string {
	return strings.TrimSuffix(strings.TrimSuffix(base, "/messages"), "/v1") + "/v1/messages"
}

func (anthropic) authorise(header http.Header, key string) {
	header.Set("Anthropic-Version", anthropicVersion)
	if key != "" {
		header.Set("X-Api-Key", key)
	}
}

type anthropicMessage struct {
	Role    string `json:"role"`
	Content []any  `json:"content"`
}

func (anthropic) encode(m *Model, request Request) any {
	var messages []anthropicMessage
	add := func(role string, block any) {
		if len(messages) == 0 || messages[len(messages)-1].Role != role {
			messages = append(messages, anthropicMessage{Role: role})
		}
		last := &messages[len(messages)-1]
		last.Content = append(last.Content, block)
	}
	for position, message := range request.Messages {
		if message.Author == "" {
			add("user", object{"type": "text", "text": message.Text})
			continue
		}
		own := message.Author == m.author()
		for _, block := range message.Reasoning.Blocks {
			if own {
				add("assistant", block)
			}
		}
		if strings.TrimSpace(message.Text) != "" {
			add("assistant", object{"type": "text", "text": message.Text})
		}
		ids := make([]string, len(message.Calls))
		for i, call := range message.Calls {
			// Other providers' ids repeat between messages, and hold characters that Anthropic refuses.
			if ids[i] = call.ID; !own {
				ids[i] = fmt.Sprintf("call_%d_%d", position, i)
			}
			add("assistant", object{"type": "tool_use", "id": ids[i], "name": call.replayedName(), "input": call.replayedInput()})
		}
		for i, call := range message.Calls {
			add("user", object{"type": "tool_result", "tool_use_id": ids[i], "content": call.Answer, "is_error": call.Failed})
		}
	}
	// The mark lets the provider cache all before it, which the next step sends again.
	if len(messages) > 0 {
		last := messages[len(messages)-1].Content
		if block, ok := last[len(last)-1].(object); ok {
			block["cache_control"] = object{"type": "ephemeral"}
		}
	}
	body := object{"model": m.Model, "system": request.System, "messages": messages, "stream": true, "max_tokens": m.replyTokens()}
	var tools []object
	for _, tool := range request.Tools {
		tools = append(tools, object{"name": tool.Name, "description": tool.Description, "input_schema": adapt(tool.Schema, m.profile())})
	}
	if tools != nil {
		body["tools"] = tools
	}
	return body
}

type anthropicUsage struct {
	Input         int `json:"input_tokens"`
	CacheCreation int `json:"cache_creation_input_tokens"`
	CacheRead     int `json:"cache_read_input_tokens"`
	Output        int `json:"output_tokens"`
}

type anthropicEvent struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Message struct {
		Usage anthropicUsage `json:"usage"`
	} `json:"message"`
	Block json.RawMessage `json:"content_block"`
	Delta struct {
		Text        string `json:"text"`
		PartialJSON string `json:"partial_json"`
		Thinking    string `json:"thinking"`
		Signature   string `json:"signature"`
		StopReason  string `json:"stop_reason"`
	} `json:"delta"`
	Usage anthropicUsage `json:"usage"`
}

func (p anthropic) take(a *assembly, data []byte) error {
	var event anthropicEvent
	if err := json.Unmarshal(data, &event); err != nil {
		return unreadable(err)
	}
	switch event.Type {
	case "":
		return &failure{code: ErrWrongPath, status: http.StatusOK, said: "the events are not Anthropic's: " + string(data)}
	case "error":
		return refusal(http.StatusOK, data)
	case "message_start":
		event.Message.Usage.Output = 0 // it counts only the first token
		event.Message.Usage.count(a)
	case "content_block_start":
		p.takeBlock(a, event)
	case "content_block_delta":
		a.addText(event.Delta.Text)
		a.addReasoning("thinking", event.Delta.Thinking)
		a.extendBlock("thinking", event.Delta.Thinking)
		a.extendBlock("signature", event.Delta.Signature)
		if call := a.callAt(event.Index); call != nil {
			a.addArguments(call, event.Delta.PartialJSON)
		}
	case "message_delta":
		a.finish, a.ended = event.Delta.StopReason, event.Delta.StopReason != ""
		event.Usage.count(a)
	case "message_stop":
		a.ended, a.closed = true, true
	}
	return nil
}

func (anthropic) takeBlock(a *assembly, event anthropicEvent) {
	value, _ := exact.Decode(event.Block) // what is no object has no type
	switch block, _ := value.(object); exact.Text(block["type"]) {
	case "text":
		a.addText(exact.Text(block["text"]))
	case "thinking", "redacted_thinking":
		a.newBlock(block)
	case "tool_use":
		call := a.newCall(event.Index)
		call.id, call.name = exact.Text(block["id"]), exact.Text(block["name"])
		if input := exact.Text(block["input"]); input != "{}" { // imitations send the input here, whole
			a.addArguments(call, input)
		}
	}
}

func (u anthropicUsage) count(a *assembly) {
	a.inputTokens, a.outputTokens = max(a.inputTokens, u.Input+u.CacheCreation+u.CacheRead), cmp.Or(u.Output, a.outputTokens)
}
