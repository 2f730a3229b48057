package kingdee

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/countersign/countersign/internal/exact"
)

const (
	// maxRows is the lowest limit that any version of Kingdee has.
	maxRows     = 2000
	defaultRows = 50
	// The arguments by which every query is paged.
	startArgument, limitArgument = "startRow", "limit"
)

// clause is one condition of a query. It is left out if its argument is.
type clause struct {
	field
	Compare string `json:"compare"`
}

var comparisons = []string{"=", "<>", "<", "<=", ">", ">=", "in", "contains", "startsWith"}

// billQuery is the data of ExecuteBillQuery.
type billQuery struct {
	FormID       string `json:"FormId"`
	FieldKeys    string
	FilterString string
	OrderString  string
	StartRow     int
	Limit        int
	// TopRowCount stays 0: it caps the whole result, and would empty the second page.
	TopRowCount int
}

func (t *template) checkQuery() error {
	if t.Key != nil || len(t.Order) == 0 {
		return errors.New(`a query takes no key, and needs an order that ends with a unique field, such as ["FID"]`)
	}
	for i, f := range t.Fields {
		if err := f.check(number, money, date, boolean); err != nil {
			return err
		}
		if f.Name == "" || slices.ContainsFunc(t.Fields[:i], func(other field) bool { return other.Name == f.Name }) {
			return fmt.Errorf("%s needs a name of its own", f.Key)
		}
	}
	for _, c := range t.Where {
		if err := c.check(); err != nil {
			return fmt.Errorf("where: %w", err)
		}
	}
	for _, key := range t.Order {
		if !fieldKey.MatchString(strings.TrimSuffix(key, " desc")) {
			return fmt.Errorf(`the order %q is not the key of a field, with or without " desc"`, key)
		}
	}
	return nil
}

func (c clause) check() error {
	switch err := c.field.check(number, money, date, boolean); {
	case err != nil:
		return err
	case !slices.Contains(comparisons, c.Compare):
		return fmt.Errorf("%s: compare is %q, and not one of %s", c.Key, c.Compare, strings.Join(comparisons, " "))
	case c.Type != text && (c.Compare == "contains" || c.Compare == "startsWith"):
		return fmt.Errorf("%s: only text can be compared by %s", c.Key, c.Compare)
	case c.Value != nil:
		value, _ := c.from(nil)
		_, err = c.render(value)
		return err
	}
	return nil
}

// likeEscaper follows SQL Server. It works in one pass, so its own brackets are not escaped again.
var likeEscaper = strings.NewReplacer("[", "[[]", "%", "[%]", "_", "[_]")

// quote makes a literal of text. A filter has no parameters that could be bound.
func quote(value string) string {
	return "'" + strings.ReplaceAll(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, value), "'", "''") + "'"
}

func literal(parsed any) string {
	switch value := parsed.(type) {
	case json.Number:
		return string(value)
	case time.Time:
		return quote(value.Format(time.DateOnly))
	case bool:
		return map[bool]string{true: "'1'", false: "'0'"}[value]
	}
	return quote(exact.Text(parsed))
}

func (c clause) render(value any) (string, error) {
	if c.Compare == "in" {
		return c.renderList(value)
	}
	parsed, err := c.parse(value)
	if err != nil {
		return "", err
	}
	switch day, isDay := parsed.(time.Time); {
	case isDay:
		return c.renderDay(day), nil
	case c.Compare == "contains":
		return c.Key + " like " + quote("%"+likeEscaper.Replace(exact.Text(parsed))+"%"), nil
	case c.Compare == "startsWith":
		return c.Key + " like " + quote(likeEscaper.Replace(exact.Text(parsed))+"%"), nil
	}
	return c.Key + " " + c.Compare + " " + literal(parsed), nil
}

// renderDay compares with the whole of a day, since a field may hold a time as well.
func (c clause) renderDay(day time.Time) string {
	start, end := literal(day), literal(day.AddDate(0, 0, 1))
	return strings.ReplaceAll(map[string]string{
		"<": "@ < " + start, "<=": "@ < " + end, ">": "@ >= " + end, ">=": "@ >= " + start,
		"=": "@ >= " + start + " and @ < " + end, "<>": "@ < " + start + " or @ >= " + end,
	}[c.Compare], "@", c.Key)
}

func (c clause) renderList(value any) (string, error) {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	if len(list) == 0 {
		return "", fmt.Errorf("the list for %s is empty", c.Key)
	}
	literals := make([]string, len(list))
	for i, element := range list {
		parsed, err := c.parse(element)
		if err != nil {
			return "", err
		}
		literals[i] = literal(parsed)
	}
	return c.Key + " in (" + strings.Join(literals, ", ") + ")", nil
}

type query struct {
	client *client
	*template
}

func (q query) data(arguments map[string]any) (any, error) {
	known, filter := []field{{Name: startArgument}, {Name: limitArgument}}, []string{}
	for _, c := range q.Where {
		known = append(known, c.field)
		if value, _ := c.from(arguments); value != nil {
			condition, err := c.render(value)
			if err != nil {
				return nil, err
			}
			filter = append(filter, "("+condition+")")
		}
	}
	keys := make([]string, len(q.Fields))
	for i, f := range q.Fields {
		keys[i] = f.Key
	}
	start, badStart := count(arguments, startArgument, 0, 0, 1<<30)
	limit, badLimit := count(arguments, limitArgument, defaultRows, 1, maxRows)
	return billQuery{FormID: q.FormID, FieldKeys: strings.Join(keys, ","), FilterString: strings.Join(filter, " and "),
		OrderString: strings.Join(q.Order, ","), StartRow: start, Limit: limit}, errors.Join(badStart, badLimit, onlyKnown(arguments, known))
}

func count(arguments map[string]any, name string, fallback, least, most int) (int, error) {
	if arguments[name] == nil {
		return fallback, nil
	}
	n, err := strconv.Atoi(exact.Text(arguments[name]))
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%s must be a whole number from %d to %d", name, least, most)
	}
	return n, nil
}

// run returns {list}. Kingdee gives no total.
func (q query) run(ctx context.Context, who user, data any) (json.RawMessage, error) {
	rows, err := q.client.rows(ctx, who, data.(billQuery))
	if err != nil {
		return nil, err
	}
	return q.named(rows)
}

func (q query) named(rows [][]json.RawMessage) (json.RawMessage, error) {
	list := make([]object, len(rows))
	for i, row := range rows {
		if len(row) != len(q.Fields) {
			return nil, errUnreadable()
		}
		for j, f := range q.Fields {
			list[i] = append(list[i], member{f.Name, f.Type.readable(row[j])})
		}
	}
	return exact.Encode(object{{"list", list}}), nil
}

func (k kind) readable(cell json.RawMessage) any {
	value, _ := exact.Decode(cell) // it was read as JSON
	switch written, isText := value.(string); {
	case value == nil:
	case k == money:
		return exact.Text(value)
	case k == date && isText:
		return strings.Replace(strings.TrimSuffix(written, "T00:00:00"), "T", " ", 1)
	case written == " ": // how Kingdee keeps an empty text
		return ""
	}
	return value
}

func (c *client) rows(ctx context.Context, who user, data billQuery) ([][]json.RawMessage, error) {
	reply, err := c.call(ctx, who, false, "ExecuteBillQuery", string(exact.Encode(data)))
	if err != nil {
		return nil, err
	}
	var rows [][]json.RawMessage
	if json.Unmarshal(reply, &rows) != nil || rows == nil {
		return nil, errUnreadable()
	}
	return rows, nil
}
