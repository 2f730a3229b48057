package catalog

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/countersign/countersign/internal/exact"
)

// Supply adds to a call what the gate gives in its caller's place: a version, a
// key, a page, or the rest of a record. It knows the operation's whole schema,
// where [Input] knows the caller's part.
type Supply struct {
	schema map[string]any
	// names knows the arguments, and checks nothing.
	names *Input
}

// newSupply also returns the schema that is left for callers.
func newSupply(text json.RawMessage, review Review) (*Supply, json.RawMessage, error) {
	root, err := readSchema(text)
	if err != nil {
		return nil, nil, err
	}
	s := &Supply{schema: root, names: &Input{properties: properties(root)}}
	if len(review.carriers()) == 0 && review.Merge == nil && review.Paging == nil {
		return s, text, nil
	}
	left, _ := readSchema(text) // a second copy, to cut from
	for label, carrier := range review.carriers() {
		if carrier.Argument != "" && len(s.named(carrier.Argument)) == 0 {
			return nil, nil, fmt.Errorf("%s: the operation has no argument %q", label, carrier.Argument)
		}
		for _, name := range s.named(carrier.Argument) {
			removeProperty(left, name)
		}
	}
	if review.Paging != nil {
		for _, name := range review.Paging.arguments() {
			if s.names.properties[name] == nil {
				return nil, nil, fmt.Errorf("paging: the operation has no argument %q", name)
			}
		}
		if s.names.properties[AllPages] != nil {
			return nil, nil, fmt.Errorf("paging: the operation has an argument %s of its own", AllPages)
		}
		require(left, func(name string) bool { return !slices.Contains(review.Paging.arguments(), name) })
		declared, _ := left["properties"].(map[string]any)
		offered := map[string]any{AllPages: map[string]any{"type": "boolean", "description": "Gather all pages, as for a sum or a chart."}}
		maps.Copy(offered, declared)
		left["properties"] = offered
	}
	if review.Merge != nil && review.Preview != nil {
		require(left, review.Preview.Picks)
		for _, property := range properties(left) {
			requireNothing(property)
		}
	}
	return s, exact.EncodeLike(left, text), nil
}

// Picks reports whether an argument of the write helps to pick its record.
func (p *Preview) Picks(argument string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(p.Arguments)), func(b Binding) bool { return b.Argument() == argument })
}

// require keeps, of the names that a schema requires, those that still are.
func require(schema any, still func(name string) bool) {
	for _, branch := range branches(schema) {
		if required, ok := branch["required"].([]any); ok {
			branch["required"] = slices.DeleteFunc(required, func(name any) bool { return !still(exact.Text(name)) })
		}
	}
}

func requireNothing(schema any) {
	require(schema, func(string) bool { return false })
	for _, property := range properties(schema) {
		requireNothing(property)
	}
	if items := keyword(schema, "items"); items != nil {
		requireNothing(items)
	}
}

// named returns the arguments that have a name, with or without their location before it.
func (s *Supply) named(wanted string) (names []string) {
	for name := range s.names.properties {
		if wanted != "" && (name == wanted || s.names.WireName(name) == wanted) {
			names = append(names, name)
		}
	}
	return names
}

// Set gives an argument a value: a number if its schema wants one, and otherwise text.
func (s *Supply) Set(arguments map[string]any, argument, value string) {
	for _, name := range s.named(argument) {
		arguments[name] = identityAs(s.names.properties[name], value)
	}
}

// Blank returns what empties an argument: null if its schema allows that, or else an empty text or list.
func (s *Supply) Blank(argument string) any {
	switch schema := s.names.properties[argument]; {
	case slices.ContainsFunc(branches(schema), func(branch map[string]any) bool { return allowsType(branch, "null") }):
	case allowsType(schema, "string"):
		return ""
	case allowsType(schema, "array"):
		return []any{}
	}
	return nil
}
