package flow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/sieve"
)

// The faults of putting a step's arguments together.
var (
	ErrValueMissing  = fault.Define("flow_value_missing", http.StatusUnprocessableEntity)
	ErrValueRedacted = fault.Define("flow_value_redacted", http.StatusForbidden)
	ErrRowLimit      = fault.Define("flow_row_limit", http.StatusUnprocessableEntity)
)

// RefusesStep reports whether a code is one of those faults, which stop a run before the gate is asked.
func RefusesStep(code string) bool {
	return code == ErrValueMissing.Error() || code == ErrValueRedacted.Error() || code == ErrRowLimit.Error()
}

// What a reference starts from.
const (
	rootInput = "input"
	rootSteps = "steps"
	rootRow   = "row"
)

var (
	placeholder     = regexp.MustCompile(`\{\{([^{}]*)\}\}`)
	referenceSyntax = regexp.MustCompile(`^(?:(input|steps)\.([\pL\pN_]+)|row)([.\[].*)?$`)
)

// reference is input.<name>, steps.<id> or row, and a path into that.
type reference struct {
	text, root, name string
	path             *sieve.Path
}

func parseReference(text string) (ref reference, err error) {
	text = strings.TrimSpace(text)
	parts := referenceSyntax.FindStringSubmatch(text)
	if parts == nil {
		return ref, fmt.Errorf("the reference %q does not start with input.<name>, steps.<id> or row", text)
	}
	ref = reference{text: text, root: cmp.Or(parts[1], rootRow), name: parts[2]}
	if ref.path, err = sieve.ParsePath("$" + parts[3]); err != nil {
		return ref, fmt.Errorf("the reference %q: %w", text, err)
	}
	return ref, nil
}

// list is the reference of a step's forEach, which may be written in braces like the others.
func (s Step) list() (reference, error) { return parseReference(strings.Trim(s.ForEach, "{} ")) }

// iteratesOver reports whether a forEach takes its rows from a step, which must then give them all.
func (f *Flow) iteratesOver(index int) bool {
	return slices.ContainsFunc(f.Steps, func(step Step) bool {
		ref, err := step.list()
		return err == nil && ref.root == rootSteps && ref.name == f.Steps[index].ID
	})
}

// references lists all that a step refers to, its forEach first.
func (s Step) references() (all []reference, err error) {
	if s.ForEach != "" {
		list, err := s.list()
		if err != nil {
			return nil, err
		}
		all = append(all, list)
	}
	arguments, err := decodeObject(s.Arguments)
	if err != nil {
		return nil, err
	}
	_, err = fill(arguments, func(ref reference) (any, error) {
		all = append(all, ref)
		return "", nil
	})
	return all, err
}

// absent is the value of an optional input that was not given. It is left out.
type absent struct{}

// fill returns a template with its references replaced. What they bring in is never searched for more.
func fill(template any, resolve func(reference) (any, error)) (any, error) {
	switch template := template.(type) {
	case string:
		return fillText(template, resolve)
	case []any:
		filled := []any{}
		for _, element := range template {
			value, err := fill(element, resolve)
			if err != nil {
				return nil, err
			} else if _, out := value.(absent); !out {
				filled = append(filled, value)
			}
		}
		return filled, nil
	case map[string]any:
		filled := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(template)) {
			value, err := fill(template[name], resolve)
			if err != nil {
				return nil, err
			} else if _, out := value.(absent); !out {
				filled[name] = value
			}
		}
		return filled, nil
	}
	return template, nil
}

// fillText keeps the type of a value whose reference is the whole text.
func fillText(template string, resolve func(reference) (any, error)) (any, error) {
	var text strings.Builder
	end := 0
	for _, at := range placeholder.FindAllStringSubmatchIndex(template, -1) {
		ref, err := parseReference(template[at[2]:at[3]])
		if err != nil {
			return nil, err
		}
		value, err := resolve(ref)
		if err != nil || at[1]-at[0] == len(template) {
			return value, err
		} else if value == nil {
			return nil, errMissing(ref)
		}
		text.WriteString(template[end:at[0]])
		if _, out := value.(absent); !out {
			text.WriteString(exact.Text(value))
		}
		end = at[1]
	}
	return text.String() + template[end:], nil
}

func errMissing(ref reference) error {
	return ErrValueMissing.New("there is no value at %s", ref.text).With("reference", ref.text)
}

func errRedacted(ref reference) error {
	return ErrValueRedacted.New("%s is redacted, so a flow cannot pass it on", ref.text).With("reference", ref.text)
}

// values is what references are resolved against.
type values struct {
	input map[string]any
	// result returns the decoded result of the step with an id.
	result func(id string) (any, error)
}

// find returns a list for a path with wildcards, however many values it finds.
func (v values) find(ref reference, row any) (value any, err error) {
	switch value = row; ref.root {
	case rootInput:
		if value = v.input[ref.name]; value == nil {
			return absent{}, nil
		}
	case rootSteps:
		if value, err = v.result(ref.name); err != nil {
			return nil, err
		}
	}
	found := ref.path.Select(value)
	switch {
	case !ref.path.Definite():
		return append([]any{}, found...), nil
	case len(found) == 0:
		return nil, errMissing(ref)
	}
	return found[0], nil
}

// rows returns what a step is called for: one nil, unless it has a forEach.
func (v values) rows(step Step) ([]any, error) {
	if step.ForEach == "" {
		return []any{nil}, nil
	}
	ref, err := step.list()
	if err != nil {
		return nil, err
	}
	value, err := v.find(ref, nil)
	rows, isList := value.([]any)
	switch {
	case err != nil:
		return nil, err
	case value == sieve.Mask:
		return nil, errRedacted(ref)
	case !isList && value != nil: // many systems send null for no rows
		return nil, ErrValueMissing.New("there is no list at %s", ref.text).With("reference", ref.text)
	case len(rows) > maxRows:
		return nil, ErrRowLimit.New("%s has %d rows, and forEach takes at most %d; narrow the query", ref.text, len(rows), maxRows).
			With("rows", strconv.Itoa(len(rows))).With("limit", strconv.Itoa(maxRows))
	}
	return rows, nil
}

// calls returns a step's arguments for each of its rows. An answer adds to them, and replaces none.
func (v values) calls(step Step, answer json.RawMessage) ([]json.RawMessage, error) {
	rows, err := v.rows(step)
	if err != nil {
		return nil, err
	}
	template, _ := decodeObject(step.Arguments) // checked when the flow was read
	answered, err := decodeObject(answer)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(answered, func(name string, _ any) bool { _, set := template[name]; return set })
	calls := make([]json.RawMessage, len(rows))
	size := 0
	for i, row := range rows {
		filled, err := fill(template, func(ref reference) (any, error) {
			value, err := v.find(ref, row)
			if err != nil {
				return nil, err
			}
			text := exact.Text(value)
			if size += len(text); size > maxResultBytes {
				return nil, fault.TooLarge.New("the step's references bring in more than %d MiB; refer to fields, not to whole results", maxResultBytes>>20)
			} else if strings.Contains(text, sieve.Mask) {
				return nil, errRedacted(ref)
			}
			return value, nil
		})
		if err != nil {
			return nil, err
		}
		maps.Copy(filled.(map[string]any), answered)
		calls[i] = exact.Encode(filled)
	}
	return calls, nil
}
