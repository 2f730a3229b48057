package rest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

// The content types in which a body can be built field by field.
const (
	JSON      = "application/json"
	Form      = "application/x-www-form-urlencoded"
	Multipart = "multipart/form-data"
)

// placed is a parameter with its value.
type placed struct {
	Parameter
	value any
	// undeclared means that the caller chose the name.
	undeclared bool
}

// place pairs the arguments with their parameters.
func (t *Template) place(arguments map[string]any) ([]placed, error) {
	all := make([]placed, 0, len(arguments))
	for _, p := range t.Parameters {
		value, given := arguments[p.argument()]
		switch {
		case p.Value != nil:
			all = append(all, placed{Parameter: p, value: *p.Value})
		case given:
			all = append(all, placed{Parameter: p, value: value})
		case p.In == InPath:
			return nil, fmt.Errorf("%s is missing, and the path needs it", p.argument())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if !slices.ContainsFunc(t.Parameters, func(p Parameter) bool { return p.argument() == name }) {
			all = append(all, placed{Parameter{Name: name, In: t.Others}, arguments[name], true})
		}
	}
	return all, nil
}

// request builds the request for a call, without credentials.
func (t *Template) request(ctx context.Context, baseURL string, arguments map[string]any) (*http.Request, error) {
	all, err := t.place(arguments)
	if err != nil {
		return nil, err
	}
	address, header := t.escapedPath, http.Header{"Accept": {"application/json, */*;q=0.5"}, "User-Agent": {"Countersign"}}
	var query, body []placed
	for _, p := range all {
		switch p.In {
		case InPath:
			if address, err = fillPath(address, p.Parameter, p.value); err != nil {
				return nil, err
			}
		case InHeader:
			header.Set(p.Name, exact.Text(p.value))
		case InQuery:
			query = append(query, p)
		case InBody, AsBody:
			body = append(body, p)
		}
	}
	if pairs, err := spread(query); err != nil {
		return nil, err
	} else if len(pairs) > 0 {
		address += "?" + encodePairs(pairs)
	}
	var content io.Reader
	if len(body) > 0 || t.ContentType != "" && !slices.ContainsFunc(t.Parameters, func(p Parameter) bool { return p.In == AsBody }) {
		encoded, contentType, err := encodeBody(cmp.Or(t.ContentType, JSON), body)
		if err != nil {
			return nil, err
		}
		content = bytes.NewReader(encoded)
		header.Set("Content-Type", contentType)
	}
	request, err := http.NewRequestWithContext(ctx, t.Method, baseURL+address, content)
	if err != nil {
		return nil, errors.New("the template's path is not a valid address")
	}
	request.Header = header
	return request, nil
}

// spread turns parameters into the pairs of a query or form. A name that the
// caller chose must not be one that a server could read as another's: an object's
// field could otherwise pose as the scope parameter.
func spread(parameters []placed) ([]pair, error) {
	var all []pair
	owners := make(map[string]int, len(parameters))
	for i, p := range parameters {
		pairs, err := formPairs(p.Parameter, p.value)
		if err != nil {
			return nil, err
		}
		for _, pair := range pairs {
			name := asServersRead(pair.name)
			if owner, taken := owners[name]; taken && owner != i && (p.callerNames() || parameters[owner].callerNames()) {
				return nil, fmt.Errorf("%s is given twice", pair.name)
			}
			owners[name] = i
		}
		all = append(all, pairs...)
	}
	return all, nil
}

// callerNames reports whether the caller, and not the template, names what is sent.
func (p placed) callerNames() bool {
	_, isObject := p.value.(map[string]any)
	return p.undeclared || isObject && p.exploded()
}

// asServersRead folds a name as servers do: some ignore case, some read a dot as an
// underscore, and some take owner[] and owner[0] for owner.
func asServersRead(name string) string {
	if strings.ContainsAny(name, "[]. ") {
		name = nameSeparator.ReplaceAllString(strings.Trim(listIndex.ReplaceAllString(name, ""), "[] "), "_")
	}
	return strings.ToLower(name)
}

var listIndex, nameSeparator = regexp.MustCompile(`\[[0-9]*\]`), regexp.MustCompile(`[. \[\]]+`)

func encodeBody(contentType string, fields []placed) (body []byte, fullType string, err error) {
	mediaType, _, _ := mime.ParseMediaType(contentType) // checked with the template
	whole := slices.IndexFunc(fields, func(p placed) bool { return p.In == AsBody })
	switch {
	case whole >= 0 && len(fields) > 1:
		return nil, "", errors.New("the body is given both as a whole and field by field")
	case mediaType == Form:
		pairs, err := spread(fields)
		return []byte(encodePairs(pairs)), contentType, err
	case mediaType == Multipart:
		return encodeMultipart(fields)
	case whole >= 0 && IsJSON(mediaType):
		return exact.Encode(fields[whole].value), contentType, nil
	case whole >= 0:
		return []byte(exact.Text(fields[whole].value)), contentType, nil
	case !IsJSON(mediaType) && len(fields) > 0:
		return nil, "", fmt.Errorf("a body of type %s must be given as a whole", mediaType)
	case !IsJSON(mediaType):
		return nil, contentType, nil
	}
	object := make(map[string]any, len(fields))
	for _, field := range fields {
		if _, taken := object[field.Name]; taken {
			return nil, "", fmt.Errorf("%s is given twice", field.Name)
		}
		object[field.Name] = field.value
	}
	return exact.Encode(object), contentType, nil
}

// partName escapes a name as browsers do, and the backslash that parsers disagree about.
var partName = strings.NewReplacer(`"`, "%22", `\`, "%5C", "\r", "%0D", "\n", "%0A")

func encodeMultipart(fields []placed) (body []byte, fullType string, err error) {
	for i, field := range fields {
		// An object is one JSON part here, where a URL-encoded form would spread it.
		if _, isObject := field.value.(map[string]any); isObject && field.In == InBody && field.Style == "" {
			fields[i].Style = "json"
		}
	}
	pairs, err := spread(withoutFiles(fields))
	if err != nil {
		return nil, "", err
	}
	var buffer bytes.Buffer
	writer := multipart.NewWriter(&buffer)
	for _, part := range pairs {
		header := textproto.MIMEHeader{"Content-Disposition": {`form-data; name="` + partName.Replace(part.name) + `"`}}
		if part.isJSON {
			header.Set("Content-Type", JSON)
		}
		content, err := writer.CreatePart(header)
		if err == nil {
			_, err = io.WriteString(content, part.value)
		}
		if err != nil {
			return nil, "", err
		}
	}
	err = errors.Join(writeFiles(writer, fields), writer.Close())
	return buffer.Bytes(), writer.FormDataContentType(), err
}

// IsJSON reports whether a media type is JSON or built on it.
func IsJSON(mediaType string) bool {
	return strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json")
}
