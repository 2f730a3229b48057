// Package question lets the assistant ask a member for a few values, in fields.
// An answer is only something that the member has said: it authorises nothing.
//
// The assistant may replace a question, or answer it from the member's messages,
// but once the member has begun to fill it in it can only suggest that.
package question

import (
	"context"
	"encoding/json"

	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/secret"
)

const (
	maxFields          = 12
	maxOptions         = 50
	maxDefinitionBytes = 32 << 10
	maxValuesBytes     = 64 << 10
	maxPending         = 5
	maxQuestions       = 100
	maxListedMessages  = 20
	maxCitedMessages   = 8
	maxMessageLength   = 2000
	maxKeyLength       = 128
	maxReasonLength    = 500
)

// State says where a question stands.
type State string

// The states. Every one but pending is final.
const (
	Pending    State = "pending"
	Answered   State = "answered"
	Cancelled  State = "cancelled"
	Superseded State = "superseded"
	Expired    State = "expired"
)

// Service keeps the questions of all conversations.
type Service struct {
	db            *db.DB
	log           *audit.Log
	conversations host.Conversations
	questions     host.Shelf[question]
}

// New returns the service.
func New(database *db.DB, log *audit.Log, keys *secret.Keys, conversations host.Conversations) *Service {
	return &Service{database, log, conversations, host.Shelf[question]{Keys: keys, Table: "questions", Noun: "request"}}
}

// Definition is what is asked.
type Definition struct {
	Title       string        `json:"title"`
	Description string        `json:"description,omitempty"`
	Fields      []field.Field `json:"fields"`
}

type question struct {
	ID, Conversation   string
	RequestKey, Reason string
	// Digest is that of the request, to tell a repeat from another use of its key.
	Digest     string
	Definition Definition
	// Skill and Strings are set if it comes from a skill's form.
	Skill     string
	Strings   source.Strings
	CreatedAt db.Time

	State State
	// Revision counts all changes but those to the draft.
	Revision   int
	Draft      exact.Object
	Touched    bool
	Suggestion *suggestion
	Answer     *answer
	Delivered  bool
	// Receipts holds what the assistant's changes returned, by their digests.
	Receipts map[string]json.RawMessage
}

// suggestion is a change of the assistant's that waits for the member. It has one of the two.
type suggestion struct {
	ID          string
	Replacement *question
	Answer      *answer
}

type answer struct {
	ID              string            `json:"id"`
	RequestID       string            `json:"requestId"`
	RequestRevision int               `json:"requestRevision"`
	CreatedAt       db.Time           `json:"createdAt"`
	Values          exact.Object      `json:"values"`
	DisplayLabels   map[string]string `json:"displayLabels"`
	Locale          string            `json:"locale"`
	Source          string            `json:"source"`
	SourceMessages  []message         `json:"sourceMessages,omitempty"`
	Interpretation  exact.Object      `json:"interpretation,omitempty"`
}

// state is Expired for as long as the skill that a pending question comes from is not available.
func (q *question) state(scene host.Scene) State {
	if q.State == Pending && q.Skill != "" && !scene.HasSkill(q.Skill) {
		return Expired
	}
	return q.State
}

func (q *question) requirePending(scene host.Scene) error {
	if state := q.state(scene); state != Pending {
		return fault.Conflict.New("the request is %s", state)
	}
	return nil
}

// end also forgets what the member typed and did not send.
func (q *question) end(state State) {
	q.State, q.Revision, q.Draft, q.Suggestion = state, q.Revision+1, nil, nil
}

// answerWith checks values, and makes an answer of them if they have no issues.
func (q *question) answerWith(values field.Values, locale string, now db.Time) (*answer, field.Issues, error) {
	if err := q.admit(values); err != nil {
		return nil, nil, err
	}
	checked, issues := field.Check(q.Definition.Fields, values)
	a := &answer{ID: db.NewID("ans"), RequestID: q.ID, RequestRevision: q.Revision, CreatedAt: now,
		Values: checked, DisplayLabels: map[string]string{}, Locale: locale, Source: "form"}
	for _, f := range source.Localise(q.Definition.Fields, q.Strings, locale) {
		if value, given := checked[f.Name]; given {
			a.DisplayLabels[f.Name] = f.Show(value, locale)
		}
	}
	return a, issues, nil
}

func (q *question) admit(values field.Values) error {
	if len(exact.Encode(values)) > maxValuesBytes {
		return fault.TooLarge.New("the values are larger than %d KiB", maxValuesBytes>>10)
	}
	return field.Undeclared(q.Definition.Fields, values)
}

func (s *Service) put(ctx context.Context, tx *audit.Tx, q *question) error {
	return s.questions.Put(ctx, tx, q.Conversation, q.ID, q)
}

// ask stores and shows a question, unless its request has been made before. Then it returns that one.
func (s *Service) ask(ctx context.Context, tx *audit.Tx, scene host.Scene, q *question) (*question, error) {
	all, err := s.questions.List(ctx, tx, scene.Conversation)
	if err != nil {
		return nil, err
	}
	pending := 0
	for _, other := range all {
		switch {
		case other.RequestKey == q.RequestKey && other.Digest == q.Digest:
			return other, nil
		case other.RequestKey == q.RequestKey:
			return nil, errKeyTaken()
		case other.state(scene) == Pending:
			pending++
		}
	}
	if pending >= maxPending || len(all) >= maxQuestions {
		return nil, fault.TooLarge.New("a conversation holds at most %d requests, of which %d are pending", maxQuestions, maxPending)
	}
	q.CreatedAt = tx.Now
	if err := s.put(ctx, tx, q); err != nil {
		return nil, err
	}
	return q, s.conversations.Present(ctx, tx.Tx, scene, host.Instance{Kind: host.Input, ID: q.ID, Title: q.Strings.Text(q.Definition.Title, "")})
}

func errKeyTaken() error { return fault.Conflict.New("another request has this requestKey") }

// replace ends a question before it asks the next, which so takes its place among the pending.
func (s *Service) replace(ctx context.Context, tx *audit.Tx, scene host.Scene, old, next *question) error {
	old.end(Superseded)
	if err := s.put(ctx, tx, old); err != nil {
		return err
	}
	asked, err := s.ask(ctx, tx, scene, next)
	if err == nil && asked != next {
		return errKeyTaken()
	}
	return err
}
