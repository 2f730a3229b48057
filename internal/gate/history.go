package gate

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
)

// searchPage is how many entries are looked at at a time.
const searchPage = 500

// WritesNaming lists, newest first, the entries of writes that name a business record: by part of
// a text, or by a whole number such as its id. The log is masked, so a redacted value finds nothing.
func (g *Gate) WritesNaming(ctx context.Context, record string, filter audit.Filter) ([]audit.Record, error) {
	found, wanted := []audit.Record{}, filter.Limit
	filter.Mentions, filter.Limit = record, searchPage
	for {
		page, err := g.log.List(ctx, filter)
		if err != nil {
			return nil, err
		}
		for _, entry := range page {
			if namesRecord(entry, record) {
				if found = append(found, entry); len(found) == wanted {
					return found, nil
				}
			}
		}
		if len(page) < searchPage {
			return found, nil
		}
		filter.Before = page[len(page)-1].Seq
	}
}

func namesRecord(entry audit.Record, record string) bool {
	var note itemNote
	if json.Unmarshal(entry.Detail, &note) != nil {
		return false
	}
	values := []json.RawMessage{note.Result} // a create's id is only in the system's answer
	if shown := note.Shown; shown != nil {
		if shown.Ref == record || containsFold(shown.Subject, record) {
			return true
		}
		values = append(values, shown.Input)
		for _, field := range shown.Record {
			values = append(values, field.Value)
		}
		for _, change := range shown.Changes {
			values = append(values, change.Before)
		}
	}
	return slices.ContainsFunc(values, func(raw json.RawMessage) bool {
		value, err := exact.Decode(raw)
		return err == nil && holdsValue(value, record)
	})
}

func holdsValue(value any, text string) bool {
	within := func(part any) bool { return holdsValue(part, text) }
	switch value := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), within)
	case []any:
		return slices.ContainsFunc(value, within)
	}
	// Digits alone are part of too many other numbers.
	return exact.Text(value) == text || strings.ContainsFunc(text, unicode.IsLetter) && containsFold(exact.Text(value), text)
}

func containsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}
