package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

const (
	// maxWait is within the minute after which clients and proxies commonly give up.
	maxWait      = 45 * time.Second
	pollInterval = 250 * time.Millisecond
	waitProperty = `"waitSeconds":{"type":"number","maximum":45,"description":"Wait up to this long for the member."}`

	// roundTripRevision is the first in which a stateless server can ask the client for anything.
	roundTripRevision = "2026-07-28"
)

// own holds the door's own tools, but for the two that call a capability by name.
var own = map[string]func(visit, context.Context, json.RawMessage) (any, error){
	searchTool:     typed(visit.search),
	statusTool:     typed(visit.status),
	runFlowTool:    typed(visit.runFlow),
	flowStatusTool: typed(visit.flowStatus),
	skillFileTool:  typed(visit.readSkillFile),

	featuresTool:   visit.formFeatures,
	listTool:       visit.listForms,
	presentTool:    visit.presentForm,
	formStatusTool: typed(visit.formStatus),
	submissionTool: visit.readSubmission,
}

func typed[In any](run func(visit, context.Context, In) (any, error)) func(visit, context.Context, json.RawMessage) (any, error) {
	return func(v visit, ctx context.Context, arguments json.RawMessage) (any, error) {
		var in In
		if err := readArguments(arguments, &in); err != nil {
			return nil, err
		}
		return run(v, ctx, in)
	}
}

func readArguments(arguments json.RawMessage, into any) error {
	if err := json.Unmarshal(arguments, into); err != nil && len(arguments) > 0 {
		return catalog.ErrArguments.New("the arguments do not fit the tool's schema: %.200s", err)
	}
	return nil
}

func (v visit) callTool(ctx context.Context, call *sdk.CallToolRequest) *sdk.CallToolResult {
	// The client has shown the link and sends its call again. Whatever it says that
	// the member did, it is only told how the proposal stands.
	if id := call.Params.RequestState; id != "" {
		asked := watch{ID: id}
		if answer, ok := call.Params.InputResponses[linkRequest].(*sdk.ElicitResult); ok && answer.Action == "accept" {
			asked.WaitSeconds = maxWait.Seconds()
		}
		return v.result(v.status(ctx, asked))
	}
	if run := own[call.Params.Name]; run != nil && v.Catalog.Now().Capability(call.Params.Name) == nil {
		return v.result(run(v, ctx, call.Params.Arguments))
	}
	answer, err := v.callCapability(ctx, call.Params.Name, call.Params.Arguments)
	if err == nil && answer.Proposal != nil && opensLinks(call) && waits(answer.Proposal) {
		return &sdk.CallToolResult{RequestState: answer.Proposal.ID, InputRequests: sdk.InputRequestMap{linkRequest: &sdk.ElicitParams{
			Mode: "url", URL: answer.Proposal.URL, Message: "Countersign: " + answer.Proposal.Items[0].Title}}}
	}
	return textResult(v.answerText(answer, err))
}

func (v visit) answerText(answer gate.Answer, err error) (text []byte, failed bool) {
	switch {
	case err != nil:
		return v.text(nil, err)
	case answer.Proposal != nil:
		return v.text(told(answer.Proposal), nil)
	}
	return answer.Result, false
}

const linkRequest = "decide"

func opensLinks(call *sdk.CallToolRequest) bool {
	can := call.ClientCapabilities()
	return call.ProtocolVersion() >= roundTripRevision && can != nil && can.Elicitation != nil && can.Elicitation.URL != nil
}

func (v visit) callCapability(ctx context.Context, name string, arguments json.RawMessage) (gate.Answer, error) {
	snapshot, onlyReads := v.Catalog.Now(), name == readTool
	if (name == readTool || name == proposeTool) && snapshot.Capability(name) == nil {
		var named struct {
			Tool      string
			Arguments json.RawMessage
		}
		if err := readArguments(arguments, &named); err != nil {
			return gate.Answer{}, err
		}
		name, arguments = named.Tool, named.Arguments
	}
	if capability := snapshot.Tool(name); v.Gate.Offers(snapshot, v.caller.Member, capability) {
		// What pays or approves can never run, and the gate's refusal says more.
		switch risk := capability.Review.Risk; {
		case risk == adapter.Funds || risk == adapter.Approval:
		case !v.reach()(capability.Code):
			return gate.Answer{}, v.refuse("capability.call", capability.Code, chat.ErrNotInSkills.New("%s is in none of this agent's skills", name))
		case onlyReads && risk != adapter.Read:
			return gate.Answer{}, v.refuse("capability.call", capability.Code, catalog.ErrArguments.New("%s is no read; call it with %s", name, proposeTool))
		}
		name = capability.Code
	}
	return v.Gate.Call(ctx, v.caller, gate.Request{Capability: name, Arguments: arguments, Agent: v.agentCode(), ReadOnly: onlyReads, UseRules: true})
}

// waits reports whether a proposal has yet to be decided, or its write to come back.
func waits(p *proposal.Proposal) bool {
	for _, item := range p.Items {
		if item.State == proposal.Pending || item.State == proposal.Executing {
			return true
		}
	}
	return false
}

func told(p *proposal.Proposal) any {
	message := "Each item's state says what came of it. Only an applied one is done; never repeat one that is unknown."
	if waits(p) {
		message = "Nothing that is pending has been done. The member must confirm it at " + p.URL
	}
	return map[string]any{"proposal": p, "message": message}
}

// watch asks how something stands that waits for the member.
type watch struct {
	ID          string
	WaitSeconds float64
}

// await looks again and again while look says that the member is awaited, for as long as was asked.
func (v visit) await(ctx context.Context, w watch, look func() (answer any, waiting bool, err error)) (any, error) {
	if w.ID == "" || strings.ContainsRune(w.ID, 0) {
		return nil, catalog.ErrArguments.New("give the id")
	}
	if w.WaitSeconds > 0 {
		valid, release, err := v.Members.WhileValid(ctx, v.caller)
		if err != nil {
			return nil, err
		}
		defer release()
		ctx = valid
	}
	patience := time.NewTimer(time.Duration(min(w.WaitSeconds, maxWait.Seconds()) * float64(time.Second)))
	defer patience.Stop()
	for {
		answer, waiting, err := look()
		if err != nil || !waiting {
			return answer, err
		}
		select {
		case <-time.After(pollInterval):
		case <-patience.C:
			return answer, nil
		case <-v.Assistant.Closing():
			return answer, nil
		case <-ctx.Done():
			if cause := context.Cause(ctx); errors.Is(cause, identity.ErrUnauthenticated) {
				return nil, cause
			}
			return answer, nil
		}
	}
}

func (v visit) status(ctx context.Context, asked watch) (any, error) {
	return v.await(ctx, asked, func() (any, bool, error) {
		p, err := v.Gate.Proposal(ctx, v.caller, asked.ID)
		if err != nil {
			return nil, false, err
		}
		return told(p), waits(p), nil
	})
}

func (v visit) result(value any, err error) *sdk.CallToolResult {
	return textResult(v.text(value, err))
}

func (v visit) text(value any, err error) (text []byte, failed bool) {
	if err != nil {
		value = map[string]any{"error": v.public(err)}
	}
	_, refused := value.(host.Refusal)
	return exact.Encode(value), err != nil || refused
}

// textResult carries JSON as text only, because clients round the long numbers of structured content.
func textResult(text []byte, failed bool) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(text)}}, IsError: failed}
}

func (v visit) public(err error) *fault.Error {
	public := fault.Public(err)
	if cause := errors.Unwrap(public); cause != nil {
		v.Logger.Error("request failed", "route", "mcp", "code", public.Code, "cause", cause, "trace", v.traceID)
		return public.With("traceId", v.traceID)
	}
	return public
}
