// Package adapter is the interface between Countersign's gate and a business
// system's protocol. An adapter holds no governance: review, scope, redaction,
// confirmation and the audit record have all been seen to before it is called.
//
// It has two duties. It never sends a write more than once, and it reports a
// write as not done only when it has proof; see [Error].
package adapter

import (
	"context"
	"encoding/json"
)

// Adapter speaks one protocol.
type Adapter interface {
	// Name is what a connection gives as its adapter.
	Name() string
	// Open checks an endpoint and returns a client for it, without reaching the
	// network. Its errors are shown to administrators.
	Open(Endpoint) (Client, error)
}

// Client reaches one business system. It is safe for concurrent use.
type Client interface {
	// Prepare checks and compiles a call template, without reaching the network.
	Prepare(template json.RawMessage) (Call, error)
	// Test reports whether the system answers. It changes nothing there.
	Test(ctx context.Context, as Member) error
	// Close releases idle resources. Calls that are under way go on.
	Close()
}

// Lister is a [Client] that can say what its system offers: presets, or a server's own list.
type Lister interface {
	Operations(ctx context.Context, as Member) ([]Operation, error)
}

// Call is one operation, ready to run.
type Call interface {
	// Check reports arguments that cannot be sent, so that nobody is asked to
	// confirm them. Its errors are shown to members and models.
	Check(arguments map[string]any) error
	// Do runs the operation and returns its result as JSON.
	Do(context.Context, Request) (json.RawMessage, error)
}

// Endpoint says where a business system is and how to sign in to it.
type Endpoint struct {
	// Connection is the connection's code.
	Connection string
	BaseURL    string
	Auth       Auth
	// Options are the adapter's own settings: a JSON object, or nothing. They hold no secret.
	Options json.RawMessage
}

// Auth says how a credential is presented.
type Auth struct {
	Type string `json:"type" enum:"none,header,bearer,basic"`
	// Header and Prefix place the credential when Type is "header".
	Header string `json:"header,omitempty"`
	Prefix string `json:"prefix,omitempty"`
	// PerMember means that each member has a credential of their own.
	PerMember bool `json:"perMember,omitempty"`
	// IdentityHeader tells the system on whose behalf a shared credential is used.
	IdentityHeader string `json:"identityHeader,omitempty"`
}

// Credential is a token, or a user name and password.
type Credential struct {
	Username string `json:"username,omitempty"`
	Secret   string `json:"secret"`
}

// Member is on whose behalf a call is made.
type Member struct {
	// ID and Name are theirs in Countersign.
	ID, Name string
	// Identity is who they are on this connection; it may be empty.
	Identity string
	// Attributes are their other names there, such as a salesperson number.
	Attributes map[string]string
	// Credential is their own, or the connection's shared one.
	Credential Credential
	// Roles are their roles in Countersign, for a system that has no accounts of its
	// own and keeps its records by role. The list is shared: do not change it.
	Roles []string
}

// Request is one call.
type Request struct {
	Member Member
	// Arguments are valid under the operation's schema. Numbers are [json.Number].
	Arguments map[string]any
	// Write is true if the call may change something, whatever its method looks like.
	Write bool
	// Attempt comes with every write that is sent, and with no read or dry-run.
	Attempt *Attempt
}

// Operation describes something that a system offers. It becomes a capability
// that waits for review.
type Operation struct {
	// Key identifies the operation within its connection across imports, as in "GET /customers".
	Key string
	// Code is a suggested name, unique within one import.
	Code string
	// Name, if given, is the capability's whole code, without the connection's before it.
	Name        string
	Title       string
	Description string
	Tags        []string
	Template    json.RawMessage
	// InputSchema is a self-contained JSON Schema (2020-12) of an object.
	InputSchema json.RawMessage
	// Risk is a suggestion that errs strict.
	Risk Risk
	// Labels suggests the rest of the review, in a bundle's words: a JSON object
	// such as {"kind": "update", "redact": ["phone"]}, or nothing.
	Labels json.RawMessage
	// Floor makes Labels the system's own rules, which a review can add to and never take from.
	Floor bool
}

// Risk says what an operation can do.
type Risk string

// The risks. The gate never runs an operation that pays or approves.
const (
	Read     Risk = "read"
	Write    Risk = "write"
	Funds    Risk = "funds"
	Approval Risk = "approval"
)

// Error is a failed call. A write that fails with any other error, or without
// NotDone, has an unknown outcome.
type Error struct {
	// Message is shown to members and models: keep secrets, internal addresses
	// and the system's own words out of it.
	Message string
	// NotDone claims proof that nothing happened: the request never left, or the
	// system refused it.
	NotDone bool
	// BadArguments means that the arguments could not be put into a request.
	BadArguments bool
	// Missing means that the system says that there is no such record.
	Missing bool
	// Stale means that the system refused a write because its record had moved on. It goes with NotDone.
	Stale bool
	// Issues are the system's own objections to the input. The gate redacts them.
	Issues []Issue
	// Reply is what the system answered, as JSON. The gate redacts it.
	Reply json.RawMessage
	// Cause is for administrators.
	Cause error
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Cause }
