package sieve

import "encoding/json"

// Raw returns the text of the one value that a definite path finds, or nil. Unlike
// [Path.Select], it keeps the order of an object's names.
func (p *Path) Raw(value json.RawMessage) json.RawMessage {
	for _, s := range p.steps {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		switch {
		case s.index == byName && json.Unmarshal(value, &object) == nil:
			value = object[s.name]
		case s.index >= 0 && json.Unmarshal(value, &list) == nil && s.index < len(list):
			value = list[s.index]
		default:
			return nil
		}
	}
	return value
}
