package rest

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
)

const maxIssues = 50

// issuesIn finds a refusal's field errors where the common frameworks put them:
// in a list of objects (Spring, FastAPI, RFC 9457), or by field (ASP.NET, Rails, Laravel).
func issuesIn(reply json.RawMessage) (issues []adapter.Issue) {
	value, _ := exact.Decode(reply) // what cannot be read names no field
	add := func(field string, message any) {
		if list, ok := message.([]any); ok && len(list) > 0 {
			message = list[0]
		}
		if text, ok := message.(string); ok && field != "" && len(issues) < maxIssues {
			issues = append(issues, adapter.Issue{Field: field, Message: text})
		}
	}
	switch found := firstOf(value, "errors", "fieldErrors", "issues", "invalid-params", "violations", "detail").(type) {
	case map[string]any:
		for _, field := range slices.Sorted(maps.Keys(found)) {
			add(field, found[field])
		}
	case []any:
		for _, issue := range found {
			add(fieldNamed(firstOf(issue, "field", "name", "pointer", "loc")), firstOf(issue, "message", "defaultMessage", "msg", "reason", "detail"))
		}
	}
	return issues
}

func firstOf(value any, names ...string) any {
	object, _ := value.(map[string]any)
	for _, name := range names {
		if object[name] != nil {
			return object[name]
		}
	}
	return nil
}

// fieldNamed reads "amount", "#/amount" and ["body", "amount"] alike.
func fieldNamed(location any) string {
	if path, ok := location.([]any); ok && len(path) > 1 {
		location = path[1]
	}
	name, _ := location.(string)
	return strings.TrimLeft(name, "#/")
}
