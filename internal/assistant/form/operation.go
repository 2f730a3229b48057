package form

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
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

// operate runs the current step's operation, unless it has run with this input and repeating it could repeat a write.
func (e *Engine) operate(ctx context.Context, caller identity.Caller, in *instance, action *template.Action) error {
	ctx = context.WithoutCancel(ctx) // a click that was taken is seen through
	step, digest, submissionID := in.step().ID, in.inputDigest(action), db.NewID("sub")
	if in.Ran[step].Input == digest && in.writtenFromHere() {
		in.advance(in.Ran[step].SubmissionID)
		return e.put(ctx, in)
	} else if err := e.requireResults(in, action); err != nil {
		return err
	}
	arguments, displayed := in.input(action.Input, submissionID)
	request := in.request(action.Operation, exact.Encode(e.fit(action.Operation, arguments)))
	if capability := e.config.Catalog.Now().Capability(request.Capability); capability != nil && capability.Review.Risk == adapter.Read {
		result, err := e.config.Gate.ReadForForm(ctx, caller, request)
		if err != nil {
			return err
		} else if len(result) > maxResultBytes {
			return fault.TooLarge.New("%s gave more than the %d KiB that a form keeps", action.Operation, maxResultBytes>>10)
		}
		in.Ran[step] = ran{Input: digest, Result: result}
		in.advance(submissionID)
		return e.put(ctx, in)
	}
	write, err := e.config.Gate.PreviewForForm(ctx, caller, request, proposal.Form{LookUp: e.lookUp(in, action.Recovery, submissionID),
		FlowInstanceID: in.ID, StepID: step, SubmissionID: submissionID, TemplateDigest: in.Digest, ConversationID: in.Conversation})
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

// writtenFromHere reports whether this step or a later one has written. A read's fresh result would change that write's input.
func (in *instance) writtenFromHere() bool {
	return slices.ContainsFunc(in.Template.Steps[in.Step:], func(step template.Step) bool { return in.Ran[step.ID].SubmissionID != "" })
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
	arguments, _ := in.input(mappings, submissionID)
	for name, value := range e.fit(recovery.Operation, arguments) {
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
		in.Ran[form.StepID] = ran{in.Waiting.Input, form.SubmissionID, in.Waiting.Proposal, item.Result}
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

var pathSeparator = regexp.MustCompile(`[$./\[\]]+`)

// reopen returns to editing after a write that did not happen, at the first step that has an answer at fault.
func (in *instance) reopen(problem *fault.Error, objections []adapter.Issue) {
	input := in.Template.ActionOf(in.Step).Input
	in.Status, in.Waiting, in.Problem, in.Refused = Editing, nil, problem, field.Issues{}
	for _, objection := range objections {
		path := strings.Fields(pathSeparator.ReplaceAllString(objection.Field, " "))
		if len(path) == 0 {
			continue
		}
		reference, isAnswer := input[catalog.NameAmong(slices.Collect(maps.Keys(input)), path[0])].Answer()
		if !isAnswer {
			continue
		}
		step, _, _ := strings.Cut(reference, ".")
		var columns []string
		for _, f := range in.Template.Field(reference).Fields {
			columns = append(columns, f.Name)
		}
		if column := catalog.NameAmong(columns, path[len(path)-1]); len(path) == 3 && column != "" {
			reference += "." + path[1] + "." + column // one field of one line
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
