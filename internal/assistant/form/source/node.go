package source

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/internal/exact"
)

type kind uint8

const (
	unread kind = iota
	null
	boolean
	number
	text
	list
	mapping
)

var identifier = regexp.MustCompile(`^[a-z][a-z0-9-]{0,79}$`)

// Node is one value of a template. Each method that reads it reports what does
// not fit and goes on, so that an author sees every fault at once. A nil Node is
// an absent value: it reads as the zero value, and reports nothing.
type Node struct {
	// Key is what the value is called in messages: in a map, its key.
	Key  string
	Line int

	document *document
	kind     kind
	scalar   string
	children []*Node
}

// Errorf reports a fault on the node's line.
func (n *Node) Errorf(format string, args ...any) {
	if n != nil {
		n.document.problems.Errorf(n.document.File, n.Line, format, args...)
	}
}

func (n *Node) is(k kind, what string) bool {
	if n != nil && n.kind != k {
		n.Errorf("%s must be %s", n.Key, what)
	}
	return n != nil && n.kind == k
}

const aMap = "a map of keys and values"

// Only requires a map that has no other keys than these. It returns the node.
func (n *Node) Only(keys ...string) *Node {
	if !n.is(mapping, aMap) {
		return nil
	}
	for _, child := range n.children {
		if !slices.Contains(keys, child.Key) {
			child.Errorf("%s has no key %.100q; it takes %s", n.Key, child.Key, strings.Join(keys, ", "))
		}
	}
	return n
}

// Get returns a key's value, or nil.
func (n *Node) Get(key string) *Node {
	if n != nil && n.kind == mapping {
		if at := slices.IndexFunc(n.children, func(child *Node) bool { return child.Key == key }); at >= 0 {
			return n.children[at]
		}
	}
	return nil
}

// Need is Get for a key that must be given.
func (n *Node) Need(key string) *Node {
	child := n.Get(key)
	if child == nil && n != nil && n.kind == mapping {
		n.Errorf("%s needs the key %s", n.Key, key)
	}
	return child
}

// Entries returns the values of a map whose keys are the author's own.
func (n *Node) Entries(most int) []*Node {
	if !n.is(mapping, aMap) {
		return nil
	}
	return n.counted(0, most)
}

// List returns the entries of a list.
func (n *Node) List(least, most int) []*Node {
	if !n.is(list, "a list") {
		return nil
	}
	return n.counted(least, most)
}

func (n *Node) counted(least, most int) []*Node {
	if len(n.children) < least || len(n.children) > most {
		n.Errorf("%s must have %d to %d entries, and has %d", n.Key, least, most, len(n.children))
	}
	// One too many shows that to the caller. Reading the rest could take any time.
	return n.children[:min(len(n.children), most+1)]
}

// Distinct reads each entry of a list, none of which may be given twice.
func (n *Node) Distinct(least, most int, read func(*Node) string) (values []string) {
	for _, entry := range n.List(least, most) {
		value := read(entry)
		if value != "" && slices.Contains(values, value) {
			entry.Errorf("%s has %s twice", n.Key, value)
		}
		values = append(values, value)
	}
	return values
}

func (n *Node) text() (string, bool) {
	if n != nil && (n.kind == number || n.kind == boolean) {
		n.Errorf(`%s must be text; put it in quotes, as in "%s"`, n.Key, n.scalar)
	} else if n.is(text, "text") {
		return n.scalar, true
	}
	return "", false
}

// Text returns a string of so many characters.
func (n *Node) Text(least, most int) string {
	value, ok := n.text()
	if length := utf8.RuneCountInString(value); ok && (length < least || length > most) {
		n.Errorf("%s must have %d to %d characters, and has %d", n.Key, least, most, length)
	}
	return value
}

// Display is Text for what members read, which may be a %key%.
func (n *Node) Display(least, most int) string {
	value := n.Text(least, most)
	key, translated := keyOf(value)
	if !translated {
		return value
	}
	if n.document.strings.Lacks(value) {
		n.Errorf("%s is not in %s.json", value, SkillStrings)
	}
	for locale, texts := range n.document.strings {
		if text, given := texts[key]; given && (utf8.RuneCountInString(text) < least || utf8.RuneCountInString(text) > most) {
			n.Errorf("%s must have %d to %d characters in %s", value, least, most, stringsFile(SkillStrings, locale))
		}
	}
	return value
}

// Match returns a string that matches a pattern, which what describes.
func (n *Node) Match(pattern *regexp.Regexp, what string) string {
	value, ok := n.text()
	if ok && !pattern.MatchString(value) {
		n.Errorf("%s must be %s, which %.100q is not", n.Key, what, value)
	}
	return value
}

// Identifier returns the id of a form or step, or the name of a field.
func (n *Node) Identifier() string {
	return n.Match(identifier, "up to 80 small letters, digits and hyphens that start with a letter")
}

// OneOf returns a string that is among the choices.
func (n *Node) OneOf(choices ...string) string {
	value, ok := n.text()
	if ok && !slices.Contains(choices, value) {
		n.Errorf("%s cannot be %.100q; it is one of: %s", n.Key, value, strings.Join(choices, ", "))
		return ""
	}
	return value
}

// Bool returns true or false.
func (n *Node) Bool() bool { return n.is(boolean, "true or false") && n.scalar == "true" }

// Int returns a whole number within bounds.
func (n *Node) Int(least, most int) int {
	if n == nil {
		return 0
	}
	value, _ := Number(n.scalar)
	switch whole := n.kind == number && value.IsInteger(); {
	case whole && !value.LessThan(decimal.NewFromInt(int64(least))) && !value.GreaterThan(decimal.NewFromInt(int64(most))):
		return int(value.IntPart())
	case least == most:
		n.Errorf("%s must be the number %d", n.Key, least)
	default:
		n.Errorf("%s must be a whole number from %d to %d", n.Key, least, most)
	}
	return least
}

// Scalar returns a string, a number or a boolean.
func (n *Node) Scalar() json.RawMessage {
	if n != nil && n.kind != text && n.kind != number && n.kind != boolean {
		n.Errorf("%s must be text, a number, true or false", n.Key)
		return nil
	}
	return n.JSON()
}

// JSON returns any value, with the digits of its numbers.
func (n *Node) JSON() json.RawMessage {
	if n == nil {
		return nil
	}
	return exact.Encode(n.Value())
}

// Value returns any value as [exact.Decode] would.
func (n *Node) Value() any {
	switch {
	case n == nil || n.kind == null:
		return nil
	case n.kind == boolean:
		return n.scalar == "true"
	case n.kind == number:
		return json.Number(n.scalar)
	case n.kind == list:
		values := make([]any, len(n.children))
		for i, child := range n.children {
			values[i] = child.Value()
		}
		return values
	case n.kind == mapping:
		values := map[string]any{}
		for _, child := range n.children {
			values[child.Key] = child.Value()
		}
		return values
	}
	return n.scalar
}
