package schemas_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/countersign/countersign/internal/assistant/collection/layout"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/form/template"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/schemas"
)

// judge holds a schema and the parser that it must agree with.
type judge struct {
	schema *jsonschema.Schema
	parse  func([]source.Block) fault.Problems
}

func judges(t *testing.T) (form, ui judge) {
	compiler := jsonschema.NewCompiler()
	for _, name := range []string{"field", "form", "ui"} {
		text, _ := schemas.Files.ReadFile(name + ".schema.json")
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil || compiler.AddResource("memory:///"+name+".schema.json", document) != nil {
			t.Fatal(name, err)
		}
	}
	return judge{compiler.MustCompile("memory:///form.schema.json"), parser(template.Read)}, judge{compiler.MustCompile("memory:///ui.schema.json"), parser(layout.Read)}
}

func parser[T any](read func(*source.Node) (T, string)) func([]source.Block) fault.Problems {
	return func(blocks []source.Block) fault.Problems {
		_, problems := source.ParseAll(blocks, nil, read)
		return problems
	}
}

// valid reads a file that both must accept.
func (j judge) valid(t *testing.T, path string) any {
	t.Helper()
	text, err := os.ReadFile(path)
	block := source.Block{File: path, Text: string(text)}
	problems := j.parse([]source.Block{block})
	value := source.Parse(block, nil, &problems).Value()
	if refusal := j.schema.Validate(value); err != nil || problems != nil || refusal != nil {
		t.Fatal(err, problems, refusal)
	}
	return value
}

// beyondShape matches the faults that lie between two parts of a template, which a schema cannot see.
var beyondShape = regexp.MustCompile(`declared before|not a field of this step|earlier step|not one of rows.fields|twice|already|is above|no such input|` +
	`last step|whose scope|within the field's scale|no record will hold|records: |in all`)

// replacements gives values of the other types, and those on either side of each limit for a value's own.
func replacements(old any) []any {
	listed := `[null,true,"x",7,[],{}]`
	switch old.(type) {
	case json.Number:
		listed = `["1",0,-1,1.5,4,5,20,21,200,201,20000,20001]`
	case string:
		listed = `[7,"","X y"]`
	}
	decoded, _ := exact.Decode([]byte(listed))
	values := decoded.([]any)
	if _, isText := old.(string); isText {
		for _, length := range []int{64, 65, 80, 81, 100, 101, 120, 121, 181, 200, 201, 2000, 2001, 8001} {
			values = append(values, strings.Repeat("x", length))
		}
	}
	return values
}

// mutate changes a value in place in each small way, and calls try before it undoes the change.
func mutate(value any, path string, try func(change string)) {
	each := func(old any, path string, set func(any)) {
		for _, other := range replacements(old) {
			set(other)
			try(fmt.Sprintf("%s = %.20s (%d)", path, exact.Encode(other), len(exact.Text(other))))
		}
		set(old)
		mutate(old, path, try)
	}
	switch value := value.(type) {
	case []any:
		for i, old := range value {
			each(old, fmt.Sprint(path, "/", i), func(v any) { value[i] = v })
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			old := value[key]
			delete(value, key)
			try("without " + path + "/" + key)
			each(old, path+"/"+key, func(v any) { value[key] = v })
		}
		value["0ther"] = true
		try("with another key in " + path)
		delete(value, "0ther")
	}
}

func TestTheSchemasAgreeWithTheParsers(t *testing.T) {
	form, ui := judges(t)
	for file, j := range map[string]judge{"steps.yaml": form, "chat.yaml": form, "cards.yaml": ui} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			value, tried := j.valid(t, filepath.Join("testdata", file)), 0
			mutate(value, "", func(change string) {
				problems, refusal := j.parse([]source.Block{{Text: string(exact.Encode(value))}}), j.schema.Validate(value)
				if tried++; problems == nil && refusal != nil {
					t.Errorf("%s: only the schema refuses: %.400v", change, refusal)
				} else if at := slices.IndexFunc(problems, func(p fault.Problem) bool { return !beyondShape.MatchString(p.Message) }); at >= 0 && refusal == nil {
					t.Errorf("%s: only the parser refuses: %.300s", change, problems[at].Message)
				}
			})
			t.Log(tried, "changes")
		})
	}
}

func TestCorpusTemplatesFitBoth(t *testing.T) {
	corpus := os.Getenv("COUNTERSIGN_CORPUS")
	if corpus == "" {
		t.Skip("COUNTERSIGN_CORPUS is not set")
	}
	form, ui := judges(t)
	for pattern, j := range map[string]judge{"spec-examples/declarative-ui/*": ui, "spec-examples/declarative-forms/*": form, "*/forms/*.yaml": form, "*/skills/*/forms/*.yaml": form} {
		paths, _ := filepath.Glob(filepath.Join(corpus, "forms", pattern))
		if paths == nil {
			t.Errorf("nothing matches %s", pattern)
		}
		for _, path := range paths {
			j.valid(t, path)
		}
	}
}
