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

// Review gives a capability its labels and status. Publishing pins its definition.
// A version other than 0 must be the current one, so that what is published is
// what the reviewer saw. Under two-person review, the first to publish leaves it pending.
func (e *Editor) Review(code string, version int, status Status, review Review) (*Capability, error) {
	old := e.Capability(code)
	switch {
	case old == nil:
		return nil, fault.NotFound.New("there is no capability %q", code)
	case version != 0 && version != old.Version:
		return nil, fault.Conflict.New("%s changed while you were reviewing it; look at it again", code).With("capability", code)
	case !slices.Contains([]Status{Pending, Published, Withdrawn}, status):
		return nil, invalid(code, "the status "+string(status)+" is not pending, published or withdrawn")
	}
	next := *old
	next.Status, next.Review, next.Reviewed = status, old.Declared.floored(old.Definition.floored(review)).withDefaults(), true
	if old.Reviewed && status == old.Status && bytes.Equal(exact.Encode(next.Review), exact.Encode(old.Review)) {
		return old, nil
	}
	if err := next.Review.check(); err != nil {
		return nil, invalid(code, err)
	}
	if status == Published {
		if _, err := compile(&next, e.Connection(next.Connection)); err != nil {
			return nil, invalid(code, err)
		}
	}
	first := e.awaitSecond(&next)
	// Example questions change nothing that a call does, so they leave pending items as they are.
	before := old.Review
	if before.Examples = next.Review.Examples; next.Status != old.Status || !bytes.Equal(exact.Encode(next.Review), exact.Encode(before)) {
		next.Version++
	}
	if next.Status == Published {
		next.Approved = e.to.Pin(&next)
	}
	e.reviewed = append(e.reviewed, code)
	action, detail := "capability.review", map[string]any{"version": next.Version, "before": old.Review, "after": next.Review, "approved": next.Approved}
	if next.Endorsed != nil {
		action = "capability.endorse"
	} else if first != "" {
		detail["endorsedBy"] = first
	}
	e.tx.Record(audit.Entry{Action: action, Subject: code, Outcome: string(next.Status), Detail: detail})
	return e.to.put(next), nil
}

// CheckReads checks the reads that a published write names. [Catalog.Edit] does
// so at its end, since a write may be reviewed before its reads.
func (e *Editor) CheckReads(code string) error {
	write := e.Capability(code)
	if write == nil || write.Status != Published || write.Review.Risk != adapter.Write {
		return nil
	}
	compiled, err := write.Compiled()
	if err == nil {
		err = e.to.checkReads(write, compiled.Input)
	}
	if err == nil {
		err = e.to.checkSafeguards(write, compiled)
	}
	if err != nil {
		return invalid(code, err)
	}
	return nil
}

// Define adds a capability that was written by hand, or changes any capability's
// definition. Either way, what would be called waits for review.
func (e *Editor) Define(code, connectionCode string, definition Definition) (*Capability, error) {
	connection, old := e.Connection(connectionCode), e.Capability(code)
	switch {
	case connection == nil:
		return nil, invalid(code, "there is no connection "+connectionCode)
	case old != nil && old.Connection != connectionCode && old.Declared.Extension == "":
		return nil, fault.Conflict.New("%s already belongs to the connection %s", code, old.Connection)
	}
	if err := cmp.Or(checkCode(code), checkDefinition(connection, definition)); err != nil {
		return nil, invalid(code, err)
	}
	e.tx.Record(audit.Entry{Action: "capability.define", Subject: code, Detail: definition})
	if old == nil {
		return e.add(code, connectionCode, definition), nil
	} else if old.Connection != connectionCode {
		return e.bind(old, connectionCode, definition), nil
	}
	definition.Operation, definition.SuggestedRisk = old.Definition.Operation, old.Definition.SuggestedRisk
	definition.SuggestedLabels, definition.Floor = old.Definition.SuggestedLabels, old.Definition.Floor
	definition.Safeguards = old.Definition.Safeguards
	return e.redefine(*old, definition), nil
}

// Remove deletes a capability.
func (e *Editor) Remove(code string) error {
	if e.Capability(code) == nil {
		return fault.NotFound.New("there is no capability %q", code)
	}
	delete(e.to.capabilities, code)
	e.tx.Record(audit.Entry{Action: "capability.remove", Subject: code})
	return nil
}

func (e *Editor) add(code, connection string, definition Definition) *Capability {
	return e.to.put(Capability{Code: code, Connection: connection, Status: Pending, Version: 1,
		Definition: definition, Review: definition.suggested()})
}

func (e *Editor) redefine(capability Capability, definition Definition) *Capability {
	if !sameCall(capability.Definition, definition) {
		e.returnToReview(&capability, "the template or the schema changed")
	} else if movesFloor(capability.Definition, definition) {
		e.returnToReview(&capability, "the system's own labels changed")
	}
	if definition.Floor && definition.SuggestedRisk != capability.Definition.SuggestedRisk {
		capability.Review.Risk = definition.SuggestedRisk
	}
	capability.Review = definition.floored(capability.Review).withDefaults()
	if capability.Definition = definition; !capability.Reviewed {
		capability.Review = definition.suggested()
		capability = e.withCodes(capability)
	}
	return e.to.put(capability)
}

func (e *Editor) returnToReview(capability *Capability, reason string) {
	if capability.Version++; capability.Status == Published {
		capability.Status = Pending
		e.tx.Record(audit.Entry{Action: "capability.review", Subject: capability.Code, Outcome: string(Pending),
			Detail: map[string]any{"version": capability.Version, "reason": reason}})
	}
}

func checkCode(code string) error {
	if !capabilityCode.MatchString(code) {
		return fault.Invalid.New("a capability's code is a letter and up to 254 letters, digits, _ and -")
	}
	return nil
}

func checkDefinition(connection *Connection, definition Definition) error {
	client, err := connection.Client()
	if err != nil {
		return err
	}
	if _, err := client.Prepare(definition.Template); err != nil {
		return err
	}
	return CheckSchema(definition.InputSchema)
}

func invalid(code string, reason any) error {
	return fault.Invalid.New("%s: %v", code, reason).With("capability", code)
}
