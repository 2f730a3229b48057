package usage

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/policy"
	"github.com/countersign/countersign/internal/identity"
)

// Trace is what happened in a turn, step by step. It holds no message, argument or result.
type Trace struct {
	Span
	Steps []Step `json:"steps"`
}

// Step is a request to a model, a call, or how the turn ended.
type Step struct {
	Kind         string       `json:"kind" enum:"model,call,apply,end"`
	At           db.Time      `json:"at" doc:"When it began."`
	Microseconds int64        `json:"microseconds"`
	Seq          int64        `json:"seq" doc:"The number of its audit entry."`
	Capability   string       `json:"capability,omitempty"`
	Title        string       `json:"title,omitempty"`
	Outcome      string       `json:"outcome" doc:"ok, an item's state, how a turn was cut short, or a problem's code."`
	Refused      bool         `json:"refused,omitempty" doc:"A problem that is no refusal is a failure."`
	Problem      *fault.Error `json:"problem,omitempty"`
	Roles        []string     `json:"roles,omitempty" doc:"Those that would admit the member today, if roles refused them. Administrators only."`
	Dropped      int          `json:"dropped,omitempty" doc:"Records that belonged to someone else. Administrators only."`
	Request      *model.Spent `json:"request,omitempty"`
}

// Trace is an administrator's view, whose reasons quote neither the member nor a business system.
func (m *Meter) Trace(ctx context.Context, id string) (Trace, error) {
	span, facts, err := m.factsOf(ctx, id)
	return traceOf(span, facts, func(f fact, step *Step) {
		step.Title, step.Dropped = m.title(ByCapability, step.Capability), f.Dropped
		if step.Problem == nil {
			return
		}
		if delete(step.Problem.Params, "reply"); !step.Refused || slices.Contains(quoting, f.Outcome) {
			step.Problem.Message = ""
		}
		if f.Outcome == policy.ErrRole.Error() {
			step.Roles = m.rolesLacking(m.config.Members.Member(f.MemberID), f.Subject)
		}
	}), err
}

// quoting are the refusals whose messages repeat a part of what was asked.
var quoting = []string{catalog.ErrArguments.Error(), catalog.ErrRedactedFilter.Error(), fault.NotFound.Error(), fault.Invalid.Error()}

// OwnTrace is the view of the member whose conversation it is. The caller has checked that.
func (m *Meter) OwnTrace(ctx context.Context, member *identity.Member, conversation, turn string) (Trace, error) {
	span, facts, err := m.factsOf(ctx, turn)
	if err != nil || facts[0].Conversation != conversation {
		return Trace{}, cmp.Or(err, errNoTrace())
	}
	// As in the conversation, nothing is told of a capability that the member is not offered.
	title := func(code string) string {
		if snapshot := m.config.Catalog.Now(); m.config.Gate.Offers(snapshot, member, snapshot.Capability(code)) {
			return m.title(ByCapability, code)
		}
		return ""
	}
	span.SubjectTitle = title(span.Subject)
	return traceOf(span, facts, func(f fact, step *Step) {
		step.Capability, step.Title = cmp.Or(step.Capability, f.Asked), title(step.Capability)
	}), nil
}

func errNoTrace() error { return fault.NotFound.New("there is no trace of such a turn") }

// factsOf returns a span with its entries, of which there is at least one, oldest first.
func (m *Meter) factsOf(ctx context.Context, id string) (Span, []fact, error) {
	var where db.Where
	where.And("id = ?", id)
	found, err := m.spans(ctx, where, 1)
	if err != nil || len(found) == 0 {
		return Span{}, nil, cmp.Or(err, errNoTrace())
	}
	span := found[0]
	filter := audit.Filter{After: span.first - 1, Before: span.last + 1, Limit: batchSize}
	if span.first != span.last {
		filter.MemberID = span.MemberID
	}
	var facts []fact
	for {
		records, err := m.config.Log.List(ctx, filter)
		if err != nil {
			return Span{}, nil, err
		}
		for _, record := range records {
			if f, err := m.factOf(ctx, record, origins{}); err != nil {
				return Span{}, nil, err
			} else if filter.Before = f.Seq; f.Turn == id || f.Seq == span.first {
				facts = append(facts, f)
			}
		}
		if len(records) < batchSize {
			slices.Reverse(facts)
			return span, facts, nil
		}
	}
}

// traceOf lets view fit each step to its reader.
func traceOf(span Span, facts []fact, view func(fact, *Step)) Trace {
	trace := Trace{Span: span}
	var ends []Step
	for _, f := range facts {
		for _, request := range f.Requests {
			trace.Steps = append(trace.Steps, Step{Kind: "model", At: request.At, Microseconds: request.Microseconds, Seq: f.Seq, Outcome: audit.OK, Request: &request})
		}
		step := stepOf(f)
		if view(f, &step); step.Kind == "end" {
			ends = append(ends, step)
		} else {
			trace.Steps = append(trace.Steps, step)
		}
	}
	slices.SortStableFunc(trace.Steps, func(a, b Step) int { return a.order().Compare(b.order()) })
	trace.Steps = append(trace.Steps, ends...)
	return trace
}

// order is when a request began, or when a call went on record, which is after the request that led to it.
func (s Step) order() time.Time {
	if s.Request != nil {
		return s.At.Time
	}
	return s.At.Add(time.Duration(s.Microseconds) * time.Microsecond)
}

func stepOf(f fact) Step {
	step := Step{Kind: "end", At: db.Time{Time: f.At.Add(-time.Duration(f.Microseconds) * time.Microsecond)}, Microseconds: f.Microseconds,
		Seq: f.Seq, Outcome: f.Outcome, Refused: f.refused()}
	if f.isCall() || f.flowRefused() {
		step.Kind, step.Capability = "call", f.Subject
	} else if f.aboutCapability() {
		step.Kind, step.Capability = "apply", f.Subject
	}
	if step.Refused || f.failed() {
		step.Problem = &fault.Error{Code: f.Outcome, Params: f.Params}
		if json.Unmarshal(f.Problem, &step.Problem.Message) != nil {
			_ = json.Unmarshal(f.Problem, step.Problem) // without either, the code says enough
		}
	}
	return step
}

func (m *Meter) rolesLacking(member *identity.Member, code string) (lacking []string) {
	snapshot := m.config.Catalog.Now()
	capability := snapshot.Capability(code)
	if member == nil || capability == nil {
		return nil
	}
	for _, roles := range [][]string{snapshot.Connection(capability.Connection).Roles, m.config.Catalog.Roles(capability)} {
		if !member.Admitted(roles) {
			lacking = append(lacking, roles...)
		}
	}
	return lacking
}
