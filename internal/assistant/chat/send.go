package chat

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/app"
	"github.com/countersign/countersign/internal/assistant/knowledge/extract"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

// Send adds a message, with any files, and has the model answer it. It returns the message's event at once.
func (a *Assistant) Send(ctx context.Context, caller identity.Caller, id, text string, files ...extract.File) (Event, error) {
	return a.SendBeside(ctx, caller, id, text, nil, files...)
}

// SendBeside is [Assistant.Send] for a message that may have been written beside an app.
func (a *Assistant) SendBeside(ctx context.Context, caller identity.Caller, id, text string, sight *app.Sight, files ...extract.File) (Event, error) {
	return a.begin(ctx, caller, id, "conversation.message", (*turn).converse, func(t *turn) (*entry, error) {
		if limit := a.config.Catalog.Now().Settings.Limits.MessageCharacters; utf8.RuneCountInString(text) > limit {
			return nil, ErrMessageLength.New("a message has at most %d characters (messageCharacters)", limit).With("limit", strconv.Itoa(limit))
		} else if strings.TrimSpace(text) == "" {
			return nil, fault.Invalid.New("the message is empty")
		}
		now, err := t.mayAsk(ctx)
		if err == nil {
			err = t.see(now, sight)
		}
		if err != nil {
			return nil, err
		}
		return &entry{Type: TypeMessage, Text: text, Sight: sight}, t.attach(ctx, files)
	})
}

// Retry has the model go on from where its last turn stopped, failed or was
// interrupted. What that turn had already read or proposed is not done again.
func (a *Assistant) Retry(ctx context.Context, caller identity.Caller, id string) (Event, error) {
	return a.begin(ctx, caller, id, "conversation.retry", (*turn).converse, func(t *turn) (*entry, error) {
		if !t.history.canRetry {
			return nil, ErrNothingToRetry.New("the last turn left nothing unfinished")
		}
		_, err := t.mayAsk(ctx)
		return &entry{Type: TypeRetry}, err
	})
}

// Call runs a capability from the composer, as a turn without a model. It is the
// member's own choice, so the agent's skills do not limit it. It returns the
// call's result, proposal or refusal.
func (a *Assistant) Call(ctx context.Context, caller identity.Caller, id, capability string, arguments json.RawMessage) (Event, error) {
	return a.direct(ctx, caller, id, func(t *turn) *call { return t.newCall(capability, arguments) })
}

// direct makes one call as a turn of its own, and returns its answer once the turn has ended.
func (a *Assistant) direct(ctx context.Context, caller identity.Caller, id string, build func(*turn) *call) (Event, error) {
	var call *call
	var running *turn
	_, err := a.begin(ctx, caller, id, "conversation.call", func(t *turn, ctx context.Context) error {
		return t.runCalls(ctx, t.pageTokens(1), call)
	}, func(t *turn) (*entry, error) {
		call, running = build(t), t
		call.Direct = true
		return &call.entry, nil
	})
	if err != nil {
		return Event{}, err
	}
	if <-running.done; call.answer.Seq == 0 {
		return Event{}, errAbandoned()
	}
	return call.answer, nil
}

// Stop ends the conversation's turn, if it has one, and waits until it has ended.
func (a *Assistant) Stop(ctx context.Context, caller identity.Caller, id string) error {
	c, err := a.Conversation(ctx, caller, id)
	if err != nil {
		return err
	}
	t := a.turnOf(id)
	if t == nil {
		return a.awaitTurn(ctx, c, func() { a.config.DB.Signal(stopSignal, id) })
	}
	t.cancel(errStopped)
	select {
	case <-t.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
