package collection

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/countersign/countersign/internal/assistant/collection/layout"
	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

// Data is what an instance shows. Properties that the template does not declare are kept.
type Data struct {
	Rows     []exact.Object  `json:"rows"`
	Values   exact.Object    `json:"values,omitempty"`
	State    string          `json:"state,omitempty" enum:"ready,empty,incomplete,failed,uninitialized"`
	Summary  json.RawMessage `json:"summary,omitempty"`
	Coverage json.RawMessage `json:"coverage,omitempty"`
}

var (
	finishedStates   = []string{"", "ready", "empty"}
	unfinishedStates = []string{"incomplete", "failed", "uninitialized"}
)

// accept checks what the assistant gives, and brings each value to its one spelling.
// What is required may still be missing, for the member to fill in.
func (d *Data) accept(t *layout.Template) error {
	switch {
	case d.Rows == nil:
		return fault.Invalid.New("data needs rows, which may be an empty list")
	case len(d.Rows) > maxRows:
		return fault.Invalid.New("there are more than %d rows", maxRows)
	case !slices.Contains(finishedStates, d.State) && !slices.Contains(unfinishedStates, d.State):
		return fault.Invalid.New("state is one of ready, empty, incomplete, failed and uninitialized")
	}
	issues := field.Issues{}
	note := func(place string, found field.Issues) {
		for name, issue := range found {
			issues[place+"."+name] = issue
		}
	}
	note("values", canonicalise(t.Fields, d.Values))
	taken := takenValues{}
	for i, row := range d.Rows {
		if keyOf(t, row) == "" {
			return fault.Invalid.New("row %d needs its key, %s, as a string", i, t.Rows.Key)
		}
		note(fmt.Sprint("rows.", i), canonicalise(t.Rows.Fields, row))
		if note(fmt.Sprint("rows.", i), taken.add(t, row)); len(issues) > maxToldIssues {
			break
		}
	}
	return issues.Err()
}

// maxToldIssues is enough for a model to see what it gets wrong in every row.
const maxToldIssues = 20

func canonicalise(fields []field.Field, values field.Values) field.Issues {
	answer, issues := field.CheckPrefill(fields, values)
	for name := range values {
		if canonical, valid := answer[name]; valid {
			values[name] = canonical
		}
	}
	maps.DeleteFunc(issues, func(_ string, issue field.Issue) bool { return issue.Code == field.Unknown })
	return issues
}

func keyOf(t *layout.Template, row field.Values) string {
	key, _ := row[t.Rows.Key].(string)
	return key
}

func (d *Data) find(t *layout.Template, key string) int {
	return slices.IndexFunc(d.Rows, func(row exact.Object) bool { return keyOf(t, row) == key })
}

// takenValues holds each field and value that no other row may have.
type takenValues map[[2]string]bool

func (taken takenValues) add(t *layout.Template, row field.Values) field.Issues {
	issues, own := field.Issues{}, takenValues{}
	for _, name := range append([]string{t.Rows.Key}, t.Rows.Unique...) {
		pair := [2]string{name, exact.Text(row[name])}
		if own[pair] = true; taken[pair] && pair[1] != "" {
			issues[name] = field.Duplicate.Issue()
		}
	}
	maps.Copy(taken, own)
	return issues
}
