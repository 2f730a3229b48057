// Package flow reads and runs flows: skills with fixed steps.
//
// A run reads through the gate as its member, and halts wherever it needs them. It
// never sends a write. It proposes items, which the gate keeps in order, and goes on
// once their owner has applied them all. Each step is committed together with what
// it read or proposed, so a run that a restart cuts short repeats at most a read.
package flow

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/pattern"
)

const (
	// FileName is that of the file beside a SKILL.md which holds the skill's steps.
	FileName = "flow.json"
	// MaxBytes limits that file.
	MaxBytes = 256 << 10

	maxSteps         = 50
	maxInputs        = 30
	maxMessageLength = 1000
	// maxRows limits one forEach, and the writes that one confirm step lists.
	maxRows = 200
)

// Flow is typed inputs and the steps that use them.
type Flow struct {
	Inputs []Input `json:"inputs,omitempty"`
	Steps  []Step  `json:"steps"`
}

// StepType says what a step does.
type StepType string

// The types of step.
const (
	Call    StepType = "capability"
	Confirm StepType = "confirm"
)

// Step calls a capability, or waits for the member.
type Step struct {
	Type      StepType        `json:"type" enum:"capability,confirm"`
	ID        string          `json:"id,omitempty" doc:"The name by which later steps refer to its result."`
	Code      string          `json:"code,omitempty" doc:"The capability to call."`
	ForEach   string          `json:"forEach,omitempty" doc:"A reference to a list. The call is made for each of its rows."`
	Arguments json.RawMessage `json:"arguments,omitempty" doc:"Text in them may hold references, such as {{row.id}}."`
	Message   string          `json:"message,omitempty" doc:"What a confirm step asks."`
}

// Capabilities lists what the steps call, each once. A nil flow calls nothing.
func (f *Flow) Capabilities() (codes []string) {
	if f == nil {
		return nil
	}
	for _, step := range f.Steps {
		if step.Type == Call && !slices.Contains(codes, step.Code) {
			codes = append(codes, step.Code)
		}
	}
	return codes
}

// stepNamed returns the index of the step with an id, or -1.
func (f *Flow) stepNamed(id string) int {
	return slices.IndexFunc(f.Steps, func(step Step) bool { return step.ID == id })
}

var identifier = pattern.UpTo(64, `^[\pL_][\pL\pN_]*$`)

// check reports each fault with the list that it is in, "inputs" or "steps", and its index there or -1.
func (f *Flow) check(report func(list string, index int, err error)) {
	switch {
	case len(f.Steps) == 0 || len(f.Steps) > maxSteps:
		report("steps", -1, fmt.Errorf("a flow has between 1 and %d steps", maxSteps))
		return
	case len(f.Inputs) > maxInputs:
		report("inputs", -1, fmt.Errorf("a flow has at most %d inputs", maxInputs))
		return
	}
	for i := range f.Inputs {
		if err := f.checkInput(i); err != nil {
			report("inputs", i, err)
		}
	}
	for i := range f.Steps {
		if err := f.checkStep(i); err != nil {
			report("steps", i, err)
		}
	}
}

func (f *Flow) checkStep(index int) error {
	switch step := f.Steps[index]; {
	case step.Type != Call && step.Type != Confirm:
		return fmt.Errorf("the type %q is not %s or %s", step.Type, Call, Confirm)
	case step.Type == Confirm && (step.ID != "" || step.Code != "" || step.ForEach != "" || len(step.given()) > 0):
		return errors.New("a confirm step takes only a message")
	case step.Type == Confirm && utf8.RuneCountInString(step.Message) > maxMessageLength:
		return fmt.Errorf("a message has at most %d characters", maxMessageLength)
	case step.Type == Confirm:
		return nil
	case strings.TrimSpace(step.Code) == "":
		return errors.New("it needs the code of a capability")
	case step.Message != "":
		return errors.New("only a confirm step takes a message")
	case step.ID != "" && !identifier.MatchString(step.ID):
		return fmt.Errorf("the id %q must be letters, digits and _, and not start with a digit", step.ID)
	case step.ID != "" && f.stepNamed(step.ID) != index:
		return fmt.Errorf("step %d has the id %q already", f.stepNamed(step.ID)+1, step.ID)
	case step.Arguments != nil && string(step.Arguments) != "null" && !exact.IsObject(step.Arguments):
		return errors.New("its arguments must be an object")
	}
	return f.checkReferences(index)
}

func (f *Flow) checkReferences(index int) error {
	step := f.Steps[index]
	references, err := step.references()
	if err != nil {
		return err
	}
	for i, ref := range references {
		switch {
		case ref.root == rootRow && (step.ForEach == "" || i == 0):
			return fmt.Errorf("%s: there is a row only in the arguments of a step with forEach", ref.text)
		case ref.root == rootInput && f.inputNamed(ref.name) < 0:
			return fmt.Errorf("%s: the flow has no input %q", ref.text, ref.name)
		case ref.root == rootSteps && (f.stepNamed(ref.name) < 0 || f.stepNamed(ref.name) >= index):
			return fmt.Errorf("%s: no earlier step has the id %q", ref.text, ref.name)
		}
	}
	return nil
}

// given names the arguments that the step sets.
func (s Step) given() []string { return exact.Keys(s.Arguments) }
