package sieve

import (
	"encoding/json/jsontext"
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

// compared finds a field in a query language: phone:138, phone like '138%', startswith(phone,'138').
var compared = regexp.MustCompile(`(?i)([\pL\pN_.-]+)["'\])]*(?:\s*[:=<>~!^]|\s+(?:not\s+)?` +
	`(?:eq|ne|gt|ge|lt|le|i?like|in|between|regexp|contains|is\s+(?:not\s+)?null|asc|desc)\b)|\w\(\s*([\pL\pN_.-]+)\s*[,)]`)

// escaped finds the escapes behind which JSON inside text could hide a name.
var escaped = regexp.MustCompile(`\\u[[:xdigit:]]{4}`)

// Selects reports whether an argument's name refers to a redacted field, as
// phone, phoneLike, filter[phone] and contact__phone do.
func (r *Redaction) Selects(name string) bool {
	if r == nil {
		return false
	}
	parts := words(name)
	for _, leaf := range r.leaves {
		leaf = strings.ReplaceAll(leaf, " ", "")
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
		value = escaped.ReplaceAllStringFunc(value, func(escape string) string {
			text, _ := jsontext.AppendUnquote(nil, `"`+escape+`"`) // half of a pair names nothing
			return string(text)
		})
		return r.mentionedIn(value) && (namesFields && r.Selects(value) || r.listedIn(value) ||
			slices.ContainsFunc(compared.FindAllStringSubmatch(value, -1), func(m []string) bool { return r.Selects(m[1] + m[2]) }))
	}
	return false
}

// listedIn reports whether a value is a redacted field's name, alone or in a list
// such as "name,-c.phone". That names a field whatever the argument is called.
func (r *Redaction) listedIn(value string) bool {
	return slices.ContainsFunc(strings.Split(value, ","), func(part string) bool {
		return slices.Contains(r.leaves, fold(strings.Trim(part[strings.LastIndexByte(part, '.')+1:], " +")))
	})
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
