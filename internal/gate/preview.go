package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/sieve"
)

const (
	maxRecordFields = 12
	maxFieldBytes   = 300
)

// subjectFields are tried in turn for a record's own name.
var subjectFields = []string{"title", "name", "subject", "displayName", "display_name", "summary", "标题", "名称"}

// maskAsValue finds the mask as a JSON string, also in JSON inside text.
var maskAsValue = regexp.MustCompile(`"` + regexp.QuoteMeta(sieve.Mask) + `\\*"`)

// plan is a write as it would be shown now.
type plan struct {
	proposal.Shown
	proposal.Binding
	// secrets are the redacted values in the input and the record, which a receipt must not quote.
	secrets []string
	// version is the record's, in the clear, if the system gives one.
	version string
}

// plan previews a write. It runs when the write is proposed, and again just before
// it is sent: the two must agree.
func (g *Gate) plan(ctx context.Context, call *admitted, reference string) (*plan, error) {
	if call.capability.Review.Risk != adapter.Write {
		return nil, ErrCapabilityChanged.New("%s is no longer a write", call.capability.Code)
	}
	if err := call.Call.Check(call.arguments); err != nil {
		return nil, catalog.ErrArguments.New("%v", err)
	}
	input, capability, review := exact.Encode(call.arguments), call.capability, &call.capability.Review
	p := &plan{
		Shown: proposal.Shown{Capability: capability.Code, Title: capability.Title(), Connection: call.connection.Name,
			Kind: review.Kind, Impact: review.Impact, Input: input, CanLookUp: review.Recovery != nil,
			Target: []proposal.Field{}, Changes: []proposal.Change{}, Record: []proposal.Field{}, Consequences: []string{}},
		Binding: proposal.Binding{CapabilityVersion: capability.Version, Redacted: call.secret.Names(),
			Fingerprint: g.keys.Digest("input", capability.Connection, cmp.Or(capability.Definition.Operation, capability.Code), string(input))},
		secrets: call.secret.Values(call.arguments),
	}
	// A model that copies a record it has read would overwrite what it could not see.
	if maskAsValue.Match(input) {
		return nil, catalog.ErrArguments.New("%s stands for a hidden value and cannot be written; leave that field out", sieve.Mask)
	}
	if review.Confirm != "" {
		p.Consequences = []string{review.Confirm}
	}
	var record map[string]any
	if review.Preview != nil {
		var err error
		if record, err = g.preview(ctx, call, reference, p); err != nil {
			return nil, err
		}
	}
	p.compare(call, record)
	return p, nil
}

// preview reads the write's target, and notes in p which record it is and at what version.
func (g *Gate) preview(ctx context.Context, call *admitted, reference string, p *plan) (map[string]any, error) {
	preview := call.capability.Review.Preview
	reply, read, err := g.consult(ctx, call.snapshot, call.caller, audit.Entry{Action: "capability.preview", Reference: reference},
		preview.Read, preview.Arguments, call.arguments, call.secret)
	if err != nil {
		return nil, err
	}
	records := selectAll(cmp.Or(preview.Record, read.capability.Review.Scope.Records, "$"), reply)
	if len(records) == 1 {
		if list, ok := records[0].([]any); ok {
			records = list
		}
	}
	if len(records) == 0 || records[0] == nil {
		return nil, ErrNoRecord.New("the record to change was not found").With("connection", call.connection.Name)
	}
	record, ok := records[0].(map[string]any)
	if !ok || len(records) > 1 {
		return nil, ErrMisconfigured.New("the preview of %s does not find exactly one record", call.capability.Code)
	}
	var version any = record
	if preview.Version != "" {
		versions := selectAll(preview.Version, reply)
		if len(versions) == 0 {
			versions = selectAll(preview.Version, record)
		}
		if len(versions) == 0 {
			return nil, ErrMisconfigured.New("the preview of %s finds no version at %s", call.capability.Code, preview.Version)
		}
		version, p.version = versions, exact.Text(versions[0])
	}
	arguments := bind(preview.Arguments, call.arguments)
	key := []string{"record", read.connection.Code, cmp.Or(read.capability.Definition.Operation, preview.Read)}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		key = append(key, name, exact.Text(arguments[name]))
	}
	p.RecordKey, p.RecordVersion = g.keys.Digest(key...), g.keys.Digest("version", string(exact.Encode(version)))
	p.Previewed, p.secrets = true, append(p.secrets, call.secret.Values(record)...)
	p.describe(call, record)
	return record, nil
}

// describe says which record is meant, leaving out what is redacted: the owner is not asked to confirm that.
func (p *plan) describe(call *admitted, record map[string]any) {
	secret := call.secret.Knowing(p.secrets)
	visible := func(name string) json.RawMessage {
		switch record[name].(type) {
		case string, json.Number, bool:
			value := secret.Field(name, exact.Encode(record[name]))
			if len(value) <= maxFieldBytes && string(value) != `""` && !strings.Contains(string(value), sieve.Mask) {
				return value
			}
		}
		return nil
	}
	if at := slices.IndexFunc(subjectFields, func(name string) bool { return visible(name) != nil }); at >= 0 {
		p.Subject, p.SubjectField = exact.Text(record[subjectFields[at]]), subjectFields[at]
	}
	if call.capability.Review.Kind.Drafted() {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(record)) {
		if value := visible(name); value != nil && len(p.Record) < maxRecordFields {
			p.Record = append(p.Record, proposal.Field{Field: name, Label: call.Input.Label(name), Value: value})
		}
	}
}

// compare lists every argument, as part of the target or as a change, so that nothing runs unseen.
func (p *plan) compare(call *admitted, record map[string]any) {
	picksRecord := map[string]bool{}
	if preview := call.capability.Review.Preview; preview != nil {
		for _, binding := range preview.Arguments {
			picksRecord[strings.TrimPrefix(binding.From, "input.")] = true
		}
	}
	names := slices.Sorted(maps.Keys(call.arguments))
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(uint(slices.Index(call.Input.Names, a)), uint(slices.Index(call.Input.Names, b))) // as uint, -1 sorts last
	})
	for _, name := range names {
		label, value := call.Input.Label(name), exact.Encode(call.arguments[name])
		if picksRecord[name] || call.Input.Scoped(name) {
			p.Target = append(p.Target, proposal.Field{Field: name, Label: label, Value: value})
			continue
		}
		var before any
		if call.capability.Review.Kind == catalog.Update {
			if before = record[call.Input.WireName(name)]; before == nil && name == "body" && isObject(call.arguments[name]) {
				before = record
			}
		}
		p.Changes = append(p.Changes, proposal.Change{Field: name, Label: label,
			Before: exact.Encode(confirmable(before, call.arguments[name], call.secret)), After: value})
	}
}

// confirmable returns a before-value without the redacted fields that the write
// does not touch: the owner sees clear only what they are asked to confirm.
func confirmable(before, after any, secret *sieve.Redaction) any {
	switch before := before.(type) {
	case map[string]any:
		written, _ := after.(map[string]any)
		shown := make(map[string]any, len(before))
		for name, value := range before {
			if next, touched := written[name]; touched || !secret.Hides(name) {
				shown[name] = confirmable(value, next, secret)
			}
		}
		return shown
	case []any:
		written, _ := after.([]any)
		shown := make([]any, len(before))
		for i, value := range before {
			var next any
			if i < len(written) {
				next = written[i]
			}
			shown[i] = confirmable(value, next, secret)
		}
		return shown
	}
	return before
}

func isObject(value any) bool {
	_, ok := value.(map[string]any)
	return ok
}

// bind returns the arguments of a read that serves a write with the given input.
func bind(bindings map[string]catalog.Binding, input map[string]any) map[string]any {
	arguments := make(map[string]any, len(bindings))
	for name, binding := range bindings {
		if value := binding.Resolve(input); value != nil {
			arguments[name] = value
		}
	}
	return arguments
}

func selectAll(path string, value any) []any {
	parsed, err := sieve.ParsePath(path)
	if err != nil {
		return nil // checked at review
	}
	return parsed.Select(value)
}
