package k3

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/exact"
)

// schema is a decoded JSON Schema. What is not an object is nil.
type schema map[string]any

func asSchema(value any) schema {
	object, _ := value.(map[string]any)
	return object
}

func inputOf(op k3wire.Op) schema {
	if op.Input == nil || string(op.Input) == "null" {
		return schema{"type": "object"}
	}
	value, _ := exact.Decode(op.Input) // it was read with the manifest
	return asSchema(value)
}

func (s schema) property(name string) schema { return asSchema(asSchema(s["properties"])[name]) }

func (s schema) allows(kind string) bool {
	return s["type"] == kind || slices.Contains(texts(s["type"]), kind)
}

// walk visits a schema and those within it, each with the name of the nearest property.
func (s schema) walk(path, name string, visit func(path, name string, s schema)) {
	if s == nil {
		return
	}
	visit(path, name, s)
	asSchema(s["items"]).walk(path+".items", name, visit)
	for _, property := range slices.Sorted(maps.Keys(asSchema(s["properties"]))) {
		s.property(property).walk(path+".properties."+property, property, visit)
	}
}

// orderedInput returns an op's schema with its properties in the order in which they are shown.
func orderedInput(op k3wire.Op) json.RawMessage {
	input, names := inputOf(op), slices.Concat(op.InputOrder, exact.Keys(op.Input, "properties"))
	var order []string
	seen := map[string]bool{}
	for _, name := range names {
		if !seen[name] {
			order, seen[name] = append(order, string(exact.Encode(name))+":0"), true
		}
	}
	return exact.EncodeLike(map[string]any(input), []byte(`{"type":0,"properties":{`+strings.Join(order, ",")+`}}`))
}
