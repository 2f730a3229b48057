package db

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/countersign/countersign/internal/exact"
)

// Querier is a [DB] or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Row is the current row of a query.
type Row interface{ Scan(dest ...any) error }

// List runs a query and scans each row. The list is never nil.
func List[T any](ctx context.Context, q Querier, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	list := []T{}
	for rows.Next() {
		element, err := scan(rows)
		if err != nil {
			return nil, err
		}
		list = append(list, element)
	}
	return list, rows.Err()
}

// Where builds a WHERE clause from optional conditions.
type Where struct {
	conditions []string
	Args       []any
}

// And adds a condition in which each ? stands for one argument.
func (w *Where) And(condition string, args ...any) {
	for _, arg := range args {
		condition = strings.Replace(condition, "?", w.Bind(arg), 1)
	}
	w.conditions = append(w.conditions, condition)
}

// Bind adds an argument, and returns its placeholder.
func (w *Where) Bind(arg any) string {
	w.Args = append(w.Args, arg)
	return "$" + strconv.Itoa(len(w.Args))
}

// Equal requires column to have value, unless value is empty.
func (w *Where) Equal(column, value string) {
	if value != "" {
		w.And(column+" = ?", value)
	}
}

func (w *Where) String() string {
	if w.conditions == nil {
		return ""
	}
	return " WHERE " + strings.Join(w.conditions, " AND ")
}

// NewID returns an identifier that cannot be guessed. Those with one prefix sort
// by creation, which keeps indexes compact and serves as a paging cursor.
func NewID(prefix string) string {
	lastID.Lock()
	defer lastID.Unlock()
	lastID.micros = max(lastID.micros+1, time.Now().UnixMicro()) // some clocks tick slowly
	return IDAt(prefix, time.UnixMicro(lastID.micros)) + strings.ToLower(rand.Text()[:16])
}

// IDAt sorts after the identifiers that were made before t, and before the others.
func IDAt(prefix string, t time.Time) string { return fmt.Sprintf("%s_%014x", prefix, t.UnixMicro()) }

var lastID struct {
	sync.Mutex
	micros int64
}

// Time is stored as milliseconds since 1970, and the zero time as 0.
type Time struct{ time.Time }

// At returns t at the precision that is stored.
func At(t time.Time) Time { return Time{t.UTC().Truncate(time.Millisecond)} }

// Later returns the time d after t.
func (t Time) Later(d time.Duration) Time { return At(t.Add(d)) }

// Value implements [driver.Valuer].
func (t Time) Value() (driver.Value, error) {
	if t.IsZero() {
		return int64(0), nil
	}
	return t.UnixMilli(), nil
}

// Scan implements [sql.Scanner].
func (t *Time) Scan(source any) error {
	milliseconds, ok := source.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", source)
	}
	if *t = (Time{}); milliseconds != 0 {
		t.Time = time.UnixMilli(milliseconds).UTC()
	}
	return nil
}

// JSON wraps a value that is stored as JSON text, as an argument or, given a
// pointer, as a destination.
func JSON(value any) *JSONColumn { return &JSONColumn{value} }

// JSONColumn is what [JSON] returns.
type JSONColumn struct{ value any }

// Value implements [driver.Valuer].
func (c *JSONColumn) Value() (driver.Value, error) { return string(exact.Encode(c.value)), nil }

// Scan implements [sql.Scanner].
func (c *JSONColumn) Scan(source any) error {
	text, ok := source.(string)
	if !ok {
		return fmt.Errorf("JSON is stored as %T", source)
	}
	return json.Unmarshal([]byte(text), c.value)
}
