package component

import (
	"fmt"
	"strings"
	"testing"
)

const claims = `{"total":4,"tags":["x"],"list":[
	{"id":9007199254740993,"kind":"travel","amount":"0.10","month":"2027-02","who":{"name":"甲"},"iban":"[redacted]"},
	{"id":2,"kind":"meals","amount":100,"month":"2027-01","who":{"name":"乙"},"iban":"[redacted]","tip":-1},
	{"id":3,"kind":"travel","amount":"0.20","month":"2027-01","iban":"[redacted]"},
	{"id":4,"kind":"other","amount":null,"month":"2026-12","iban":"[redacted]"}]}`

func bind(description, result string) (*Component, error) {
	d, err := Read([]byte(`{"title":"T","source":1,` + description + `}`))
	if err != nil {
		return nil, err
	}
	return d.Bind([]byte(result))
}

func TestValuesComeExactlyFromTheResult(t *testing.T) {
	for description, want := range map[string]string{
		`"kind":"table","columns":[{"field":"id"},{"field":"who.name"}],"limit":3`:                                   `[["9007199254740993" "甲"] ["2" "乙"] ["3" ""]] 1`,
		`"kind":"bar","columns":[{"field":"kind"},{"field":"amount"},{"aggregate":"count"}]`:                         `[["travel" "0.30" "2"] ["meals" "100" "1"] ["other" "" "1"]] 0`,
		`"kind":"bar","columns":[{"field":"id"},{"field":"amount"}],"sortBy":-2,"limit":2`:                           `[["2" "100"] ["3" "0.20"]] 2`,
		`"kind":"line","records":"$.list[*]","columns":[{"field":"month"},{"field":"amount","aggregate":"max"}]`:     `[["2026-12" ""] ["2027-01" "100.00"] ["2027-02" "0.10"]] 0`,
		`"kind":"figures","columns":[{"field":"id"},{"field":"amount","aggregate":"average"},{"aggregate":"count"}]`: `[["9007199254741002" "33.4333" "4"]] 0`,
		`"kind":"figures","records":"$","columns":[{"field":"total"}]`:                                               `[["4"]] 0`,
	} {
		c, err := bind(description, claims)
		if err != nil || fmt.Sprintf("%q %d", c.Rows, c.Omitted) != want {
			t.Errorf("%s gives %+v, %v; want %s", description, c, err, want)
		}
	}
}

func TestWhatWouldMisleadIsRefused(t *testing.T) {
	many := `[` + strings.Repeat(`{"n":1e999999},`, 8) + `{"n":1}]`
	for _, c := range []struct{ description, result, want string }{
		{`"kind":"table","columns":[{"field":"id"}],"rows":[[1]]`, claims, "does not follow"},
		{`"kind":"html","columns":[{"field":"id"}]`, claims, "the kind is"},
		{`"kind":"table","columns":[{"field":"cost"}]`, claims, `no record has the field "cost"; the first has amount, iban`},
		{`"kind":"figures","columns":[{"field":"iban"}]`, claims, "not a plain number"},
		{`"kind":"figures","columns":[{"field":"n"}]`, many, "not a plain number"},
		{`"kind":"bar","columns":[{"field":"kind"}]`, claims, "a chart takes"},
		{`"kind":"pie","columns":[{"field":"kind"},{"field":"tip"}]`, claims, "negative"},
		{`"kind":"pie","columns":[{"field":"kind"},{"field":"amount"}],"limit":2`, claims, "shares of the whole"},
		{`"kind":"pie","columns":[{"field":"n"},{"field":"n"}]`, `[{"n":1},{"n":2},{"n":3},{"n":4},{"n":5},{"n":6},{"n":7},{"n":8},{"n":9}]`, "9 categories"},
		{`"kind":"table","columns":[{"field":"a"}]`, `{"x":[{"a":1}],"y":[{"a":2}]}`, "several lists"},
		{`"kind":"table","columns":[{"field":"a"}]`, `{"list":[]}`, "no records"},
		{`"kind":"table","columns":[{"field":"id"}],"sortBy":2`, claims, "sortBy"},
	} {
		if got, err := bind(c.description, c.result); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives %+v, %v; want %q", c.description, got, err, c.want)
		}
	}
}

func TestNoAggregateOverAPartOfThePages(t *testing.T) {
	const page = `{"list":[{"amount":1}],"more":true}`
	if _, err := bind(`"kind":"figures","columns":[{"field":"amount"}]`, page); err == nil || !strings.Contains(err.Error(), "allPages") {
		t.Errorf("a sum over one page gave %v", err)
	}
	if _, err := bind(`"kind":"table","columns":[{"field":"amount"}]`, page); err != nil {
		t.Error(err)
	}
}
