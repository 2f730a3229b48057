package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/sieve"
)

// Annotation is what a schema says of a value, beside how to check it. That of a
// list is that of its elements. The zero value says nothing.
type Annotation struct {
	Title, Format, Unit, EmptyMeans string
	// Ref is the kind of record that the value is the id of.
	Ref string
	// Generated marks a value that no member enters.
	Generated bool
	Sensitive bool
	// Labels names the values of an enum, by their text.
	Labels map[string]string
	Fields map[string]Annotation
}

func annotate(schema any) (a Annotation) {
	if items := keyword(schema, "items"); items != nil {
		a = annotate(items)
	}
	for name, target := range map[string]*string{"title": &a.Title, "x-format": &a.Format, "x-unit": &a.Unit, "x-emptyMeans": &a.EmptyMeans, "x-ref": &a.Ref} {
		text, _ := keyword(schema, name).(string)
		*target = cmp.Or(text, *target)
	}
	a.Generated = keyword(schema, "x-generated") == true || keyword(schema, "readOnly") == true
	a.Sensitive = a.Sensitive || keyword(schema, "x-sensitive") == true
	values, _ := keyword(schema, "enum").([]any)
	if labels, _ := keyword(schema, "x-enumLabels").([]any); len(labels) > 0 && len(labels) == len(values) {
		a.Labels = make(map[string]string, len(values))
		for i, value := range values {
			a.Labels[exact.Text(value)] = exact.Text(labels[i])
		}
	}
	if children := properties(schema); len(children) > 0 {
		a.Fields = make(map[string]Annotation, len(children))
		for name, child := range children {
			a.Fields[name] = annotate(child)
		}
	}
	return a
}

// sensitiveNames lists the fields that an assistant may write and never read back.
func sensitiveNames(schema json.RawMessage) []string {
	if !bytes.Contains(schema, []byte("x-sensitive")) { // which spares the start from decoding every schema
		return nil
	}
	root, _ := exact.Decode(schema) // what cannot be read is never called
	return annotate(root).sensitiveNames(nil)
}

func (a Annotation) sensitiveNames(names []string) []string {
	for name, field := range a.Fields {
		if field.Sensitive {
			names = append(names, sieve.Leaf(name))
		}
		names = field.sensitiveNames(names)
	}
	return names
}
