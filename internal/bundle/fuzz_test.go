package bundle

import (
	"bytes"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/exact"
)

// A bundle that is accepted means the same with a byte-order mark and CRLF. It is a parcel, so that no path is opened.
func FuzzBundle(f *testing.F) {
	f.Add("version: 1\nmembers:\n  - &m {login: wei, identities: {crm: 007}, password: {env: P}}\n  - {<<: *m, login: lin}\nsettings: {limits: {callsPerMinute: 0}}\n")
	f.Add("version: 1\nconnections: [{code: crm, adapter: http, timeout: 5s}]\ncapabilities:\n  - code: a\n    connection: crm\n    template: {method: GET, path: /a}\n" +
		"    inputSchema: {type: object, properties: {n: {const: 9007199254740993, default: [true, ~, 0x1f]}}}\n")
	f.Fuzz(func(t *testing.T, text string) {
		clean := (&Parcel{Bundle: text}).open()
		if !clean.Problems.OK() || strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		saved := (&Parcel{Bundle: "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")}).open()
		if got, want := exact.Encode(saved.document), exact.Encode(clean.document); !saved.Problems.OK() || !bytes.Equal(got, want) {
			t.Fatalf("as Windows saves it, it gives %s and %v, want %s", got, saved.Problems, want)
		}
	})
}
