package flow

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/secret"
)

const (
	// maxAsking limits the runs that wait for one member's answer.
	maxAsking    = 100
	sweepBatch   = 100
	sweepWorkers = 8
	// resultsKept is how long after its end a client without a conversation can fetch what a run read.
	resultsKept = 24 * time.Hour
)

// Why a run cannot begin, or has stopped.
var (
	ErrUnavailable = fault.Define("flow_unavailable", http.StatusForbidden)
	ErrTooMany     = fault.Define("too_many_flows", http.StatusTooManyRequests)
	ErrCancelled   = fault.Define("flow_cancelled", http.StatusConflict)
	ErrExpired     = fault.Define("flow_expired", http.StatusConflict)
)

// Config is what a runner is made of.
type Config struct {
	DB      *db.DB
	Log     *audit.Log
	Keys    *secret.Keys
	Members *identity.Directory
	Catalog *catalog.Catalog
	Gate    *gate.Gate
	Logger  *slog.Logger

	// OnCall runs in the transaction that stores a step. For a read it returns the number of its source, or 0.
	OnCall func(ctx context.Context, tx *db.Tx, call Made) (source int, err error)
	// OnHalt runs in the transaction in which a run begins to wait, or ends.
	OnHalt func(ctx context.Context, tx *db.Tx, run Run) error
}

// Made is what a step asked of the gate, with one of a result, a proposal and a problem.
type Made struct {
	Run, MemberID string
	gate.Request
	Result json.RawMessage
	// Item is the first of the step's items in the proposal.
	Proposal, Item string
	Problem        *fault.Error
}

// Runner runs flows.
type Runner struct {
	config Config
	store  store
	// advancing holds the ids of the runs that are being worked on.
	advancing sync.Map
}

// New returns a runner, which from now on hears what becomes of its items, and ends the runs of members who are reset.
func New(c Config) *Runner {
	r := &Runner{config: c, store: store{c.DB, c.Keys}}
	c.Gate.OnFlowOutcome = r.hearOutcome
	endItems := c.Members.OnReset
	c.Members.OnReset = func(ctx context.Context, tx *audit.Tx, memberID string) error {
		if err := endItems(ctx, tx, memberID); err != nil {
			return err
		}
		return r.endRunsOf(ctx, tx, memberID, gate.ErrAccountChanged.New("an administrator changed the account"))
	}
	return r
}

// Usable reports whether a member is offered all that a flow calls. A nil flow is not usable.
func (r *Runner) Usable(member *identity.Member, f *Flow) bool {
	snapshot := r.config.Catalog.Now()
	for _, code := range f.Capabilities() {
		if !r.config.Gate.Offers(snapshot, member, snapshot.Capability(code)) {
			return false
		}
	}
	return f != nil
}

// Request asks for a run.
type Request struct {
	// Code and Name are those of the flow's skill.
	Code, Name                string
	Flow                      *Flow
	Input                     json.RawMessage
	Conversation, Turn, Agent string
	// Begun runs in the transaction that stores the new run.
	Begun func(tx *db.Tx, run Run) error
}

// Start begins a run, and returns once it halts. A step that fails is no error: the
// run says so. If ctx ends first, the run is left for [Runner.Sweep] to take up.
func (r *Runner) Start(ctx context.Context, caller identity.Caller, request Request) error {
	run := &record{ID: db.NewID("run"), Flow: request.Code, Name: request.Name, Conversation: request.Conversation,
		Client: caller.Pass.Name, State: Running, MemberID: caller.Member.ID, PassID: caller.Pass.ID, ReadOnly: caller.Pass.ReadOnly, Door: caller.Door,
		TesterID: caller.TesterID, Turn: request.Turn, Agent: request.Agent,
		Definition: request.Flow, Answers: map[int]json.RawMessage{}, Versions: map[int]int{}}
	r.advancing.Store(run.ID, true)
	defer r.advancing.Delete(run.ID)
	if err := r.begin(ctx, caller, run, request); err != nil {
		return r.config.Log.Refuse(caller.Actor(), run.entry("flow.start"), err)
	}
	return r.advance(ctx, run)
}

func (r *Runner) begin(ctx context.Context, caller identity.Caller, run *record, request Request) (err error) {
	if !r.Usable(r.config.Members.Member(run.MemberID), request.Flow) {
		return ErrUnavailable.New("there is no flow %.100q that you can run here", request.Code)
	}
	if run.Input, err = request.Flow.complete(request.Input); err != nil {
		return err
	}
	run.Steps = r.outline(request.Flow)
	return r.config.Log.Write(ctx, caller.Actor(), func(tx *audit.Tx) error {
		if asking, err := r.store.count(ctx, tx, run.MemberID, Asking); err != nil {
			return err
		} else if asking >= maxAsking {
			return ErrTooMany.New("%d flows wait for your answer already; answer or stop some first", asking)
		}
		run.CreatedAt, run.Due = tx.Now, tx.Now
		tx.Record(run.entry("flow.start"))
		if err := r.store.create(ctx, tx.Tx, run); err != nil {
			return err
		}
		return request.Begun(tx.Tx, run.Run)
	})
}

// outline lists a flow's steps as not yet run.
func (r *Runner) outline(f *Flow) []Progress {
	snapshot, steps := r.config.Catalog.Now(), make([]Progress, len(f.Steps))
	for i, step := range f.Steps {
		steps[i] = Progress{Type: step.Type, Title: step.Message + step.Code, Capability: step.Code, State: StepNotRun}
		if capability := snapshot.Capability(step.Code); capability != nil {
			steps[i].Title = capability.Title()
		}
	}
	return steps
}

// Sweep attends to the runs that are due by now. It takes up those whose writes have
// been applied or that a restart cut short, and ends those that have asked for too long.
func (r *Runner) Sweep(ctx context.Context, now time.Time) error {
	runs, err := r.store.due(ctx, db.At(now), sweepBatch)
	if err != nil || len(runs) == 0 {
		return err
	}
	gone, err := r.config.DB.Gone(ctx)
	if err != nil {
		return err
	}
	var workers errgroup.Group
	workers.SetLimit(sweepWorkers)
	for _, run := range runs {
		if run.Node != r.config.DB.Node() && !gone(run.Node) {
			continue
		}
		workers.Go(func() error {
			if run.State == Running {
				return r.resume(ctx, run.ID)
			}
			run.end(Stopped, ErrExpired.New("the flow waited too long for an answer (pendingHours)"))
			err := r.config.Log.Write(ctx, audit.Server, func(tx *audit.Tx) error { return r.save(ctx, tx, run) })
			if errors.Is(err, errMoved) {
				return nil
			}
			return err
		})
	}
	return workers.Wait()
}

// EraseResults erases those that have been kept long enough.
func (r *Runner) EraseResults(ctx context.Context) error {
	return r.config.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `DELETE FROM run_results WHERE erase_at <> 0 AND erase_at < $1`, tx.Now)
		return err
	})
}

// resume advances a run, unless that is being done.
func (r *Runner) resume(ctx context.Context, id string) error {
	if _, busy := r.advancing.LoadOrStore(id, true); busy {
		return nil
	}
	defer r.advancing.Delete(id)
	run, err := r.store.get(ctx, r.config.DB, id)
	if err != nil {
		return err
	}
	return r.advance(ctx, run)
}

// save stores a run that has moved. If it has halted it says so, and if it has ended puts that on record.
func (r *Runner) save(ctx context.Context, tx *audit.Tx, run *record) error {
	if err := r.store.save(ctx, tx.Tx, run); err != nil || run.State == Running {
		return err
	}
	if run.State.ended() {
		entry := run.entry("flow.end")
		if run.Problem != nil {
			entry.Outcome = run.Problem.Code
		}
		tx.Record(entry)
	}
	return r.config.OnHalt(ctx, tx.Tx, run.Run)
}

// note is the audit detail of a run. Its input is left out, since nothing says which of it is redacted.
type note struct {
	Run          string      `json:"run,omitempty"`
	Conversation string      `json:"conversation,omitempty"`
	Turn         string      `json:"turn,omitempty"`
	Agent        string      `json:"agent,omitempty"`
	Client       string      `json:"client,omitempty"`
	Asked        string      `json:"asked,omitempty"`
	Capabilities []string    `json:"capabilities,omitempty"`
	Steps        []StepState `json:"steps,omitempty"`
	// Problem is set only if the flow itself refused, since the gate records its own refusals.
	Problem *fault.Error `json:"problem,omitempty"`
}

func (r *record) entry(action string) audit.Entry {
	detail := note{Conversation: r.Conversation, Turn: r.Turn, Agent: r.Agent, Client: r.Client}
	if r.Definition == nil { // what was asked for may be anything
		detail.Asked = r.Name
		return audit.Entry{Action: action, Detail: detail}
	}
	if detail.Run, detail.Steps = r.ID, states(r.Steps); r.Problem != nil && RefusesStep(r.Problem.Code) {
		detail.Problem = r.Problem
	}
	return audit.Entry{Action: action, Subject: r.Flow, Detail: detail}
}

func states(steps []Progress) (all []StepState) {
	for _, step := range steps {
		all = append(all, step.State)
	}
	return all
}

// public returns what may be shown of an error, and logs the rest.
func (r *Runner) public(err error) *fault.Error {
	problem := fault.Public(err)
	if cause := errors.Unwrap(problem); cause != nil {
		r.config.Logger.Warn("a flow met a fault", "code", problem.Code, "cause", cause)
	}
	return problem
}
