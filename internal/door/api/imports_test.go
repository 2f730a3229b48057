package api

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/openapi"
)

const crmDocument = `openapi: 3.1.0
info: {title: CRM}
servers: [{url: /v1}]
paths:
  /customers: {get: {operationId: list, summary: Customers, tags: [sales]}}
  /refunds: {post: {operationId: refund, tags: [finance]}, trace: {}}
`

func TestImport(t *testing.T) {
	t.Parallel()
	f := gatetest.New(t)
	server := New(Config{Log: f.Log, Members: f.Members, Catalog: f.Catalog, Gate: f.Gate, Logger: f.Logger, PublicURL: &url.URL{}})
	_, token := f.Token(f.Member("admin", "", "admin"), identity.Admin)
	post := func(connection string, in importRequest, status int) (report importReport, text string) {
		t.Helper()
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, Prefix+"/admin/connections/"+connection+"/import", strings.NewReader(string(exact.Encode(in))))
		request.Header.Set("Authorization", "Bearer "+token)
		answer := httptest.NewRecorder()
		if server.ServeHTTP(answer, request); answer.Code != status {
			t.Fatalf("got %d %s, want %d", answer.Code, answer.Body, status)
		}
		_ = json.Unmarshal(answer.Body.Bytes(), &report) // a refusal is read as text
		return report, answer.Body.String()
	}
	f.CRM.Handle("GET /openapi.yaml", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, crmDocument) })

	dry, text := post("crm", importRequest{URL: f.CRM.URL + "/openapi.yaml", DryRun: true}, http.StatusOK)
	if dry.Title != "CRM" || dry.BaseURL != f.CRM.URL+"/v1" || !slices.Equal(dry.Added, []string{"crm_list", "crm_refund"}) || len(dry.Skipped) != 1 ||
		!slices.Equal(dry.Tags, []openapi.Tag{{Name: "sales", Operations: 1}, {Name: "finance", Operations: 1}}) || strings.Contains(text, "null") {
		t.Errorf("a dry run gave %s", text)
	}
	if len(f.Catalog.Now().Capabilities()) > 0 || len(f.Entries(audit.Filter{Action: "connection.import"})) > 0 {
		t.Error("a dry run left something behind")
	}

	if _, text = post("crm", importRequest{Document: crmDocument, Tags: []string{"sales"}}, http.StatusOK); len(f.Catalog.Now().Capabilities()) != 1 ||
		f.Catalog.Now().Capability("crm_list").Status != catalog.Pending {
		t.Errorf("an import by tag gave %s", text)
	}
	f.Review("crm_list", catalog.Published, func(r *catalog.Review) { r.Redact = []string{"phone"} })
	again, text := post("crm", importRequest{Document: strings.Replace(crmDocument, "Customers", "客户", 1)}, http.StatusOK)
	if list := f.Catalog.Now().Capability("crm_list"); !slices.Equal(again.Refreshed, []string{"crm_list"}) || !slices.Equal(again.Added, []string{"crm_refund"}) ||
		list.Title() != "客户" || list.Status != catalog.Published || len(list.Review.Redact) != 1 {
		t.Errorf("new wording gave %s and %+v", text, list)
	}
	if _, text = post("crm", importRequest{Document: strings.Replace(crmDocument, "/v1", "/v2", 1)}, http.StatusOK); f.Catalog.Now().Capability("crm_list").Status != catalog.Pending {
		t.Errorf("a new base path gave %s, and the capability stayed published", text)
	}

	post("erp", importRequest{Document: crmDocument}, http.StatusNotFound)
	for want, in := range map[string]importRequest{
		"either": {Document: crmDocument, URL: f.CRM.URL}, "its url": {}, "404": {URL: f.CRM.URL + "/customers/9"}, "document:2": {Document: "a: 1\nb: c: d"},
	} {
		if _, text := post("crm", in, http.StatusUnprocessableEntity); !strings.Contains(text, want) {
			t.Errorf("%+v gave %s, want %q", in, text, want)
		}
	}
}
