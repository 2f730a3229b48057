package gate_test

import (
	"testing"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/gate/proposal"
)

func TestWritesAreFoundByTheirRecord(t *testing.T) {
	s := newScene(t)
	s.read("crm_list_customers", `{}`)
	renamed := s.propose("crm_update_customer", `{"id":1,"name":"R&D \"100%\" a\\b_c"}`)
	s.apply(renamed, proposal.Applied)
	waiting := s.propose("crm_update_customer", `{"id":2,"name":"Fernhill","phone":"13900001111"}`)
	names := map[string]string{renamed.ID: "renamed", waiting.ID: "waiting"}

	for record, want := range map[string][]string{
		"远山":                {"renamed item.propose"},
		"2":                 {"waiting item.propose"},
		"FERNHILL":          {"waiting item.propose"},
		`r&d "100%" a\b_c`:  {"renamed item.outcome", "renamed item.propose"},
		"Fern":              {"waiting item.propose"},
		"104":               nil, // part of an owner's number
		"%":                 nil,
		"revision":          nil,
		"13900001111":       nil, // redacted
		"\x00 no such \xff": nil,
	} {
		entries, err := s.Gate.WritesNaming(t.Context(), record, audit.Filter{Limit: 10})
		if err != nil {
			t.Fatalf("%q: %v", record, err)
		}
		var got []string
		for _, entry := range entries {
			got = append(got, names[entry.Reference]+" "+entry.Action)
		}
		t.Run(record, func(t *testing.T) { same(t, got, want) })
	}
}
