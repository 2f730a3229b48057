package gate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/sieve"
)

// compare lists every argument, as part of the target or as a change, so that nothing runs unseen.
func (p *plan) compare(call *admitted, record map[string]any) {
	picksRecord := map[string]bool{p.picks: p.picks != ""}
	if preview := call.capability.Review.Preview; preview != nil {
		for _, binding := range preview.Arguments {
			picksRecord[strings.TrimPrefix(binding.From, "input.")] = true
		}
	}
	names := slices.Sorted(maps.Keys(call.arguments))
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(uint(slices.Index(call.Input.Names, a)), uint(slices.Index(call.Input.Names, b))) // as uint, -1 sorts last
	})
	for _, name := range names {
		label, value := call.Input.Label(name), exact.Encode(call.arguments[name])
		if picksRecord[name] || call.Input.Scoped(name) {
			p.Target = append(p.Target, proposal.Field{Field: name, Label: label, Value: value})
			continue
		}
		var before any
		if call.capability.Review.Kind == catalog.Update {
			if before = record[call.Input.WireName(name)]; before == nil && name == "body" && isObject(call.arguments[name]) {
				before = record
			}
		}
		p.Changes = append(p.Changes, proposal.Change{Field: name, Label: label,
			Before: exact.Encode(confirmable(before, call.arguments[name], call.secret)), After: value})
	}
}

// confirmable returns a before-value without the redacted fields that the write
// does not touch: the owner sees clear only what they are asked to confirm.
func confirmable(before, after any, secret *sieve.Redaction) any {
	switch before := before.(type) {
	case map[string]any:
		written, _ := after.(map[string]any)
		shown := make(map[string]any, len(before))
		for name, value := range before {
			if next, touched := written[name]; touched || !secret.Hides(name) {
				shown[name] = confirmable(value, next, secret)
			}
		}
		return shown
	case []any:
		written, _ := after.([]any)
		shown := make([]any, len(before))
		for i, value := range before {
			var next any
			if i < len(written) {
				next = written[i]
			}
			shown[i] = confirmable(value, next, secret)
		}
		return shown
	}
	return before
}

func isObject(value any) bool {
	_, ok := value.(map[string]any)
	return ok
}
