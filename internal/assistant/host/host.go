// Package host is what forms, collections and input requests need of the place
// where they are shown. It keeps them from depending on chat, which implements it.
package host

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/identity"
)

// Scene is where something is asked for.
type Scene struct {
	Caller identity.Caller
	// Turn is empty when the member asks, and not a model.
	Conversation, Turn, Agent string
	// Project is the label that the conversation was created with, if any.
	Project string
	// Skills are those that the conversation can use, as the library has them now.
	Skills []*skill.Skill
}

// HasSkill reports whether the conversation can use the skill with a code.
func (s Scene) HasSkill(code string) bool {
	return slices.ContainsFunc(s.Skills, func(k *skill.Skill) bool { return k.Code == code })
}

// Tool is a tool that Countersign answers itself.
type Tool struct {
	model.Tool
	// Offered says whether a model is told of the tool. Without it, every model is.
	Offered func(Scene) bool
	// Run returns the answer, to be encoded as JSON.
	Run func(ctx context.Context, scene Scene, arguments json.RawMessage) (any, error)
}

// Kind says what is shown.
type Kind string

// The kinds.
const (
	Form  Kind = "form"
	UI    Kind = "ui"
	Input Kind = "input"
)

// Instance is one form, collection or input request in a conversation.
type Instance struct {
	Kind      Kind
	ID, Title string
}

// Submission is what a member has sent from an instance.
type Submission struct {
	Instance Instance
	ID       string
	// Text is shown to the member, and Told to the model.
	Text, Told string
}

// Message is something that the member wrote.
type Message struct {
	Seq  int64
	Text string
}

// Conversations show instances and take their submissions.
type Conversations interface {
	// Scene returns that of one of the caller's conversations.
	Scene(ctx context.Context, caller identity.Caller, conversation string) (Scene, error)
	// Messages lists the member's messages, the oldest first.
	Messages(ctx context.Context, scene Scene) ([]Message, error)
	// Present shows an instance, in the transaction that stores it.
	Present(ctx context.Context, tx *db.Tx, scene Scene, instance Instance) error
	// Deliver commits what freeze stores together with the submission that it
	// returns, so that it arrives exactly once. Only the member in person can.
	Deliver(ctx context.Context, caller identity.Caller, conversation string, freeze func(*audit.Tx) (Submission, error)) error
}
