package rest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/countersign/countersign/adapter"
)

// Template says how a capability's arguments become an HTTP request.
type Template struct {
	Method string `json:"method"`
	// BasePath is where the API lies on its host. A connection whose address has
	// a path of its own replaces it.
	BasePath string `json:"basePath,omitempty"`
	// Path follows the base path. {name} stands for a path parameter.
	Path       string      `json:"path"`
	Parameters []Parameter `json:"parameters,omitempty"`
	// Others is where arguments go that no parameter names: [InQuery] or [InBody].
	// The default is the query for GET, HEAD and DELETE, and otherwise the body.
	Others Location `json:"others,omitempty"`
	// ContentType is the body's. Given, a body of fields is sent even if it has
	// none; otherwise it is JSON, and sent only if it has some.
	ContentType string `json:"contentType,omitempty"`
	// TextReply says that the system answers a write with plain text. Without it,
	// a reply that is not JSON leaves the write's outcome unknown.
	TextReply bool `json:"textReply,omitempty"`
	// Envelope replaces the connection's.
	Envelope *Envelope `json:"envelope,omitempty"`

	escapedPath string
}

// Location is a part of a request.
type Location string

// The places that an argument can go. No argument becomes a cookie.
const (
	InPath   Location = "path"
	InQuery  Location = "query"
	InHeader Location = "header"
	// InBody is one top-level field of the body.
	InBody Location = "body"
	// AsBody is the whole body.
	AsBody Location = "wholeBody"
)

// Parameter places one argument, or one fixed value.
type Parameter struct {
	// Name is the one on the wire. Argument is the caller's, and defaults to it.
	Name     string   `json:"name"`
	Argument string   `json:"argument,omitempty"`
	In       Location `json:"in"`
	// Style and Explode are OpenAPI's, with its defaults. Two styles are added:
	// "tabDelimited" from Swagger 2.0, and "json" for a value that is sent as JSON.
	Style   string `json:"style,omitempty"`
	Explode *bool  `json:"explode,omitempty"`
	// AllowSlash lets a path parameter hold slashes, which are sent as %2F.
	AllowSlash bool `json:"allowSlash,omitempty"`
	// Value is sent in place of an argument. It is the only way to set a header.
	Value *string `json:"value,omitempty"`
}

func (p Parameter) argument() string { return cmp.Or(p.Argument, p.Name) }

func (p Parameter) exploded() bool {
	if p.Explode != nil {
		return *p.Explode
	}
	return p.In != InPath && (p.Style == "" || p.Style == "form")
}

var (
	placeholder = regexp.MustCompile(`\{([^{}/]+)\}`)
	methods     = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch,
		http.MethodDelete, http.MethodOptions}
	formStyles = []string{"", "form", "spaceDelimited", "pipeDelimited", "tabDelimited", "deepObject", "json"}
	styles     = map[Location][]string{
		InPath: {"", "simple", "label", "matrix"}, InQuery: formStyles, InBody: formStyles, InHeader: {""}, AsBody: {""},
	}
)

// ParseTemplate reads and checks a template, and fills in its defaults.
func ParseTemplate(text json.RawMessage) (*Template, error) {
	t := &Template{}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(t); err != nil {
		return nil, fmt.Errorf("the call template cannot be read: %w", err)
	}
	if t.Method = strings.ToUpper(t.Method); !slices.Contains(methods, t.Method) {
		return nil, fmt.Errorf("the method %q is not one of %s", t.Method, strings.Join(methods, ", "))
	}
	if !strings.HasPrefix(t.Path, "/") || strings.ContainsAny(placeholder.ReplaceAllString(t.Path, ""), "?#{}") {
		return nil, fmt.Errorf("the path %q must start with /, close its braces, and hold no ? or #", t.Path)
	}
	if t.BasePath != "" && !strings.HasPrefix(t.BasePath, "/") || strings.ContainsAny(t.BasePath, "?#{}") {
		return nil, fmt.Errorf("the base path %q must start with /, and hold no braces, ? or #", t.BasePath)
	}
	switch {
	case t.Others == "" && (t.Method == http.MethodGet || t.Method == http.MethodHead || t.Method == http.MethodDelete):
		t.Others = InQuery
	case t.Others == "":
		t.Others = InBody
	case t.Others != InQuery && t.Others != InBody:
		return nil, fmt.Errorf(`others is %q, but must be "query" or "body"`, t.Others)
	}
	if _, parameters, err := mime.ParseMediaType(cmp.Or(t.ContentType, JSON)); err != nil {
		return nil, fmt.Errorf("the content type %q: %w", t.ContentType, err)
	} else if !strings.EqualFold(cmp.Or(parameters["charset"], "utf-8"), "utf-8") {
		return nil, fmt.Errorf("the content type %q names a charset, but bodies are always UTF-8", t.ContentType)
	}
	t.escapedPath = escapePath(t.Path)
	for _, match := range placeholder.FindAllStringSubmatch(t.Path, -1) {
		if !slices.ContainsFunc(t.Parameters, func(p Parameter) bool { return p.In == InPath && p.Name == match[1] }) {
			t.Parameters = append(t.Parameters, Parameter{Name: match[1], In: InPath})
		}
	}
	for _, p := range t.Parameters {
		if err := t.check(p); err != nil {
			return nil, fmt.Errorf("the parameter %q %w", p.Name, err)
		}
	}
	return t, nil
}

func (t *Template) check(p Parameter) error {
	allowed, known := styles[p.In]
	switch {
	case p.Name == "":
		return errors.New("needs a name")
	case !known:
		return fmt.Errorf("is in %q, which is not path, query, header, body or wholeBody", p.In)
	case !slices.Contains(allowed, p.Style):
		return fmt.Errorf("cannot have the style %q in the %s", p.Style, p.In)
	case p.In == InPath && !strings.Contains(t.Path, "{"+p.Name+"}"):
		return errors.New("is not in the path")
	case p.In == InHeader && p.Value == nil:
		return errors.New("is a header, which takes a fixed value and no argument")
	case p.In == InHeader && (!adapter.SettableHeader(p.Name) || !httpguts.ValidHeaderFieldValue(*p.Value)):
		return errors.New("is not a header that a template can set")
	}
	return nil
}
