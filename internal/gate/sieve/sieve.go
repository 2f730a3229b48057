// Package sieve applies scope and redaction to JSON, in one streaming pass that
// copies tokens and so keeps every digit. It fails closed: what does not have the
// declared shape is withheld.
package sieve

import (
	"encoding/json"
	"errors"
	"fmt"
)

// The reasons for releasing nothing.
var (
	ErrUnreadable = errors.New("the reply is not JSON, so it cannot be checked")
	ErrNoRecords  = errors.New("the reply does not have the records that its scope declares")
	ErrNotOwned   = errors.New("the record is not the member's")
)

// Scope says where a reply's records are, and where each names its owner. A nil
// Scope keeps everything.
type Scope struct {
	records, owner *Path
	// anyOwner is set if records have a list of owners, of which one is enough.
	anyOwner bool
}

// NewScope compiles the path to the records, and that to the owner within one.
func NewScope(records, ownerField string) (*Scope, error) {
	recordsPath, err := ParsePath(records)
	if err != nil {
		return nil, err
	}
	ownerPath, err := ParsePath(ownerField)
	if err != nil {
		return nil, err
	}
	if recordsPath.descends() || ownerPath.descends() || len(ownerPath.steps) == 0 {
		return nil, fmt.Errorf("%q and %q must name each step to the records and to their owner; .. is not allowed", records, ownerField)
	}
	return &Scope{recordsPath, ownerPath, !ownerPath.Definite()}, nil
}

// Result is what may be released of a reply.
type Result struct {
	JSON json.RawMessage
	// Dropped counts the records that belong to someone else, or to nobody.
	Dropped int
}

// Pass keeps the records of owners, who are sorted, and masks redacted fields. Once
// a record is dropped, all that stands beside the records goes too, since a total would still count it.
func Pass(reply []byte, scope *Scope, owners []string, redaction *Redaction) (Result, error) {
	if scope == nil && redaction == nil {
		return Result{JSON: reply}, nil
	}
	w := walker{scope: scope, owners: owners, redaction: redaction}
	kept, err := w.run(reply)
	return Result{kept, w.dropped}, err
}

// Apply masks a value whose loss does no harm: one that cannot be read is masked whole.
func (r *Redaction) Apply(value json.RawMessage) json.RawMessage {
	if r == nil || value == nil {
		return value
	}
	w := walker{redaction: r, textIsValue: true}
	masked, err := w.run(value)
	if err != nil {
		return json.RawMessage(quotedMask)
	}
	return masked
}

// Field is [Redaction.Apply] for the value of a named field.
func (r *Redaction) Field(name string, value json.RawMessage) json.RawMessage {
	if r.Hides(name) {
		return json.RawMessage(quotedMask)
	}
	return r.Apply(value)
}
