package table_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/assistant/table"
	"github.com/countersign/countersign/internal/exact"
)

func TestFold(t *testing.T) {
	const owner = `"department":"销售一部","owner":{"id":"1042","level":`
	for given, want := range map[string]string{
		`{"total":3,"list":[{"id":9007199254740993,` + owner + `1}},{"id":2.10,` + owner + `null},"note":"\"],["},{"id":3,` + owner + `[]}}]}`: `{"total":3,"list":` +
			`{"$each":{"department":"销售一部","owner.id":"1042"},"$columns":["id","owner.level"],"$rows":[[9007199254740993,1],[2.10,null,{"note":"\"],["}],[3,[]]]}}`,
		`{"$rows":1}`:                   `{"$$rows":1}`,
		`[{"a":1},{"a":2},{"a":3}]`:     "",
		`[{"twice":1,"twice":2},{},{}]`: "",
		`[{"cut":`:                      "",
		`[{"a":1}}`:                     "",
	} {
		if want == "" {
			want = given
		}
		if got := table.Fold([]byte(given)); string(got) != want {
			t.Errorf("%s folds to\n%s, want\n%s", given, got, want)
		}
	}
}

func TestExactNothingIsLostInATable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"", "id", "a", "a.id", `a\`, ".", "$rows", "$$rows", "$columns", "$each", "名\n", strings.Repeat("long", 10)}
	leaves := []any{nil, true, "", "null", `","`, "客户😀", json.Number("1.10"), json.Number("9007199254740993"), "1.10", []any{}, map[string]any{}}
	// shape returns a maker of values that are mostly alike, as the records of a list are.
	var shape func(depth int) func() any
	shape = func(depth int) func() any {
		switch kind := random.IntN(6); {
		case depth == 0 || kind == 0:
			from, count := random.IntN(len(leaves)), 1+random.IntN(3)
			return func() any { return leaves[(from+random.IntN(count))%len(leaves)] }
		case kind == 1:
			usual, other := shape(depth-1), shape(depth-1)
			return func() any { return []func() any{usual, usual, usual, other}[random.IntN(4)]() }
		case kind == 2:
			element := shape(depth - 1)
			return func() any { return []any{element(), element(), element(), element()}[random.IntN(2):] }
		}
		var fields []func(map[string]any)
		for range 1 + random.IntN(4) {
			name, field, optional := names[random.IntN(len(names))], shape(depth-1), random.IntN(4) == 0
			fields = append(fields, func(record map[string]any) {
				if !optional || random.IntN(2) == 0 {
					record[name] = field()
				}
			})
		}
		return func() any {
			record := map[string]any{}
			for _, fill := range fields {
				fill(record)
			}
			return record
		}
	}
	const cases = 1000
	tables := 0
	for range cases {
		record := shape(1 + random.IntN(4))
		given := exact.Encode([]any{record(), record(), record(), record()})
		folded := string(table.Fold(given))
		if got := modeltest.Unfold(folded); got != string(given) {
			t.Fatalf("%s\nfolds to %s\nand reads as %s", given, folded, got)
		}
		if strings.Contains(folded, `"$rows":`) {
			tables++
		}
	}
	if tables < cases/4 {
		t.Errorf("only %d cases made a table", tables)
	}
}
