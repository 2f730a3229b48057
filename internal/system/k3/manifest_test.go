package k3_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/system/k3"
)

const library = `{
  "protocol": "k3/0.4", "id": "library", "version": "1", "level": 3, "modules": [1],
  "web": {"url": "https://Library.example:443/"}, "opsApi": "https://library.example/k3/apps/library",
  "nav": [{"label": "Loans", "route": "/loans"}],
  "entities": [
    {"type": "loan", "title": "借阅 Loan", "route": "/loans/{id}", "listRoute": "/loans",
     "filterable": {"state": ["eq", "in"], "due": ["between"], "pin": ["eq"]}, "context": {"redact": ["address"]}},
    {"type": "reader", "route": "/readers/{id}", "listRoute": "/readers", "filterable": {"name": ["contains"]}, "context": {"redact": ["phone"]}}],
  "ops": {
    "loan.renew": {"entity": "loan", "kind": "update", "inputOrder": ["state"], "input": {"type": "object", "properties": {
      "reader": {"type": "string", "x-ref": "reader"}, "pin": {"type": "string", "x-sensitive": true},
      "state": {"title": "状态", "enum": ["out", "back"], "x-enumLabels": ["借出", "已还"]}}}},
    "burn": {"entity": "loan", "kind": "delete", "agentDraftable": false},
    "recall": {"entity": "loan", "kind": "update", "interaction": "action", "input": {"type": "object", "properties": {"why": {}, "who": {}}},
      "intervention": {"confirm": "Sure?", "choose": ["who"], "input": ["why"], "verify": true}},
    "refundFine": {"entity": "loan", "kind": "update", "risk": "low"},
    "finish": {"entity": "loan", "kind": "update", "risk": "low", "title": "审批通过"}}
}`

func TestAManifestBecomesOperations(t *testing.T) {
	manifest, problems := k3.ReadManifest("m.json", []byte(library))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	offered := map[string]adapter.Operation{}
	for _, operation := range k3.Operations(manifest, false) {
		offered[operation.Code] = operation
	}
	for code, want := range map[string][]string{
		"list_loan": {`read 借阅列表 Loan list`, `"redact":["address","phone","pin"]`,
			`{"read":"/loans","filters":{"due_between":"due[between]","state":"state","state_in":"state[in]"}}`, `"items":{"enum":["out","back"]`},
		"get_reader": {`read reader details`, `{"redact":["address","phone"]}`, `k3://library/reader/ID`},
		"loan_renew": {`write`, `"kind":"update","impact":"low","redact":["address","phone","pin"]`, `{"op":"loan.renew","api":"/k3/apps/library","entity":"loan"}`,
			`"reader":{"read":"library_get_reader","search":"library_list_reader","query":"name_contains"}`, `"properties":{"state":`, `out = 借出`},
		"burn":       {`"kind":"delete","impact":"high"`, `"hidden":true`},
		"recall":     {`"impact":"critical"`, `"confirm":"Sure?","choose":["who"],"ask":["why"],"card":true,"noRules":true`},
		"refundFine": {"funds"},
		"finish":     {"approval"},
	} {
		o := offered[code]
		got := fmt.Sprintf("%s %s %s %s %s %s", o.Risk, o.Title, o.Description, o.Labels, o.Template, o.InputSchema)
		for _, part := range want {
			if !strings.Contains(got, part) {
				t.Errorf("%s lacks %s: %s", code, part, got)
			}
		}
	}
}

func TestOpsGoWhereTheManifestOrTheAdministratorSays(t *testing.T) {
	for _, c := range []struct {
		pages, api string
		relocated  bool
		want       string
	}{
		{"https://library.example", "https://api.example/k3", false, "https://api.example/k3"},
		{"https://library.example", "https://api.example/k3", true, "/k3"},
		{"https://library.example", "http://127.0.0.1:1/k3", false, "/k3"},
		{"http://library.localhost:2", "http://127.0.0.1:1/k3", false, "http://127.0.0.1:1/k3"},
	} {
		manifest, _ := k3.ReadManifest("m.json", []byte(library))
		manifest.Web.URL, manifest.OpsAPI = c.pages, c.api
		var template struct{ API string }
		if _ = json.Unmarshal(k3.Operations(manifest, c.relocated)[4].Template, &template); template.API != c.want {
			t.Errorf("%+v: got %s", c, template.API)
		}
	}
}

func TestAllFaultsAreReportedAtOnceWithTheirPaths(t *testing.T) {
	_, problems := k3.ReadManifest("m.json", []byte(`{
"protocol": "k3/0.3", "id": "draft", "level": "3",
"web": {"url": "http://crm.example", "capabilities": ["write"]},
"nav": [{"label": "A", "route": "//evil.example", "permissions": ["none"]}, 7],
"permissions": [{"id": "a", "label": "A"}, {"id": "a", "label": "B", "scoped": "yes"}],
"entities": [{"type": "do", "route": "/a", "filterable": {"limit": ["eq"], "b": ["like"]},
  "context": {"expose": ["phone"], "redact": ["phone"], "redacts": ["x"]}}],
"ops": {"drop": {"entity": "none", "kind": "delete", "review": "/a/{b}", "intervention": {"input": ["why"]},
  "input": {"type": "object", "properties": {"list": {"items": {"x-ref": "none", "x-format": "money", "enum": [1], "x-enumLabels": []}}}}}}
}`))
	var got []string
	for _, problem := range problems {
		path, _, _ := strings.Cut(problem.Message, ": ")
		got = append(got, fmt.Sprint(problem.Line, " ", problem.Severity, " ", path))
	}
	const items = "9 error ops.drop.input.properties.list.items."
	want := []string{"1 error version", "1 error opsApi", "2 error level", "2 error protocol", "2 error id", "3 error web.url", "3 error web.capabilities[0]",
		"4 error nav[1]", "4 error nav[0].route", "4 error nav[0].permissions[0]", "5 error permissions[1].scoped", "5 error permissions[1].id",
		"6 error entities[0].type", "6 error entities[0].route", "6 error entities[0].filterable.b[0]", "6 error entities[0].filterable.limit[0]",
		"7 warning entities[0].context.redacts", "7 error entities[0].context.redact[0]",
		"8 error ops.drop.entity", "8 error ops.drop.risk", "8 error ops.drop.intervention.input[0]", "8 error ops.drop.review",
		items + "x-enumLabels", items + "x-ref", items + "x-format"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s\n%v", diff, problems)
	}
}

func TestWhatIsNoManifestNamesItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "one JSON object",
		"<!doctype html>":            "web page",
		"{\n\"id\": 1,\n}":           "m.json:2: error: the manifest is not valid JSON",
		`{"id": "a", "id": "b"}`:     "duplicate",
		"{\"name\": \"\xd5\xc5\"}":   "UTF-8",
		strings.Repeat(`{"a":`, 300): "nested",
	} {
		if manifest, problems := k3.ReadManifest("m.json", []byte(text)); manifest != nil || !strings.Contains(fmt.Sprint(problems), want) {
			t.Errorf("%.20q: got %v, want %q", text, problems, want)
		}
	}
}

func TestPageOrigin(t *testing.T) {
	for address, want := range map[string]string{
		"https://CRM.example:443/": "https://crm.example", "http://crm.localhost:81": "http://crm.localhost:81", "http://127.0.0.1": "http://127.0.0.1",
		"http://crm.example": "", "https://crm.example/app": "", "https://a;script-src": "", "https://*.example": "", "https://u@crm.example": "",
	} {
		if got := k3.PageOrigin(address); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}
