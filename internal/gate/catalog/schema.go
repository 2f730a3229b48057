package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/countersign/countersign/internal/exact"
)

const schemaURL = "urn:countersign:input"

var combinators = []string{"allOf", "anyOf", "oneOf"}

// CheckSchema reports why an input schema cannot be used.
func CheckSchema(text json.RawMessage) error {
	_, err := NewInput(text)
	return err
}

// readSchema decodes an input schema. Arguments that it does not name are
// refused unless it says otherwise, because they would reach the system unreviewed.
func readSchema(text json.RawMessage) (map[string]any, error) {
	value, err := exact.Decode(text)
	if err != nil {
		return nil, fmt.Errorf("the input schema is not JSON: %w", err)
	}
	root, _ := value.(map[string]any)
	if root["type"] != "object" {
		return nil, errors.New(`the input schema must have "type": "object"`)
	}
	if root["additionalProperties"] == nil && root["unevaluatedProperties"] == nil {
		if len(branches(root)) > 1 || root["$ref"] != nil {
			root["unevaluatedProperties"] = false
		} else {
			root["additionalProperties"] = false
		}
	}
	return root, nil
}

func compileSchema(root map[string]any) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // the default one reads local files
	if err := compiler.AddResource(schemaURL, root); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(schemaURL)
	if err != nil {
		return nil, fmt.Errorf("the input schema does not compile: %s", strings.Join(strings.Fields(err.Error()), " "))
	}
	return schema, checkFanOut(schema)
}

// branches returns a schema and the alternatives and parts that describe the same value.
func branches(schema any) []map[string]any {
	object, ok := schema.(map[string]any)
	if !ok {
		return nil
	}
	all := []map[string]any{object}
	for _, keyword := range combinators {
		parts, _ := object[keyword].([]any)
		for _, part := range parts {
			all = append(all, branches(part)...)
		}
	}
	return all
}

// properties returns the schemas of an object's properties, from all its branches.
func properties(schema any) map[string]any {
	all := map[string]any{}
	for _, branch := range slices.Backward(branches(schema)) {
		declared, _ := branch["properties"].(map[string]any)
		maps.Copy(all, declared)
	}
	return all
}

// removeProperty takes a property out of every branch, and reports whether the schema itself required it.
func removeProperty(schema any, name string) (wasRequired bool) {
	for i, branch := range branches(schema) {
		declared, _ := branch["properties"].(map[string]any)
		delete(declared, name)
		if required, _ := branch["required"].([]any); slices.Contains(required, any(name)) {
			branch["required"] = slices.DeleteFunc(required, func(other any) bool { return other == name })
			wasRequired = wasRequired || i == 0
		}
	}
	return wasRequired
}

func keyword(schema any, name string) any {
	for _, branch := range branches(schema) {
		if value, ok := branch[name]; ok {
			return value
		}
	}
	return nil
}

func allowsType(schema any, name string) bool {
	types := keyword(schema, "type")
	list, _ := types.([]any)
	return types == name || slices.Contains(list, any(name))
}

// sameCall reports whether two definitions differ at most in their wording.
func sameCall(a, b Definition) bool {
	bare := func(text json.RawMessage, strip func(any)) []byte {
		value, _ := exact.Decode(text) // both were checked
		strip(value)
		return exact.Encode(value)
	}
	keep := func(any) {}
	return (bytes.Equal(a.Template, b.Template) || bytes.Equal(bare(a.Template, keep), bare(b.Template, keep))) &&
		(bytes.Equal(a.InputSchema, b.InputSchema) || bytes.Equal(bare(a.InputSchema, stripWording), bare(b.InputSchema, stripWording)))
}

func stripWording(schema any) {
	for _, branch := range branches(schema) {
		delete(branch, "title")
		delete(branch, "description")
		delete(branch, "examples")
		stripWording(branch["items"])
		stripWording(branch["additionalProperties"])
		for _, group := range []string{"properties", "$defs"} {
			children, _ := branch[group].(map[string]any)
			for _, child := range children {
				stripWording(child)
			}
		}
	}
}
