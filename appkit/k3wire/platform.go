package k3wire

import (
	"encoding/json"
	"time"
)

// Access answers whether a member holds a permission point. Its keys are capitalised on the wire.
type Access struct {
	// Managed is false for a point that Countersign does not know, which the app then decides.
	Managed, Allowed bool
	// All and Self say which records it covers.
	All, Self bool
	Units     []string
	Subject   string
}

// AuditEntry is something that an app puts on Countersign's record.
type AuditEntry struct {
	Action   string          `json:"action"`
	Resource string          `json:"resource"`
	Diff     json.RawMessage `json:"diff,omitempty"`
}

// Draft is a proposal as an app sees it: with its own items only.
type Draft struct {
	ID     string `json:"id"`
	Tenant string `json:"tenant"`
	Owner  string `json:"owner"`
	// SessionID is the conversation that it came from.
	SessionID string `json:"sessionId,omitempty"`
	// Origin is "action" for a card.
	Origin string `json:"origin,omitempty"`
	// Status is open, partial, applied or discarded.
	Status string `json:"status"`
	// URL is Countersign's page, where the member applies it.
	URL       string    `json:"url"`
	Items     []Item    `json:"items"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
	// Ops has the declarations of the items' ops, by "app.op".
	Ops map[string]Op `json:"ops"`
	// Others counts the items of other systems.
	Others []Other `json:"others,omitempty"`
}

// Item is one write of a draft.
type Item struct {
	ID       string           `json:"id"`
	App      string           `json:"app"`
	Op       string           `json:"op"`
	Revision int              `json:"revision"`
	Target   string           `json:"target,omitempty"`
	Fields   map[string]Field `json:"fields"`
	// State is pending, applied or abandoned. Outcome, Countersign's addition, is its finer state there.
	State   string `json:"state"`
	Outcome string `json:"outcome"`
	// Mark is ready, warning, choose, invalid or stale.
	Mark       string          `json:"mark"`
	Applicable bool            `json:"applicable"`
	DryRun     Result          `json:"dryRun"`
	Result     json.RawMessage `json:"result,omitempty"`
}

// Field is one argument of an item. It runs as Input if the member has edited it, and otherwise as Proposed.
type Field struct {
	Base     json.RawMessage `json:"base,omitempty"`
	Proposed json.RawMessage `json:"proposed,omitempty"`
	Input    json.RawMessage `json:"input,omitempty"`
	// EditedBy is agent or user.
	EditedBy   string      `json:"editedBy,omitempty"`
	Candidates []Candidate `json:"candidates,omitempty"`
	Redacted   bool        `json:"redacted,omitempty"`
}

// Other counts one other system's items in a draft.
type Other struct {
	App     string `json:"app"`
	Pending int    `json:"pending"`
	Applied int    `json:"applied"`
}

// Provenance says how one write to a record was authorised.
type Provenance struct {
	Ref      string    `json:"ref"`
	At       time.Time `json:"at"`
	App      string    `json:"app"`
	Op       string    `json:"op"`
	Via      Via       `json:"via"`
	DraftID  string    `json:"draftId"`
	ItemID   string    `json:"itemId"`
	PolicyID string    `json:"policyId,omitempty"`
	Subject  string    `json:"subject"`
	Name     string    `json:"name,omitempty"`
}
