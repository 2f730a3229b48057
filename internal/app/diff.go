package app

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

// Change is one difference between two manifests. What was added has no before, and what was removed no after.
type Change struct {
	Path   string          `json:"path"`
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
}

// namedBy gives, for the manifest's lists, the key that names an element, so that one added in front does not change all.
var namedBy = map[string]string{"entities": "type", "permissions": "id", "intents": "id"}

func diff(before, after []byte) []Change {
	from, _ := exact.Decode(before) // both were read as manifests
	to, _ := exact.Decode(after)
	return appendChanges([]Change{}, "", from, to)
}

func appendChanges(changes []Change, path string, before, after any) []Change {
	from, to := parts(path, before), parts(path, after)
	if from == nil || to == nil {
		if change := (Change{path, encoded(before), encoded(after)}); !bytes.Equal(change.Before, change.After) {
			return append(changes, change)
		}
		return changes
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		changes = appendChanges(changes, strings.TrimPrefix(path+"."+name, "."), from[name], to[name])
	}
	return changes
}

// parts returns what a value is made of, by name, or nil if it is compared whole.
func parts(path string, value any) map[string]any {
	list, isList := value.([]any)
	if !isList || namedBy[path] == "" {
		object, _ := value.(map[string]any)
		return object
	}
	named := map[string]any{}
	for _, element := range list {
		named[exact.Text(parts("", element)[namedBy[path]])] = element
	}
	return named
}

func encoded(value any) json.RawMessage {
	if value == nil {
		return nil
	}
	return exact.Encode(value)
}
