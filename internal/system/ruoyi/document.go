package ruoyi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/bulk"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/system/openapi"
	"github.com/countersign/countersign/internal/system/rest"
)

var moduleName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,39}$`)

// Fetch implements [openapi.Dialect]. It takes the whole document: not every module
// has a group of its own, and only the whole shows which operations have gone.
func (c *client) Fetch(ctx context.Context, module string) (data []byte, filter openapi.Filter, err error) {
	if !moduleName.MatchString(module) {
		return nil, filter, fault.Invalid.New("a module is the word after %s/ in its paths, such as system, bpm or oa", prefix)
	}
	filter.PathPrefixes = []string{prefix + "/" + module + "/"}
	for _, path := range []string{"/v3/api-docs/all", "/v3/api-docs"} {
		// The document lies outside the envelope, and needs no token.
		call, err := c.prepare(c.asUser, rest.Template{Method: http.MethodGet, Path: path, Envelope: &rest.Envelope{}})
		if err == nil {
			data, err = call.Do(ctx, adapter.Request{})
		}
		if failure, _ := errors.AsType[*adapter.Error](err); failure != nil && failure.Cause != nil {
			return nil, filter, err
		} else if err == nil && openapi.Recognise(data) {
			return data, filter, nil
		}
	}
	return nil, filter, fault.Invalid.New("RuoYi serves no API document at /v3/api-docs. Turn on springdoc.api-docs.enabled, or import the document of a test server as a file")
}

// Read implements [openapi.Dialect].
func (c *client) Read(file string, data []byte, filter openapi.Filter) *openapi.Document {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // what is not text is reported below
	if bulk.JSONExceeds(data, openapi.MaxValues) {
		return openapi.Read(file, data, filter) // which refuses it
	}
	decoded, err := exact.Decode(data)
	source, _ := decoded.(values)
	if err == nil && (source["openapi"] == nil || object(source, "paths") == nil) {
		err = errors.New("it has no openapi field, or no paths")
	}
	if err != nil {
		refused := &openapi.Document{}
		refused.Problems.Errorf(file, 0, "this is not what RuoYi serves at /v3/api-docs, which is OpenAPI 3 as JSON: %.200s", err)
		return refused
	}
	facts := correct(source)
	document := openapi.Read(file, exact.EncodeLike(source, data), filter)
	if !document.Problems.OK() {
		return document
	}
	for key, known := range facts {
		document.Keep(key, document.Has(key) && known.unusable == "")
	}
	for i, skipped := range document.Skipped {
		if known := facts[skipped.Method+" "+skipped.Path]; known != nil {
			document.Skipped[i].Reason = cmp.Or(known.unusable, skipped.Reason)
		}
	}
	described := document.Operations
	document.Operations = nil
	for _, operation := range described {
		if known := cmp.Or(facts[operation.Key], &referred); known.unusable != "" {
			document.Skipped = append(document.Skipped, openapi.Skipped{Method: operation.Method, Path: operation.Path, Reason: known.unusable})
		} else {
			document.Operations = append(document.Operations, adapt(operation, known, func(warning string) {
				document.Problems.Warnf(file, 0, "%s %s", operation.Key, warning)
			}))
		}
	}
	addTodoDetail(document)
	return document
}

func addTodoDetail(document *openapi.Document) {
	const list = "GET " + prefix + todoPath
	document.Keep(todoDetailOperation.Key, document.Has(list))
	if i := slices.IndexFunc(document.Operations, func(o openapi.Operation) bool { return o.Key == list }); i >= 0 {
		detail := todoDetailOperation
		detail.Name, detail.Tags = todoDetailCode, document.Operations[i].Tags
		document.Operations = append(document.Operations, openapi.Operation{Operation: detail})
	}
}

// referred stands for an operation whose path is only a reference, and so was not corrected.
var referred = facts{unusable: "its path is described elsewhere, which RuoYi never does"}

var notInCode = regexp.MustCompile(`[^a-z0-9]+`)

// codeFor goes by method and path, since operation ids are not unique and change between versions.
func codeFor(method, path string) string {
	if method == http.MethodGet {
		method = ""
	}
	return strings.Trim(notInCode.ReplaceAllString(strings.ToLower(method+strings.TrimPrefix(path, prefix)), "_"), "_")
}

// adapt gives an imported operation its code, its times and its labels.
func adapt(operation openapi.Operation, known *facts, warn func(string)) openapi.Operation {
	var template values
	_ = json.Unmarshal(operation.Template, &template) // the importer wrote it
	if len(known.times) > 0 {
		template["times"] = known.times
	}
	// RuoYi never answers with bare text, whatever the type of its data.
	delete(template, "textReply")
	operation.Name, operation.Template = codeFor(operation.Method, operation.Path), exact.EncodeLike(template, operation.Template)
	operation.InputSchema = forUpdate(operation.Path, operation.InputSchema)
	review := suggest(&operation, known)
	if review.warning != "" {
		warn(review.warning)
		operation.Tags = append(slices.Clip(operation.Tags), review.tag)
		operation.Description = strings.TrimSpace(fmt.Sprintf("%s. This operation %s. %s", review.tag, review.warning, operation.Description))
	}
	operation.Risk, operation.Floor = cmp.Or(review.risk, operation.Risk), review.binding
	if len(review.labels) > 0 {
		operation.Labels = exact.Encode(review.labels)
	}
	return operation
}
