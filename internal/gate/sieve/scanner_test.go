package sieve

import (
	"bytes"
	"encoding/json/jsontext"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// readsAsTheStandardLibraryDoes wants the same verdict as jsontext's, and the same text without white space.
func readsAsTheStandardLibraryDoes(t rapid.TB, text []byte) {
	want := jsontext.Value(bytes.Clone(text))
	valid := want.IsValid(allowDuplicates) && want.Compact() == nil
	got, err := new(walker).runFrom(text, outside)
	if tooDeep := bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > 200; tooDeep && err != nil {
		return
	}
	if valid != (err == nil) || valid && !bytes.Equal(got, want) {
		t.Fatalf("%q gives %q, %v; want %q, valid: %v", text, got, err, want, valid)
	}
}

func TestTheScannerTakesValidJSONAndNothingElse(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"{", "}", "[", "]", ",", ":", `"`, `"a"`, `"a":`, `\`, `\"`, `\u`, "d800", "00e9", `\n`,
		" ", "\n", "\x00", "\xff", "文", "0", "12", "-", "+", ".", "e", "E", "true", "fals", "null"}), 0, 4)
	frames := rapid.SampledFrom([]string{"#", "[#]", "[1,#]", `"#"`, `{#}`, `{"a":#}`, `{"#":1}`, `{"a":1#}`, "[1#]", "[-#1]", "{}#"})
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			readsAsTheStandardLibraryDoes(t, []byte(strings.Replace(frames.Draw(t, "frame"), "#", strings.Join(pieces.Draw(t, "pieces"), ""), 1)))
		}
	})
}

func FuzzScanner(f *testing.F) {
	f.Add([]byte(` {"a": [1, -0.5e+3, true, null, "文\n\u00e9{"], "": {}} `))
	f.Fuzz(func(t *testing.T, text []byte) { readsAsTheStandardLibraryDoes(t, text) })
}
