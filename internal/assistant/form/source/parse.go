// Package source finds the templates that a skill declares, reads their strict
// YAML, and resolves their %key% strings.
//
// The bundle and the OpenAPI importer take YAML as people write it, with aliases
// and merge keys. A template must mean the same to every host, so this reader
// takes the core schema alone, and refuses the rest by file and line.
package source

import (
	"bytes"
	"errors"
	"io"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"
	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/yamlfault"
)

type limits struct{ bytes, nodes, depth int }

var templateLimits = limits{bytes: 128 << 10, nodes: 15_000, depth: 12}

const (
	// maxDigits limits the characters of a number, as it is typed and as it is written out.
	maxDigits = 80
	// maxKeyBytes is also about what YAML allows without a question mark. Each message about a value repeats its key.
	maxKeyBytes = 1024
	// maxFaults are enough to go on with; later templates are not read.
	maxFaults = 200
)

var (
	reservedKeys = []string{"<<", "__proto__", "constructor", "prototype"}
	decimalForm  = regexp.MustCompile(`^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$`)
	radixForm    = regexp.MustCompile(`^0(o[0-7]+|x[[:xdigit:]]+)$`)
	infiniteForm = regexp.MustCompile(`^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

// Block is the text of one template: a whole file, or a fenced block in one.
type Block struct {
	File string
	// Line is how many lines of the file come before the text.
	Line int
	Text string
}

type document struct {
	Block
	limits
	strings  Strings
	problems *fault.Problems
}

func (d *document) errorf(line int, format string, args ...any) {
	d.problems.Errorf(d.File, d.Line+line, format, args...)
}

// Parse reads a template in YAML or JSON. It returns nil if that cannot be done.
// What is found wrong, now or by the methods of [Node], is added to problems.
func Parse(block Block, strings Strings, problems *fault.Problems) *Node {
	return (&document{block, templateLimits, strings, problems}).parse()
}

// ParseAll reads each block with read, which also gives the template's id.
// One fault, or one id given twice, leaves no template at all.
func ParseAll[T any](blocks []Block, strings Strings, read func(*Node) (T, string)) (templates []T, problems fault.Problems) {
	files := map[string]string{}
	for _, block := range blocks {
		if len(problems) > maxFaults {
			break
		}
		root := Parse(block, strings, &problems)
		if root == nil {
			continue
		}
		template, id := read(root)
		if first, twice := files[id]; twice && id != "" {
			root.Get("id").Errorf("the id %s is already that of a template in %s", id, first)
		}
		files[id], templates = block.File, append(templates, template)
	}
	if !problems.OK() {
		return nil, problems
	}
	return templates, problems
}

func (d *document) parse() *Node {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), []byte(d.Text)) // it replaces what it cannot decode
	if len(text) > d.bytes {
		d.errorf(1, "this is larger than %d KiB", d.bytes>>10)
		return nil
	}
	lines := bytes.Split(text, []byte("\n"))
	if bad := slices.IndexFunc(lines, func(line []byte) bool { return !utf8.Valid(line) }); bad >= 0 {
		d.errorf(bad+1, "this line is not UTF-8 text; save the file as UTF-8")
		return nil
	}
	var first, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(withoutSurrogates(text)))
	err := decoder.Decode(&first)
	if err == nil {
		err = decoder.Decode(&second)
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		line, why := yamlfault.Explain(text, err)
		d.errorf(min(line, len(lines)), "this is not valid YAML: %s", why)
	case len(first.Content) == 0:
		d.errorf(1, "this is empty")
	case err == nil:
		d.errorf(second.Line, "a second YAML document starts here; there can be only one")
	default:
		before := len(*d.problems)
		if root := d.node(first.Content[0], "the template", 0); len(*d.problems) == before {
			return root
		}
	}
	return nil
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// withoutSurrogates rewrites the strings of a JSON text, since YAML cannot read an emoji escaped as two halves.
func withoutSurrogates(text []byte) []byte {
	if !exact.IsObject(text) {
		return text
	}
	return jsonString.ReplaceAllFunc(text, func(quoted []byte) []byte {
		value, _ := exact.Decode(quoted) // part of valid JSON
		return exact.Encode(value)
	})
}

func (d *document) node(from *yaml.Node, key string, depth int) *Node {
	n := &Node{Key: key, Line: d.Line + from.Line, document: d}
	switch d.nodes--; {
	case d.nodes < -1:
	case d.nodes == -1:
		n.Errorf("there are too many values by here")
	case depth > d.depth:
		n.Errorf("this is nested more than %d levels deep", d.depth)
	case from.Kind == yaml.AliasNode || from.Anchor != "":
		n.Errorf("anchors and aliases (& and *) are not allowed; write the value out, or put it in quotes if it is text")
	case from.Style&yaml.TaggedStyle != 0:
		n.Errorf("tags such as %s are not allowed", from.Tag)
	case from.Kind == yaml.MappingNode:
		n.kind = mapping
		d.fill(n, from.Content, depth+1)
	case from.Kind == yaml.SequenceNode:
		n.kind = list
		for _, element := range from.Content {
			n.children = append(n.children, d.node(element, "an entry of "+key, depth+1))
		}
	case from.Style != 0:
		n.kind, n.scalar = text, from.Value
	default:
		n.resolve(from.Value)
	}
	return n
}

func (d *document) fill(n *Node, pairs []*yaml.Node, depth int) {
	lines := map[string]int{}
	for pair := range slices.Chunk(pairs, 2) {
		key := d.node(pair[0], "a key", depth)
		switch first, twice := lines[key.scalar]; {
		case key.kind == unread:
		case len(key.scalar) > maxKeyBytes:
			key.Errorf("a key has at most %d bytes", maxKeyBytes)
			continue
		case key.kind != text:
			key.Errorf("a key must be text; put it in quotes")
		case twice:
			key.Errorf("the key %q is given twice, first on line %d", key.scalar, first)
		case slices.Contains(reservedKeys, key.scalar):
			key.Errorf("the key %s is not allowed", key.scalar)
		}
		value := d.node(pair[1], key.scalar, depth)
		value.Line, lines[key.scalar] = key.Line, key.Line
		n.children = append(n.children, value)
	}
}

// resolve types a plain scalar by YAML 1.2's core schema, in which yes and 2026-01-01 are text.
func (n *Node) resolve(plain string) {
	switch {
	case slices.Contains([]string{"", "~", "null", "Null", "NULL"}, plain):
		n.kind, n.scalar = null, "null"
	case slices.Contains([]string{"true", "True", "TRUE", "false", "False", "FALSE"}, plain):
		n.kind, n.scalar = boolean, strings.ToLower(plain)
	case decimalForm.MatchString(plain) || radixForm.MatchString(plain) || infiniteForm.MatchString(plain):
		if len(plain) <= maxDigits && radixForm.MatchString(plain) {
			whole, _ := new(big.Int).SetString(plain, 0)
			plain = whole.String()
		}
		value, finite := Number(plain)
		if n.kind, n.scalar = number, Digits(value); !finite {
			n.Errorf("%s must be a finite number of at most %d digits; put it in quotes if it is text", n.Key, maxDigits)
		}
	default:
		n.kind, n.scalar = text, plain
	}
}

// Number reads a decimal number exactly. It refuses one so long or so large that working with it would be slow.
func Number(text string) (decimal.Decimal, bool) {
	if len(text) > maxDigits || !decimalForm.MatchString(text) {
		return decimal.Zero, false
	}
	value, err := decimal.NewFromString(text)
	if err != nil || value.Exponent() > maxDigits || value.Exponent() < -maxDigits || len(Digits(value)) > maxDigits {
		return decimal.Zero, false
	}
	return value, true
}

// Digits writes a number without an exponent, and with the decimals that it was given.
func Digits(number decimal.Decimal) string { return number.StringFixed(max(0, -number.Exponent())) }
