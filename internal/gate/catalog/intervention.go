package catalog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/countersign/countersign/internal/exact"
)

// MembersInput is a write's input as its owner sees it.
type MembersInput struct {
	// Schema has the arguments that only the member fills in, which [Input.Schema] lacks.
	Schema json.RawMessage
	// Required lists the arguments that the write waits for the member to give.
	Required []string
	// Fields annotates the arguments.
	Fields map[string]Annotation
}

// leaveToMember lets a write be proposed without the arguments that its member
// picks or fills in, and keeps the latter from assistants.
func (in *Input) leaveToMember(review Review) (MembersInput, error) {
	shown, _ := readSchema(in.Schema) // it was made from one that could be read
	members := MembersInput{Schema: in.Schema, Fields: annotate(shown).Fields}
	for _, name := range slices.Concat(review.Choose, review.Ask) {
		if _, declared := members.Fields[name]; !declared {
			return members, fmt.Errorf("choose and ask name the write's own arguments, and %q is none", name)
		}
		if wasRequired := unrequire(in.validator, name); wasRequired || slices.Contains(review.Choose, name) {
			members.Required = append(members.Required, name)
		}
		property := properties(shown)[name]
		if removeProperty(shown, name); !slices.Contains(review.Ask, name) {
			if shown["properties"] == nil {
				shown["properties"] = map[string]any{}
			}
			shown["properties"].(map[string]any)[name] = explained(property, "Only a suggestion: the member picks it.")
		}
	}
	for name, property := range properties(shown) {
		if review.References[members.Fields[name].Ref].Search != "" && allowsType(property, "string") {
			explained(property, "An id, or the record's name.")
		}
	}
	in.Schema = exact.EncodeLike(shown, in.Schema)
	return members, nil
}

// unrequire makes a property optional, and reports whether the schema or one of its parts required it.
func unrequire(schema *jsonschema.Schema, name string) bool {
	was := slices.Contains(schema.Required, name)
	schema.Required = slices.DeleteFunc(schema.Required, func(other string) bool { return other == name })
	for _, part := range schema.AllOf {
		was = unrequire(part, name) || was
	}
	return was
}

func explained(property any, more string) any {
	if schema, ok := property.(map[string]any); ok {
		schema["description"] = strings.TrimSpace(exact.Text(schema["description"]) + " " + more)
	}
	return property
}
