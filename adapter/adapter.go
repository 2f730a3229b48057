// Package adapter is the interface between Countersign's gate and a business
// system's protocol. An adapter holds no governance: review, scope, redaction,
// confirmation and the audit record have all been seen to before it is called.
//
// It has two duties. It never sends a write more than once, and it reports a
// write as not done only when it has proof; see [Error]. Sending through
// [Endpoint.HTTP] sees to both, and package adaptertest checks them.
package adapter

import (
	"cmp"
	"context"
	"encoding/json"
)

// Adapter speaks one protocol.
type Adapter interface {
	// Describe returns the same every time.
	Describe() Info
	// Open checks an endpoint and returns a client for it, without reaching the
	// network. Its errors are shown to administrators.
	Open(Endpoint) (Client, error)
}

// Client reaches one business system. It is safe for concurrent use.
type Client interface {
	// Prepare checks and compiles a call template, without reaching the network.
	Prepare(template json.RawMessage) (Call, error)
	// Test checks that the system answers, and changes nothing there. It may
	// return a line for the administrator, such as the system's version.
	Test(ctx context.Context, as Member) (string, error)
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
	// Secrets holds the auth type's secret fields. Read them with [Endpoint.Setting].
	Secrets map[string]string
	// Options are the adapter's own settings: a JSON object, or nothing. They hold no secret.
	Options json.RawMessage
	// HTTP is the way to the system. Whoever made it closes it.
	HTTP *HTTP
}

// Setting returns the value of one of the auth type's fields, secret or not.
func (e Endpoint) Setting(name string) string {
	own := map[string]string{"header": e.Auth.Header, "prefix": e.Auth.Prefix, "identityHeader": e.Auth.IdentityHeader}
	return cmp.Or(e.Secrets[name], e.Auth.Settings[name], own[name])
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
	// Language is the one that they read, "zh-CN" or "en", or empty if it is not known.
	// It stays the same from a write's dry-run to its sending.
	Language string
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
	// Heard, unless it is nil, takes what the adapter learns beside the result.
	Heard *Heard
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
	// Safeguards are labels guessed from the API's shape, which name other operations
	// by Key. Unlike Labels they are no default: the reviewer is only offered them.
	Safeguards json.RawMessage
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
