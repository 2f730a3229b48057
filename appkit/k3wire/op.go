package k3wire

import "encoding/json"

// MaxRequestBytes limits the body of a dry-run or an execute.
const MaxRequestBytes = 1 << 20

// The phases of an op, which end its path: {opsApi}/ops/{op}/{phase}.
const (
	PhaseDryRun  = "dry-run"
	PhaseExecute = "execute"
)

// Request is the body of a dry-run or an execute.
type Request struct {
	Input          json.RawMessage `json:"input"`
	IdempotencyKey string          `json:"idempotencyKey,omitempty"`
}

// Result is the answer of an op that was not refused.
type Result struct {
	// Applied is false for a dry-run.
	Applied bool `json:"applied"`
	// Ref is the reference of the record concerned.
	Ref          string          `json:"ref,omitempty"`
	Summary      string          `json:"summary,omitempty"`
	Output       json.RawMessage `json:"output,omitempty"`
	Issues       []Issue         `json:"issues,omitempty"`
	Mark         string          `json:"mark,omitempty"`
	Consequences []Consequence   `json:"consequences,omitempty"`
	Changes      []Change        `json:"changes,omitempty"`
	// Base is the record as it is now, and BaseVersion changes whenever that does.
	Base        json.RawMessage `json:"base,omitempty"`
	BaseVersion string          `json:"baseVersion,omitempty"`
	// Coverage is "partial" if some checks are made only by execute.
	Coverage string `json:"coverage,omitempty"`
	// Sensitive lists dotted paths to hide from the assistant, in the input, Base and Output.
	Sensitive []string `json:"sensitive,omitempty"`
	// Secrets, of an execute, are shown once to the member and to nobody else.
	Secrets []Secret `json:"secrets,omitempty"`
}

// Secret is something that an op has made, such as a key.
type Secret struct {
	Name  string          `json:"name"`
	Value json.RawMessage `json:"value"`
}

// Issue is an objection to an input.
type Issue struct {
	Field   string `json:"field,omitempty"`
	Code    string `json:"code"`
	Message string `json:"message"`
	// Severity is error, which is the default, warning or choose.
	Severity   string      `json:"severity,omitempty"`
	Candidates []Candidate `json:"candidates,omitempty"`
}

// The codes of issues that have a meaning in the protocol.
const (
	CodeInvalid   = "invalid"
	CodeNotFound  = "not_found"
	CodeConflict  = "conflict"
	CodeForbidden = "forbidden"
	CodeRefused   = "refused"
	// CodeStale, with the status 409, refuses an execute whose [Claims.BaseVersion] is not the record's.
	CodeStale = "stale"
)

// Candidate is one value that the member could choose.
type Candidate struct {
	Value json.RawMessage `json:"value"`
	Label string          `json:"label"`
}

// Consequence is something that an op will do, in the app's words.
type Consequence struct {
	Kind  string   `json:"kind,omitempty"`
	Text  string   `json:"text"`
	Refs  []string `json:"refs,omitempty"`
	Steps []Step   `json:"steps,omitempty"`
}

// Step is one part of a consequence.
type Step struct {
	Label string `json:"label"`
	Ref   string `json:"ref,omitempty"`
}

// Change is one field before and after.
type Change struct {
	Field  string          `json:"field"`
	Label  string          `json:"label"`
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
}

// Refusal is the body of an app's error.
type Refusal struct {
	Error  string  `json:"error"`
	Issues []Issue `json:"issues,omitempty"`
}
