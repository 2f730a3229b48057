package bundle_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/kingdee"
	"github.com/countersign/countersign/internal/system/ruoyi"
	"github.com/countersign/countersign/internal/system/ruoyi/ruoyitest"
)

func TestAsTheMemberABundleKeepsTheSuggestedLabelsThatItLeavesOut(t *testing.T) {
	s := newScene(t)
	s.Adapters = []adapter.Adapter{kingdee.Adapter{}, ruoyi.Adapter{}}
	s.write("oa.json", string(ruoyitest.Document))
	_, problems := s.startOn(strings.NewReplacer("URL", s.CRM.URL, "READ", "status: published, risk: read", "WRITE", "status: published, risk: write").Replace(`version: 1
connections:
  - {code: erp, adapter: kingdee, baseUrl: "URL", sync: true, auth: {type: password, settings: {acctId: a}}}
  - {code: oa, adapter: ruoyi, baseUrl: "URL", openapi: oa.json, auth: {type: password, settings: {clientId: a}, secrets: {clientSecret: {env: KEY}}}}
capabilities:
  - {code: save, connection: erp, operation: customer_save, WRITE}
  - {code: customers, connection: erp, operation: customer_query, READ, redact: }
  - {code: team, connection: erp, operation: receivable_query, READ, scope: {kind: team}}
  - {code: all, connection: erp, operation: receivable_query, READ, scope: {kind: all}}
  - {code: bare, connection: erp, operation: sales_order_query, READ, suggestions: false}
  - {code: user, connection: oa, operation: PUT /admin-api/system/user/update, risk: write, redact: [mobile]}
  - {code: hidden, connection: oa, operation: GET /admin-api/bpm/oa/leave/get, READ}
  - {code: shown, connection: oa, operation: GET /admin-api/bpm/oa/leave/get, READ, hidden: false}`))
	if !problems.OK() {
		t.Fatal(problems.Err())
	}
	const owner = `"parameter":"salesperson","records":"$.list[*]","ownerField":"salesperson","attribute":"salesperson"}`
	for _, c := range []struct{ code, label, want string }{
		{"customers", "scope", `{"kind":"self",` + owner},
		{"save", "scope", `{"kind":"self","attribute":"salesperson"}`},
		{"save", "preview", `{"read":"customers","arguments":{"id":{"from":"input.id"}},"record":"$.list[*]"}`},
		{"team", "scope", `{"kind":"team",` + owner},
		{"all", "scope", `{"kind":"all"}`},
		{"all", "paging", `{"offset":"startRow","size":"limit","defaultSize":50,"maxSize":2000}`},
		{"bare", "scope", `{"kind":"all"}`},
		{"bare", "paging", ``},
		{"user", "redact", `["password","mobile"]`},
		{"hidden", "hidden", `true`},
		{"shown", "hidden", ``},
	} {
		var labels map[string]json.RawMessage
		_ = json.Unmarshal(exact.Encode(s.Catalog.Now().Capability(c.code).Review), &labels)
		if got := string(labels[c.label]); got != c.want {
			t.Errorf("the %s of %s is %s, want %s", c.label, c.code, got, c.want)
		}
	}
}
