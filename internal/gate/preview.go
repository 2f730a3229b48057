package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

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
	if preview.VersionHeader != "" {
		if p.version = read.heard.Header.Get(preview.VersionHeader); p.version == "" {
			return nil, ErrMisconfigured.New("the preview of %s finds no header %s", call.capability.Code, preview.VersionHeader)
		}
		version = p.version
	} else if preview.Version != "" {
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

// visible returns a short, plain field of a record, unless it is redacted: the owner is not asked to confirm that.
func (p *plan) visible(call *admitted, record map[string]any, name string) json.RawMessage {
	switch record[name].(type) {
	case string, json.Number, bool:
		value := call.secret.Knowing(p.secrets).Field(name, exact.Encode(record[name]))
		if len(value) <= maxFieldBytes && string(value) != `""` && !strings.Contains(string(value), sieve.Mask) {
			return value
		}
	}
	return nil
}

func (p *plan) name(call *admitted, record map[string]any) {
	if at := slices.IndexFunc(subjectFields, func(name string) bool { return p.visible(call, record, name) != nil }); at >= 0 {
		p.Subject, p.SubjectField = exact.Text(record[subjectFields[at]]), subjectFields[at]
	}
}

// describe says which record is meant.
func (p *plan) describe(call *admitted, record map[string]any) {
	if p.name(call, record); call.capability.Review.Kind.Drafted() {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(record)) {
		if value := p.visible(call, record, name); value != nil && len(p.Record) < maxRecordFields {
			p.Record = append(p.Record, proposal.Field{Field: name, Label: call.Input.Label(name), Value: value})
		}
	}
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
