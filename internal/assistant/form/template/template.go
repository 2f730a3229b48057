// Package template reads a form's definition: its steps, their fields, and what
// each step's button does. A template is data, and is never changed once read.
package template

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/assistant/form/field"
)

// Template is a form, normalised: fields given at the root are the step "main".
type Template struct {
	Version     int    `json:"version"`
	ID          string `json:"id"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	Steps       []Step `json:"steps"`
	Submit      Action `json:"submit"`

	// File and Uses place the template's problems. They are no part of its digest.
	File string `json:"-"`
	Uses []Use  `json:"-"`
}

// Step is one page of a form.
type Step struct {
	ID          string        `json:"id"`
	Title       string        `json:"title"`
	Description string        `json:"description,omitempty"`
	Fields      []field.Field `json:"fields"`
	Next        *Action       `json:"next,omitempty"`
}

// The kinds of action.
const (
	Chat      = "chat"
	Operation = "operation"
)

// Action is what a button does beyond validating its step.
type Action struct {
	Kind         string             `json:"kind" enum:"chat,operation"`
	Label        string             `json:"label"`
	Confirmation string             `json:"confirmation,omitempty" enum:"always,onSubmit"`
	Operation    string             `json:"operation,omitempty"`
	Input        map[string]Mapping `json:"input,omitzero"`
	Recovery     *Recovery          `json:"recovery,omitempty"`
}

// The parts of a form's context that a mapping can name.
const (
	ProjectID    = "context.projectId"
	SubmissionID = "context.submissionId"
)

// Mapping gives one argument: a fixed value, or steps.<step>.<field>, results.<step>.<key> or a part of the context.
type Mapping struct {
	From  string          `json:"from,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`
}

// Answer returns the field, as step.field, if the mapping names one.
func (m Mapping) Answer() (reference string, ok bool) { return strings.CutPrefix(m.From, "steps.") }

// Result returns the step and the key, if the mapping names a part of a step's result.
func (m Mapping) Result() (step, key string, ok bool) {
	reference, ok := strings.CutPrefix(m.From, "results.")
	step, key, _ = strings.Cut(reference, ".")
	return step, key, ok
}

// Recovery says how to learn what became of a write whose outcome is unknown.
type Recovery struct {
	// Manual leaves it to a person.
	Manual    bool   `json:"manual,omitempty"`
	Operation string `json:"operation,omitempty"`
	// Input defaults to the submission's id, as submissionId.
	Input map[string]Mapping `json:"input,omitzero"`
	// Records and Field find the submission's id in a system that knows nothing of submissions.
	Records string `json:"records,omitempty"`
	Field   string `json:"field,omitempty"`
}

// Use is one place where a template names an operation.
type Use struct {
	Operation string
	Line      int
	// Action is nil where the operation only serves to look something up, and so must be a read.
	Action *Action
}

// Fault says why an operation, which is a read or else a write, cannot be used here. It is empty if it can.
func (u Use) Fault(isRead bool) string {
	switch {
	case isRead:
		return ""
	case u.Action == nil:
		return u.Operation + " looks something up here, so it must be a read"
	case u.Action.Recovery == nil:
		return u.Operation + " is a write, so it needs a recovery: a read that looks the submission up, or manual"
	}
	return ""
}

// Code returns the code of an operation's capability. That of acme.travel.submit is acme_travel_submit.
func Code(operation string) string { return strings.ReplaceAll(operation, ".", "_") }

// ActionOf returns the action of a step by its position, or nil.
func (t *Template) ActionOf(step int) *Action {
	if step == len(t.Steps)-1 {
		return &t.Submit
	}
	return t.Steps[step].Next
}

// Position returns that of the step with an id, or -1.
func (t *Template) Position(step string) int {
	return slices.IndexFunc(t.Steps, func(s Step) bool { return s.ID == step })
}

// Field returns the field that is named as step.field, or nil.
func (t *Template) Field(reference string) *field.Field {
	step, name, _ := strings.Cut(reference, ".")
	if at := t.Position(step); at >= 0 {
		return field.Find(t.Steps[at].Fields, name)
	}
	return nil
}

// Fields yields each field in order, with its step.
func (t *Template) Fields() iter.Seq2[*Step, *field.Field] {
	return func(yield func(*Step, *field.Field) bool) {
		for i := range t.Steps {
			for j := range t.Steps[i].Fields {
				if !yield(&t.Steps[i], &t.Steps[i].Fields[j]) {
					return
				}
			}
		}
	}
}
