package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/sieve"
	"github.com/countersign/countersign/internal/system/outbound"
)

// maxDryRunBytes limits a system's own preview, most of which is stored with its item.
const maxDryRunBytes = 1 << 20

// dryRun asks the system what a write would do, and returns its answer once that
// is on record. From then on, call also hides what the answer calls sensitive.
func (g *Gate) dryRun(ctx context.Context, call *admitted, runner adapter.DryRunner, reference string) (*adapter.DryRun, error) {
	note := callNote{Version: call.capability.Version}
	entry := audit.Entry{Actor: call.caller.Actor(), Action: "capability.preview", Subject: call.capability.Code, Reference: reference, Detail: &note}
	var run *adapter.DryRun
	sent := time.Now()
	err := call.reach(ctx, false, func(ctx context.Context, as adapter.Member) (err error) {
		run, err = runner.DryRun(ctx, adapter.Request{Member: as, Arguments: call.arguments})
		return err
	})
	note.Microseconds = time.Since(sent).Microseconds()
	if err != nil {
		err = g.explain(call, err, call.secret.Knowing(call.secret.Values(call.arguments)).InProse())
	} else if text, unreadable := json.Marshal(run); run == nil || unreadable != nil || len(text) > maxDryRunBytes {
		err = ErrWithheld.New("the system's preview cannot be read, or is larger than %d bytes", maxDryRunBytes)
	}
	if err != nil {
		note.Problem = err.Error()
		return nil, g.log.Refuse(entry.Actor, entry, err)
	}
	var sensitive []string
	for _, dotted := range run.Sensitive {
		sensitive = append(sensitive, sieve.Leaf(dotted))
	}
	// The record that it shows is hidden as its own read would hide it.
	for _, found := range call.capability.Review.References {
		sensitive = append(sensitive, secretOf(call.snapshot, call.snapshot.Capability(found.Read)).Names()...)
	}
	call.secret = sieve.ByName(call.secret.Names(), sensitive)
	note.Arguments = call.secret.Apply(exact.Encode(call.arguments))
	return run, g.log.Append(entry)
}

// adopt notes in p what a dry-run says, apart from its changes, and returns the record as it is now.
func (g *Gate) adopt(call *admitted, run *adapter.DryRun, p *plan) map[string]any {
	record, _ := decoded(run.Base).(map[string]any)
	p.Redacted, p.secrets = call.secret.Names(), slices.Concat(p.secrets, call.secret.Values(call.arguments), call.secret.Values(record))
	for _, change := range run.Changes {
		p.secrets = append(p.secrets, call.secret.Values(map[string]any{sieve.Leaf(change.Field): []any{decoded(change.Before), decoded(change.After)}})...)
	}
	p.Secrets, p.Previewed, p.Partial = p.secrets, true, run.Partial
	p.Consequences, p.Issues = append(slices.Clip(run.Consequences), p.Consequences...), slices.Clone(run.Issues)
	if p.Consequences == nil {
		p.Consequences = []string{}
	}
	if run.Version != "" || record != nil {
		p.version, p.RecordVersion = run.Version, g.keys.Digest("version", cmp.Or(run.Version, string(exact.Encode(record))))
	}
	if run.Record != "" && p.Kind != catalog.Create {
		p.RecordKey, p.Ref, p.Link = g.keys.Digest("record", call.connection.Code, run.Record), run.Record, webAddress(run.Link)
	}
	if p.Kind != catalog.Create {
		p.picks = pickedBy(call, run.Record)
	}
	p.name(call, record)
	return record
}

// locate notes where an applied item's record is, if the receipt of a system with dry-runs says so.
func locate(call *admitted, item *proposal.Item) {
	if _, ok := call.Call.(adapter.DryRunner); !ok {
		return
	}
	receipt, _ := decoded(item.Result).(map[string]any)
	ref, _ := receipt["ref"].(string)
	link, _ := receipt["link"].(string)
	item.Ref, item.Link = cmp.Or(ref, item.Ref), cmp.Or(webAddress(link), item.Link)
}

// webAddress returns a link that a page may open, or nothing.
func webAddress(link string) string {
	if _, err := outbound.ParseURL(link); err != nil {
		return ""
	}
	return link
}

// pickedBy names the argument that holds a record's id, with which its reference ends.
func pickedBy(call *admitted, record string) string {
	id, _ := url.PathUnescape(path.Base(record)) // what cannot be read matches nothing
	for _, name := range slices.Concat([]string{"id"}, call.Input.Names) {
		if value := call.arguments[name]; value != nil && (name == "id" || call.Members.Fields[name].Ref != "" && exact.Text(value) == id) {
			return name
		}
	}
	return ""
}

// overlay puts the system's account of each change in place of the gate's own, and adds those that follow from them.
func (p *plan) overlay(changes []adapter.Change) {
	for _, told := range changes {
		change := proposal.Change{Field: told.Field, Label: cmp.Or(told.Label, told.Field),
			Before: exact.Encode(decoded(told.Before)), After: exact.Encode(decoded(told.After))}
		at := slices.IndexFunc(p.Changes, func(own proposal.Change) bool { return own.Field == told.Field })
		if at < 0 {
			if told.Field != p.picks || p.picks == "" {
				p.Changes = append(p.Changes, change)
			}
			continue
		}
		own := p.Changes[at]
		if own.Label != own.Field {
			change.Label = own.Label
		}
		if told.Before == nil {
			change.Before = own.Before
		}
		if told.After == nil {
			change.After = own.After
		}
		p.Changes[at] = change
	}
}

// decoded returns the value of JSON that has been checked, or nil if there is none.
func decoded(text json.RawMessage) any {
	value, _ := exact.Decode(text)
	return value
}
