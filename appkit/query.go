package appkit

import (
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/countersign/countersign/appkit/k3wire"
)

// maxFilterValues keeps a query within what both databases can bind.
const maxFilterValues = 1000

// condition is a WHERE clause. Its text comes from declarations, and a caller's values are bound.
type condition struct {
	terms []string
	args  []any
}

func (w *condition) bind(value any) string {
	w.args = append(w.args, value)
	return "$" + strconv.Itoa(len(w.args))
}

func (w *condition) add(term ...string) { w.terms = append(w.terms, strings.Join(term, " ")) }

func (w *condition) clause() string {
	return " WHERE " + strings.Join(append([]string{"1 = 1"}, w.terms...), " AND ")
}

var (
	comparisons = map[k3wire.Operator]string{k3wire.Eq: "=", k3wire.Ne: "IS DISTINCT FROM", k3wire.Lt: "<", k3wire.Lte: "<=", k3wire.Gt: ">", k3wire.Gte: ">="}
	likeEscapes = strings.NewReplacer("!", "!!", "%", "!%", "_", "!_")
)

// storable reports whether both databases can hold a text.
func storable(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }

func (w *condition) addFilter(f field, filter k3wire.Filter) error {
	if len(filter.Values) > maxFilterValues {
		return refuse(http.StatusBadRequest, "%s takes at most %d values", filter.Key(), maxFilterValues)
	}
	var places []string
	for _, text := range filter.Values {
		var value any = text
		var err error
		switch {
		case f.jsonType() == "integer":
			value, err = strconv.ParseInt(text, 10, 64)
		case f.jsonType() == "boolean":
			value, err = strconv.ParseBool(text)
		case filter.Operator == k3wire.Contains:
			value = "%" + likeEscapes.Replace(text) + "%"
		}
		if err != nil || !storable(text) {
			return refuse(http.StatusBadRequest, "%s takes values of the type %s", filter.Key(), f.jsonType())
		}
		places = append(places, w.bind(value))
	}
	switch filter.Operator {
	case k3wire.In:
		w.add(f.column(), "IN (", strings.Join(places, ", "), ")")
	case k3wire.Between:
		w.add(f.column(), "BETWEEN", places[0], "AND", places[1])
	case k3wire.Contains:
		w.add("lower(", f.column(), ") LIKE lower(", places[0], ") ESCAPE '!'")
	default:
		w.add(f.column(), comparisons[filter.Operator], places[0])
	}
	return nil
}

// visibleTo matches the records that a member may read. It fails closed.
func (e *entity) visibleTo(c *Call) (where condition) {
	switch scope := c.Member.Permissions[e.Permission]; {
	case scope == k3wire.Self && e.Owner != "":
		where.add(fieldNamed(e.fields, e.Owner).column(), "=", where.bind(c.Member.ID))
	case scope != k3wire.All:
		where.add("1 = 0")
	}
	return where
}

// get returns nil if the member can see no such record.
func (e *entity) get(c *Call, id string) (any, error) { return e.getWhere(c, id, e.visibleTo(c)) }

func (e *entity) getWhere(c *Call, id string, where condition) (record any, err error) {
	if err := where.addFilter(*fieldNamed(e.fields, "id"), k3wire.Filter{Field: "id", Operator: k3wire.Eq, Values: []string{id}}); err != nil {
		return nil, err
	}
	records, err := e.find(c, where, 1)
	if len(records) > 0 {
		record = records[0]
	}
	return record, err
}

// find returns records in the order of their ids.
func (e *entity) find(c *Call, where condition, limit int) ([]any, error) {
	query := fmt.Sprintf("SELECT %s FROM %s%s ORDER BY %s LIMIT %d", strings.Join(e.columns, ", "), e.Table, where.clause(), fieldNamed(e.fields, "id").column(), limit)
	rows, err := c.source.QueryContext(c, query, where.args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	records, places := []any{}, make([]any, len(e.fields))
	for rows.Next() {
		record := reflect.New(e.typ).Elem()
		for i, f := range e.fields {
			places[i] = record.FieldByIndex(f.index).Addr().Interface()
		}
		if err := rows.Scan(places...); err != nil {
			return nil, err
		}
		records = append(records, record.Interface())
	}
	return records, rows.Err()
}

func (e *entity) count(c *Call, where condition) (count int, err error) {
	err = c.QueryRow("SELECT count(*) FROM "+e.Table+where.clause(), where.args...).Scan(&count)
	return count, err
}

// candidates returns the records that a member could mean by a name. An empty one matches all.
func (e *entity) candidates(c *Call, name string) ([]k3wire.Candidate, error) {
	where := e.visibleTo(c)
	if name != "" {
		if e.nameField == "" {
			return nil, nil
		}
		if err := where.addFilter(*fieldNamed(e.fields, e.nameField), k3wire.Filter{Operator: k3wire.Contains, Values: []string{name}}); err != nil {
			return nil, err
		}
	}
	records, err := e.find(c, where, defaultLimit)
	var candidates []k3wire.Candidate
	for _, record := range records {
		candidates = append(candidates, k3wire.Candidate{Value: encode(e.text(record, "id")), Label: e.nameOf(record)})
	}
	return candidates, err
}
