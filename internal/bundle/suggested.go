package bundle

import (
	"reflect"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// labels returns an entry's review, with the suggested labels where it is silent:
// saying nothing must not take a preset's scope or redaction away.
func (c capabilityEntry) labels(suggested catalog.Review) catalog.Review {
	review := c.Review
	if c.Suggestions != nil && !*c.Suggestions {
		return review
	}
	if suggested.Impact == catalog.Low { // only a reviewer lowers it
		suggested.Impact = ""
	}
	for key, index := range fieldsOf(reflect.TypeFor[catalog.Review]()) {
		if key != "risk" && !slices.Contains(c.written, key) {
			reflect.ValueOf(&review).Elem().FieldByIndex(index).Set(reflect.ValueOf(suggested).FieldByIndex(index))
		}
	}
	if kind := c.Scope.Kind; kind != "" && kind != catalog.ScopeAll && c.Scope == (catalog.Scope{Kind: kind}) {
		review.Scope = suggested.Scope
		review.Scope.Kind = kind
	}
	review.Redact = catalog.Union(suggested.Redact, c.Redact)
	return review
}

// readsFirst orders entries so that a suggested preview finds its read under the bundle's code for it.
func readsFirst(entries []capabilityEntry) []capabilityEntry {
	isRead := func(c capabilityEntry) bool { return c.Risk == adapter.Read }
	return append(slices.DeleteFunc(slices.Clone(entries), func(c capabilityEntry) bool { return !isRead(c) }), slices.DeleteFunc(slices.Clone(entries), isRead)...)
}

// writtenKeys lists those of a map that have a value. Its faults are reported where it is decoded.
func writtenKeys(node *yaml.Node) (keys []string) {
	for _, pair := range (&decoder{problems: &fault.Problems{}}).pairs(node) {
		if pair.value.ShortTag() != "!!null" {
			keys = append(keys, pair.key.Value)
		}
	}
	slices.Sort(keys)
	return keys
}
