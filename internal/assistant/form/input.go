package form

import (
	"encoding/json"
	"maps"
	"slices"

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

// requireResults refuses an action that takes from a step whose result was lost, as when a person has settled
// its write, or lacks what its extension promises. Left out, that argument could make it another write.
func (e *Engine) requireResults(in *instance, action *template.Action) error {
	for _, mapping := range action.Input {
		step, key, isResult := mapping.Result()
		if !isResult {
			continue
		} else if !exact.IsObject(in.Ran[step].Result) {
			return ErrNoResult.New("this needs the result of the step %s, which is not known; finish it in the business system", step)
		}
		if value, _ := in.result(mapping); value == nil && e.promises(in.Template.ActionOf(in.Template.Position(step)).Operation, key) {
			return ErrNoResult.New("this needs %s, which the step %s should have given and did not; finish it in the business system", key, step)
		}
	}
	return nil
}

// promises reports whether an extension's output schema requires a key of an operation's result.
func (e *Engine) promises(operation, key string) bool {
	var output struct{ Required []string }
	capability := e.config.Catalog.Now().Capability(template.Code(operation))
	return capability != nil && json.Unmarshal(capability.Declared.OutputSchema, &output) == nil && slices.Contains(output.Required, key)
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
