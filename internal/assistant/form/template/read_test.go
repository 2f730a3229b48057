package template_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/form/template"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

const valid = `version: 1
id: trip
title: Trip
steps:
  - id: first
    title: First
    fields: [{name: place, type: text, label: Place}]
    next: {kind: operation, label: Save, operation: acme.trips.save, input: {}, recovery: manual}
  - id: last
    title: Last
    fields: [{name: amount, type: money, label: Amount, currency: CNY}]
submit:
  kind: operation
  label: File
  operation: file_claim
  input: {draft: {from: results.first.id}, amount: {from: steps.last.amount}}
  recovery: {operation: look_up}
`

func read(text string) ([]*template.Template, fault.Problems) {
	return template.ReadAll([]source.Block{{File: "trip.yaml", Text: text}}, nil)
}

func TestFaultsHaveTheirFileAndLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"version: 1", "version: 2", ":1: error: version must be the number 1"},
		{"title: Trip", "title: Trip\nfields: []", ":1: error: a form needs either fields or steps"},
		{"id: last", "id: first", ":9: error: there is already a step"},
		{"title: Last", "title: Last\n    next: {}", ":11: error: the last step has no next"},
		{"{kind: operation, label: Save", "{kind: chat, label: Save", `:8: error: kind cannot be "chat"`},
		{"input: {}, ", "", ":8: error: next needs the key input"},
		{"input: {}", "input: {a: {from: steps.last.amount}}", ":8: error: steps.last.amount is not a field of this step or an earlier one"},
		{"input: {}", "input: {a: {from: results.first.id}}", ":8: error: results.first.id is not in the result of an earlier step"},
		{"input: {}", "input: {a: {from: context.user}}", ":8: error: context.user must be"},
		{"input: {}", "input: {a: {from: context.projectId, value: 1}}", ":8: error: a needs either from or value"},
		{"input: {}", "input: {a: {value: [1]}}", ":8: error: value must be text, a number"},
		{"recovery: manual", "recovery: never", `:8: error: recovery cannot be "never"`},
		{"acme.trips.save", "acme.save", ":8: error: operation must be"},
		{"results.first.id", "results.first.a.b", ":16: error: results.first.a.b must end in one top-level key"},
		{"  label: File", "  label: File\n  confirmation: always", `:15: error: submit has no key "confirmation"`},
		{"operation: look_up", "operation: look_up, field: ref", ":17: error: no record will hold the submission's id"},
		{"fields: [{name: place, type: text, label: Place}]", "fields: [" + fields(100) + "]", ":11: error: a form has at most 100 fields in all"},
	} {
		forms, problems := read(strings.Replace(valid, c.old, c.new, 1))
		if forms != nil || !strings.Contains(fmt.Sprint(problems), "trip.yaml"+c.want) {
			t.Errorf("%.60q gave %v, want %s", c.new, problems, c.want)
		}
	}
}

func fields(count int) string {
	all := make([]string, count)
	for i := range all {
		all[i] = fmt.Sprintf("{name: f%d, type: text, label: F}", i)
	}
	return strings.Join(all, ",")
}

func TestADigestFollowsTheMeaningAndNotTheSpelling(t *testing.T) {
	digest := func(text string) string {
		forms, problems := read(text)
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		return source.Digest(forms[0])
	}
	respelt := "\ufeff# A comment.\r\n" + strings.ReplaceAll(strings.Replace(valid, "currency: CNY", "scale: 2, currency: 'CNY'", 1), "\n", "\r\n")
	if digest(valid) != digest(respelt) || digest(valid) == digest(strings.Replace(valid, "CNY", "EUR", 1)) {
		t.Error("the digest does not follow the meaning")
	}
}

func TestFieldsAtTheRootAreTheStepMain(t *testing.T) {
	forms, problems := read("{version: 1, id: a, title: A, fields: [" + fields(1) + "], submit: {kind: chat, label: Send}}")
	const want = `[{"version":1,"id":"a","title":"A","steps":[{"id":"main","title":"A","fields":[{"name":"f0","type":"text","label":"F"}]}],"submit":{"kind":"chat","label":"Send"}}]`
	if got := string(exact.Encode(forms)); got != want {
		t.Errorf("got %s and %v", got, problems)
	}
}
