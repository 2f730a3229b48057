package catalog_test

import (
	"encoding/json"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
)

func TestReviewedByTwoPeople(t *testing.T) {
	f := gatetest.New(t)
	caller := f.Member("first", "1042", "admin")
	first, second := caller.Actor(), f.Member("second", "", "admin").Actor()
	firstElsewhere := audit.Actor{MemberID: first.MemberID, Door: "bundle"}
	f.Define("list", "GET /customers", "")
	f.Settings(func(s *catalog.Settings) { s.TwoPersonReview = true })

	type edit func(*catalog.Editor) error
	give := func(status catalog.Status, redact ...string) edit {
		return func(e *catalog.Editor) error {
			_, err := e.Review("list", 0, status, catalog.Review{Risk: adapter.Read, Redact: redact})
			return err
		}
	}
	publish := give(catalog.Published, "phone")
	redefine := func(e *catalog.Editor) error {
		definition := e.Capability("list").Definition
		definition.Template = json.RawMessage(`{"method":"GET","path":"/salaries"}`)
		_, err := e.Define("list", "crm", definition)
		return err
	}
	switchOff := func(e *catalog.Editor) error {
		settings := e.Settings()
		settings.TwoPersonReview, settings.TwoPersonEndAskedBy = false, "someone else"
		return e.SetSettings(settings)
	}
	for _, step := range []struct {
		name  string
		actor audit.Actor
		edit  edit
		want  catalog.Status
	}{
		{"one verdict", first, publish, catalog.Pending},
		{"the same person by another door", firstElsewhere, publish, catalog.Pending},
		{"the server is no second person", audit.Server, publish, catalog.Pending},
		{"one verdict again", first, publish, catalog.Pending},
		{"a second verdict with other labels", second, give(catalog.Published, "phone", "email"), catalog.Pending},
		{"which the first agrees with", first, give(catalog.Published, "phone", "email"), catalog.Published},
		{"new labels on what is published", first, publish, catalog.Pending},
		{"a new definition meanwhile", first, redefine, catalog.Pending},
		{"so the earlier verdict does not count", second, publish, catalog.Pending},
		{"one person withdraws", second, give(catalog.Withdrawn, "phone"), catalog.Withdrawn},
		{"which ends their verdict", first, publish, catalog.Pending},
		{"one person asks to switch it off", first, switchOff, catalog.Pending},
		{"twice", firstElsewhere, switchOff, catalog.Pending},
		{"which leaves it on", first, publish, catalog.Pending},
		{"the operator's bundle", audit.Bundle, publish, catalog.Published},
		{"a second switches it off", second, switchOff, catalog.Published},
		{"and one verdict is enough", first, give(catalog.Published), catalog.Published},
	} {
		err := f.Log.Configure(t.Context(), step.actor, func(tx *audit.Tx) error { return f.Catalog.Edit(t.Context(), tx, step.edit) })
		f.Restart()
		if got := f.Catalog.Now().Capability("list").Status; err != nil || got != step.want {
			t.Fatalf("%s: %s, %v; want %s", step.name, got, err, step.want)
		}
		before := len(f.CRM.Requests())
		_, _ = f.Gate.Call(t.Context(), caller, gate.Request{Capability: "list"})
		if reached := len(f.CRM.Requests()) > before; reached != (step.want == catalog.Published) {
			t.Fatalf("%s: the system was reached: %t", step.name, reached)
		}
	}
}
