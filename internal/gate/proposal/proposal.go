// Package proposal stores what waits for a member, and moves it through its states:
//
//	pending → executing → applied | failed | unknown | stale (the system refused it as such)
//	pending → stale | discarded | expired, or pending at its next revision
//	stale   → pending | discarded | expired
//	unknown → applied | failed
//
// It decides nothing and calls nothing outside.
package proposal

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/sieve"
)

// State is where an item stands.
type State string

// The states.
const (
	Pending   State = "pending"
	Executing State = "executing"
	Applied   State = "applied"
	Failed    State = "failed"
	Unknown   State = "unknown"
	Stale     State = "stale"
	Discarded State = "discarded"
	Expired   State = "expired"
)

// moves lists where each state leads. An unknown item stays so after a look-up that tells nothing.
var moves = map[State][]State{
	Pending:   {Pending, Executing, Stale, Discarded, Expired},
	Stale:     {Pending, Discarded, Expired},
	Executing: {Applied, Failed, Unknown, Stale},
	Unknown:   {Applied, Failed, Unknown},
}

// Leads reports whether an item can move from s to next.
func (s State) Leads(next State) bool { return slices.Contains(moves[s], next) }

// Kind says how a proposal is presented.
type Kind string

const (
	// Draft holds creates and updates, reviewed item by item.
	Draft Kind = "draft"
	// Card holds one action or delete.
	Card Kind = "card"
	// Flow holds writes of one run of a flow, which are applied in their order.
	Flow Kind = "flow"
)

// Proposal is items that wait for their owner.
type Proposal struct {
	ID   string `json:"id"`
	Kind Kind   `json:"kind" enum:"draft,card,flow"`
	// URL is the page where the owner decides.
	URL      string `json:"url"`
	MemberID string `json:"memberId"`
	Door     string `json:"door"`
	// Client is the name of the token that proposed it, if any.
	Client       string  `json:"client,omitempty"`
	Conversation string  `json:"conversation,omitempty"`
	Run          string  `json:"run,omitempty" doc:"The run of a flow that proposed it, if any."`
	CreatedAt    db.Time `json:"createdAt"`
	Items        []Item  `json:"items"`
	// Schemas are given to the owner's browser alone.
	Schemas map[string]json.RawMessage `json:"schemas,omitempty" doc:"By capability, the input schemas with which waiting items are edited."`
}

// Item finds an item by id.
func (p *Proposal) Item(id string) (Item, error) {
	if at := slices.IndexFunc(p.Items, func(item Item) bool { return item.ID == id }); at >= 0 {
		return p.Items[at], nil
	}
	return Item{}, fault.NotFound.New("the proposal has no such item")
}

// Item is one write. It holds clear values: see [Item.Masked].
type Item struct {
	ID string `json:"id"`
	// Revision rises whenever what is shown changes.
	Revision  int     `json:"revision"`
	State     State   `json:"state" enum:"pending,executing,applied,failed,unknown,stale,discarded,expired"`
	UpdatedAt db.Time `json:"updatedAt"`
	ExpiresAt db.Time `json:"expiresAt"`
	Shown
	// Duplicate flags an open item that matches one which is executing or unknown.
	Duplicate bool   `json:"duplicate"`
	Rule      string `json:"rule,omitempty" doc:"The id of the owner's rule that applied it without review."`
	// Result is the system's answer to an applied write, redacted.
	Result json.RawMessage `json:"result"`
	Reveal []string        `json:"reveal,omitempty" doc:"The names of secrets that the write has made, until its owner has seen them."`
	// Problem says why the item is stale, failed, unknown or was discarded for its owner.
	Problem *fault.Error `json:"problem,omitempty"`
	// Settled says how an unknown outcome became known.
	Settled *Settlement `json:"settled,omitempty"`
	Undo    *Undo       `json:"undo,omitempty"`
	Undoes  string      `json:"undoes,omitempty" doc:"The applied item that this one reverses."`

	Private Private `json:"-"`
}

// Shown is what the owner decides on. It is drawn from stored data, never from a model's prose.
type Shown struct {
	Capability string          `json:"capability"`
	Title      string          `json:"title"`
	Connection string          `json:"connection" doc:"The name of the business system."`
	Kind       catalog.Kind    `json:"kind" enum:"create,update,delete,action"`
	Impact     catalog.Impact  `json:"impact" enum:"low,high,critical"`
	Input      json.RawMessage `json:"input"`
	Subject    string          `json:"subject,omitempty" doc:"The target record's own name, if the preview found one."`
	// Target is the part of the input that picks the record, and Changes the rest.
	Target  []Field  `json:"target"`
	Changes []Change `json:"changes"`
	// Record describes the target of a delete or an action, redacted.
	Record       []Field  `json:"record"`
	Previewed    bool     `json:"previewed" doc:"Whether before-values were read, and are checked again on apply."`
	CanLookUp    bool     `json:"canLookUp" doc:"Whether an unknown outcome can be looked up."`
	Consequences []string `json:"consequences"`
	Review
}

// Field is one labelled value.
type Field struct {
	Field string          `json:"field"`
	Label string          `json:"label"`
	Value json.RawMessage `json:"value"`
}

// Change is one field before and after. Before is null where nothing was read.
type Change struct {
	Field  string          `json:"field"`
	Label  string          `json:"label"`
	Before json.RawMessage `json:"before"`
	After  json.RawMessage `json:"after"`
}

// Settlement is what ended an unknown outcome.
type Settlement struct {
	By   string `json:"by" doc:"The name of who recorded it; empty for a look-up."`
	Note string `json:"note,omitempty"`
}

// Private is the part of an item that no caller sees.
type Private struct {
	ProposalID, MemberID, Conversation string
	// Run is that of the flow which proposed the item, and After the item that must be applied first.
	Run, After string
	// Form is set if the item is an operation of a form.
	Form *Form `json:",omitempty"`
	Binding
	// OwnersReply is the system's explanation of a failure, for the owner's eyes only.
	OwnersReply string
	// Reveal is for their eyes only too, and only once.
	Reveal   []adapter.Issued `json:",omitempty"`
	LookUps  int
	Reversal *Reversal
	// Node is the one that sends an executing item.
	Node db.Node
	// Due is when the item next needs attention: its expiry, its deadline or a look-up.
	Due db.Time
}

// Binding is what a decision rests on, beside what was shown. The texts are keyed digests.
type Binding struct {
	CapabilityVersion int
	Fingerprint       string
	RecordKey         string
	RecordVersion     string
	// SubjectField is where the record has its name.
	SubjectField string
	// Language is the one that the system was asked in. In another, its words would seem to have changed.
	Language string `json:",omitempty"`
	// Redacted names the fields to mask for anyone but the owner.
	Redacted []string
	// Secrets are their values, in the clear, where a system's own words may quote them.
	Secrets []string `json:",omitempty"`
}

// Masked returns the item as a model, a token, an administrator or the audit log
// may see it. Fields that have been redacted since it was proposed can be added.
func (item Item) Masked(since ...string) Item {
	redaction := sieve.ByName(item.Private.Redacted, since).Knowing(item.Private.Secrets)
	echoing := redaction.Echoing(item.Input)
	mask := item.fieldMask(echoing)
	item.Private.OwnersReply, item.Private.Secrets, item.Private.Reveal = "", nil, nil
	if redaction == nil {
		return item
	}
	if redaction.Hides(item.Private.SubjectField) {
		item.Subject = ""
	}
	item.Review, item.Subject, item.Consequences = item.masked(redaction, echoing, mask), maskText(item.Subject, redaction), slices.Clone(item.Consequences)
	for i, text := range item.Consequences {
		if text != item.Confirm {
			item.Consequences[i] = maskText(text, echoing.InProse())
		}
	}
	input := fieldsOf(item.Input)
	for name, value := range input {
		input[name] = mask(name, value)
	}
	item.Input, item.Result = exact.Encode(input), redaction.Apply(item.Result)
	item.Target, item.Record, item.Changes = slices.Clone(item.Target), slices.Clone(item.Record), slices.Clone(item.Changes)
	for _, fields := range [][]Field{item.Target, item.Record} {
		for i, field := range fields {
			fields[i].Value = mask(field.Field, field.Value)
		}
	}
	for i, change := range item.Changes {
		item.Changes[i].Before = redaction.Field(change.Field, change.Before)
		item.Changes[i].After = mask(change.Field, change.After)
	}
	return item
}

// fieldMask masks a field's value. What the proposer wrote is not searched for the
// record's redacted values: a mask there would tell them that they had guessed one.
func (item Item) fieldMask(redaction *sieve.Redaction) func(name string, value json.RawMessage) json.RawMessage {
	if item.Private.Secrets == nil || item.Undoes != "" { // an undo's input is taken from the record
		return redaction.Field
	}
	proposed := fieldsOf(item.Input)
	maps.DeleteFunc(proposed, func(name string, _ json.RawMessage) bool { return slices.Contains(item.Edited, name) })
	maps.Copy(proposed, item.Suggested)
	own, _ := exact.Decode(exact.Encode(proposed))
	unknowing := redaction.Knowing(redaction.Values(own))
	return func(name string, value json.RawMessage) json.RawMessage {
		if bytes.Equal(value, proposed[name]) {
			return unknowing.Field(name, value)
		}
		return redaction.Field(name, value)
	}
}

func fieldsOf(input json.RawMessage) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{}
	_ = json.Unmarshal(input, &fields) // the gate has encoded it
	return fields
}

// OwnersProblem returns the item's problem with the system's words, as only its owner may see them.
func (item Item) OwnersProblem() *fault.Error {
	if item.Problem == nil {
		return nil
	}
	problem := *item.Problem
	problem.Params = maps.Clone(problem.Params)
	return problem.With("reply", item.Private.OwnersReply)
}
