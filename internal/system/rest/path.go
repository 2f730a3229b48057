package rest

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// unescaped matches what cannot stand in a path, apart from a placeholder.
var unescaped = regexp.MustCompile(placeholder.String() + `|%[0-9A-Fa-f]{2}|[^-\w.~!$&'()*+,;=:@/]`)

// escapePath escapes a template's own text. If any were left, net/url would
// escape the whole path afresh, and turn an argument's %2F back into a slash.
func escapePath(path string) string {
	return unescaped.ReplaceAllStringFunc(path, func(match string) string {
		if len(match) > 1 && (match[0] == '{' || match[0] == '%') {
			return match
		}
		return escape(match)
	})
}

// fillPath puts a value in place of its placeholder.
func fillPath(path string, p Parameter, value any) (string, error) {
	text, err := pathText(p, value)
	// In OData's Customers('{id}'), a quote would end the key unless it is doubled.
	path = strings.ReplaceAll(path, "'{"+p.Name+"}'", "'"+strings.ReplaceAll(text, "%27", "%27%27")+"'")
	return strings.ReplaceAll(path, "{"+p.Name+"}", text), err
}

// pathText returns a value as it stands in a path, escaped.
func pathText(p Parameter, value any) (string, error) {
	parts := flatten(value)
	if len(parts) == 0 {
		return "", fmt.Errorf("%s cannot be empty, because it is part of the path", p.argument())
	}
	for i, part := range parts {
		if err := checkPathPart(part, p.AllowSlash); err != nil {
			return "", fmt.Errorf("%s %w, because it is part of the path", p.argument(), err)
		}
		parts[i] = escape(part)
	}
	_, isObject := value.(map[string]any)
	lead, separator := "", ","
	switch {
	case p.Style == "label" && p.exploded():
		lead, separator = ".", "."
	case p.Style == "label":
		lead = "."
	case p.Style == "matrix" && p.exploded() && isObject:
		lead, separator = ";", ";"
	case p.Style == "matrix" && p.exploded():
		lead, separator = ";"+p.Name+"=", ";"+p.Name+"="
	case p.Style == "matrix":
		lead = ";" + p.Name + "="
	}
	if isObject && p.exploded() {
		var fields []string
		for field := range slices.Chunk(parts, 2) {
			fields = append(fields, strings.Join(field, "="))
		}
		parts = fields
	}
	return lead + strings.Join(parts, separator), nil
}

var percentEscape = regexp.MustCompile(`%[[:xdigit:]]{2}`)

// checkPathPart refuses what escaping cannot make safe. Many servers and proxies
// unescape a path before they route it, and would read %2F as a slash.
func checkPathPart(part string, allowSlash bool) error {
	// Behind such a proxy, a path is unescaped twice, and a stray % may be passed over.
	part = percentEscape.ReplaceAllStringFunc(part, func(escape string) string {
		unescaped, _ := url.PathUnescape(escape) // the pattern has checked it
		return unescaped
	})
	if strings.Contains(part, `\`) || strings.Contains(part, "/") && !allowSlash {
		return errors.New(`cannot hold / or \`)
	}
	if strings.ContainsFunc(part, unicode.IsControl) {
		return errors.New("cannot hold a line break or another control character")
	}
	for segment := range strings.SplitSeq(part, "/") {
		// Servlet containers read "..;" as "..".
		if name, _, _ := strings.Cut(segment, ";"); strings.Trim(name, ". ") == "" {
			return errors.New("cannot be empty or only dots")
		}
	}
	return nil
}
