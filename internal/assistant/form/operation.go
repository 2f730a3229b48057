package form

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/assistant/form/template"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

// maxResultBytes limits what a form keeps of a read.
const maxResultBytes = 256 << 10

// operate runs the current step's operation. A write with the input that the step last wrote is not repeated.
func (e *Engine) operate(ctx context.Context, caller identity.Caller, in *instance, action *template.Action) error {
	ctx = context.WithoutCancel(ctx) // a click that was taken is seen through
	step, submissionID := in.step().ID, db.NewID("sub")
	arguments, displayed := e.input(in, action.Operation, action.Input, submissionID)
	request := in.request(action.Operation, exact.Encode(arguments))
	if capability := e.config.Catalog.Now().Capability(request.Capability); capability != nil && capability.Review.Risk == adapter.Read {
		result, err := e.config.Gate.ReadForForm(ctx, caller, request)
		if err != nil {
			return err
		} else if len(result) > maxResultBytes {
			return fault.TooLarge.New("%s gave more than the %d KiB that a form keeps", action.Operation, maxResultBytes>>10)
		}
		in.Ran[step] = ran{Result: result}
		in.advance(submissionID)
		return e.put(ctx, in)
	}
	digest := e.config.Keys.Digest("form input", strings.ReplaceAll(string(request.Arguments), submissionID, ""))
	if in.Ran[step].Input == digest {
		in.advance(in.Ran[step].SubmissionID)
		return e.put(ctx, in)
	}
	write, err := e.config.Gate.PreviewForForm(ctx, caller, request, proposal.Form{LookUp: e.lookUp(in, action.Recovery, submissionID),
		Form: adapter.Form{FlowInstanceID: in.ID, StepID: step, SubmissionID: submissionID, TemplateDigest: in.Digest, ConversationID: in.Conversation}})
	if errors.Is(err, catalog.ErrArguments) || errors.Is(err, gate.ErrRejected) {
		in.reopen(fault.Public(err), issuesOf(fault.Public(err)))
		return e.put(ctx, in)
	} else if err != nil {
		return err
	}
	var item proposal.Item
	err = e.config.Log.Write(ctx, caller.Actor(), func(tx *audit.Tx) (err error) {
		if item, err = e.config.Gate.ProposeForForm(ctx, tx, caller, write); err != nil {
			return err
		}
		in.Status, in.Problem, in.Refused, in.Waiting = Pending, nil, field.Issues{}, &waiting{digest, item.Private.ProposalID, item.ID}
		return e.store.put(ctx, tx.Tx, in)
	})
	if err != nil || !displayed {
		return err
	}
	return e.config.Gate.Click(ctx, caller, write, item)
}

func (e *Engine) lookUp(in *instance, recovery *template.Recovery, submissionID string) *proposal.LookUp {
	if recovery == nil || recovery.Manual {
		return nil
	}
	snapshot, mappings := e.config.Catalog.Now(), recovery.Input
	lookUp := &proposal.LookUp{Read: template.Code(recovery.Operation), Arguments: map[string]json.RawMessage{}, Records: recovery.Records, Field: recovery.Field}
	if mappings == nil {
		mappings = map[string]template.Mapping{"submissionId": {From: template.SubmissionID}}
		if read := snapshot.Capability(lookUp.Read); read != nil && read.Declared.ProjectScoped {
			mappings["projectId"] = template.Mapping{From: template.ProjectID}
		}
	}
	arguments, _ := e.input(in, recovery.Operation, mappings, submissionID)
	for name, value := range arguments {
		lookUp.Arguments[name] = exact.Encode(value)
	}
	if write := snapshot.Capability(template.Code(in.Template.ActionOf(in.Step).Operation)); write != nil && recovery.Field == "" {
		lookUp.ResultSchema = write.Declared.OutputSchema
	}
	return lookUp
}

// Follow implements [gate.Forms].
func (e *Engine) Follow(ctx context.Context, tx *audit.Tx, item proposal.Item) error {
	form := item.Private.Form
	in, err := e.store.get(ctx, tx, form.FlowInstanceID)
	if errors.Is(err, fault.NotFound) {
		return nil // an item outlives its form
	} else if err != nil || in.Waiting == nil || in.Waiting.Item != item.ID {
		return err
	}
	switch item.State {
	case proposal.Applied:
		in.Ran[form.StepID] = ran{in.Waiting.Input, form.SubmissionID, item.Result}
		in.advance(form.SubmissionID)
	case proposal.Unknown:
		in.Status = Unknown
	case proposal.Failed, proposal.Discarded, proposal.Expired:
		in.reopen(item.OwnersProblem(), form.Objections)
	default:
		return nil
	}
	return e.store.put(ctx, tx.Tx, in)
}

var pathSeparator = regexp.MustCompile(`[./\[\]]+`)

// reopen returns to editing after a write that did not happen, at the first step that has an answer at fault.
func (in *instance) reopen(problem *fault.Error, objections []adapter.Issue) {
	input := in.Template.ActionOf(in.Step).Input
	in.Status, in.Waiting, in.Problem, in.Refused = Editing, nil, problem, field.Issues{}
	for _, objection := range objections {
		path := strings.Fields(pathSeparator.ReplaceAllString(objection.Field, " "))
		if len(path) == 0 {
			continue
		}
		reference, isAnswer := input[path[0]].Answer()
		if !isAnswer {
			continue
		}
		step, _, _ := strings.Cut(reference, ".")
		if path[0] = reference; len(path) == 3 && in.Template.Field(reference+"."+path[2]) != nil {
			reference = strings.Join(path, ".") // one field of one line
		}
		in.Step, in.Refused[reference] = min(in.Step, in.Template.Position(step)), field.Issue{Code: field.Refused, Message: objection.Message}
	}
}

// issuesOf reads the arguments at fault from the gate's refusal, which lists them as "amount: why; date: why".
func issuesOf(refusal *fault.Error) (issues []adapter.Issue) {
	for part := range strings.SplitSeq(cmp.Or(refusal.Params["reply"], refusal.Message), "; ") {
		if name, why, named := strings.Cut(part, ": "); named {
			issues = append(issues, adapter.Issue{Field: name, Message: why})
		}
	}
	return issues
}
