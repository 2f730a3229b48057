package openapi_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/system/openapi"
)

const (
	v2 = "swagger: '2.0'\n"
	v3 = "openapi: 3.0.3\n"
)

func read(t testing.TB, source string) *openapi.Document {
	t.Helper()
	document := openapi.Read("api.yaml", []byte(source), openapi.Filter{})
	checkUsable(t, document)
	return document
}

// only reads a document of one operation.
func only(t testing.TB, source string) (openapi.Operation, fault.Problems) {
	t.Helper()
	document := read(t, source)
	if len(document.Operations) != 1 || len(document.Skipped) > 0 {
		t.Fatalf("%d operations were imported, and these skipped: %v", len(document.Operations), document.Skipped)
	}
	return document.Operations[0], document.Problems
}

// wantWarning checks that some problem holds a text, or, given none, that there is no problem.
func wantWarning(t testing.TB, problems fault.Problems, want string) {
	t.Helper()
	if found := strings.Contains(fmt.Sprint(problems), want); !found || want == "" && len(problems) > 0 {
		t.Errorf("the problems are %v, want %q", problems, want)
	}
}

func codes(document *openapi.Document) map[string]string {
	all := map[string]string{}
	for _, operation := range document.Operations {
		all[operation.Key] = operation.Code
	}
	return all
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const inYAML = v3 + `x-common: &common {summary: "客户😀", tags: [a/b]}
paths:
  /customers:
    get:
      <<: *common
      parameters: [{name: n, in: query, schema: {type: integer, maximum: 99999999999999999999}}]
`
	const inJSON = `{"openapi":"3.0.3",
	"paths":{"\/customers":{"get":{"summary":"\u5ba2户\ud83d\ude00","tags":["a/b"],
	"parameters":[{"name":"n","in":"query","schema":{"type":"integer","maximum":99999999999999999999}}]}}}}`
	want, _ := only(t, inYAML)
	if want.Title != "客户😀" || !strings.Contains(string(want.InputSchema), `"maximum":99999999999999999999`) {
		t.Errorf("got %s with %s", want.Title, want.InputSchema)
	}
	for _, clean := range []string{inYAML, inJSON} {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		for _, source := range []string{clean, "\ufeff" + clean, "\n\n" + clean + "\n\n", strings.ReplaceAll(clean, "\n", "\r\n"), wide} {
			if got, _ := only(t, source); !cmp.Equal(got, want) || !openapi.Recognise([]byte(source)) {
				t.Errorf("%q is not recognised, or differs: %s", source, cmp.Diff(want, got))
			}
		}
	}
}

func TestRecognise(t *testing.T) {
	for source, want := range map[string]bool{
		"swagger: 2.0": true, "info: {}\n'openapi' : \"3.1.0\" # new": true, `{"info":{},"swagger":"2.0"}`: true, "  openapi: 3.0.0-rc2\n": true,
		"version: 1\nconnections:\n  - code: crm\n    openapi: 2027.json\n": false, "---\nname: openapi\n---": false, "": false,
	} {
		if openapi.Recognise([]byte(source)) != want {
			t.Errorf("%q: want %t", source, want)
		}
	}
}

func TestUnreadableDocuments(t *testing.T) {
	for _, test := range []struct {
		source string
		line   int
		want   string
	}{
		{" \n", 1, "empty"},
		{"# nothing\n", 1, "empty"},
		{"<!doctype html>", 1, "web page"},
		{"{\n\"openapi\": \"3.0.0\",\n\"paths\": {]\n}", 3, "not valid JSON"},
		{"{\n\"openapi\": \"3.0.0\",\n\"paths\": {", 3, "not valid JSON"},
		{"{\"openapi\": \"3.0.0\"}\n{}", 2, "more follows"},
		{v3 + "info:\n  title: a: b\n", 3, "not valid YAML"},
		{v3 + "info:\n  title: \xbf\xcd\xbb\xa7\n", 3, "UTF-8"},
		{v3 + "info:\n\ttitle: a\n", 3, `"\ttitle: a"`},
		{"// exported\n{}", 1, "not valid JSON: invalid character '/'"},
		{"name: x\n", 1, "no API description"},
		{"[1]", 1, "no API description"},
		{"a: 1\nswaggerVersion: '1.2'\n", 2, "not Swagger 2.0"},
		{v3 + "paths: [a]\n", 2, "paths must"},
		{`{"a":` + strings.Repeat("[", 100_000), 1, "nested"},
		{"a: " + strings.Repeat("[", 100_000), 1, "not valid YAML"},
		{strings.Repeat(" ", openapi.MaxBytes+1), 0, "32 MiB"},
	} {
		problems := openapi.Read("api.yaml", []byte(test.source), openapi.Filter{}).Problems
		if len(problems) != 1 || problems.OK() || problems[0].Line != test.line || !strings.Contains(problems[0].Message, test.want) {
			t.Errorf("%.60q gave %v, want %q on line %d", test.source, problems, test.want, test.line)
		}
	}
}

func TestOneBadOperationStopsNoOther(t *testing.T) {
	for bad, reason := range map[string]string{
		`/x: {get: nonsense}`:                         "not described",
		`/x: {trace: {}}`:                             "TRACE",
		`/x/**: {get: {}}`:                            "wildcard",
		`"/x/{id": {get: {}}`:                         "braces",
		`"http://other.test/x": {get: {}}`:            "whole address",
		`/x: {get: {parameters: {name: a}}}`:          "not a list",
		`/x: {get: {parameters: [{$ref: "#/gone"}]}}`: "leads nowhere",
		`/x: {get: {parameters: [{$ref: "#/paths/~1x/get/parameters/0"}]}}`:                                                       "circle",
		`/x: {get: {parameters: [{in: query, required: true}]}}`:                                                                  "no name",
		`/x: {put: {requestBody: {$ref: "other.yaml#/body"}}}`:                                                                    "not followed",
		`/x: {put: {requestBody: {content: {application/json: {schema: {$ref: "#/gone"}}}}}}`:                                     "leads nowhere",
		`/x: {put: {requestBody: {content: {application/xml: {schema: {type: object}}}}}}`:                                        "application/xml",
		`/x: {put: {requestBody: {content: {application/octet-stream: {}}}}}`:                                                     "is a file",
		`/x: {put: {parameters: [{name: f, in: formData, type: file, required: true}]}}`:                                          "needs a file",
		`/x: {put: {requestBody: {content: {application/json: {schema: {properties: {file: {type: string, format: binary}}}}}}}}`: "is a file",
	} {
		document := read(t, v3+"paths:\n  "+bad+"\n  /y: {get: {responses: {200: {$ref: '#/gone'}}}}")
		if len(document.Operations) != 1 || len(document.Skipped) != 1 || !strings.Contains(document.Skipped[0].Reason, reason) {
			t.Errorf("%s left %d operations and skipped %v, want %q", bad, len(document.Operations), document.Skipped, reason)
		}
	}
}

func TestCodes(t *testing.T) {
	cases := [][3]string{
		{"/customers", "listCustomers", "list_customers"},
		{"/keys", "Admin_getAPIKeyIDs", "admin_get_api_key_ids"},
		{"/repos", "repos/list-for-org", "repos_list_for_org"},
		{"/users", "pageUsingGET_3", "page"},
		{"/customers/{customerId}", "", "get_customers_by_customer_id"},
		{"/a", "twin", "get_a"},
		{"/b", "twin", "get_b"},
		{"/c", "查询list", "get_c"},
		{"/d", "0f4e6d1c2b3a49587766554433221100", "get_d"},
		{"/e", "2fa", "get_e"},
	}
	want, lines := map[string]string{}, []string{"  /客户: {get: {}}", "  /订单: {get: {}}", "  /f-g: {get: {}}", "  /f_g: {get: {}}", "  /" + strings.Repeat("long/", 60) + ": {get: {}}"}
	for _, test := range cases {
		want["GET "+test[0]], lines = test[2], append(lines, fmt.Sprintf("  %q: {get: {operationId: %q}}", test[0], test[1]))
	}
	source := v3 + "paths:\n" + strings.Join(lines, "\n")
	got := codes(read(t, source))
	for key, code := range want {
		if got[key] != code {
			t.Errorf("%s is %s, want %s", key, got[key], code)
		}
	}
	slices.Reverse(lines)
	if diff := cmp.Diff(got, codes(read(t, v3+"paths:\n"+strings.Join(lines, "\n")))); diff != "" || len(got) != len(lines) {
		t.Errorf("%d operations, and their order changed their codes: %s", len(got), diff)
	}
	if filtered := codes(openapi.Read("", []byte(source), openapi.Filter{PathPrefixes: []string{"/a"}})); !cmp.Equal(filtered, map[string]string{"GET /a": "get_a"}) {
		t.Errorf("a filter gave %v", filtered)
	}
}

func TestFilters(t *testing.T) {
	source := []byte(v2 + "basePath: /api\npaths: {/crm/a: {get: {tags: [客户, Sales]}}, /crm/b: {get: {}}, /erp/c: {get: {tags: [Sales]}, trace: {}}}")
	for want, filters := range map[string][]openapi.Filter{
		"/crm/a /erp/c": {{Tags: []string{"sales"}}},
		"/crm/a /crm/b": {{PathPrefixes: []string{"/crm"}}, {PathPrefixes: []string{"crm/"}}, {PathPrefixes: []string{"/api/crm"}}},
		"/crm/a":        {{Tags: []string{"客户"}}, {Tags: []string{"Sales"}, PathPrefixes: []string{"/crm"}}},
		"":              {{Tags: []string{"none"}}},
	} {
		for _, filter := range filters {
			document, paths := openapi.Read("", source, filter), []string{}
			for _, operation := range document.Operations {
				paths = append(paths, operation.Path)
			}
			if strings.Join(paths, " ") != want || len(document.Skipped) > 0 || (len(document.Problems) > 0) != (want == "") ||
				!slices.Equal(document.Tags, []openapi.Tag{{Name: "客户", Operations: 1}, {Name: "Sales", Operations: 2}}) {
				t.Errorf("%v gave %v, %v, %v and %v", filter, paths, document.Skipped, document.Problems, document.Tags)
			}
		}
	}
}

func TestServers(t *testing.T) {
	for _, test := range []struct{ head, baseURL, sent string }{
		{v2 + "host: crm.test\nbasePath: /api/v1/\nschemes: [http, https]", "https://crm.test/api/v1", "/api/v1/x"},
		{v2 + "host: crm.test:81\nbasePath: /", "http://crm.test:81", "/x"},
		{v2 + "basePath: api", "/api", "/api/x"},
		{v3, "", "/x"},
		{v3 + "servers: [{url: 'https://a:b@crm.test/v2/'}, {url: /v1}]", "https://crm.test/v2", "/v2/x"},
		{v3 + "servers: [{url: //crm.test/v2}]", "http://crm.test/v2", "/v2/x"},
		{v3 + "servers: [{url: /api}]", "/api", "/api/x"},
		{v3 + "servers: [{url: api/v1}]", "/api/v1", "/api/v1/x"},
		{v3 + "servers: [{url: BASE_URL}]", "", "/x"},
		{v3 + "servers: [{url: '{{baseUrl}}/v1'}]", "/v1", "/v1/x"},
		{v3 + "servers: [{url: 'https://{tenant}.crm.test/{v}', variables: {v: {default: v3}}}]", "/v3", "/v3/x"},
		{v3 + "servers: [{url: 'https://crm.test/{unknown}'}]", "https://crm.test", "/x"},
	} {
		document := read(t, test.head+"\npaths: {/x: {get: {}}}")
		if sent := send(t, document.Operations[0], "", `{}`).URI; document.BaseURL != test.baseURL || sent != test.sent {
			t.Errorf("%s gave %q and sent %s", test.head, document.BaseURL, sent)
		}
	}
	operation, _ := only(t, v3+"servers: [{url: /api}]\npaths: {/x: {get: {servers: [{url: /api/beta}]}}}")
	for _, address := range []string{"", "/api"} {
		if sent := send(t, operation, address, `{}`).URI; sent != "/api/beta/x" {
			t.Errorf("an operation's own server, from host%s, gave %s", address, sent)
		}
	}
}
