package openapi_test

import (
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/system/openapi"
)

const shapedAPI = v3 + `
x-parts:
  order: &order {type: object, properties: {id: {type: integer}, note: {type: string}, size: {type: integer}, idempotencyKey: {type: string}}}
  orderReply: &orderReply {'200': {headers: {ETag: {}}, content: {application/json: {schema: *order}}}}
  orderBody: &orderBody {content: {application/json: {schema: {type: object, properties: {note: {type: string}, size: {type: integer}}}}}}
  post: &post {type: object, properties: {id: {type: integer, description: 编号}, name: {type: string, description: "名称，必填"}, lockVersion: {type: integer}}}
  postBody: &postBody {content: {application/json: {schema: *post}}}
  id: &id [{name: id, in: query, required: true, schema: {type: integer}}]
paths:
  /orders:
    get:
      parameters: [{name: idempotencyKey, in: query}, {name: page, in: query}, {name: size, in: query}]
      responses: {'200': {content: {application/json: {schema: {type: array, items: *order}}}}}
    post: {requestBody: {content: {application/json: {schema: *order}}}, responses: *orderReply}
  /orders/{orderId}:
    get: {responses: *orderReply}
    put: {parameters: [{name: If-Match, in: header}, {name: Idempotency-Key, in: header}], requestBody: *orderBody}
    delete: {}
  /tags/{tag}:
    get: {responses: {'200': {content: {application/json: {schema: *post}}}}}
    patch: {requestBody: {content: {application/json: {schema: {type: object, properties: {name: {type: string}}}}}}}
  /quotes/{id}:
    get: {responses: *orderReply}
    put: {requestBody: *orderBody}
    patch: {requestBody: *orderBody}
  /Invoices:
    get: {responses: {'200': {content: {application/json: {schema: &invoices {properties: {Invoices: {items: *order}, pagination: {type: object}}}}}}}}
    put: {requestBody: {content: {application/json: {schema: *invoices}}}}
  /orders/{orderId}/close:
    post: {}
  /members/{login}:
    get: {responses: *orderReply}
    put: {requestBody: {content: {application/json: {schema: {type: object, properties: {role: {type: string}}}}}}}
  /labels/{id}:
    get: {responses: *orderReply}
    put: {requestBody: {content: {application/json: {schema: {type: object, properties: {note: {type: string}, size: {type: object}}}}}}}
  /post/get:
    get: {parameters: *id, responses: {'200': {content: {'*/*': {schema: {properties: {code: {type: integer}, data: *post}}}}}}}
  /post/page:
    get:
      parameters: [{name: pageNo, in: query}, {name: pageSize, in: query, schema: {type: integer, maximum: 200}}]
      responses: {'200': {content: {'*/*': {schema: {properties: {code: {}, data: {properties: {total: {type: integer}, list: {items: *post}}}}}}}}}
  /post/create:
    post: {requestBody: *postBody, responses: {'200': {content: {'*/*': {schema: {properties: {code: {}, data: {type: integer}}}}}}}}
  /post/update:
    put: {requestBody: *postBody}
  /post/delete:
    delete: {parameters: *id}
`

func TestSafeguardsAreSuggestedOnlyWhereTheShapeIsPlain(t *testing.T) {
	const order = `"preview":{"read":"GET /orders/{orderId}","arguments":{"orderId":{"from":"input.orderId"}}`
	const post, key = `"preview":{"read":"GET /post/get","arguments":{"id":{"from":"input.id"}},"record":"$.data"`, `{"from":"attempt.key"}`
	want := map[string]string{
		"POST /orders": `{"kind":"create","idempotency":{"argument":"idempotencyKey"},` +
			`"recovery":{"read":"GET /orders","arguments":{"idempotencyKey":` + key + `},"succeeded":{"path":"$[*].idempotencyKey","equals":` + key + `}},` +
			`"undo":{"write":"DELETE /orders/{orderId}","arguments":{"orderId":{"from":"result.id"}}}}`,
		"PUT /orders/{orderId}": `{"kind":"update",` + order + `,"versionHeader":"ETag"},"conditional":{"header":"If-Match"},` +
			`"idempotency":{"header":"Idempotency-Key"},"merge":{"fields":"arguments"},"undo":{}}`,
		"PATCH /quotes/{id}":       `{"kind":"update","preview":{"read":"GET /quotes/{id}","arguments":{"id":{"from":"input.id"}}},"undo":{}}`,
		"PUT /quotes/{id}":         `{"kind":"update","preview":{"read":"GET /quotes/{id}","arguments":{"id":{"from":"input.id"}}}}`,
		"PATCH /tags/{tag}":        `{"kind":"update","preview":{"read":"GET /tags/{tag}","arguments":{"tag":{"from":"input.tag"}}}}`,
		"DELETE /orders/{orderId}": `{"kind":"delete",` + order + `}}`,
		"PUT /labels/{id}":         `{"kind":"update","preview":{"read":"GET /labels/{id}","arguments":{"id":{"from":"input.id"}}}}`,
		"GET /post/page": `{"paging":{"page":"pageNo","size":"pageSize","maxSize":200},"result":{"list":"$.data.list","total":"$.data.total",` +
			`"fields":[{"path":"id","label":"编号"},{"path":"name","label":"名称"},{"path":"lockVersion"}]}}`,
		"POST /post/create": `{"kind":"create","undo":{"write":"DELETE /post/delete","arguments":{"id":{"from":"result.data"}}}}`,
		"PUT /post/update": `{"kind":"update",` + post + `,"version":"$.data.lockVersion"},"conditional":{"argument":"lockVersion"},` +
			`"merge":{"fields":"arguments"},"undo":{}}`,
		"DELETE /post/delete": `{"kind":"delete",` + post + `}}`,
	}
	document := read(t, shapedAPI)
	for _, operation := range document.Operations {
		if wanted, _ := exact.Canonical([]byte(want[operation.Key])); string(operation.Safeguards) != string(wanted) {
			t.Errorf("%s:\ngot  %s\nwant %s", operation.Key, operation.Safeguards, wanted)
		}
	}
	publishSafeguards(t, document)
}

// publishSafeguards checks that no suggestion is a default, and that a reviewer who takes them all can publish them.
func publishSafeguards(t *testing.T, document *openapi.Document) (counts map[string]int) {
	t.Helper()
	f, counts := gatetest.New(t), map[string]int{}
	f.Edit(func(e *catalog.Editor) error {
		_, err := e.Import("crm", document.Offered())
		return err
	})
	snapshot := f.Catalog.Now()
	f.Edit(func(e *catalog.Editor) error {
		for _, c := range snapshot.Capabilities() {
			review := snapshot.Safeguards(c)
			if c.Review.Preview != nil || c.Review.Result != nil || c.Review.Kind.Drafted() {
				t.Errorf("%s has labels that nobody gave", c.Code)
			}
			if review == nil && c.Review.Risk != adapter.Read {
				continue
			} else if review == nil {
				review = &c.Review
			}
			if _, err := e.Review(c.Code, 0, catalog.Published, *review); err != nil {
				return err
			}
			for _, label := range exact.Keys(c.Definition.Safeguards) {
				counts[label]++
			}
		}
		return nil
	})
	return counts
}

func TestCorpusSafeguardsCanBePublished(t *testing.T) {
	for _, row := range strings.Split(strings.TrimSpace(string(corpusFile(t, "expected.tsv"))), "\n")[1:] {
		name, _, _ := strings.Cut(row, "\t")
		t.Run(name, func(t *testing.T) {
			t.Log(publishSafeguards(t, openapi.Read(name, corpusFile(t, name), openapi.Filter{})))
		})
	}
}

func TestReviewedAnOperationThatLeavesItsDocumentReturnsToReview(t *testing.T) {
	f := gatetest.New(t)
	load := func(paths string, filter openapi.Filter) (gone []string) {
		document := openapi.Read("api.yaml", []byte(v3+"paths: {"+paths+"}"), filter)
		f.Edit(func(e *catalog.Editor) error {
			_, err := e.Import("crm", document.Offered())
			gone = e.Retire("crm", document.Has)
			return err
		})
		return gone
	}
	const a, b = "/a: {get: {operationId: a}},", "/b: {get: {operationId: b}},"
	want := func(gone []string, codes string, status catalog.Status, marked bool) {
		t.Helper()
		if c := f.Catalog.Now().Capability("crm_b"); strings.Join(gone, " ") != codes || c.Status != status || c.Gone != marked {
			t.Fatalf("%v are gone, and crm_b is %s, marked %t", gone, c.Status, c.Gone)
		}
	}
	load(a+b, openapi.Filter{})
	f.Review("crm_b", catalog.Published, nil)
	f.Publish("by_hand", "GET /c", ``, catalog.Review{Risk: adapter.Read})
	want(load(a+b, openapi.Filter{PathPrefixes: []string{"/a"}}), "", catalog.Published, false)
	want(load(a, openapi.Filter{}), "crm_b", catalog.Pending, true)
	f.Review("crm_b", catalog.Published, nil) // the reviewer knows better
	want(load(a, openapi.Filter{}), "", catalog.Published, true)
	want(load(a+b, openapi.Filter{}), "", catalog.Published, false)
}
