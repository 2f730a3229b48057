package catalog

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/gate/sieve"
)

// Status says where a capability stands in review.
type Status string

// The statuses. Only a published capability can be called.
const (
	Pending   Status = "pending"
	Published Status = "published"
	Withdrawn Status = "withdrawn"
)

// Kind says what a write does.
type Kind string

// The kinds of write.
const (
	Create Kind = "create"
	Update Kind = "update"
	Delete Kind = "delete"
	Action Kind = "action"
)

// Drafted reports whether such a write goes into a draft, and not onto a card.
func (k Kind) Drafted() bool { return k == Create || k == Update }

// Impact says how much a write matters.
type Impact string

// The impacts.
const (
	Low      Impact = "low"
	High     Impact = "high"
	Critical Impact = "critical"
)

// Capability is one callable operation. A value in a [Snapshot] is never changed.
type Capability struct {
	Code       string `json:"code"`
	Connection string `json:"connection"`
	Status     Status `json:"status" enum:"pending,published,withdrawn"`
	// Version rises with every change that matters to what a call does.
	Version    int        `json:"version"`
	Definition Definition `json:"definition"`
	Review     Review     `json:"review"`
	// Reviewed is set once a person has given labels, which no import overwrites.
	Reviewed bool `json:"reviewed"`
	// Gone is set while its document or server no longer offers the operation.
	Gone bool `json:"gone,omitempty"`
	// Approved is what was last published, to compare a changed definition with.
	Approved *Pin `json:"approved,omitempty"`
	// Endorsed is a verdict that awaits a second: see [Snapshot.Endorser].
	Endorsed *Endorsement `json:"endorsed,omitempty"`
	// Declared is set if it is an operation of an extension.
	Declared Declared `json:"declared,omitzero"`

	compile func() (*Compiled, error)
	secret  *sieve.Redaction
}

// Definition is what an import or an author says about an operation.
type Definition struct {
	// Operation is its key in the connection's description; empty if written by hand.
	Operation     string          `json:"operation,omitempty"`
	Title         string          `json:"title,omitempty"`
	Description   string          `json:"description,omitempty"`
	Tags          []string        `json:"tags,omitempty"`
	Template      json.RawMessage `json:"template"`
	InputSchema   json.RawMessage `json:"inputSchema"`
	SuggestedRisk adapter.Risk    `json:"suggestedRisk,omitempty" enum:"read,write,funds,approval"`
	// SuggestedLabels is a part of a [Review].
	SuggestedLabels json.RawMessage `json:"suggestedLabels,omitempty"`
	Floor           bool            `json:"floor,omitempty" doc:"The suggested labels are the system's own rules, which a review can only add to."`
	// Safeguards is a part of a [Review] that is only offered: see [Snapshot.Safeguards].
	Safeguards json.RawMessage `json:"safeguards,omitempty"`
}

// suggested is the review that a capability has until a person gives one.
func (d Definition) suggested() Review {
	review := d.labels()
	review.Risk = cmp.Or(d.SuggestedRisk, adapter.Write)
	return review.withDefaults()
}

func (d Definition) labels() (review Review) {
	_ = json.Unmarshal(d.SuggestedLabels, &review) // most operations have none
	return review
}

// Pin is what publishing fixes.
type Pin struct {
	Address     string          `json:"address"`
	Template    json.RawMessage `json:"template"`
	InputSchema json.RawMessage `json:"inputSchema"`
}

// shareWithPin holds a schema and a template once where they are as published, which halves a loaded catalog.
func (c *Capability) shareWithPin() {
	if pin, d := c.Approved, c.Definition; pin != nil && bytes.Equal(pin.InputSchema, d.InputSchema) && bytes.Equal(pin.Template, d.Template) {
		pin.InputSchema, pin.Template = d.InputSchema, d.Template
	}
}

// Review is what a reviewer says about an operation.
type Review struct {
	Title       string               `json:"title,omitempty" doc:"Replaces the imported title."`
	Description string               `json:"description,omitempty" doc:"Replaces the imported description."`
	Examples    []string             `json:"examples,omitempty" doc:"Questions that it answers, in members' own words. They only help search."`
	Risk        adapter.Risk         `json:"risk" enum:"read,write,funds,approval"`
	Kind        Kind                 `json:"kind,omitempty" enum:"create,update,delete,action" doc:"Of a write; the default is action."`
	Impact      Impact               `json:"impact,omitempty" enum:"low,high,critical" doc:"Of a write; the default is high."`
	Scope       Scope                `json:"scope"`
	Redact      []string             `json:"redact,omitempty" doc:"Field names at any depth, or JSONPaths."`
	Roles       []string             `json:"roles,omitempty" doc:"Empty: everyone."`
	Link        string               `json:"link,omitempty" doc:"Where members can do it themselves."`
	Confirm     string               `json:"confirm,omitempty" doc:"A consequence to show before a write is confirmed."`
	Choose      []string             `json:"choose,omitempty" doc:"Arguments that the member picks, and that are never preselected."`
	Ask         []string             `json:"ask,omitempty" doc:"Arguments that only the member fills in."`
	Card        bool                 `json:"card,omitempty" doc:"A create or update gets a card, and not a place in a draft."`
	NoRules     bool                 `json:"noRules,omitempty" doc:"No rule applies it."`
	Hidden      bool                 `json:"hidden,omitempty" doc:"Kept from models and other assistants. Forms can still call it."`
	References  map[string]Reference `json:"references,omitempty" doc:"By the x-ref of the input schema: how such a record is found."`
	Preview     *Preview             `json:"preview,omitempty"`
	Recovery    *Recovery            `json:"recovery,omitempty"`
	Success     *Condition           `json:"success,omitempty" doc:"What a write's reply says when it has succeeded. Any other reply leaves the outcome unknown."`
	Conditional *Conditional         `json:"conditional,omitempty"`
	Idempotency *Carrier             `json:"idempotency,omitempty" doc:"Where a write takes the key of its attempt."`
	Merge       *Merge               `json:"merge,omitempty"`
	Undo        *Undo                `json:"undo,omitempty"`
	Result      *Result              `json:"result,omitempty"`
	Paging      *Paging              `json:"paging,omitempty"`
}

// Preview names the read that shows a write's target as it is now.
type Preview struct {
	Read          string             `json:"read"`
	Arguments     map[string]Binding `json:"arguments,omitempty"`
	Record        string             `json:"record,omitempty" doc:"The path to the record; the default is the read's records, or $."`
	Version       string             `json:"version,omitempty" doc:"The path to its version; the default is a digest of the record."`
	VersionHeader string             `json:"versionHeader,omitempty" doc:"The reply's header with the version, such as ETag."`
}

// Reference names the read that finds a record by its id, so that it can be shown by name.
type Reference struct {
	Read     string `json:"read"`
	Argument string `json:"argument,omitempty" doc:"The read's argument for the id; the default is id."`
	Search   string `json:"search,omitempty" doc:"A read that lists such records. With it, a name can be given for an id."`
	Query    string `json:"query,omitempty" doc:"The argument of search that takes a part of a name."`
}

// Recovery names the read that can tell what became of a write whose outcome is unknown.
type Recovery struct {
	Read        string             `json:"read"`
	Arguments   map[string]Binding `json:"arguments,omitempty"`
	Succeeded   Condition          `json:"succeeded"`
	NotExecuted *Condition         `json:"notExecuted,omitempty"`
}

// Condition holds if a value at Path equals another, compared as text. Without
// Equals it holds if there is a value that is not null, false or empty.
type Condition struct {
	Path   string   `json:"path"`
	Equals *Binding `json:"equals,omitempty"`
}

// Binding is a part of the write's input, such as input.id, or a fixed value.
type Binding struct {
	From  string          `json:"from,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`
}

// Title is what members and models are told that the capability does.
func (c *Capability) Title() string { return cmp.Or(c.Review.Title, c.Definition.Title, c.Code) }

// Description says more than the title, or nothing.
func (c *Capability) Description() string {
	return cmp.Or(c.Review.Description, c.Definition.Description)
}

// Compiled returns the capability ready to call. The work is done on first use,
// so that thousands of them do not slow the start.
func (c *Capability) Compiled() (*Compiled, error) { return c.compile() }

// Secret masks the redacted fields by name, in arguments, previews and errors.
func (c *Capability) Secret() *sieve.Redaction { return c.secret }

const maxToolName = 64

// ToolName is the code, shortened stably to the length that models accept.
func (c *Capability) ToolName() string {
	if len(c.Code) <= maxToolName {
		return c.Code
	}
	sum := sha256.Sum256([]byte(c.Code))
	return fmt.Sprintf("%s_%x", c.Code[:maxToolName-9], sum[:4])
}

var capabilityCode = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,254}$`)
