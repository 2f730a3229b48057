package appkit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Money is an amount in cents.
type Money int64

// String gives the amount with two decimal places.
func (m Money) String() string {
	digits, negative := strings.CutPrefix(fmt.Sprint(int64(m)), "-")
	digits = strings.Repeat("0", max(0, 3-len(digits))) + digits
	if negative {
		digits = "-" + digits
	}
	return digits[:len(digits)-2] + "." + digits[len(digits)-2:]
}

// Enum is a string type with a fixed set of values.
type Enum interface{ Choices() []Choice }

// Choice is one value of an [Enum], and what members see for it.
type Choice struct{ Value, Label string }

// field is a struct field of an input or a record, as its type and tags describe it.
type field struct {
	name  string
	index []int
	// typ has no pointer.
	typ      reflect.Type
	tag      reflect.StructTag
	required bool
	choices  []Choice
	// item describes the elements of a slice, and fields those of a struct.
	item   *field
	fields []field
}

// fieldsOf describes a struct's fields, in order. It panics on one that a manifest cannot describe.
func fieldsOf(t reflect.Type) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if !f.IsExported() || f.Anonymous || name == "-" {
			continue
		}
		if name == "" || f.Tag.Get("title") == "" {
			panic(fmt.Sprintf("appkit: %s.%s needs a json tag and a title tag", t, f.Name))
		}
		described := describe(f.Type, f.Tag)
		described.name, described.index = name, f.Index
		described.required = f.Type.Kind() != reflect.Pointer && !strings.Contains(options, "omit")
		fields = append(fields, described)
	}
	return fields
}

func describe(t reflect.Type, tag reflect.StructTag) field {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	f := field{typ: t, tag: tag}
	switch f.jsonType() {
	case "":
		panic(fmt.Sprintf("appkit: %q is of type %s; use a string, bool, integer, json.Number, slice or struct", f.title(), t))
	case "array":
		f.item = new(describe(t.Elem(), tag))
	case "object":
		if f.fields = fieldsOf(t); len(f.fields) == 0 {
			panic(fmt.Sprintf(`appkit: %s has no fields to describe; for a time, use a string with format:"datetime"`, t))
		}
	}
	if enum, ok := reflect.TypeAssert[Enum](reflect.New(t)); ok {
		f.choices = enum.Choices()
	}
	for _, name := range []string{"min", "max"} {
		if limit := tag.Get(name); limit != "" && exactNumber(limit) == nil {
			panic(fmt.Sprintf("appkit: the %s of %q is %q, which is no number", name, f.title(), limit))
		}
	}
	return f
}

func fieldNamed(fields []field, name string) *field {
	if i := slices.IndexFunc(fields, func(f field) bool { return f.name == name }); i >= 0 {
		return &fields[i]
	}
	return nil
}

// tagged names the fields whose tag has the given value.
func tagged(fields []field, tag, value string) []string {
	var names []string
	for _, f := range fields {
		if f.tag.Get(tag) == value {
			names = append(names, f.name)
		}
	}
	return names
}

func (f field) title() string { return f.tag.Get("title") }

// jsonType is empty for floats among others, since they would round what the member saw.
func (f field) jsonType() string {
	switch kind := f.typ.Kind(); {
	case f.typ == reflect.TypeFor[json.Number]():
		return "number"
	case kind == reflect.String:
		return "string"
	case kind == reflect.Bool:
		return "boolean"
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return "integer"
	case kind == reflect.Slice:
		return "array"
	case kind == reflect.Struct:
		return "object"
	}
	return ""
}

// literal turns text from a tag or a query into the JSON that it stands for.
func (f field) literal(text string) json.RawMessage {
	if f.jsonType() == "string" {
		return encode(text)
	}
	return json.RawMessage(text)
}

// schema is the part of JSON Schema that the kit writes, with the protocol's annotations.
type schema struct {
	Type        string            `json:"type"`
	Title       string            `json:"title,omitempty"`
	Description string            `json:"description,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Minimum     json.Number       `json:"minimum,omitempty"`
	Maximum     json.Number       `json:"maximum,omitempty"`
	MinLength   json.Number       `json:"minLength,omitempty"`
	MaxLength   json.Number       `json:"maxLength,omitempty"`
	EnumLabels  []string          `json:"x-enumLabels,omitempty"`
	Ref         string            `json:"x-ref,omitempty"`
	Format      string            `json:"x-format,omitempty"`
	Unit        string            `json:"x-unit,omitempty"`
	EmptyMeans  string            `json:"x-emptyMeans,omitempty"`
	Sensitive   bool              `json:"x-sensitive,omitempty"`
}

func schemaOf(fields []field) schema {
	s := schema{Type: "object", Properties: map[string]schema{}}
	for _, f := range fields {
		s.Properties[f.name] = f.schema()
		if f.required {
			s.Required = append(s.Required, f.name)
		}
	}
	return s
}

func (f field) schema() schema {
	s := schema{Type: f.jsonType()}
	low, high := json.Number(f.tag.Get("min")), json.Number(f.tag.Get("max"))
	switch s.Type {
	case "object":
		s = schemaOf(f.fields)
	case "array":
		s.Items = new(f.item.schema())
	case "string":
		s.MinLength, s.MaxLength, s.Ref, s.Format = low, high, f.tag.Get("ref"), f.tag.Get("format")
	default:
		s.Minimum, s.Maximum = low, high
	}
	if f.typ == reflect.TypeFor[Money]() {
		s.Format = "money"
	}
	for _, choice := range f.choices {
		s.Enum, s.EnumLabels = append(s.Enum, choice.Value), append(s.EnumLabels, cmp.Or(choice.Label, choice.Value))
	}
	s.Title, s.Description, s.Unit, s.EmptyMeans = f.title(), f.tag.Get("description"), f.tag.Get("unit"), f.tag.Get("empty")
	s.Sensitive = f.tag.Get("sensitive") == "true"
	return s
}
