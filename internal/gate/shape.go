package gate

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/sieve"
)

// listing is a reshaped list.
type listing struct {
	// Total counts the records of all pages. It is left out unless it is known.
	Total *int              `json:"total,omitempty"`
	List  []json.RawMessage `json:"list"`
	More  bool              `json:"more,omitempty"`
	// Next holds the arguments that get the next page.
	Next map[string]any `json:"next,omitempty"`
}

// reshape gives a result the form that its reviewer declared. What it releases
// comes from the sieved result, so no label can bring back what was dropped or masked.
func (g *Gate) reshape(call *admitted, result sieve.Result, reply json.RawMessage) (json.RawMessage, error) {
	shape := call.capability.Review.Result
	relabel := relabeller(shape.Fields)
	misshapen := func(path string) error {
		return g.explain(call, &adapter.Error{Message: "the business system's answer has no records at " + path, Reply: reply}, call.secret.InProse())
	}
	if shape.List == "" {
		path := cmp.Or(shape.Record, "$")
		record := rawAt(path, result.JSON)
		if string(record) == "null" {
			return nil, ErrNoRecord.New("the record was not found").With("connection", call.connection.Name)
		}
		value, _ := exact.Decode(record)
		if fields, ok := value.(map[string]any); !ok || path == "$" && !call.heard.Success && readsAsError(fields) {
			return nil, misshapen(path)
		}
		return relabel(record), nil
	}

	// The system's own total turns the pages, even where it is not released.
	page, released := listing{}, result.Dropped == 0
	if shape.Total != "" {
		page.Total, released = count(textAt(shape.Total, reply)), released && count(textAt(shape.Total, result.JSON)) != nil
	} else if shape.TotalHeader != "" {
		page.Total = count(call.heard.Header.Get(shape.TotalHeader))
	}
	// Some systems leave an empty list out.
	path := strings.TrimSuffix(shape.List, "[*]")
	if json.Unmarshal(rawAt(path, result.JSON), &page.List) != nil && (page.Total == nil || *page.Total > 0) {
		return nil, misshapen(path)
	}
	if page.List == nil {
		page.List = []json.RawMessage{}
	}
	for i, record := range page.List {
		page.List[i] = relabel(record)
	}
	whole := shape.Total+shape.TotalHeader == ""
	if call.capability.Review.Paging != nil {
		whole = page.turn(call, result, reply)
	}
	if !released || page.Total != nil && *page.Total > len(page.List) && call.onlySieved() {
		page.Total = nil
	}
	if whole && page.Total == nil {
		page.Total = new(len(page.List))
	}
	return exact.Encode(page), nil
}

// onlySieved reports whether a scoped read does not tell the system whose records
// it wants, so that a total may count other people's on the pages to come.
func (a *admitted) onlySieved() bool {
	return a.Scope != nil && !a.Input.Tells(a.owners)
}

// relabeller returns the function that keeps a record's declared fields, under their labels.
func relabeller(columns []catalog.Column) func(json.RawMessage) json.RawMessage {
	paths, labels := make([]*sieve.Path, len(columns)), make([][]byte, len(columns))
	for i, column := range columns {
		paths[i], _ = sieve.ParsePath(column.Path) // checked at review
		labels[i] = append(exact.Encode(column.Name()), ':')
	}
	return func(text json.RawMessage) json.RawMessage {
		if len(columns) == 0 {
			return text
		}
		record, _ := exact.Decode(text) // what cannot be read has no fields
		fields, _ := record.(map[string]any)
		kept := []byte{'{'}
		for i, column := range columns {
			value, named := fields[column.Path]
			if !named {
				if found := paths[i].Select(record); !paths[i].Definite() {
					value = found
				} else if len(found) > 0 {
					value = found[0]
				}
			}
			if word, ok := column.Values[exact.Text(value)]; ok {
				value = word
			}
			kept = append(append(append(kept, labels[i]...), exact.Encode(value)...), ',')
		}
		kept[len(kept)-1] = '}'
		return kept
	}
}

func rawAt(path string, text json.RawMessage) json.RawMessage {
	parsed, err := sieve.ParsePath(path)
	if err != nil {
		return nil // checked at review
	}
	return parsed.Raw(text)
}

func textAt(path string, text json.RawMessage) string {
	value, _ := exact.Decode(rawAt(path, text)) // what is not there is empty
	return exact.Text(value)
}
