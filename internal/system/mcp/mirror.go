package mcp

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/countersign/countersign/internal/exact"
)

const mirrorKeyword = "x-mcp-header"

// mirror is an argument that the stateless revision also sends in an Mcp-Param header, for routers.
type mirror struct {
	header string
	path   []string
}

func mirrorsIn(schema json.RawMessage) (mirrors []mirror, err error) {
	root, err := exact.Decode(schema)
	if err != nil {
		return nil, fmt.Errorf("the tool's inputSchema: %w", err)
	}
	var walk func(node any, path []string) error
	walk = func(node any, path []string) error {
		object, _ := node.(map[string]any)
		if given, ok := object[mirrorKeyword]; ok {
			name, _ := given.(string)
			if path == nil || !httpguts.ValidHeaderFieldName(name) || !slices.Contains([]string{"string", "integer", "boolean"}, exact.Text(object["type"])) ||
				slices.ContainsFunc(mirrors, func(m mirror) bool { return strings.EqualFold(m.header, name) }) {
				return fmt.Errorf("%s %.40q must be a header's name, used once, on a string, integer or boolean", mirrorKeyword, exact.Text(given))
			}
			mirrors = append(mirrors, mirror{name, path})
		}
		properties, _ := object["properties"].(map[string]any)
		for name, property := range properties {
			if err := walk(property, append(slices.Clip(path), name)); err != nil {
				return err
			}
		}
		return nil
	}
	err = walk(root, nil)
	return mirrors, err
}

func (c *call) header(arguments map[string]any) http.Header {
	header := http.Header{"Mcp-Name": {headerValue(c.tool.Name)}}
	for _, m := range c.mirrors {
		var value any = arguments
		for _, name := range m.path {
			object, _ := value.(map[string]any)
			value = object[name]
		}
		if value != nil {
			header.Set("Mcp-Param-"+m.header, headerValue(exact.Text(value)))
		}
	}
	return header
}

// headerValue wraps whatever is not plain visible ASCII, so that text stays text.
func headerValue(text string) string {
	const open, end = "=?base64?", "?="
	if text != strings.TrimSpace(text) || strings.HasPrefix(text, open) && strings.HasSuffix(text, end) ||
		strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return open + base64.StdEncoding.EncodeToString([]byte(text)) + end
	}
	return text
}
