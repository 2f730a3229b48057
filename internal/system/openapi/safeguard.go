package openapi

import (
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/rest"
)

// labels is a part of a review. A wrong suggestion promises a safety that is not
// there, so each is made only where the document leaves little doubt.
type labels = map[string]any

var (
	versionArguments = vocabularyOf("version lockversion rowversion revision rev etag concurrencystamp concurrencytoken contentversion resourceversion")
	keyNames         = vocabularyOf("idempotencykey xidempotencykey idempotencytoken")
	numbered         = regexp.MustCompile(`(?i)(id|index|number)[0-9]*$`)
	idName           = vocabularyOf("id")
	// verbs end the paths of APIs that name what they do.
	verbs = map[string]string{"create": "create", "add": "create", "update": "update", "edit": "update", "modify": "update",
		"delete": "delete", "remove": "delete"}
)

// outlines holds a document's operations by method and route.
type outlines map[string]*outline

func (all outlines) at(method, route string) *outline { return all[method+" "+route] }

// suggestSafeguards gives each operation the labels that the API's shape suggests.
func (r *reader) suggestSafeguards() {
	all := outlines{}
	for _, o := range r.outlines {
		all[o.method+" "+o.route] = o
	}
	for i, o := range r.outlines {
		var suggested labels
		switch o.risk {
		case adapter.Read:
			suggested = o.shape()
		case adapter.Write:
			suggested = all.safeguards(o)
		case adapter.Funds, adapter.Approval: // they never run
		}
		if len(suggested) > 0 {
			r.document.Operations[i].Safeguards = exact.Encode(suggested)
		}
	}
}

func (all outlines) safeguards(write *outline) labels {
	suggested := labels{}
	if header := headerIn(write.takes, keyNames); header != "" {
		suggested["idempotency"] = labels{"header": header}
	} else if key := write.argumentIn(keyNames); key != nil {
		suggested["idempotency"] = labels{"argument": key.Argument}
		all.suggestRecovery(write, key.Name, suggested)
	}
	kind := write.kind()
	if kind == "create" {
		all.suggestRemoval(write, suggested)
	}
	read, bindings := all.recordOf(write)
	if read == nil || kind != "update" && kind != "delete" {
		return suggested
	}
	preview := labels{"read": read.key, "arguments": bindings}
	if kind == "update" && !all.suggestUpdate(write, read, suggested) {
		return suggested
	}
	if suggested["kind"], suggested["preview"] = kind, preview; read.at != "$" {
		preview["record"] = read.at
	}
	// A time of last change is no suggestion: it is often too coarse, and the default digest misses nothing.
	if etag := headerIn(read.gives, vocabularyOf("etag")); etag != "" && headerIn(write.takes, vocabularyOf("ifmatch")) != "" {
		preview["versionHeader"], suggested["conditional"] = etag, labels{"header": "If-Match"}
	} else if version := write.argumentIn(versionArguments); version != nil && isVersion(read.content.get(version.Name)) {
		preview["version"], suggested["conditional"] = read.at+"."+version.Name, labels{"argument": version.Argument}
	}
	return suggested
}

// isVersion tells a record's own counter from the version of something that it describes.
func isVersion(f field) bool {
	if name := bare(f.name); name == "version" || name == "revision" {
		return f.kind == "number" && (f.label == "" || strings.Contains(strings.ToLower(f.label), "optimistic") || strings.Contains(f.label, "乐观锁"))
	}
	return f.kind == "number" || f.kind == "string"
}

func (o *outline) kind() string {
	switch verb := verbs[path.Base(o.route)]; {
	case verb != "":
		return verb
	case o.method == http.MethodPost:
		return "create"
	case o.method == http.MethodDelete:
		return "delete"
	}
	return "update"
}

// recordOf returns the read of the one record that a write is about, and its arguments.
func (all outlines) recordOf(write *outline) (*outline, labels) {
	id, routes := write.argumentIn(idName), []string{write.route}
	if parent := path.Dir(write.route); verbs[path.Base(write.route)] != "" {
		routes = []string{parent + "/get", parent + "/detail"}
	} else if id != nil && write.method == http.MethodPut && !strings.HasSuffix(write.route, "{}") {
		routes = []string{write.route + "/{}"}
	} else if write.method == http.MethodDelete && !strings.HasSuffix(write.route, "{}") {
		return nil, nil
	}
	for _, route := range routes {
		read := all.at(http.MethodGet, route)
		if !read.readsRecord() {
			continue
		}
		sources := write.in(rest.InPath)
		if route != write.route && id != nil {
			sources = append(sources, *id)
		}
		if bindings := bind(read, sources, nil); bindings != nil && (route == write.route || id != nil) {
			return read, bindings
		}
	}
	return nil, nil
}

// bind pairs the arguments that pick a record, in their order, with a write's arguments and then
// with a value of its result. It returns nil unless they pair up, and nothing else is required.
func bind(target *outline, sources []argument, result []string) labels {
	var from []string
	for _, source := range sources {
		from = append(from, "input."+source.Argument)
	}
	from = append(from, result...)
	picks := target.in(rest.InPath)
	if id := target.argumentIn(idName); id != nil && len(picks) < len(from) {
		picks = append(picks, *id)
	}
	if len(picks) != len(from) {
		return nil
	}
	bindings := labels{}
	for i, pick := range picks {
		bindings[pick.Argument] = labels{"from": from[i]}
	}
	if slices.ContainsFunc(target.arguments, func(a argument) bool { return a.required && bindings[a.Argument] == nil }) {
		return nil
	}
	return bindings
}

// suggestUpdate reports whether a write sets the fields of a read's record, and suggests what follows from that.
func (all outlines) suggestUpdate(write, read *outline, suggested labels) bool {
	fields := slices.DeleteFunc(write.in(rest.InBody), func(a argument) bool { return a.Name == "id" || keyNames[bare(a.Name)] })
	shown, alike, unread := 0, 0, 0
	for _, a := range fields {
		switch kind := read.content.get(a.Name).kind; {
		case kind != "" && kind == kindOf(a.schema.get("type").texts()):
			shown, alike = shown+1, alike+1
		case read.content.get(a.Name).name != "":
			shown++
		case credentialName.MatchString(a.Name) && !a.required:
			unread++
		}
	}
	// A body without a plain value may as well add its records to a collection.
	if !slices.ContainsFunc(fields, func(a argument) bool { return !mayBeStructured(a.schema) }) || 2*shown < len(fields) {
		return false
	}
	// A field that is not read as it is written would not survive, whatever the merge. Beside a PATCH, none is needed.
	replaces := write.method != http.MethodPatch
	if replaces && alike+unread == len(fields) && all.at(http.MethodPatch, write.route) == nil {
		suggested["merge"] = labels{"fields": "arguments"}
	}
	if (suggested["merge"] != nil || !replaces && 2*alike >= len(fields)) && !write.mayMove() {
		suggested["undo"] = labels{}
	}
	return true
}

// mayMove reports whether a write can change the name by which its record is found.
func (o *outline) mayMove() bool {
	variables := o.in(rest.InPath)
	if !strings.HasSuffix(o.route, "{}") {
		return false
	}
	key := variables[len(variables)-1].Name
	return !numbered.MatchString(key) && slices.ContainsFunc(o.in(rest.InBody), func(a argument) bool { return a.Name == "name" || a.Name == key })
}

// suggestRemoval undoes a create by the delete of the same kind of record, if the receipt gives its id.
func (all outlines) suggestRemoval(create *outline, suggested labels) {
	remove, id := all.at(http.MethodDelete, create.route+"/{}"), ""
	result := "result" + strings.TrimPrefix(create.at, "$")
	if verbs[path.Base(create.route)] != "" {
		if remove = all.at(http.MethodDelete, path.Dir(create.route)+"/delete"); create.content.kind == "number" {
			id = result
		}
	} else if remove != nil && create.content.kind == "object" {
		variables := remove.in(rest.InPath)
		name := variables[len(variables)-1].Name
		// The id of /sprints/{sprintId} is the record's own; that of /members/{userId} is not.
		if noun, isID := strings.CutSuffix(bare(name), "id"); isID && strings.HasPrefix(bare(path.Base(create.route)), noun) && create.content.get(name).name == "" {
			name = "id"
		}
		if kind := create.content.get(name).kind; (kind == "number" || kind == "string") && strings.HasSuffix(bare(name), "id") {
			id = result + "." + name
		}
	}
	if remove == nil || id == "" || remove.risk != adapter.Write || len(create.in(rest.InBody)) == 0 {
		return
	}
	if read, _ := all.recordOf(remove); read != nil {
		if bindings := bind(remove, create.in(rest.InPath), []string{id}); bindings != nil {
			suggested["kind"], suggested["undo"] = "create", labels{"write": remove.key, "arguments": bindings}
		}
	}
}

// suggestRecovery looks a write up by its key, if the collection can be searched by that and shows it.
func (all outlines) suggestRecovery(write *outline, key string, suggested labels) {
	search := all.at(http.MethodGet, write.route)
	if search == nil || search.risk != adapter.Read {
		return
	}
	list, records := search.listing()
	filter := search.argumentIn(keyNames)
	if bindings := bind(search, write.in(rest.InPath), nil); filter != nil && bindings != nil && records.get(key).name != "" {
		attempt := labels{"from": "attempt.key"}
		bindings[filter.Argument] = attempt
		suggested["recovery"] = labels{"read": search.key, "arguments": bindings, "succeeded": labels{"path": list + "[*]." + key, "equals": attempt}}
	}
}
