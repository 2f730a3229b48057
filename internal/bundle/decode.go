package bundle

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

// maxFaults are enough to go on with, where an alias could repeat one a million times.
const maxFaults = 200

// decoder fills the format's types from YAML. Unlike the library's own, it shares
// the API's field names, keeps an identity such as 007 as it was typed, and
// reports every fault in the format's words. An unknown key is a fault: a
// misspelt "redact" must not pass for none.
type decoder struct {
	file     string
	problems *fault.Problems
	// secrets lists those that the bundle names.
	secrets []*secretSource
}

func (d *decoder) errorf(node *yaml.Node, format string, args ...any) {
	if len(*d.problems) < maxFaults {
		d.problems.Errorf(d.file, node.Line, format, args...)
	}
}

func (d *decoder) decode(node *yaml.Node, key string, into reflect.Value) {
	if node = aliased(node); node.ShortTag() == "!!null" {
		// These need no settings, so a bare key would seem to switch them on.
		if (key == "merge" || key == "undo") && into.Kind() == reflect.Pointer {
			d.errorf(node, "%s is empty; write %[1]s: {} to have it, or leave it out", key)
		}
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	if entry, ok := reflect.TypeAssert[entry](into.Addr()); ok {
		entry.place().line = node.Line
	}
	switch target := into.Addr().Interface().(type) {
	case *json.RawMessage:
		*target = d.appendJSON(nil, node)
	case *skillEntry:
		if node.Kind == yaml.MappingNode {
			d.plain(node, key, into)
		} else {
			d.decode(node, key, reflect.ValueOf(&target.Path).Elem())
		}
	case *identityEntry:
		if node.Kind == yaml.MappingNode {
			d.decode(node, key, reflect.ValueOf(&target.attributes).Elem())
		} else {
			d.decode(node, key, reflect.ValueOf(&target.id).Elem())
		}
	case *secretSource:
		if node.Kind == yaml.MappingNode {
			d.plain(node, key, into)
		}
		if (target.Env == "") == (target.File == "") {
			d.errorf(node, "%s is a secret, which is written as {env: NAME} or {file: PATH}", key)
		} else {
			d.secrets = append(d.secrets, target)
		}
	case *capabilityEntry:
		if d.plain(node, key, into); node.Kind == yaml.MappingNode {
			target.written = writtenKeys(node)
		}
	case *settingsEntry:
		d.plain(node, key, into)
		target.written = d.appendJSON(nil, node)
	default:
		d.plain(node, key, into)
	}
}

func (d *decoder) plain(node *yaml.Node, key string, into reflect.Value) {
	switch kind := into.Kind(); {
	case kind == reflect.Struct && node.Kind == yaml.MappingNode:
		fields := fieldsOf(into.Type())
		for _, pair := range d.pairs(node) {
			if index, ok := fields[pair.key.Value]; ok {
				d.decode(pair.value, pair.key.Value, into.FieldByIndex(index))
			} else {
				d.errorf(pair.key, "%s has no key %q; it takes %s", key, pair.key.Value, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
			}
		}
	case kind == reflect.Map && node.Kind == yaml.MappingNode:
		into.Set(reflect.MakeMap(into.Type()))
		for _, pair := range d.pairs(node) {
			value := reflect.New(into.Type().Elem()).Elem()
			d.decode(pair.value, pair.key.Value, value)
			into.SetMapIndex(reflect.ValueOf(pair.key.Value), value)
		}
	case kind == reflect.Slice && node.Kind == yaml.SequenceNode:
		into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
		for i, element := range node.Content {
			d.decode(element, "an entry of "+key, into.Index(i))
		}
	case kind == reflect.String && node.Kind == yaml.ScalarNode:
		into.SetString(node.Value)
	case kind == reflect.Bool && node.Decode(into.Addr().Interface()) == nil:
	case (into.CanInt() || into.CanFloat()) && node.Kind == yaml.ScalarNode && json.Unmarshal([]byte(node.Value), into.Addr().Interface()) == nil:
	default:
		d.errorf(node, "%s must be %s", key, kindNames[kind])
	}
}

var kindNames = map[reflect.Kind]string{
	reflect.Struct: "a map of keys and values", reflect.Map: "a map of keys and values", reflect.Slice: "a list, such as [a, b]",
	reflect.String: "text", reflect.Bool: "true or false", reflect.Int: "a whole number in plain digits", reflect.Int64: "a whole number in plain digits",
	reflect.Float64: "a number",
}

func fieldsOf(structure reflect.Type) map[string][]int {
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(structure) {
		if name := keyOf(field); name != "" {
			fields[name] = field.Index
		}
	}
	return fields
}

func keyOf(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return strings.TrimPrefix(name, "-")
}

type pair struct{ key, value *yaml.Node }

// pairs returns a map's own keys, and then those that it merges with <<.
func (d *decoder) pairs(node *yaml.Node) []pair {
	node = aliased(node)
	var own, merged []pair
	if node.Kind == yaml.SequenceNode {
		for _, source := range node.Content {
			merged = append(merged, d.pairs(source)...)
		}
		return merged
	}
	lines := map[string]int{}
	for both := range slices.Chunk(node.Content, 2) {
		key := both[0]
		if first, twice := lines[key.Value]; twice {
			d.errorf(key, "the key %q is given twice, first on line %d", key.Value, first)
		} else if lines[key.Value] = key.Line; key.Value == "<<" && key.Style == 0 {
			merged = d.pairs(both[1])
		} else {
			own = append(own, pair{key, both[1]})
		}
	}
	for _, inherited := range merged {
		if _, given := lines[inherited.key.Value]; !given {
			own, lines[inherited.key.Value] = append(own, inherited), inherited.key.Line
		}
	}
	return own
}

// appendJSON keeps the order of keys, and the digits of numbers.
func (d *decoder) appendJSON(text []byte, node *yaml.Node) []byte {
	switch node = aliased(node); {
	case node.ShortTag() == "!!null":
		return append(text, "null"...)
	case node.Kind == yaml.MappingNode:
		text = append(text, '{')
		for _, pair := range d.pairs(node) {
			text = append(d.appendJSON(append(append(text, exact.Encode(pair.key.Value)...), ':'), pair.value), ',')
		}
		return append(bytes.TrimSuffix(text, []byte(",")), '}')
	case node.Kind == yaml.SequenceNode:
		text = append(text, '[')
		for _, element := range node.Content {
			text = append(d.appendJSON(text, element), ',')
		}
		return append(bytes.TrimSuffix(text, []byte(",")), ']')
	case node.ShortTag() == "!!bool":
		return append(text, strings.ToLower(node.Value)...)
	case (node.ShortTag() == "!!int" || node.ShortTag() == "!!float") && json.Valid([]byte(node.Value)):
		return append(text, node.Value...)
	}
	return append(text, exact.Encode(node.Value)...)
}
