package component

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/sieve"
)

const (
	maxCellLength = 200
	// averagePlaces is how many more decimal places an average has than its terms.
	averagePlaces = 2
)

// Bind fills a description from the result of its source.
func (d Description) Bind(result []byte) (*Component, error) {
	records, err := recordsOf(result, d.Records)
	if err != nil {
		return nil, err
	}
	rows := make([][]string, len(records))
	for _, column := range d.Columns {
		if err := column.appendCells(rows, records); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(d.Columns, func(c Column) bool { return c.Aggregate != "" }) {
		var page struct{ More bool }
		if json.Unmarshal(result, &page) == nil && page.More {
			return nil, fault.Invalid.New("the source is only a part of its records, so an aggregate would mislead; read it with allPages, or narrow the query")
		}
		if rows, err = d.aggregate(rows); err != nil {
			return nil, err
		}
	}
	d.sort(rows)
	shown := min(len(rows), cmp.Or(d.Limit, len(rows)))
	switch {
	case shown > maxRows[d.Kind] && d.Kind != Table:
		return nil, fault.Invalid.New("that makes %d categories, and a %s chart shows at most %d; use a table, or a bar chart with sortBy and limit",
			shown, d.Kind, maxRows[d.Kind])
	case d.Kind == Pie && slices.ContainsFunc(rows, func(row []string) bool { return strings.HasPrefix(row[1], "-") }):
		return nil, fault.Invalid.New("a pie cannot show negative numbers; use a bar chart")
	}
	c := &Component{Kind: d.Kind, Title: d.Title, Source: d.Source, Columns: d.Columns, Records: len(records)}
	c.Rows = rows[:min(shown, maxRows[d.Kind])]
	c.Omitted = len(rows) - len(c.Rows)
	for _, row := range c.Rows {
		for i, cell := range row {
			if row[i] = fmt.Sprintf("%.*s", maxCellLength, cell); row[i] != cell {
				row[i] += "…"
			}
		}
	}
	return c, nil
}

// recordsOf returns the records at a path, or else those of the result's only list, or else the result itself.
func recordsOf(result []byte, at string) ([]any, error) {
	value, err := exact.Decode(result)
	if err != nil {
		return nil, fault.Invalid.New("the source cannot be read as records")
	}
	found := listsIn(value)
	switch {
	case at != "":
		path, err := sieve.ParsePath(at)
		if err != nil {
			return nil, fault.Invalid.New("records: %v", err)
		}
		found = path.Select(value)
	case len(found) > 1:
		return nil, fault.Invalid.New("the source has several lists; say which with records")
	case found == nil:
		found = []any{value}
	}
	if len(found) == 1 {
		if list, isList := found[0].([]any); isList {
			found = list
		}
	}
	if len(found) == 0 {
		return nil, fault.Invalid.New("there are no records to show")
	}
	return found, nil
}

// listsIn finds lists of records, and does not look inside them.
func listsIn(value any) (lists []any) {
	switch value := value.(type) {
	case []any:
		if !slices.ContainsFunc(value, func(element any) bool { _, isRecord := element.(map[string]any); return !isRecord }) {
			return []any{value}
		}
	case map[string]any:
		for _, child := range value {
			lists = append(lists, listsIn(child)...)
		}
	}
	return lists
}

func (c Column) appendCells(rows [][]string, records []any) error {
	path, err := sieve.ParsePath(cmp.Or(c.Field, "$"))
	if err != nil || !path.Definite() {
		return fault.Invalid.New("the field %q must name one value of a record", c.Field)
	}
	anywhere := false
	for i, record := range records {
		cell := ""
		if c.Field == "" {
			cell = "1" // to be counted
		} else if values := path.Select(record); len(values) > 0 {
			cell, anywhere = exact.Text(values[0]), true
		}
		rows[i] = append(rows[i], cell)
	}
	if first, _ := records[0].(map[string]any); !anywhere && c.Field != "" {
		return fault.Invalid.New("no record has the field %q; the first has %.300s", c.Field, strings.Join(slices.Sorted(maps.Keys(first)), ", "))
	}
	return nil
}

// aggregate makes one row of those that agree in the plain columns, in the order of their first.
func (d Description) aggregate(rows [][]string) ([][]string, error) {
	var groups [][][]string
	positions := map[string]int{}
	for _, row := range rows {
		var key []byte
		for i, column := range d.Columns {
			if column.Aggregate == "" {
				key = strconv.AppendQuote(key, row[i])
			}
		}
		if _, known := positions[string(key)]; !known {
			positions[string(key)], groups = len(groups), append(groups, nil)
		}
		groups[positions[string(key)]] = append(groups[positions[string(key)]], row)
	}
	joined := make([][]string, len(groups))
	for g, group := range groups {
		joined[g] = slices.Clone(group[0])
		for i, column := range d.Columns {
			if column.Aggregate == "" {
				continue
			}
			var err error
			if joined[g][i], err = column.reduce(group, i); err != nil {
				return nil, err
			}
		}
	}
	return joined, nil
}

// reduce skips empty cells, as SQL does. Anything else that is no number is an error, and never a zero.
func (c Column) reduce(rows [][]string, position int) (string, error) {
	var numbers []decimal.Decimal
	var places int32
	for _, row := range rows {
		if row[position] == "" {
			continue
		}
		n, ok := number(row[position])
		if !ok && c.Aggregate != "count" {
			return "", fault.Invalid.New("%s holds %.40q, which is not a plain number", c.Field, row[position])
		}
		numbers, places = append(numbers, n), max(places, -n.Exponent())
	}
	switch {
	case c.Aggregate == "count":
		return strconv.Itoa(len(numbers)), nil
	case numbers == nil:
		return "", nil
	case c.Aggregate == "average":
		return decimal.Sum(numbers[0], numbers[1:]...).DivRound(decimal.NewFromInt(int64(len(numbers))), places+averagePlaces).String(), nil
	}
	combine := map[string]func(decimal.Decimal, ...decimal.Decimal) decimal.Decimal{"sum": decimal.Sum, "min": decimal.Min, "max": decimal.Max}
	return combine[c.Aggregate](numbers[0], numbers[1:]...).StringFixed(places), nil
}

// plainNumber is bounded, because exact arithmetic would write 1e999999 out.
var plainNumber = regexp.MustCompile(`^-?\d{1,40}(\.\d{1,40})?([eE][-+]?\d{1,2})?$`)

func number(text string) (decimal.Decimal, bool) {
	if !plainNumber.MatchString(text) {
		return decimal.Zero, false
	}
	return decimal.RequireFromString(text), true
}

// sort orders a line by its category unless told otherwise, since that is usually time.
func (d Description) sort(rows [][]string) {
	by, direction := d.SortBy, 1
	switch {
	case by == 0 && d.Kind == Line:
		by = 1
	case by == 0:
		return
	case by < 0:
		by, direction = -by, -1
	}
	numbers, numeric := map[string]decimal.Decimal{}, true
	for _, row := range rows {
		n, ok := number(row[by-1])
		numbers[row[by-1]], numeric = n, numeric && (ok || row[by-1] == "")
	}
	slices.SortStableFunc(rows, func(a, b []string) int {
		if numeric {
			return direction * numbers[a[by-1]].Cmp(numbers[b[by-1]])
		}
		return direction * cmp.Compare(a[by-1], b[by-1])
	})
}
