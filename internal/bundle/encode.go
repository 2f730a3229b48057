package bundle

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/countersign/countersign/internal/exact"
)

// maxFlowWidth is how much text a list or a map may hold, and still be written on one line.
const maxFlowWidth = 60

// keysOf gives a struct's keys in their order, with their values. The decoder goes
// by the same keys, so whatever can be read is written too.
func keysOf(structure reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for _, field := range reflect.VisibleFields(structure.Type()) {
			if name := keyOf(field); name != "" && !yield(name, structure.FieldByIndex(field.Index)) {
				return
			}
		}
	}
}

// toYAML writes one of the format's types, without the keys that are empty.
func toYAML(value any) string {
	var text bytes.Buffer
	dumper, err := yaml.NewDumper(&text, yaml.WithIndent(2), yaml.WithLineWidth(-1), yaml.WithCompactSeqIndent(false), yaml.WithUnicode(true))
	if err == nil {
		err = dumper.Dump(encode(reflect.ValueOf(value)))
	}
	if err != nil || dumper.Close() != nil {
		panic(fmt.Sprintf("bundle: encoding %T: %v", value, err))
	}
	return text.String()
}

func encode(value reflect.Value) *yaml.Node {
	if value = reflect.Indirect(value); !value.IsValid() {
		return fromJSON([]byte("null"))
	}
	switch special := value.Interface().(type) {
	case json.RawMessage:
		return fromJSON(special)
	case settingsEntry:
		return fromJSON(special.written)
	case identityEntry:
		if special.attributes != nil {
			return encode(reflect.ValueOf(special.attributes))
		}
		return text(special.id)
	case skillEntry:
		if special.Extension == "" && !special.Disabled {
			return text(special.Path)
		}
	}
	var content []*yaml.Node
	switch value.Kind() {
	case reflect.Struct:
		for key, field := range keysOf(value) {
			if !isEmpty(field) {
				content = append(content, text(key), encode(field))
			}
		}
	case reflect.Map:
		for _, key := range slices.SortedFunc(slices.Values(value.MapKeys()), func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) }) {
			content = append(content, text(key.String()), encode(value.MapIndex(key)))
		}
	case reflect.Slice:
		for _, element := range value.Seq2() {
			content = append(content, encode(element))
		}
		return collection(yaml.SequenceNode, content)
	default:
		return fromJSON(exact.Encode(value.Interface()))
	}
	return collection(yaml.MappingNode, content)
}

func isEmpty(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Map, reflect.Slice:
		return value.Len() == 0
	default:
		return value.IsZero()
	}
}

// text quotes whatever has white space that another style could lose.
func text(value string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	if value == "<<" || strings.TrimLeftFunc(value, unicode.IsSpace) != value || strings.ContainsFunc(value, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func collection(kind yaml.Kind, content []*yaml.Node) *yaml.Node {
	width := 0
	for _, node := range content {
		if width += len(node.Value) + 2; node.Kind != yaml.ScalarNode || strings.Contains(node.Value, "\n") {
			width += maxFlowWidth
		}
	}
	if width <= maxFlowWidth {
		return &yaml.Node{Kind: kind, Content: content, Style: yaml.FlowStyle}
	}
	return &yaml.Node{Kind: kind, Content: content}
}

// fromJSON keeps the order of keys, and the digits of numbers.
func fromJSON(valid []byte) *yaml.Node {
	return nextNode(jsontext.NewDecoder(bytes.NewReader(valid), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
}

func nextNode(tokens *jsontext.Decoder) *yaml.Node {
	token, _ := tokens.ReadToken() // it was valid when it was stored
	kind := yaml.SequenceNode
	switch token.Kind() {
	case '"':
		return text(token.String())
	case '0':
		node := &yaml.Node{Kind: yaml.ScalarNode, Value: token.String()}
		if _, err := strconv.ParseFloat(node.Value, 64); err != nil { // beyond what YAML takes for a number by itself
			node.Tag, node.Style = "!!float", yaml.TaggedStyle
		}
		return node
	case 't', 'f':
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: token.String()}
	case '{':
		kind = yaml.MappingNode
	case '[':
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}
	}
	var content []*yaml.Node
	for !strings.ContainsRune("}]\x00", rune(tokens.PeekKind())) {
		content = append(content, nextNode(tokens))
	}
	_, _ = tokens.ReadToken()
	return collection(kind, content)
}
