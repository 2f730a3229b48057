package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/assistant/form"
	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/fault"
)

// The forms_* tools keep their names, so that a skill's prompt works here as it does in chat.
const (
	featuresTool   = "forms_capabilities"
	listTool       = "forms_list"
	presentTool    = "forms_present"
	submissionTool = "forms_read_submission"
	formStatusTool = "countersign_form_status"
)

func (v visit) formTools(skills []*skill.Skill) (tools []*sdk.Tool) {
	for _, tool := range v.Forms.Tools() {
		if v.caller.Pass.ReadOnly || !tool.Offered(host.Scene{Skills: skills}) {
			return nil
		}
		if tool.Name == presentTool {
			tool.Description = "Returns the link to a form for the member to fill in. Only they can submit it. Prefill only what they have said."
		}
		tools = append(tools, ownTool(tool.Name, tool.Description, string(tool.Schema), tool.Name != presentTool))
	}
	return append(tools, ownTool(formStatusTool, "Reports whether the member has submitted a form, and gives the submissionId. If it writes, its proposal has the receipt.",
		`{"type":"object","required":["id"],"properties":{"id":{"type":"string","description":"The form's id."},`+waitProperty+`}}`, true))
}

func (v visit) formFeatures(ctx context.Context, arguments json.RawMessage) (any, error) {
	return v.runFormTool(ctx, featuresTool, host.Scene{}, arguments)
}

func (v visit) runFormTool(ctx context.Context, name string, scene host.Scene, arguments json.RawMessage) (any, error) {
	if len(arguments) == 0 {
		arguments = json.RawMessage(`{}`)
	}
	tools := v.Forms.Tools()
	return tools[slices.IndexFunc(tools, func(tool host.Tool) bool { return tool.Name == name })].Run(ctx, scene, arguments)
}

// listedForms is how many of a client's latest forms it is told of.
const listedForms = 100

func (v visit) listForms(ctx context.Context, _ json.RawMessage) (any, error) {
	conversations, err := v.Assistant.Conversations(ctx, v.caller, "", listedForms)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(conversations))
	for i, conversation := range conversations {
		ids[i] = conversation.ID
	}
	return v.Forms.List(ctx, v.skills(), ids...)
}

// presentForm gives each form a conversation of its own, in which the member can also find it.
func (v visit) presentForm(ctx context.Context, arguments json.RawMessage) (any, error) {
	if err := v.Gate.SpendRate(ctx, v.caller); err != nil {
		return nil, err
	}
	if err := v.caller.Pass.RequireWriter(); err != nil {
		return nil, v.refuse("form.use", "", err)
	}
	conversation, err := v.Assistant.Create(ctx, v.caller, v.agentCode())
	if err != nil {
		return nil, err
	}
	var presented any
	scene, err := v.Assistant.Scene(ctx, v.caller, conversation.ID)
	if err == nil {
		presented, err = v.runFormTool(ctx, presentTool, scene, arguments)
	}
	receipt, shown := presented.(map[string]any)
	if !shown {
		return presented, errors.Join(err, v.Assistant.Delete(context.WithoutCancel(ctx), v.caller, conversation.ID))
	}
	receipt["url"] = v.Gate.DecisionURL(receipt["id"].(string))
	return receipt, nil
}

func (v visit) formStatus(ctx context.Context, asked watch) (any, error) {
	return v.await(ctx, asked, func() (any, bool, error) {
		progress, err := v.Forms.Progress(ctx, v.caller, asked.ID)
		return progress, progress.Status == form.Editing || progress.Status == form.Pending, err
	})
}

func (v visit) readSubmission(ctx context.Context, arguments json.RawMessage) (any, error) {
	var asked struct{ SubmissionID string }
	if err := readArguments(arguments, &asked); err != nil {
		return nil, err
	}
	scene, err := v.Forms.SceneOf(ctx, v.caller, asked.SubmissionID)
	if err != nil && !errors.Is(err, fault.NotFound) { // in no conversation, the tool finds nothing and says so
		return nil, err
	}
	return v.runFormTool(ctx, submissionTool, scene, arguments)
}
