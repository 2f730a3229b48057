package collection

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/countersign/countersign/internal/assistant/collection/layout"
	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

// Edit is one change that a member makes in an editor.
type Edit struct {
	Revision int          `json:"revision"`
	Kind     string       `json:"kind" enum:"values,add,change,delete" doc:"values sets the fields above the rows."`
	Row      string       `json:"row,omitempty" doc:"The key of the row to change or delete."`
	Values   exact.Object `json:"values,omitempty" doc:"Every declared field's value. Other properties stay as they are."`
}

// Outcome is an instance after an edit or an action. With issues, nothing was done.
type Outcome struct {
	View
	Issues field.Issues `json:"issues,omitempty"`
	Row    string       `json:"row,omitempty" doc:"The key of the row that an action found the issues in."`
}

// Edit changes an editor's data, if it is still at the revision that the member saw.
func (s *Service) Edit(ctx context.Context, caller identity.Caller, id, locale string, edit Edit) (out Outcome, err error) {
	_, scene, err := s.open(ctx, caller, id)
	if err = cmp.Or(caller.RequireInPerson(), err); err != nil {
		return out, err
	}
	err = s.log.Write(ctx, caller.Actor(), func(tx *audit.Tx) error {
		in, err := s.instances.Get(ctx, tx, scene, id)
		if err == nil {
			err = in.changeable(scene, edit.Revision)
		}
		if err == nil {
			out.Issues, err = in.Data.apply(in.Template, edit)
		}
		if err != nil {
			return err
		} else if len(out.Issues) == 0 {
			in.Revision++
			err = s.put(ctx, tx, in)
		}
		out.View = in.view(scene, locale)
		return err
	})
	return out, err
}

func (d *Data) apply(t *layout.Template, edit Edit) (field.Issues, error) {
	at := d.find(t, edit.Row)
	switch {
	case t.Type != layout.Editor:
		return nil, fault.Forbidden.New("a collection cannot be edited")
	case edit.Kind == "values":
		values, issues := edited(t.Fields, d.Values, edit.Values)
		if len(issues) == 0 {
			d.Values = values
		}
		return issues, nil
	case edit.Kind == "add":
		return d.setRow(t, len(d.Rows), field.Values{t.Rows.Key: db.NewID("row")}, edit.Values), nil
	case at < 0:
		return nil, fault.NotFound.New("there is no such row")
	case edit.Kind == "delete":
		d.Rows = slices.Delete(d.Rows, at, at+1)
		return field.Issues{}, nil
	}
	return d.setRow(t, at, d.Rows[at], edit.Values), nil
}

// edited returns before with its declared fields as the member has set them.
func edited(fields []field.Field, before, draft field.Values) (field.Values, field.Issues) {
	after, issues := field.Check(fields, draft)
	for name, value := range before {
		if !slices.ContainsFunc(fields, func(f field.Field) bool { return f.Name == name }) {
			after[name] = value
		}
	}
	return after, issues
}

func (d *Data) setRow(t *layout.Template, at int, before, draft field.Values) field.Issues {
	row, issues := edited(t.Rows.Fields, before, draft)
	if keyOf(t, row) == "" { // a declared key that was left empty
		row[t.Rows.Key] = keyOf(t, before)
	}
	taken := takenValues{}
	for i, other := range d.Rows {
		if i != at {
			taken.add(t, other)
		}
	}
	if maps.Copy(issues, taken.add(t, row)); len(issues) == 0 {
		d.Rows = slices.Replace(d.Rows, at, min(at+1, len(d.Rows)), exact.Object(row))
	}
	return issues
}
