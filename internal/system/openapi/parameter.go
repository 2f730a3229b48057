package openapi

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/system/rest"
)

var (
	// credentialName matches names whose sample values must not be kept.
	credentialName = regexp.MustCompile(`(?i)auth($|[^o]|ori[sz])|token|secret|passw|pwd|credential|api.?key|access.?key|app.?key|subscription.?key|session|cookie|signature|jwt|bearer|csrf|xsrf|ticket$`)
	// callerName matches headers that say who is calling, or turn a request into another.
	callerName = regexp.MustCompile(`(?i)tenant|user|login|sudo|role|account|org|company|client|behalf|imperson|key|sign|nonce|request.?id|method|forwarded|url`)
)

// declaredParameters returns the path's parameters and the operation's, which override them.
func (c *call) declaredParameters() ([]*node, error) {
	all := newObject()
	for _, owner := range []*node{c.item, c.source} {
		parameters := owner.get("parameters")
		if parameters.is(object) && parameters.size() > 0 || parameters.is(text) {
			return nil, fmt.Errorf("its parameters, on line %d, are not a list", parameters.at())
		}
		for _, written := range parameters.elements() {
			p, err := c.resolve(written)
			if err != nil {
				return nil, fmt.Errorf("a parameter is unknown: %w", err)
			}
			name := p.get("name").text()
			switch {
			case !c.spend(1 + len(name)):
				return nil, nil
			case name != "" || location(p) == "body":
				all.set(location(p)+" "+name, p)
			case p.get("required").isTrue():
				return nil, fmt.Errorf("the required parameter on line %d has no name", written.at())
			default:
				c.note(written, "a parameter without a name is left out")
			}
		}
	}
	return all.children, nil
}

func location(parameter *node) string { return strings.ToLower(clip(parameter.get("in").text(), 20)) }

// addPath goes by the path and not by the declarations, which often disagree with it.
func (c *call) addPath(route route, declared []*node) {
	for _, variable := range route.variables {
		a := argument{Parameter: variable, required: true, schema: newObject().set("type", newText("string"))}
		i := slices.IndexFunc(declared, func(p *node) bool {
			return location(p) == "path" && strings.EqualFold(p.get("name").text(), variable.Name)
		})
		if i >= 0 {
			a.schema = c.parameterSchema(declared[i])
			if style := declared[i].get("style").text(); style == "label" || style == "matrix" {
				a.Style = style
			}
			if declared[i].get("explode").isTrue() {
				a.Explode = new(true)
			}
		}
		c.arguments = append(c.arguments, a)
	}
}

func (c *call) addParameter(p *node) error {
	name, required := p.get("name").text(), p.get("required").isTrue()
	switch in := location(p); in {
	case "path", "body", "formdata":
	case "query":
		if !slices.ContainsFunc(c.template.Parameters, func(fixed rest.Parameter) bool { return fixed.In == rest.InQuery && fixed.Name == name }) {
			return c.addField(p, argument{rest.Parameter{Name: name, In: rest.InQuery}, c.parameterSchema(p), required}, p)
		}
	case "header":
		if required {
			c.addHeader(p, name)
		}
	case "cookie":
		if required {
			c.note(p, "the cookie %s is required, but is not sent unless the connection's auth sets the Cookie header", name)
		}
	default:
		if required {
			return fmt.Errorf("its parameter %.100s is in %q, which is no part of a request", name, in)
		}
		c.note(p, "the parameter %s is left out: %q is no part of a request", name, in)
	}
	return nil
}

// addHeader fixes a required header to its one safe value. No argument becomes a header.
func (c *call) addHeader(p *node, name string) {
	schema := c.parameterSchema(p)
	value := cmp.Or(schema.get("const"), schema.get("default"))
	if choices := schema.get("enum").elements(); len(choices) == 1 {
		value = choices[0]
	}
	switch fixed := value.text(); {
	case strings.EqualFold(name, "Content-Type") || strings.EqualFold(name, "Accept") && fixed == "":
	case credentialName.MatchString(name) || callerName.MatchString(name):
		c.note(p, "the header %s is required, but is left to the connection's auth or identity header", name)
	case fixed != "" && adapter.SettableHeader(name) && httpguts.ValidHeaderFieldValue(fixed):
		c.template.Parameters = append(c.template.Parameters, rest.Parameter{Name: name, In: rest.InHeader, Value: &fixed})
	default:
		c.note(p, "the header %s is required, but has no default and is not sent; give it a fixed value in the call template", name)
	}
}

// parameterSchema returns a parameter's schema with the parameter's description.
func (c *call) parameterSchema(p *node) *node {
	source := p.get("schema")
	for _, media := range p.get("content").members() {
		source = media.get("schema")
		break
	}
	// Swagger 2.0 writes the schema's keywords into the parameter itself.
	sources := []*node{p}
	if source != nil {
		sources = []*node{source, newObject().set("description", p.get("description")).set("example", p.get("example"))}
	}
	return c.convert(c.flatten(sources...), place{name: p.get("name").text(), level: 1})
}

var (
	collectionStyles = map[string]string{"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
	namedStyles      = []string{"spaceDelimited", "pipeDelimited", "deepObject"}
)

// addField adds an argument that goes into a query or a form, in the style that encoding gives.
func (c *call) addField(at *node, a argument, encoding *node) error {
	if isFile(a.schema) {
		if a.required {
			return fmt.Errorf("it needs a file as %.100s, and files cannot be sent", a.Name)
		}
		c.note(at, "the optional file %s is left out, because files cannot be sent", a.Name)
		return nil
	}
	style, explode := encoding.get("style").text(), encoding.get("explode")
	switch format := encoding.get("collectionFormat").text(); {
	case encoding.get("content") != nil && mayBeStructured(a.schema) || strings.Contains(encoding.get("contentType").text(), "json"):
		a.Style = "json"
	case c.swagger && hasType(a.schema, "array") && format != "multi":
		a.Style, a.Explode = collectionStyles[format], new(false)
	case slices.Contains(namedStyles, style):
		if a.Style = style; explode.isTrue() && style != "deepObject" {
			a.Explode = new(true)
		}
	case explode != nil && !explode.isTrue() && mayBeStructured(a.schema):
		a.Explode = new(false)
	default:
		closeObjects(a.schema)
	}
	c.arguments = append(c.arguments, a)
	return nil
}

// closeObjects is for values whose fields are spread over a query. An unnamed
// field would become a parameter that nobody reviewed, and so would any field
// of an object that was given where the document names no type.
func closeObjects(schema *node) {
	alternatives := schema.get("anyOf").elements()
	for _, alternative := range alternatives {
		closeObjects(alternative)
	}
	switch {
	case schema.get("additionalProperties") != nil:
	case schema.get("properties") != nil:
		schema.set("additionalProperties", no)
	case cmp.Or(schema.get("type"), schema.get("enum"), schema.get("const")) == nil && alternatives == nil:
		schema.set("additionalProperties", no)
	}
}

func hasType(schema *node, name string) bool {
	return slices.Contains(schema.get("type").texts(), name)
}

func mayBeStructured(schema *node) bool {
	return schema.get("type") == nil || hasType(schema, "array") || hasType(schema, "object")
}

func isFile(schema *node) bool {
	return schema != nil && (schema.get("format").text() == "binary" || isFile(schema.get("items")))
}
