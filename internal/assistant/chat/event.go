package chat

import (
	"encoding/json"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/app"
	"github.com/countersign/countersign/internal/assistant/component"
	"github.com/countersign/countersign/internal/assistant/flow"
	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/proposal"
)

// Type is the kind of an event.
type Type string

// The types of event. A turn begins with a message, a retry, a resume or a direct
// call, and ends with an end. Each call gets one result, proposal or refusal. An
// outcome or a submission belongs to no turn, and can come at any time.
const (
	TypeMessage    Type = "message"
	TypeAttachment Type = "attachment"
	TypeRetry      Type = "retry"
	TypeText       Type = "text"
	TypeStep       Type = "step"
	TypeCall       Type = "call"
	TypeResult     Type = "result"
	TypeProposal   Type = "proposal"
	TypeRefusal    Type = "refusal"
	TypeComponent  Type = "component"
	TypeFill       Type = "fill"
	TypeFlow       Type = "flow"
	TypePresented  Type = "presented"
	TypeSubmission Type = "submission"
	TypeResume     Type = "resume"
	TypeEnd        Type = "end"
	TypeOutcome    Type = "outcome"
)

// Shape says which fields, beside seq, at and type, one type of event has.
type Shape struct {
	Type             Type
	Meaning          string
	Always, Optional []string
}

// Shapes describes every type of event.
var Shapes = []Shape{
	{TypeMessage, "The member's message. It begins a turn.", []string{"turn", "text"}, []string{"client", "sight"}},
	{TypeAttachment, "A file of the message before it, by its name. Its text is a source.", []string{"turn", "title", "source", "bytes", "external"}, []string{"result"}},
	{TypeRetry, "Begins a turn that goes on from where the last one ended.", []string{"turn"}, []string{"client"}},
	{TypeText, "The next piece of the assistant's Markdown, in which [n] cites source n.", []string{"turn", "text"}, nil},
	{TypeStep, "One reply of a model is complete. Text after it is a new reply.", []string{"turn", "model"}, nil},
	{TypeCall, "A capability is being called. A direct call begins a turn.",
		[]string{"turn", "call", "capability", "title"}, []string{"connection", "risk", "arguments", "external", "direct", "client", "flow", "run"}},
	{TypeResult, "A read succeeded. Without result, fetch the source.", []string{"turn", "call", "source", "bytes"}, []string{"result", "run"}},
	{TypeProposal, "A write waits for the member. Fetch the proposal to show it.", []string{"turn", "call", "proposal", "item"}, []string{"run", "ruled"}},
	{TypeRefusal, "A call was refused, or failed.", []string{"turn", "call", "problem"}, []string{"run"}},
	{TypeComponent, "A table, a chart or key figures, made from a source.", []string{"turn", "component"}, nil},
	{TypeFill, "Values for the unsaved form that is open in an app. Nothing is saved.", []string{"turn", "title", "fill"}, nil},
	{TypeFlow, "With a turn and a call: a flow has begun. Without: its run has halted. Fetch the run to show it.", []string{"run"}, []string{"turn", "call"}},
	{TypePresented, "A form, a collection or an input request. Fetch the instance to show it.", []string{"kind", "instance", "title"}, []string{"turn"}},
	{TypeSubmission, "The member has sent an instance's answers, which text sums up.", []string{"kind", "instance", "title", "submission", "text"}, nil},
	{TypeResume, "Begins a turn that answers submissions.", []string{"turn"}, nil},
	{TypeEnd, "The turn is over.", []string{"turn", "status"}, []string{"problem", "sources", "canRetry"}},
	{TypeOutcome, "An item of one of the conversation's proposals has moved.",
		[]string{"proposal", "item", "capability", "title", "state"}, []string{"result", "problem", "instance"}},
}

// Status says how a turn ended.
type Status string

// The ways in which a turn ends.
const (
	Done        Status = "done"
	Stopped     Status = "stopped"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
)

// Event is one entry of a conversation, as its owner's clients see it. It holds no redacted value.
type Event struct {
	Seq  int64   `json:"seq" doc:"Counts from 1 without gaps."`
	At   db.Time `json:"at"`
	Type Type    `json:"type"`
	Turn string  `json:"turn,omitempty"`

	Text   string `json:"text,omitempty"`
	Client string `json:"client,omitempty" doc:"The name of the token that did it, if any."`
	Model  string `json:"model,omitempty" doc:"The code of the model that answered."`

	Call       string          `json:"call,omitempty" doc:"Ties a call to its result, proposal or refusal."`
	Capability string          `json:"capability,omitempty"`
	Title      string          `json:"title,omitempty"`
	Connection string          `json:"connection,omitempty" doc:"The name of the business system."`
	Risk       adapter.Risk    `json:"risk,omitempty" enum:"read,write,funds,approval"`
	Arguments  json.RawMessage `json:"arguments,omitempty" doc:"Masked."`
	External   bool            `json:"external,omitempty" doc:"An outside source: an attachment, or a connection that is marked external."`
	Direct     bool            `json:"direct,omitempty" doc:"Made from the composer, and not by a model."`

	Flow string `json:"flow,omitempty" doc:"The code of the flow that a call starts."`
	Run  string `json:"run,omitempty" doc:"The id of a flow's run. Its calls can come at any time, and name the turn that began it."`

	Source int             `json:"source,omitempty" doc:"The number by which answers cite this read."`
	Bytes  int             `json:"bytes,omitempty" doc:"The size of the result."`
	Result json.RawMessage `json:"result,omitempty"`

	Kind       host.Kind `json:"kind,omitempty" enum:"form,ui,input"`
	Instance   string    `json:"instance,omitempty"`
	Submission string    `json:"submission,omitempty" doc:"The submission's id."`

	Component *component.Component `json:"component,omitempty"`

	Sight *app.Sight `json:"sight,omitempty" doc:"What the model was told of the app beside the message."`
	Fill  *Fill      `json:"fill,omitempty"`

	Proposal string         `json:"proposal,omitempty" doc:"The proposal's id."`
	Item     string         `json:"item,omitempty" doc:"The item's id."`
	Ruled    bool           `json:"ruled,omitempty" doc:"The member's rule has sent the item already."`
	State    proposal.State `json:"state,omitempty" enum:"pending,applied,failed,unknown,stale,discarded,expired"`
	Problem  *fault.Error   `json:"problem,omitempty"`

	Status   Status `json:"status,omitempty" enum:"done,stopped,failed,interrupted"`
	Sources  []int  `json:"sources,omitempty" doc:"What was read in answer to the last message, whether cited or not."`
	CanRetry bool   `json:"canRetry,omitempty"`
}

// entry is an event as it is stored, with what only the model's transcript needs.
type entry struct {
	Event
	// Step belongs to a step event.
	Step *step `json:"step,omitempty"`
	// Told belongs to a result event: the part of it that the model is given, if not all.
	Told *page `json:"told,omitempty"`
	// Each belongs to a proposal event: what became of each write.
	Each []gate.Proposed `json:"each,omitempty"`
	// Report belongs to a flow event: the run as it then stood.
	Report *flow.Run `json:"report,omitempty"`
	// Notice belongs to a submission event: what the model is told of it.
	Notice string `json:"notice,omitempty"`
	// Undoes belongs to the outcome of an undo: the item that it reverses.
	Undoes string `json:"undoes,omitempty"`
	// Version is that of the capability, in a call event and in the outcome of a form's operation.
	Version int `json:"version,omitempty"`

	storedBytes int
	// worded is a result as the model is told it, once it has been.
	worded string
}

// step is a model's reply, to be sent back to it unchanged.
type step struct {
	Message model.Message `json:"message"`
	// Calls has an element for each of the message's calls.
	Calls []stepCall `json:"calls,omitempty"`
	// Seen is the last event that the model had been told of.
	Seen int64 `json:"seen"`
	// Partial marks a reply that broke off, which a retry replaces.
	Partial bool `json:"partial,omitempty"`
}

// stepCall is either the id of a call event, or the answer of one of the assistant's own tools.
type stepCall struct {
	ID     string `json:"id,omitempty"`
	Answer string `json:"answer,omitempty"`
	// Source is the read that Answer quotes, and Found the capabilities that it names.
	Source int      `json:"source,omitempty"`
	Found  []string `json:"found,omitempty"`
	// shown holds the events that the call adds to the screen.
	shown []*entry
}

// Source is one successful read, as the gate released it.
type Source struct {
	Number     int             `json:"number"`
	At         db.Time         `json:"at"`
	Capability string          `json:"capability"`
	Title      string          `json:"title"`
	Connection string          `json:"connection" doc:"The name of the business system."`
	Arguments  json.RawMessage `json:"arguments"`
	Result     json.RawMessage `json:"result"`
}
