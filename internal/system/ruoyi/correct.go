package ruoyi

import (
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

// facts are what the document says of an operation, and the importer does not keep.
type facts struct {
	// unusable says why it is left out, or is empty.
	unusable string
	// times names the fields that are times, in its arguments and a read's reply.
	times []string
	// taken and returned name the fields of its body and its reply, at any depth, and own those of the record itself.
	taken, returned, own []string
}

var (
	namesID   = regexp.MustCompile(`^id$|Id$`)
	namesTime = regexp.MustCompile(`(^time|Time|^date|Date)(s|Start|Begin|End)?$|^(start|end)Day$`)
	// A time that has no partner at the other end is a range by itself.
	opensRange  = regexp.MustCompile(`^(begin|start)[A-Z]|(Begin|Start)$`)
	closesRange = regexp.MustCompile(`^end[A-Z]|End$`)

	signingIn = regexp.MustCompile(`^/system/(auth|oauth2|captcha)/|/callback/|^/pay/notify/(order|refund|transfer)`)
	files     = regexp.MustCompile(`/(export[\w-]*|import[\w-]*|get-import-template|download|upload[\w-]*)$`)
)

// object returns the object that a path of names leads to, or nil.
func object(value any, path ...string) values {
	found, _ := value.(values)
	for _, name := range path {
		found, _ = found[name].(values)
	}
	return found
}

// correct makes a decoded document say what the wire does, and returns the facts by operation key.
func correct(document values) map[string]*facts {
	delete(document, "servers")
	c := corrector{object(document, "components", "schemas")}
	for _, schema := range c.schemas {
		correctTypes(schema)
	}
	all := map[string]*facts{}
	for path, item := range object(document, "paths") {
		for method, operation := range object(item) {
			method = strings.ToUpper(method)
			all[method+" "+path] = c.operation(method, path, object(operation))
		}
	}
	return all
}

type corrector struct {
	schemas values
}

func (c corrector) operation(method, path string, operation values) *facts {
	known := &facts{unusable: whyUnusable(path, operation)}
	if known.unusable != "" {
		clear(operation)
		return known
	}
	known.times = correctParameters(strings.TrimPrefix(path, prefix), operation)
	content := object(operation, "requestBody", "content", "application/json")
	note := func(name string, schema values) {
		if schema["pattern"] == timePattern || object(schema, "items")["pattern"] == timePattern {
			known.times = append(known.times, name)
		}
	}
	c.walk(content["schema"], map[string]bool{}, func(name string, schema values) {
		known.taken = append(known.taken, name)
		note(name, schema)
	})
	for _, media := range object(operation, "responses", "200", "content") {
		reply := c.resolve(object(media)["schema"])
		known.own = slices.Collect(maps.Keys(object(c.resolve(object(reply, "properties", "data")), "properties")))
		c.walk(reply, map[string]bool{}, func(name string, schema values) {
			if known.returned = append(known.returned, name); method == http.MethodGet {
				note(name, schema)
			}
		})
	}
	known.times = sortedSet(known.times)
	return known
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func whyUnusable(path string, operation values) string {
	switch route, admin := strings.CutPrefix(path, prefix); {
	case operation == nil || !admin:
		return "it is no part of " + prefix + ", to which a member's token belongs"
	case strings.HasSuffix(route, "**"):
		return "it stands in for a module that is turned off, or serves files"
	case signingIn.MatchString(route) && route != "/system/auth/get-permission-info":
		return "it signs someone in, or is for another server to call"
	case files.MatchString(route):
		return "it takes or gives a file"
	}
	return ""
}

func (c corrector) resolve(schema any) values {
	if name, ok := object(schema)["$ref"].(string); ok {
		return object(c.schemas[name[strings.LastIndex(name, "/")+1:]])
	}
	return object(schema)
}

// walk visits each field of a schema, at any depth. Menus and departments contain themselves.
func (c corrector) walk(schema any, seen map[string]bool, visit func(name string, schema values)) {
	if name, isRef := object(schema)["$ref"].(string); schema == nil || seen[name] {
		return
	} else if isRef {
		seen[name] = true
	}
	resolved := c.resolve(schema)
	for name, field := range object(resolved, "properties") {
		visit(name, object(field))
		c.walk(field, seen, visit)
	}
	c.walk(resolved["items"], seen, visit)
}

// createOnly are the fields that an update takes and ignores.
var createOnly = map[string][]string{prefix + "/system/user/update": {"password"}, prefix + "/system/tenant/update": {"username", "password"}}

// forUpdate corrects the schema that an update shares with a create: it needs the id, and not what only a create does.
func forUpdate(path string, text json.RawMessage) json.RawMessage {
	decoded, _ := exact.Decode(text) // the importer wrote it
	schema := object(decoded)
	if !strings.HasSuffix(path, "/update") || object(schema, "properties", "id") == nil {
		return text
	}
	for _, name := range createOnly[path] {
		delete(object(schema, "properties"), name)
	}
	required, _ := schema["required"].([]any)
	schema["required"] = append(slices.DeleteFunc(required, func(name any) bool {
		return name == "id" || object(schema, "properties", exact.Text(name)) == nil
	}), "id")
	return exact.EncodeLike(schema, text)
}

// correctTypes goes through a schema's own fields. Those that it refers to have their own turn.
func correctTypes(value any) {
	schema := object(value)
	switch {
	case schema == nil:
		return
	case schema["format"] == "date-time":
		asTime(schema)
	case schema["format"] == "int64":
		asID(schema)
	}
	for _, field := range object(schema, "properties") {
		correctTypes(field)
	}
	correctTypes(schema["items"])
	correctTypes(schema["additionalProperties"])
}

func asTime(schema values) {
	label := schema["description"]
	clear(schema)
	if maps.Copy(schema, values{"type": "string", "pattern": timePattern, "description": "yyyy-MM-dd HH:mm:ss"}); label != nil {
		schema["title"] = label
	}
}

// asID takes both forms of a Long, which RuoYi writes as a string once it is too large for JavaScript.
func asID(schema values) {
	delete(schema, "format")
	schema["type"], schema["pattern"] = []any{"integer", "string"}, `^-?[0-9]+$`
}

// correctParameters returns the names of those that are times. The fields of a query object all claim to be strings.
func correctParameters(route string, operation values) (times []string) {
	parameters, _ := operation["parameters"].([]any)
	has := func(pattern *regexp.Regexp) bool {
		return slices.ContainsFunc(parameters, func(p any) bool {
			name := exact.Text(object(p)["name"])
			return pattern.MatchString(name) && namesTime.MatchString(name)
		})
	}
	paired, kept := has(opensRange) && has(closesRange), []any{}
	for _, value := range parameters {
		p, schema := object(value), object(value, "schema")
		name := exact.Text(p["name"])
		switch {
		// One without a schema is an annotation that names no real parameter. With sync, reading an order settles it.
		case p["in"] == "header", p["in"] == "query" && schema == nil, name == "sync" && strings.HasPrefix(route, "/pay/"):
			continue
		case schema == nil:
		case name == "pageNo" || name == "pageSize":
			if p["required"], schema["type"], schema["minimum"] = false, "integer", 1; name == "pageSize" {
				schema["maximum"] = pageSize
			}
		case p["in"] == "query" && (schema["format"] == "date-time" || namesTime.MatchString(name) && (schema["type"] == "string" || schema["type"] == "array")):
			times = append(times, name)
			correctTime(p, paired && (opensRange.MatchString(name) || closesRange.MatchString(name)))
		case namesID.MatchString(name) && schema["type"] == "string":
			schema["type"] = []any{"string", "integer"}
		default:
			correctTypes(schema)
		}
		kept = append(kept, p)
	}
	operation["parameters"] = kept
	return times
}

func correctTime(parameter values, hasPartner bool) {
	schema := object(parameter, "schema")
	isRange := schema["type"] == "array" || strings.HasPrefix(exact.Text(parameter["example"]), "[") || schema["format"] == nil && !hasPartner
	schema["description"] = parameter["description"]
	delete(parameter, "example")
	delete(parameter, "description")
	if asTime(schema); isRange {
		schema["items"] = values{"type": "string", "pattern": timePattern}
		delete(schema, "pattern")
		maps.Copy(schema, values{"type": "array", "minItems": 2, "maxItems": 2, "description": "[from, to], each yyyy-MM-dd or yyyy-MM-dd HH:mm:ss"})
		parameter["style"] = "deepObject"
	}
}
