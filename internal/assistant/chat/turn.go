package chat

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/telemetry"
)

// maxTurnsPerMember also limits how far simultaneous turns can overshoot the day's tokens.
const maxTurnsPerMember = 16

// Why a turn's context ends, beside the end of its pass.
var (
	errStopped     = errors.New("the member stopped the turn")
	errInterrupted = errors.New("the server is shutting down")
)

// turn is the work that follows one message, retry or direct call. It belongs to
// no request, and a conversation has one at a time.
type turn struct {
	*Assistant
	id           string
	conversation Conversation
	// caller has an assistant's rights, even if the member began the turn in person.
	caller  identity.Caller
	brief   brief
	history *history
	// opening holds the codes of the capabilities that a large agent's first step offered.
	opening []string
	// attachments are those of its message.
	attachments []attachment
	// account is what goes on record when a model's turn ends.
	account note
	began   time.Time
	// shrinks counts how often the model has said that a request is too long.
	shrinks int
	// room is that of the model which was last asked, in tokens.
	room int

	// ending and submitter are guarded by the assistant's lock.
	ending bool
	// submitter has delivered a submission during the turn.
	submitter *identity.Caller
	cancel    context.CancelCauseFunc
	done      chan struct{}
}

// begin stores the entry that open returns, and starts work. A refusal goes on record.
func (a *Assistant) begin(ctx context.Context, caller identity.Caller, id, action string,
	work func(*turn, context.Context) error, open func(*turn) (*entry, error),
) (Event, error) {
	c, err := a.Conversation(ctx, caller, id)
	if err != nil {
		return Event{}, a.refuse(caller, action, "", note{}, err)
	}
	valid, release, err := a.config.Members.WhileValid(context.WithoutCancel(ctx), caller)
	if err != nil {
		return Event{}, err
	}
	running, cancel := context.WithCancelCause(valid)
	t := &turn{Assistant: a, id: db.NewID("trn"), conversation: c, caller: caller.AsAssistant(door),
		account: note{Conversation: id, Agent: c.Agent, Client: caller.Pass.Name}, began: time.Now(), cancel: cancel, done: make(chan struct{})}
	leave := func() {
		if t.history != nil {
			a.store.recent.keep(id, t.history)
		}
		if submitter := t.vacate(); submitter != nil && running.Err() == nil {
			a.wake(context.WithoutCancel(ctx), *submitter, id)
		}
		cancel(nil)
		release()
		close(t.done)
	}
	opening, err := t.start(ctx, caller, open)
	if err != nil {
		leave()
		return Event{}, a.refuse(caller, action, c.Agent, note{Conversation: id, Agent: c.Agent}, err)
	}
	go func() {
		defer leave()
		running, timing := telemetry.Turn.Start(running, c.Agent)
		var err error
		defer func() { timing.End(t.end(running, err)) }()
		defer fault.Contain(&err)
		err = work(t, running)
	}()
	return opening.Event, nil
}

func (t *turn) start(ctx context.Context, caller identity.Caller, open func(*turn) (*entry, error)) (_ *entry, err error) {
	id := t.conversation.ID
	if err := t.occupy(); err != nil {
		return nil, err
	}
	// Read again, now that no other turn can change it.
	if t.conversation, err = t.Conversation(ctx, caller, id); err != nil {
		return nil, err
	}
	if t.brief, err = t.store.brief(ctx, t.conversation); err != nil {
		return nil, err
	}
	if t.conversation.Turn != "" {
		if err := t.takeOver(ctx); errors.Is(err, errTurnTaken) {
			return nil, errTurnUnderWay()
		} else if err != nil {
			return nil, err
		}
	}
	if limit := t.config.Catalog.Now().Settings.Limits.TurnsPerConversation; t.conversation.turns >= limit {
		return nil, ErrTurnLimit.New("this conversation has had its %d turns (turnsPerConversation); begin a new one", limit).With("limit", strconv.Itoa(limit))
	}
	t.history = t.store.recent.take(id)
	if err := t.history.catchUp(ctx, t.store, id); err != nil {
		return nil, err
	}
	opening, err := open(t)
	if err != nil {
		return nil, err
	}
	opening.Turn, opening.Client = t.id, caller.Pass.Name
	return opening, t.config.DB.Write(ctx, func(tx *db.Tx) error {
		if t.conversation.Title == "" {
			if err := t.store.setTitle(ctx, tx, id, titleFrom(opening.Text+opening.Title)); err != nil {
				return err
			}
		}
		if err := t.store.beginTurn(ctx, tx, t.conversation, opening); err != nil {
			return err
		}
		return t.storeAttachments(ctx, tx)
	})
}

// occupy makes this the conversation's one turn.
func (t *turn) occupy() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	// Whoever has seen a turn's end may begin the next before that turn has left.
	for last := t.turns[t.conversation.ID]; last != nil && last.ending; last = t.turns[t.conversation.ID] {
		t.mu.Unlock()
		<-last.done
		t.mu.Lock()
	}
	switch {
	case t.turns == nil:
		return errShuttingDown()
	case t.turns[t.conversation.ID] != nil:
		return errTurnUnderWay()
	}
	t.turns[t.conversation.ID] = t
	return nil
}

func (t *turn) vacate() (submitter *identity.Caller) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turns[t.conversation.ID] == t {
		delete(t.turns, t.conversation.ID)
	}
	return t.submitter
}

// end stores how the turn ended.
func (t *turn) end(running context.Context, err error) (outcome string) {
	t.mu.Lock()
	t.ending = true
	t.mu.Unlock()
	if err != nil && running.Err() != nil {
		err = context.Cause(running)
	}
	status, outcome, problem := Done, audit.OK, (*fault.Error)(nil)
	switch {
	case errors.Is(err, errStopped):
		status, outcome = Stopped, string(Stopped)
	case errors.Is(err, errInterrupted):
		status, outcome = Interrupted, string(Interrupted)
	case err != nil:
		if problem = t.public(running, err); problem.Status >= http.StatusInternalServerError {
			problem = problem.With("traceId", telemetry.TraceID(running))
		}
		status, outcome = Failed, problem.Code
		if problem.Status == http.StatusTooManyRequests { // other problems may quote what the model said
			t.account.Problem, t.account.Params = problem.Message, problem.Params
		}
	}
	t.account.Turn, t.account.Microseconds = t.id, time.Since(t.began).Microseconds()
	ctx, id := context.WithoutCancel(running), t.conversation.ID
	if err = t.history.catchUp(ctx, t.store, id); err == nil {
		err = t.config.Log.Write(ctx, t.caller.Actor(), func(tx *audit.Tx) error {
			if !t.history.direct { // the gate has recorded a direct call
				tx.Record(audit.Entry{Action: "conversation.turn", Subject: t.conversation.Agent, Outcome: outcome, Detail: t.account})
			}
			return t.store.endTurn(ctx, tx.Tx, id, t.id, t.history.ending(status, problem))
		})
	}
	if err != nil && !errors.Is(err, errTurnTaken) {
		t.config.Logger.ErrorContext(ctx, "ending a turn", "conversation", id, "cause", err)
	}
	return outcome
}

// public returns what may be shown of an error, and logs the rest.
func (t *turn) public(ctx context.Context, err error) *fault.Error {
	problem := fault.Public(err)
	if cause := errors.Unwrap(problem); cause != nil {
		t.config.Logger.WarnContext(ctx, "a turn met a fault", "conversation", t.conversation.ID, "code", problem.Code, "cause", cause)
	}
	return problem
}

// write commits even if the turn is being stopped, since what has happened must show.
func (t *turn) write(ctx context.Context, fn func(context.Context, *db.Tx) error) error {
	ctx = context.WithoutCancel(ctx)
	return t.config.DB.Write(ctx, func(tx *db.Tx) error {
		if err := t.holdTurn(ctx, tx); err != nil {
			return err
		}
		return fn(ctx, tx)
	})
}

func (t *turn) now() time.Time { return time.Now().In(t.config.Catalog.Now().Zone) }
