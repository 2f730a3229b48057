package k3

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/exact"
)

// envelopeBytes is what a request holds beside its input.
const envelopeBytes = 1 << 10

// ViaOf returns the protocol's word for how a write was authorised.
func ViaOf(way adapter.Way) k3wire.Via {
	return map[adapter.Way]k3wire.Via{adapter.ByDraft: k3wire.ViaDraft, adapter.ByConfirm: k3wire.ViaConfirm,
		adapter.ByRule: k3wire.ViaPolicy, adapter.ByForm: k3wire.ViaUserOp}[way]
}

// op is one write, with its two phases.
type op struct {
	client          *client
	name            string
	entity, target  string
	dryRun, execute adapter.Call
}

func (o *op) Check(arguments map[string]any) error {
	if len(exact.Encode(arguments)) > k3wire.MaxRequestBytes-envelopeBytes {
		return fmt.Errorf("an app takes at most %d MiB of input", k3wire.MaxRequestBytes>>20)
	}
	return nil
}

// DryRun implements [adapter.DryRunner].
func (o *op) DryRun(ctx context.Context, request adapter.Request) (*adapter.DryRun, error) {
	request.Write, request.Attempt = false, nil
	result, err := o.send(ctx, o.dryRun, request)
	issues := issuesOf(result.Issues)
	// An app may find fault with an input in a refusal as well as in a result.
	if failure, ok := errors.AsType[*adapter.Error](err); ok && failure.NotDone && failure.Issues != nil && !failure.Missing &&
		!hasIssue(failure.Issues, k3wire.CodeForbidden, k3wire.CodeRefused) {
		result, issues = k3wire.Result{Mark: "invalid"}, failure.Issues
	} else if err != nil {
		return nil, err
	}
	if result.Applied {
		return nil, &adapter.Error{Message: "the app says that its dry-run made the change; an administrator must look into it"}
	}
	preview := &adapter.DryRun{Version: result.BaseVersion, Base: result.Base, Partial: result.Coverage == "partial",
		Issues: withMark(issues, result.Mark), Sensitive: result.Sensitive}
	if !exact.IsObject(result.Base) {
		preview.Base = nil
	}
	if preview.Record = result.Ref; o.link(result.Ref) == "" {
		preview.Record = o.record(request.Arguments, preview.Base)
	}
	preview.Link = o.link(preview.Record)
	for _, change := range result.Changes {
		preview.Changes = append(preview.Changes, adapter.Change(change))
	}
	for _, consequence := range result.Consequences {
		preview.Consequences = append(preview.Consequences, consequence.Text)
		for _, step := range consequence.Steps {
			preview.Consequences = append(preview.Consequences, step.Label)
		}
	}
	return preview, nil
}

// record returns the reference of what an op acts on, which a dry-run need not give.
// Without one, items could be neither merged nor applied one after the other.
func (o *op) record(arguments map[string]any, base json.RawMessage) string {
	value, _ := exact.Decode(base) // there may be none
	fields, _ := value.(map[string]any)
	id := cmp.Or(exact.Text(arguments[o.target]), exact.Text(fields["id"]))
	if o.entity == "" || id == "" {
		return ""
	}
	return k3wire.Ref(o.client.endpoint.Connection, o.entity, id)
}

// link returns the workbench's page for one of the app's own references, or nothing.
func (o *op) link(ref string) string {
	if !strings.HasPrefix(ref, k3wire.Scheme+o.client.endpoint.Connection+"/") {
		return ""
	}
	return o.client.issuer.publicURL + "/apps/" + strings.TrimPrefix(ref, k3wire.Scheme)
}

// Receipt is what is kept of an execute's result. The rest could hold redacted
// values under other names. Secrets that are to be seen once go beside it.
type Receipt struct {
	Ref     string `json:"ref,omitempty"`
	Link    string `json:"link,omitempty"`
	Summary string `json:"summary,omitempty"`
	Output  any    `json:"output,omitempty"`
}

func (o *op) Do(ctx context.Context, request adapter.Request) (json.RawMessage, error) {
	if request.Attempt == nil || !request.Write {
		return nil, &adapter.Error{Message: "an op runs only as a write that a member has authorised", NotDone: true}
	}
	result, err := o.send(ctx, o.execute, request)
	if err != nil {
		return nil, err
	} else if !result.Applied {
		return nil, &adapter.Error{Message: "the app took the request, but its answer does not say that it was applied"}
	}
	if request.Heard != nil {
		for _, secret := range result.Secrets {
			value, _ := exact.Decode(secret.Value) // it was read with the result
			request.Heard.Secrets = append(request.Heard.Secrets, adapter.Issued{Name: secret.Name, Value: exact.Text(value)})
		}
	}
	output, _ := exact.Decode(result.Output) // there may be none
	for _, path := range result.Sensitive {
		dropField(output, path[strings.LastIndexByte(path, '.')+1:])
	}
	return exact.Encode(Receipt{result.Ref, o.link(result.Ref), result.Summary, output}), nil
}

func dropField(value any, name string) {
	switch value := value.(type) {
	case map[string]any:
		delete(value, name)
		for child := range maps.Values(value) {
			dropField(child, name)
		}
	case []any:
		for _, child := range value {
			dropField(child, name)
		}
	}
}

func (o *op) send(ctx context.Context, phase adapter.Call, request adapter.Request) (result k3wire.Result, err error) {
	input := exact.Encode(request.Arguments)
	claims := o.client.issuer.Claims(o.client.endpoint.Connection, request.Member, callLifetime)
	claims.Op, claims.Via, claims.Delegated = o.name, k3wire.ViaDryRun, request.Attempt == nil
	if claims.InputDigest, err = k3wire.Digest(input); err != nil {
		return result, &adapter.Error{Message: "the input is not JSON", NotDone: true, BadArguments: true}
	}
	body := map[string]any{"input": input}
	if a := request.Attempt; a != nil {
		claims.Via, claims.IdempotencyKey, claims.BaseVersion = ViaOf(a.Way), a.Key, a.RecordVersion
		claims.DraftID, claims.ItemID, claims.Revision, claims.PolicyID = a.Proposal, a.Item, a.Revision, a.Rule
		body["idempotencyKey"] = a.Key
	}
	reply, err := phase.Do(ctx, adapter.Request{Member: bearing(request.Member, o.client.issuer.Sign(k3wire.Assertion, claims)), Arguments: body, Write: request.Write})
	if failure, ok := errors.AsType[*adapter.Error](err); ok {
		return result, judge(failure)
	} else if err != nil {
		return result, err
	}
	var said struct{ Applied *bool }
	if json.Unmarshal(reply, &said) != nil || said.Applied == nil || json.Unmarshal(reply, &result) != nil {
		return result, &adapter.Error{Message: "the app's answer is not a k3 result"}
	}
	return result, nil
}

// judge takes a refusal for proof only in the protocol's own form. Any other may
// come from something in front of the app, after the app has acted.
func judge(failure *adapter.Error) error {
	if failure.Cause != nil || failure.BadArguments {
		return failure
	}
	var refusal k3wire.Refusal
	own := json.Unmarshal(failure.Reply, &refusal) == nil && refusal.Error != ""
	failure.NotDone, failure.Issues = failure.NotDone && own, issuesOf(refusal.Issues)
	// The status 404 alone means an unknown op.
	failure.Missing = failure.NotDone && slices.ContainsFunc(failure.Issues, func(issue adapter.Issue) bool {
		return issue.Code == k3wire.CodeNotFound && (issue.Field == "" || issue.Field == "id")
	})
	failure.Stale = failure.NotDone && hasIssue(failure.Issues, k3wire.CodeStale)
	return failure
}

func hasIssue(issues []adapter.Issue, codes ...string) bool {
	return slices.ContainsFunc(issues, func(issue adapter.Issue) bool { return slices.Contains(codes, issue.Code) })
}

// issuesOf takes a severity that it does not know for an error.
func issuesOf(said []k3wire.Issue) (issues []adapter.Issue) {
	for _, each := range said {
		issue := adapter.Issue{Field: each.Field, Code: each.Code, Message: each.Message, Severity: adapter.Severity(each.Severity)}
		if issue.Severity != adapter.Warning && issue.Severity != adapter.MustChoose {
			issue.Severity = adapter.Invalid
		}
		for _, candidate := range each.Candidates {
			issue.Candidates = append(issue.Candidates, adapter.Candidate(candidate))
		}
		issues = append(issues, issue)
	}
	return issues
}

// withMark makes sure that an input which the app has not passed has an issue that stops it.
func withMark(issues []adapter.Issue, mark string) []adapter.Issue {
	if mark == "" || mark == "ready" || mark == "warning" ||
		slices.ContainsFunc(issues, func(issue adapter.Issue) bool { return issue.Severity != adapter.Warning }) {
		return issues
	}
	return append(issues, adapter.Issue{Code: k3wire.CodeInvalid, Message: "the app does not accept this input", Severity: adapter.Invalid})
}
