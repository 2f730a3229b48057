package eval

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

const (
	maxRunning = 8
	// runsKept is how many of an agent's runs are stored. The audit log has them all.
	runsKept = 20
)

// The states of a run.
const (
	Running  = "running"
	Finished = "finished"
	Stopped  = "stopped"
)

// Run is one replay of an agent's cases.
type Run struct {
	ID       string       `json:"id"`
	Agent    string       `json:"agent"`
	At       db.Time      `json:"at"`
	Node     db.Node      `json:"node" doc:"The server process that runs it."`
	TesterID string       `json:"testerId" doc:"The administrator who began it."`
	State    string       `json:"state" enum:"running,finished,stopped"`
	Problem  *fault.Error `json:"problem,omitempty" doc:"What stopped it, unless an administrator or a restart did."`
	Total    int          `json:"total"`
	Passed   int          `json:"passed"`
	Failed   int          `json:"failed"`
	Skipped  int          `json:"skipped"`
	Results  []Result     `json:"results,omitempty" doc:"Those so far. A list of runs leaves them out."`
}

// Selection says what to replay.
type Selection struct {
	Agent  string   `json:"agent"`
	Member string   `json:"member,omitempty" doc:"The test member for cases that name none. It can be left out if there is only one."`
	Cases  []string `json:"cases,omitempty" doc:"Their ids; the default is all of the agent's."`
}

// job is a run under way.
type job struct {
	stop context.CancelFunc
	done chan struct{}
}

// Start begins a run, which goes on for as long as the administrator's sign-in or token lasts.
func (s *Suites) Start(ctx context.Context, tester identity.Caller, selection Selection) (Run, error) {
	run, err := s.start(ctx, tester, selection)
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		err = cmp.Or(s.config.Log.Append(audit.Entry{Actor: tester.Actor(), Action: "eval.start", Outcome: refusal.Code,
			Detail: map[string]string{"problem": refusal.Message}}), err)
	}
	return run, err
}

func (s *Suites) start(ctx context.Context, tester identity.Caller, selection Selection) (Run, error) {
	cases, err := s.selected(ctx, selection)
	if err != nil {
		return Run{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil {
		return Run{}, chat.ErrShuttingDown.New("Countersign is shutting down; try again in a moment")
	} else if len(s.running) >= maxRunning {
		return Run{}, fault.Conflict.New("%d runs are under way, which is the limit; wait for one", maxRunning)
	}
	valid, release, err := s.config.Members.WhileValid(context.WithoutCancel(ctx), tester)
	if err != nil {
		return Run{}, err
	}
	run := Run{ID: db.NewID("run"), Agent: selection.Agent, TesterID: tester.Member.ID, State: Running, Node: s.config.DB.Node(), Total: len(cases)}
	err = s.config.Log.Write(ctx, tester.Actor(), func(tx *audit.Tx) error {
		run.At = tx.Now
		tx.Record(audit.Entry{Action: "eval.start", Subject: run.Agent, Detail: map[string]any{"run": run.ID, "cases": run.Total}})
		return s.addRun(ctx, tx.Tx, run)
	})
	if err != nil {
		release()
		return Run{}, err
	}
	j := &job{release, make(chan struct{})}
	s.running[run.ID] = j
	go func() {
		defer close(j.done)
		defer release()
		s.finish(context.WithoutCancel(valid), tester, s.work(valid, tester, run, cases))
	}()
	return run, nil
}

// selected returns the cases to replay, each with its test member.
func (s *Suites) selected(ctx context.Context, selection Selection) ([]Case, error) {
	if selection.Agent != "" && s.config.Library.Now().Agent(selection.Agent) == nil {
		return nil, fault.NotFound.New("there is no agent %.100q", selection.Agent)
	}
	testMembers := s.config.Members.TestMembers()
	if selection.Member != "" {
		if _, err := s.config.Members.TestMember(selection.Member); err != nil {
			return nil, err
		}
	} else if len(testMembers) == 1 {
		selection.Member = testMembers[0].Login
	}
	cases, err := s.Cases(ctx, selection.Agent)
	cases = slices.DeleteFunc(cases, func(c Case) bool { return len(selection.Cases) > 0 && !slices.Contains(selection.Cases, c.ID) })
	if len(cases) == 0 {
		return nil, cmp.Or[error](err, fault.Invalid.New("the agent %q has no cases to replay", selection.Agent))
	}
	for i := range cases {
		c := &cases[i]
		if c.Member = cmp.Or(c.Member, identity.NormalLogin(selection.Member)); c.Member == "" {
			return nil, fault.Invalid.New("choose the test member to replay as; there are %d", len(testMembers))
		} else if _, err := s.config.Members.TestMember(c.Member); err != nil {
			return nil, err
		}
	}
	return cases, nil
}

// work replays the cases in turn, and returns the run as it ends.
func (s *Suites) work(ctx context.Context, tester identity.Caller, run Run, cases []Case) Run {
	for position, c := range cases {
		var result Result
		var err error = fault.Forbidden.New("whoever began the run is no longer an administrator")
		if s.config.Members.Member(tester.Member.ID).HasRole(identity.RoleAdmin) {
			result, err = s.replay(ctx, tester, c)
		}
		if err == nil {
			err = s.addResult(context.WithoutCancel(ctx), &run, position, result)
		}
		if err != nil {
			if run.State = Stopped; !errors.Is(err, context.Canceled) {
				run.Problem = fault.Public(err)
				s.config.Logger.Warn("a run of cases stopped", "run", run.ID, "cause", err)
			}
			return run
		}
	}
	run.State = Finished
	return run
}

func (s *Suites) finish(ctx context.Context, tester identity.Caller, run Run) {
	entry := audit.Entry{Action: "eval.finish", Subject: run.Agent,
		Detail: map[string]any{"run": run.ID, "passed": run.Passed, "failed": run.Failed, "skipped": run.Skipped}}
	if run.Failed > 0 {
		entry.Outcome = string(Failed)
	} else if run.State == Stopped {
		entry.Outcome = Stopped
	}
	err := s.config.Log.Write(ctx, tester.Actor(), func(tx *audit.Tx) error {
		tx.Record(entry)
		return s.updateRun(ctx, tx.Tx, run)
	})
	if err != nil {
		s.config.Logger.Error("ending a run of cases", "run", run.ID, "cause", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, run.ID)
}

// Stop ends a run, if it is under way. If that is on this node, it waits until the run has cleared up.
func (s *Suites) Stop(id string) {
	j := s.job(id)
	if s.config.DB.Signal(stopSignal, id); j != nil {
		<-j.done
	}
}

func (s *Suites) job(id string) *job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running[id]
}

// Close stops every run, and refuses new ones.
func (s *Suites) Close() {
	s.mu.Lock()
	running := s.running
	s.running = nil
	s.mu.Unlock()
	for _, j := range running {
		j.stop()
	}
	for _, j := range running {
		<-j.done
	}
}
