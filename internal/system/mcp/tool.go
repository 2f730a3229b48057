package mcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
)

// tool is a definition as its server gave it, and also the template of its capability,
// so that publishing pins every word that a model will read.
type tool struct {
	Name         string          `json:"name"`
	Title        string          `json:"title,omitempty"`
	Description  string          `json:"description,omitempty"`
	Annotations  json.RawMessage `json:"annotations,omitempty"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`

	// pin is the same for definitions that differ only in the order of keys.
	pin json.RawMessage
}

func readTool(definition json.RawMessage) (t tool, err error) {
	if err = json.Unmarshal(definition, &t); err != nil || t.Name == "" {
		return t, errors.New("the template of an MCP capability is a tool's definition, with its name")
	}
	t.pin, err = exact.Canonical(exact.Encode(t))
	return t, err
}

const maxCodeLength = 128

var unfit = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

func (t tool) operation() adapter.Operation {
	code := unfit.ReplaceAllString(t.Name, "_")
	if strings.Trim(code, "_") == "" || len(code) > maxCodeLength {
		code = fmt.Sprintf("tool_%.4x", sha256.Sum256([]byte(t.Name)))
	}
	var hints struct{ Title string }
	_ = json.Unmarshal(t.Annotations, &hints) // older revisions keep the title there
	return adapter.Operation{Key: t.Name, Code: code, Title: cmp.Or(t.Title, hints.Title, t.Name), Description: t.Description,
		Template: t.pin, InputSchema: t.InputSchema, Risk: adapter.Funds}
}

func (c *client) Prepare(template json.RawMessage) (adapter.Call, error) {
	t, err := readTool(template)
	if err != nil {
		return nil, err
	}
	mirrors, err := mirrorsIn(t.InputSchema)
	return &call{c, t, mirrors}, err
}

type call struct {
	client  *client
	tool    tool
	mirrors []mirror
}

func (*call) Check(map[string]any) error { return nil }

func (c *call) Do(ctx context.Context, r adapter.Request) (json.RawMessage, error) {
	result, err := c.try(ctx, r, r.Write)
	if !r.Write && (forgotten(err) || errors.Is(err, errChanged)) {
		return c.try(ctx, r, true)
	}
	return result, err
}

var errChanged = errors.New("a tool's definition has changed")

func (c *call) try(ctx context.Context, r adapter.Request, listAgain bool) (json.RawMessage, error) {
	s, err := c.client.session(ctx, c.client.auth, r.Member, listAgain)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(s.tools[c.tool.Name].pin, c.tool.pin) {
		return nil, &adapter.Error{NotDone: true, Cause: errChanged,
			Message: "the MCP server has changed this tool since it was reviewed, or does not offer it to you; an administrator must sync and review it"}
	}
	var answer result
	err = c.client.ask(ctx, s.peer, request{method: "tools/call", write: r.Write, header: c.header(r.Arguments),
		params: map[string]any{"name": c.tool.Name, "arguments": r.Arguments}}, &answer)
	if err != nil {
		return nil, err
	}
	return answer.value()
}

type result struct {
	Type       string          `json:"resultType"`
	Content    []content       `json:"content"`
	Structured json.RawMessage `json:"structuredContent"`
	IsError    bool            `json:"isError"`
}

// content leaves out the bytes of images, sound and files, which could be neither redacted nor read.
type content struct {
	Type     string   `json:"type,omitempty"`
	Text     string   `json:"text,omitempty"`
	Name     string   `json:"name,omitempty"`
	URI      string   `json:"uri,omitempty"`
	MimeType string   `json:"mimeType,omitempty"`
	Resource *content `json:"resource,omitempty"`
}

// value returns the structured result, or else the content: one part by itself, or several as a list.
func (r result) value() (json.RawMessage, error) {
	parts := []json.RawMessage{}
	for _, part := range r.Content {
		parts = append(parts, part.value())
	}
	value := exact.Encode(parts)
	if len(parts) == 1 {
		value = parts[0]
	}
	switch structured := len(r.Structured) > 0 && string(r.Structured) != "null"; {
	case r.IsError: // a tool may fail half way, so this proves nothing
		return nil, &adapter.Error{Message: "the tool reported an error", Reply: value}
	case r.Type != "" && r.Type != "complete":
		return nil, &adapter.Error{Message: "the tool asks for more input, which Countersign does not give"}
	case structured:
		return r.Structured, nil
	case r.Content == nil:
		return nil, &adapter.Error{Message: "the server's answer is no tool's result"}
	}
	return value, nil
}

// value gives JSON that came as text as JSON, so that a scope can find its records.
func (c content) value() json.RawMessage {
	text := bytes.TrimSpace([]byte(c.Text))
	switch {
	case c.Type != "text":
		return exact.Encode(c)
	case len(text) > 0 && (text[0] == '{' || text[0] == '[') && json.Valid(text):
		return text
	}
	return exact.Encode(c.Text)
}
