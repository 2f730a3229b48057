package appkit

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/countersign/countersign/appkit/k3wire"
)

// Op describes a write. Its input is a struct, whose fields take these tags:
//
//	json         the field's name; with omitempty, or as a pointer, it is optional
//	title        what members see it as
//	description  what the assistant is told of it
//	example      a valid value, for the contract tests
//	min, max     the limits of a number, or of a string's length
//	ref          the entity whose id it holds
//	format       text, markdown, date or datetime
//	unit, empty  the unit of a number; what leaving it out means
//	sensitive    "true" if the assistant may write it but never read it back
//	member       "choose" if the member picks it; "input" if only they fill it in
type Op struct {
	// Name is the op's identifier. Title is for members, and Description for the assistant.
	Name, Title, Description string
	// Permission lets a member run it. With the scope "self", the record must be theirs.
	Permission string
	// HighRisk has the member acknowledge each item by itself. A delete always is.
	HighRisk bool
	// Confirm is a text that the member acknowledges.
	Confirm string
	// Verify makes the op critical: the member proves who they are again, in Countersign.
	Verify bool
	// NoRules keeps members from signing a rule for it.
	NoRules bool
	// NotForAssistant leaves it to the app's own pages and to forms.
	NotForAssistant bool
	// Review is the route of the app's page for reviewing an item, such as /accounts/{target}.
	Review string
}

// Create declares an op that adds a record. Its command returns the record's id.
func Create[Record, Input any](records Records[Record], op Op, command func(*Call, Input) (id string, err error)) {
	declare(records.entity, op, "create", func(c *Call, _ any, in Input) (string, error) { return command(c, in) })
}

// Update declares an op that changes the record named by its input's "id".
func Update[Record, Input any](records Records[Record], op Op, command func(*Call, Record, Input) error) {
	declareOnRecord(records, op, "update", command)
}

// Delete declares an op that removes the record named by its input's "id".
func Delete[Record, Input any](records Records[Record], op Op, command func(*Call, Record, Input) error) {
	op.HighRisk = true
	declareOnRecord(records, op, "delete", command)
}

// Action declares any other op on the record named by its input's "id". It gets a card.
func Action[Record, Input any](records Records[Record], op Op, command func(*Call, Record, Input) error) {
	declareOnRecord(records, op, "action", command)
}

func declareOnRecord[Record, Input any](records Records[Record], op Op, kind string, command func(*Call, Record, Input) error) {
	declare(records.entity, op, kind, func(c *Call, target any, in Input) (string, error) {
		return records.entity.text(target, "id"), command(c, target.(Record), in)
	})
}

// operation is an [Op] without its types.
type operation struct {
	Op
	entity    *entity
	creates   bool
	fields    []field
	sensitive []string
	// command takes an input that has been checked, and returns the id of the record concerned.
	command func(c *Call, target any, input json.RawMessage) (string, error)
}

func declare[Input any](e *entity, op Op, kind string, command func(*Call, any, Input) (string, error)) {
	app, fields := e.app, fieldsOf(reflect.TypeFor[Input]())
	app.mustHavePermission(op.Permission, "the op "+op.Name)
	if app.ops[op.Name] != nil {
		panic("appkit: the op " + op.Name + " is declared twice")
	}
	if id := fieldNamed(fields, "id"); kind != "create" && (id == nil || !id.required || id.jsonType() != "string" || id.tag.Get("ref") != e.Type) {
		panic(fmt.Sprintf(`appkit: the input of %s needs a required string field "id" with ref:%q`, op.Name, e.Type))
	}
	o := &operation{Op: op, entity: e, creates: kind == "create", fields: fields,
		sensitive: slices.Compact(slices.Sorted(slices.Values(append(tagged(fields, "sensitive", "true"), e.wire.Context.Redact...))))}
	o.command = func(c *Call, target any, input json.RawMessage) (string, error) {
		var in Input
		if err := json.Unmarshal(input, &in); err != nil {
			return "", err
		}
		return command(c, target, in)
	}
	app.ops[op.Name], app.manifest.Ops[op.Name] = o, o.entry(kind)
}

// entry is the op as the manifest has it.
func (o *operation) entry(kind string) k3wire.Op {
	entry := k3wire.Op{Entity: o.entity.Type, Kind: kind, Risk: "low", Title: o.Title, Description: o.Description,
		Input: encode(schemaOf(o.fields)), Review: o.Review, Intervention: k3wire.Intervention{
			Confirm: o.Confirm, Verify: o.Verify, Choose: tagged(o.fields, "member", "choose"), Input: tagged(o.fields, "member", "input")}}
	if o.HighRisk || o.Verify {
		entry.Risk = "high"
	}
	if o.NoRules {
		entry.Presign = new(false)
	}
	if o.NotForAssistant {
		entry.AgentDraftable = new(false)
	}
	example := map[string]json.RawMessage{}
	for _, f := range o.fields {
		entry.InputOrder = append(entry.InputOrder, f.name)
		if !slices.Contains([]string{"", "choose", "input"}, f.tag.Get("member")) {
			panic(fmt.Sprintf(`appkit: the member tag of %s in %s must be "choose" or "input"`, f.name, o.Name))
		}
		if text, ok := f.tag.Lookup("example"); ok {
			if example[f.name] = f.literal(text); !json.Valid(example[f.name]) {
				panic(fmt.Sprintf("appkit: the example of %s in %s is not JSON", f.name, o.Name))
			}
		}
	}
	entry.Example = encode(example)
	return entry
}
