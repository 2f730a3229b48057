package gate

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
)

// authorship says whose a write's values are, where they are not all the proposer's.
type authorship struct {
	edited    []string
	suggested map[string]json.RawMessage
	// references may be shared by the writes of one request.
	references *references
}

// show is [Gate.plan] for a member's eyes: references may be given by name, and are shown by it. by may be nil.
func (g *Gate) show(ctx context.Context, call *admitted, reference string, by *authorship) (*plan, error) {
	if by == nil {
		by = &authorship{}
	}
	records := by.references
	if records == nil {
		records = &references{gate: g, proposal: reference}
	}
	if err := records.resolve(ctx, call); err != nil {
		return nil, err
	}
	p, err := g.plan(ctx, call, reference)
	if err != nil {
		return nil, err
	}
	p.Edited, p.Suggested = by.edited, by.suggested
	values := map[string][]any{}
	for _, field := range p.Target {
		values[field.Field] = []any{decoded(field.Value)}
	}
	for _, change := range p.Changes {
		values[change.Field] = []any{decoded(change.After), decoded(change.Before)}
	}
	for name, value := range p.Suggested {
		values[name] = append(values[name], decoded(value))
	}
	p.Looks = (&looker{references: records, call: call, left: maxReferences}).looks(ctx, p.annotations(call), values, false)
	if p.Subject == "" && p.picks != "" {
		p.Subject, p.SubjectField = p.Looks[p.picks].Names[exact.Text(call.arguments[p.picks])], p.picks
	}
	return p, nil
}

// annotations adds to those of a write's arguments those of its derived changes, which its
// own schema does not know. It takes them from the updates of the same kind of record.
func (p *plan) annotations(call *admitted) map[string]catalog.Annotation {
	own := call.Members.Fields
	derived := slices.ContainsFunc(p.Changes, func(change proposal.Change) bool { _, known := own[change.Field]; return !known })
	if !derived || own[p.picks].Ref == "" {
		return own
	}
	all := map[string]catalog.Annotation{}
	for _, other := range call.snapshot.Capabilities() {
		if other.Connection != call.connection.Code || other.Review.Kind != catalog.Update || other.Status != catalog.Published {
			continue
		}
		if update, err := other.Compiled(); err == nil && update.Members.Fields[p.picks].Ref == own[p.picks].Ref {
			maps.Copy(all, update.Members.Fields)
		}
	}
	maps.Copy(all, own)
	return all
}

// looker works out how to show the values of one write.
type looker struct {
	references *references
	call       *admitted
	// left is how many more names it may read.
	left int
}

func (l *looker) looks(ctx context.Context, fields map[string]catalog.Annotation, values map[string][]any, nested bool) (looks map[string]proposal.Look) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		a := fields[name]
		if l.call.secret.Hides(name) {
			a.Ref, a.Fields = "", nil // reading it would put it on record
		}
		look := l.look(ctx, a, values[name])
		if nested {
			look.Label = a.Title
		}
		if look.Label+look.Format+look.Unit+look.EmptyMeans != "" || len(look.Names)+len(look.Fields) > 0 {
			if looks == nil {
				looks = map[string]proposal.Look{}
			}
			looks[name] = look
		}
	}
	return looks
}

func (l *looker) look(ctx context.Context, a catalog.Annotation, values []any) proposal.Look {
	look, children := proposal.Look{Format: a.Format, Unit: a.Unit, EmptyMeans: a.EmptyMeans, Names: map[string]string{}}, map[string][]any{}
	reference, refers := l.call.capability.Review.References[a.Ref]
	for i := 0; i < len(values); i++ {
		switch value := values[i].(type) {
		case []any:
			values = append(values, value...)
		case map[string]any:
			for name, child := range value {
				children[name] = append(children[name], child)
			}
		default:
			text := exact.Text(value)
			name := a.Labels[text]
			if name == "" && text != "" && refers && l.left > 0 {
				l.left--
				name, _ = l.references.name(ctx, l.call, reference, value) // a record that cannot be read is shown by its id
			}
			if name != "" {
				look.Names[text] = name
			}
		}
	}
	look.Refers = refers
	look.Fields = l.looks(ctx, a.Fields, children, true)
	return look
}
