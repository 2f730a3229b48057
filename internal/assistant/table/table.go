// Package table writes the lists in a JSON value as tables, which cost a model
// fewer tokens: a field's name is given once, and so is a value that all records share.
//
// The result is still JSON, so no text in it can pass for structure. Nothing is
// lost but the order of a record's fields.
package table

import (
	"bytes"
	"encoding/json/jsontext"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

// Legend explains a table to a model.
const Legend = `A list may come as a table. Each of its "$rows" is one record: the values of the "$columns" in order, then any further fields as an object. ` +
	`Every record also has the fields in "$each". A name such as a.b is the field b of the object a.`

// minRecords is where a table begins to be worth its reading.
const minRecords = 3

// Fold returns text with its lists as tables, wherever that is shorter. What cannot be read is returned as it is.
func Fold(text []byte) []byte {
	if !bytes.Contains(text, []byte("[")) && !bytes.Contains(text, []byte("rows")) {
		return text
	}
	root, err := read(jsontext.NewDecoder(bytes.NewBuffer(text)))
	if err != nil {
		return text
	}
	return root.appendTo(make([]byte, 0, len(text)))
}

// value is an object, with its fields in order, or else its folded text.
type value struct {
	text   []byte
	fields []field
}

type field struct {
	name string
	value
}

// reserved matches the name that marks a table. A field that has it gains a $, and so do those that it would then be taken for.
var reserved = regexp.MustCompile(`^\$+rows$`)

func read(decoder *jsontext.Decoder) (v value, err error) {
	kind := decoder.PeekKind()
	if kind != '{' && kind != '[' {
		text, err := decoder.ReadValue()
		return value{text: bytes.Clone(text)}, err
	}
	if _, err := decoder.ReadToken(); err != nil {
		return v, err
	} else if decoder.StackDepth() > exact.MaxDepth {
		return v, exact.ErrTooDeep
	}
	for next := decoder.PeekKind(); next != '}' && next != ']'; next = decoder.PeekKind() {
		var f field
		if kind == '{' {
			name, err := decoder.ReadToken()
			if err != nil {
				return v, err
			}
			if f.name = name.String(); strings.HasPrefix(f.name, "$") && reserved.MatchString(f.name) {
				f.name = "$" + f.name
			}
		}
		if f.value, err = read(decoder); err != nil {
			return v, err
		}
		v.fields = append(v.fields, f)
	}
	if kind == '[' {
		v = value{text: list(v.fields)}
	}
	_, err = decoder.ReadToken()
	return v, err
}

func (v value) appendTo(out []byte) []byte {
	if v.text != nil {
		return append(out, v.text...)
	}
	return joined(out, "{}", v.fields, func(out []byte, f field) []byte { return f.appendTo(append(appendName(out, f), ':')) })
}

func appendName(out []byte, f field) []byte {
	out, _ = jsontext.AppendQuote(out, f.name) // the decoder has checked it
	return out
}

func appendValue(out []byte, f field) []byte { return f.appendTo(out) }

func joined[T any](out []byte, brackets string, elements []T, appendOne func([]byte, T) []byte) []byte {
	out = append(out, brackets[0])
	for i, element := range elements {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendOne(out, element)
	}
	return append(out, brackets[1])
}

// list writes the elements of an array, which have no names.
func list(elements []field) []byte {
	plain := joined(nil, "[]", elements, appendValue)
	if len(elements) < minRecords || slices.ContainsFunc(elements, func(e field) bool { return e.text != nil }) {
		return plain
	}
	records := make([]value, len(elements))
	for i, element := range elements {
		records[i] = element.value
	}
	t := table{rows: make([][]field, len(records)), further: make([][]field, len(records))}
	t.add("", records)
	if folded := t.text(); len(folded) < len(plain) {
		return folded
	}
	return plain
}

// table names all its fields by their paths.
type table struct {
	each []field
	// rows has each record's cells, and further its fields that not all records have.
	rows, further [][]field
}

var escape = strings.NewReplacer(`\`, `\\`, `.`, `\.`, `$`, `\$`).Replace

// add takes the objects at one path, of which each record has one.
func (t *table) add(path string, objects []value) {
	columns := map[string][]value{}
	for _, object := range objects {
		for _, f := range object.fields {
			columns[f.name] = append(columns[f.name], f.value)
		}
	}
	for i, object := range objects {
		for _, f := range object.fields {
			if column := columns[f.name]; len(column) < len(objects) {
				t.further[i] = append(t.further[i], field{path + escape(f.name), f.value})
			} else if i == 0 {
				t.addColumn(path+escape(f.name), column)
			}
		}
	}
}

func (t *table) addColumn(path string, column []value) {
	switch first := column[0]; {
	case !slices.ContainsFunc(column, func(v value) bool { return !v.equal(first) }):
		t.each = append(t.each, field{path, first})
	case !slices.ContainsFunc(column, func(v value) bool { return v.fields == nil }):
		t.add(path+".", column)
	default:
		for i, cell := range column {
			t.rows[i] = append(t.rows[i], field{path, cell})
		}
	}
}

func (v value) equal(other value) bool {
	return bytes.Equal(v.text, other.text) &&
		slices.EqualFunc(v.fields, other.fields, func(a, b field) bool { return a.name == b.name && a.equal(b.value) })
}

func (t *table) text() []byte {
	var parts []field
	if t.each != nil {
		parts = append(parts, field{"$each", value{fields: t.each}})
	}
	parts = append(parts, field{"$columns", value{text: joined(nil, "[]", t.rows[0], appendName)}})
	for i, further := range t.further {
		if further != nil {
			t.rows[i] = append(t.rows[i], field{fields: further})
		}
	}
	rows := joined(nil, "[]", t.rows, func(out []byte, row []field) []byte { return joined(out, "[]", row, appendValue) })
	return value{fields: append(parts, field{"$rows", value{text: rows}})}.appendTo(nil)
}
