package flow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// Input is a value that is given when a flow is started.
type Input struct {
	Name     string          `json:"name"`
	Type     string          `json:"type" enum:"text,integer,number,money,boolean,date"`
	Label    string          `json:"label,omitempty"`
	Required bool            `json:"required,omitempty"`
	Default  json.RawMessage `json:"default,omitempty"`
	Options  []string        `json:"options,omitempty" doc:"The only values that a text may have."`
}

// property is the JSON Schema of an input.
type property struct {
	Type    string          `json:"type"`
	Title   string          `json:"title,omitempty"`
	Format  string          `json:"format,omitempty"`
	Pattern string          `json:"pattern,omitempty"`
	Enum    []string        `json:"enum,omitempty"`
	Default json.RawMessage `json:"default,omitempty"`
}

var inputTypes = map[string]property{
	"text":    {Type: "string"},
	"integer": {Type: "integer"},
	"number":  {Type: "number"},
	"money":   {Type: "string", Pattern: `^-?\d+(\.\d+)?$`},
	"boolean": {Type: "boolean"},
	"date":    {Type: "string", Format: "date"},
}

func (f *Flow) inputNamed(name string) int {
	return slices.IndexFunc(f.Inputs, func(input Input) bool { return input.Name == name })
}

func (f *Flow) checkInput(index int) error {
	input := f.Inputs[index]
	switch {
	case !identifier.MatchString(input.Name):
		return fmt.Errorf("the name %q must be letters, digits and _, and not start with a digit", input.Name)
	case f.inputNamed(input.Name) != index:
		return fmt.Errorf("input %d has the name %q already", f.inputNamed(input.Name)+1, input.Name)
	case inputTypes[input.Type].Type == "":
		return fmt.Errorf("the type %q is not text, integer, number, money, boolean or date", input.Type)
	case len(input.Options) > 0 && input.Type != "text":
		return fmt.Errorf("only a text takes options, and this is of the type %s", input.Type)
	}
	input.Required = false
	if _, err := (&Flow{Inputs: []Input{input}}).complete(nil); err != nil {
		return fmt.Errorf("the default of %w", err)
	}
	return nil
}

// InputSchema describes the inputs as a JSON Schema, for a form or a model.
func (f *Flow) InputSchema() json.RawMessage {
	properties, required := []byte{}, []string{}
	for i, input := range f.Inputs {
		p := inputTypes[input.Type]
		p.Title, p.Enum, p.Default = cmp.Or(input.Label, input.Name), input.Options, input.Default
		if i > 0 {
			properties = append(properties, ',')
		}
		// Written out, since a form shows its fields in this order.
		properties = fmt.Appendf(properties, "%s:%s", exact.Encode(input.Name), exact.Encode(p))
		if input.Required && input.Default == nil {
			required = append(required, input.Name)
		}
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s}`, properties, exact.Encode(required))
}

// complete adds the defaults to what was given, and checks the types.
func (f *Flow) complete(given json.RawMessage) (json.RawMessage, error) {
	values, err := decodeObject(given)
	if err != nil {
		return nil, err
	}
	for _, input := range f.Inputs {
		if values[input.Name] != nil {
			continue
		}
		delete(values, input.Name) // models send null for what they leave out
		if input.Default != nil {
			values[input.Name], _ = exact.Decode(input.Default) // it was read as JSON
		}
	}
	schema, err := catalog.NewInput(f.InputSchema())
	if err != nil {
		return nil, err
	}
	return exact.Encode(values), schema.Complete(values, nil, nil)
}

// decodeObject takes nothing, and null, for an empty object.
func decodeObject(text json.RawMessage) (map[string]any, error) {
	if len(text) > MaxBytes {
		return nil, fault.TooLarge.New("what is given to a flow is at most %d KiB", MaxBytes>>10)
	} else if len(text) == 0 || string(text) == "null" {
		return map[string]any{}, nil
	}
	value, err := exact.Decode(text)
	object, ok := value.(map[string]any)
	if err != nil || !ok {
		return nil, catalog.ErrArguments.New("the arguments are not one JSON object")
	}
	return object, nil
}
