package catalog

import (
	"encoding/json"
	"slices"

	"github.com/countersign/countersign/internal/exact"
)

// NewInput compiles an input schema that belongs to no capability.
func NewInput(schema json.RawMessage) (*Input, error) { return newInput(schema, Scope{}, nil) }

// Remainder is the arguments that are left once some have been given.
type Remainder struct {
	Schema json.RawMessage
	// Any says whether there are any, and Required whether the call cannot do without one.
	Any, Required bool
}

// Without returns what is left of the schema that callers see, once the named arguments are given.
func (in *Input) Without(given []string) Remainder {
	schema, _ := readSchema(in.Schema) // it was made from one that could be read
	for _, name := range given {
		removeProperty(schema, name)
	}
	return Remainder{Schema: exact.EncodeLike(schema, in.Schema), Any: len(properties(schema)) > 0, Required: requiresAny(schema)}
}

func requiresAny(schema any) bool {
	object, _ := schema.(map[string]any)
	required, _ := object["required"].([]any)
	parts, _ := object["allOf"].([]any)
	return len(required) > 0 || slices.ContainsFunc(parts, requiresAny)
}
