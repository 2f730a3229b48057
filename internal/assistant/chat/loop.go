package chat

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

// maxShrinks is how often a request is halved for a model whose window is smaller than was set.
const maxShrinks = 2

// converse asks the model, and makes the calls that it asks for, until it asks for none.
func (t *turn) converse(ctx context.Context) error {
	for {
		if limit := t.config.Catalog.Now().Settings.Limits.StepsPerTurn; t.account.Steps >= limit {
			return ErrStepLimit.New("the assistant has taken its %d steps (stepsPerTurn) without finishing", limit).With("limit", strconv.Itoa(limit))
		}
		if finished, err := t.step(ctx); finished || err != nil {
			return err
		}
	}
}

// mayAsk checks, before every step, that the member may still use the agent and has tokens left.
func (t *turn) mayAsk(ctx context.Context) (standing, error) {
	now, err := t.standing()
	if err != nil {
		return now, err
	} else if now.model == nil {
		return now, ErrNoModel.New("no model is set up, so the assistant cannot read messages; capabilities can still be run directly")
	}
	limits, day := t.config.Catalog.Now().Settings.Limits, t.now().Format(time.DateOnly)
	return now, cmp.Or(
		t.withinBudget(ctx, now.member.ID, day, limits.TokensPerDay, ErrTokenLimit, "you have used today's %d model tokens (tokensPerDay)"),
		t.withinBudget(ctx, "", day, limits.OrganisationTokensPerDay, ErrOrganisationTokenLimit, "the organisation has used today's %d model tokens (organisationTokensPerDay)"))
}

// withinBudget checks what a member has spent on a day, or with an empty id what all have.
func (t *turn) withinBudget(ctx context.Context, memberID, day string, limit int, refusal *fault.Code, message string) error {
	if limit == 0 {
		return nil
	}
	spent, err := t.store.spent(ctx, memberID, day)
	if err == nil && spent >= limit {
		return refusal.New(message+"; capabilities can still be run directly", limit).With("limit", strconv.Itoa(limit))
	}
	return err
}

func (t *turn) step(ctx context.Context) (finished bool, err error) {
	now, err := t.mayAsk(ctx)
	if err = cmp.Or(err, t.history.catchUp(ctx, t.store, t.conversation.ID)); err != nil {
		return false, err
	}
	t.account.Steps++
	reply, failure := t.ask(ctx, now)
	t.account.Model, t.account.Tokens = reply.Model, t.account.Tokens+reply.Tokens
	t.account.Requests = append(t.account.Requests, reply.Requests...)

	stored := &step{Message: reply.Message, Seen: t.history.seq, Partial: failure != nil}
	if stored.Partial {
		stored.Message.Reasoning = model.Reasoning{} // its signature may be missing
	}
	entries := []*entry{{Type: TypeStep, Turn: t.id, Model: reply.Model, Step: stored}}
	pageTokens := t.pageTokens(len(reply.Calls))
	var calls []*call
	for position, asked := range reply.Calls {
		if answered, own := t.answerOwn(ctx, now, asked, pageTokens); own {
			stored.Calls, entries = append(stored.Calls, answered), append(entries, answered.shown...)
			continue
		}
		c := t.modelsCall(asked, position)
		calls, entries, stored.Calls = append(calls, c), append(entries, &c.entry), append(stored.Calls, stepCall{ID: c.Call})
	}
	err = t.write(ctx, func(ctx context.Context, tx *db.Tx) error {
		err := t.store.spend(ctx, tx, now.member.ID, t.now().Format(time.DateOnly), reply.Tokens)
		if err != nil || stored.Partial && reply.Text == "" {
			return err
		}
		return t.store.append(ctx, tx, t.conversation.ID, entries...)
	})
	if err = cmp.Or(failure, err); err != nil {
		return false, err
	}
	return reply.Calls == nil, t.runCalls(ctx, pageTokens, calls...)
}

// ask gets one reply, and stores its text as it comes.
func (t *turn) ask(ctx context.Context, now standing) (reply model.Reply, err error) {
	text := t.newChunker(ctx)
	for {
		reply, err = t.config.Models.Ask(ctx, now.model, func(m *model.Model) (model.Request, error) {
			t.room = m.Room() >> t.shrinks
			return t.request(ctx, now)
		}, text.add)
		if reply.FirstFault != nil {
			t.config.Logger.WarnContext(ctx, "asking the fallback model", "model", now.model.Code, "fault", reply.FirstFault, "cause", errors.Unwrap(reply.FirstFault))
		}
		if err == nil || !errors.Is(errors.Join(err, reply.FirstFault), model.ErrContext) || reply.Text != "" || t.shrinks == maxShrinks {
			return reply, cmp.Or(text.close(), err)
		}
		t.shrinks++
	}
}
