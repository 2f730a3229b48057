package sieve

import (
	"encoding/json"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

// Mask stands in place of a redacted value.
const Mask = "[redacted]"

const (
	// maxPathSteps lets the positions on all paths fit in one uint64.
	maxPathSteps = 64
	// minKnownValue keeps values such as "1" from masking everything around them.
	minKnownValue = 4
)

// Redaction says what to mask. Names match whatever their case, underscores and
// hyphens. A nil Redaction masks nothing.
type Redaction struct {
	// names are masked at any depth.
	names []string
	// initials has a bit for each byte that such a name can start with, which rules most keys out at once.
	initials uint32
	// leaves are the names, and the last name of each path.
	leaves []string
	// steps holds all paths end to end; starts and ends have a bit for the first
	// and last step of each.
	steps        []step
	starts, ends uint64

	known   []string
	inProse bool
}

// NewRedaction compiles field names and paths. It returns nil if there are none.
func NewRedaction(fields []string) (*Redaction, error) {
	if len(fields) == 0 {
		return nil, nil //nolint:nilnil // a nil Redaction is valid
	}
	r := &Redaction{}
	for _, field := range fields {
		if err := r.add(strings.TrimSpace(field)); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *Redaction) add(field string) error {
	if fold(field) == "" {
		return fmt.Errorf("%q names no field", field)
	}
	if !strings.HasPrefix(field, "$") {
		// Taken as a name, it would match nothing and so hide nothing.
		if strings.ContainsAny(strings.ReplaceAll(field, "[*]", ""), ",;，、；*[") {
			return fmt.Errorf("%q is not one field's name; separate fields with an ASCII comma, and start a JSONPath with $", field)
		}
		r.hide(fold(field))
		r.leaves = append(r.leaves, fold(field))
		if !strings.ContainsAny(field, ".[") {
			return nil
		}
	}
	path, err := ParsePath(field)
	if err != nil {
		return err
	}
	leaf := ""
	for i, s := range path.steps {
		if s.index == byName {
			leaf = fold(s.name)
			path.steps[i].name = leaf
		}
	}
	if leaf == "" {
		return fmt.Errorf("%q names no field", field)
	}
	if len(r.steps)+len(path.steps) > maxPathSteps {
		return fmt.Errorf("the paths to redact have more than %d steps together; give field names instead", maxPathSteps)
	}
	// Like one name, dotted names apply at any depth.
	path.steps[0].descend = path.steps[0].descend || !strings.HasPrefix(field, "$")
	r.starts |= 1 << len(r.steps)
	r.steps = append(r.steps, path.steps...)
	r.ends |= 1 << (len(r.steps) - 1)
	r.leaves = append(r.leaves, leaf)
	return nil
}

func (r *Redaction) hide(names ...string) {
	for _, name := range names {
		r.names, r.initials = append(r.names, name), r.initials|initial([]byte(name))|initial([]byte("_"))|initial([]byte("-"))
	}
}

// initial gives both cases of a letter the same bit.
func initial(name []byte) uint32 {
	if len(name) == 0 {
		return 1
	}
	return 1 << (name[0] % 32)
}

// Names returns the name of each redacted field, without any path to it.
func (r *Redaction) Names() []string {
	if r == nil {
		return nil
	}
	return r.leaves
}

// Leaf returns the last name of a dotted path, as [Redaction.Names] would.
func Leaf(dotted string) string {
	names := strings.FieldsFunc(dotted, func(c rune) bool { return strings.ContainsRune(".[]*", c) })
	for _, name := range slices.Backward(names) {
		if strings.Trim(name, "0123456789") != "" { // an index names no field
			return fold(name)
		}
	}
	return fold(dotted)
}

// ByName returns a redaction of names at any depth. It is for inputs, previews
// and errors, whose shape is not the one that paths were written for.
func ByName(names ...[]string) *Redaction {
	leaves := slices.Compact(slices.Sorted(slices.Values(slices.Concat(names...))))
	if leaves == nil {
		return nil
	}
	r := &Redaction{leaves: leaves}
	for _, leaf := range leaves {
		// Arguments whose names collide carry their location as a prefix.
		r.hide(leaf, "path"+leaf, "query"+leaf, "body"+leaf)
	}
	return r
}

// Knowing returns a redaction that also masks any text which quotes one of values.
func (r *Redaction) Knowing(values []string) *Redaction {
	if r == nil {
		return nil
	}
	wider := *r
	wider.known = values
	return &wider
}

// Echoing returns a redaction that also masks any text which quotes a part of input that is long enough
// to hold a known value. Whoever wrote the input then learns nothing from a mask over its echo.
func (r *Redaction) Echoing(input json.RawMessage) *Redaction {
	if r == nil || len(r.known) == 0 {
		return r
	}
	shortest := len(slices.MinFunc(r.known, func(a, b string) int { return len(a) - len(b) }))
	value, _ := exact.Decode(input) // it was admitted
	return r.Knowing(slices.Concat(r.known, slices.DeleteFunc(r.collect(nil, value, true), func(text string) bool { return len(text) < shortest })))
}

// InProse returns a redaction that also masks any text which mentions a redacted
// field. It is for errors, where "phone 555… is taken" is common.
func (r *Redaction) InProse() *Redaction {
	if r == nil {
		return nil
	}
	wider := *r
	wider.inProse = true
	return &wider
}

// Values returns the values of redacted fields in a decoded value, for [Redaction.Knowing].
func (r *Redaction) Values(value any) []string { return r.collect(nil, value, false) }

func (r *Redaction) collect(found []string, value any, hidden bool) []string {
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			found = r.collect(found, child, hidden || r.Hides(name))
		}
	case []any:
		for _, child := range value {
			found = r.collect(found, child, hidden)
		}
	case string, json.Number:
		if text := exact.Text(value); hidden && len(text) >= minKnownValue {
			found = append(found, text)
		}
	}
	return found
}

// Hides reports whether a field of this name is redacted at any depth.
func (r *Redaction) Hides(name string) bool { return r != nil && slices.Contains(r.names, fold(name)) }

func (r *Redaction) mentionedIn(text string) bool {
	folded := fold(text)
	return slices.ContainsFunc(r.leaves, func(leaf string) bool { return strings.Contains(folded, leaf) })
}

func (r *Redaction) quotedIn(text string) bool {
	return slices.ContainsFunc(r.known, func(value string) bool { return strings.Contains(text, value) })
}

// next returns the steps that are due at a child, given those due at its parent,
// and whether the child is masked. The child is an object's member if index is byName.
func (r *Redaction) next(due uint64, name []byte, index int) (next uint64, masked bool) {
	if index == byName {
		for _, hidden := range r.names {
			if foldsTo(name, hidden) {
				return 0, true
			}
		}
	}
	for ; due != 0; due &= due - 1 {
		at := bits.TrailingZeros64(due)
		s, bit := &r.steps[at], uint64(1)<<at
		// A name waits through arrays, so that $.list.phone does not quietly miss.
		if s.descend || s.index == byName && index != byName {
			next |= bit
		}
		if s.index == wildcard || s.index == index && foldsTo(name, s.name) {
			if r.ends&bit != 0 {
				return 0, true
			}
			next |= bit << 1
		}
	}
	return next, false
}

func fold(name string) string {
	folded := make([]byte, 0, len(name))
	for _, c := range []byte(name) {
		if c != '_' && c != '-' {
			folded = append(folded, lower(c))
		}
	}
	return string(folded)
}

// foldsTo is fold(name) == folded without the allocation; it runs for every key of every result.
func foldsTo(name []byte, folded string) bool {
	matched := 0
	for _, c := range name {
		if c == '_' || c == '-' {
			continue
		}
		if matched == len(folded) || folded[matched] != lower(c) {
			return false
		}
		matched++
	}
	return matched == len(folded)
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
