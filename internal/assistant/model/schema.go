package model

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/countersign/countersign/internal/exact"
)

const (
	// maxInlinedNodes stops references that fan out from making a schema huge.
	maxInlinedNodes = 5000
	adaptedSchemas  = 2048
)

var (
	alternatives = []string{"anyOf", "oneOf"}
	// notSent are keywords that tell a model nothing, or that inlining has used up.
	notSent = []string{"$schema", "$id", "$comment", "$defs", "definitions", "discriminator", "xml", "externalDocs"}
	// geminiKeywords are all that Gemini's function declarations accept.
	geminiKeywords = []string{"type", "format", "title", "description", "nullable", "enum", "items", "minItems", "maxItems",
		"properties", "required", "minimum", "maximum", "minLength", "maxLength", "pattern", "anyOf"}

	adapted, _ = lru.New[[2]string, json.RawMessage](adaptedSchemas) // fails only for a size below one
)

// adapt returns a schema in the form that providers accept. The result may allow
// more than the original, against which the gate still validates every input.
func adapt(schema json.RawMessage, profile string) json.RawMessage {
	key := [2]string{profile, string(schema)}
	if known, ok := adapted.Get(key); ok {
		return known
	}
	root, _ := exact.Decode(schema) // what cannot be read says nothing
	a := &adaptation{root: root, gemini: profile == profileGemini, open: map[string]bool{"#": true}}
	flat := flatten(a.schema(root))
	// Models tend to write arguments in the order in which they are listed.
	text := exact.EncodeLike(flat, schema)
	adapted.Add(key, text)
	return text
}

type adaptation struct {
	root   any
	gemini bool
	// open holds the references that are being inlined.
	open  map[string]bool
	nodes int
}

// schema returns an adapted copy of one schema.
func (a *adaptation) schema(value any) object {
	a.nodes++
	from, _ := value.(object)
	to := object{}
	if reference, ok := from["$ref"].(string); ok {
		to = a.inline(reference)
	}
	for _, keyword := range slices.Sorted(maps.Keys(from)) {
		value := from[keyword]
		list, _ := value.([]any)
		switch {
		case keyword == "$ref" || keyword == "allOf" || slices.Contains(notSent, keyword) || strings.HasPrefix(keyword, "x-"):
		case keyword == "properties":
			given, _ := value.(object)
			properties := object{}
			for _, name := range slices.Sorted(maps.Keys(given)) {
				properties[name] = a.schema(given[name])
			}
			merge(to, object{"properties": properties})
		case slices.Contains(alternatives, keyword) || keyword == "prefixItems":
			schemas := make([]any, len(list))
			for i, element := range list {
				schemas[i] = a.schema(element)
			}
			to[keyword] = schemas
		case keyword == "items" || keyword == "not" || keyword == "additionalProperties" && value != true && value != false:
			to[keyword] = a.schema(value)
		case keyword == "required":
			merge(to, object{keyword: list})
		default:
			to[keyword] = value
		}
	}
	parts, _ := from["allOf"].([]any)
	for _, part := range parts {
		merge(to, a.schema(part))
	}
	if to["items"] == nil && slices.Contains(typesOf(to), any("array")) {
		to["items"] = object{}
	}
	if a.gemini {
		forGemini(to)
	}
	return to
}

// inline follows a reference within the schema. A cycle is cut by allowing anything.
func (a *adaptation) inline(reference string) object {
	if a.open[reference] || a.nodes > maxInlinedNodes || !strings.HasPrefix(reference, "#/") {
		return object{}
	}
	a.open[reference] = true
	defer delete(a.open, reference)
	target := a.root
	for name := range strings.SplitSeq(reference[2:], "/") {
		parent, _ := target.(object)
		target = parent[strings.NewReplacer("~1", "/", "~0", "~").Replace(name)]
	}
	return a.schema(target)
}

// merge adds to a schema what another also demands. Where both speak, the first stands.
func merge(to, from object) {
	for keyword, value := range from {
		switch keyword {
		case "properties":
			properties := propertiesOf(from)
			maps.Copy(properties, propertiesOf(to))
			to[keyword] = properties
		case "required":
			names, _ := to[keyword].([]any)
			more, _ := value.([]any)
			if names = union(names, more); len(names) > 0 {
				to[keyword] = names
			}
		default:
			if _, has := to[keyword]; !has {
				to[keyword] = value
			}
		}
	}
}

// flatten makes the root a plain object, which has the properties of all its alternatives.
func flatten(root object) object {
	properties := propertiesOf(root)
	for _, keyword := range alternatives {
		options, _ := root[keyword].([]any)
		var needs []string
		for _, option := range options {
			option := flatten(option.(object))
			for name, property := range propertiesOf(option) {
				properties[name] = either(properties[name], property)
			}
			if required := option["required"]; required != nil {
				needs = append(needs, exact.Text(required))
			}
		}
		if len(needs) > 0 && len(needs) == len(options) {
			describe(root, "Give one of these sets of arguments: "+strings.Join(needs, " or ")+".")
		}
	}
	for _, keyword := range []string{"anyOf", "oneOf", "not", "enum", "const", "if", "then", "else", "nullable"} {
		delete(root, keyword)
	}
	root["type"], root["properties"] = "object", properties
	return root
}

// either returns a schema that allows what either of two does. The first may be nil.
func either(first, second any) any {
	if first == nil || exact.Text(first) == exact.Text(second) {
		return second
	}
	return object{"anyOf": []any{first, second}}
}

// forGemini reduces one schema to Gemini's subset, and says in words what that loses.
func forGemini(schema object) {
	if value, ok := schema["const"]; ok {
		schema["enum"] = []any{value}
	}
	if options, ok := schema["oneOf"]; ok {
		schema["anyOf"] = options
	}
	types := typesOf(schema)
	if slices.Contains(types, any("null")) {
		schema["nullable"], types = true, slices.DeleteFunc(slices.Clone(types), func(t any) bool { return t == "null" })
	}
	if delete(schema, "type"); len(types) > 0 {
		schema["type"] = types[0]
	}
	if values, ok := schema["enum"].([]any); ok && slices.ContainsFunc(values, func(v any) bool { text, _ := v.(string); return text == "" }) {
		describe(schema, "One of "+exact.Text(values)+".")
		delete(schema, "enum")
	} else if ok {
		schema["type"] = "string"
	}
	if format, ok := schema["format"]; ok && format != "date-time" {
		describe(schema, "Format: "+exact.Text(format)+".")
		delete(schema, "format")
	}
	if items, ok := schema["items"].(object); ok && len(items) == 0 {
		items["type"] = "string"
	}
	maps.DeleteFunc(schema, func(keyword string, _ any) bool { return !slices.Contains(geminiKeywords, keyword) })
}

func describe(schema object, sentence string) {
	schema["description"] = strings.TrimSpace(exact.Text(schema["description"]) + " " + sentence)
}

func typesOf(schema object) []any {
	if name, ok := schema["type"].(string); ok {
		return []any{name}
	}
	types, _ := schema["type"].([]any)
	return types
}

func propertiesOf(schema object) object {
	if properties, ok := schema["properties"].(object); ok {
		return properties
	}
	return object{}
}

func union(names, more []any) []any {
	for _, name := range more {
		if _, ok := name.(string); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
