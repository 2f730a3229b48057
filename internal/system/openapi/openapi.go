// Package openapi turns a Swagger 2.0 or OpenAPI 3 document into operations for
// the http adapter.
//
// Real documents are rarely valid, so it validates nothing that a call does not
// need. It walks the parsed tree itself, because a loader of the whole model
// fails on one dangling reference and rounds large integers. What it cannot
// express is left out with a warning; an operation that could not be called is
// skipped with its reason.
package openapi

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/fault"
)

const (
	// MaxBytes limits a document.
	MaxBytes = 32 << 20
	// MaxValues limits the tree that it is parsed into.
	MaxValues = 2_000_000

	maxOperations = 20_000
	// maxExpansion limits the bytes of schema that are built for one document,
	// however its references and aliases multiply them.
	maxExpansion = 256 << 20
	maxWarnings  = 200
	maxTags      = 20
)

// Filter chooses the operations that have one of the tags and one of the path
// prefixes. An empty list allows any.
type Filter struct {
	Tags, PathPrefixes []string
}

// Document is what an API description offers.
type Document struct {
	Title string
	// BaseURL is where the document says that the API is: an address, only a path, or nothing.
	BaseURL string
	// Tags are those of the whole document, whatever the filter.
	Tags       []Tag
	Operations []Operation
	Skipped    []Skipped
	// Problems holds an error only if the whole document is unusable.
	Problems fault.Problems

	keys map[string]bool
}

// Has reports whether the document describes an operation, whatever the filter, and has not skipped it.
func (d *Document) Has(key string) bool { return d.keys[key] }

// Tag is a group of operations.
type Tag struct {
	Name       string `json:"name"`
	Operations int    `json:"operations"`
}

// Operation is one method on one path.
type Operation struct {
	adapter.Operation
	Method, Path string
}

// Skipped is an operation that could not be called.
type Skipped struct {
	Method string `json:"method"`
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Offered returns the operations as the catalog imports them.
func (d *Document) Offered() []adapter.Operation {
	offered := make([]adapter.Operation, len(d.Operations))
	for i, operation := range d.Operations {
		offered[i] = operation.Operation
	}
	return offered
}

var versionField = regexp.MustCompile(`^["']?\s*:\s*["']?[0-9]+(\.[0-9]+)*(-\w+)?["']?\s*([,}#\r\n]|$)`)

// Recognise reports, without parsing it, whether data looks like an API description.
func Recognise(data []byte) bool {
	data = withoutBOM(data)
	for _, name := range []string{"openapi", "swagger"} {
		for rest, found := data, true; found; {
			var before []byte
			before, rest, found = bytes.Cut(rest, []byte(name))
			startsKey := len(before) == 0 || strings.IndexByte("\r\n\"' {", before[len(before)-1]) >= 0
			if found && startsKey && versionField.Match(rest[:min(len(rest), 64)]) {
				return true
			}
		}
	}
	return false
}

// Read imports a document in JSON or YAML. The file's name is only for its problems.
func Read(file string, data []byte, filter Filter) *Document {
	r := &reader{file: file, targets: map[string]*node{}, patterns: map[string]*node{}, warned: map[string]bool{}}
	if failure := r.read(data, filter); failure != nil {
		r.document = Document{}
		r.document.Problems.Errorf(file, failure.line, "%s", failure.reason)
	}
	return &r.document
}

// reader holds what the operations of one document share.
type reader struct {
	file     string
	root     *node
	swagger  bool
	server   server
	document Document
	// outlines has one for each of the document's operations.
	outlines []*outline

	targets  map[string]*node
	patterns map[string]*node
	warned   map[string]bool
	expanded int
}

// entry is an operation as the document has it.
type entry struct {
	method, path, code string
	tags               []string
	item, source       *node
}

func (e *entry) key() string { return e.method + " " + e.path }

func (r *reader) read(data []byte, filter Filter) (failure *unreadable) {
	if len(data) > MaxBytes {
		return &unreadable{0, fmt.Sprintf("the document is larger than %d MiB", MaxBytes>>20)}
	}
	if r.root, failure = parse(data); failure != nil {
		return failure
	}
	if failure = r.checkVersion(); failure != nil {
		return failure
	}
	r.server = r.mainServer()
	r.document.Title = clip(r.root.get("info").get("title").text(), maxTitle)
	r.document.BaseURL = r.server.origin + r.server.path
	entries := r.entries()
	if len(entries) > maxOperations {
		return &unreadable{r.root.get("paths").at(), fmt.Sprintf("the document has more than %d operations", maxOperations)}
	}
	// Codes are given before filtering, so that no filter changes them.
	giveCodes(entries)
	r.document.Tags = countTags(entries)
	r.document.keys = make(map[string]bool, len(entries))
	for _, e := range entries {
		if r.document.keys[e.key()] = true; !filter.allows(e, r.server.path) {
			continue
		}
		if operation, err := r.operation(e); err != nil {
			r.document.Skipped = append(r.document.Skipped, Skipped{e.method, e.path, err.Error()})
			delete(r.document.keys, e.key())
		} else {
			r.document.Operations = append(r.document.Operations, operation)
		}
		if r.expanded > maxExpansion {
			return &unreadable{e.source.at(), fmt.Sprintf("the document's schemas expand to more than %d MiB; import it by tag or path prefix", maxExpansion>>20)}
		}
	}
	r.suggestSafeguards()
	if len(entries) == 0 {
		r.warn(r.root, "the document has no operations under paths; webhooks and callbacks are not imported")
	} else if len(r.document.Operations)+len(r.document.Skipped) == 0 {
		r.warn(nil, "none of the document's %d operations has the given tags and path prefixes", len(entries))
	}
	return nil
}

func (r *reader) checkVersion() *unreadable {
	version := cmp.Or(r.root.get("openapi"), r.root.get("swagger"), r.root.get("swaggerVersion"))
	major, _, _ := strings.Cut(version.text(), ".")
	switch paths := r.root.get("paths"); {
	case version == nil:
		return &unreadable{r.root.at(), "this is no API description: it has no openapi or swagger field"}
	case major != "2" && major != "3":
		return &unreadable{version.at(), fmt.Sprintf("the version %.20q is not Swagger 2.0 or OpenAPI 3", version.text())}
	case paths != nil && !paths.is(object) && !paths.is(null):
		return &unreadable{paths.at(), "paths must map each path to its operations"}
	}
	r.swagger = major == "2"
	return nil
}

var methods = []string{"GET", "PUT", "POST", "DELETE", "PATCH", "HEAD", "OPTIONS", "TRACE", "QUERY"}

func (r *reader) entries() (entries []*entry) {
	paths, err := r.resolve(r.root.get("paths"))
	if err != nil {
		r.warn(r.root.get("paths"), "the paths are left out: %v", err)
	}
	for path, written := range paths.members() {
		if strings.HasPrefix(path, "x-") || len(entries) > maxOperations {
			continue
		}
		item, err := r.resolve(written)
		if err != nil {
			r.warn(written, "the path %s is left out: %v", path, err)
		}
		for _, method := range methods {
			if source := cmp.Or(item.get(strings.ToLower(method)), item.get(method)); source != nil {
				entries = append(entries, &entry{method: method, path: path, item: item, source: source, tags: tagsOf(source)})
			}
		}
	}
	return entries
}

func tagsOf(operation *node) (tags []string) {
	written := operation.get("tags").elements()
	for _, tag := range written[:min(len(written), maxTags)] {
		if name := clip(tag.text(), maxTitle); name != "" && !slices.Contains(tags, name) {
			tags = append(tags, name)
		}
	}
	return tags
}

func countTags(entries []*entry) (tags []Tag) {
	places := map[string]int{}
	for _, e := range entries {
		for _, name := range e.tags {
			if _, seen := places[name]; !seen {
				places[name], tags = len(tags), append(tags, Tag{Name: name})
			}
			tags[places[name]].Operations++
		}
	}
	return tags
}

func (f Filter) allows(e *entry, basePath string) bool {
	hasTag := func(wanted string) bool {
		return slices.ContainsFunc(e.tags, func(tag string) bool { return strings.EqualFold(tag, strings.TrimSpace(wanted)) })
	}
	hasPrefix := func(prefix string) bool {
		prefix = rooted(strings.TrimSpace(prefix))
		return strings.HasPrefix(rooted(e.path), prefix) || len(prefix) > len(basePath) && strings.HasPrefix(basePath+rooted(e.path), prefix)
	}
	return (len(f.Tags) == 0 || slices.ContainsFunc(f.Tags, hasTag)) && (len(f.PathPrefixes) == 0 || slices.ContainsFunc(f.PathPrefixes, hasPrefix))
}

func rooted(path string) string { return "/" + strings.TrimPrefix(path, "/") }

// warn says each thing once, at the first place where it was met.
func (r *reader) warn(at *node, format string, args ...any) {
	message := clip(fmt.Sprintf(format, args...), maxDescription)
	switch {
	case r.warned[message] || len(r.warned) > maxWarnings:
		return
	case len(r.warned) == maxWarnings:
		r.document.Problems.Warnf(r.file, 0, "there are more than %d warnings; the rest are not shown", maxWarnings)
	default:
		r.document.Problems.Warnf(r.file, at.at(), "%s", message)
	}
	r.warned[message] = true
}
