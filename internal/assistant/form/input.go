package form

import (
	"encoding/json"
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
func (e *Engine) input(in *instance, operation string, mappings map[string]template.Mapping, submissionID string) (arguments map[string]any, displayed bool) {
	arguments, displayed = map[string]any{}, true
	for name, mapping := range mappings {
		value, shown := in.resolve(mapping, submissionID)
		if value != nil {
			arguments[name], displayed = value, displayed && shown
		}
	}
	if input := e.inputOf(operation); input != nil {
		schema, _ := exact.Decode(input.Schema) // it has been compiled
		arguments, _ = conform(arguments, schema).(map[string]any)
	}
	return arguments, displayed
}

func (in *instance) resolve(mapping template.Mapping, submissionID string) (value any, displayed bool) {
	reference, isAnswer := mapping.Answer()
	switch {
	case isAnswer:
		return named(in.Template.Field(reference), in.Values.of(reference)), true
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

// conform gives a number as a number or as text, whichever the schema takes, with
// the same digits. Money and options are text in a form, and ids are often numbers.
func conform(value, schema any) any {
	keywords, _ := schema.(map[string]any)
	switch value := value.(type) {
	case string:
		if _, isNumber := source.Number(value); isNumber && json.Valid([]byte(value)) && (keywords["type"] == "number" || keywords["type"] == "integer") {
			return json.Number(value)
		}
	case json.Number:
		if keywords["type"] == "string" {
			return string(value)
		}
	case []any:
		conformed := make([]any, len(value))
		for i, element := range value {
			conformed[i] = conform(element, keywords["items"])
		}
		return conformed
	case field.Values:
		properties, _ := keywords["properties"].(map[string]any)
		conformed := maps.Clone(value)
		for name, property := range value {
			conformed[name] = conform(property, properties[name])
		}
		return conformed
	}
	return value
}
