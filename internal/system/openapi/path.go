package openapi

import (
	"errors"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/system/rest"
)

var (
	// queryExpression is a URI template's {?a,b}, whose parameters are declared anyway.
	queryExpression = regexp.MustCompile(`\{[?&][^{}]*\}`)
	// pathVariable also matches what routers add: {id:[0-9]{1,9}}, {id?}, {*rest}, {+rest}.
	pathVariable  = regexp.MustCompile(`\{([*+]*)([^{}/:?*+]+)([*+]?)\??(?::(?:[^{}]|\{[^{}]*\})*)?\}`)
	colonVariable = regexp.MustCompile(`/:\w+`)
)

// route is a document's path in the terms of a call template.
type route struct {
	path string
	// variables and fixed are its path parameters, and the query that it spells out.
	variables, fixed []rest.Parameter
}

func parseRoute(written string) (route, error) {
	var r route
	if len(written) > maxAddress {
		return r, errors.New("its path is too long")
	}
	path := colonVariable.ReplaceAllStringFunc(queryExpression.ReplaceAllString(rooted(strings.TrimSpace(written)), ""),
		func(variable string) string { return "/{" + variable[2:] + "}" })
	path = pathVariable.ReplaceAllStringFunc(path, func(variable string) string {
		match := pathVariable.FindStringSubmatch(variable)
		if !slices.ContainsFunc(r.variables, func(p rest.Parameter) bool { return p.Name == match[2] }) {
			r.variables = append(r.variables, rest.Parameter{Name: match[2], In: rest.InPath, AllowSlash: match[1]+match[3] != ""})
		}
		return "{" + match[2] + "}"
	})
	// Documents tell several operations on one path apart by a fragment or a query.
	path, _, _ = strings.Cut(path, "#")
	path, query, _ := strings.Cut(path, "?")
	switch {
	case strings.Contains(path+"/", "/*/") || strings.Contains(path, "**"):
		return r, errors.New("its path is a wildcard, not an address")
	case strings.Contains(path, "://"):
		return r, errors.New("its path is a whole address, and calls go only to the connection's")
	}
	r.path = path
	r.variables = slices.DeleteFunc(r.variables, func(p rest.Parameter) bool { return !strings.Contains(path, "{"+p.Name+"}") })
	values, _ := url.ParseQuery(query) // what can be read is kept
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if value := values.Get(name); !strings.Contains(value, "{") && !credentialName.MatchString(name) {
			r.fixed = append(r.fixed, rest.Parameter{Name: name, In: rest.InQuery, Value: &value})
		}
	}
	return r, nil
}
