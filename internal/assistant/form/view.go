package form

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/form/template"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

// View is a form as its member sees it.
type View struct {
	ID       string             `json:"id"`
	Key      string             `json:"key"`
	Status   Status             `json:"status" enum:"editing,pending,unknown,completed,cancelled"`
	Revision int                `json:"revision"`
	Step     int                `json:"step" doc:"Counts from 0."`
	Template *template.Template `json:"template" doc:"As it was when the form was presented, in the member's language."`
	Drafts   Answers            `json:"drafts"`
	Stale    []string           `json:"stale" doc:"The current step's fields that must be edited or confirmed."`
	Issues   field.Issues       `json:"issues" doc:"Of the current step, by field."`
	Carried  []proposal.Field   `json:"carried" doc:"The results of earlier steps that this step's operation sends."`
	Written  []string           `json:"written" doc:"The steps whose operations have run. Going back does not undo them."`
	Disabled bool               `json:"disabled,omitempty" doc:"Its skill is disabled or removed, so it cannot be submitted."`
	Problem  *fault.Error       `json:"problem,omitempty" doc:"Why the last operation did not succeed."`
	Proposal string             `json:"proposal,omitempty" doc:"That of a pending or unknown form."`

	Submission string          `json:"submission,omitempty" doc:"The id of a completed form's submission."`
	Receipt    json.RawMessage `json:"receipt,omitempty" doc:"The result of the operation that completed it."`
}

// Form returns one of the caller's forms.
func (e *Engine) Form(ctx context.Context, caller identity.Caller, id, locale string) (View, error) {
	in, err := e.own(ctx, caller, id)
	if err != nil {
		return View{Issues: field.Issues{}}, err
	}
	return e.view(in, locale), nil
}

func (e *Engine) view(in *instance, locale string) View {
	step := in.step().ID
	v := View{ID: in.ID, Key: in.Key, Status: in.Status, Revision: in.Revision, Step: in.Step, Template: source.Localise(in.Template, in.Strings, locale),
		Drafts: in.Drafts, Stale: []string{}, Issues: field.Issues{}, Carried: e.carried(in), Written: []string{},
		Disabled: e.enabled(in) != nil, Problem: in.Problem, Submission: in.SubmissionID}
	for _, reference := range slices.Sorted(maps.Keys(in.Stale)) {
		if name, here := strings.CutPrefix(reference, step+"."); here {
			v.Stale = append(v.Stale, name)
		}
	}
	for reference, issue := range in.Refused {
		if name, here := strings.CutPrefix(reference, step+"."); here {
			v.Issues[name] = issue
		}
	}
	for _, s := range in.Template.Steps {
		if in.Ran[s.ID].SubmissionID != "" {
			v.Written = append(v.Written, s.ID)
		}
	}
	if in.Waiting != nil {
		v.Proposal = in.Waiting.Proposal
	} else if in.Status == Completed {
		v.Receipt = in.Ran[step].Result
	}
	return v
}

// carried lists what the current step's operation takes from earlier results, so that the form displays it.
func (e *Engine) carried(in *instance) []proposal.Field {
	fields, action := []proposal.Field{}, in.Template.ActionOf(in.Step)
	if action == nil {
		return fields
	}
	for _, name := range slices.Sorted(maps.Keys(action.Input)) {
		if value, displayed := in.result(action.Input[name]); displayed && value != nil {
			fields = append(fields, proposal.Field{Field: name, Label: name, Value: exact.Encode(value)})
			if input := e.inputOf(action.Operation); input != nil {
				fields[len(fields)-1].Label = input.Label(name)
			}
		}
	}
	return fields
}

func (in *instance) request(operation string, arguments json.RawMessage) gate.Request {
	return gate.Request{Capability: template.Code(operation), Arguments: arguments, Conversation: in.Conversation, Agent: in.Agent}
}
