package exact

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"maps"
	"slices"
)

// members returns the names of a JSON object in their order, and their values.
// Anything else has none.
func members(object []byte) (names []string, values map[string][]byte) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return nil, nil
	}
	values = map[string][]byte{}
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			break
		}
		names, values[name] = append(names, name), bytes.Clone(value)
	}
	return names, values
}

// Keys returns, in their order, the names of the object that path leads to.
func Keys(object []byte, path ...string) []string {
	names, values := members(object)
	if len(path) == 0 {
		return names
	}
	return Keys(values[path[0]], path[1:]...)
}

// EncodeLike is [Encode] for a value that was decoded from original and then
// changed. It keeps the order of names, which is the order of a form's fields.
func EncodeLike(value any, original []byte) json.RawMessage {
	object, ok := value.(map[string]any)
	if !ok {
		return Encode(value)
	}
	names, values := members(original)
	names = slices.DeleteFunc(names, func(name string) bool { _, kept := object[name]; return !kept })
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if values[name] == nil {
			names = append(names, name)
		}
	}
	text := []byte{'{'}
	for i, name := range names {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(append(text, Encode(name)...), ':'), EncodeLike(object[name], values[name])...)
	}
	return append(text, '}')
}
