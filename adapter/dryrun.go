package adapter

import (
	"context"
	"encoding/json"
)

// DryRunner is a [Call] whose system can say what a write would do, without doing it.
// While the record stays as it is, its answer must too. The result of its Do may give
// the record's reference and page, as the members "ref" and "link".
type DryRunner interface {
	DryRun(context.Context, Request) (*DryRun, error)
}

// DryRun is a system's own preview of a write.
type DryRun struct {
	// Record names the target within its connection, and ends in its id. It is empty for a create.
	Record string
	// Link is the page where the member can see the target.
	Link string
	// Version changes whenever the target does. It is opaque.
	Version string
	// Base is the target as it is now: a JSON object, or nothing.
	Base         json.RawMessage
	Changes      []Change
	Consequences []string
	Issues       []Issue
	// Partial means that some checks are made only when the write runs.
	Partial bool
	// Sensitive lists dotted paths that the assistant must not read.
	Sensitive []string
}

// Change is one field before and after. It may be derived, and not an argument.
type Change struct {
	Field, Label  string
	Before, After json.RawMessage
}

// Issue is what a system has against a write's input.
type Issue struct {
	// Field is the argument at fault, or empty.
	Field    string   `json:"field,omitempty"`
	Code     string   `json:"code,omitempty"`
	Message  string   `json:"message"`
	Severity Severity `json:"severity,omitempty" enum:"error,warning,choose"`
	// Candidates are the values to pick from, when the severity is [MustChoose].
	Candidates []Candidate `json:"candidates,omitempty"`
}

// Severity says whether an issue stops a write. An empty one does.
type Severity string

// The severities.
const (
	Invalid    Severity = "error"
	Warning    Severity = "warning"
	MustChoose Severity = "choose"
)

// Candidate is one value that a field could have.
type Candidate struct {
	Value json.RawMessage `json:"value"`
	Label string          `json:"label"`
}
