package openapi

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/countersign/countersign/internal/bulk"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/yamlfault"
)

// maxMerged limits the names that YAML merge keys copy in one document.
const maxMerged = 1_000_000

// unreadable is why a document cannot be parsed, and where.
type unreadable struct {
	line   int
	reason string
}

func tooManyValues() *unreadable {
	return &unreadable{0, fmt.Sprintf("the document has more than %d values; split it", MaxValues)}
}

func withoutBOM(data []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // what is not text is reported by parse
	return decoded
}

func parse(data []byte) (*node, *unreadable) {
	data = withoutBOM(data)
	if !utf8.Valid(data) {
		number := 0
		for line := range bytes.Lines(data) {
			if number++; !utf8.Valid(line) {
				break
			}
		}
		return nil, &unreadable{number, "the document is not UTF-8 text; save it as UTF-8"}
	}
	switch start := bytes.TrimSpace(data); {
	case len(start) == 0:
		return nil, &unreadable{1, "the document is empty"}
	case start[0] == '<':
		return nil, &unreadable{1, "this is a web page or XML; give the JSON or YAML document that the page shows, such as /v3/api-docs or /swagger.json"}
	case start[0] == '{' || start[0] == '/': // a comment, which the JSON parser then names
		return parseJSON(data)
	}
	return parseYAML(data)
}

// parseJSON is not left to the YAML parser, which is slower and refuses some JSON.
func parseJSON(data []byte) (*node, *unreadable) {
	if bulk.JSONExceeds(data, MaxValues) {
		return nil, tooManyValues()
	}
	p := jsonParser{data: data, line: 1,
		decoder: jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
	root, err := p.value()
	if err == nil {
		if _, err = p.decoder.ReadToken(); errors.Is(err, io.EOF) {
			return root, nil
		} else if err == nil {
			err = errors.New("more follows the document")
		}
	}
	offset := p.decoder.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = syntax.ByteOffset, syntax.Err
	}
	return nil, &unreadable{p.lineAt(offset), fmt.Sprintf("the document is not valid JSON: %v", err)}
}

type jsonParser struct {
	decoder *jsontext.Decoder
	data    []byte
	// line is that of the offset counted.
	line    int
	counted int64
}

func (p *jsonParser) lineAt(offset int64) int {
	if offset > p.counted {
		p.line, p.counted = p.line+bytes.Count(p.data[p.counted:offset], []byte("\n")), offset
	}
	return p.line
}

func (p *jsonParser) value() (*node, error) {
	token, err := p.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &node{line: p.lineAt(p.decoder.InputOffset()), scalar: token.String()}
	switch token.Kind() {
	case '{':
		n.kind, n.scalar = object, ""
		return n, p.fill(n, '}')
	case '[':
		n.kind, n.scalar = list, ""
		return n, p.fill(n, ']')
	case '"':
		n.kind = text
	case '0':
		n.kind = number
	case 't', 'f':
		n.kind = boolean
	}
	return n, nil
}

func (p *jsonParser) fill(n *node, end jsontext.Kind) error {
	if p.decoder.StackDepth() > exact.MaxDepth {
		return exact.ErrTooDeep
	}
	for p.decoder.PeekKind() != end {
		var name string
		if n.kind == object {
			token, err := p.decoder.ReadToken()
			if err != nil {
				return err
			}
			name = token.String()
		}
		switch child, err := p.value(); {
		case err != nil:
			return err
		case n.kind == object:
			n.set(name, child)
		default:
			n.children = append(n.children, child)
		}
	}
	_, err := p.decoder.ReadToken()
	return err
}

func parseYAML(data []byte) (*node, *unreadable) {
	if bulk.YAMLExceeds(data, MaxValues) {
		return nil, tooManyValues()
	}
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		line, why := yamlfault.Explain(data, err)
		return nil, &unreadable{line, "the document is not valid YAML: " + why}
	}
	if len(document.Content) == 0 {
		return nil, &unreadable{1, "the document is empty"}
	}
	p := yamlParser{anchored: map[*yaml.Node]*node{}}
	root := p.value(document.Content[0])
	if p.merged > maxMerged {
		return nil, &unreadable{1, fmt.Sprintf("the document's merge keys (<<) copy more than %d values", maxMerged)}
	}
	return root, nil
}

type yamlParser struct {
	anchored map[*yaml.Node]*node
	merged   int
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)

func (p *yamlParser) value(source *yaml.Node) *node {
	if source.Alias != nil {
		source = source.Alias
	}
	n := &node{line: source.Line}
	if source.Anchor != "" {
		if shared := p.anchored[source]; shared != nil {
			return shared
		}
		p.anchored[source] = n
	}
	switch tag := source.ShortTag(); {
	case source.Kind == yaml.MappingNode:
		p.fill(n, source.Content)
	case source.Kind == yaml.SequenceNode:
		n.kind = list
		for _, element := range source.Content {
			n.children = append(n.children, p.value(element))
		}
	case tag == "!!null":
		n.scalar = "null"
	case tag == "!!bool":
		n.kind, n.scalar = boolean, strings.ToLower(source.Value)
	case (tag == "!!int" || tag == "!!float") && jsonNumber.MatchString(source.Value):
		n.kind, n.scalar = number, source.Value
	default:
		n.kind, n.scalar = text, source.Value
	}
	return n
}

func (p *yamlParser) fill(n *node, pairs []*yaml.Node) {
	n.kind, n.names, n.children = object, make([]string, 0, len(pairs)/2), make([]*node, 0, len(pairs)/2)
	for i := 0; i+1 < len(pairs); i += 2 {
		value := p.value(pairs[i+1])
		if pairs[i].Value != "<<" {
			n.set(pairs[i].Value, value)
			continue
		}
		for _, source := range append([]*node{value}, value.elements()...) {
			if p.merged += 1 + source.size(); p.merged > maxMerged {
				return
			}
			for name, inherited := range source.members() {
				if n.get(name) == nil {
					n.set(name, inherited)
				}
			}
		}
	}
}
