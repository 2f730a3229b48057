package form

import (
	"maps"

	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/form/template"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// input returns an operation's arguments, and whether the form displays them all.
// It displays the answers, of earlier steps in a summary, and plain results. The
// submission's id says nothing that a member could check.
func (in *instance) input(mappings map[string]template.Mapping, submissionID string) (arguments map[string]any, displayed bool) {
	arguments, displayed = map[string]any{}, true
	for name, mapping := range mappings {
		value, shown := in.resolve(mapping, submissionID)
		if value != nil {
			arguments[name], displayed = value, displayed && shown
		}
	}
	return arguments, displayed
}

// inputDigest is the same for every attempt with the same input.
func (in *instance) inputDigest(action *template.Action) string {
	arguments, _ := in.input(action.Input, "")
	return source.Digest(arguments)
}

// fit words arguments as an operation's schema takes them.
func (e *Engine) fit(operation string, arguments map[string]any) map[string]any {
	if input := e.inputOf(operation); input != nil {
		return input.Fit(arguments)
	}
	return arguments
}

// requireResults refuses an action that takes from a step whose result was lost, as when
// a person has settled its write. Left out, that argument could make it another write.
func (in *instance) requireResults(action *template.Action) error {
	for _, mapping := range action.Input {
		if step, _, isResult := mapping.Result(); isResult && !exact.IsObject(in.Ran[step].Result) {
			return ErrNoResult.New("this needs the result of the step %s, which is not known; finish it in the business system", step)
		}
	}
	return nil
}

// argument returns an answer as an operation gets it.
func argument(f *field.Field, answer any) any {
	switch answer := answer.(type) {
	case string:
		if f.Type == field.Money {
			return catalog.Amount(answer)
		}
	case []any:
		if f.Type == field.Attachments {
			return standIns(f, answer)
		}
		lines := make([]any, len(answer))
		for i, line := range answer {
			values := maps.Clone(line.(field.Values))
			for name, value := range values {
				values[name] = argument(field.Find(f.Fields, name), value)
			}
			lines[i] = values
		}
		return lines
	}
	return answer
}

func (in *instance) resolve(mapping template.Mapping, submissionID string) (value any, displayed bool) {
	reference, isAnswer := mapping.Answer()
	switch {
	case isAnswer:
		return argument(in.Template.Field(reference), in.Values.of(reference)), true
	case mapping.From == template.SubmissionID:
		return submissionID, true
	case mapping.From == template.ProjectID && in.Project != "":
		return in.Project, false
	case mapping.Value != nil:
		value, _ = exact.Decode(mapping.Value) // it was read as JSON
		return value, false
	}
	return in.result(mapping)
}

func (in *instance) result(mapping template.Mapping) (value any, displayed bool) {
	step, key, isResult := mapping.Result()
	if !isResult {
		return nil, false
	}
	whole, _ := exact.Decode(in.Ran[step].Result) // a step may have no result
	result, _ := whole.(map[string]any)
	switch result[key].(type) {
	case map[string]any, []any:
		return result[key], false
	}
	return result[key], true
}

// inputOf returns what an operation takes, or nil. The gate says why it cannot be called.
func (e *Engine) inputOf(operation string) *catalog.Input {
	if capability := e.config.Catalog.Now().Capability(template.Code(operation)); capability != nil {
		if compiled, err := capability.Compiled(); err == nil {
			return compiled.Input
		}
	}
	return nil
}
