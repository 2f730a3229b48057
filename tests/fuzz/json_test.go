// Package fuzz has a target for each parser that can be reached from outside its package.
// They share a package because each further one is linked again. The script run fuzzes them all.
package fuzz

import (
	"bytes"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/countersign/countersign/internal/bulk"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/sieve"
)

func seed(f *testing.F, texts ...string) {
	for _, text := range texts {
		f.Add(text)
	}
}

// walk visits every value, with its name if it has one.
func walk(name string, value any, visit func(name string, value any)) {
	visit(name, value)
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			walk(name, child, visit)
		}
	case []any:
		for _, child := range value {
			walk("", child, visit)
		}
	}
}

func FuzzExactJSON(f *testing.F) {
	seed(f, `{"b":9007199254740993,"a":[0.10,-1E400,null,true],"甲":{"\u7532":"<\n>"}}`, ` "\ud83d\ude00" `, `{"a":1,"a":2}`, `[1] 2`, "1\f")
	f.Fuzz(func(t *testing.T, text string) {
		data := []byte(text)
		value, err := exact.Decode(data)
		if err != nil {
			return
		}
		var standard any
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if !json.Valid(data) || decoder.Decode(&standard) != nil || !reflect.DeepEqual(value, standard) {
			t.Fatalf("got %#v, and encoding/json %#v", value, standard)
		}
		canonical, _ := exact.Canonical(data)
		plain, _ := exact.Plain(data)
		for _, written := range [][]byte{canonical, plain, exact.Encode(value), exact.EncodeLike(value, data)} {
			if again, err := exact.Decode(written); err != nil || !reflect.DeepEqual(again, value) {
				t.Fatalf("written as %s, it changes: %v", written, err)
			}
		}
		count := 0
		walk("", value, func(string, any) { count++ })
		if bulk.JSONExceeds(data, count) || !bulk.JSONExceeds(data, count-1) {
			t.Fatalf("its %d values are miscounted", count)
		}
	})
}

func countNodes(node *yaml.Node) int {
	count := 1
	for _, child := range node.Content {
		count += countNodes(child)
	}
	return count
}

func FuzzYAMLBulk(f *testing.F) {
	seed(f, "a: [1, {b: c}]\nd:\n  - - e\n  - ? f\n", `["a":b,"c":d,"e":f]`, "-\u0085-\u0085-\u0085-\u0085-\u0085-\u0085-", "{a,b,c}")
	f.Fuzz(func(t *testing.T, text string) {
		var document yaml.Node
		if yaml.Unmarshal([]byte(text), &document) != nil {
			return
		}
		// A mark gives at most a map, a key and a value.
		if nodes := countNodes(&document); !bulk.YAMLExceeds([]byte(text), (nodes-2)/4-1) {
			t.Fatalf("%d nodes come of too few marks", nodes)
		}
	})
}

func FuzzSieve(f *testing.F) {
	seed(f, `{"total":2,"list":[{"o":7,"phone":"1"},{"o":"8","x":{"PHONE":[2]}}]}`, `{"list":[{"o":"\u0037","x":"{\"phone\":1}"}]}`, `{"list":null}`, `[{"o":7}]`)
	scope, _ := sieve.NewScope("$.list[*]", "o")
	redaction, _ := sieve.NewRedaction([]string{"phone"})
	var masked func(t *testing.T, value any)
	masked = func(t *testing.T, value any) {
		walk("", value, func(name string, value any) {
			if (name == "phone" || name == "PHONE") && value != sieve.Mask {
				t.Fatalf("%s is released as %v", name, value)
			} else if text, isText := value.(string); isText {
				inner, _ := exact.Decode([]byte(text))
				masked(t, inner)
			}
		})
	}
	f.Fuzz(func(t *testing.T, reply string) {
		result, err := sieve.Pass([]byte(reply), scope, []string{"7"}, redaction)
		if err != nil {
			return
		} else if !json.Valid(result.JSON) {
			t.Fatalf("released %s", result.JSON)
		}
		// This reads a repeated name as most clients do.
		var released map[string]any
		decoder := json.NewDecoder(bytes.NewReader(result.JSON))
		decoder.UseNumber()
		if err := decoder.Decode(&released); err != nil || result.Dropped > 0 && len(released) > 1 {
			t.Fatalf("released %s, having dropped %d: %v", result.JSON, result.Dropped, err)
		}
		masked(t, released)
		records, _ := released["list"].([]any)
		for _, record := range records {
			if fields, _ := record.(map[string]any); exact.Text(fields["o"]) != "7" {
				t.Fatalf("released %v", record)
			}
		}
	})
}

// What a path selects with the library is what the streaming pass masks.
func FuzzRedactionPath(f *testing.F) {
	seed(f, "$.list[*].name", "$..no", "bank.no", "list[*].name", "$.list[1]", "$['bank'].*", "$.a[?@.b]")
	const reply = `{"list":[{"name":"v1","no":"v2"},{"name":"v3","bank":{"no":"v4"}}],"bank":{"no":"v5","a":["v6"]}}`
	whole, _ := exact.Decode([]byte(reply))
	values := regexp.MustCompile(`"v\d"`)
	f.Fuzz(func(t *testing.T, text string) {
		redaction, refused := sieve.NewRedaction([]string{text})
		path, err := sieve.ParsePath(strings.TrimSpace(text))
		if refused != nil || err != nil || strings.Count(text, "..") > 8 {
			return
		}
		released := redaction.Apply([]byte(reply))
		for _, value := range values.FindAll(exact.Encode(path.Select(whole)), -1) {
			if bytes.Contains(released, value) {
				t.Fatalf("%s is released in %s", value, released)
			}
		}
	})
}

func FuzzInputSchema(f *testing.F) {
	f.Add(`{"type":"object","required":["a"],"properties":{"a":{"type":"integer","maximum":9007199254740993}}}`, `{"a":9007199254740993}`)
	f.Add(`{"type":"object","required":["b"],"anyOf":[{"$ref":"#/$defs/f"},{}],"$defs":{"f":{"properties":{"b":{"$ref":"#/$defs/f"}}}}}`, `{"b":{}}`)
	f.Add(`{"type":"object","required":["a"]}`, `{}`)
	f.Fuzz(func(t *testing.T, schema, arguments string) {
		input, err := catalog.NewInput([]byte(schema))
		value, _ := exact.Decode([]byte(arguments))
		given, isObject := value.(map[string]any)
		if err != nil || !isObject || input.Complete(given, nil, nil) != nil {
			return
		}
		shown, err := exact.Decode(input.Schema)
		root, _ := shown.(map[string]any)
		required, _ := root["required"].([]any)
		if err != nil || slices.ContainsFunc(required, func(name any) bool { _, has := given[exact.Text(name)]; return !has }) {
			t.Fatalf("%s accepts %s: %v", input.Schema, arguments, err)
		}
	})
}
