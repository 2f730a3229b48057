package kingdee

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/kingdee/kingdeetest"
)

func TestEveryPresetRunsWithEveryFilter(t *testing.T) {
	s := newScene(t, bySign)
	for _, p := range presets {
		if s.column(p.columns[0].name, p.code, `{}`) == "" {
			t.Errorf("%s finds nothing", p.code)
		}
		var prepared template
		_ = json.Unmarshal([]byte(templateOf(p.code)), &prepared)
		arguments := values{}
		for _, c := range prepared.Where[len(p.fixed):] {
			arguments[c.Name] = map[kind]string{text: "x", number: "1", money: "1", date: "2027-01-01"}[c.Type]
		}
		equals(t, s.do(p.code, string(exact.Encode(arguments))), `{"list":[]}`)
	}
}

func TestReceivablesKeepTheirDigitsAndCanBeSummed(t *testing.T) {
	s := newScene(t, bySign)
	equals(t, s.do("receivable_query", `{"billNo": "AR002"}`), `{"list":[{"billNo":"AR002","date":"2026-11-30 16:30:00","customerNumber":"C02",`+
		`"customerName":"O'Brien 100%_[纸业]","dueDate":"2027-01-30","currency":"人民币","received":"0","outstanding":"12345678901234567.89","salesperson":"S02"}]}`)
	// The header's total would stand on both lines of AR001, and AR003 is voided.
	equals(t, s.column("outstanding", "receivable_query", `{"salesperson": ["S01"]}`), "1000.10 0")
	equals(t, strings.Contains(templateOf("receivable_query"), "FALLAMOUNTFOR"), false)
}

func TestFiltersAreBuiltFromTypedArguments(t *testing.T) {
	s := newScene(t, bySign)
	for arguments, want := range map[string]string{
		`{"dateTo": "2026-11-30"}`:                                  "AR002 AR001 AR001",
		`{"dateFrom": "2026-11-03", "billNo": null}`:                "AR002",
		`{"outstandingFrom": "0.01", "outstandingTo": 1000.10}`:     "AR001",
		`{"customerName": "'Brien 100%_[纸"}`:                        "AR002",
		`{"customerName": "%"}`:                                     "AR002",
		`{"customerName": "云_"}`:                                    "",
		`{"billNo": "AR0\u000002\n"}`:                               "AR002",
		`{"salesperson": ["S01"], "billNo": "x') or ('1'='1"}`:      "",
		`{"salesperson": ["x', 'S02"]}`:                             "",
		`{"salesperson": ["S01"], "customerName": "x' or ''like'"}`: "",
	} {
		if got := s.column("billNo", "receivable_query", arguments); got != want {
			t.Errorf("%s finds %q, want %q", arguments, got, want)
		}
	}
	sent := len(s.Received(""))
	for _, arguments := range []string{`{"outstandingFrom": "0 or 1=1"}`, `{"dateTo": "2026-02-30"}`, `{"billNo": {"a": 1}}`, `{"salesperson": []}`,
		`{"FilterString": "1=1"}`, `{"limit": 2001}`, `{"startRow": -1}`} {
		equals(t, s.fails("receivable_query", arguments).BadArguments, true)
	}
	equals(t, len(s.Received("")), sent)
}

func TestAnyTextMatchesAsText(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(6, 1)), []string{"'", "''", "%", "_", "[", "]", "(", ")", " or ", "1=1", "--", `\`, "甲", "a", "@"}
	word := func(most int) (text string) {
		for range random.IntN(most) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 3000 {
		stored, wanted := word(6), word(3)
		for compare, want := range map[string]bool{"=": stored == wanted, "contains": strings.Contains(stored, wanted), "startsWith": strings.HasPrefix(stored, wanted)} {
			filter, _ := clause{field{Key: "FName"}, compare}.render(wanted)
			if got, err := kingdeetest.Matches(filter, kingdeetest.Row{"FName": stored}); got != want || err != nil {
				t.Fatalf("%s on %q gives %v and %v", filter, stored, got, err)
			}
		}
	}
}

func TestTheSecondPageIsNotEmpty(t *testing.T) {
	s := newScene(t, bySign)
	equals(t, s.column("outstanding", "receivable_query", `{"limit": 2}`), "12345678901234567.89 1000.10")
	equals(t, s.column("outstanding", "receivable_query", `{"limit": 2, "startRow": 2}`), "0")
}

func TestAnErrorThatPosesAsARowIsAnError(t *testing.T) {
	s, refusal := newScene(t, bySign), string(exact.Encode(kingdeetest.Refusal(9, "字段不存在")))
	const oneColumn = `{"operation": "query", "formId": "BD_Customer", "fields": [{"key": "FName", "name": "name"}], "order": ["FCUSTID"]}`
	for _, s.Next = range []string{"[[" + refusal + "]]", "[ [\n" + refusal + "]]", refusal, "response_error: 字段不存在"} {
		equals(t, string(s.fails(oneColumn, `{}`).Reply), `{"errors":["字段不存在"]}`)
	}
	for _, s.Next = range []string{`[[{"a": 1}]]`, `[["a", "b"]]`, `null`, `{}`, `<html>`} {
		equals(t, strings.Contains(s.fails(oneColumn, `{}`).Message, "not one of Kingdee's"), true)
	}
}

func corpusFile(t *testing.T, name string) []byte {
	folder := os.Getenv("COUNTERSIGN_CORPUS")
	if folder == "" {
		t.Skip("COUNTERSIGN_CORPUS does not name the corpus")
	}
	data, err := os.ReadFile(filepath.Join(folder, "kingdee", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestCapturedErrors(t *testing.T) {
	s := newScene(t, bySign)
	for name, want := range map[string]string{"query-error-unknown-field.json": "FBaseQty", "query-error-unknown-form.json": "PUR_PriceList"} {
		s.Next = string(corpusFile(t, name))
		equals(t, strings.Contains(string(s.fails("stock_query", `{}`).Reply), want), true)
	}
}

func TestThePresetsFormsAreInKingdeesCatalogueAndItsPaymentsAreRefused(t *testing.T) {
	var forms []struct{ FormID, Name string }
	if err := json.Unmarshal(corpusFile(t, "formid-map.json"), &forms); err != nil {
		t.Fatal(err)
	}
	known := map[string]bool{}
	for _, form := range forms {
		known[strings.ToUpper(form.FormID)] = true
		for _, word := range []string{"付款单", "收款单", "退款单", "支付单", "转账单", "结算单"} {
			if strings.HasSuffix(form.Name, word) && form.FormID != "" && !fundsForm.MatchString(form.FormID) && (word != "结算单" || strings.Contains(form.Name, "款")) {
				t.Errorf("%s (%s) can be written", form.FormID, form.Name)
			}
		}
	}
	for _, p := range presets {
		equals(t, known[strings.ToUpper(p.formID)], true)
	}
}

func BenchmarkRows(b *testing.B) {
	rows := make([][]any, maxRows)
	for i := range rows {
		rows[i] = []any{fmt.Sprint("AR", i), "2026-11-02T00:00:00", "C01", "云栖茶业", "2026-12-02T00:00:00", "人民币", 0, 1000.1, "S01"}
	}
	reply, q := exact.Encode(rows), query{template: &template{}}
	_ = json.Unmarshal([]byte(templateOf("receivable_query")), q.template)
	b.Run("baseline: decode and encode", func(b *testing.B) {
		for b.Loop() {
			var decoded any
			_ = json.Unmarshal(reply, &decoded)
			exact.Encode(decoded)
		}
	})
	b.Run("name the cells", func(b *testing.B) {
		for b.Loop() {
			var cells [][]json.RawMessage
			_ = json.Unmarshal(reply, &cells)
			_, _ = q.named(cells)
		}
	})
}
