package flow

import (
	"encoding/json"
	"slices"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/proposal"
)

// State is where a run stands.
type State string

// The states of a run.
const (
	Running State = "running"
	// Asking waits for the member to give arguments, or to pass a confirm step that lists no write.
	Asking State = "asking"
	// Waiting waits for the member to decide on a proposal.
	Waiting State = "waiting"
	Done    State = "done"
	Stopped State = "stopped"
)

func (s State) ended() bool { return s == Done || s == Stopped }

// Run says what has and has not happened in one run of a flow. It holds no business
// value: those are in its sources and proposals.
type Run struct {
	ID           string  `json:"id"`
	Flow         string  `json:"flow" doc:"The skill's code."`
	Name         string  `json:"name"`
	Conversation string  `json:"conversation"`
	Client       string  `json:"client,omitempty" doc:"The name of the token that began it, if any."`
	CreatedAt    db.Time `json:"createdAt"`
	// Revision rises with every change.
	Revision  int          `json:"revision"`
	State     State        `json:"state" enum:"running,asking,waiting,done,stopped"`
	Steps     []Progress   `json:"steps"`
	Questions []Question   `json:"questions,omitempty" doc:"What an asking run needs. With none, it needs only leave to go on."`
	Problem   *fault.Error `json:"problem,omitempty" doc:"Why it stopped, or what was wrong with the last answer."`
}

// Question asks for the arguments that a step lacks.
type Question struct {
	Step   int             `json:"step" doc:"The step's index, from 0."`
	Title  string          `json:"title"`
	Schema json.RawMessage `json:"schema"`
}

// StepState is where a step stands.
type StepState string

// The states of a step.
const (
	StepNotRun  StepState = "notRun"
	StepWaiting StepState = "waiting"
	StepDone    StepState = "done"
	// StepSkipped had no rows, or nothing to confirm.
	StepSkipped StepState = "skipped"
	// StepFailed was refused or failed. Its earlier rows may have been applied.
	StepFailed  StepState = "failed"
	StepUnknown StepState = "unknown"
	// StepStopped was discarded, went stale or expired. Its earlier rows may have been applied.
	StepStopped StepState = "stopped"
)

// Progress is what has become of one step.
type Progress struct {
	Type       StepType  `json:"type" enum:"capability,confirm"`
	Title      string    `json:"title" doc:"The capability's title, or the confirm step's message."`
	Capability string    `json:"capability,omitempty"`
	State      StepState `json:"state" enum:"notRun,waiting,done,skipped,failed,unknown,stopped"`
	Calls      int       `json:"calls,omitempty" doc:"How many calls it has: one for each row."`
	Applied    int       `json:"applied,omitempty" doc:"How many of them are writes that were applied."`
	Source     int       `json:"source,omitempty" doc:"The number under which the conversation has what it read."`
	Proposals  []string  `json:"proposals,omitempty"`
}

func (p Progress) passed() bool { return p.State == StepDone || p.State == StepSkipped }

// record is a run as it is stored.
type record struct {
	Run
	MemberID string
	// PassID is that of the token which began the run, or empty.
	PassID   string
	ReadOnly bool
	// The rest of who began it, and where.
	TesterID, Door, Turn, Agent string
	// Definition stays as it was at the start, whatever becomes of the skill.
	Definition *Flow
	Input      json.RawMessage
	// Answers holds the member's arguments, and Versions that of the capability which gave a result, by step.
	Answers  map[int]json.RawMessage
	Versions map[int]int
	Items    []item
	// Node last stored the run, and so is the one to take a running one on.
	Node db.Node
	// Due is when a running run should go on, or an asking one expires.
	Due db.Time
}

// item is one of the run's writes. They are kept in the order in which they are applied.
type item struct {
	ID    string
	Step  int
	State proposal.State
}

// next returns the index of the first step that is not passed, or else the number of steps.
func (r *record) next() int {
	if at := slices.IndexFunc(r.Steps, func(p Progress) bool { return !p.passed() }); at >= 0 {
		return at
	}
	return len(r.Steps)
}

// pause makes the run wait at its next step.
func (r *record) pause(state State, due db.Time) {
	r.State, r.Due, r.Steps[r.next()].State = state, due, StepWaiting
}

// proceed lets the run go on, or ends it if no step is left.
func (r *record) proceed(now db.Time) {
	if r.State, r.Due, r.Questions = Running, now, nil; r.next() == len(r.Steps) {
		r.end(Done, nil)
	}
}

// end also erases what the member typed, which nothing needs any more.
func (r *record) end(state State, problem *fault.Error) {
	r.State, r.Problem, r.Due, r.Questions, r.Input, r.Answers = state, problem, db.Time{}, nil, nil, nil
	for i, step := range r.Steps {
		if step.State == StepWaiting {
			r.Steps[i].State = StepStopped
		}
	}
}

// tally sets a step's state from those of its items.
func (r *record) tally(index int) {
	count := map[proposal.State]int{}
	for _, item := range r.Items {
		if item.Step == index {
			count[item.State]++
		}
	}
	step := &r.Steps[index]
	switch step.Applied = count[proposal.Applied]; {
	case count[proposal.Unknown] > 0:
		step.State = StepUnknown
	case count[proposal.Failed] > 0:
		step.State = StepFailed
	case step.Applied == step.Calls:
		step.State = StepDone
	case count[proposal.Pending] == 0 && (count[proposal.Discarded]+count[proposal.Expired] > 0 || r.State.ended()):
		step.State = StepStopped
	default:
		step.State = StepWaiting
	}
}
