package catalog

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/sieve"
)

// Merge returns the arguments that write a change and leave the rest of its record as it is.
// The record's values are not validated: documents are wrong about them more often than systems are.
// Errors name fields and quote no value.
func (s *Supply) Merge(how *Merge, change, record map[string]any, secret *sieve.Redaction) (map[string]any, error) {
	record = maps.Clone(record)
	maps.DeleteFunc(record, func(name string, _ any) bool { return slices.Contains(how.Omit, name) })
	kept := map[string]any{}
	if _, isWhole := change["body"].(map[string]any); isWhole && record["body"] == nil {
		if declared := properties(s.names.properties["body"]); how.Fields == "arguments" {
			maps.DeleteFunc(record, func(name string, _ any) bool { return declared[name] == nil })
		}
		kept["body"], record = record, nil
	}
	for field, value := range record {
		names := s.named(field)
		if names == nil && how.Fields != "arguments" {
			names = []string{field}
		}
		for _, name := range names {
			kept[name] = value
		}
	}
	whole, err := overlay("", kept, change, secret)
	if err != nil {
		return nil, err
	}
	return whole.(map[string]any), nil //nolint:forcetypeassert // an object laid over an object
}

// overlay lays a change over what is there. Objects merge. A list is replaced, but an
// element that names its id merges with the one that had it.
func overlay(name string, there, change any, secret *sieve.Redaction) (any, error) {
	switch change := change.(type) {
	case map[string]any:
		old, _ := there.(map[string]any)
		merged := make(map[string]any, len(old)+len(change))
		for field, value := range old {
			if _, given := change[field]; !given && LooksMasked(value) {
				return nil, fmt.Errorf("%.100s was read back masked, and writing that would destroy its value; give it, or have a reviewer omit it from the merge", field)
			}
			merged[field] = value
		}
		for field, value := range change {
			var err error
			if merged[field], err = overlay(field, old[field], value, secret); err != nil {
				return nil, err
			}
		}
		return merged, nil
	case []any:
		old, _ := there.([]any)
		return overlayList(name, old, change, secret)
	}
	return change, nil
}

func overlayList(name string, old, change []any, secret *sieve.Redaction) (merged []any, err error) {
	byID, hidden := map[string]any{}, 0
	for _, element := range old {
		if id := idOf(element); id != "" {
			byID[id] = element
		} else {
			hidden += hiddenFields(element, secret)
		}
	}
	if hidden > hiddenFields(change, secret) {
		return nil, fmt.Errorf("%.100s holds redacted fields and its elements have no id, so changing it would lose them", name)
	}
	merged = make([]any, len(change))
	for i, element := range change {
		if merged[i], err = overlay(name, byID[idOf(element)], element, secret); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

func idOf(element any) string {
	object, _ := element.(map[string]any)
	return exact.Text(object["id"])
}

// hiddenFields counts the redacted fields that hold something.
func hiddenFields(value any, secret *sieve.Redaction) (count int) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			count += hiddenFields(element, secret)
		}
	case map[string]any:
		for name, child := range value {
			if count += hiddenFields(child, secret); secret.Hides(name) && exact.Text(child) != "" {
				count++
			}
		}
	}
	return count
}

// masked matches what a system shows in place of a value, such as 138****1111, 刘** or
// 6222 **** 1234, and what an adapter leaves of a credential.
var masked = regexp.MustCompile(`^([^\s*]*\*{3,}[^\s*]*|\p{Han}\*+\p{Han}?|[\d -]*(\*{4}[ -]?)+[\d -]*)$|\[credential\]`)

// LooksMasked reports whether a value that was read holds a mask, which must never be written back.
func LooksMasked(value any) bool {
	switch value := value.(type) {
	case string:
		return masked.MatchString(value)
	case []any:
		return slices.ContainsFunc(value, LooksMasked)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), LooksMasked)
	}
	return false
}

// Lacks returns the name of a required field that merged arguments do not have, or nothing.
func (s *Supply) Lacks(arguments map[string]any) string { return lacks(s.schema, arguments) }

func lacks(schema, value any) string {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			if name := lacks(keyword(schema, "items"), element); name != "" {
				return name
			}
		}
	case map[string]any:
		object, _ := schema.(map[string]any)
		required, _ := object["required"].([]any)
		for _, name := range required {
			if _, has := value[exact.Text(name)]; !has {
				return exact.Text(name)
			}
		}
		for field, property := range properties(schema) {
			if name := lacks(property, value[field]); name != "" {
				return field + "." + name
			}
		}
	}
	return ""
}
