package catalog

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/countersign/countersign/adapter"
)

// floored returns a review with all that the system itself demands of the
// operation. Whether a write pays or approves stays the reviewer's to say.
func (d Definition) floored(r Review) Review {
	if !d.Floor {
		return r
	}
	// What is suggested as funds has no kind or impact, until a reviewer calls it a write.
	asWrite := d
	asWrite.SuggestedRisk = adapter.Write
	floor, impacts := asWrite.suggested(), []Impact{"", Low, High, Critical}
	if (r.Risk == adapter.Read) != (d.SuggestedRisk == adapter.Read) && (r.Risk == adapter.Read || r.Risk == adapter.Write) {
		r.Risk = d.SuggestedRisk
	}
	if at := slices.Index(impacts, r.Impact); at >= 0 && at < slices.Index(impacts, floor.Impact) {
		r.Impact = floor.Impact
	}
	r.Kind, r.Confirm = floor.Kind, cmp.Or(floor.Confirm, r.Confirm)
	r.Redact, r.Choose, r.Ask = Union(floor.Redact, r.Redact), Union(floor.Choose, r.Choose), Union(floor.Ask, r.Ask)
	r.Card, r.NoRules, r.Hidden = r.Card || floor.Card, r.NoRules || floor.NoRules, r.Hidden || floor.Hidden
	if floor.References != nil {
		maps.Copy(floor.References, r.References)
		r.References = floor.References
	}
	return r
}

// Union returns first, and then the names that only more has.
func Union(first, more []string) []string {
	return append(first, slices.DeleteFunc(slices.Clone(more), func(name string) bool { return slices.Contains(first, name) })...)
}

func movesFloor(old, next Definition) bool {
	return next.Floor && (old.SuggestedRisk != next.SuggestedRisk || !bytes.Equal(old.SuggestedLabels, next.SuggestedLabels))
}
