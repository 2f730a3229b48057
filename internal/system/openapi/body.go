package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/system/rest"
)

const jsonPatch = "application/json-patch+json"

var errFileBody = errors.New("its body is a file, and files cannot be sent")

func (c *call) addBody(declared []*node) error {
	body, err := c.resolve(c.source.get("requestBody"))
	if err != nil {
		return fmt.Errorf("its body is unknown: %w", err)
	}
	in := func(place string) []*node {
		return slices.DeleteFunc(slices.Clone(declared), func(p *node) bool { return location(p) != place })
	}
	switch bodies, form := in("body"), in("formdata"); {
	case body.get("content").size() > 0:
		return c.addContent(body, body.get("content"))
	case len(bodies) == 1:
		return c.addContent(bodies[0], c.swaggerContent("consumes", bodies[0]))
	case len(form) > 0:
		return c.addFormData(form)
	case len(bodies) > 1:
		// Not valid, but it is how annotations are used to list a body's fields.
		c.note(bodies[0], "%s: its several body parameters are taken as the fields of one JSON object", c.key())
		c.template.ContentType = rest.JSON
		for _, p := range bodies {
			c.arguments = append(c.arguments, argument{rest.Parameter{Name: p.get("name").text(), In: rest.InBody}, c.parameterSchema(p), p.get("required").isTrue()})
		}
	}
	return nil
}

// swaggerContent puts a Swagger 2.0 body or response into the form of OpenAPI 3's content.
func (c *call) swaggerContent(keyword string, media *node) *node {
	content := newObject()
	for _, mediaType := range cmp.Or(c.source.get(keyword), c.root.get(keyword)).texts() {
		if c.spend(1) {
			content.set(mediaType, media)
		}
	}
	if content.size() == 0 {
		content.set(rest.JSON, media)
	}
	return content
}

func (c *call) addFormData(form []*node) error {
	c.template.ContentType = rest.Form
	if offered := c.swaggerContent("consumes", yes); offered.get(rest.Multipart) != nil && offered.get(rest.Form) == nil {
		c.template.ContentType = rest.Multipart
	}
	before := len(c.arguments)
	for _, p := range form {
		field := argument{rest.Parameter{Name: p.get("name").text(), In: rest.InBody}, c.parameterSchema(p), p.get("required").isTrue()}
		if err := c.addField(p, field, p); err != nil {
			return err
		}
	}
	if len(c.arguments) == before {
		return errFileBody
	}
	return nil
}

// preference ranks a media type: the lower, the more faithfully it carries arguments.
func preference(mediaType string) int {
	return slices.Index([]bool{
		mediaType == rest.JSON, mediaType == "application/merge-patch+json", rest.IsJSON(mediaType), strings.HasSuffix(mediaType, "/*") && !strings.HasPrefix(mediaType, "image/"),
		mediaType == rest.Form, mediaType == rest.Multipart, strings.HasPrefix(mediaType, "text/"), true,
	}, true)
}

// chooseMedia returns the best content type that is offered, bare and in full, with its description.
func (c *call) chooseMedia(content *node) (mediaType, contentType string, media *node) {
	for written, candidate := range content.members() {
		bare, parameters, err := mime.ParseMediaType(clip(written, maxTitle))
		if err != nil || !strings.Contains(bare, "/") {
			bare, parameters = "*/*", nil
		}
		if c.spend(1) && (media == nil || preference(bare) < preference(mediaType)) {
			delete(parameters, "charset") // it is always UTF-8
			delete(parameters, "boundary")
			mediaType, contentType, media = bare, mime.FormatMediaType(bare, parameters), candidate
		}
	}
	if strings.Contains(mediaType, "*") {
		return rest.JSON, rest.JSON, media
	}
	return mediaType, contentType, media
}

func (c *call) addContent(body, content *node) error {
	mediaType, contentType, media := c.chooseMedia(content)
	source := media.get("schema")
	if _, err := c.resolve(source); err != nil {
		return fmt.Errorf("its body is unknown: %w", err)
	}
	parts := c.flatten(source)
	schema := c.convert(parts, place{name: "body"})
	c.needs = c.alternativeNeeds(parts)
	// ASP.NET lists application/json for a JSON Patch too, but by default reads it only under its own type.
	if c.method == http.MethodPatch && hasType(schema, "array") && content.get(jsonPatch) != nil {
		mediaType, contentType = jsonPatch, jsonPatch
	}
	// Java's generators call a stream of JSON binary.
	if schema.get("format").text() == "binary" && content.get(rest.JSON) != nil && !c.swagger {
		schema = newObject()
	}
	required, isForm := body.get("required").isTrue(), mediaType == rest.Form || mediaType == rest.Multipart
	// Servers that bind a body want {} at least, whatever their document says. A GET or a DELETE goes without.
	bodiless := c.method == http.MethodGet || c.method == http.MethodHead || c.method == http.MethodDelete
	if bodiless && isForm && schema.get("properties") == nil {
		return nil
	}
	if required || !bodiless || contentType != rest.JSON {
		c.template.ContentType = contentType
	}
	switch fields := asOneObject(schema); {
	case isFile(schema):
		return errFileBody
	case fields != nil && isForm:
		return c.addFormFields(media, fields)
	case fields != nil && rest.IsJSON(mediaType):
		return c.addJSONFields(media, fields)
	case rest.IsJSON(mediaType):
	case isForm || schema.get("type") != nil && mayBeStructured(schema):
		return fmt.Errorf("its body would have to be written as %s, and only JSON, forms and plain text can be", mediaType)
	case !strings.HasPrefix(mediaType, "text/") && (!hasType(schema, "string") || mediaType == "application/octet-stream" || !strings.HasPrefix(mediaType, "application/")):
		return errFileBody
	case schema.get("type") == nil:
		schema.set("type", newText("string"))
	}
	if description := clip(body.get("description").text(), maxFieldDescription); description != "" {
		schema.set("description", newText(description))
	}
	c.arguments = append(c.arguments, argument{rest.Parameter{Name: "body", In: rest.AsBody}, schema, required})
	return nil
}

func (c *call) addJSONFields(media, schema *node) error {
	fields := c.bodyFields(schema)
	// Springdoc describes an upload as JSON unless it is told otherwise.
	if len(fields) == 1 && isFile(fields[0].schema) {
		return c.addFormFields(media, schema)
	}
	c.arguments = append(c.arguments, fields...)
	return nil
}

func (c *call) addFormFields(media, schema *node) error {
	before, fields := len(c.arguments), c.bodyFields(schema)
	for _, field := range fields {
		if err := c.addField(media, field, media.get("encoding").get(field.Name)); err != nil {
			return err
		}
	}
	if len(fields) > 0 && len(c.arguments) == before {
		return errFileBody
	}
	return nil
}

// bodyFields returns an object's fields as arguments, and notes whether it takes others.
func (c *call) bodyFields(schema *node) (fields []argument) {
	required := setOf(schema.get("required").texts())
	for name, property := range schema.get("properties").members() {
		if name != "" {
			fields = append(fields, argument{rest.Parameter{Name: name, In: rest.InBody}, property, required[name]})
		}
	}
	switch others := schema.get("additionalProperties"); {
	case others == nil && schema.get("properties") == nil:
		c.others = yes
	case others != no:
		c.others = others
	}
	return fields
}

// asOneObject returns a body's schema as that of one object, or nil if the body is
// none. Alternatives are pooled; see alternativeNeeds for what still holds of each.
// Where it takes one record or a list of them, one record is offered.
func asOneObject(schema *node) *node {
	isObject := hasType(schema, "object") || cmp.Or(schema.get("type"), schema.get("enum"), schema.get("anyOf")) == nil
	var alternatives []*node
	for _, alternative := range schema.get("anyOf").elements() {
		if alternative = asOneObject(alternative); alternative.get("properties") != nil {
			alternatives = append(alternatives, alternative)
		}
	}
	switch {
	case len(alternatives) > 0:
		return pool(schema, alternatives)
	case isObject:
		return schema
	}
	return nil
}

func pool(shared *node, alternatives []*node) *node {
	pooled, properties, votes := newObject().set("additionalProperties", shared.get("additionalProperties")), newObject(), map[string]int{}
	variants, seen := newObject(), map[string]bool{}
	for _, alternative := range alternatives {
		for name, property := range alternative.get("properties").members() {
			if key := string(property.appendJSON([]byte(name))); !seen[key] {
				seen[key] = true
				variants.set(name, newList(append(variants.get(name).elements(), property)...))
			}
		}
		for _, name := range alternative.get("required").texts() {
			votes[name]++
		}
		if others := alternative.get("additionalProperties"); others != nil && others != no {
			pooled.set("additionalProperties", yes)
		}
	}
	for name, property := range shared.get("properties").members() {
		properties.set(name, property)
	}
	required := shared.get("required").texts()
	for name, choices := range variants.members() {
		if votes[name] == len(alternatives) {
			required = append(required, name)
		}
		switch {
		case properties.get(name) != nil:
		case choices.size() == 1:
			properties.set(name, choices.children[0])
		default:
			properties.set(name, newObject().set("description", choices.children[0].get("description")).set("anyOf", choices))
		}
	}
	return pooled.set("properties", properties).set("required", newTexts(required))
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
