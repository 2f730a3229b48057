package openapi

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/system/rest"
)

// outline is what suggestions go by: an operation's arguments, and the top of its reply.
type outline struct {
	key, method string
	// route is the path with {} for each variable.
	route     string
	risk      adapter.Risk
	arguments []argument
	// takes and gives are the headers of the request and of the reply.
	takes, gives []string
	// at is the path to the reply's content, within its envelope.
	at      string
	content field
}

// field is a value in a reply. Its fields are those of an object, or of a list's elements.
type field struct {
	name, kind, label string
	fields            []field
}

func (f field) get(name string) field {
	if at := slices.IndexFunc(f.fields, func(child field) bool { return child.name == name }); at >= 0 {
		return f.fields[at]
	}
	return field{}
}

// envelopeFields stand beside the content of a reply, and are no part of it.
var envelopeFields = vocabularyOf("code msg message success ok errcode errmsg errorcode errormsg errormessage timestamp traceid requestid")

func (c *call) outline(risk adapter.Risk) *outline {
	o := &outline{key: c.key(), method: c.method, risk: risk, arguments: c.arguments, at: "$",
		route: strings.TrimSuffix(pathVariable.ReplaceAllString(c.template.Path, "{}"), "/")}
	// A converter of its own, so that the reply spends none of the arguments' room.
	look := &call{converter: &converter{reader: c.reader}, entry: c.entry}
	defer func() { c.expanded += look.spent }()
	declared, _ := look.declaredParameters() // they have been read once already
	for _, p := range declared {
		if location(p) == "header" {
			o.takes = append(o.takes, p.get("name").text())
		}
	}
	responses := c.source.get("responses")
	response, _ := c.resolve(cmp.Or(responses.get("200"), responses.get("201"))) // a reply needs no description
	for name := range response.get("headers").members() {
		o.gives = append(o.gives, name)
	}
	media := response
	if !c.swagger {
		_, _, media = look.chooseMedia(response.get("content"))
	}
	content := look.outlineOf("", 3, media.get("schema"))
	if look.overspent() {
		return o
	}
	o.content = content
	if inner := slices.DeleteFunc(slices.Clone(content.fields), func(f field) bool { return envelopeFields[bare(f.name)] }); content.kind == "object" &&
		len(inner) == 1 && (inner[0].name == "data" || inner[0].name == "result") {
		o.at, o.content = "$."+inner[0].name, inner[0]
	}
	return o
}

func (c *call) outlineOf(name string, depth int, sources ...*node) field {
	schema := c.flatten(sources...)
	f := field{name: name, kind: kindOf(schema.types()), label: cmp.Or(schema.get("title"), schema.get("description")).text()}
	if f.kind == "array" {
		schema = c.flatten(schema.get("items"))
	}
	if depth > 0 {
		declared, _ := c.declaredProperties(schema)
		for name, property := range declared.members() {
			if c.spend(1) {
				f.fields = append(f.fields, c.outlineOf(name, depth-1, property.children...))
			}
		}
	}
	return f
}

// kindOf returns a value's one type other than null, or nothing.
func kindOf(types []string) string {
	if types = slices.DeleteFunc(slices.Clone(types), func(name string) bool { return name == "null" }); len(types) != 1 {
		return ""
	}
	return strings.Replace(types[0], "integer", "number", 1)
}

var separators = strings.NewReplacer("_", "", "-", "")

// bare folds the spellings of one name together.
func bare(name string) string { return separators.Replace(strings.ToLower(name)) }

// in returns the arguments that go to a part of the request.
func (o *outline) in(location rest.Location) []argument {
	return slices.DeleteFunc(slices.Clone(o.arguments), func(a argument) bool { return a.In != location })
}

// argumentIn returns the one argument that has one of some names, or nil.
func (o *outline) argumentIn(names vocabulary) *argument {
	found := slices.DeleteFunc(slices.Clone(o.arguments), func(a argument) bool { return a.In == rest.InPath || !names[bare(a.Name)] })
	if len(found) != 1 {
		return nil
	}
	return &found[0]
}

// headerIn returns the first header that has one of some names, or nothing.
func headerIn(headers []string, names vocabulary) string {
	if at := slices.IndexFunc(headers, func(name string) bool { return names[bare(name)] }); at >= 0 {
		return headers[at]
	}
	return ""
}

// readsRecord reports whether the operation gives one record.
func (o *outline) readsRecord() bool {
	if o == nil || o.method != http.MethodGet || o.risk != adapter.Read {
		return false
	}
	list, _ := o.listing()
	return o.content.kind == "object" && len(o.content.fields) > 1 && list == ""
}
