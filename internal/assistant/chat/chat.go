// Package chat runs conversations between a member and the assistant.
//
// A conversation is one append-only list of events. The screen, the model's
// transcript and resuming after a restart all derive from it. The model is not
// trusted: whatever it asks for goes to the gate, with no more rights than the
// member's token would have, and nothing here can apply a proposal.
package chat

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"

	"github.com/countersign/countersign/internal/assistant/finder"
	"github.com/countersign/countersign/internal/assistant/flow"
	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/secret"
)

// door is how the audit log knows the assistant's calls.
const door = "chat"

// The refusals of a conversation.
var (
	ErrNoModel          = fault.Define("no_model", http.StatusConflict)
	ErrAgentUnavailable = fault.Define("agent_unavailable", http.StatusForbidden)
	ErrNotInSkills      = fault.Define("not_in_skills", http.StatusForbidden)
	ErrSkillUnusable    = fault.Define("skill_unusable", http.StatusForbidden)
	ErrTurnUnderWay     = fault.Define("turn_under_way", http.StatusConflict)
	ErrNothingToRetry   = fault.Define("nothing_to_retry", http.StatusConflict)
	ErrCallAbandoned    = fault.Define("call_abandoned", http.StatusConflict)
	ErrShuttingDown     = fault.Define("shutting_down", http.StatusServiceUnavailable)

	ErrMessageLength          = fault.Define("message_too_long", http.StatusRequestEntityTooLarge)
	ErrStepLimit              = fault.Define("step_limit", http.StatusTooManyRequests)
	ErrCallLimit              = fault.Define("call_limit", http.StatusTooManyRequests)
	ErrTurnLimit              = fault.Define("turn_limit", http.StatusTooManyRequests)
	ErrOrganisationTokenLimit = fault.Define("organisation_token_limit", http.StatusTooManyRequests)
	ErrTokenLimit             = fault.Define("token_limit", http.StatusTooManyRequests)
	ErrTooManyTurns           = fault.Define("too_many_turns", http.StatusTooManyRequests)
	ErrConversationLimit      = fault.Define("conversation_limit", http.StatusTooManyRequests)
)

// Config is what the assistant is made of.
type Config struct {
	DB      *db.DB
	Log     *audit.Log
	Keys    *secret.Keys
	Members *identity.Directory
	Catalog *catalog.Catalog
	Gate    *gate.Gate
	Models  *model.Store
	Library *skill.Library
	Finder  *finder.Finder
	Logger  *slog.Logger
}

// Assistant holds the conversations.
type Assistant struct {
	// Flows runs the flows that conversations begin.
	Flows *flow.Runner

	config  Config
	store   *store
	closing chan struct{}
	hosted  []host.Tool

	mu sync.Mutex
	// turns holds those under way, by conversation. It is nil once the assistant is closing.
	turns map[string]*turn
}

// Open makes the outcomes of the gate's items events from now on, and ends the
// turns that nodes which are gone have left under way.
func Open(ctx context.Context, c Config) (*Assistant, error) {
	a := &Assistant{config: c, closing: make(chan struct{}), turns: map[string]*turn{}, store: newStore(c.DB, c.Keys)}
	c.Gate.OnOutcome = a.tellOutcome
	a.Flows = flow.New(flow.Config{DB: c.DB, Log: c.Log, Keys: c.Keys, Members: c.Members, Catalog: c.Catalog, Gate: c.Gate,
		Logger: c.Logger, OnCall: a.tellFlowCall, OnHalt: a.tellHalt})
	a.hearSignals()
	return a, a.Recover(ctx)
}

// Close ends all streams, refuses new turns, and waits for those under way. When
// ctx ends it interrupts them, and waits for them to say so.
func (a *Assistant) Close(ctx context.Context) {
	a.mu.Lock()
	turns := a.turns
	if a.turns = nil; turns != nil {
		close(a.closing)
	}
	a.mu.Unlock()
	defer context.AfterFunc(ctx, func() {
		for _, t := range turns {
			t.cancel(errInterrupted)
		}
	})()
	for _, t := range turns {
		<-t.done
	}
}

// Closing is closed once the server begins to shut down.
func (a *Assistant) Closing() <-chan struct{} { return a.closing }

func (a *Assistant) tellOutcome(ctx context.Context, tx *db.Tx, item proposal.Item) error {
	if item.Private.Conversation == "" {
		return nil
	}
	outcome := &entry{Type: TypeOutcome, Proposal: item.Private.ProposalID,
		Item: item.ID, Capability: item.Capability, Title: item.Title, State: item.State, Result: item.Result, Problem: item.Problem}
	if item.Private.Form != nil { // no call event comes before it
		outcome.Version, outcome.Instance = item.Private.CapabilityVersion, item.Private.Form.FlowInstanceID
	}
	outcome.Undoes = item.Undoes
	err := a.store.append(ctx, tx, item.Private.Conversation, outcome)
	if errors.Is(err, fault.NotFound) {
		return nil // a proposal outlives its conversation
	}
	return err
}

// note is the audit detail of what happens in a conversation. It holds nothing that was said.
type note struct {
	Conversation string            `json:"conversation,omitempty"`
	Turn         string            `json:"turn,omitempty"`
	Agent        string            `json:"agent,omitempty"`
	Client       string            `json:"client,omitempty"`
	Asked        string            `json:"asked,omitempty"`
	Model        string            `json:"model,omitempty"`
	Steps        int               `json:"steps,omitempty"`
	Tokens       int               `json:"tokens,omitempty"`
	Requests     []model.Spent     `json:"requests,omitempty"`
	Microseconds int64             `json:"microseconds,omitempty"`
	Problem      string            `json:"problem,omitempty"`
	Params       map[string]string `json:"params,omitempty"`
}

// refuse puts a refusal on record, and returns it.
func (a *Assistant) refuse(caller identity.Caller, action, subject string, detail note, refusal error) error {
	problem := fault.Public(refusal)
	detail.Client, detail.Problem, detail.Params = caller.Pass.Name, problem.Message, problem.Params
	return a.config.Log.Refuse(caller.Actor(), audit.Entry{Action: action, Subject: subject, Detail: detail}, refusal)
}
