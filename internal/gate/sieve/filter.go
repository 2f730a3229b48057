package sieve

import (
	"encoding/json/jsontext"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// selectors are words in the names of arguments whose values name fields.
var selectors = []string{"aggregate", "by", "col", "column", "columns", "condition", "conditions", "criteria",
	"distinct", "domain", "expand", "field", "fields", "filter", "filters", "group", "groupby", "include", "jql",
	"order", "orderby", "ordering", "orders", "prop", "property", "select", "sidx", "sort", "sortby", "sorter",
	"sorting", "sql", "where", "排序", "字段", "条件"}

// A name is a field of some query language if an operator follows or precedes it, or if it stands
// alone in quotes or brackets: phone:138, '138' = phone, substringof('138',phone), [["phone","like","138"]].
var (
	operand       = regexp.MustCompile(`[\pL\pN_.-]+`)
	operatorAfter = regexp.MustCompile(`(?i)^["'\x60\])]*(?:\s*[:=<>~!^|]|\s*/\*|\s+(?:not\s+)?` +
		`(?:eq|ne|gt|ge|lt|le|[ir]?like|in|between|regexp?|contains|matches|(?:start|end)s\s?with|is\s+(?:not\s+)?null|asc|desc)\b)`)
	operatorBefore = regexp.MustCompile(`(?i)(?:[:=<>~]|\b(?:order|sort|group)\s+by\s)[\s"'\x60(\[+]*$`)
	enclosure      = regexp.MustCompile(`["'\x60(\[,]\s*\x00\s*["'\x60)\]]|\(\s*\x00\s*,`)
)

// operatorReach is how many bytes around a name are searched for an operator.
const operatorReach = 64

// escaped finds the escapes of JSON and of addresses, behind which a text could hide a name.
var escaped = regexp.MustCompile(`\\u[[:xdigit:]]{4}|(?:%[[:xdigit:]]{2})+`)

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
	if plain := plainly(name); r.Selects(name) || plain != name && r.Selects(plain) {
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
		plain := plainly(value)
		return r.namedIn(value, namesFields) || plain != value && r.namedIn(plain, namesFields)
	}
	return false
}

// plainly returns a text as a lenient server reads it: unescaped, and with ｐｈｏｎｅ as phone.
func plainly(text string) string {
	if strings.ContainsAny(text, `\%`) {
		text = escaped.ReplaceAllStringFunc(text, func(escape string) string {
			if escape[0] == '%' {
				decoded, _ := url.PathUnescape(escape) // the pattern has checked it
				return decoded
			}
			decoded, _ := jsontext.AppendUnquote(nil, `"`+escape+`"`) // half of a pair names nothing
			return string(decoded)
		})
	}
	return norm.NFKC.String(text)
}

func (r *Redaction) namedIn(text string, namesFields bool) bool {
	return r.mentionedIn(text) && (namesFields && r.Selects(text) || r.listedIn(text) || r.queriedIn(text))
}

// queriedIn reports whether a text has a redacted field's name as a query would, and not as prose does.
func (r *Redaction) queriedIn(text string) bool {
	text = strings.Join(strings.Fields(text), " ") // or spaces could push an operator out of reach
	return slices.ContainsFunc(operand.FindAllStringIndex(text, -1), func(at []int) bool {
		before, name, after := text[max(at[0]-operatorReach, 0):at[0]], text[at[0]:at[1]], text[at[1]:min(at[1]+operatorReach, len(text))]
		isMethod := strings.Contains(name, ".") && strings.HasPrefix(after, "(")
		return r.Selects(name) &&
			(isMethod || operatorAfter.MatchString(after) || operatorBefore.MatchString(before) || enclosure.MatchString(before+"\x00"+after))
	})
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
