package search

import (
	"encoding/csv"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func all(int) bool { return true }

func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"Please list my overdue invoices":   "list overdu invoic",
		"getPDFReader list_purchaseOrders2": "get pdf reader list purchas order 2",
		"PDFs of the customer's ＣＲＭ":        "pdfs custom crm",
		"查报销单ID":                            "查 查报 报 报销 销 销单 单 id",
		`"a" OR b*; DROP--`:                 "b drop",
	} {
		if got := strings.Join(Terms(text), " "); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestRanking(t *testing.T) {
	texts := []string{"差旅费用报销制度", "销售日报", "List purchase orders", "Submit a timesheet", "Get information about a supplier"}
	var documents [][]Field
	for _, text := range texts {
		documents = append(documents, []Field{{text, 1}})
	}
	index := New(documents)
	for query, want := range map[string][]int{
		"怎么报销":                         {0, 1},
		"who is ordering sheets?":      {2, 3},
		"get information on purchases": {2, 4},
		"weather":                      nil,
		"":                             nil,
	} {
		if got := Best(index.Scores(query), 5, all); !slices.Equal(got, want) {
			t.Errorf("%q finds %v, want %v", query, got, want)
		}
	}
	if got := Best(index.Scores("order sheet"), 1, func(i int) bool { return i != 2 }); !slices.Equal(got, []int{3}) {
		t.Errorf("a filtered search finds %v", got)
	}
}

func TestRecallOnToolE(t *testing.T) {
	corpus := os.Getenv("COUNTERSIGN_CORPUS")
	if corpus == "" {
		t.Skip("COUNTERSIGN_CORPUS is not set")
	}
	var descriptions map[string]string
	text, _ := os.ReadFile(filepath.Join(corpus, "toolsearch/toole/plugin_des.json"))
	table, _ := os.ReadFile(filepath.Join(corpus, "toolsearch/toole/all_clean_data.csv"))
	queries, err := csv.NewReader(strings.NewReader(string(table))).ReadAll()
	if err != nil || json.Unmarshal(text, &descriptions) != nil {
		t.Fatal("the corpus cannot be read", err)
	}
	names := slices.Sorted(maps.Keys(descriptions))
	var documents [][]Field
	for _, name := range names {
		documents = append(documents, []Field{{name, 2}, {descriptions[name], 1}})
	}
	index, found := New(documents), 0
	for _, query := range queries[1:] {
		if slices.Contains(Best(index.Scores(query[0]), 5, all), slices.Index(names, query[1])) {
			found++
		}
	}
	recall := float64(found) / float64(len(queries)-1)
	if t.Logf("recall@5 is %.1f%% over %d queries", 100*recall, len(queries)-1); recall < 0.65 {
		t.Error("that is below 65%")
	}
}
