package model

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

type object = map[string]any

// unsignedCall is what Gemini documents for a call that another model made.
var unsignedCall = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)

// openAI speaks Chat Completions, as the many servers that imitate it do.
type openAI struct{}

func (openAI) path(base string) string {
	return strings.TrimSuffix(base, "/chat/completions") + "/chat/completions"
}

func (openAI) authorise(header http.Header, key string) {
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
}

func (p openAI) encode(m *Model, request Request) any {
	messages := []object{{"role": "system", "content": request.System}}
	for _, message := range request.Messages {
		last := messages[len(messages)-1]
		switch {
		case message.Author != "":
			messages = append(messages, p.said(m, message))
			for _, call := range message.Calls {
				messages = append(messages, object{"role": "tool", "tool_call_id": call.ID, "content": call.Answer})
			}
		case last["role"] == "user": // many chat templates insist that the roles alternate
			last["content"] = last["content"].(string) + "\n\n" + message.Text
		default:
			messages = append(messages, object{"role": "user", "content": message.Text})
		}
	}
	body := object{"model": m.Model, "messages": messages, "stream": true, "stream_options": object{"include_usage": true}}
	var tools []object
	for _, tool := range request.Tools {
		tools = append(tools, object{"type": "function",
			"function": object{"name": tool.Name, "description": tool.Description, "parameters": adapt(tool.Schema, m.profile())}})
	}
	if tools != nil {
		body["tools"] = tools
	}
	if m.MaxOutputTokens > 0 && m.profile() == profileOpenAI {
		body["max_completion_tokens"] = m.MaxOutputTokens
	} else if m.MaxOutputTokens > 0 {
		body["max_tokens"] = m.MaxOutputTokens
	}
	return body
}

func (openAI) said(m *Model, message Message) object {
	said, own := object{"role": "assistant", "content": message.Text}, message.Author == m.author()
	if reasoning := message.Reasoning; own {
		if reasoning.Field == thinkOpen {
			said["content"] = thinkOpen + reasoning.Text + thinkClose + "\n" + message.Text
		} else if reasoning.Field != "" {
			said[reasoning.Field] = reasoning.Text
		}
		if reasoning.Blocks != nil {
			said["reasoning_details"] = reasoning.Blocks
		}
	}
	var calls []object
	for _, call := range message.Calls {
		sent := object{"id": call.ID, "type": "function", "function": object{"name": call.replayedName(), "arguments": string(call.replayedInput())}}
		if own && call.Extra != nil {
			sent["extra_content"] = call.Extra
		} else if !own && m.profile() == profileGemini {
			sent["extra_content"] = unsignedCall
		}
		calls = append(calls, sent)
	}
	if calls != nil {
		said["tool_calls"] = calls
	}
	return said
}

type openAIChunk struct {
	Error   any `json:"error"`
	Choices []struct {
		Delta struct {
			Content          string            `json:"content"`
			Refusal          string            `json:"refusal"`
			ReasoningContent string            `json:"reasoning_content"`
			Reasoning        string            `json:"reasoning"`
			ReasoningDetails []json.RawMessage `json:"reasoning_details"`
			ToolCalls        []openAICallDelta `json:"tool_calls"`
		} `json:"delta"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		PromptTokens     int `json:"prompt_tokens"`
		CompletionTokens int `json:"completion_tokens"`
	} `json:"usage"`
}

type openAICallDelta struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name string `json:"name"`
		// Arguments should be a string, but some servers send the object itself.
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content"`
}

func (p openAI) take(a *assembly, data []byte) error {
	if strings.TrimSpace(string(data)) == "[DONE]" {
		a.ended, a.closed = true, true
		return nil
	}
	var chunk openAIChunk
	if err := json.Unmarshal(data, &chunk); err != nil {
		return unreadable(err)
	} else if chunk.Error != nil {
		return refusal(http.StatusOK, data)
	}
	a.inputTokens, a.outputTokens = cmp.Or(chunk.Usage.PromptTokens, a.inputTokens), cmp.Or(chunk.Usage.CompletionTokens, a.outputTokens)
	for _, choice := range chunk.Choices {
		delta := choice.Delta
		if delta.ReasoningContent != "" {
			a.addReasoning("reasoning_content", delta.ReasoningContent)
		} else {
			a.addReasoning("reasoning", delta.Reasoning)
		}
		for _, detail := range delta.ReasoningDetails {
			p.takeDetail(a, detail)
		}
		a.addText(delta.Content + delta.Refusal)
		for _, call := range delta.ToolCalls {
			p.takeCall(a, call)
			// Gemini sends each call whole, with the count of tokens, and may send no finish reason.
			a.ended = a.ended || call.Index == nil && chunk.Usage.CompletionTokens > 0 && exact.IsObject([]byte(a.calls[len(a.calls)-1].arguments.String()))
		}
		if choice.FinishReason != "" {
			a.finish, a.ended = choice.FinishReason, true
		}
	}
	return nil
}

// takeCall finds the call that a delta belongs to. Servers leave out the index,
// give every call the same one, and blank or repeat the id and the name.
func (openAI) takeCall(a *assembly, delta openAICallDelta) {
	index, name := -1, delta.Function.Name
	if delta.Index != nil {
		index = *delta.Index
	}
	var arguments string
	if json.Unmarshal(delta.Function.Arguments, &arguments) != nil {
		arguments = string(delta.Function.Arguments)
	}
	call := a.callAt(index)
	if delta.Index == nil {
		for _, earlier := range a.calls {
			if delta.ID == "" || earlier.id == delta.ID {
				call = earlier
			}
		}
	}
	if call == nil || name != "" && call.name != "" && call.isFollowedBy(delta.ID, name, arguments) {
		call = a.newCall(index)
	}
	call.id, call.name = cmp.Or(call.id, delta.ID), cmp.Or(call.name, name)
	a.addArguments(call, arguments)
	if len(delta.ExtraContent) > 0 && string(delta.ExtraContent) != "null" {
		call.extra = delta.ExtraContent
	}
}

// isFollowedBy reports whether a delta that has a name begins another call than c.
func (c *partialCall) isFollowedBy(id, name, arguments string) bool {
	if id != "" && c.id != "" {
		return id != c.id || name != c.name
	}
	return name != c.name || strings.HasPrefix(arguments, "{") && json.Valid([]byte(c.arguments.String()))
}

// takeDetail joins OpenRouter's pieces of reasoning that belong together.
func (openAI) takeDetail(a *assembly, text json.RawMessage) {
	value, _ := exact.Decode(text) // what is no object is left out
	detail, ok := value.(object)
	if !ok {
		return
	}
	if len(a.blocks) > 0 && detail["type"] != "reasoning.encrypted" {
		last := a.blocks[len(a.blocks)-1].fields
		if exact.Text(last["type"]) == exact.Text(detail["type"]) && exact.Text(last["index"]) == exact.Text(detail["index"]) {
			for _, field := range []string{"text", "summary", "signature"} {
				a.extendBlock(field, exact.Text(detail[field]))
			}
			return
		}
	}
	a.newBlock(detail)
}
