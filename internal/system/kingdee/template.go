package kingdee

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
)

// template says how a capability's arguments become a call.
type template struct {
	// Operation is query, save or draft.
	Operation string `json:"operation"`
	FormID    string `json:"formId"`
	// Key is the internal id of the record that a save changes. Without it, a save creates.
	Key *field `json:"key,omitempty"`
	// Fields are what a query returns, or what a save writes, in this order.
	Fields []field `json:"fields"`
	// Where and Order belong to a query. Pages repeat or miss rows unless the order is unique.
	Where []clause `json:"where,omitempty"`
	Order []string `json:"order,omitempty"`
}

// field pairs one of Kingdee's fields with an argument, or with a name in a result.
type field struct {
	Key  string `json:"key"`
	Name string `json:"name,omitempty"`
	Type kind   `json:"type,omitempty"`
	// Value is used in place of an argument.
	Value json.RawMessage `json:"value,omitempty"`
	// Fields are those of each line, if the type is lines.
	Fields []field `json:"fields,omitempty"`
}

type kind string

const (
	text   kind = ""
	number kind = "number"
	// money is a number in Kingdee and a decimal string here.
	money   kind = "money"
	date    kind = "date"
	boolean kind = "boolean"
	// reference and lines are for saves: base data by its number, and an entity's rows.
	reference kind = "reference"
	lines     kind = "lines"
)

var (
	formName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,99}$`)
	fieldKey = regexp.MustCompile(`^[A-Za-z]\w{0,99}(\.[A-Za-z]\w{0,99}){0,3}$`)
	decimal  = regexp.MustCompile(`^-?(0|[1-9][0-9]{0,27})(\.[0-9]{1,28})?$`)
)

// operation is a query or a save, as the adapter runs it.
type operation interface {
	// data builds what Kingdee is sent.
	data(arguments map[string]any) (any, error)
	run(ctx context.Context, who user, data any) (json.RawMessage, error)
}

type call struct {
	operation
	client *client
	writes bool
}

func (c *client) Prepare(source json.RawMessage) (adapter.Call, error) {
	t := &template{}
	decoder := json.NewDecoder(bytes.NewReader(source))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(t); err != nil {
		return nil, fmt.Errorf("the call template cannot be read: %w", err)
	}
	switch {
	case !slices.Contains([]string{"query", "save", "draft"}, t.Operation):
		return nil, fmt.Errorf("the operation %q is not query, save or draft; submitting, approving, pushing and deleting are done in Kingdee", t.Operation)
	case !formName.MatchString(t.FormID):
		return nil, fmt.Errorf("formId %q is not the id of a form", t.FormID)
	case len(t.Fields) == 0:
		return nil, errors.New("the template has no fields")
	case t.Operation == "query":
		return call{query{c, t}, c, false}, t.checkQuery()
	}
	return call{save{c, t}, c, true}, t.checkSave()
}

func (c call) Check(arguments map[string]any) error {
	_, err := c.data(arguments)
	return err
}

func (c call) Do(ctx context.Context, request adapter.Request) (json.RawMessage, error) {
	if c.writes && !request.Write {
		return nil, &adapter.Error{Message: "this template saves, but its capability is reviewed as a read", NotDone: true}
	}
	data, err := c.data(request.Arguments)
	if err != nil {
		return nil, badArguments(err)
	}
	who, err := c.client.userOf(request.Member)
	if err != nil {
		return nil, err
	}
	return c.run(ctx, who, data)
}

func (f field) check(kinds ...kind) error {
	switch {
	case !fieldKey.MatchString(f.Key):
		return fmt.Errorf("%q is not the key of a field", f.Key)
	case (f.Name == "") == (f.Value == nil):
		return fmt.Errorf("%s needs either a name or a value", f.Key)
	case f.Type != text && !slices.Contains(kinds, f.Type):
		return fmt.Errorf("%s cannot have the type %q here; leave it out for text, or choose one of %q", f.Key, f.Type, kinds)
	case (f.Type == lines) != (len(f.Fields) > 0):
		return fmt.Errorf("%s: the type lines and fields go together", f.Key)
	}
	return nil
}

// from returns the field's fixed value or its argument, and whether there is one.
func (f field) from(arguments map[string]any) (any, bool) {
	if f.Value != nil {
		value, _ := exact.Decode(f.Value) // it was read as JSON
		return value, true
	}
	value, given := arguments[f.Name]
	return value, given
}

// parse returns a value as a string, a [json.Number], a [time.Time] or a bool, as
// the field's type says. Its errors do not quote the value, which may be redacted.
func (f field) parse(value any) (any, error) {
	written, wanted := exact.Text(value), "text"
	switch f.Type {
	case number, money:
		if wanted = "a decimal number, such as 1200.50"; decimal.MatchString(written) {
			return json.Number(written), nil
		}
	case date:
		day, err := time.Parse(time.DateOnly, written)
		if wanted = "a date, such as 2027-01-31"; err == nil {
			return day, nil
		}
	case boolean:
		if _, ok := value.(bool); ok {
			return value, nil
		}
		wanted = "true or false"
	default:
		switch value.(type) {
		case string, json.Number:
			return written, nil
		}
	}
	return nil, fmt.Errorf("%s must be %s", cmp.Or(f.Name, f.Key), wanted)
}

// onlyKnown refuses an argument that the template would drop: a member would
// confirm a change that is never sent, or a scope would filter nothing.
func onlyKnown(arguments map[string]any, fields []field) error {
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if !slices.ContainsFunc(fields, func(f field) bool { return f.Name == name && f.Value == nil }) {
			return fmt.Errorf("the call template has no place for %.100s", name)
		}
	}
	return nil
}
