package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/rest"
)

const (
	maxTitle       = 200
	maxDescription = 1000
	maxArguments   = 2000
)

// argument is one member of a call's flat object of arguments.
type argument struct {
	rest.Parameter
	schema   *node
	required bool
}

// call is one attempt at building an operation's template and schema.
type call struct {
	*converter
	*entry
	template  rest.Template
	arguments []argument
	// others is the schema of the body's fields that have no name in the document.
	others *node
	// needs are sets of the body's fields, of which one must be given.
	needs [][]string
}

func (r *reader) operation(e *entry) (Operation, error) {
	source, err := r.resolve(e.source)
	if err != nil {
		return Operation{}, err
	}
	if e.source = source; !source.is(object) {
		return Operation{}, errors.New("it is not described by an object")
	}
	c, err := r.fitCall(e)
	if err != nil {
		return Operation{}, err
	}
	schema := c.inputSchema()
	template := exact.Encode(c.template)
	if _, err := rest.ParseTemplate(template); err != nil {
		return Operation{}, err
	}
	for _, w := range c.warnings {
		r.warn(w.at, "%s", w.message)
	}
	title, description := wording(e)
	risk := suggestRisk(e.method, e.path, e.id(), title, e.tags)
	r.outlines = append(r.outlines, c.outline(risk))
	return Operation{Method: e.method, Path: e.path,
		Key: e.key(), Code: e.code, Title: cmp.Or(title, e.key()), Description: description, Tags: e.tags,
		Template: template, InputSchema: schema.appendJSON(nil), Risk: risk}, nil
}

// fitCall builds a call in as much detail as fits a model.
func (r *reader) fitCall(e *entry) (*call, error) {
	route, err := parseRoute(e.path)
	if err != nil {
		return nil, err
	}
	base, added := r.basePaths(e)
	for detail := fullDetail; ; detail = detail.less() {
		c := &call{converter: &converter{reader: r, detail: detail}, entry: e,
			template: rest.Template{Method: e.method, BasePath: base, Path: added + route.path, Parameters: slices.Clone(route.fixed)}}
		err := c.build(route)
		r.expanded += c.spent
		switch {
		case c.overspent() && detail != leastDetail:
			continue
		case c.overspent():
			return nil, fmt.Errorf("the schema of its arguments is larger than %d KiB", maxSchemaBytes>>10)
		case len(c.arguments) > maxArguments:
			return nil, fmt.Errorf("it has more than %d arguments", maxArguments)
		case c.shortened:
			c.note(e.source, "%s: the schema is too large or deep for a model, so its innermost objects take any fields", e.key())
		}
		return c, err
	}
}

func (c *call) build(route route) error {
	declared, err := c.declaredParameters()
	if err != nil {
		return err
	}
	c.addPath(route, declared)
	for _, p := range declared {
		if err := c.addParameter(p); err != nil {
			return err
		}
	}
	c.template.TextReply = c.answersWithText()
	return c.addBody(declared)
}

// inputSchema names the arguments, and adds them to the template.
func (c *call) inputSchema() *node {
	c.separateNames()
	properties, required := newObject(), []string(nil)
	for _, a := range c.arguments {
		if properties.set(a.Argument, a.schema); a.required {
			required = append(required, a.Argument)
		}
		if a.Argument == a.Name {
			a.Argument = ""
		}
		c.template.Parameters = append(c.template.Parameters, a.Parameter)
	}
	schema := newObject().set("type", newText("object")).set("properties", properties)
	if len(required) > 0 {
		schema.set("required", newTexts(required))
	}
	schema.set("anyOf", c.neededArguments())
	if c.others != nil {
		c.template.Others = rest.InBody
	}
	return schema.set("additionalProperties", c.others)
}

// separateNames gives colliding names their location as a prefix. That can make
// a new collision, in which the name that has no prefix yet gets one.
func (c *call) separateNames() {
	for i := range c.arguments {
		c.arguments[i].Argument = c.arguments[i].Name
	}
	for changed := true; changed; {
		uses := make(map[string]int, len(c.arguments))
		for _, a := range c.arguments {
			uses[a.Argument]++
		}
		changed = false
		for i, a := range c.arguments {
			if uses[a.Argument] > 1 && a.Argument == a.Name && a.In != rest.AsBody {
				c.arguments[i].Argument, changed = string(a.In)+"_"+a.Name, true
			}
		}
	}
}

func wording(e *entry) (title, description string) {
	description = clip(cmp.Or(e.source.get("description"), e.item.get("description")).text(), maxDescription)
	firstLine, _, _ := strings.Cut(description, "\n")
	title = cmp.Or(clip(e.source.get("summary").text(), maxTitle), clip(firstLine, maxTitle), clip(e.item.get("summary").text(), maxTitle))
	if title == description {
		description = ""
	}
	if e.source.get("deprecated").isTrue() {
		description = strings.TrimSpace("Deprecated. " + description)
	}
	return strings.Join(strings.Fields(title), " "), description
}

// answersWithText reports whether the document says that success is plain text.
func (c *call) answersWithText() bool {
	for status, response := range c.source.get("responses").members() {
		if !c.spend(1) || !strings.HasPrefix(status, "2") {
			continue
		}
		response, _ = c.resolve(response) // a reply needs no description to be read
		content := response.get("content")
		if c.swagger {
			content = c.swaggerContent("produces", response)
		}
		for mediaType, media := range content.members() {
			schema, _ := c.resolve(media.get("schema"))
			if c.spend(1) && (schema.get("type").text() == "string" || content.size() == 1 && strings.HasPrefix(mediaType, "text/plain")) {
				return true
			}
		}
	}
	return false
}
