package rest

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

// pair is a name and a value of a query or a form, not yet escaped.
type pair struct{ name, value string }

var delimiters = map[string]string{"": ",", "form": ",", "spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}

// formPairs spreads a value over a query or a form, in the parameter's style.
func formPairs(p Parameter, value any) ([]pair, error) {
	object, isObject := value.(map[string]any)
	list, isList := value.([]any)
	var pairs []pair
	switch {
	case value == nil:
	case p.Style == "json":
		pairs = []pair{{p.Name, string(exact.Encode(value))}}
	case p.Style == "deepObject":
		pairs = deepPairs(p.Name, value)
	case isObject && p.exploded():
		for _, name := range slices.Sorted(maps.Keys(object)) {
			pairs = append(pairs, deepPairs(name, object[name])...)
		}
	case isList && p.exploded():
		for _, element := range list {
			pairs = append(pairs, pair{p.Name, exact.Text(element)})
		}
	case isObject || isList:
		parts, delimiter := flatten(value), delimiters[p.Style]
		// A server splits after it unescapes, so no escaping keeps such an element whole.
		if slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(part, delimiter) }) {
			return nil, fmt.Errorf("an element of %s holds %q, which separates its elements", p.argument(), delimiter)
		}
		if len(parts) > 0 {
			pairs = []pair{{p.Name, strings.Join(parts, delimiter)}}
		}
	default:
		pairs = []pair{{p.Name, exact.Text(value)}}
	}
	return pairs, nil
}

func deepPairs(name string, value any) (pairs []pair) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			pairs = append(pairs, deepPairs(name+"["+key+"]", value[key])...)
		}
	case []any:
		for _, element := range value {
			pairs = append(pairs, deepPairs(name, element)...)
		}
	default:
		pairs = []pair{{name, exact.Text(value)}}
	}
	return pairs
}

// flatten returns a list's elements, an object's names and values in turn, or one text.
func flatten(value any) (parts []string) {
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, name, exact.Text(value[name]))
		}
	case []any:
		for _, element := range value {
			parts = append(parts, exact.Text(element))
		}
	default:
		parts = []string{exact.Text(value)}
	}
	return parts
}

// pathText returns a value as it stands in a path, escaped.
func pathText(p Parameter, value any) (string, error) {
	parts := flatten(value)
	if len(parts) == 0 {
		return "", fmt.Errorf("%s cannot be empty, because it is part of the path", p.argument())
	}
	for i, part := range parts {
		if err := checkPathPart(part, p.AllowSlash); err != nil {
			return "", fmt.Errorf("%s %w, because it is part of the path", p.argument(), err)
		}
		parts[i] = url.PathEscape(part)
	}
	_, isObject := value.(map[string]any)
	lead, separator := "", ","
	switch {
	case p.Style == "label" && p.exploded():
		lead, separator = ".", "."
	case p.Style == "label":
		lead = "."
	case p.Style == "matrix" && p.exploded() && isObject:
		lead, separator = ";", ";"
	case p.Style == "matrix" && p.exploded():
		lead, separator = ";"+p.Name+"=", ";"+p.Name+"="
	case p.Style == "matrix":
		lead = ";" + p.Name + "="
	}
	if isObject && p.exploded() {
		var fields []string
		for field := range slices.Chunk(parts, 2) {
			fields = append(fields, strings.Join(field, "="))
		}
		parts = fields
	}
	return lead + strings.Join(parts, separator), nil
}

// checkPathPart refuses what escaping cannot make safe. Many servers and proxies
// unescape a path before they route it, and would read %2F as a slash.
func checkPathPart(part string, allowSlash bool) error {
	if strings.Contains(part, `\`) || strings.Contains(part, "/") && !allowSlash {
		return errors.New(`cannot hold / or \`)
	}
	for segment := range strings.SplitSeq(part, "/") {
		// Servlet containers read "..;" as "..".
		if name, _, _ := strings.Cut(segment, ";"); strings.Trim(name, ". ") == "" {
			return errors.New("cannot be empty or only dots")
		}
	}
	return nil
}

func encodePairs(pairs []pair) string {
	var text strings.Builder
	for i, p := range pairs {
		if i > 0 {
			text.WriteByte('&')
		}
		text.WriteString(url.QueryEscape(p.name))
		text.WriteByte('=')
		text.WriteString(strings.ReplaceAll(url.QueryEscape(p.value), "+", "%20"))
	}
	return text.String()
}
