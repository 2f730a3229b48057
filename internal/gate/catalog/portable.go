package catalog

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

// Portable is a capability without its review, as it moves between installations.
type Portable struct {
	Code string `json:"code"`
	Definition
	Declared Declared `json:"declared,omitzero"`
	Gone     bool     `json:"gone,omitempty"`
}

// Portable returns what an import, a sync, an extension or an author has said of the capability.
func (c *Capability) Portable() Portable { return Portable{c.Code, c.Definition, c.Declared, c.Gone} }

// Restore gives a connection another installation's operations, under their codes
// there. As after an import, whatever is new or has changed waits for review.
func (e *Editor) Restore(connection string, operations []Portable) error {
	if e.Connection(connection) == nil {
		return fault.NotFound.New("there is no connection %q", connection)
	}
	var restored []string
	for _, operation := range operations {
		old := e.Capability(operation.Code)
		if old != nil && old.Connection == connection && bytes.Equal(exact.Encode(old.Portable()), exact.Encode(operation)) {
			continue
		}
		if err := e.restore(connection, operation, old); err != nil {
			return invalid(operation.Code, err)
		}
		restored = append(restored, operation.Code)
	}
	for _, code := range restored {
		if c := e.Capability(code); !c.Reviewed {
			e.to.put(e.withCodes(*c))
		}
	}
	if restored != nil {
		e.tx.Record(audit.Entry{Action: "connection.import", Subject: connection, Detail: map[string]any{"restored": restored}})
	}
	return nil
}

func (e *Editor) restore(connection string, operation Portable, old *Capability) error {
	risks := []adapter.Risk{"", adapter.Read, adapter.Write, adapter.Funds, adapter.Approval}
	var next Capability
	switch err := checkCode(operation.Code); {
	case err != nil:
		return err
	case !exact.IsObject(operation.InputSchema) || operation.Template == nil || !slices.Contains(risks, operation.SuggestedRisk):
		return fault.Invalid.New("it needs a template and an inputSchema, and a suggestedRisk is read, write, funds or approval")
	case old != nil && old.Connection == connection:
		next = *e.redefine(*old, operation.Definition)
		if operation.Gone && !old.Gone || !bytes.Equal(exact.Encode(old.Declared), exact.Encode(operation.Declared)) {
			e.returnToReview(&next, "its declaration changed, or it is no longer offered")
		}
	case old != nil && old.Declared.Extension == "":
		return fault.Conflict.New("it already belongs to the connection %s", old.Connection)
	default:
		next = e.add(operation.Code, connection, operation.Definition).inPlaceOf(cmp.Or(old, &Capability{}))
	}
	next.Declared, next.Gone, next.Review = operation.Declared, operation.Gone, operation.Declared.floored(next.Review).withDefaults()
	e.to.put(next)
	return nil
}
