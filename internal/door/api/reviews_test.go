package api

import (
	"maps"
	"slices"
	"testing"

	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
)

func TestListCapabilitiesCountsBesideEachFilter(t *testing.T) {
	t.Parallel()
	f := gatetest.New(t)
	server := &Server{Log: f.Log, Catalog: f.Catalog}
	x := exchange{Caller: f.Member("admin", "", "admin")}
	_, err := server.importOperations(t.Context(), x, &withCode[importRequest]{Code: "crm", Body: importRequest{Document: `
openapi: 3.1.0
paths:
  /a: {get: {operationId: a, tags: [sales]}}
  /b: {get: {operationId: b, tags: [sales]}}
  /c: {get: {operationId: c, tags: [sales]}}
  /d: {get: {operationId: d, tags: [finance]}}
  /e: {get: {operationId: e, tags: [sales]}}
`}})
	if err != nil {
		t.Fatal(err)
	}
	f.Review("crm_a", catalog.Published, func(*catalog.Review) {})

	for skip, want := range [][]string{{"crm_b", "crm_c"}, {"crm_c", "crm_e"}, {"crm_e"}, nil, nil} {
		query := capabilityQuery{Limit: 2, Status: catalog.Pending, Tag: "sales", Skip: skip}
		list, err := server.listCapabilities(t.Context(), x, &query)
		var codes []string
		for _, item := range list.Items {
			codes = append(codes, item.Code)
		}
		if err != nil || !slices.Equal(codes, want) || list.Total != 3 ||
			!maps.Equal(list.Statuses, map[catalog.Status]int{catalog.Pending: 3, catalog.Published: 1}) ||
			!maps.Equal(list.Tags, map[string]int{"sales": 3, "finance": 1}) {
			t.Errorf("skipping %d gave %v of %d, statuses %v, tags %v, error %v", skip, codes, list.Total, list.Statuses, list.Tags, err)
		}
	}
}
