// Package component makes tables, charts and key figures for the assistant. The
// model only describes one: which read, which fields, which kind. Every value is
// taken or computed here, exactly, from what the gate released.
package component

import (
	"cmp"
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"slices"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/fault"
)

const (
	maxColumns     = 12
	maxSeries      = 4
	maxLabelLength = 80
)

// Kind is what is drawn.
type Kind string

// The kinds.
const (
	Table   Kind = "table"
	Bar     Kind = "bar"
	Line    Kind = "line"
	Pie     Kind = "pie"
	Figures Kind = "figures"
)

// maxRows is how many rows of each kind can still be read.
var maxRows = map[Kind]int{Table: 200, Bar: 30, Line: 400, Pie: 8, Figures: 1}

// Schema describes a [Description] to a model.
var Schema = json.RawMessage(`{"type":"object","required":["kind","title","source","columns"],"properties":{` +
	`"kind":{"type":"string","enum":["table","bar","line","pie","figures"]},"title":{"type":"string"},` +
	`"source":{"type":"integer","description":"The source number of an earlier read."},` +
	`"records":{"type":"string","description":"JSONPath to its records, such as $.list[*]. Needed only if it has several lists."},` +
	`"columns":{"type":"array","description":"Records with the same values in the columns without an aggregate make one row. ` +
	`A chart takes the category first, then the numbers. Figures take only aggregates.","items":{"type":"object","properties":{` +
	`"field":{"type":"string","description":"Such as amount or customer.name. A count needs none."},"label":{"type":"string"},` +
	`"aggregate":{"type":"string","enum":["sum","count","average","min","max"]}}}},` +
	`"sortBy":{"type":"integer","description":"A column's number from 1; negative for descending."},"limit":{"type":"integer"}}}`)

// Description is what a model asks for. It has no place for a value.
type Description struct {
	Kind    Kind     `json:"kind"`
	Title   string   `json:"title"`
	Source  int      `json:"source"`
	Records string   `json:"records"`
	Columns []Column `json:"columns"`
	SortBy  int      `json:"sortBy"`
	Limit   int      `json:"limit"`
}

// Column is one field of the records, or an aggregate of it.
type Column struct {
	Field     string `json:"field,omitempty"`
	Label     string `json:"label,omitempty"`
	Aggregate string `json:"aggregate,omitempty" enum:"sum,count,average,min,max"`
}

// Component is a description with its values.
type Component struct {
	Kind    Kind     `json:"kind" enum:"table,bar,line,pie,figures"`
	Title   string   `json:"title"`
	Source  int      `json:"source"`
	Columns []Column `json:"columns"`
	// Rows hold text, with all its digits. A cell is empty where there is no value.
	Rows    [][]string `json:"rows"`
	Records int        `json:"records" doc:"How many records it was made from."`
	Omitted int        `json:"omitted,omitempty" doc:"How many rows are left out."`
}

// Read reads and checks a model's description. Its errors tell the model what to change.
func Read(text []byte) (Description, error) {
	var d Description
	if err := jsonv2.Unmarshal(text, &d, jsonv2.RejectUnknownMembers(true)); err != nil {
		return d, fault.Invalid.New("the description does not follow the tool's schema: %.200s", err)
	}
	for i := range d.Columns {
		column := &d.Columns[i]
		// A number in a chart is summed within its category unless the model says otherwise.
		if d.Kind == Figures || d.Kind != Table && i > 0 {
			column.Aggregate = cmp.Or(column.Aggregate, "sum")
		}
		if err := column.check(); err != nil {
			return d, err
		}
	}
	return d, d.check()
}

func (c Column) check() error {
	switch {
	case !slices.Contains([]string{"", "sum", "count", "average", "min", "max"}, c.Aggregate):
		return fault.Invalid.New("an aggregate is sum, count, average, min or max")
	case c.Field == "" && c.Aggregate != "count":
		return fault.Invalid.New("each column but a count needs a field")
	case max(utf8.RuneCountInString(c.Label), utf8.RuneCountInString(c.Field)) > maxLabelLength:
		return fault.Invalid.New("a label or a field has at most %d characters", maxLabelLength)
	}
	return nil
}

func (d Description) check() error {
	columns, isChart := len(d.Columns), d.Kind != Table && d.Kind != Figures
	switch {
	case maxRows[d.Kind] == 0:
		return fault.Invalid.New("the kind is table, bar, line, pie or figures")
	case d.Title == "" || utf8.RuneCountInString(d.Title) > maxLabelLength:
		return fault.Invalid.New("give a title of at most %d characters", maxLabelLength)
	case columns == 0 || columns > maxColumns:
		return fault.Invalid.New("give between 1 and %d columns", maxColumns)
	case isChart && (columns < 2 || columns > 1+maxSeries || d.Columns[0].Aggregate != ""):
		return fault.Invalid.New("a chart takes a category without an aggregate, and then 1 to %d numbers", maxSeries)
	case d.Kind == Pie && (columns != 2 || d.Limit != 0):
		return fault.Invalid.New("a pie takes a category and one number, and no limit, since it shows shares of the whole")
	case d.SortBy > columns || d.SortBy < -columns || d.Limit < 0:
		return fault.Invalid.New("sortBy is the number of a column, and limit is not negative")
	}
	return nil
}
