package rest

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

// pair is a name and a value of a query or a form, not yet escaped.
type pair struct {
	name, value string
	// joined marks a list whose commas separate its elements, and stay unescaped.
	joined bool
	isJSON bool
}

var delimiters = map[string]string{"": ",", "form": ",", "spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}

// formPairs spreads a value over a query or a form, in the parameter's style.
func formPairs(p Parameter, value any) ([]pair, error) {
	object, isObject := value.(map[string]any)
	list, isList := value.([]any)
	var pairs []pair
	switch {
	case value == nil:
	case p.Style == "json":
		pairs = []pair{{name: p.Name, value: string(exact.Encode(value)), isJSON: true}}
	case p.Style == "deepObject":
		pairs = deepPairs(p.Name, value, "[]")
	case isObject && p.exploded():
		for _, name := range slices.Sorted(maps.Keys(object)) {
			pairs = append(pairs, deepPairs(name, object[name], "")...)
		}
	case isList && p.exploded():
		for _, element := range list {
			pairs = append(pairs, pair{name: p.Name, value: exact.Text(element)})
		}
	case isObject || isList:
		parts, delimiter := flatten(value), delimiters[p.Style]
		// A server splits after it unescapes, so no escaping keeps such an element whole.
		if slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(part, delimiter) }) {
			return nil, fmt.Errorf("an element of %s holds %q, which separates its elements", p.argument(), delimiter)
		}
		if len(parts) > 0 {
			pairs = []pair{{name: p.Name, value: strings.Join(parts, delimiter), joined: true}}
		}
	default:
		pairs = []pair{{name: p.Name, value: exact.Text(value)}}
	}
	return pairs, nil
}

// deepPairs names nested values with brackets. A list's objects are numbered, so
// that their fields stay together; its other elements repeat one name, with a suffix.
func deepPairs(name string, value any, suffix string) (pairs []pair) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			pairs = append(pairs, deepPairs(name+"["+key+"]", value[key], suffix)...)
		}
	case []any:
		for i, element := range value {
			switch element.(type) {
			case map[string]any, []any:
				pairs = append(pairs, deepPairs(name+"["+strconv.Itoa(i)+"]", element, suffix)...)
			default:
				pairs = append(pairs, deepPairs(strings.TrimSuffix(name, suffix)+suffix, element, suffix)...)
			}
		}
	default:
		pairs = []pair{{name: name, value: exact.Text(value)}}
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

func encodePairs(pairs []pair) string {
	var text strings.Builder
	for i, p := range pairs {
		if i > 0 {
			text.WriteByte('&')
		}
		value := escape(p.value)
		if p.joined {
			value = strings.ReplaceAll(value, "%2C", ",")
		}
		text.WriteString(escape(p.name))
		text.WriteByte('=')
		text.WriteString(value)
	}
	return text.String()
}

// escape leaves nothing that has a meaning anywhere in an address.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
