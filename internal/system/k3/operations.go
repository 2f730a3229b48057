package k3

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/openapi"
)

func listCode(entity string) string { return "list_" + entity }
func getCode(entity string) string  { return "get_" + entity }
func opCode(op string) string       { return strings.ReplaceAll(op, ".", "_") }

// GetCapability returns the code of the capability that reads one of an entity's records.
func GetCapability(app, entity string) string { return app + "_" + getCode(entity) }

// The keys of an app's operations start with these.
const (
	ListKey = "LIST "
	GetKey  = "GET "
	OpKey   = "OP "
)

// Operations returns what a valid manifest offers: two reads for each entity, and
// a write for each op. Their labels are a floor. If relocated, ops go to the
// connection's address, whatever host the manifest names.
func Operations(m *k3wire.Manifest, relocated bool) []adapter.Operation {
	o := offer{Manifest: m, api: strings.TrimRight(m.OpsAPI, "/"), redacted: map[string][]string{}, fields: map[string]schema{}}
	if api, _ := url.Parse(o.api); api != nil && (relocated || besidePages(api, m.Web.URL)) {
		o.api = api.EscapedPath()
	}
	for _, entity := range m.Entities {
		o.redacted[entity.Type], o.fields[entity.Type] = slices.Clone(entity.Context.Redact), schema{}
	}
	names := slices.Sorted(maps.Keys(m.Ops))
	for _, name := range names {
		op := m.Ops[name]
		input := inputOf(op)
		maps.Copy(o.fields[op.Entity], asSchema(input["properties"]))
		input.walk("", "", func(_, field string, s schema) {
			if s["x-sensitive"] == true {
				o.redacted[op.Entity] = append(o.redacted[op.Entity], field)
			}
		})
	}
	var operations []adapter.Operation
	for _, entity := range m.Entities {
		if readable(entity.ListRoute) {
			operations = append(operations, o.list(entity))
		}
		if readable(entity.Route) {
			operations = append(operations, o.get(entity))
		}
	}
	for _, name := range names {
		operations = append(operations, o.write(name, m.Ops[name]))
	}
	return operations
}

// besidePages reports whether an app's ops are at the origin of its pages. A loopback
// address is a placeholder for that, unless the pages are on this machine too.
func besidePages(api *url.URL, web string) bool {
	pages, err := url.Parse(PageOrigin(web))
	return err == nil && (isLoopback(api.Hostname()) && !isLoopback(pages.Hostname()) || web != "" && PageOrigin(api.Scheme+"://"+api.Host) == pages.String())
}

// offer is a manifest with what its operations share.
type offer struct {
	*k3wire.Manifest
	api string
	// redacted and fields hold, by entity, what the assistant never reads, and the schemas that ops give its fields.
	redacted map[string][]string
	fields   map[string]schema
}

// labels is the part of a review that a manifest decides.
type labels struct {
	Kind       string               `json:"kind,omitempty"`
	Impact     string               `json:"impact,omitempty"`
	Redact     []string             `json:"redact,omitempty"`
	Confirm    string               `json:"confirm,omitempty"`
	Choose     []string             `json:"choose,omitempty"`
	Ask        []string             `json:"ask,omitempty"`
	Card       bool                 `json:"card,omitempty"`
	NoRules    bool                 `json:"noRules,omitempty"`
	Hidden     bool                 `json:"hidden,omitempty"`
	References map[string]reference `json:"references,omitempty"`
}

type reference struct {
	Read   string `json:"read"`
	Search string `json:"search,omitempty"`
	Query  string `json:"query,omitempty"`
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// titled words a read's title in the language of the entity's own, which may have both: 客户列表 Customer list.
func titled(title, chinese, english string) string {
	last := strings.LastIndexFunc(title, func(c rune) bool { return unicode.Is(unicode.Han, c) })
	if last < 0 {
		return title + english
	}
	_, size := utf8.DecodeRuneInString(title[last:])
	if first, second := title[:last+size], title[last+size:]; strings.HasPrefix(second, " ") {
		return first + chinese + second + english
	}
	return title + chinese
}

func (o offer) read(e k3wire.Entity, chinese, english, description string, t template, input schema) adapter.Operation {
	title := cmp.Or(e.Title, e.Type)
	if e.Route != "" {
		description += fmt.Sprintf(" In an answer, link a record's name: [name](%s%s/%s/ID).", k3wire.Scheme, o.ID, e.Type)
	}
	return adapter.Operation{Title: titled(title, chinese, english), Description: description, Tags: []string{title}, Risk: adapter.Read, Floor: true,
		Template: exact.Encode(t), InputSchema: exact.Encode(input), Labels: exact.Encode(labels{Redact: o.redactedWithin(e)})}
}

// redactedWithin adds to an entity's redacted fields those of the others, since its
// records may embed theirs. A name that the manifest gives to a field of its own is spared.
func (o offer) redactedWithin(e k3wire.Entity) []string {
	names, spared := slices.Clone(o.redacted[e.Type]), slices.Concat([]string{"id", "name", "title"}, e.Context.Expose)
	for _, other := range o.Entities {
		for _, name := range other.Context.Redact {
			if !slices.Contains(spared, name) && e.Filterable[name] == nil && e.Labels[name] == "" && o.fields[e.Type][name] == nil {
				names = append(names, name)
			}
		}
	}
	return distinct(names)
}

func (o offer) get(e k3wire.Entity) adapter.Operation {
	operation := o.read(e, "详情", " details", "One "+e.Type+" record.", template{Read: e.Route},
		schema{"type": "object", "required": []string{"id"}, "properties": schema{"id": schema{"type": []string{"string", "integer"}, "title": "ID"}}})
	operation.Key, operation.Code = GetKey+e.Type, getCode(e.Type)
	return operation
}

func (o offer) list(e k3wire.Entity) adapter.Operation {
	filters, properties := map[string]string{}, schema{
		k3wire.LimitParameter:  schema{"type": "integer", "minimum": 1, "maximum": k3wire.MaxLimit},
		k3wire.CursorParameter: schema{"type": "string", "description": "The value of next in the page before this one."},
	}
	for field, operators := range e.Filterable {
		for _, operator := range operators {
			if !slices.Contains(o.redacted[e.Type], field) {
				name := filterArgument(field, operator)
				filters[name], properties[name] = k3wire.Filter{Field: field, Operator: operator}.Key(), o.filterSchema(e, field, operator)
			}
		}
	}
	operation := o.read(e, "列表", " list", "The "+e.Type+" records that meet every filter given.",
		template{Read: e.ListRoute, Filters: filters}, schema{"type": "object", "properties": properties})
	operation.Key, operation.Code = ListKey+e.Type, listCode(e.Type)
	return operation
}

// filterArgument has no brackets or dots, which some models' providers refuse in a name.
func filterArgument(field string, operator k3wire.Operator) string {
	if field = strings.ReplaceAll(field, ".", "_"); operator == k3wire.Eq {
		return field
	}
	return field + "_" + string(operator)
}

var signs = map[k3wire.Operator]string{k3wire.Ne: " ≠", k3wire.In: " ∈", k3wire.Lt: " <", k3wire.Lte: " ≤",
	k3wire.Gt: " >", k3wire.Gte: " ≥", k3wire.Contains: " ≈", k3wire.Between: " ↔"}

// filterSchema borrows the field's type and labels from the ops that set it.
func (o offer) filterSchema(e k3wire.Entity, field string, operator k3wire.Operator) schema {
	declared, value := asSchema(o.fields[e.Type][field]), schema{"type": "string"}
	if operator != k3wire.Contains && !declared.allows("array") && !declared.allows("object") {
		for _, key := range []string{"type", "enum", "x-enumLabels", "x-format", "x-unit"} {
			if declared[key] != nil {
				value[key] = declared[key]
			}
		}
	}
	hint := hintOf(declared)
	switch operator {
	case k3wire.In:
		value = schema{"type": "array", "items": value, "minItems": 1, "maxItems": k3wire.MaxLimit}
	case k3wire.Between:
		value, hint = schema{"type": "array", "items": value, "minItems": 2, "maxItems": 2}, strings.TrimSpace("The lowest and the highest. "+hint)
	default:
	}
	if value["title"] = cmp.Or(e.Labels[field], exact.Text(declared["title"]), field) + signs[operator]; hint != "" {
		value["description"] = hint
	}
	return value
}

// hintOf tells a model what a property's annotations mean, since providers drop them.
func hintOf(s schema) string {
	values, _ := s["enum"].([]any)
	names := texts(s["x-enumLabels"])
	switch {
	case s["x-format"] == "money":
		return "in cents"
	case s["x-format"] == "date":
		return "YYYY-MM-DD"
	case s["x-format"] == "datetime":
		return "RFC 3339"
	case s["x-ref"] != nil:
		return "the id of a record of the type " + exact.Text(s["x-ref"])
	case s["x-unit"] != nil:
		return "in " + exact.Text(s["x-unit"])
	}
	for i := range names {
		names[i] = exact.Text(values[i]) + " = " + names[i]
	}
	return strings.Join(names, ", ")
}

func drafted(op k3wire.Op) bool { return op.Kind == "create" || op.Kind == "update" }

func intervenes(op k3wire.Op) bool {
	return op.Intervention.Confirm != "" || op.Intervention.Verify || len(op.Intervention.Choose)+len(op.Intervention.Input) > 0
}

func (o offer) write(name string, op k3wire.Op) adapter.Operation {
	l := labels{Kind: op.Kind, Impact: "low", Redact: slices.Clone(o.redacted[op.Entity]), References: map[string]reference{},
		Confirm: op.Intervention.Confirm, Choose: op.Intervention.Choose, Ask: op.Intervention.Input, Hidden: !op.Draftable(),
		Card: drafted(op) && op.Interaction == "action", NoRules: op.Presign != nil && !*op.Presign || intervenes(op)}
	if op.Intervention.Verify {
		l.Impact = "critical"
	} else if op.Risk != "" && op.Risk != "low" || op.Kind == "delete" {
		l.Impact = "high"
	}
	// Members see only the first line. The hints below it are for models.
	description := cmp.Or(op.Description, op.Title, name)
	inputOf(op).walk("", "", func(_, field string, s schema) {
		if hint := hintOf(s); hint != "" {
			description += fmt.Sprintf("\n%s: %s", field, hint)
		}
		target, _ := s["x-ref"].(string)
		app, entity, foreign := strings.Cut(target, "/")
		if !foreign {
			app, entity = o.ID, target
		}
		if app == o.ID && target != "" {
			l.Redact = append(l.Redact, o.redacted[entity]...)
			o.refer(l.References, target, o.Entity(entity))
		} else if foreign && target != "storage/file" {
			l.References[target] = reference{Read: GetCapability(app, entity)}
		}
	})
	o.refer(l.References, op.Entity, o.Entity(op.Entity))
	l.Redact = distinct(l.Redact)
	entity := o.Entity(op.Entity)
	return adapter.Operation{Key: OpKey + name, Code: opCode(name), Title: cmp.Or(op.Title, name), Description: strings.TrimSpace(description),
		Tags: []string{cmp.Or(entity.Title, entity.Type)}, Template: exact.Encode(o.template(name, op)), InputSchema: orderedInput(op),
		Risk: openapi.SuggestWriteRisk(name, op.Title, entity.Type, entity.Title), Labels: exact.Encode(l), Floor: true}
}

func (o offer) template(name string, op k3wire.Op) template {
	t, input := template{Op: name, API: o.api}, inputOf(op)
	if op.Kind == "create" {
		return t
	}
	t.Entity = op.Entity
	for _, argument := range []string{op.Entity + "Id", op.Entity + "_id", "id"} {
		property := input.property(argument)
		if ref := property["x-ref"]; property != nil && (ref == nil || ref == op.Entity || ref == o.ID+"/"+op.Entity) {
			t.Target = argument
		}
	}
	return t
}

// refer says how one of the app's own records is found, by its id and by its name.
func (o offer) refer(references map[string]reference, target string, e *k3wire.Entity) {
	if !readable(e.Route) {
		return
	}
	found := reference{Read: GetCapability(o.ID, e.Type)}
	if readable(e.ListRoute) {
		found.Search = o.ID + "_" + listCode(e.Type)
	}
	for _, field := range []string{"title", "name"} {
		if found.Search != "" && slices.Contains(e.Filterable[field], k3wire.Contains) && !slices.Contains(o.redacted[e.Type], field) {
			found.Query = filterArgument(field, k3wire.Contains)
		}
	}
	references[target] = found
}
