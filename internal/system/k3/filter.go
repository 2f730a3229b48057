package k3

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/exact"
)

// Meets reports whether a field's value meets a filter, in the order that compare gives.
func Meets(value string, f k3wire.Filter, compare func(a, b string) int) bool {
	switch order := compare(value, f.Values[0]); f.Operator {
	case k3wire.In:
		return slices.ContainsFunc(f.Values, func(one string) bool { return compare(value, one) == 0 })
	case k3wire.Between:
		return order >= 0 && compare(value, f.Values[len(f.Values)-1]) <= 0
	case k3wire.Contains:
		return strings.Contains(strings.ToLower(value), strings.ToLower(f.Values[0]))
	default:
		return map[k3wire.Operator]bool{k3wire.Eq: order == 0, k3wire.Ne: order != 0,
			k3wire.Lt: order < 0, k3wire.Lte: order <= 0, k3wire.Gt: order > 0, k3wire.Gte: order >= 0}[f.Operator]
	}
}

// ownFilters returns the filters of a read whose syntax is Countersign's own: all but equality.
func ownFilters(keys map[string]string, arguments map[string]any) (filters []k3wire.Filter) {
	for argument, key := range keys {
		field, operator, own := strings.Cut(strings.TrimSuffix(key, "]"), "[")
		values, isList := arguments[argument].([]any)
		if !isList && arguments[argument] != nil {
			values = []any{arguments[argument]}
		}
		if own && len(values) > 0 {
			filter := k3wire.Filter{Field: field, Operator: k3wire.Operator(operator)}
			for _, value := range values {
				filter.Values = append(filter.Values, exact.Text(value))
			}
			filters = append(filters, filter)
		}
	}
	return filters
}

// filtered drops from a list the records that plainly fail a filter. An app that does
// not know our syntax ignores it, and its whole list would pass for a filtered one.
func filtered(reply json.RawMessage, filters []k3wire.Filter) json.RawMessage {
	if filters == nil {
		return reply
	}
	value, _ := exact.Decode(reply) // the gate withholds what cannot be read
	if kept, dropped := sift(value, filters); dropped {
		return exact.EncodeLike(kept, reply)
	}
	return reply
}

func sift(value any, filters []k3wire.Filter) (_ any, dropped bool) {
	if list, ok := value.([]any); ok {
		kept := slices.DeleteFunc(list, func(element any) bool {
			record, _ := element.(map[string]any)
			return record["id"] != nil && slices.ContainsFunc(filters, func(f k3wire.Filter) bool { return fails(record, f) })
		})
		return kept, len(kept) < len(list)
	}
	envelope, _ := value.(map[string]any)
	for name, part := range envelope {
		if kept, some := sift(part, filters); some {
			envelope[name], dropped = kept, true
		}
	}
	for name, part := range envelope {
		if _, counts := part.(json.Number); counts && dropped && name != "next" {
			delete(envelope, name)
		}
	}
	return value, dropped
}

// fails leaves to the app whatever depends on its collation or its time zone.
func fails(record map[string]any, f k3wire.Filter) bool {
	field, present := record[f.Field]
	switch field.(type) {
	case []any, map[string]any:
		return false
	}
	value := exact.Text(field)
	all := func(pattern *regexp.Regexp) bool {
		return pattern.MatchString(value) && !slices.ContainsFunc(f.Values, func(one string) bool { return !pattern.MatchString(one) })
	}
	switch _, isFlag := field.(bool); {
	case !present || isFlag && f.Values[0] != "true" && f.Values[0] != "false":
		return false
	case f.Operator == k3wire.Contains || f.Operator == k3wire.Ne:
		return !Meets(value, f, strings.Compare)
	case all(plainNumber):
		return !Meets(value, f, func(a, b string) int { return decimal.RequireFromString(a).Cmp(decimal.RequireFromString(b)) })
	case all(plainDate):
		return !Meets(value, f, strings.Compare)
	case all(dated):
		return failsByDays(value, f)
	case f.Operator == k3wire.In:
		return !slices.ContainsFunc(f.Values, func(one string) bool { return strings.EqualFold(one, value) })
	}
	return false
}

// failsByDays reports whether a time is so far off that no zone would make it meet a filter.
func failsByDays(value string, f k3wire.Filter) bool {
	const length = len(time.DateOnly)
	day, err := time.Parse(time.DateOnly, value[:length])
	return err == nil && !slices.ContainsFunc([]int{0, -1, 1, -2, 2}, func(shift int) bool {
		return Meets(day.AddDate(0, 0, shift).Format(time.DateOnly), f, func(a, b string) int { return strings.Compare(a, b[:length]) })
	})
}

var (
	// plainNumber has no exponent, which could make a comparison take for ever.
	plainNumber = regexp.MustCompile(`^-?\d{1,100}(\.\d{1,100})?$`)
	plainDate   = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
	dated       = regexp.MustCompile(`^\d{4}-\d\d-\d\d([T ]|$)`)
)
