package collection

import (
	"context"
	"slices"

	"github.com/countersign/countersign/internal/assistant/collection/layout"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
)

const (
	noArguments = `{"type":"object"}`
	dataSchema  = `{"type":"object","properties":{"rows":{"type":"array","items":{"type":"object"}},"values":{"type":"object"},` +
		`"state":{"type":"string","enum":["ready","empty","incomplete","failed","uninitialized"]},"summary":{"type":"string"},"coverage":{"type":"string"}},"required":["rows"]}`
)

var capabilities = map[string]any{
	"declarativeUi": 1, "chatActions": 1, "collectionValueLabels": 1, "collectionLayouts": 1,
	"skillLocalization": 1, "templateLocalization": 1, "liveLocalization": 1,
	"types": []string{layout.Editor, layout.Collection}, "businessStatus": false,
	"limits": map[string]int{"templateBytes": maxTemplateBytes, "instanceBytes": maxDataBytes, "rows": maxRows, "instances": maxInstances, "submissions": maxSubmissions},
}

// Tools returns the ui_* tools, which are offered where a skill has a UI template.
func (s *Service) Tools() []host.Tool {
	tools := []host.Tool{
		host.NewTool("ui_capabilities", "What collections and editors support.", noArguments, host.Plain,
			func(context.Context, host.Scene, struct{}) (any, error) { return capabilities, nil }),
		host.NewTool("ui_list", "List the skills' collection and editor templates, and those shown so far.", noArguments, host.Plain, s.list),
		host.NewTool("ui_present", "Show rows to the member in a template from ui_list. Returns at once; their action comes as a notice.",
			`{"type":"object","properties":{"key":{"type":"string"},"data":`+dataSchema+`},"required":["key","data"]}`, host.Plain, s.presentTool),
		host.NewTool("ui_update", "Show new data, as for ui_present, in place of an instance, which becomes read-only.",
			`{"type":"object","properties":{"id":{"type":"string"},"expectedRevision":{"type":"integer"},"data":{"type":"object"}},"required":["id","expectedRevision","data"]}`, host.Plain, s.update),
		host.NewTool("ui_read_submission", "Read the input and data that an action froze.",
			`{"type":"object","properties":{"submissionId":{"type":"string"}},"required":["submissionId"]}`, host.Plain, s.readSubmission),
	}
	for i := range tools {
		tools[i].Offered = func(scene host.Scene) bool {
			return slices.ContainsFunc(scene.Skills, func(s *skill.Skill) bool { return len(s.Templates().UI) > 0 })
		}
	}
	return tools
}

type listed struct {
	Key      string           `json:"key"`
	Template *layout.Template `json:"template"`
	skill    *skill.Skill
}

func templatesOf(scene host.Scene) []listed {
	all := []listed{}
	for _, s := range scene.Skills {
		for _, template := range s.Templates().UI {
			all = append(all, listed{s.Key(template.ID), template, s})
		}
	}
	return all
}

func (s *Service) list(ctx context.Context, scene host.Scene, _ struct{}) (any, error) {
	stored, err := s.instances.List(ctx, s.db, scene.Conversation)
	instances, problems := []map[string]any{}, []map[string]any{}
	for _, in := range stored {
		entry := map[string]any{"id": in.ID, "key": in.Key, "revision": in.Revision, "readOnly": in.closed(scene) != ""}
		if instances = append(instances, entry); in.ReplacedBy != "" {
			entry["replacedBy"] = in.ReplacedBy
		}
	}
	for _, owner := range scene.Skills {
		for _, problem := range owner.Templates().Problems.Errors() {
			problems = append(problems, map[string]any{"source": owner.Code, "message": problem.Message, "line": problem.Line})
		}
	}
	templates := templatesOf(scene)
	for i, t := range templates {
		templates[i].Template = source.Localise(t.Template, t.skill.Templates().Strings, "")
	}
	return map[string]any{"templates": templates, "errors": problems, "instances": instances}, err
}

func (s *Service) presentTool(ctx context.Context, scene host.Scene, asked struct {
	Key  string `json:"key"`
	Data Data   `json:"data"`
}) (shown any, err error) {
	err = s.log.Write(ctx, scene.Caller.Actor(), func(tx *audit.Tx) error {
		in, err := s.present(ctx, tx, scene, asked.Key, asked.Data)
		if err == nil {
			shown = in.receipt
		}
		return err
	})
	return shown, err
}

func (s *Service) update(ctx context.Context, scene host.Scene, asked struct {
	ID               string `json:"id"`
	ExpectedRevision *int   `json:"expectedRevision"`
	Data             Data   `json:"data"`
}) (shown any, err error) {
	if asked.ExpectedRevision == nil {
		return nil, fault.Invalid.New("expectedRevision is required; ui_list gives it")
	}
	err = s.log.Write(ctx, scene.Caller.Actor(), func(tx *audit.Tx) error {
		old, err := s.instances.Get(ctx, tx, scene, asked.ID)
		if err != nil {
			return err
		} else if err := old.changeable(scene, *asked.ExpectedRevision); err != nil {
			return err
		}
		next, err := s.present(ctx, tx, scene, old.Key, asked.Data)
		if err != nil {
			return err
		}
		shown, old.Status, old.ReplacedBy, old.Revision = next.receipt, superseded, next.ID, old.Revision+1
		return s.put(ctx, tx, old)
	})
	return shown, err
}

func (s *Service) readSubmission(ctx context.Context, scene host.Scene, asked struct {
	SubmissionID string `json:"submissionId"`
}) (any, error) {
	frozen, err := s.submissions.Get(ctx, s.db, scene, asked.SubmissionID)
	if err != nil {
		return nil, err
	}
	in, err := s.instances.Get(ctx, s.db, scene, frozen.InstanceID)
	if err == nil && in.Status == superseded {
		err = fault.NotFound.New("this was sent from data that %s has replaced", in.ReplacedBy)
	}
	return frozen, err
}
