package form

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/form/template"
	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

// Status says where an instance stands.
type Status string

// The statuses. Only an editing form takes commands. A pending or unknown one follows its item.
const (
	Editing   Status = "editing"
	Pending   Status = "pending"
	Unknown   Status = "unknown"
	Completed Status = "completed"
	Cancelled Status = "cancelled"
)

// Answers are values by step and field.
type Answers map[string]field.Values

// UnmarshalJSON keeps the digits of numbers.
func (a *Answers) UnmarshalJSON(text []byte) error {
	value, err := exact.Decode(text)
	steps, ok := value.(map[string]any)
	*a = Answers{}
	for step, values := range steps {
		if (*a)[step], ok = values.(field.Values); !ok {
			break
		}
	}
	if err == nil && !ok && value != nil {
		return errors.New("values are grouped by step, as {step: {field: value}}")
	}
	return err
}

func (a Answers) of(reference string) any {
	step, name, _ := strings.Cut(reference, ".")
	return a[step][name]
}

// instance is one filling-in of a form. Once completed it never changes, and so is the frozen submission.
type instance struct {
	ID, MemberID, Conversation, Turn, Agent, Project string

	// The source is frozen when the form is presented.
	Key, Skill, SourceRevision, Digest string
	Template                           *template.Template
	Strings                            source.Strings

	Status         Status
	Revision, Step int
	// Drafts are as typed. Values are the answers of the steps that have been passed since their last change.
	Drafts, Values, Initial Answers
	// Touched, Stale and Refused name fields as step.field.
	Touched, Stale map[string]bool
	Refused        field.Issues
	Problem        *fault.Error

	// Ran holds each step's last operation that succeeded. An edit does not forget it, since it has happened.
	Ran map[string]ran
	// Waiting is the write that a pending or unknown form follows.
	Waiting *waiting
	// SubmissionID and Locale are those of a completed form's submission.
	SubmissionID, Locale string
}

// ran is an operation's result, with the digest of its input.
type ran struct {
	Input, SubmissionID, Proposal string
	Result                        json.RawMessage `json:",omitempty"`
}

type waiting struct{ Input, Proposal, Item string }

func (in *instance) step() *template.Step { return &in.Template.Steps[in.Step] }

func (in *instance) shown(locale string) host.Instance {
	return host.Instance{Kind: host.Form, ID: in.ID, Title: in.Strings.Text(in.Template.Title, locale)}
}

func (in *instance) prefill(given Answers) error {
	issues := field.Issues{}
	for id, values := range given {
		at := in.Template.Position(id)
		if at < 0 {
			return fault.Invalid.New("the form has no step %.100q; prefill is {step: {field: value}}", id)
		}
		checked, found := field.CheckPrefill(in.Template.Steps[at].Fields, values)
		in.Initial[id], in.Drafts[id] = checked, maps.Clone(checked)
		for name, issue := range found {
			issues[id+"."+name] = issue
		}
	}
	return issues.Err()
}

// visible returns the fields of a step that the drafts show.
func (in *instance) visible(step *template.Step) []field.Field {
	return slices.DeleteFunc(slices.Clone(step.Fields), func(f field.Field) bool {
		return f.VisibleWhen != nil && !f.VisibleWhen.Holds(in.Template.Field(f.VisibleWhen.Field), in.Drafts.of(f.VisibleWhen.Field))
	})
}

// save lays values over the current step's draft, valid or not. Null empties a field.
func (in *instance) save(values field.Values) error {
	step, changed := in.step(), map[string]bool{}
	if err := field.Undeclared(step.Fields, values); err != nil {
		return err
	}
	if in.Drafts[step.ID] == nil {
		in.Drafts[step.ID] = field.Values{}
	}
	draft := in.Drafts[step.ID]
	for name, value := range values {
		reference := step.ID + "." + name
		if in.Touched[reference] = true; bytes.Equal(exact.Encode(draft[name]), exact.Encode(value)) {
			continue
		}
		if draft[name], changed[reference] = value, true; value == nil {
			delete(draft, name)
		}
		delete(in.Stale, reference)
		maps.DeleteFunc(in.Refused, func(other string, _ field.Issue) bool { return strings.HasPrefix(other+".", reference+".") })
	}
	if len(exact.Encode(draft)) > maxDraftBytes {
		return fault.TooLarge.New("a step's answers take at most %d KiB", maxDraftBytes>>10)
	}
	if len(changed) > 0 {
		in.invalidate(changed)
	}
	return nil
}

// invalidate asks the member to look again at all that rested on the changed fields.
// One pass reaches every dependant, since a field depends only on earlier ones.
func (in *instance) invalidate(changed map[string]bool) {
	for step, f := range in.Template.Fields() {
		upstream, reference := f.Upstream(), step.ID+"."+f.Name
		if slices.ContainsFunc(upstream, func(name string) bool { return changed[name] }) {
			changed[reference], in.Stale[reference] = true, true
		}
		if len(upstream) == 0 && f.Type == field.Checkbox && f.Required && in.Template.Position(step.ID) > in.Step && in.Drafts.of(reference) == true {
			in.Drafts[step.ID][f.Name] = false
			// Whatever depends on the tick has lost it too.
			changed[reference] = true
		}
	}
	for _, step := range in.Template.Steps[in.Step:] {
		delete(in.Values, step.ID)
	}
}

// confirm keeps a stale field's value, if that is valid.
func (in *instance) confirm(name string) (field.Issues, error) {
	step := in.step()
	fields := slices.DeleteFunc(in.visible(step), func(f field.Field) bool { return f.Name != name })
	if len(fields) == 0 {
		return nil, fault.Invalid.New("this step shows no field %.100q", name)
	}
	_, issues := field.Check(fields, in.Drafts[step.ID])
	if len(issues) == 0 {
		delete(in.Stale, step.ID+"."+name)
	}
	return issues, nil
}

// answer records the current step's answers, which count only if there are no issues.
func (in *instance) answer() (issues field.Issues) {
	step := in.step()
	fields := in.visible(step)
	in.Values[step.ID], issues = field.Check(fields, in.Drafts[step.ID])
	for _, f := range fields {
		if _, invalid := issues[f.Name]; in.Stale[step.ID+"."+f.Name] && !invalid {
			issues[f.Name] = field.Stale.Issue()
		}
	}
	return issues
}

// advance leaves a step whose action is done.
func (in *instance) advance(submissionID string) {
	in.Status, in.Waiting, in.Problem = Editing, nil, nil
	maps.DeleteFunc(in.Refused, func(reference string, _ field.Issue) bool { return strings.HasPrefix(reference, in.step().ID+".") })
	if in.Step < len(in.Template.Steps)-1 {
		in.Step++
	} else {
		in.Status, in.SubmissionID = Completed, submissionID
	}
}
