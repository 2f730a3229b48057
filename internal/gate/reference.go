package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/sieve"
)

const (
	maxCandidates = 50
	// maxReferences limits the ids of one write that are read for their names.
	maxReferences = 50
)

// references reads the records that writes refer to, as the member and redacted.
// It lasts for one request, in which it reads nothing twice.
type references struct {
	gate *Gate
	// proposal is the id under which the reads go on record, if there is one yet.
	proposal string
	answers  sync.Map // a read and its arguments to a func() (any, error)
}

func (r *references) read(ctx context.Context, write *admitted, code string, arguments map[string]any) (any, error) {
	text := exact.Encode(arguments)
	answer, _ := r.answers.LoadOrStore(code+string(text), sync.OnceValues(func() (any, error) {
		read, err := r.gate.admit(write.snapshot, write.caller, code, text)
		if err != nil {
			return nil, err
		}
		if read.capability.Review.Risk != adapter.Read {
			return nil, ErrMisconfigured.New("%s is no longer a read, so it cannot name a record", code)
		}
		result, err := r.gate.read(ctx, read, audit.Entry{Action: "capability.preview", Reference: r.proposal}, callNote{}, read.Redaction)
		return decoded(result), err
	}))
	return answer.(func() (any, error))()
}

// name returns the name of the record with an id, which is empty if it has none.
func (r *references) name(ctx context.Context, write *admitted, reference catalog.Reference, id any) (string, error) {
	argument := cmp.Or(reference.Argument, "id")
	reply, err := r.read(ctx, write, reference.Read, map[string]any{argument: id})
	if _, isText := id.(string); !isText && errors.Is(err, catalog.ErrArguments) {
		reply, err = r.read(ctx, write, reference.Read, map[string]any{argument: exact.Text(id)})
	}
	record, _ := reply.(map[string]any)
	wrapped, _ := record["data"].(map[string]any)
	return cmp.Or(nameOf(record), nameOf(wrapped)), err
}

// search lists the records whose names contain text.
func (r *references) search(ctx context.Context, write *admitted, reference catalog.Reference, text string) ([]adapter.Candidate, error) {
	candidates, arguments := []adapter.Candidate{}, map[string]any{}
	if reference.Search == "" {
		return candidates, nil
	}
	if reference.Query != "" && text != "" {
		arguments[reference.Query] = text
	}
	reply, err := r.read(ctx, write, reference.Search, arguments)
	for _, element := range listIn(reply) {
		record, _ := element.(map[string]any)
		id, name := record[cmp.Or(reference.Argument, "id")], nameOf(record)
		if id = cmp.Or(id, record["id"]); id != nil && name != "" && strings.Contains(strings.ToLower(name), strings.ToLower(text)) {
			candidates = append(candidates, adapter.Candidate{Value: exact.Encode(id), Label: name})
		}
	}
	return candidates, err
}

// listIn finds the records of a reply, which is a list or has one in an envelope.
func listIn(reply any) []any {
	envelope, wrapped := reply.(map[string]any)
	if !wrapped {
		list, _ := reply.([]any)
		return list
	}
	for _, name := range []string{"items", "list", "rows", "records", "results", "data"} {
		if list := listIn(envelope[name]); list != nil {
			return list
		}
	}
	// Otherwise it is named after its records, as in {"bookings": […]}.
	var lists [][]any
	for _, part := range envelope {
		if list, ok := part.([]any); ok {
			lists = append(lists, list)
		}
	}
	if len(lists) != 1 {
		return nil
	}
	return lists[0]
}

func nameOf(record map[string]any) string {
	for _, field := range subjectFields {
		if name, _ := record[field].(string); name != "" && len(name) <= maxFieldBytes && !strings.Contains(name, sieve.Mask) {
			return name
		}
	}
	return ""
}

// resolve puts ids in place of the names that were given for references. A name
// that fits several records, or one only in part, is noted in call for the member to settle.
func (r *references) resolve(ctx context.Context, call *admitted) error {
	left, replaced := maxReferences, false
	var walk func(field string, nested bool, a catalog.Annotation, value any) any
	walk = func(field string, nested bool, a catalog.Annotation, value any) any {
		switch value := value.(type) {
		case []any:
			for i, element := range value {
				value[i] = walk(field, true, a, element)
			}
		case map[string]any:
			for _, name := range slices.Sorted(maps.Keys(value)) {
				if !call.secret.Hides(name) {
					value[name] = walk(field, true, a.Fields[name], value[name])
				}
			}
		case string:
			reference := call.capability.Review.References[a.Ref]
			if reference.Search == "" || value == "" || left == 0 {
				break
			}
			left--
			candidates, certain := r.meant(ctx, call, reference, value)
			if certain {
				replaced = true
				return exact.Text(decoded(candidates[0].Value))
			} else if len(candidates) > 0 {
				call.unresolved = append(call.unresolved, ambiguity(field, nested, value, candidates))
			}
		}
		return value
	}
	for _, name := range slices.Sorted(maps.Keys(call.arguments)) {
		if !call.Input.Scoped(name) && !call.secret.Hides(name) {
			call.arguments[name] = walk(name, false, call.Members.Fields[name], call.arguments[name])
		}
	}
	if !replaced {
		return nil
	}
	return call.Input.Complete(call.arguments, call.owners, call.secret)
}

// meant returns the records that text may name, unless it is an id, and whether there is no doubt about the one.
func (r *references) meant(ctx context.Context, call *admitted, reference catalog.Reference, text string) (_ []adapter.Candidate, certain bool) {
	_, err := r.name(ctx, call, reference, text)
	if !errors.Is(err, ErrNoRecord) && !errors.Is(err, catalog.ErrArguments) && !errors.Is(err, ErrSystemRefused) {
		return nil, false
	}
	text = strings.TrimSpace(text)
	candidates, _ := r.search(ctx, call, reference, text) // without any, the text goes to the system as it is
	whole := slices.DeleteFunc(slices.Clone(candidates), func(c adapter.Candidate) bool { return !strings.EqualFold(c.Label, text) })
	if len(whole) > 0 {
		candidates = whole
	}
	return candidates[:min(len(candidates), maxCandidates)], len(whole) == 1
}

// ambiguity lets the member pick an argument. Within a list or an object, whoever proposed it must give the id.
func ambiguity(field string, nested bool, text string, candidates []adapter.Candidate) adapter.Issue {
	if nested {
		return adapter.Issue{Field: field, Code: "ambiguous", Message: fmt.Sprintf("%q may mean %s; give the id", text, exact.Encode(candidates))}
	}
	return adapter.Issue{Field: field, Code: "ambiguous", Message: text, Severity: adapter.MustChoose, Candidates: candidates}
}
