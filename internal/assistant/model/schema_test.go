package model

import (
	"encoding/json"
	"testing"

	"github.com/countersign/countersign/internal/exact"
)

func TestSchemasAreAdaptedToTheProvider(t *testing.T) {
	for _, c := range []struct{ name, profile, given, want string }{
		{"no properties", profileGeneric, `{"$schema":"x"}`, `{"type":"object","properties":{}}`},
		{"an array without items", profileGeneric, `{"properties":{"a":{"type":["array","null"]}}}`,
			`{"type":"object","properties":{"a":{"type":["array","null"],"items":{}}}}`},
		{"digits", profileGeneric, `{"properties":{"a":{"enum":[9007199254740993]}}}`, `{"type":"object","properties":{"a":{"enum":[9007199254740993]}}}`},
		{"anyOf at the root", profileGeneric,
			`{"anyOf":[{"properties":{"id":{"type":"integer"}},"required":["id"]},{"properties":{"id":{"type":"string"},"q":{}},"required":["q"]}]}`,
			`{"type":"object","description":"Give one of these sets of arguments: [\"id\"] or [\"q\"].","properties":{"id":{"anyOf":[{"type":"integer"},{"type":"string"}]},"q":{}}}`},
		{"allOf, and a cycle", profileGeneric,
			`{"allOf":[{"$ref":"#/$defs/f"},{"properties":{"b":{}},"required":["b"]}],"$defs":{"f":{"properties":{"and":{"$ref":"#/$defs/f"}},"required":["and"]}}}`,
			`{"type":"object","properties":{"and":{},"b":{}},"required":["and","b"]}`},
		{"properties named like keywords", profileGemini, `{"properties":{"x-id":{"type":"string"},"const":{"const":"a"}}}`,
			`{"type":"object","properties":{"x-id":{"type":"string"},"const":{"type":"string","enum":["a"]}}}`},
		{"Gemini", profileGemini,
			`{"additionalProperties":false,"properties":{"m":{"type":"object","propertyNames":{"pattern":"a"}},"n":{"type":["integer","null"],"enum":[1,2]},"l":{"type":"array"},"d":{"type":"string","format":"date"}}}`,
			`{"type":"object","properties":{"m":{"type":"object"},"n":{"type":"integer","nullable":true,"description":"One of [1,2]."},"l":{"type":"array","items":{"type":"string"}},"d":{"type":"string","description":"Format: date."}}}`},
	} {
		got, _ := exact.Canonical(adapt(json.RawMessage(c.given), c.profile))
		if want, _ := exact.Canonical([]byte(c.want)); string(got) != string(want) {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, want)
		}
	}
}
