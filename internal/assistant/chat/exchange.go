package chat

import (
	"context"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

// Exchange is a message and what the assistant said in answer to it.
type Exchange struct {
	Agent, Question, Answer string
	// Called lists the capabilities that it read or proposed.
	Called []string
}

// Exchange returns that of a turn which has ended. A retry answers the message before it.
func (a *Assistant) Exchange(ctx context.Context, caller identity.Caller, id, turn string) (Exchange, error) {
	c, err := a.Conversation(ctx, caller, id)
	if err != nil {
		return Exchange{}, err
	}
	past := newHistory()
	if err := past.catchUp(ctx, a.store, id); err != nil {
		return Exchange{}, err
	}
	var exchange Exchange
	var replies []string
	for _, e := range past.entries {
		switch {
		case e.Type == TypeMessage || e.Direct:
			exchange, replies = Exchange{Agent: c.Agent, Question: e.Text}, nil
		case e.Type == TypeStep && e.Turn == turn && e.Step.Message.Text != "":
			replies = append(replies, e.Step.Message.Text)
		case e.Type == TypeResult || e.Type == TypeProposal:
			if call := past.calls[e.Call]; call != nil && !slices.Contains(exchange.Called, call.Capability) {
				exchange.Called = append(exchange.Called, call.Capability)
			}
		case e.Type == TypeEnd && e.Turn == turn && replies != nil:
			exchange.Answer = strings.Join(replies, "\n\n")
			return exchange, nil
		}
	}
	return Exchange{}, fault.NotFound.New("the conversation has no finished answer in such a turn")
}
