// Package gatetest builds a real gate, on a real database, in front of a small CRM.
// Nothing is published and nobody exists until a test says so.
package gatetest

import (
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db/dbtest"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/secret"
	"github.com/countersign/countersign/internal/system/rest"
)

// Fixture is a gate and its parts, with the connection "crm".
type Fixture struct {
	gate.Config
	Gate *gate.Gate
	CRM  *CRM
	// Adapters join the http adapter at the next restart.
	Adapters []adapter.Adapter

	t testing.TB
}

// New returns a fixture that lasts until the test ends.
func New(t testing.TB) *Fixture {
	t.Helper()
	f := &Fixture{t: t, CRM: NewCRM(t), DB: dbtest.Open(t), PublicURL: "http://countersign.test",
		Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}
	f.Keys = must(secret.Parse(secret.Generate()))(t)
	f.Log = must(audit.Open(t.Context(), f.DB, f.Keys))(t)
	t.Cleanup(f.Log.Close)
	f.Restart()
	f.Connect(catalog.ConnectionSpec{}, nil)
	return f
}

// Restart builds the members, the catalog and the gate again from the database.
func (f *Fixture) Restart() {
	f.t.Helper()
	f.Members = must(identity.Open(f.t.Context(), f.DB, f.Log, f.Keys))(f.t)
	f.Catalog = must(catalog.Open(f.t.Context(), f.DB, f.Keys, append(slices.Clip(f.Adapters), rest.Adapter{})...))(f.t)
	f.t.Cleanup(f.Catalog.Close)
	f.Gate = gate.New(f.Config)
	if err := f.Gate.Recover(f.t.Context()); err != nil {
		f.t.Fatal(err)
	}
}

// Configure runs a change of configuration, which must succeed.
func (f *Fixture) Configure(fn func(*audit.Tx) error) {
	f.t.Helper()
	if err := f.Log.Configure(f.t.Context(), audit.Bundle, fn); err != nil {
		f.t.Fatal(err)
	}
}

// TryEdit edits the catalog.
func (f *Fixture) TryEdit(fn func(*catalog.Editor) error) error {
	return f.Log.Configure(f.t.Context(), audit.Bundle, func(tx *audit.Tx) error { return f.Catalog.Edit(f.t.Context(), tx, fn) })
}

// Edit is an edit that must succeed.
func (f *Fixture) Edit(fn func(*catalog.Editor) error) {
	f.t.Helper()
	if err := f.TryEdit(fn); err != nil {
		f.t.Fatal(err)
	}
}

// Connect replaces the connection "crm". The adapter and the address default to the CRM's.
func (f *Fixture) Connect(spec catalog.ConnectionSpec, credential *adapter.Credential) {
	f.t.Helper()
	if spec.Adapter = "http"; spec.BaseURL == "" {
		spec.BaseURL = f.CRM.URL
	}
	f.Edit(func(e *catalog.Editor) error {
		_, err := e.PutConnection("crm", spec, credential)
		return err
	})
}

// Settings changes the organisation's settings.
func (f *Fixture) Settings(change func(*catalog.Settings)) {
	f.t.Helper()
	f.Edit(func(e *catalog.Editor) error {
		settings := e.Settings()
		change(&settings)
		return e.SetSettings(settings)
	})
}

// Member adds a member, who is crmID on the CRM, and returns them signed in with a browser.
func (f *Fixture) Member(login, crmID string, roles ...string) identity.Caller {
	f.t.Helper()
	f.Configure(func(tx *audit.Tx) error {
		_, err := f.Members.Add(f.t.Context(), tx, login, identity.Profile{Roles: roles, Identities: map[string]string{"crm": crmID}}, "")
		return err
	})
	session := must(f.Members.StartSession(f.t.Context(), "api", f.Members.ByLogin(login)))(f.t)
	return must(f.Members.Authenticate(f.t.Context(), "api", session.Secret, identity.Browser))(f.t)
}

// TestMember adds a test member, who is crmID on the CRM.
func (f *Fixture) TestMember(login, crmID string, roles ...string) *identity.Member {
	f.t.Helper()
	f.Configure(func(tx *audit.Tx) error {
		_, err := f.Members.AddTest(f.t.Context(), tx, login, identity.Profile{Roles: roles, Identities: map[string]string{"crm": crmID}})
		return err
	})
	return f.Members.ByLogin(login)
}

// Token mints a token for a signed-in member, and returns its caller and its secret.
func (f *Fixture) Token(browser identity.Caller, kind identity.Kind) (identity.Caller, string) {
	f.t.Helper()
	_, token, err := f.Members.NewToken(f.t.Context(), browser, identity.Pass{Kind: kind, Name: "test client"}, 0)
	if err != nil {
		f.t.Fatal(err)
	}
	return must(f.Members.Authenticate(f.t.Context(), "api", token, kind))(f.t), token
}

// Define adds a pending capability for an operation such as "GET /customers",
// whose arguments are the given JSON Schema properties.
func (f *Fixture) Define(code, operation, properties string) {
	f.t.Helper()
	method, path, _ := strings.Cut(operation, " ")
	f.Edit(func(e *catalog.Editor) error {
		_, err := e.Define(code, "crm", catalog.Definition{Template: exact.Encode(rest.Template{Method: method, Path: path}),
			InputSchema: json.RawMessage(`{"type":"object","properties":{` + properties + `}}`)})
		return err
	})
}

// Review changes a capability's status and, unless change is nil, its labels.
func (f *Fixture) Review(code string, status catalog.Status, change func(*catalog.Review)) {
	f.t.Helper()
	f.Edit(func(e *catalog.Editor) error {
		review := e.Capability(code).Review
		if change != nil {
			change(&review)
		}
		_, err := e.Review(code, 0, status, review)
		return err
	})
}

// Publish defines and publishes a capability.
func (f *Fixture) Publish(code, operation, properties string, review catalog.Review) {
	f.t.Helper()
	f.Define(code, operation, properties)
	f.Review(code, catalog.Published, func(r *catalog.Review) { *r = review })
}

// PublishCRM publishes crm_list_customers, crm_get_customer, crm_update_customer
// (a low-impact draft), crm_delete_customer and crm_add_note (cards), crm_refund
// (funds) and crm_approve (approval).
func (f *Fixture) PublishCRM() {
	f.t.Helper()
	const id = `"id":{"type":"integer"}`
	phone, self := []string{"phone"}, catalog.Scope{Kind: catalog.ScopeSelf}
	preview := &catalog.Preview{Read: "crm_get_customer", Arguments: map[string]catalog.Binding{"id": {From: "input.id"}}, Version: "$.updatedAt"}
	f.Publish("crm_list_customers", "GET /customers", `"owner":{"type":"string"},"q":{"type":"string"},"sort":{"type":"string"},"phone":{"type":"string"}`,
		catalog.Review{Risk: adapter.Read, Redact: phone, Scope: catalog.Scope{Kind: catalog.ScopeSelf, Parameter: "owner", Records: "$.list[*]", OwnerField: "owner"}})
	f.Publish("crm_get_customer", "GET /customers/{id}", id,
		catalog.Review{Risk: adapter.Read, Redact: phone, Scope: catalog.Scope{Kind: catalog.ScopeSelf, Records: "$", OwnerField: "owner"}})
	f.Publish("crm_update_customer", "PATCH /customers/{id}", id+`,"name":{"type":"string","title":"名称"},"level":{"enum":["A","B","C"]},"phone":{"type":"string","pattern":"^[0-9]+$"},"credit":{"type":"number"}`,
		catalog.Review{Risk: adapter.Write, Kind: catalog.Update, Impact: catalog.Low, Scope: self, Redact: phone, Preview: preview})
	f.Publish("crm_delete_customer", "DELETE /customers/{id}", id, catalog.Review{Risk: adapter.Write, Kind: catalog.Delete, Scope: self, Preview: preview})
	f.Publish("crm_add_note", "POST /notes", `"text":{"type":"string"},"ref":{"type":"string"}`, catalog.Review{Risk: adapter.Write, Confirm: "备注保存后同事都能看到。"})
	f.Publish("crm_refund", "POST /refunds", `"amount":{"type":"string"}`, catalog.Review{Risk: adapter.Funds, Link: "https://crm.example/refunds"})
	f.Publish("crm_approve", "POST /approvals", id, catalog.Review{Risk: adapter.Approval, Link: "https://crm.example/approvals"})
}

// Entries returns the audit entries that match, oldest first.
func (f *Fixture) Entries(filter audit.Filter) []audit.Record {
	f.t.Helper()
	filter.Limit = 100_000
	records := must(f.Log.List(f.t.Context(), filter))(f.t)
	slices.Reverse(records)
	return records
}

// Stored returns every value in the given tables as one text, to search for what must not be there.
func (f *Fixture) Stored(tables ...string) string {
	f.t.Helper()
	return dbtest.Dump(f.t, f.DB, tables...)
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
