package openapi

import (
	"maps"
	"slices"

	"github.com/countersign/countersign/internal/system/rest"
)

// alternativeNeeds returns the fields that each of a body's alternatives requires.
// Pooling their fields would otherwise accept an input that is none of them.
func (c *call) alternativeNeeds(body flat) (needs [][]string) {
	for _, part := range slices.Backward(body.parts) {
		if only, _ := soleAlternative(part); only != nil {
			continue
		}
		for _, written := range alternativesOf(part).elements() {
			alternative := c.flatten(written)
			if types := alternative.types(); types == nil || slices.Contains(types, "object") {
				_, required := c.declaredProperties(alternative)
				needs = append(needs, slices.Sorted(maps.Keys(required)))
			}
		}
		if needs != nil {
			break
		}
	}
	return needs
}

// neededArguments returns the needs as the value of anyOf, or nil if the required arguments meet one already.
func (c *call) neededArguments() *node {
	if c.needs == nil {
		return nil
	}
	optional := map[string]string{}
	for _, a := range c.arguments {
		if a.In == rest.InBody && !a.required {
			optional[a.Name] = a.Argument
		}
	}
	sets := newList()
	for _, fields := range c.needs {
		var names []string
		for _, field := range fields {
			if name, ok := optional[field]; ok {
				names = append(names, name)
			}
		}
		if names == nil {
			return nil
		}
		sets.children = append(sets.children, newObject().set("required", newTexts(names)))
	}
	return sets
}
