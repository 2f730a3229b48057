package search

import (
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

func TestBlendGoesByWordsWhereThereIsNoVector(t *testing.T) {
	asked := NewVector([]float32{3, 4})
	similarities := []float32{asked.Similarity(NewVector([]float32{6, 8})), asked.Similarity(NewVector([]float32{4, -3})), asked.Similarity(nil)}
	if got := Blend([]float32{0, 8, 4}, similarities); !slices.Equal(got, []float32{0.75, 0.25, 0.5}) {
		t.Errorf("got %v", got)
	}
}
