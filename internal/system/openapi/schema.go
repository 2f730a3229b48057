package openapi

import (
	"cmp"
	"fmt"
	"slices"
)

const (
	// maxNestedBytes is roughly how much schema may lie below an operation's
	// arguments before its innermost objects lose their fields.
	maxNestedBytes = 24 << 10
	maxSchemaBytes = 512 << 10
	// schemaOverhead is what a schema costs without its names and texts.
	schemaOverhead = 24
	// maxNesting also counts lists and alternatives, which add no level.
	maxNesting = 24
	// maxNarrowFields is the size up to which an object outlasts the others on its level.
	maxNarrowFields = 20
)

// detail says how much of a schema is spelt out.
type detail struct {
	// levels is how deep fields are named; arguments are on level 1.
	levels int
	// narrow keeps only small objects' fields on the last level.
	narrow bool
}

var fullDetail, leastDetail = detail{levels: 6}, detail{levels: 1}

func (d detail) less() detail {
	if d.narrow {
		return detail{levels: d.levels - 1}
	}
	return detail{d.levels, true}
}

// converter writes a document's schemas as self-contained JSON Schema 2020-12.
// It copies only keywords that it understands, so the result always compiles,
// and where it must simplify it accepts more: the business system has the last word.
type converter struct {
	*reader
	detail
	spent, nested int
	shortened     bool
	// open holds the schemas that are being converted, outermost first.
	open     []*node
	warnings []warning
}

type warning struct {
	at      *node
	message string
}

// place is where a schema stands within the arguments.
type place struct {
	name  string
	level int
	// chosen holds the lists of alternatives that this very value was picked from.
	chosen []*node
}

func (c *converter) note(at *node, format string, args ...any) {
	c.warnings = append(c.warnings, warning{at, fmt.Sprintf(format, args...)})
}

// spend counts work and output, and reports whether there is room for more.
func (c *converter) spend(bytes int) bool {
	c.spent += bytes
	return !c.overspent()
}

func (c *converter) overspent() bool { return c.spent > maxSchemaBytes || c.nested > maxNestedBytes }

// flat is a schema with its references and allOf laid out as parts. A later part overrides an earlier one.
type flat struct {
	parts    []*node
	nullable bool
}

func (f flat) get(keyword string) *node {
	for _, part := range slices.Backward(f.parts) {
		if value := part.get(keyword); value != nil {
			return value
		}
	}
	return nil
}

// identity returns the part that a recursive schema would meet again.
func (f flat) identity() *node {
	for _, part := range slices.Backward(f.parts) {
		if cmp.Or(part.get("properties"), part.get("items"), part.get("additionalProperties")).size() > 0 || len(alternativesOf(part).elements()) > 2 {
			return part
		}
	}
	return nil
}

// alternativesOf reads oneOf as anyOf, since real alternatives overlap and would then refuse every value.
func alternativesOf(part *node) *node { return cmp.Or(part.get("oneOf"), part.get("anyOf")) }

func (c *converter) flatten(sources ...*node) (f flat) {
	for _, source := range sources {
		c.gather(&f, source, nil)
	}
	return f
}

func (c *converter) gather(f *flat, source *node, within []*node) {
	if !source.is(object) || !c.spend(1+len(f.parts)) || len(within) > maxReferenceChain || slices.Contains(within, source) || slices.Contains(f.parts, source) {
		return
	}
	within = append(within, source)
	if reference := source.get("$ref"); reference.is(text) {
		target, err := c.target(reference.text())
		if err != nil {
			c.note(reference, "%v, so any value is accepted there", err)
		}
		c.gather(f, target, within)
	}
	c.spend(source.get("allOf").size() + alternativesOf(source).size())
	for _, part := range source.get("allOf").elements() {
		c.gather(f, part, within)
	}
	if only, nullable := soleAlternative(source); only != nil {
		f.nullable = f.nullable || nullable
		c.gather(f, only, within)
	}
	f.parts = append(f.parts, source)
}

// soleAlternative finds the schema in "this or null", which reads better as a nullable one.
func soleAlternative(part *node) (only *node, nullable bool) {
	isNull := func(schema *node) bool { return schema.get("type").is(null) || schema.get("type").text() == "null" }
	switch all := alternativesOf(part).elements(); {
	case len(all) == 1:
		return all[0], false
	case len(all) == 2 && isNull(all[1]):
		return all[0], true
	case len(all) == 2 && isNull(all[0]):
		return all[1], true
	}
	return nil, false
}

func (c *converter) convert(f flat, at place) *node {
	out := newObject()
	if c.overspent() {
		return out
	}
	before := c.spent
	c.spend(schemaOverhead + len(at.name))
	types := c.copyKeywords(out, f, at)
	if at.level > 1 {
		c.nested += c.spent - before
	}
	identity := f.identity()
	switch {
	case identity != nil && slices.Contains(c.open, identity):
		c.note(identity, "the schema of %s contains itself; the cycle is cut, and any fields are accepted there", at.name)
	case len(c.open) >= maxNesting:
		c.shortened = true
	default:
		c.open = append(c.open, identity)
		if slices.Contains(types, "object") {
			c.addProperties(out, f, at)
		}
		if slices.Contains(types, "array") {
			out.set("items", c.convert(c.flatten(f.get("items")), place{name: at.name, level: at.level}))
		}
		c.addAlternatives(out, f, at)
		c.open = c.open[:len(c.open)-1]
	}
	return out
}

func (c *converter) addProperties(out *node, f flat, at place) {
	declared, required := c.declaredProperties(f)
	if declared.size() > 0 && (at.level >= c.levels || at.level == c.levels-1 && c.narrow && declared.size() > maxNarrowFields) {
		c.shortened = true
		return
	}
	properties, needed := newObject(), []string(nil)
	for name, sources := range declared.members() {
		property := c.flatten(sources.children...)
		if property.get("readOnly").isTrue() {
			continue
		}
		properties.set(name, c.convert(property, place{name: name, level: at.level + 1}))
		// Draft 3 marked the property itself, and hand-written documents still do.
		if required[name] || property.get("required").isTrue() {
			needed = append(needed, name)
		}
	}
	if declared.size() > 0 {
		out.set("properties", properties)
	}
	if len(needed) > 0 {
		out.set("required", newTexts(needed))
	}
	switch others := f.get("additionalProperties"); {
	case others.isTrue() || others.is(object) && (others.size() == 0 || at.level >= c.levels) || f.get("patternProperties") != nil:
		out.set("additionalProperties", yes)
	case others.is(object):
		out.set("additionalProperties", c.convert(c.flatten(others), place{name: at.name, level: at.level + 1}))
	case others.is(boolean) && f.get("oneOf") == nil && f.get("anyOf") == nil && at.chosen == nil:
		out.set("additionalProperties", no)
	}
}

// declaredProperties maps each property's name to the list of what the parts say about it.
func (c *converter) declaredProperties(f flat) (declared *node, required map[string]bool) {
	declared, required = newObject(), map[string]bool{}
	for _, part := range f.parts {
		if !c.spend(part.get("properties").size() + part.get("required").size()) {
			break
		}
		for name, property := range part.get("properties").members() {
			declared.set(name, newList(append(declared.get(name).elements(), property)...))
		}
		for _, name := range part.get("required").elements() {
			required[name.text()] = true
		}
	}
	return declared, required
}

func (c *converter) addAlternatives(out *node, f flat, at place) {
	for _, part := range slices.Backward(f.parts) {
		// A subtype names its parent, which lists the subtypes again.
		alternatives := alternativesOf(part)
		if only, _ := soleAlternative(part); only != nil || len(alternatives.elements()) == 0 || slices.Contains(at.chosen, alternatives) {
			continue
		}
		at.chosen = append(slices.Clip(at.chosen), alternatives)
		converted := newList()
		for _, alternative := range alternatives.elements() {
			schema := c.convert(c.flatten(alternative), at)
			if schema.size() == 0 {
				return // it accepts anything
			}
			converted.children = append(converted.children, schema)
		}
		if f.allowsNull() {
			converted.children = append(converted.children, newObject().set("type", newText("null")))
		}
		out.set("anyOf", converted)
		return
	}
}

func (f flat) allowsNull() bool {
	return f.nullable || f.get("nullable").isTrue() || f.get("x-nullable").isTrue()
}
