package k3wire

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Operator compares a field with a filter's values.
type Operator string

// The operators.
const (
	Eq       Operator = "eq"
	Ne       Operator = "ne"
	In       Operator = "in"
	Lt       Operator = "lt"
	Lte      Operator = "lte"
	Gt       Operator = "gt"
	Gte      Operator = "gte"
	Contains Operator = "contains"
	Between  Operator = "between"
)

// Operators lists them all.
var Operators = []Operator{Eq, Ne, In, Lt, Lte, Gt, Gte, Contains, Between}

// A list is paged by these query parameters.
const (
	LimitParameter  = "limit"
	CursorParameter = "cursor"
	MaxLimit        = 200
)

// Filter is one condition on a list. [In] has one value or more, and [Between]
// the lowest and the highest. The others have one.
type Filter struct {
	Field    string
	Operator Operator
	Values   []string
}

// Key is the filter's name in a query, where it is repeated for each value:
// the field alone for [Eq], and otherwise as in amount[gte].
func (f Filter) Key() string {
	if f.Operator == Eq {
		return f.Field
	}
	return f.Field + "[" + string(f.Operator) + "]"
}

// ParseFilters reads the query of a list, apart from its paging. It refuses what the entity does not declare.
func ParseFilters(query url.Values, filterable map[string][]Operator) ([]Filter, error) {
	var filters []Filter
	for _, key := range slices.Sorted(maps.Keys(query)) {
		if key == LimitParameter || key == CursorParameter {
			continue
		}
		filter := Filter{Field: key, Operator: Eq, Values: query[key]}
		if field, operator, ok := strings.Cut(key, "["); ok && strings.HasSuffix(operator, "]") {
			filter.Field, filter.Operator = field, Operator(strings.TrimSuffix(operator, "]"))
		}
		switch {
		case !slices.Contains(filterable[filter.Field], filter.Operator):
			return nil, fmt.Errorf("%.100q is not a declared filter", key)
		case filter.Operator == Between && len(filter.Values) != 2:
			return nil, fmt.Errorf("%s must be given twice: the lowest value, then the highest", key)
		case filter.Operator != Between && filter.Operator != In && len(filter.Values) != 1:
			return nil, fmt.Errorf("%s takes one value", key)
		}
		filters = append(filters, filter)
	}
	return filters, nil
}

// List is one page of records.
type List[Record any] struct {
	Items []Record `json:"items"`
	// Next is the cursor of the next page, if there is one.
	Next  string `json:"next,omitempty"`
	Total int    `json:"total,omitempty"`
}

// Scheme starts every reference.
const Scheme = "k3://"

// Ref returns the reference of a record.
func Ref(app, entity, id string) string {
	return Scheme + app + "/" + entity + "/" + url.PathEscape(id)
}
