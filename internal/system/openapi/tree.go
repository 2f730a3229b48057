package openapi

import (
	"encoding/json/jsontext"
	"iter"
	"slices"
	"strings"
)

type kind uint8

const (
	null kind = iota
	boolean
	number
	text
	list
	object
)

// indexedFrom is the size from which a map finds a name faster than a scan.
const indexedFrom = 16

// node is a JSON or YAML value that keeps its line, its digits and the order of
// its names. A nil node is an absent value, and can be read like an empty one.
// YAML aliases share nodes, so a parsed tree may hold cycles.
type node struct {
	kind     kind
	line     int
	scalar   string
	names    []string
	children []*node
	index    map[string]int
}

func newText(value string) *node      { return &node{kind: text, scalar: value} }
func newList(elements ...*node) *node { return &node{kind: list, children: elements} }
func newObject() *node                { return &node{kind: object} }

var (
	yes      = &node{kind: boolean, scalar: "true"}
	no       = &node{kind: boolean, scalar: "false"}
	nullNode = &node{kind: null, scalar: "null"}
)

func newTexts(values []string) *node {
	texts := newList()
	for _, value := range values {
		texts.children = append(texts.children, newText(value))
	}
	return texts
}

func (n *node) is(k kind) bool { return n != nil && n.kind == k }

func (n *node) isScalar() bool { return n != nil && n.kind < list }

// isTrue also accepts "true" in quotes, which hand-written documents hold.
func (n *node) isTrue() bool { return n.text() == "true" }

func (n *node) text() string {
	if n == nil || n.kind == null {
		return ""
	}
	return n.scalar
}

func (n *node) at() int {
	if n == nil {
		return 0
	}
	return n.line
}

func (n *node) position(name string) int {
	switch {
	case n == nil:
		return -1
	case n.index != nil:
		return n.index[name] - 1
	}
	return slices.Index(n.names, name)
}

func (n *node) get(name string) *node {
	if i := n.position(name); i >= 0 {
		return n.children[i]
	}
	return nil
}

// set gives a name its value, unless that is nil. A name keeps its first place.
func (n *node) set(name string, value *node) *node {
	if value == nil {
		return n
	}
	if i := n.position(name); i >= 0 {
		n.children[i] = value
		return n
	}
	n.names, n.children = append(n.names, name), append(n.children, value)
	if len(n.names) == indexedFrom {
		n.index = map[string]int{}
	}
	for i := len(n.index); n.index != nil && i < len(n.names); i++ {
		n.index[n.names[i]] = i + 1
	}
	return n
}

func (n *node) members() iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		for i := 0; n != nil && i < len(n.names); i++ {
			if !yield(n.names[i], n.children[i]) {
				return
			}
		}
	}
}

func (n *node) size() int {
	if n == nil {
		return 0
	}
	return len(n.children)
}

func (n *node) elements() []*node {
	if !n.is(list) {
		return nil
	}
	return n.children
}

// texts returns the texts of a list, or a single text as a list of one.
func (n *node) texts() (all []string) {
	if n.is(text) {
		return []string{n.scalar}
	}
	for _, element := range n.elements() {
		if element.isScalar() {
			all = append(all, element.scalar)
		}
	}
	return all
}

// appendJSON is for nodes that the importer built, which hold no cycles.
func (n *node) appendJSON(out []byte) []byte {
	switch n.kind {
	case text:
		out, _ = jsontext.AppendQuote(out, n.scalar) // invalid UTF-8 is replaced
		return out
	case list, object:
		brackets := "[]"
		if n.kind == object {
			brackets = "{}"
		}
		out = append(out, brackets[0])
		for i, child := range n.children {
			if i > 0 {
				out = append(out, ',')
			}
			if n.kind == object {
				out, _ = jsontext.AppendQuote(out, n.names[i])
				out = append(out, ':')
			}
			out = child.appendJSON(out)
		}
		return append(out, brackets[1])
	default:
		return append(out, n.scalar...)
	}
}

// clip trims prose and cuts it to a number of characters.
func clip(prose string, limit int) string {
	prose = strings.TrimSpace(prose)
	if len(prose) <= limit {
		return prose
	}
	for offset := range prose {
		if limit--; limit < 0 {
			return prose[:offset] + "…"
		}
	}
	return prose
}
