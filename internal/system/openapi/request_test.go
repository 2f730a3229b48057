package openapi_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/adapter/adaptertest"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/system/openapi"
	"github.com/countersign/countersign/internal/system/rest"
)

// send calls an operation on a connection whose address ends in path, and returns what arrived.
func send(t *testing.T, operation openapi.Operation, path, arguments string) gatetest.Request {
	t.Helper()
	crm := gatetest.NewCRM(t)
	crm.Answer("/", http.StatusOK, "{}")
	client := adaptertest.Open(t, rest.Adapter{}, adapter.Endpoint{BaseURL: crm.URL + path})
	defer client.Close()
	call, err := client.Prepare(operation.Template)
	if err != nil {
		t.Fatal(err)
	}
	decoded, _ := exact.Decode([]byte(arguments))
	if _, err := call.Do(t.Context(), adapter.Request{Arguments: decoded.(map[string]any)}); err != nil {
		t.Fatal(err)
	}
	return crm.Requests()[0]
}

func jsonBody(schema string) string {
	return "requestBody: {content: {application/json: {schema: " + schema + "}}}"
}

func TestRequestsFollowTheDocument(t *testing.T) {
	const strs = "type: array, items: {type: string}"
	for _, test := range []struct{ name, source, names, arguments, want string }{
		{"a parameter given as a reference", v3 + `paths: {"/x/{id}": {parameters: [{$ref: "#/components/parameters/id"}], get: {parameters: [{$ref: "#/components/parameters/a~1b"}]}}}
components: {parameters: {id: {name: id, in: path}, a/b: {$ref: "#/components/parameters/q"}, q: {name: q, in: query}}}`,
			"id q", `{"id":9007199254740993,"q":"甲"}`, "/x/9007199254740993?q=%E7%94%B2"},
		{"a body field reached through allOf", v3 + `paths: {/x: {post: {` + jsonBody(`{allOf: [{$ref: "#/base"}, {properties: {note: {}}}]}`) + `}}}
base: {allOf: [{properties: {name: {}}}]}`, "name note", `{"name":"a","note":"b"}`, `/x application/json {"name":"a","note":"b"}`},
		{"one name in every place", v3 + `paths: {"/x/{id}": {put: {parameters: [{name: id, in: query}, {name: path_id, in: query}], ` + jsonBody(`{properties: {id: {}}}`) + `}}}`,
			"path_id query_id query_path_id body_id", `{"path_id":1,"query_id":2,"query_path_id":3,"body_id":4}`, `/x/1?id=2&path_id=3 application/json {"id":4}`},
		{"a body that is a list", v3 + `paths: {/x: {post: {parameters: [{name: body, in: query}], ` + jsonBody(`{`+strs+`}`) + `}}}`,
			"query_body body", `{"query_body":1,"body":["a"]}`, `/x?body=1 application/json ["a"]`},
		{"a free-form body", v3 + `paths: {"/x/{id}": {delete: {` + jsonBody(`{type: object}`) + `}}}`, "id", `{"id":1,"any":2}`, `/x/1 application/json {"any":2}`},
		{"a JSON Patch", v3 + `paths: {/x: {patch: {requestBody: {content: {application/json: &m {schema: {type: array}}, application/json-patch+json: *m}}}}}`,
			"body", `{"body":[]}`, `/x application/json-patch+json []`},
		{"one record or many", v3 + `paths: {/x: {post: {` + jsonBody(`{oneOf: [{properties: {a: {}}}, {`+strs+`}]}`) + `}}}`, "a", `{"a":1}`, `/x application/json {"a":1}`},
		{"styles", v3 + `paths: {"/x/{m}": {get: {parameters: [{name: m, in: path, style: matrix}, {name: a, in: query, schema: {` + strs + `}},
  {name: b, in: query, explode: false, schema: {` + strs + `}}, {name: c, in: query, style: pipeDelimited, schema: {` + strs + `}},
  {name: d, in: query, style: deepObject, explode: true}, {name: e, in: query, content: {application/json: {schema: {type: object}}}}]}}}`,
			"m a b c d e", `{"m":0,"a":[1,2],"b":[1,2],"c":[1,2],"d":{"k":1},"e":{}}`, "/x/;m=0?a=1&a=2&b=1,2&c=1%7C2&d%5Bk%5D=1&e=%7B%7D"},
		{"collection formats", v2 + `paths: {/x: {get: {parameters: [{name: a, in: query, ` + strs + `}, {name: b, in: query, collectionFormat: multi, ` + strs + `},
  {name: c, in: query, collectionFormat: ssv, ` + strs + `}, {name: d, in: query, collectionFormat: tsv, ` + strs + `}]}}}`,
			"a b c d", `{"a":[1,2],"b":[1,2],"c":[1,2],"d":[1,2]}`, "/x?a=1,2&b=1&b=2&c=1%202&d=1%092"},
		{"form data", v2 + `consumes: [application/json]
paths: {/x: {post: {parameters: [{name: a, in: formData, type: string}, {name: b, in: formData, ` + strs + `}]}}}`,
			"a b", `{"a":"x y","b":[1,2]}`, "/x " + rest.Form + " a=x%20y&b=1,2"},
		{"a form's encoding", v3 + `paths: {/x: {post: {requestBody: {content: {` + rest.Form + `: {schema: {properties: {m: {type: object}}}, encoding: {m: {style: deepObject}}}}}}}}`,
			"m", `{"m":{"k":1}}`, "/x " + rest.Form + " m%5Bk%5D=1"},
		{"multipart without its optional file", v3 + `paths: {/x: {post: {requestBody: {content: {multipart/form-data: {schema: {properties: {a: {}, f: {type: string, format: binary}}}}}}}}}`,
			"a", `{"a":"1"}`, "/x multipart/form-data; boundary=B --B\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n1\r\n--B--"},
		{"JSON among others", v2 + `paths: {/x: {put: {consumes: [application/xml, application/json-patch+json, "application/json;charset=GBK"],
  parameters: [{name: dto, in: body, schema: {properties: {a: {}}}}]}}}`, "a", `{}`, "/x application/json {}"},
		{"a vendor's type", v3 + `paths: {/x: {patch: {requestBody: {content: {application/merge-patch+json: {schema: {properties: {a: {}}}}}}}}}`,
			"a", `{"a":null}`, `/x application/merge-patch+json {"a":null}`},
		{"any type", v3 + `paths: {/x: {put: {requestBody: {content: {"*/*": {schema: {type: integer}}}}}}}`, "body", `{"body":7}`, "/x application/json 7"},
		{"a stream of JSON", v3 + `paths: {/x: {put: {` + jsonBody(`{type: string, format: binary}`) + `}}}`, "", `{"a":1}`, `/x application/json {"a":1}`},
		{"plain text", v3 + `paths: {/x: {put: {requestBody: {content: {text/plain: {}}}}}}`, "body", `{"body":"# a"}`, "/x text/plain # a"},
		{"several body parameters", v2 + `paths: {/x: {put: {parameters: [{name: a, in: body, schema: {}}, {name: b, in: body, schema: {}}]}}}`,
			"a b", `{"a":1,"b":2}`, `/x application/json {"a":1,"b":2}`},
		{"a router's syntax", v3 + `paths: {"x/:a/{b:[0-9]{1,3}}/{*c}{?q}": {get: {parameters: [{name: q, in: query}, {name: stray, in: path}]}}}`,
			"a b c q", `{"a":1,"b":2,"c":"d/e","q":3}`, "/x/1/2/d%2Fe?q=3"},
		{"a query in the path", v3 + `paths: {"/x?do=list&token=sample#2": {get: {parameters: [{name: do, in: query}]}}}`, "", `{}`, "/x?do=list"},
	} {
		t.Run(test.name, func(t *testing.T) {
			operation, _ := only(t, test.source)
			if names := strings.Join(exact.Keys(operation.InputSchema, "properties"), " "); names != test.names {
				t.Errorf("the arguments are %q, want %q", names, test.names)
			}
			sent := send(t, operation, "", test.arguments)
			got := strings.TrimSpace(sent.URI + " " + sent.Header.Get("Content-Type") + " " + sent.Body)
			if _, boundary, found := strings.Cut(sent.Header.Get("Content-Type"), "boundary="); found {
				got = strings.ReplaceAll(got, boundary, "B")
			}
			if got != test.want {
				t.Errorf("sent %q, want %q", got, test.want)
			}
		})
	}
}

func TestNoArgumentBecomesAHeader(t *testing.T) {
	operation, problems := only(t, v3+`paths: {/x: {get: {parameters: [
  {name: Authorization, in: header, required: true, schema: {default: Bearer sample}},
  {name: tenant-id, in: header, required: true, schema: {default: sample}},
  {name: X-HTTP-Method-Override, in: header, required: true, schema: {default: sample}},
  {name: X-Trace, in: header, schema: {default: sample}},
  {name: sid, in: cookie, required: true, schema: {default: sample}},
  {name: X-Region, in: header, required: true, example: sample},
  {name: X-Api-Version, in: header, required: true, schema: {type: integer, default: 2}},
  {name: X-Format, in: header, required: true, schema: {enum: [full]}},
  {name: access_token, in: query, example: sample, schema: {type: string, default: sample}}]}}}`)
	if all := string(operation.Template) + string(operation.InputSchema); strings.Contains(all, "sample") || len(exact.Keys(operation.InputSchema, "properties")) != 1 {
		t.Errorf("a sample value was kept, or a header offered: %s", all)
	}
	if header := send(t, operation, "", `{}`).Header; header.Get("X-Api-Version") != "2" || header.Get("X-Format") != "full" {
		t.Errorf("sent %v", header)
	}
	for _, name := range []string{"Authorization", "tenant-id", "sid", "X-Region"} {
		wantWarning(t, problems, name+" is required")
	}
}

func TestTextReplies(t *testing.T) {
	for source, want := range map[string]bool{
		v3 + `paths: {/x: {put: {responses: {200: {content: {text/plain: {}}}}}}}`:                       true,
		v3 + `paths: {/x: {put: {responses: {200: {content: {"*/*": {schema: {type: string}}}}}}}}`:      true,
		v2 + `paths: {/x: {put: {produces: [text/plain], responses: {200: {description: ok}}}}}`:         true,
		v3 + `paths: {/x: {put: {responses: {200: {content: {text/plain: {}, application/json: {}}}}}}}`: false,
		v3 + `paths: {/x: {put: {responses: {204: {}, 400: {content: {text/plain: {}}}}}}}`:              false,
	} {
		if operation, _ := only(t, source); strings.Contains(string(operation.Template), `"textReply":true`) != want {
			t.Errorf("%s gave %s", source, operation.Template)
		}
	}
}

func TestImportedOperationsThroughTheGate(t *testing.T) {
	const record = `{required: [owner], properties: {owner: {type: integer}, text: {type: string}}}`
	document := read(t, v3+`paths:
  "/notes/{owner}":
    put: {operationId: one, parameters: [{name: owner, in: query}], `+jsonBody(record)+`}
    post: {operationId: many, `+jsonBody(`{type: array, items: `+record+`}`)+`}
    delete: {operationId: either, `+jsonBody(`{anyOf: [{required: [a], properties: {a: {}}}, {required: [b], properties: {b: {}}}]}`)+`}
    patch: {operationId: free, `+jsonBody(`{type: object}`)+`}
    get: {operationId: list, parameters: [{name: page, in: query, schema: {properties: {size: {}}}}, {name: q, in: query}]}`)
	f := gatetest.New(t)
	f.CRM.Answer("/notes/", http.StatusOK, "{}")
	f.Edit(func(e *catalog.Editor) error {
		_, err := e.Import("crm", document.Offered())
		return err
	})
	member := f.Member("sales", "1042")
	call := func(code, arguments string) (gate.Answer, error) {
		f.Review(code, catalog.Published, func(r *catalog.Review) { r.Scope = catalog.Scope{Kind: catalog.ScopeSelf, Parameter: "owner"} })
		return f.Gate.Call(t.Context(), member, gate.Request{Capability: code, Arguments: json.RawMessage(arguments)})
	}
	for _, arguments := range []string{`{"sudo":"root"}`, `{"page":{"sudo":"root"}}`, `{"q":{"sudo":"root"}}`} {
		if _, err := call("crm_list", arguments); err == nil || len(f.CRM.Requests()) > 0 {
			t.Fatalf("%s added a parameter that nobody reviewed: %v", arguments, f.CRM.Requests())
		}
	}
	if _, err := call("crm_either", `{}`); err == nil || !strings.Contains(err.Error(), "one of the alternatives: missing property 'a', or missing property 'b'") {
		t.Errorf("an input that meets no alternative gave %v", err)
	}
	for i, test := range [][3]string{
		{"crm_one", `{"path_owner":"2077","query_owner":"2077","body_owner":2077,"text":"a"}`, `/notes/1042?owner=1042 {"owner":1042,"text":"a"}`},
		{"crm_many", `{"owner":"2077","body":[{"owner":2077},{"text":"b"}]}`, `/notes/1042 [{"owner":1042},{"owner":1042,"text":"b"}]`},
		{"crm_free", `{"Owner":2077,"any":1}`, `/notes/1042 {"any":1}`},
		{"crm_either", `{"b":1}`, `/notes/1042 {"b":1}`},
	} {
		answer, err := call(test[0], test[1])
		if err != nil {
			t.Fatal(err)
		}
		item := answer.Proposal.Items[0]
		if _, err := f.Gate.Apply(t.Context(), member, answer.Proposal.ID, []gate.Decision{{ID: item.ID, Revision: item.Revision}}); err != nil {
			t.Fatal(err)
		}
		if sent := f.CRM.Writes()[i]; sent.URI+" "+sent.Body != test[2] {
			t.Errorf("%s sent %s %s, want %s", test[0], sent.URI, sent.Body, test[2])
		}
	}
}
