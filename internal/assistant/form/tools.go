package form

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/form/template"
	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/fault"
)

const (
	readSubmissionTool = "forms_read_submission"
	noArguments        = `{"type":"object","properties":{}}`
)

// features are what forms_capabilities announces: those of version 1, and then Countersign's own.
var features = []string{
	"declarativeForms", "singleClickChat", "fieldDependencies", "conditionalFields", "groupToggle", "switch", "readSubmission",
	"skillLocalization", "templateLocalization", "liveLocalization",
	"searchedOptions", "lineItems", "attachments", "capabilityOperations", "submissionIdMapping", "manualRecovery", "cancel", "summary",
}

// Tools returns the forms_* tools, which are offered where a skill has a form. None of them can fill in or submit one.
func (e *Engine) Tools() []host.Tool {
	tools := []host.Tool{
		host.NewTool("forms_capabilities", "Say which features of forms this host has.", noArguments, host.Plain, announce),
		host.NewTool("forms_list", "List the skills' forms with their keys, and those shown in this conversation.", noArguments, host.Plain, e.listTool),
		host.NewTool("forms_present", "Show the member a form. It returns at once: only the member can submit, and you are told when they have. Prefill only what they have said.",
			`{"type":"object","properties":{"key":{"type":"string"},"prefill":{"type":"object","description":"{stepId: {field: value}}; money as a decimal string"}},"required":["key"]}`, host.Plain, e.presentTool),
		host.NewTool(readSubmissionTool, "Read the frozen values of a form that the member has sent to this conversation.",
			`{"type":"object","properties":{"submissionId":{"type":"string"}},"required":["submissionId"]}`, host.Plain, e.readTool),
	}
	for i := range tools {
		tools[i].Offered = func(scene host.Scene) bool {
			return slices.ContainsFunc(scene.Skills, func(s *skill.Skill) bool { return len(s.Templates().Forms) > 0 })
		}
	}
	return tools
}

func announce(context.Context, host.Scene, struct{}) (any, error) {
	flags := map[string]int{}
	for _, feature := range features {
		flags[feature] = 1
	}
	return flags, nil
}

func (e *Engine) listTool(ctx context.Context, scene host.Scene, _ struct{}) (any, error) {
	return e.List(ctx, scene.Skills, scene.Conversation)
}

// List answers forms_list, with the instances of conversations that the caller has been admitted to.
func (e *Engine) List(ctx context.Context, skills []*skill.Skill, conversations ...string) (any, error) {
	type keyed struct {
		Key      string             `json:"key"`
		Template *template.Template `json:"template"`
	}
	type located struct {
		Source  string `json:"source"`
		Message string `json:"message"`
		Line    int    `json:"line,omitempty"`
	}
	templates, faults := []keyed{}, []located{}
	forms, problems := list(skills, e.config.Catalog.Now())
	for _, f := range forms {
		templates = append(templates, keyed{f.key, source.Localise(f.template, f.skill.Templates().Strings, "")})
	}
	for _, problem := range problems {
		if problem.Severity == fault.SeverityError {
			faults = append(faults, located{problem.File, problem.Message, problem.Line})
		}
	}
	instances, err := e.store.heads(ctx, e.config.DB, conversations...)
	return map[string]any{"templates": templates, "instances": append([]head{}, instances...), "errors": faults}, err
}

func (e *Engine) presentTool(ctx context.Context, scene host.Scene, asked struct {
	Key     string          `json:"key"`
	Prefill json.RawMessage `json:"prefill"`
}) (any, error) {
	var prefill Answers
	if len(asked.Prefill) > maxDraftBytes {
		return nil, fault.TooLarge.New("the prefill is larger than %d KiB", maxDraftBytes>>10)
	} else if asked.Prefill != nil && prefill.UnmarshalJSON(asked.Prefill) != nil {
		return nil, fault.Invalid.New("prefill is grouped by step, as {step: {field: value}}")
	}
	in, err := e.present(ctx, scene, asked.Key, "", prefill)
	if err != nil {
		return nil, err
	}
	return map[string]any{"id": in.ID, "status": in.Status}, nil
}

// readTool reads only what was sent to the conversation. What went to an operation may hold redacted fields.
func (e *Engine) readTool(ctx context.Context, scene host.Scene, asked struct {
	SubmissionID string `json:"submissionId"`
}) (any, error) {
	in, err := e.store.submitted(ctx, scene.Conversation, asked.SubmissionID)
	if errors.Is(err, fault.NotFound) || err == nil && in.Template.Submit.Kind != template.Chat {
		return nil, fault.NotFound.New("no form was sent to this conversation with that submissionId")
	} else if err != nil {
		return nil, err
	}
	frozen := map[string]any{"submissionId": in.SubmissionID, "deliveryStatus": "delivered",
		"values": in.Values, "initialValues": in.Initial, "touched": in.Touched,
		"template": in.Template, "templateDigest": in.Digest, "source": in.Key, "sourceRevision": in.SourceRevision,
		"instanceId": in.ID, "runId": in.Conversation, "conversationId": in.Conversation,
		"locale": in.Locale, "displayTemplate": source.Localise(in.Template, in.Strings, in.Locale)}
	if in.Project != "" {
		frozen["projectId"] = in.Project
	}
	return frozen, nil
}
