package extension

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/gate/catalog"
)

const (
	maxSkills      = 20
	maxOperations  = 50
	maxTitle       = 120
	maxDescription = 2000
	maxPath        = 1000
	maxProperties  = 1000
	maxItems       = 10_000
)

var (
	hyphenated    = regexp.MustCompile(`^[a-z][a-z0-9-]{0,59}$`)
	versionNumber = regexp.MustCompile(`^\d+\.\d+\.\d+$`)
	handlerName   = regexp.MustCompile(`^[A-Za-z]\w*$`)
	untranslated  = regexp.MustCompile(`^%[^%\s]+%$`)
)

// manifest reads an extension.json. Of the keys that only Ambleloft's own host acts on, it checks no more than the names.
type manifest struct{ texts source.Strings }

func (m manifest) read(n *source.Node) Extension {
	n.Only("$schema", "specVersion", "publisher", "name", "version", "displayName", "description", "engines", "main", "skills", "operations",
		"permissions", "configuration", "contributes", "activationEvents", "contextKeys", "authentication", "icon", "hooks")
	n.Need("specVersion").OneOf("1.0-draft")
	n.Need("engines").Only("api").Need("api").OneOf("1")
	const name = "up to 60 small letters, digits and hyphens"
	x := Extension{ID: n.Need("publisher").Match(hyphenated, name) + "." + n.Need("name").Match(hyphenated, name),
		Version: n.Need("version").Match(versionNumber, "three numbers, such as 1.0.0"),
		Name:    m.display(n.Need("displayName"), maxTitle), Description: m.display(n.Get("description"), maxDescription)}
	n.Get("operations").Distinct(0, maxOperations, func(entry *source.Node) string {
		operation := m.operation(entry, x.ID)
		x.Operations = append(x.Operations, operation)
		return operation.Operation
	})
	return x
}

func (m manifest) display(n *source.Node, most int) string {
	text := m.texts.Text(n.Text(0, most), "")
	if untranslated.MatchString(text) {
		n.Errorf("%s is not in extension.nls.json", text)
	}
	return text
}

func (m manifest) operation(n *source.Node, extension string) Operation {
	n.Key = "an operation"
	n.Only("id", "title", "description", "handler", "exposeTo", "effect", "projectScoped", "inputSchema", "outputSchema",
		"requiredPermissions", "timeoutMs", "risk", "enablement", "_meta")
	n.Need("handler").Match(handlerName, "the name of a function")
	id := regexp.MustCompile(`^` + regexp.QuoteMeta(extension) + `\.[A-Za-z][\w-]*$`)
	exposed := n.Need("exposeTo").Distinct(1, 2, func(to *source.Node) string { return to.OneOf("page", "agent") })
	return Operation{Title: m.display(n.Need("title"), maxTitle), Description: m.display(n.Need("description"), maxDescription),
		forPages:  slices.Contains(exposed, "page"),
		Extension: extension, Operation: n.Need("id").Match(id, extension+". and a name"),
		Write: n.Need("effect").OneOf("read", "write") == "write", PageOnly: !slices.Contains(exposed, "agent"), ProjectScoped: n.Need("projectScoped").Bool(),
		InputSchema: objectSchema(n.Need("inputSchema")), OutputSchema: objectSchema(n.Need("outputSchema"))}
}

func objectSchema(n *source.Node) json.RawMessage {
	checkSchema(n)
	if n == nil {
		return nil
	} else if err := catalog.CheckSchema(n.JSON()); err != nil {
		n.Errorf("%s", strings.Replace(err.Error(), "the input schema", n.Key, 1))
	}
	return n.JSON()
}

// checkSchema keeps to the part of JSON Schema that a manifest may use.
func checkSchema(n *source.Node) {
	n.Only("type", "description", "properties", "required", "additionalProperties", "items", "enum",
		"minLength", "maxLength", "minimum", "maximum", "minItems", "maxItems")
	switch n.Need("type").OneOf("object", "array", "string", "number", "integer", "boolean", "null") {
	case "object":
		if others := n.Need("additionalProperties"); others.Bool() {
			others.Errorf("additionalProperties must be false")
		}
		for _, property := range n.Need("properties").Entries(maxProperties) {
			checkSchema(property)
		}
	case "array":
		n.Need("maxItems").Int(0, maxItems)
		checkSchema(n.Need("items"))
	}
}
