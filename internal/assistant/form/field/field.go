// Package field is the one model of a field and its values, which forms,
// collections and the assistant's questions share.
//
// A draft is whatever the member has entered so far. [Check] turns it into an
// answer, in which every value is valid and has one spelling.
package field

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

// Type says what a field holds.
type Type string

// The nine types of version 1, and Countersign's two.
const (
	Text        Type = "text"
	Textarea    Type = "textarea"
	Number      Type = "number"
	Money       Type = "money"
	Date        Type = "date"
	Select      Type = "select"
	Checkbox    Type = "checkbox"
	Switch      Type = "switch"
	GroupToggle Type = "group-toggle"
	LineItems   Type = "line-items"
	Attachments Type = "attachments"
)

// Field is one thing that is asked. Only the attributes of its type are set.
type Field struct {
	Name        string     `json:"name"`
	Type        Type       `json:"type" enum:"text,textarea,number,money,date,select,checkbox,switch,group-toggle,line-items,attachments"`
	Label       string     `json:"label"`
	Required    bool       `json:"required,omitempty"`
	Help        string     `json:"help,omitempty"`
	DependsOn   []string   `json:"dependsOn,omitempty"`
	VisibleWhen *Condition `json:"visibleWhen,omitempty"`

	Placeholder string          `json:"placeholder,omitempty"`
	MinLength   *int            `json:"minLength,omitempty"`
	MaxLength   *int            `json:"maxLength,omitempty"`
	Minimum     json.RawMessage `json:"minimum,omitempty"`
	Maximum     json.RawMessage `json:"maximum,omitempty"`
	Integer     bool            `json:"integer,omitempty"`
	Currency    string          `json:"currency,omitempty"`
	Scale       *int            `json:"scale,omitempty"`
	Options     []Option        `json:"options,omitempty"`
	OptionsFrom *Lookup         `json:"optionsFrom,omitempty"`
	Fields      []Field         `json:"fields,omitempty"`
	MinItems    int             `json:"minItems,omitempty"`
	MaxItems    int             `json:"maxItems,omitempty"`
	Accept      []string        `json:"accept,omitempty"`
}

// Option is one choice of a select.
type Option struct {
	Label  string `json:"label"`
	Value  string `json:"value"`
	Detail string `json:"detail,omitempty" doc:"What tells a searched option from its namesakes."`
}

// Condition shows a field only while an earlier one has a value.
type Condition struct {
	Field  string          `json:"field"`
	Equals json.RawMessage `json:"equals"`
}

// Values are drafts or answers by field name, as [exact.Decode] gives them.
type Values = map[string]any

// Find returns the field with a name, or nil. A line item's field is named as in lines.amount.
func Find(fields []Field, name string) *Field {
	name, inner, nested := strings.Cut(name, ".")
	switch at := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name }); {
	case at < 0:
		return nil
	case nested:
		return Find(fields[at].Fields, inner)
	default:
		return &fields[at]
	}
}

// Upstream lists the fields, as step.field, a change to which makes this one stale.
func (f *Field) Upstream() []string {
	if f.VisibleWhen == nil || slices.Contains(f.DependsOn, f.VisibleWhen.Field) {
		return f.DependsOn
	}
	return append(slices.Clone(f.DependsOn), f.VisibleWhen.Field)
}

// Holds compares the draft of the field that the condition names. Only numbers are
// converted, so a checkbox that was never touched does not equal false. No condition always holds.
func (c *Condition) Holds(upstream *Field, draft any) bool {
	if c == nil {
		return true
	}
	if option, searched := upstream.searched(draft); searched {
		draft = option.Value
	} else if number, ok := numberOf(draft); ok && upstream.Type == Number {
		draft = json.Number(number.String())
	}
	return Equal(draft, c.Equals)
}

// Equal compares a value with a template's string, number or boolean. 1.50 equals 1.5, and not "1.5".
func Equal(value any, constant json.RawMessage) bool {
	wanted := decoded(constant)
	_, isNumber := value.(json.Number)
	if _, wantsNumber := wanted.(json.Number); isNumber && wantsNumber {
		left, finite := numberOf(value)
		right, _ := numberOf(wanted)
		return finite && left.Equal(right)
	}
	return value == wanted // a list or an object has another type, and so is not compared
}

func decoded(raw json.RawMessage) any {
	value, _ := exact.Decode(raw) // checked when the template was read
	return value
}
