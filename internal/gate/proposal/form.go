package proposal

import (
	"encoding/json"

	"github.com/countersign/countersign/adapter"
)

// Form is what an item keeps of the form whose operation it is. It is kept here so
// that an unknown outcome can be looked up whatever becomes of the form or its skill.
type Form struct {
	adapter.Form
	// LookUp is nil if only a person can settle an unknown outcome.
	LookUp *LookUp
	// Objections are the system's, once it has refused the write. They are for the owner's eyes only.
	Objections []adapter.Issue
}

// LookUp is the read that tells what became of a submission.
type LookUp struct {
	Read      string
	Arguments map[string]json.RawMessage
	// Without Field, the reply is {status, result}. With it, the reply has Records,
	// and the write has succeeded if one of them holds the submission's id in that field.
	Records, Field string
	// ResultSchema, if given, is what the result must meet.
	ResultSchema json.RawMessage `json:",omitempty"`
}
