package catalog

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/internal/exact"
)

// Amount is money as a member enters it: a decimal string, in whole units of its currency.
type Amount string

var (
	plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,79})(\.\d{1,80})?$`)
	wordBreaks  = strings.NewReplacer("-", "", "_", "")
)

// Fit words a form's values as the schema takes them, and changes none. Money and options are
// text in a form, where a system often wants a number, and a form's names are in small letters.
func (in *Input) Fit(arguments map[string]any) map[string]any {
	fitted := make(map[string]any, len(arguments))
	for name, value := range arguments {
		fitted[name] = fit(value, in.properties[name])
	}
	return fitted
}

func fit(value, schema any) any {
	switch value := value.(type) {
	case Amount:
		if amount, err := decimal.NewFromString(string(value)); err == nil && keyword(schema, "x-format") == "money" && takes(schema, "integer") {
			return json.Number(amount.Shift(2).String()) // it counts in cents
		}
		return fitText(string(value), schema)
	case string:
		return fitText(value, schema)
	case json.Number:
		if takes(schema, "string") && !takes(schema, "number") && !takes(schema, "integer") {
			return string(value)
		}
	case []any:
		fitted := make([]any, len(value))
		for i, element := range value {
			fitted[i] = fit(element, keyword(schema, "items"))
		}
		return fitted
	case map[string]any:
		declared, fitted := properties(schema), make(map[string]any, len(value))
		for name, property := range value {
			if theirs := NameAmong(slices.Collect(maps.Keys(declared)), name); theirs != "" && value[theirs] == nil && fitted[theirs] == nil {
				name = theirs
			}
			fitted[name] = fit(property, declared[name])
		}
		return fitted
	}
	return value
}

func fitText(text string, schema any) any {
	switch {
	case takes(schema, "string") || !plainNumber.MatchString(text):
	case takes(schema, "number"):
		return json.Number(text)
	case takes(schema, "integer"):
		return json.Number(decimal.RequireFromString(text).String()) // few servers read 120.00 as a whole number
	default:
		choices, _ := keyword(schema, "enum").([]any)
		if at := slices.IndexFunc(choices, func(choice any) bool { return exact.Text(choice) == text }); at >= 0 {
			return choices[at]
		}
	}
	return text
}

// takes reports whether any of a schema's alternatives allows a type.
func takes(schema any, name string) bool {
	return slices.ContainsFunc(branches(schema), func(branch map[string]any) bool { return allowsType(branch, name) })
}

// NameAmong returns a name as a list spells it, in which unit-price, unit_price and
// UnitPrice are one. It is empty if the list has no such name, or several.
func NameAmong(names []string, name string) string {
	if slices.Contains(names, name) {
		return name
	}
	alike := slices.DeleteFunc(slices.Clone(names), func(other string) bool {
		return !strings.EqualFold(wordBreaks.Replace(other), wordBreaks.Replace(name))
	})
	if len(alike) != 1 {
		return ""
	}
	return alike[0]
}
