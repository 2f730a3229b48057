package openapi_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/system/openapi"
)

// withField is a document whose one operation has the body field v.
func withField(schema string) string {
	return v3 + "paths: {/x: {post: {" + jsonBody("{properties: {v: "+schema+"}}") + "}}}\n"
}

func TestSchemas(t *testing.T) {
	const definitions = `d:
  结果«A/B»: {type: boolean}
  id: {type: integer, description: any id, readOnly: true}
  base: {properties: {n: {type: integer}}}
  filter: {properties: {field: {type: string}, filters: {type: array, items: {$ref: "#/d/filter"}}}}
  pet: {oneOf: [{$ref: "#/d/cat"}, {$ref: "#/d/dog"}], properties: {name: {}}}
  cat: {allOf: [{$ref: "#/d/pet"}, {properties: {lives: {}}}]}
  dog: {allOf: [{$ref: "#/d/pet"}, {properties: {tricks: {}}}]}
  tree: {anyOf: [{type: string}, {$ref: "#/d/tree"}]}
  self: {$ref: "#/d/self"}
`
	for _, test := range []struct{ schema, want, warning string }{
		{`{type: string, nullable: true, enum: [a, b]}`, `{"type":["string","null"],"enum":["a","b",null]}`, ""},
		{`{type: integer, x-nullable: true}`, `{"type":["integer","null"]}`, ""},
		{`{anyOf: [{type: string, maxLength: 3}, {type: "null"}], title: Name}`, `{"type":["string","null"],"title":"Name","maxLength":3}`, ""},
		{`{oneOf: [{type: integer}, {type: number}], nullable: true}`, `{"anyOf":[{"type":"integer"},{"type":"number"},{"type":"null"}]}`, ""},
		{`{minimum: 0, exclusiveMinimum: true, maximum: 0.10, exclusiveMaximum: false}`, `{"exclusiveMinimum":0,"maximum":0.10}`, ""},
		{`{type: string, maxLength: 500.0, minLength: 1.5}`, `{"type":"string","maxLength":500.0}`, ""},
		{`{exclusiveMaximum: 5, multipleOf: 0, minimum: 1e999999, maxLength: 2147483647, minItems: -1}`, `{"exclusiveMaximum":5}`, ""},
		{`{type: integer, enum: [9007199254740993, 9007199254740992], maximum: 18446744073709551615}`,
			`{"type":"integer","enum":[9007199254740993,9007199254740992],"maximum":18446744073709551615}`, ""},
		{`{type: Long, enum: ["1", "2", "2"], default: "1"}`, `{"type":"integer","enum":[1,2],"default":1}`, ""},
		{`{type: string, enum: [1.10, true, no, 2027-01-02]}`, `{"type":"string","enum":["1.10","true","no","2027-01-02"]}`, ""},
		{`{type: ref, description: odd}`, `{"description":"odd"}`, `"ref" is unknown`},
		{`{type: object, nullable: true, example: Tom}`, `{}`, "no object"},
		{`{type: object, properties: {}, default: 10}`, `{"default":10}`, "no object"},
		{`{type: object, example: "{}"}`, `{"type":"object"}`, ""},
		{`{const: fixed}`, `{"enum":["fixed"]}`, ""},
		{`{type: array, enum: [a]}`, `{"type":"array","items":{}}`, ""},
		{`{type: string, format: date-time, example: "2027-01-02 15:04:05"}`, `{"type":"string","examples":["2027-01-02 15:04:05"]}`, ""},
		{`{type: string, format: date}`, `{"type":"string","format":"date"}`, ""},
		{`{pattern: '^[\u4e00-\u9fa5\u002d]\d$'}`, `{"pattern":"^[一-龥\\x2d]\\d$"}`, ""},
		{`{pattern: '^(?=.*\d).+$'}`, `{}`, "api.yaml:2: warning: the pattern"},
		{`{pattern: '/^a$/i'}`, `{}`, "the pattern"},
		{`{required: [id, a, gone], properties: {id: {allOf: [{$ref: "#/d/id"}]}, b: {required: true}, a: {}}}`,
			`{"type":"object","properties":{"b":{},"a":{}},"required":["b","a"]}`, ""},
		{`{$ref: "#/d/id", description: this id, readOnly: false}`, `{"type":"integer","description":"this id"}`, ""},
		{`{$ref: "#/d/%E7%BB%93%E6%9E%9C%C2%ABA/B%C2%BB"}`, `{"type":"boolean"}`, ""},
		{`{additionalProperties: {type: integer}}`, `{"type":"object","additionalProperties":{"type":"integer"}}`, ""},
		{`{allOf: [{$ref: "#/d/base"}, {properties: {n: {minimum: 1}, child: {allOf: [{$ref: "#/d/base"}, {properties: {m: {}}}]}}}]}`,
			`{"type":"object","properties":{"n":{"type":"integer","minimum":1},"child":{"type":"object","properties":{"n":{"type":"integer"},"m":{}}}}}`, ""},
		{`{$ref: "#/d/filter"}`, `{"type":"object","properties":{"field":{"type":"string"},"filters":{"type":"array","items":{"type":"object"}}}}`, "cycle is cut"},
		{`{$ref: "#/d/pet"}`, `{"type":"object","properties":{"name":{}},"anyOf":[{"type":"object","properties":{"name":{},"lives":{}}},{"type":"object","properties":{"name":{},"tricks":{}}}]}`, ""},
		{`&loop {properties: {next: *loop}}`, `{"type":"object","properties":{"next":{"type":"object"}}}`, "cycle is cut"},
		{`{$ref: "#/d/tree"}`, `{}`, ""},
		{`{$ref: "#/d/self"}`, `{}`, ""},
		{`{$ref: "#/d/gone"}`, `{}`, "leads nowhere"},
		{`{$ref: "common.yaml#/id"}`, `{}`, "not followed"},
	} {
		operation, problems := only(t, withField(test.schema)+definitions)
		if want := `{"type":"object","properties":{"v":` + test.want + `}}`; string(operation.InputSchema) != want {
			t.Errorf("%s gave\n%s, want\n%s", test.schema, operation.InputSchema, want)
		}
		wantWarning(t, problems, test.warning)
	}
}

func TestAlternativeBodiesArePooled(t *testing.T) {
	operation, _ := only(t, v3+"paths: {/x: {post: {"+jsonBody(`{oneOf: [
  {required: [kind, card], properties: {kind: {enum: [card]}, card: {type: string}, note: {}}},
  {required: [kind, iban], properties: {kind: {enum: [bank]}, iban: {type: string}, note: {}}}]}`)+"}}}")
	const want = `{"type":"object","properties":{"kind":{"anyOf":[{"enum":["card"]},{"enum":["bank"]}]},"card":{"type":"string"},"note":{},"iban":{"type":"string"}},"required":["kind"],"anyOf":[{"required":["card"]},{"required":["iban"]}]}`
	if string(operation.InputSchema) != want {
		t.Errorf("got %s", operation.InputSchema)
	}
}

func TestABodyMustMeetOneOfItsAlternatives(t *testing.T) {
	for alternatives, want := range map[string]string{
		`[{required: [id]}, {required: [mail]}]`: `,"anyOf":[{"required":["body_id"]},{"required":["mail"]}]}`,
		`[{required: [id]}, {}]`:                 `}`,
	} {
		operation, _ := only(t, v3+`paths: {"/x/{id}": {post: {`+jsonBody(`{properties: {id: {}, mail: {}}, anyOf: `+alternatives+`}`)+"}}}")
		if !strings.HasSuffix(string(operation.InputSchema), `"required":["path_id"]`+want) {
			t.Errorf("%s gave %s", alternatives, operation.InputSchema)
		}
	}
}

func TestSchemasStaySmall(t *testing.T) {
	// Each of 30 levels uses the one below it ten times.
	for name, level := range map[string]func(below string) string{
		"properties": func(below string) string {
			var fields []string
			for i := range 10 {
				fields = append(fields, fmt.Sprintf("f%d: %s", i, below))
			}
			return "{properties: {" + strings.Join(fields, ", ") + "}}"
		},
		"allOf": func(below string) string { return "{allOf: [" + strings.Repeat(below+", ", 10) + "]}" },
		"anyOf": func(below string) string { return "{anyOf: [" + strings.Repeat(below+", ", 10) + "]}" },
		"enum":  func(below string) string { return "{enum: [" + strings.Repeat(below+", ", 10) + "]}" },
	} {
		for _, use := range []string{"*s%d ", `{$ref: "#/s%d"}`} {
			definitions := []byte("s0: &s0 {type: string}\n")
			for i := 1; i <= 30; i++ {
				definitions = fmt.Appendf(definitions, "s%d: &s%[1]d %s\n", i, level(fmt.Sprintf(use, i-1)))
			}
			document := read(t, string(definitions)+withField(fmt.Sprintf(use, 30)))
			switch {
			case len(document.Operations) != 1 || len(document.Operations[0].InputSchema) > 32<<10:
				t.Errorf("%s by %s gave a large schema, or skipped %v", name, use, document.Skipped)
			case name == "properties":
				wantWarning(t, document.Problems, "too large or deep")
			}
		}
	}
}

func TestAnOversizedOperationIsSkipped(t *testing.T) {
	document := read(t, withField("{enum: ["+strings.Repeat("a-long-choice, ", 40_000)+"]}"))
	if len(document.Skipped) != 1 || !strings.Contains(document.Skipped[0].Reason, "512 KiB") {
		t.Errorf("skipped %v", document.Skipped)
	}
}

func TestMergeKeysAreBounded(t *testing.T) {
	var source strings.Builder
	source.WriteString(v3 + "wide: &wide\n")
	for i := range 1100 {
		fmt.Fprintf(&source, "  k%d: 0\n", i)
	}
	source.WriteString("uses:\n" + strings.Repeat("  - <<: *wide\n", 1000))
	wantWarning(t, openapi.Read("", []byte(source.String()), openapi.Filter{}).Problems, "error: the document's merge keys")
}

// However wrong a document is, what is imported from it can be used.
func TestAnyDocumentGivesUsableOperations(t *testing.T) {
	keywords := strings.Fields(`type format enum const default example examples nullable readOnly required properties items additionalProperties
		allOf anyOf oneOf $ref pattern minimum exclusiveMinimum multipleOf maxLength minItems uniqueItems title description schema content style explode`)
	scalars := strings.Fields(`string integer object array "null" null true false 0 -1 1.5 "7" "+7" 007 1e400 "" "(" binary deepObject "#/s" "#/s/items" "#"`)
	random := rand.New(rand.NewPCG(1, 2))
	var value func(depth int) string
	members := func(depth int) (all string) {
		for _, i := range random.Perm(len(keywords))[:random.IntN(7)] {
			all += keywords[i] + ": " + value(depth+1) + ", "
		}
		return all
	}
	value = func(depth int) string {
		switch choice := random.IntN(4); {
		case choice < 2 || depth > 3:
			return scalars[random.IntN(len(scalars))]
		case choice == 2:
			return "[" + value(depth+1) + ", " + value(depth+1) + "]"
		}
		return "{" + members(depth) + "}"
	}
	imported := 0
	for range 1000 {
		source := fmt.Sprintf("%ss: {%s}\npaths: {/x: {post: {parameters: [{name: q, in: query, %s}], %s}}}",
			[]string{v2, v3}[random.IntN(2)], members(0), members(0), jsonBody("{"+members(0)+"}"))
		if imported += len(read(t, source).Operations); t.Failed() {
			t.Fatal(source)
		}
	}
	if imported < 700 {
		t.Errorf("only %d of 1000 were imported", imported)
	}
}
