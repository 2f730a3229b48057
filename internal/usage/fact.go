package usage

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"net/http"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/assistant/flow"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/proposal"
)

// GeneralAgent names the built-in agent, which has no code. Outside a conversation the name is empty.
const GeneralAgent = "*"

// fact is an audit entry, with the parts of its detail that are counted and traced.
type fact struct {
	audit.Record
	detail
}

type detail struct {
	Conversation string            `json:"conversation"`
	Turn         string            `json:"turn"`
	Agent        string            `json:"agent"`
	Owner        string            `json:"owner"`
	Asked        string            `json:"asked"`
	Microseconds int64             `json:"microseconds"`
	Requests     []model.Spent     `json:"requests"`
	Dropped      int               `json:"dropped"`
	Params       map[string]string `json:"params"`
	// Problem is a message, or an item's whole fault.
	Problem json.RawMessage `json:"problem"`
}

func (f fact) isCall() bool {
	return f.Action == "capability.read" || f.Action == "capability.call" || f.Action == "item.propose"
}

func (f fact) isTurn() bool { return f.Action == "conversation.turn" }

func (f fact) aboutCapability() bool { return f.isCall() || strings.HasPrefix(f.Action, "item.") }

// flowRefused reports a flow that was not begun, or that stopped without asking the gate.
func (f fact) flowRefused() bool {
	return f.Action == "flow.start" && f.Outcome != audit.OK || f.Action == "flow.end" && flow.RefusesStep(f.Outcome)
}

// counts leaves out the gate's own reads: a preview that fails is its call's failure.
func (f fact) counts() bool {
	return f.isCall() || f.flowRefused() || f.Action == "item.apply" || f.Action == "item.outcome" || f.Action == "agent.recommend" ||
		f.Action == "item.settle" && f.applied() || strings.HasPrefix(f.Action, "conversation.")
}

func (f fact) applied() bool { return f.Outcome == string(proposal.Applied) }

// failures are those outcomes below status 500 in which something went wrong, and nothing said no.
var failures = []string{string(proposal.Failed), string(proposal.Unknown),
	gate.ErrSystemRefused.Error(), gate.ErrNoRecord.Error(), gate.ErrMisconfigured.Error()}

func (f fact) failed() bool {
	return f.counts() && (fault.StatusOf(f.Outcome) >= http.StatusInternalServerError || slices.Contains(failures, f.Outcome))
}

func (f fact) refused() bool { return f.counts() && fault.StatusOf(f.Outcome) != 0 && !f.failed() }

type origin struct{ agent, door string }

// origins remembers, by proposal, where it came from.
type origins map[string]origin

func (m *Meter) factOf(ctx context.Context, record audit.Record, known origins) (fact, error) {
	f := fact{Record: record}
	if !f.counts() {
		return f, nil
	}
	_ = jsonv2.Unmarshal(record.Detail, &f.detail, jsontext.AllowDuplicateNames(true)) // an entry counts even without its detail
	f.MemberID = cmp.Or(f.Owner, f.MemberID)
	if f.Conversation != "" {
		f.Agent = cmp.Or(f.Agent, GeneralAgent)
	}
	if f.Action == "item.propose" {
		known[f.Reference] = origin{f.Agent, f.Door}
	}
	if f.isCall() || f.Reference == "" {
		return f, nil
	}
	// What becomes of a write belongs to the agent and the door that proposed it.
	if _, ok := known[f.Reference]; !ok {
		proposed, err := m.config.Log.List(ctx, audit.Filter{Reference: f.Reference, Action: "item.propose", Limit: 1})
		if err != nil || len(proposed) == 0 {
			return f, err
		}
		if _, err := m.factOf(ctx, proposed[0], known); err != nil {
			return f, err
		}
	}
	f.Agent, f.Door = known[f.Reference].agent, known[f.Reference].door
	return f, nil
}
