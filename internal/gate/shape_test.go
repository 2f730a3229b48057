package gate_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/identity"
)

func TestRedactedAndScopedBeforeAnyRelabelling(t *testing.T) {
	s := newScene(t)
	s.label("crm_list_customers", `{"result":{"list":"$.list[*]","total":"$.total","fields":[{"path":"name","label":"客户"},`+
		`{"path":"phone","label":"电话","values":{"`+gatetest.OwnPhone+`":"guessed"}},{"path":"level","label":"等级","values":{"B":"良好"}}]}}`)
	if got, want := s.read("crm_list_customers", `{}`),
		`{"list":[{"客户":"远山科技","电话":"[redacted]","等级":"良好"},{"客户":"青禾食品","电话":"[redacted]","等级":"C"}]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	// A preview still sees the record under the system's own names.
	s.label("crm_get_customer", `{"result":{"fields":[{"path":"name","label":"客户"}]}}`)
	s.sameJSON(s.read("crm_get_customer", `{"id":1}`), `{"客户":"远山科技"}`)
	s.sameJSON(s.propose("crm_update_customer", `{"id":1,"level":"A"}`).Items[0].Changes[0].Before, `"B"`)
}

func TestExactReshaping(t *testing.T) {
	s := newScene(t)
	s.Publish("bills", "GET /bills", ``, catalog.Review{Risk: adapter.Read})
	const list, fields = `{"list":"data.rows","total":"data.count"}`, `{"list":"$","fields":[{"path":"F.Name"},{"path":"by.name"},{"path":"lines[*].sum"},{"path":"none"}]}`
	for _, c := range []struct{ shape, reply, want string }{
		{list, `{"data":{"count":"12","rows":[{"z":9007199254740993,"a":0.10}]}}`, `{"total":12,"list":[{"z":9007199254740993,"a":0.10}]}`},
		{list, `{"data":{"count":0,"rows":null}}`, `{"total":0,"list":[]}`},
		{list, `{"data":{"count":0}}`, `{"total":0,"list":[]}`},
		{list, `{"code":401,"msg":"not signed in"}`, `the business system's answer has no records at data.rows: not signed in`},
		{fields, `[{"F.Name":"甲","by":{"name":"乙"},"lines":[{"sum":1.50}]}]`, `{"total":1,"list":[{"F.Name":"甲","by.name":"乙","lines[*].sum":[1.50],"none":null}]}`},
		{`{"record":"data"}`, `{"data":null}`, `the record was not found`},
	} {
		s.label("bills", `{"result":null}`)
		s.label("bills", `{"result":`+c.shape+`}`)
		s.CRM.Restore()
		s.CRM.Answer("/bills", http.StatusOK, c.reply)
		answer, err := s.call(s.token, "bills", `{}`)
		got := string(answer.Result)
		if err != nil {
			got = fault.Public(err).Message
		}
		if got != c.want {
			t.Errorf("%s gave %s, want %s", c.reply, got, c.want)
		}
	}
}

// pagedBills serves the bills 1 to total, of which the odd ones are the member's.
func (s *scene) pagedBills(total int, labels string) {
	s.CRM.Handle("GET /bills", func(w http.ResponseWriter, r *http.Request) {
		number := func(name string) int { n, _ := strconv.Atoi(r.FormValue(name)); return n }
		size := min(number("size"), 50)
		start, next := max(number("page")-1, 0)*size+number("skip")+number("after"), ""
		var rows []string
		for id := start + 1; id <= min(start+size, total); id++ {
			rows = append(rows, fmt.Sprintf(`{"id":%d,"owner":%d}`, id, 1041+id%2))
		}
		if start+len(rows) < total {
			next = strconv.Itoa(start + len(rows))
		}
		w.Header().Set("X-Total-Count", strconv.Itoa(total))
		fmt.Fprintf(w, `{"total":%d,"next":%q,"rows":[%s]}`, total, next, strings.Join(rows, ","))
	})
	s.Publish("bills", "GET /bills", `"page":{"type":"string"},"size":{"type":"integer"},"skip":{"type":"integer"},"after":{"type":"string"}},"required":["size"],"$defs":{`,
		catalog.Review{Risk: adapter.Read, Result: &catalog.Result{List: "$.rows", Fields: []catalog.Column{{Path: "id"}}}})
	s.label("bills", labels)
}

func TestPaging(t *testing.T) {
	const sizes, scope = `"size":"size","defaultSize":2,"maxSize":2}`, `"scope":{"kind":"self","records":"$.rows[*]","ownerField":"owner"},`
	const all, own = `{"total":3,"list":[{"id":1},{"id":2},{"id":3}]}`, `{"total":2,"list":[{"id":1},{"id":3}]}`
	for name, c := range map[string]struct{ labels, first, all string }{
		"by page": {`"result":{"total":"$.total"},"paging":{"page":"page",`,
			`{"total":3,"list":[{"id":1},{"id":2}],"more":true,"next":{"page":"2","size":2}}`, all},
		"by offset": {`"result":{"totalHeader":"X-Total-Count"},"paging":{"offset":"skip",`,
			`{"total":3,"list":[{"id":1},{"id":2}],"more":true,"next":{"skip":2,"size":2}}`, all},
		"by cursor": {`"paging":{"cursor":"after","next":"$.next",`,
			`{"list":[{"id":1},{"id":2}],"more":true,"next":{"after":"2","size":2}}`, all},
		"a dropped record takes the total, but not the next page": {scope + `"result":{"totalHeader":"X-Total-Count"},"paging":{"offset":"skip",`,
			`{"list":[{"id":1}],"more":true,"next":{"skip":2,"size":2}}`, own},
		"a dropped record takes the cursor": {scope + `"paging":{"cursor":"after","next":"$.next",`, `{"list":[{"id":1}],"more":true}`, own},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.pagedBills(3, "{"+c.labels+sizes+"}")
			s.sameJSON(s.read("bills", `{}`), c.first)
			s.sameJSON(s.read("bills", `{"allPages":true}`), c.all)
			if requests := s.CRM.Requests(); len(requests) != 3 || strings.Contains(requests[2].URI, "allPages") {
				t.Errorf("the system received %v", requests)
			}
		})
	}
}

func TestPagingLosesNothingToASystemsOwnLimit(t *testing.T) {
	s := newScene(t)
	s.pagedBills(120, `{"result":{"total":"$.total"},"paging":{"page":"page","size":"size","maxSize":100}}`)
	if got := s.read("bills", `{"allPages":true}`); !strings.HasPrefix(got, `{"total":120,`) || strings.Count(got, `"id"`) != 120 {
		t.Errorf("got %s", got)
	}
	s.label("bills", `{"scope":{"kind":"self","records":"$.rows[*]","ownerField":"owner"}}`)
	if got := s.read("bills", `{"allPages":true}`); !strings.HasPrefix(got, `{"total":60,`) || strings.Count(got, `"id"`) != 60 {
		t.Errorf("within a scope, got %s", got)
	}
}

func TestAsTheMemberATotalNeverCountsOthersOnLaterPages(t *testing.T) {
	s := newScene(t)
	s.pagedBills(9, `{"scope":{"kind":"self","records":"$.rows[*]","ownerField":"owner"},"result":{"total":"$.total"},"paging":{"page":"page","size":"size"}}`)
	s.sameJSON(s.read("bills", `{"size":1}`), `{"list":[{"id":1}],"more":true,"next":{"page":"2","size":1}}`)
	// A system that is told whose records to give counts only those.
	s.label("bills", `{"scope":{"parameter":"after"}}`)
	s.CRM.Restore()
	s.CRM.Answer("GET /bills", http.StatusOK, `{"total":5,"rows":[{"id":1,"owner":1042}]}`)
	holds(t, s.read("bills", `{"size":1}`), `"total":5`)
}

func TestAPagedReadServesAsAPreview(t *testing.T) {
	s := newScene(t)
	s.pagedBills(1, `{"paging":{"page":"page","size":"size"}}`)
	s.label("crm_add_note", `{"preview":{"read":"bills","record":"$.rows"}}`)
	if s.propose("crm_add_note", `{}`); s.CRM.Requests()[0].URI != "/bills?page=1&size=20" {
		t.Errorf("the system received %v", s.CRM.Requests())
	}
}

func TestBoundedPaging(t *testing.T) {
	s := newScene(t)
	s.pagedBills(1000, `{"paging":{"page":"page","size":"size","maxSize":3}}`)
	for _, arguments := range []string{`{"size":-1}`, `{"size":4}`, `{"page":"0"}`, `{"page":"x"}`} {
		s.refused(s.token, "bills", arguments, catalog.ErrArguments)
	}
	if got := s.read("bills", `{"allPages":true}`); !strings.HasSuffix(got, `{"id":60}],"more":true,"next":{"page":"21","size":3}}`) {
		t.Errorf("got %s", got)
	}
	_, err := s.Gate.Call(t.Context(), s.token, gate.Request{Capability: "bills", EveryPage: true})
	s.wantError(err, fault.TooLarge)
}

// BenchmarkReshape compares a read of 200 records that is relabelled with the same read as it comes.
func BenchmarkReshape(b *testing.B) {
	f := gatetest.New(b)
	f.Settings(func(settings *catalog.Settings) { settings.Limits.CallsPerMinute = 0 })
	f.CRM.Answer("/bills", http.StatusOK, `{"total":200,"rows":[`+strings.Repeat(`{"id":1,"name":"远山科技","sum":12.50,"by":{"name":"张伟"}},`, 199)+`{}]}`)
	token, _ := f.Token(f.Member("owner", "1042"), identity.Assistant)
	for code, shape := range map[string]*catalog.Result{"plain": nil,
		"relabelled": {List: "$.rows", Total: "$.total", Fields: []catalog.Column{{Path: "name", Label: "客户"}, {Path: "sum"}, {Path: "by.name"}}}} {
		f.Publish(code, "GET /bills", ``, catalog.Review{Risk: adapter.Read, Result: shape})
		b.Run(code, func(b *testing.B) {
			for b.Loop() {
				if _, err := f.Gate.Call(b.Context(), token, gate.Request{Capability: code}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
