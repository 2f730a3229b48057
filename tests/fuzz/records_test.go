package fuzz

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/assistant/component"
	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/backup"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/door/edge"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/gatetest"
)

// spliced replaces a stretch of a file. Each fuzzing process has a key of its own, and so another file.
func spliced(file []byte, at uint16, cut uint8, with string) []byte {
	start := int(at) % (len(file) + 1)
	return slices.Concat(file[:start], []byte(with), file[min(start+int(cut), len(file)):])
}

// An export that still verifies has the entries that it had.
func FuzzAuditExport(f *testing.F) {
	f.Add(uint16(0), uint8(0), "")
	f.Add(uint16(300), uint8(1), "x")
	var export bytes.Buffer
	log := gatetest.New(f).Log
	if err := log.Export(f.Context(), audit.Server, &export); err != nil {
		f.Fatal(err)
	}
	kept, err := log.Checkpoint(f.Context())
	if err != nil {
		f.Fatal(err)
	}
	type entry struct{ MemberID, Door, Action, Subject, Outcome, Reference, Content string }
	entries := func(export []byte) (all []entry) {
		for line := range bytes.Lines(export) {
			var e struct {
				Seq int
				entry
			}
			if json.Unmarshal(line, &e) == nil && e.Seq > 0 {
				all = append(all, e.entry)
			}
		}
		return all
	}
	f.Fuzz(func(t *testing.T, at uint16, cut uint8, with string) {
		changed := spliced(export.Bytes(), at, cut, with)
		report, err := audit.VerifyExport(bytes.NewReader(changed), kept.Note)
		whole := err == nil && report.Damage == nil
		if whole && !slices.Equal(entries(changed), entries(export.Bytes())) || !whole && bytes.Equal(changed, export.Bytes()) {
			t.Fatalf("%s gives %+v, %v", changed, report, err)
		}
	})
}

func FuzzBackup(f *testing.F) {
	f.Add(uint16(0), uint8(0), "")
	f.Add(uint16(48), uint8(4), "\x3f\xff\xff\xff")
	var file bytes.Buffer
	fixture := gatetest.New(f)
	if _, err := backup.Write(f.Context(), &file, fixture.DB, fixture.Keys); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, at uint16, cut uint8, with string) {
		changed := spliced(file.Bytes(), at, cut, with)
		reader, err := backup.Open(bytes.NewReader(changed), fixture.Keys)
		if err == nil {
			err = reader.Chunks(func(db.Chunk) error { return nil })
		}
		if same := bytes.Equal(changed, file.Bytes()); same != (err == nil) {
			t.Fatalf("unchanged is %v, and reading gives %v", same, err)
		}
	})
}

func FuzzAppToken(f *testing.F) {
	key := k3wire.Key{ID: "k", Private: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))}
	claims := k3wire.Claims{Subject: "wei", Audience: k3wire.Audience{"crm"}, Expires: 100}
	signed, keys := key.Sign(k3wire.AppToken, claims), k3wire.KeySet{Keys: []k3wire.PublicKey{key.Public()}}
	seed(f, signed, key.Sign(k3wire.Assertion, k3wire.Claims{Subject: "lin", Expires: 100}), "e30.e30.")
	f.Fuzz(func(t *testing.T, token string) {
		if got, err := keys.Verify(token, k3wire.AppToken, time.Unix(50, 0)); err == nil && !reflect.DeepEqual(got, claims) || err != nil && token == signed {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}

func FuzzAppFilters(f *testing.F) {
	seed(f, "name=a&amount[between]=1&amount[between]=2&limit=5", "name[in]=a&name[in]=b", "phone=1")
	declared := map[string][]k3wire.Operator{"name": {k3wire.Eq, k3wire.In}, "amount": {k3wire.Between}}
	f.Fuzz(func(t *testing.T, text string) {
		query, _ := url.ParseQuery(text)
		filters, _ := k3wire.ParseFilters(query, declared)
		for _, filter := range filters {
			count := map[k3wire.Operator]int{k3wire.Eq: 1, k3wire.Between: 2, k3wire.In: max(len(filter.Values), 1)}[filter.Operator]
			if !slices.Contains(declared[filter.Field], filter.Operator) || len(filter.Values) != count {
				t.Fatalf("got %+v", filter)
			}
		}
	})
}

// Whatever a client claims, it is known by the address that the proxy has added.
func FuzzForwardedFor(f *testing.F) {
	seed(f, "10.0.0.2", "[::1]:80, 192.0.2.1", "unknown,,")
	proxies, _ := edge.ParseProxies([]string{"10.0.0.0/24"})
	f.Fuzz(func(t *testing.T, claimed string) {
		request, got := &http.Request{RemoteAddr: "10.0.0.1:80", Header: http.Header{"X-Forwarded-For": {claimed + ", 192.0.2.7"}}}, ""
		proxies.Handler(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { got = r.RemoteAddr })).ServeHTTP(httptest.NewRecorder(), request)
		if !strings.HasPrefix(got, "192.0.2.7:") {
			t.Fatalf("the client is %s", got)
		}
	})
}

// An answer has one spelling: checked again, it is valid and the same.
func FuzzFormAnswers(f *testing.F) {
	seed(f, `{"a":"007.5","b":" 1e2","c":"2027-02-28","d":[{"a":"-0"}],"e":{"value":"7","label":"x"}}`, `{"a":1,"b":"1.5","d":[1]}`)
	var problems fault.Problems
	fields := (&field.Reader{Step: "main"}).Read(source.Parse(source.Block{Text: `[{name: a, label: A, type: money, currency: CNY, maximum: "999"},
  {name: b, label: B, type: number, minimum: -5}, {name: c, label: C, type: date}, {name: d, label: D, type: line-items, fields: [{name: a, label: A, type: money, currency: JPY, scale: 0}]},
  {name: e, label: E, type: select, optionsFrom: {capability: c, value: id, label: name}}]`}, nil, &problems).List(1, 5))
	if problems != nil {
		f.Fatal(problems)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, _ := exact.Decode([]byte(text))
		draft, _ := value.(field.Values)
		answer, _ := field.Check(fields, draft)
		if again, issues := field.Check(fields, answer); len(issues) > 0 || !reflect.DeepEqual(again, answer) {
			t.Fatalf("%v becomes %v, with %v", answer, again, issues)
		}
	})
}

func FuzzComponent(f *testing.F) {
	f.Add(`{"kind":"bar","title":"t","columns":[{"field":"city"},{"field":"sum"}],"sortBy":-2}`, `[{"city":"甲","sum":"0.10"},{"city":"甲","sum":9007199254740993}]`)
	f.Fuzz(func(t *testing.T, text, result string) {
		description, err := component.Read([]byte(text))
		if err != nil {
			return
		}
		bound, err := description.Bind([]byte(result))
		if err != nil {
			return
		}
		for _, row := range bound.Rows {
			if len(row) != len(description.Columns) {
				t.Fatalf("a row is %q", row)
			}
		}
	})
}
