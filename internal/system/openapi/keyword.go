package openapi

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxFieldDescription  = 500
	maxNestedDescription = 160
	maxExample           = 60
	maxPattern           = 2000
	maxTypes             = 8
)

// typeNames maps what generators and people write to JSON Schema's types.
var typeNames = func() map[string]string {
	names := map[string]string{}
	for name, spellings := range map[string]string{
		"string":  "string str text char date datetime date-time localdate localdatetime uuid guid email password file binary",
		"integer": "integer int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 long short biginteger",
		"number":  "number float float32 float64 double decimal bigdecimal",
		"boolean": "boolean bool", "array": "array list set", "object": "object map dict", "null": "null",
	} {
		for spelling := range strings.FieldsSeq(spellings) {
			names[spelling] = name
		}
	}
	return names
}()

func (f flat) types() (types []string) {
	written := f.get("type")
	if written.size() > maxTypes {
		return nil
	}
	for _, spelling := range written.texts() {
		name := typeNames[strings.ToLower(clip(spelling, 20))]
		if name == "" {
			types = nil
			break
		}
		if !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	switch {
	case slices.Equal(types, []string{"object"}) && f.showsScalar():
		return nil
	case types != nil:
	case f.get("properties").is(object) || f.get("additionalProperties") != nil:
		types = []string{"object"}
	case f.get("items") != nil:
		types = []string{"array"}
	default:
		return nil
	}
	if f.allowsNull() && !slices.Contains(types, "null") {
		types = append(types, "null")
	}
	return types
}

// showsScalar reports whether an object without fields has a plain value as its sample.
// NestJS calls whatever it cannot reflect an object, such as string | null.
func (f flat) showsScalar() bool {
	sample := cmp.Or(f.get("default"), f.get("example"))
	return f.get("properties").size() == 0 && f.get("additionalProperties") == nil &&
		sample.isScalar() && sample.text() != "" && !sample.is(null) && !strings.HasPrefix(sample.text(), "{")
}

// copyKeywords copies what a schema says about a value itself, and returns its types.
func (c *converter) copyKeywords(out *node, f flat, at place) []string {
	types := f.types()
	if len(types) == 1 {
		out.set("type", newText(types[0]))
	} else if len(types) > 1 {
		out.set("type", newTexts(types))
	} else if written := f.get("type"); written.text() == "object" {
		c.note(written, "the example or default of %s is no object, so any value is accepted there", at.name)
	} else if written.text() != "" {
		c.note(written, "the type %.40q is unknown, so any value is accepted there", written.text())
	}
	limit := maxFieldDescription
	if at.level > 1 {
		limit = maxNestedDescription
	}
	for _, keyword := range []string{"title", "description"} {
		if prose := clip(f.get(keyword).text(), limit); prose != "" {
			c.spend(len(keyword) + len(prose))
			out.set(keyword, newText(prose))
		}
	}
	out.set("format", f.format())
	c.copyValues(out, f, types, at.name)
	copyBounds(out, f)
	if pattern := f.get("pattern"); pattern.text() != "" && c.spend(len(pattern.text())) {
		out.set("pattern", c.pattern(pattern))
	}
	return types
}

// format leaves out what would make the validator refuse the values that the system wants.
func (f flat) format() *node {
	format := clip(f.get("format").text(), 40)
	switch written := strings.ToLower(clip(f.get("type").text(), 20)); {
	case written == "file" || written == "binary" || f.get("contentMediaType").text() == "application/octet-stream" && f.get("contentEncoding") == nil:
		format = "binary"
	case format == "" || format == "time" || format == "duration": // seldom meant as RFC 3339 defines them
		return nil
	case format == "date-time" && f.get("example").is(text):
		if _, err := time.Parse(time.RFC3339, f.get("example").text()); err != nil {
			return nil
		}
	}
	return newText(format)
}

func (c *converter) copyValues(out *node, f flat, types []string, name string) {
	choices, seen := newList(), map[string]bool{}
	for _, choice := range f.get("enum").elements() {
		if !c.spend(len(choice.scalar) + 3) {
			break
		}
		if choice = asType(choice, types); choice != nil && !seen[choice.scalar] {
			seen[choice.scalar], choices.children = true, append(choices.children, choice)
		}
	}
	if only := asType(f.get("const"), types); only != nil && c.spend(len(only.scalar)) {
		choices.children = []*node{only}
	}
	if choices.size() > 0 {
		if f.allowsNull() && !seen["null"] {
			choices.children = append(choices.children, nullNode)
		}
		out.set("enum", choices)
	}
	preset, example := asType(f.get("default"), types), f.get("example")
	if examples := f.get("examples").elements(); example == nil && len(examples) > 0 {
		example = examples[0]
	}
	if preset == nil && example == nil || credentialName.MatchString(name) {
		return
	}
	if preset.text() != "" && c.spend(len(preset.scalar)) {
		out.set("default", preset)
	}
	// An example shows how a text is written, and says nothing about other values.
	if example.is(text) && example.scalar != "" && len(example.scalar) <= maxExample && choices.size() == 0 && slices.Contains(types, "string") {
		c.spend(len(example.scalar))
		out.set("examples", newList(example))
	}
}

// asType returns a scalar as one of the types, or nil. Annotations quote numbers, and YAML unquotes texts.
func asType(value *node, types []string) *node {
	switch {
	case !value.isScalar() || value.is(number) && !isNumber(value):
		return nil
	case types == nil || value.is(text) && slices.Contains(types, "string"):
		return value
	case value.is(null) && slices.Contains(types, "null"):
		return value
	case (slices.Contains(types, "integer") || slices.Contains(types, "number")) && isNumber(value):
		return &node{kind: number, scalar: value.scalar}
	case slices.Contains(types, "boolean") && (value.scalar == "true" || value.scalar == "false"):
		return &node{kind: boolean, scalar: value.scalar}
	case slices.Contains(types, "string") && !value.is(null):
		return newText(value.scalar)
	}
	return nil
}

// isNumber leaves out numbers that the validator, which computes exactly, would choke on.
func isNumber(value *node) bool {
	digits := value.text()
	if digits == "" || len(digits) > 100 {
		return false
	}
	_, exponent, _ := strings.Cut(strings.ToLower(digits), "e")
	return len(strings.TrimLeft(exponent, "+-")) <= 3 && jsonNumber.MatchString(digits)
}

func copyBounds(out *node, f flat) {
	set := func(keyword string, value *node) {
		if isNumber(value) {
			out.set(keyword, &node{kind: number, scalar: value.scalar})
		}
	}
	for _, bound := range [][2]string{{"minimum", "exclusiveMinimum"}, {"maximum", "exclusiveMaximum"}} {
		// Before OpenAPI 3.1, exclusiveMinimum was a flag on minimum.
		if inclusive, exclusive := bound[0], bound[1]; f.get(exclusive).isTrue() {
			set(exclusive, f.get(inclusive))
		} else {
			set(inclusive, f.get(inclusive))
			set(exclusive, f.get(exclusive))
		}
	}
	if step := f.get("multipleOf"); step != nil {
		if size, _ := strconv.ParseFloat(step.text(), 64); size > 0 {
			set("multipleOf", step)
		}
	}
	for _, keyword := range []string{"minLength", "maxLength", "minItems", "maxItems"} {
		// Java writes the largest int for "no limit", and some generators write 0.
		if value := f.get(keyword); value != nil {
			if count, err := strconv.ParseInt(strings.TrimSuffix(value.text(), ".0"), 10, 32); err == nil && count > 0 && count < 1<<31-1 {
				set(keyword, value)
			}
		}
	}
	if f.get("uniqueItems").isTrue() {
		out.set("uniqueItems", yes)
	}
}

var (
	escapeSequence = regexp.MustCompile(`\\u[0-9a-fA-F]{4}|\\.`)
	// foreignPattern compiles in Go with another meaning: a /literal/, or Java's intersection of classes.
	foreignPattern = regexp.MustCompile(`^/\^|\$/[a-z]*$|&&\[`)
)

// pattern returns a pattern that Go can compile, or nil.
func (c *converter) pattern(written *node) *node {
	usable, known := c.patterns[written.scalar]
	if !known && len(written.scalar) <= maxPattern {
		// Go lacks \u4e00, with which patterns spell Chinese characters.
		pattern := escapeSequence.ReplaceAllStringFunc(written.scalar, func(escape string) string {
			character, _ := strconv.Unquote(`"` + escape + `"`)
			if len(escape) == len(`\u0000`) && len(character) == 1 {
				return `\x` + escape[4:]
			} else if len(escape) == len(`\u0000`) {
				return cmp.Or(character, escape)
			}
			return escape
		})
		if _, err := regexp.Compile(pattern); err == nil && !foreignPattern.MatchString(pattern) {
			usable = newText(pattern)
		}
		c.patterns[written.scalar] = usable
	}
	if usable == nil {
		c.note(written, "the pattern %.100s is not one that Go can check, and is left to the business system", written.scalar)
	}
	return usable
}
