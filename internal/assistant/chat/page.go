package chat

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/table"
	"github.com/countersign/countersign/internal/exact"
)

// page is as much of a result as the model is told at once.
type page struct {
	JSON json.RawMessage `json:"json"`
	// From and To place the page among Total units. Total is 0 if it is the whole result.
	From  int    `json:"from,omitempty"`
	To    int    `json:"to,omitempty"`
	Total int    `json:"total,omitempty"`
	Unit  string `json:"unit,omitempty"`
	// Record is the number, from 1, of the record that this is a page of, if not of the whole result.
	Record int `json:"record,omitempty"`
}

// cut returns the page of a compact result that starts at a unit and fits in
// tokens. It keeps whole records of the result's largest list, with all that
// stands around that list. Only where that cannot be done does it cut the text.
func cut(result json.RawMessage, from, tokens int) page {
	if from == 0 && model.Tokens([]byte(result)) <= tokens {
		return page{JSON: result}
	}
	bounds := largestList(result)
	if len(bounds) < 2 {
		return cutText(result, from, tokens)
	}
	total := len(bounds) - 1
	before, after := result[:bounds[0]+1], result[bounds[total]:]
	// The choice depends on the result alone, so all its pages count in the same unit.
	if model.Tokens([]byte(before))+model.Tokens([]byte(after)) > maxFrameTokens {
		return cutText(result, from, tokens)
	}
	p := page{From: min(from, total), To: min(from, total), Total: total, Unit: "records"}
	var records [][]byte
	for left := tokens - model.Tokens([]byte(before)) - model.Tokens([]byte(after)); p.To < total; p.To++ {
		next := result[bounds[p.To]+1 : bounds[p.To+1]]
		if left -= model.Tokens(next) + 1; left < 0 && records != nil {
			break
		} else if model.Tokens(next) > tokens {
			next = exact.Encode(map[string]any{"start": cutText(next, 0, tokens).JSON,
				"cut": fmt.Sprintf("This record is too large to show. Call %s with record %d to read it.", readMoreTool, p.To+1)})
		}
		records = append(records, next)
	}
	p.JSON = slices.Concat([]byte(before), bytes.Join(records, []byte(",")), []byte(after))
	return p
}

// cutRecord is [cut] within one record, for one that is larger than a page.
func cutRecord(result json.RawMessage, record, from, tokens int) (p page, found bool) {
	bounds := largestList(result)
	if record >= len(bounds) {
		return p, false
	}
	p = cutText(result[bounds[record-1]+1:bounds[record]], from, tokens)
	p.Record = record
	return p, true
}

// maxFrameTokens is the most that may stand around a list, and be repeated on each of its pages.
const maxFrameTokens = 1000

func cutText(result []byte, from, tokens int) page {
	start := min(from, len(result))
	for start > 0 && start < len(result) && !utf8.RuneStart(result[start]) {
		start--
	}
	// Three bytes make a token, and quoting can double them.
	end := min(start+tokens*3/2, len(result))
	for end < len(result) && !utf8.RuneStart(result[end]) {
		end++
	}
	return page{JSON: exact.Encode(string(result[start:end])), From: start, To: end, Total: len(result), Unit: "bytes"}
}

// largestList finds the array of several elements that takes the most bytes. It
// returns the offsets of its brackets and of the commas between them.
func largestList(result []byte) (largest []int) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(result), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	// open has the offsets so far for each open array, and nil for each open object.
	var open [][]int
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return largest
		}
		offset := int(decoder.InputOffset())
		switch token.Kind() {
		case '[':
			open = append(open, []int{offset - 1})
			continue
		case '{':
			open = append(open, nil)
			continue
		case ']', '}':
			closed := open[len(open)-1]
			if open = open[:len(open)-1]; len(closed) > 2 && (largest == nil || span(closed) > span(largest)) {
				largest = closed
			}
		}
		if last := len(open) - 1; last >= 0 && open[last] != nil {
			open[last] = append(open[last], offset)
		}
	}
}

func span(bounds []int) int { return bounds[len(bounds)-1] - bounds[0] }

// told words a page of a source for the model.
func (p page) told(source int) string {
	if p.Total == 0 {
		return fmt.Sprintf(`{"source":%d,"result":%s}`, source, table.Fold(p.JSON))
	}
	mark := fmt.Sprintf("The result is cut: these are %s %d to %d of %d.", p.Unit, p.From+1, p.To, p.Total)
	if p.To < p.Total {
		place := fmt.Sprint("source ", source)
		if p.Record > 0 {
			place += fmt.Sprint(", record ", p.Record)
		}
		mark += fmt.Sprintf(" For more, call %s with %s and offset %d, or narrow the query. Do not count or total from a part.", readMoreTool, place, p.To)
	}
	return fmt.Sprintf(`{"source":%d,"cut":%s,"result":%s}`, source, exact.Encode(mark), table.Fold(p.JSON))
}
