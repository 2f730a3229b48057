// Package gate is the only way to a business system.
//
// Every call names its caller, and goes through [Gate.admit], which asks policy
// and completes the arguments. A read is then sent, sieved and put on record
// before it is released. A write is only ever proposed; [Gate.Apply] sends it,
// once, when its owner says so in person, or has signed a rule that covers it.
package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/policy"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/rule"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/secret"
)

// Config is what a gate is made of.
type Config struct {
	DB      *db.DB
	Log     *audit.Log
	Keys    *secret.Keys
	Members *identity.Directory
	Catalog *catalog.Catalog
	Logger  *slog.Logger
	// PublicURL is where members' browsers reach Countersign, without a final slash.
	PublicURL string
}

// Gate reads, proposes and applies.
type Gate struct {
	// OnOutcome runs in each transaction that moves an item, other than to
	// executing. The item is masked. Set it before first use.
	OnOutcome func(ctx context.Context, tx *db.Tx, item proposal.Item) error
	// OnFlowOutcome follows OnOutcome for an item that a flow proposed.
	OnFlowOutcome func(ctx context.Context, tx *audit.Tx, item proposal.Item) error
	// Forms must be set before a form proposes anything.
	Forms Forms

	db        *db.DB
	log       *audit.Log
	keys      *secret.Keys
	members   *identity.Directory
	catalog   *catalog.Catalog
	logger    *slog.Logger
	publicURL string
	proposals proposal.Store
	rules     rule.Store

	rates   sync.Map // a member's id to their *callRate
	records locks
	// renewals is held, by connection and member, while a credential is renewed.
	renewals locks
}

// New returns a gate, which from now on ends the pending items of members who
// are reset and of capabilities that change.
func New(c Config) *Gate {
	g := &Gate{db: c.DB, log: c.Log, keys: c.Keys, members: c.Members, catalog: c.Catalog, logger: c.Logger,
		publicURL: c.PublicURL, proposals: proposal.Store{DB: c.DB, Keys: c.Keys}, rules: rule.Store{Keys: c.Keys}}
	c.Members.OnReset, c.Catalog.OnChange = g.endGrantsOf, g.staleItemsFor
	return g
}

// Request is one call of a capability.
type Request struct {
	Capability string
	// Arguments is a JSON object; nothing means an empty one.
	Arguments json.RawMessage
	// Conversation, Turn and Agent say where in a chat the call was made, if in one.
	// Creates and updates of one turn share a draft.
	Conversation, Turn, Agent string
	// Each, if given, drafts one write for each of its objects, laid over Arguments.
	Each []json.RawMessage
	// ReadOnly refuses a write, where it would otherwise be proposed.
	ReadOnly bool
	// UseRules lets the member's rules apply a write. Leave it unset where the
	// caller may have been steered by something written outside the organisation.
	UseRules bool
	// EveryPage has a paged read give all of its records, or fail if they are too many.
	EveryPage bool

	fromForm bool
}

func (r Request) note(caller identity.Caller) callNote {
	return callNote{Client: caller.Pass.Name, Conversation: r.Conversation, Turn: r.Turn, Agent: r.Agent}
}

// Answer has the result of a read, or else the proposal that holds a write.
type Answer struct {
	Result   json.RawMessage
	Proposal *proposal.Proposal
	// ItemID names the item that this call added to the proposal, or merged into.
	ItemID string
	// Each says what became of each write that was proposed.
	Each []Proposed
}

// Proposed is what became of one write. It is masked.
type Proposed struct {
	Item   string        `json:"item,omitempty"`
	Mark   proposal.Mark `json:"mark,omitempty" enum:"ready,warning,choose"`
	Merged bool          `json:"merged,omitempty" doc:"It went into an item that was waiting already."`
	// Ruled is set only for one of many: see [Answer.Ruled].
	Ruled bool `json:"sentByRule,omitempty"`
	// Kept lists the arguments that the member has edited, and that therefore stay as they are.
	Kept     []string        `json:"keptMembersEdits,omitempty"`
	Warnings []adapter.Issue `json:"issues,omitempty"`
	Problem  *fault.Error    `json:"error,omitempty"`
}

// Call runs a read or proposes a write, as the caller. Only the member's own rule makes it send one.
func (g *Gate) Call(ctx context.Context, caller identity.Caller, request Request) (Answer, error) {
	defer g.log.Expect()()
	note := request.note(caller)
	snapshot, err := g.begin(ctx, caller, note)
	if err != nil {
		return Answer{}, err
	}
	if request.Each != nil {
		return g.proposeEach(ctx, snapshot, caller, request)
	}
	call, err := g.admitNamed(snapshot, caller, request)
	if err == nil && request.ReadOnly && call.capability.Review.Risk != adapter.Read {
		err = ErrCapabilityChanged.New("%s is no longer a read", request.Capability)
	}
	if err != nil {
		return Answer{}, g.refuseCall(snapshot, caller, request, note, err)
	}
	if call.capability.Review.Risk == adapter.Read {
		result, err := g.answer(ctx, call, request, note)
		return Answer{Result: result}, err
	}
	answer, err := g.propose(ctx, call, request)
	if err != nil {
		return Answer{}, g.refuseCall(snapshot, caller, request, note, err)
	} else if request.UseRules {
		return g.applyByRule(ctx, call, answer)
	}
	return answer, nil
}

// Offered lists the published capabilities that a member's roles admit, by code.
// Those that pay or approve are among them, so that they can be named and refused.
func (g *Gate) Offered(member *identity.Member) []*catalog.Capability {
	snapshot := g.catalog.Now()
	var offered []*catalog.Capability
	for _, capability := range snapshot.Capabilities() {
		if g.Offers(snapshot, member, capability) {
			offered = append(offered, capability)
		}
	}
	return offered
}

// Offers reports whether a capability of a snapshot, which may be nil, is among those [Gate.Offered] to a member.
func (g *Gate) Offers(snapshot *catalog.Snapshot, member *identity.Member, capability *catalog.Capability) bool {
	if capability == nil {
		return false
	}
	facts, _ := g.facts(snapshot, member, capability)
	return policy.Offered(facts)
}

// MaskArguments returns arguments as anyone but their owner may see them.
func (g *Gate) MaskArguments(code string, arguments json.RawMessage) json.RawMessage {
	snapshot := g.catalog.Now()
	return secretOf(snapshot, snapshot.Capability(code)).InProse().Apply(arguments)
}

func (g *Gate) refuseCall(snapshot *catalog.Snapshot, caller identity.Caller, request Request, note callNote, err error) error {
	entry := audit.Entry{Action: "capability.call"}
	if capability := snapshot.Capability(request.Capability); capability == nil {
		note.Asked = fmt.Sprintf("%.100s", request.Capability)
	} else if entry.Subject = capability.Code; capability.Status == catalog.Published &&
		len(request.Arguments) <= maxRecordedArguments && json.Valid(request.Arguments) &&
		!errors.Is(err, catalog.ErrRedactedFilter) && // its value may stand under any name
		!errors.Is(err, ErrRejected) { // the dry-run has recorded them, and may have hidden more
		note.Arguments = g.MaskArguments(capability.Code, request.Arguments)
	}
	refusal := fault.Public(err)
	note.Problem, note.Params = refusal.Message, refusal.Params
	entry.Detail = note
	return g.log.Refuse(caller.Actor(), entry, err)
}

// maxRecordedArguments keeps refused calls from filling the log.
const maxRecordedArguments = 4 << 10
