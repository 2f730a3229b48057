package gate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/sieve"
	"github.com/countersign/countersign/internal/identity"
)

// Forms is what the gate needs of the forms whose operations it runs.
type Forms interface {
	// Release refuses an item whose form may no longer send it. Otherwise it returns
	// the form's attachments, by the text that stands for each in the item's input.
	Release(ctx context.Context, item proposal.Item) (map[string]adapter.File, error)
	// Follow runs in each transaction that moves such an item, other than to executing.
	Follow(ctx context.Context, tx *audit.Tx, item proposal.Item) error
}

// ReadForForm is [Gate.Call] for a read that a form names, which may be hidden.
func (g *Gate) ReadForForm(ctx context.Context, caller identity.Caller, request Request) (json.RawMessage, error) {
	request.ReadOnly, request.fromForm = true, true
	answer, err := g.Call(ctx, caller, request)
	return answer.Result, err
}

// PreviewForForm previews a write that a form names, which may be hidden.
func (g *Gate) PreviewForForm(ctx context.Context, caller identity.Caller, request Request, form proposal.Form) (Previewed, error) {
	request.fromForm = true
	if err := caller.RequireInPerson(); err != nil {
		return Previewed{}, g.refuseCall(g.catalog.Now(), caller, request, request.note(caller), err)
	}
	writes, err := g.PreviewInOrder(ctx, caller, []Request{request})
	if err != nil {
		return Previewed{}, err
	}
	g.tieToForm(writes[0].plan, &form)
	return writes[0], nil
}

// tieToForm makes a plan that of a form's write. Each submission has a new id, which must not hide that it repeats another.
func (g *Gate) tieToForm(p *plan, form *proposal.Form) {
	p.form, p.CanLookUp = form, form.LookUp != nil
	if input := strings.ReplaceAll(string(p.Input), form.SubmissionID, ""); len(input) < len(p.Input) {
		p.Fingerprint = g.keys.Digest("form input", p.Capability, input)
	}
}

// ProposeForForm puts the write on a card, in the transaction that stores the form's submission.
func (g *Gate) ProposeForForm(ctx context.Context, tx *audit.Tx, caller identity.Caller, write Previewed) (proposal.Item, error) {
	items, err := g.add(ctx, tx, proposal.Proposal{Kind: proposal.Card, MemberID: caller.Member.ID, Door: caller.Door,
		Conversation: write.request.Conversation}, write.request, write.plan)
	if err != nil {
		return proposal.Item{}, err
	}
	return items[0], nil
}

// Click lets the click that proposed a form's item apply it too, if the form
// displayed all that its card would. Otherwise the card waits for its owner.
func (g *Gate) Click(ctx context.Context, caller identity.Caller, write Previewed, item proposal.Item) error {
	p, err := g.own(ctx, caller, item.Private.ProposalID)
	if err != nil {
		return err
	}
	decision := []Decision{{ID: item.ID, Revision: item.Revision}}
	if _, refusal := decided(caller, p, decision); refusal != nil || saysMore(p.Items[0], write.request.Arguments) {
		return nil //nolint:nilerr // the card asks for what is due
	}
	_, err = g.Apply(ctx, caller, p.ID, decision)
	return err
}

// saysMore reports whether an item's card shows anything but the arguments as they were given.
func saysMore(item proposal.Item, given json.RawMessage) bool {
	var displayed, input map[string]json.RawMessage
	if errors.Join(json.Unmarshal(given, &displayed), json.Unmarshal(item.Input, &input)) != nil {
		return true
	}
	for name, value := range displayed {
		if !bytes.Equal(value, input[name]) {
			return true
		}
	}
	return item.Previewed || item.Card || item.Asks != nil || item.Duplicate || len(item.Consequences) > 0 || len(item.Issues) > 0
}

// withFiles puts a form's attachments in the place of the texts that name them by digest.
func withFiles(value any, files map[string]adapter.File) any {
	switch value := value.(type) {
	case string:
		if file, attached := files[value]; attached {
			return file
		}
	case []any:
		for i := range value {
			value[i] = withFiles(value[i], files)
		}
	case map[string]any:
		for name := range value {
			value[name] = withFiles(value[name], files)
		}
	}
	return value
}

func formContext(item proposal.Item) *adapter.Form {
	if item.Private.Form == nil {
		return nil
	}
	return &item.Private.Form.Form
}

// withObjections keeps what a system has against a form's input, redacted like its other words.
func withObjections(form *proposal.Form, call *admitted, issues []adapter.Issue) *proposal.Form {
	if form == nil {
		return nil
	}
	refused := *form
	for _, issue := range issues {
		refused.Objections = append(refused.Objections, adapter.Issue{Field: issue.Field, Message: systemsWords(call, exact.Encode(issue.Message), call.secret)})
	}
	return &refused
}

// followForm tells an item's form of its new state. A stale item ends: the member submits the form again.
func (g *Gate) followForm(ctx context.Context, tx *audit.Tx, item proposal.Item) error {
	if item.State == proposal.Stale {
		return g.moveIn(ctx, tx, "item.discard", item, ended(item, proposal.Discarded, item.Problem))
	}
	return g.Forms.Follow(ctx, tx, item)
}

// lookUpSubmission is [Gate.lookUp] with the recovery that the item's form named.
func (g *Gate) lookUpSubmission(ctx context.Context, caller identity.Caller, item proposal.Item) (conclusive bool, err error) {
	snapshot, lookUp := g.catalog.Now(), item.Private.Form.LookUp
	if lookUp == nil {
		return false, ErrMisconfigured.New("the form has no look-up; check in %s, and record what you find", item.Connection)
	}
	input, err := decodeArguments(item.Input, len(item.Input))
	if err != nil {
		return false, err
	}
	arguments := map[string]catalog.Binding{}
	for name, value := range lookUp.Arguments {
		arguments[name] = catalog.Binding{Value: value}
	}
	reply, read, err := g.consult(ctx, snapshot, caller, audit.Entry{Action: "capability.lookup", Reference: item.Private.ProposalID},
		lookUp.Read, arguments, input, sieve.ByName(item.Private.Redacted, secretOf(snapshot, snapshot.Capability(item.Capability)).Names()))
	if errors.Is(err, ErrNoRecord) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	status, result := submissionIn(reply, item.Private.Form)
	switch {
	case status == "succeeded" && meets(lookUp.ResultSchema, result):
		item.Result = receipt(&admitted{Compiled: &catalog.Compiled{}, secret: read.secret}, nil, exact.Encode(result))
	case status != "notExecuted":
		return false, nil
	}
	return true, g.move(ctx, caller.Actor(), "item.settle", item, settled(item, status == "succeeded", proposal.Settlement{}))
}

func meets(schema json.RawMessage, result any) bool {
	if schema == nil {
		return true
	}
	fields, isObject := result.(map[string]any)
	declared, err := catalog.NewInput(schema)
	return isObject && err == nil && declared.Complete(fields, nil, nil) == nil
}

// submissionIn checks the records itself, since a system may ignore a filter that it does not know.
func submissionIn(reply any, form *proposal.Form) (status string, result any) {
	if form.LookUp.Field == "" {
		told, _ := reply.(map[string]any)
		return exact.Text(told["status"]), told["result"]
	}
	records := selectAll(cmp.Or(form.LookUp.Records, "$"), reply)
	if len(records) == 1 {
		if list, ok := records[0].([]any); ok {
			records = list
		}
	}
	at := slices.IndexFunc(records, func(record any) bool {
		fields, _ := record.(map[string]any)
		return strings.Contains(exact.Text(fields[form.LookUp.Field]), form.SubmissionID)
	})
	if at < 0 {
		return "unknown", nil
	}
	return "succeeded", records[at]
}
