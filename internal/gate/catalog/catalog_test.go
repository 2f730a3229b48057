package catalog_test

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
)

func importList(t *testing.T, f *gatetest.Fixture, title, properties string, want catalog.Imported) *catalog.Capability {
	t.Helper()
	f.Edit(func(e *catalog.Editor) error {
		got, err := e.Import("crm", []adapter.Operation{{Key: "GET /customers", Code: "list", Title: title, Risk: adapter.Write,
			Template:    json.RawMessage(`{"method":"GET","path":"/customers"}`),
			InputSchema: json.RawMessage(`{"type":"object","properties":{` + properties + `}}`)}})
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		return err
	})
	f.Restart()
	return f.Catalog.Now().Capability("crm_list")
}

func TestReviewedImportingAgainKeepsLabelsAndReturnsChangesToReview(t *testing.T) {
	t.Parallel()
	f, list := gatetest.New(t), []string{"crm_list"}
	c := importList(t, f, "List", `"title":{"type":"string"}`, catalog.Imported{Added: list})
	if c.Status != catalog.Pending || c.Review.Kind != catalog.Action || c.Review.Impact != catalog.High {
		t.Fatalf("an import arrives as %s %+v", c.Status, c.Review)
	}
	f.Review("crm_list", catalog.Published, func(r *catalog.Review) { r.Risk, r.Redact = adapter.Read, []string{"phone"} })
	importList(t, f, "List", `"title":{"type":"string"}`, catalog.Imported{Unchanged: 1})

	c = importList(t, f, "Customers", `"title":{"description":"A title.","type":"string"}`, catalog.Imported{Refreshed: list})
	if c.Status != catalog.Published || c.Title() != "Customers" {
		t.Fatalf("new wording gives %s %q", c.Status, c.Title())
	}
	c = importList(t, f, "Customers", ``, catalog.Imported{Changed: list})
	if c.Status != catalog.Pending || c.Review.Risk != adapter.Read || len(c.Review.Redact) != 1 || !strings.Contains(string(c.Approved.InputSchema), "title") {
		t.Fatalf("a new schema gives %s %+v, approved %s", c.Status, c.Review, c.Approved.InputSchema)
	}
	err := f.TryEdit(func(e *catalog.Editor) error {
		_, err := e.Review("crm_list", c.Version-1, catalog.Published, c.Review)
		return err
	})
	if !errors.Is(err, fault.Conflict) {
		t.Fatalf("publishing a version that the reviewer has not seen gave %v", err)
	}
}

func TestLabelsThatWouldNotProtectAreRefused(t *testing.T) {
	t.Parallel()
	f := gatetest.New(t)
	f.PublishCRM()
	f.Publish("crm_anyone", "GET /customers/{id}", `"id":{}`, catalog.Review{Risk: adapter.Read})
	f.Define("crm_x", "PATCH /customers/{id}", `"id":{}`)
	self := catalog.Scope{Kind: catalog.ScopeSelf}
	previewed := func(read, name, from string) catalog.Review {
		return catalog.Review{Risk: adapter.Write, Scope: self, Preview: &catalog.Preview{Read: read, Arguments: map[string]catalog.Binding{name: {From: from}}}}
	}
	for want, review := range map[string]catalog.Review{
		"is not read, write":                {},
		"a scoped read needs":               {Risk: adapter.Read, Scope: self},
		"a scoped write needs":              {Risk: adapter.Write, Scope: self},
		"did you mean self":                 {Risk: adapter.Read, Scope: catalog.Scope{Kind: catalog.ScopeAll, Parameter: "id"}},
		"go together":                       {Risk: adapter.Read, Scope: catalog.Scope{Kind: catalog.ScopeSelf, Records: "$"}},
		"not one of the operation's":        {Risk: adapter.Read, Scope: catalog.Scope{Parameter: "onwer"}},
		"no filters":                        {Risk: adapter.Read, Redact: []string{"$.a[?@.b]"}},
		"link":                              {Risk: adapter.Funds, Link: "javascript:alert(1)"},
		"crm_anyone is not scoped":          previewed("crm_anyone", "id", "input.id"),
		`"crm_refund" is not a published r`: previewed("crm_refund", "id", "input.id"),
		`has no argument "key"`:             previewed("crm_get_customer", "key", "input.id"),
		`"input.key" is not`:                previewed("crm_get_customer", "id", "input.key"),
	} {
		err := f.TryEdit(func(e *catalog.Editor) error {
			_, err := e.Review("crm_x", 0, catalog.Published, review)
			return err
		})
		if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if status := f.Catalog.Now().Capability("crm_x").Status; status != catalog.Pending {
		t.Fatalf("a refused review left it %s", status)
	}
}

func TestASharedCredentialDoesNotFollowAConnectionToAnotherHost(t *testing.T) {
	t.Parallel()
	f, bearer := gatetest.New(t), adapter.Auth{Type: "bearer"}
	f.Connect(catalog.ConnectionSpec{Auth: bearer}, &adapter.Credential{Secret: "shared"})
	f.Connect(catalog.ConnectionSpec{Auth: bearer, BaseURL: f.CRM.URL + "/v2"}, nil)
	err := f.TryEdit(func(e *catalog.Editor) error {
		_, err := e.PutConnection("crm", catalog.ConnectionSpec{Adapter: "http", Auth: bearer, BaseURL: gatetest.NewCRM(t).URL}, nil)
		return err
	})
	if err == nil || !strings.Contains(err.Error(), "entered again") || !f.Catalog.Now().Connection("crm").HasCredential {
		t.Fatalf("got %v", err)
	}
}

func TestASchemaCannotReadLocalFiles(t *testing.T) {
	path := t.TempDir() + "/schema.json"
	if err := os.WriteFile(path, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if catalog.CheckSchema(json.RawMessage(`{"type":"object","properties":{"a":{"$ref":"file://`+path+`"}}}`)) == nil {
		t.Fatal("it compiled")
	}
}
