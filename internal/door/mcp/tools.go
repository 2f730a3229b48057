package mcp

import (
	"context"
	"encoding/json"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

const statusTool = "countersign_proposal_status"

var statusDefinition = &sdk.Tool{
	Name:        statusTool,
	Title:       "Get the status of a proposal",
	Description: "Reports whether the member has applied a proposed write, and what came of it.",
	InputSchema: json.RawMessage(`{"type":"object","required":["id"],"properties":{"id":{"type":"string","description":"The proposal's id."}}}`),
	Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true},
}

var effects = map[adapter.Risk]string{
	adapter.Write:    "This only proposes the change. It takes effect once the member confirms it at the returned link.",
	adapter.Funds:    "This is always refused, with a link to where the member can pay.",
	adapter.Approval: "This is always refused, with a link to where the member can decide.",
}

func (c Config) listTools(caller identity.Caller) *sdk.ListToolsResult {
	list := &sdk.ListToolsResult{Cacheable: sdk.Cacheable{CacheScope: "private"}}
	for _, capability := range c.Gate.Offered(caller.Member) {
		compiled, err := capability.Compiled()
		if err != nil {
			c.Logger.Error("capability cannot be offered", "capability", capability.Code, "cause", err)
			continue
		}
		risk := capability.Review.Risk
		list.Tools = append(list.Tools, &sdk.Tool{
			Name: capability.ToolName(), Title: capability.Title(), InputSchema: compiled.Input.Schema,
			Description: strings.TrimSpace(capability.Title() + "\n" + capability.Description() + "\n" + effects[risk]),
			// A call destroys nothing: at most it adds a proposal.
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: risk == adapter.Read, DestructiveHint: new(false)},
		})
	}
	list.Tools = append(list.Tools, statusDefinition)
	return list
}

func (c Config) callTool(ctx context.Context, caller identity.Caller, call *sdk.CallToolParamsRaw) *sdk.CallToolResult {
	request := gate.Request{Capability: call.Name, Arguments: call.Arguments, UseRules: true}
	if capability := c.Catalog.Now().Tool(call.Name); capability != nil {
		request.Capability = capability.Code
	} else if call.Name == statusTool {
		return c.status(ctx, caller, call.Arguments)
	}
	answer, err := c.Gate.Call(ctx, caller, request)
	switch {
	case err != nil:
		return c.failure(err)
	case answer.Ruled():
		return jsonResult(map[string]any{"proposal": answer.Proposal,
			"message": "A rule that the member signed covers this, so it was sent without review. The item's state says what came of it."})
	case answer.Proposal != nil:
		return jsonResult(map[string]any{"proposal": answer.Proposal,
			"message": "Nothing has been changed yet. The member must confirm at " + answer.Proposal.URL})
	}
	return textResult(answer.Result)
}

func (c Config) status(ctx context.Context, caller identity.Caller, arguments json.RawMessage) *sdk.CallToolResult {
	var asked struct{ ID string }
	if err := json.Unmarshal(arguments, &asked); err != nil || asked.ID == "" || strings.ContainsRune(asked.ID, 0) {
		return c.failure(catalog.ErrArguments.New("give the proposal's id as id"))
	}
	proposal, err := c.Gate.Proposal(ctx, caller, asked.ID)
	if err != nil {
		return c.failure(err)
	}
	return jsonResult(map[string]any{"proposal": proposal})
}

func jsonResult(value any) *sdk.CallToolResult { return textResult(exact.Encode(value)) }

// textResult carries JSON as text only, because clients round the long numbers of structured content.
func textResult(text []byte) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(text)}}}
}
