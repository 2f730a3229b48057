package catalog

import (
	"fmt"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// maxFanOut limits the alternatives, parts and properties of a schema, with its references written out.
const maxFanOut = 1_000_000

// checkFanOut refuses a schema whose references multiply. Forty definitions that
// each name the next one twice would have one value validated a trillion times.
func checkFanOut(root *jsonschema.Schema) error {
	f := fanOut{seen: map[*jsonschema.Schema]bool{root: true}, open: map[*jsonschema.Schema]bool{}, waiting: []*jsonschema.Schema{root}}
	for i := 0; i < len(f.waiting); i++ {
		if f.follow(f.waiting[i]); f.count > maxFanOut {
			return fmt.Errorf("the input schema's references multiply to more than %d parts", maxFanOut)
		}
	}
	return nil
}

type fanOut struct {
	count int
	// waiting lists the schemas of values, which are those in seen. Those that are open are being followed.
	waiting    []*jsonschema.Schema
	seen, open map[*jsonschema.Schema]bool
}

// follow counts the schemas that apply to the same value as s, and notes those of the values within it.
func (f *fanOut) follow(s *jsonschema.Schema) {
	if s == nil || f.open[s] || f.count > maxFanOut {
		return
	}
	f.open[s] = true
	defer delete(f.open, s)
	same, within := subschemas(s)
	f.count += 1 + len(s.Properties)
	for _, inner := range within {
		if inner != nil && !f.seen[inner] {
			f.seen[inner], f.waiting = true, append(f.waiting, inner)
		}
	}
	for _, part := range same {
		f.follow(part)
	}
}

// subschemas returns those for the same value, and those for its properties and elements. Some are nil.
func subschemas(s *jsonschema.Schema) (same, within []*jsonschema.Schema) {
	same = slices.Concat(s.AllOf, s.AnyOf, s.OneOf, []*jsonschema.Schema{s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else})
	same = slices.AppendSeq(same, maps.Values(s.DependentSchemas))
	if s.DynamicRef != nil {
		same = append(same, s.DynamicRef.Ref)
	}
	for _, dependency := range s.Dependencies {
		same = append(same, schemasIn(dependency)...)
	}
	within = slices.Concat(s.PrefixItems, schemasIn(s.Items), schemasIn(s.AdditionalItems), schemasIn(s.AdditionalProperties),
		[]*jsonschema.Schema{s.Items2020, s.Contains, s.PropertyNames, s.UnevaluatedItems, s.UnevaluatedProperties})
	return same, slices.AppendSeq(slices.AppendSeq(within, maps.Values(s.Properties)), maps.Values(s.PatternProperties))
}

func schemasIn(keyword any) []*jsonschema.Schema {
	if one, ok := keyword.(*jsonschema.Schema); ok {
		return []*jsonschema.Schema{one}
	}
	many, _ := keyword.([]*jsonschema.Schema)
	return many
}
