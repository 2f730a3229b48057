package question

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

// request is how the assistant asks.
type request struct {
	RequestKey string `json:"requestKey"`
	Reason     string `json:"reason"`
	Source     struct {
		Kind       string          `json:"kind"`
		Definition json.RawMessage `json:"definition"`
		Key        string          `json:"key"`
	} `json:"source"`
	Prefill exact.Object `json:"prefill,omitempty"`
}

// without keeps a question to one plain step, and keeps the assistant from naming a capability to search.
var without = []string{string(field.GroupToggle), string(field.LineItems), string(field.Attachments), "dependsOn", "visibleWhen", "optionsFrom"}

func checkLength(name, text string, most int) error {
	if strings.TrimSpace(text) == "" || utf8.RuneCountInString(text) > most {
		return fault.Invalid.New("%s must have 1 to %d characters", name, most)
	}
	return nil
}

// question returns what the request asks, not yet stored.
func (r request) question(scene host.Scene) (q *question, err error) {
	q = &question{ID: db.NewID("req"), Conversation: scene.Conversation, RequestKey: r.RequestKey, Reason: r.Reason,
		Digest: source.Digest(r), State: Pending, Receipts: map[string]json.RawMessage{}}
	switch from := r.Source; {
	case from.Kind == "dynamic" && from.Definition != nil && from.Key == "":
		q.Definition, err = readDefinition(from.Definition)
	case from.Kind == "template" && from.Definition == nil:
		err = q.takeForm(scene, from.Key)
	default:
		err = fault.Invalid.New(`source is {kind: "dynamic", definition} or {kind: "template", key}`)
	}
	var issues field.Issues
	q.Draft, issues = field.CheckPrefill(q.Definition.Fields, r.Prefill)
	for _, err := range []error{checkLength("requestKey", r.RequestKey, maxKeyLength), checkLength("reason", r.Reason, maxReasonLength), err, issues.Err(), q.admit(r.Prefill)} {
		if err != nil {
			return nil, err
		}
	}
	return q, nil
}

func readDefinition(raw json.RawMessage) (Definition, error) {
	text, _ := exact.Plain(raw) // part of valid JSON
	if len(text) > maxDefinitionBytes {
		return Definition{}, fault.TooLarge.New("the definition is larger than %d KiB", maxDefinitionBytes>>10)
	}
	var problems fault.Problems
	n := source.Parse(source.Block{Text: string(text)}, nil, &problems).Only("title", "description", "fields")
	d := Definition{n.Need("title").Text(1, 120), n.Get("description").Text(0, 2000),
		(&field.Reader{Without: without, MaxOptions: maxOptions}).Read(n.Need("fields").List(1, maxFields))}
	var messages []string
	for _, problem := range problems {
		messages = append(messages, problem.Message)
	}
	if messages != nil {
		return Definition{}, fault.Invalid.New("in the definition: %.2000s", strings.Join(messages, "; "))
	}
	return d, nil
}

// takeForm asks the fields of a skill's form, if it is one that a question could have been.
func (q *question) takeForm(scene host.Scene, key string) error {
	for _, s := range scene.Skills {
		for _, form := range s.Templates().Forms {
			if s.Key(form.ID) != key {
				continue
			}
			fields := form.Steps[0].Fields
			if len(form.Steps) > 1 || form.Submit.Kind != "chat" || len(fields) > maxFields || slices.ContainsFunc(fields, func(f field.Field) bool {
				return slices.Contains(without, string(f.Type)) || f.Upstream() != nil || f.OptionsFrom != nil || len(f.Options) > maxOptions
			}) {
				// Only a model meets this code, so it is not one of the API's.
				return &fault.Error{Code: "unsupported", Message: "only a short chat form of one step and plain fields can be asked; show this one with forms_present"}
			}
			q.Definition = Definition{form.Title, form.Description, fields}
			q.Skill, q.Strings = s.Code, s.Templates().Strings.UsedBy(q.Definition)
			return nil
		}
	}
	return fault.NotFound.New("there is no form with this key; forms_list gives the keys")
}
