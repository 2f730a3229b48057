package chat

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/exact"
)

func TestPagesTogetherAreTheWholeResult(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(length int) string {
		var b strings.Builder
		for range random.IntN(length) {
			b.WriteString([]string{"a", "客", `"`, "],[", "😀", "\\"}[random.IntN(6)])
		}
		return b.String()
	}
	for range 200 {
		records := make([]json.RawMessage, 2+random.IntN(60))
		for i := range records {
			records[i] = exact.Encode([]any{json.Number("9007199254740993"), text(20), []any{}})
		}
		// A long frame leaves only the text to cut.
		frame := text([]int{10, 5000}[random.IntN(2)])
		result := exact.Encode([]any{map[string]any{"note": frame, "rows": records}})
		var rows []json.RawMessage
		var joined string
		for from, more := 0, true; more; {
			p := cut(result, from, minPageTokens+maxFrameTokens)
			if size := model.Tokens([]byte(p.JSON)); size > minPageTokens+maxFrameTokens+4 {
				t.Fatalf("a page has %d tokens", size)
			}
			var page []struct{ Rows []json.RawMessage }
			var piece string
			if json.Unmarshal(p.JSON, &page) == nil {
				rows = append(rows, page[0].Rows...)
			} else if err := json.Unmarshal(p.JSON, &piece); err != nil {
				t.Fatal(err)
			}
			joined, from, more = joined+piece, p.To, p.To < p.Total
		}
		if joined != string(result) && string(exact.Encode(rows)) != string(exact.Encode(records)) {
			t.Fatalf("the pages of %s are %s%s", result, rows, joined)
		}
	}
}
