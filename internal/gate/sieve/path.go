package sieve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
)

// Path is the part of JSONPath that can be followed in one pass: names, indexes,
// wildcards and descendants. Filters are left out also because they compare
// numbers as floats.
type Path struct {
	steps []step
	query *jsonpath.Path
}

type step struct {
	name string
	// index is that of an array element, or one of the constants below.
	index   int
	descend bool
}

const (
	byName   = -1
	wildcard = -2
)

// ParsePath reads a JSONPath such as $.list[*], or dotted names such as user.login.
func ParsePath(text string) (*Path, error) {
	full := text
	if !strings.HasPrefix(text, "$") {
		full = "$"
		for name := range strings.SplitSeq(text, ".") {
			name, isList := strings.CutSuffix(name, "[*]")
			if full += "[" + spec.Name(name).String() + "]"; isList {
				full += "[*]"
			}
		}
	}
	query, err := jsonpath.Parse(full)
	if err != nil {
		return nil, fmt.Errorf("%q is not a JSONPath: %w", text, err)
	}
	path := &Path{query: query}
	for _, segment := range query.Query().Segments() {
		next, ok := stepOf(segment)
		if !ok {
			return nil, fmt.Errorf("%q: a path may use names, indexes from 0, * and .., but no filters, slices or unions", text)
		}
		path.steps = append(path.steps, next)
	}
	return path, nil
}

func stepOf(segment *spec.Segment) (step, bool) {
	next, single := step{descend: segment.IsDescendant()}, len(segment.Selectors()) == 1
	switch selector := segment.Selectors()[0].(type) {
	case spec.Name:
		next.name, next.index = string(selector), byName
	case spec.WildcardSelector:
		next.index = wildcard
	case spec.Index:
		next.index = int(selector)
		return next, single && selector >= 0
	default:
		return next, false
	}
	return next, single
}

// Select returns what the path finds in a decoded value.
func (p *Path) Select(value any) []any { return p.query.Select(value) }

// Definite reports whether the path finds at most one value.
func (p *Path) Definite() bool {
	return !slices.ContainsFunc(p.steps, func(s step) bool { return s.descend || s.index == wildcard })
}

func (p *Path) descends() bool {
	return slices.ContainsFunc(p.steps, func(s step) bool { return s.descend })
}

// offPath is the position of a value that a path does not lead through.
const offPath = -1

// next returns how many steps have been taken at a child, given how many were
// taken at its parent. The child is an object's member if index is byName.
func (p *Path) next(taken int, name []byte, index int) int {
	if taken == offPath || taken == len(p.steps) {
		return offPath
	}
	if s := &p.steps[taken]; s.index == index && s.name == string(name) || s.index == wildcard && index != byName {
		return taken + 1
	}
	return offPath
}
