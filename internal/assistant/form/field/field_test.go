package field_test

import (
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can still override it
	os.Exit(m.Run())
}

func read(text string) (fields []field.Field, problems fault.Problems) {
	return (&field.Reader{Step: "main"}).Read(source.Parse(source.Block{Text: text}, nil, &problems).List(1, 100)), problems
}

// one reads a field named a, and passes it through JSON as an instance does.
func one(t testing.TB, attributes string) (stored []field.Field) {
	t.Helper()
	fields, problems := read("- {name: a, label: A, type: " + attributes + "}")
	if err := json.Unmarshal(exact.Encode(fields), &stored); problems != nil || err != nil {
		t.Fatal(problems, err)
	}
	return stored
}

func values(text string) field.Values {
	value, err := exact.Decode([]byte(`{"a":` + text + `}`))
	if err != nil {
		return nil
	}
	return value.(field.Values)
}

// outcome is the answer as JSON, or the code of its issue.
func outcome(answer field.Values, issues field.Issues) string {
	if value, given := answer["a"]; given {
		return string(exact.Encode(value))
	}
	return string(issues["a"].Code)
}

const (
	yuan     = "money, currency: CNY"
	searched = "select, optionsFrom: {capability: centres, value: id, label: name}"
	lines    = "line-items, minItems: 2, maxItems: 3, fields: [{name: sum, label: Sum, type: money, currency: CNY, required: true}]"
	photo    = `{"digest":"d","id":"f","mediaType":"image/png","name":"票.png","size":3}`
)

func TestExactValuesHaveOneSpelling(t *testing.T) {
	for attributes, cases := range map[string]map[string]string{
		"text":                             {`" x "`: `" x "`, `""`: "", ``: "", `null`: "not_text", `7`: "not_text", `"` + strings.Repeat("x", 2001) + `"`: "too_long"},
		"text, required: true":             {`" \n"`: "required", ``: "required"},
		"text, minLength: 2, maxLength: 3": {`"甲乙丙"`: `"甲乙丙"`, `"😀😀"`: "too_long", `"x"`: "too_short"},
		"number, minimum: 0, maximum: 1234567890123456789": {`1234567890123456789`: `1234567890123456789`, `1234567890123456790`: "too_large", `" 007.50 "`: `7.50`,
			`1e3`: `1000`, `-0.1`: "too_small", `"1,20"`: "not_number", `"NaN"`: "not_number", `1e999999999`: "not_number", `1e80`: "not_number", `true`: "not_number"},
		"number, integer: true": {`3.0`: `3`, `3.5`: "not_integer", `-9007199254740991`: `-9007199254740991`, `9007199254740992`: "not_integer"},
		yuan: {`"007.5"`: `"7.50"`, `"-0.00"`: `"0.00"`, `"-12345678901234567890.01"`: `"-12345678901234567890.01"`, `"1.500"`: "too_precise",
			`".5"`: "not_amount", `"5."`: "not_amount", `"1e3"`: "not_amount", `7.5`: "not_amount", `"` + strings.Repeat("9", 78) + `"`: "not_amount"},
		yuan + `, scale: 0, minimum: "1", maximum: "9"`: {`"9"`: `"9"`, `"10"`: "too_large", `"0"`: "too_small"},
		"date, minimum: 2024-02-29, maximum: 2027-01-05": {`"2024-02-29"`: `"2024-02-29"`, `"2025-02-29"`: "not_date", `"2027-1-5"`: "not_date",
			`"2024-02-28"`: "too_early", `"2027-01-06"`: "too_late"},
		"select, options: [{label: X, value: x}]": {`"x"`: `"x"`, `"X"`: "not_option", `{"value":"x"}`: "not_option"},
		searched:                   {`{"value":"17","label":"Sales"}`: `"17"`, `"17"`: `"17"`, `17`: "not_option"},
		"checkbox":                 {``: `false`, `""`: `false`, `"true"`: "not_boolean"},
		"checkbox, required: true": {`false`: "required", `true`: `true`},
		"switch, required: true":   {`false`: `false`, ``: "required", `"mixed"`: "not_boolean"},
		"group-toggle":             {`"mixed"`: `"mixed"`, `false`: `false`, ``: ""},
		lines: {`[{"sum":"1"},{"sum":"2"}]`: `[{"sum":"1.00"},{"sum":"2.00"}]`, `[]`: "", `[{"sum":"1"}]`: "too_few", `[{},{},{},{}]`: "too_many",
			`[{"sum":"1"},{}]`: "bad_lines", `[{"other":1}]`: "not_list", `"x"`: "not_list"},
		"attachments, accept: [image/*], maxItems: 1": {`[` + photo + `]`: `[` + photo + `]`, `[` + photo + `,` + photo + `]`: "too_many", `[{"id":"f"}]`: "not_file", `null`: "not_file"},
		"attachments, accept: [.pdf]":                 {`[` + photo + `]`: "not_accepted"},
	} {
		for draft, want := range cases {
			if got := outcome(field.Check(one(t, attributes), values(draft))); got != want {
				t.Errorf("%s with %.50s gave %.50s, want %s", attributes, draft, got, want)
			}
		}
	}
	if _, issues := field.Check(one(t, lines), values(`[{"sum":"1"},{"sum":"1.234"}]`)); issues["a.1.sum"].Params["limit"] != "2" {
		t.Errorf("got %v", issues)
	}
}

func TestAPrefillMayBeIncompleteAndNoLooser(t *testing.T) {
	for _, c := range [][3]string{
		{"text, required: true", ``, ""}, {"checkbox, required: true", `false`, "false"}, {"switch", ``, "false"}, {yuan, `"120"`, `"120.00"`},
		{"number", `"12"`, "not_number"}, {lines, `[{}]`, `[{}]`}, {searched, `{"value":"1","label":"Another"}`, "not_option"}, {"attachments", `[` + photo + `]`, "not_file"},
	} {
		if got := outcome(field.CheckPrefill(one(t, c[0]), values(c[1]))); got != c[2] {
			t.Errorf("%q gave %s", c, got)
		}
	}
	if _, issues := field.CheckPrefill(nil, values(`1`)); issues["a"].Code != field.Unknown {
		t.Errorf("got %v", issues)
	}
}

func TestAnAnswerIsItsOwnAnswer(t *testing.T) {
	kinds := [][]field.Field{one(t, "number"), one(t, "number, integer: true"), one(t, yuan), one(t, yuan+", scale: 0")}
	rapid.Check(t, func(t *rapid.T) {
		fields := rapid.SampledFrom(kinds).Draw(t, "field")
		answer, issues := field.Check(fields, field.Values{"a": rapid.StringMatching(`[-+]?[0-9]{0,22}\.?[0-9]{0,3}(e-?[0-9]{1,3})?`).Draw(t, "typed")})
		if again := outcome(field.Check(fields, answer)); len(issues) == 0 && again != outcome(answer, nil) {
			t.Fatalf("%v became %s", answer, again)
		}
	})
}

func TestAFaultyDefinitionIsNamed(t *testing.T) {
	for attributes, want := range map[string]string{
		"txt":                                     "type cannot be",
		"text, default: x":                        `no key "default"`,
		"text, currency: CNY":                     `no key "currency"`,
		"text, required: yes":                     "true or false",
		"text, minLength: 2001":                   "above the greatest length",
		"money":                                   "needs the key currency",
		yuan + ", minimum: 0.01":                  "an amount in quotes",
		yuan + ", minimum: '2', maximum: '1'":     "minimum is above maximum",
		"number, minimum: '1'":                    "must be a number",
		"date, maximum: 2027-02-30":               "a date such as",
		"select, options: [{label: X, value: 1}]": "put it in quotes",
		"select, options: [{label: X, value: x}, {label: Y, value: x}]": "has x twice",
		searched + ", options: []":                                      "either options or optionsFrom",
		"text, dependsOn: [main.b]":                                     "not a field declared before",
		"text, visibleWhen: {field: main.a, equals: [1]}":               "text, a number, true or false",
		"line-items, fields: [{name: c, label: C, type: attachments}]":  "type cannot be",
	} {
		_, problems := read("- {name: a, label: A, type: text}\n- {name: b, label: B, type: " + attributes + "}")
		if len(problems) != 1 || problems[0].Line != 2 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%s gave %v, want %s", attributes, problems, want)
		}
	}
}

func TestAConditionIsOneStrictEquality(t *testing.T) {
	for c, want := range map[[3]string]bool{
		{"number", `"1.50"`, `1.5`}: true, {"number", `1`, `"1"`}: false, {"text", `"1"`, `1`}: false, {"checkbox", ``, `false`}: false,
		{"checkbox", `false`, `false`}: true, {searched, `{"value":"7"}`, `"7"`}: true, {lines, `[{}]`, `"x"`}: false,
	} {
		if got := (&field.Condition{Equals: json.RawMessage(c[2])}).Holds(&one(t, c[0])[0], values(c[1])["a"]); got != want {
			t.Errorf("%q gave %v", c, got)
		}
	}
}

func TestALookupReadsOptionsWithTheirDigits(t *testing.T) {
	lookup := one(t, "select, optionsFrom: {capability: c, search: q, arguments: {size: 20}, records: data.rows, value: id, label: who.name, detail: code}")[0].OptionsFrom
	result := []byte(`{"data":{"rows":[{"id":1234567890123456789,"who":{"name":"Sales"},"code":"S"},{"id":2},{"id":2},{"code":"none"}]}}`)
	options, err := lookup.Options(result, "x")
	if got := string(lookup.Input(` "sa `)) + string(exact.Encode(options)); err != nil ||
		got != `{"q":"\"sa","size":20}[{"label":"Sales","value":"1234567890123456789","detail":"S"},{"label":"2","value":"2"}]` {
		t.Errorf("got %s, %v", got, err)
	}
	lookup.Search = ""
	if options, _ = lookup.Options(result, "SAL"); len(options) != 1 {
		t.Errorf("got %v", options)
	}
	lookup.Records = "data"
	if _, err = lookup.Options(result, ""); err == nil {
		t.Error("an object passed for a list")
	}
}

func TestTheScreenTranslatesEveryIssue(t *testing.T) {
	codes, _ := os.ReadFile("issue.go")
	words, err := os.ReadFile("../../../../web/src/field/text.ts")
	found := regexp.MustCompile(`Code = "(\w+)"`).FindAllStringSubmatch(string(codes), -1)
	if err != nil || found == nil {
		t.Fatal(err)
	}
	for _, code := range found {
		// A refusal has a system's words, and only a model is told of an unknown field.
		if code[1] != "refused" && code[1] != "unknown" && strings.Count(string(words), " "+code[1]+": ") != 2 {
			t.Errorf("%s is not in both languages", code[1])
		}
	}
}

func BenchmarkCheck200Lines(b *testing.B) {
	fields, text := one(b, strings.Replace(lines, "maxItems: 3", "maxItems: 200", 1)), `[`+strings.Repeat(`{"sum":"1200.5"},`, 199)+`{"sum":"1"}]`
	b.Run("baseline decoding", func(b *testing.B) {
		for b.Loop() {
			values(text)
		}
	})
	b.Run("decoding and checking", func(b *testing.B) {
		for b.Loop() {
			field.Check(fields, values(text))
		}
	})
}
