package adapter

import "net/http"

// Attempt is the one sending of a write that a member has authorised.
type Attempt struct {
	// Key is unique to this attempt, for systems that take an idempotency key.
	Key string
	// Proposal, Item and Revision name what the member decided on.
	Proposal, Item string
	Revision       int
	Way            Way
	// Rule is the id of the member's rule, if that is the way.
	Rule string
	// RecordVersion is the target's version as the system last gave it, or empty.
	RecordVersion string
	// Conditional means that the write carries that version, in Header or as an argument.
	// A refusal because of a conflict is then reported as [Error.Stale].
	Conditional bool
	// Header is what a reviewer has the write carry. Only a [HeaderCarrier] is given any.
	Header http.Header
	// Form is set if the write is an operation of a form.
	Form *Form
}

// Way says how a write was authorised.
type Way string

// The ways.
const (
	ByDraft   Way = "draft"
	ByConfirm Way = "confirm"
	ByForm    Way = "form"
	ByRule    Way = "rule"
)

// Form says which submission of which form a write belongs to.
type Form struct {
	FlowInstanceID string `json:"flowInstanceId"`
	StepID         string `json:"stepId"`
	SubmissionID   string `json:"submissionId"`
	TemplateDigest string `json:"templateDigest"`
	ConversationID string `json:"conversationId"`
}
