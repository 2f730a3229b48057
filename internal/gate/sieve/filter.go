package sieve

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// selectors are words in the names of arguments whose values name fields.
var selectors = []string{"aggregate", "by", "col", "column", "columns", "condition", "conditions", "criteria",
	"distinct", "domain", "expand", "field", "fields", "filter", "filters", "group", "groupby", "include", "jql",
	"order", "orderby", "ordering", "orders", "prop", "property", "select", "sidx", "sort", "sortby", "sorter",
	"sorting", "sql", "where", "排序", "字段", "条件"}

// compared finds a field and an operator in a query language: phone:138, phone like '138%'.
var compared = regexp.MustCompile(`(?i)([\pL\pN_.-]+)["'\])]*(?:\s*[:=<>~!^]|\s+(?:eq|ne|gt|ge|lt|le|like|in|contains|asc|desc)\b)`)

// Selects reports whether an argument's name refers to a redacted field, as
// phone, phoneLike, filter[phone] and contact__phone do.
func (r *Redaction) Selects(name string) bool {
	if r == nil {
		return false
	}
	parts := words(name)
	for _, leaf := range r.leaves {
		// Chinese has no word boundaries to go by.
		if leaf[0] > unicode.MaxASCII && strings.Contains(fold(name), leaf) {
			return true
		}
		for start := range parts {
			for end, joined := start, ""; end < len(parts) && len(joined) < len(leaf); end++ {
				if joined += parts[end]; joined == leaf || joined == leaf+"s" {
					return true
				}
			}
		}
	}
	return false
}

// Probes reports whether an argument filters or sorts by a redacted field, which
// would give its value away one guess at a time.
func (r *Redaction) Probes(name string, value any) bool {
	return r != nil && r.probes(name, value, false)
}

func (r *Redaction) probes(name string, value any, namesFields bool) bool {
	if r.Selects(name) {
		return true
	}
	namesFields = namesFields || slices.ContainsFunc(words(name), func(word string) bool { return slices.Contains(selectors, word) })
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			if r.probes(name, child, namesFields) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(child any) bool { return r.probes("", child, namesFields) })
	case string:
		return r.mentionedIn(value) && (namesFields && r.Selects(value) ||
			slices.ContainsFunc(compared.FindAllStringSubmatch(value, -1), func(m []string) bool { return r.Selects(m[1]) }))
	}
	return false
}

// words splits snake_case, camelCase and punctuated names into lower-case words.
func words(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, c := range name {
		if !unicode.IsLetter(c) && !unicode.IsDigit(c) {
			c = ' '
		} else if unicode.IsUpper(c) && unicode.IsLower(previous) || unicode.IsDigit(c) != unicode.IsDigit(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(c))
		previous = c
	}
	return strings.Fields(spaced.String())
}
