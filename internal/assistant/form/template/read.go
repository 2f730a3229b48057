package template

import (
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/sieve"
)

const (
	maxTitle       = 120
	maxDescription = 2000
	maxSteps       = 20
	maxFields      = 100
	maxInputs      = 100
	maxReference   = 400
	maxOperation   = 180
)

var operationName = regexp.MustCompile(`^([a-z][a-z0-9-]*\.[a-z][a-z0-9-]*\.)?[A-Za-z][\w-]*$`)

// ReadAll reads the forms of one skill. One fault leaves none of them.
func ReadAll(blocks []source.Block, texts source.Strings) ([]*Template, fault.Problems) {
	templates, problems := source.ParseAll(blocks, texts, Read)
	for i, t := range templates {
		t.File = blocks[i].File
	}
	return templates, problems
}

// reader holds what the steps read so far have declared.
type reader struct {
	*Template
	fields field.Reader
	count  int
}

// Read reads one form, and returns it with its id. It can be used only if the node has reported nothing.
func Read(n *source.Node) (*Template, string) {
	n.Only("version", "id", "title", "description", "fields", "steps", "submit")
	r := &reader{Template: &Template{Version: n.Need("version").Int(1, 1), ID: n.Need("id").Identifier(),
		Title: n.Need("title").Display(1, maxTitle), Description: n.Get("description").Display(0, maxDescription)}}
	switch fields, steps := n.Get("fields"), n.Get("steps"); {
	case (fields == nil) == (steps == nil):
		n.Errorf("a form needs either fields or steps, and not both")
		return r.Template, r.ID
	case fields != nil:
		r.Steps = []Step{{ID: "main", Title: r.Title, Fields: r.readFields("main", fields)}}
	default:
		nodes := steps.List(1, maxSteps)
		for i, step := range nodes {
			r.readStep(step, i == len(nodes)-1)
		}
	}
	r.readAction(&r.Submit, n.Need("submit"), Chat, Operation)
	return r.Template, r.ID
}

func (r *reader) readStep(n *source.Node, last bool) {
	n.Key = "a step"
	n.Only("id", "title", "description", "fields", "next")
	step := Step{ID: n.Need("id").Identifier(), Title: n.Need("title").Display(1, maxTitle), Description: n.Get("description").Display(0, maxDescription)}
	if step.ID != "" && r.Position(step.ID) >= 0 {
		n.Get("id").Errorf("there is already a step with the id %s", step.ID)
	}
	step.Fields = r.readFields(step.ID, n.Need("fields"))
	r.Steps = append(r.Steps, step)
	if next := n.Get("next"); next != nil && last {
		next.Errorf("the last step has no next; its button is the form's submit")
	} else if next != nil {
		action := &Action{}
		r.readAction(action, next, Operation)
		r.Steps[len(r.Steps)-1].Next = action
	}
}

func (r *reader) readFields(step string, n *source.Node) []field.Field {
	nodes := n.List(1, maxFields)
	if room := maxFields - r.count; room >= 0 && len(nodes) > room && len(nodes) <= maxFields {
		nodes[room].Errorf("a form has at most %d fields in all", maxFields)
	}
	r.count, r.fields.Step = r.count+len(nodes), step
	fields := r.fields.Read(nodes)
	for i, f := range fields {
		for _, f := range append([]field.Field{f}, f.Fields...) {
			if f.OptionsFrom != nil {
				r.Uses = append(r.Uses, Use{Operation: f.OptionsFrom.Capability, Line: nodes[i].Line})
			}
		}
	}
	return fields
}

func (r *reader) readAction(a *Action, n *source.Node, kinds ...string) {
	switch a.Kind = n.Need("kind").OneOf(kinds...); a.Kind {
	case Chat:
		a.Confirmation = n.Only("kind", "label", "confirmation").Get("confirmation").OneOf("always", "onSubmit")
	case Operation:
		n.Only("kind", "label", "operation", "input", "recovery")
		a.Operation, a.Input = r.readOperation(n.Need("operation"), a), r.readInput(n.Need("input"))
		a.Recovery = r.readRecovery(n.Get("recovery"), a)
	default:
		n.Entries(maxInputs) // which keys it takes is not known, but it must be a map
	}
	a.Label = n.Need("label").Display(1, maxTitle)
}

func (r *reader) readOperation(n *source.Node, action *Action) string {
	name := n.Match(operationName, "an extension's operation, as publisher.name.operation, or the code of one of the skill's capabilities")
	if len(name) > maxOperation {
		n.Errorf("operation has at most %d characters", maxOperation)
	}
	if name != "" {
		r.Uses = append(r.Uses, Use{name, n.Line, action})
	}
	return name
}

func (r *reader) readInput(n *source.Node) map[string]Mapping {
	if n == nil {
		return nil
	}
	input := map[string]Mapping{}
	for _, entry := range n.Entries(maxInputs) {
		from, value := entry.Only("from", "value").Get("from"), entry.Get("value")
		if (from == nil) == (value == nil) {
			entry.Errorf("%s needs either from or value", entry.Key)
		}
		mapping := Mapping{From: from.Text(1, maxReference), Value: value.Scalar()}
		if why := r.unreachable(mapping); why != "" {
			from.Errorf("%s %s", mapping.From, why)
		}
		input[entry.Key] = mapping
	}
	return input
}

// unreachable says why the step being read cannot have what a mapping names.
func (r *reader) unreachable(m Mapping) string {
	answer, isAnswer := m.Answer()
	step, key, isResult := m.Result()
	switch {
	case isAnswer && !r.fields.Declared[answer]:
		return "is not a field of this step or an earlier one"
	case isResult && (r.Position(step) < 0 || r.Steps[r.Position(step)].Next == nil):
		return "is not in the result of an earlier step that has a next"
	case isResult && (key == "" || strings.Contains(key, ".")):
		return "must end in one top-level key of the result"
	case !isAnswer && !isResult && !slices.Contains([]string{"", ProjectID, SubmissionID}, m.From):
		return "must be steps.<step>.<field>, results.<step>.<key>, " + ProjectID + " or " + SubmissionID
	}
	return ""
}

func (r *reader) readRecovery(n *source.Node, of *Action) *Recovery {
	if _, isWord := n.Value().(string); isWord {
		return &Recovery{Manual: n.OneOf("manual") != ""}
	} else if n.Only("operation", "input", "records", "field") == nil {
		return nil
	}
	recovery := &Recovery{Operation: r.readOperation(n.Need("operation"), nil), Input: r.readInput(n.Get("input")),
		Records: n.Get("records").Text(1, maxReference), Field: n.Get("field").Text(1, maxReference)}
	if recovery.Records != "" {
		n.Need("field")
		if _, err := sieve.ParsePath(recovery.Records); err != nil {
			n.Get("records").Errorf("records: %v", err)
		}
	}
	if !of.Maps(SubmissionID) {
		n.Get("field").Errorf("no record will hold the submission's id unless the input maps %s into a field", SubmissionID)
	}
	return recovery
}

// Maps reports whether the action's input takes an argument from a source.
func (a *Action) Maps(from string) bool {
	for _, mapping := range a.Input {
		if mapping.From == from {
			return true
		}
	}
	return false
}
