package chat

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/countersign/countersign/internal/db"
)

// A turn runs on the node that its message reached, and the conversation's row names that node.
// Other nodes follow it through the database, woken by these signals, which carry the conversation's id.
const (
	appendedSignal = "appended"
	deletedSignal  = "deleted"
	stopSignal     = "stop"

	// lookAgain covers a signal that was lost.
	lookAgain = time.Second
)

// errTurnTaken means that the turn was ended by a node which took this one for dead.
var errTurnTaken = errors.New("the turn is no longer the conversation's")

func (a *Assistant) hearSignals() {
	a.config.DB.OnSignal(appendedSignal, func(id string) { a.store.ring(id, nil) })
	a.config.DB.OnSignal(deletedSignal, func(id string) {
		a.store.recent.forget(id)
		a.store.ringDeleted(id)
	})
	a.config.DB.OnSignal(stopSignal, func(id string) {
		if t := a.turnOf(id); t != nil {
			t.cancel(errStopped)
		}
	})
}

func (a *Assistant) turnOf(conversation string) *turn {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.turns[conversation]
}

// Recover ends the turns that nobody is running: those of nodes that are gone, and
// those whose end could not be stored. The member can then continue them.
func (a *Assistant) Recover(ctx context.Context) error {
	var underWay db.Where
	underWay.And("turn <> ''")
	conversations, err := a.store.conversations(ctx, underWay, maxConversations)
	if err != nil || len(conversations) == 0 {
		return err
	}
	gone, err := a.config.DB.Gone(ctx)
	for _, c := range conversations {
		if a.turnOf(c.ID) == nil && (c.node == a.config.DB.Node() || gone(c.node)) {
			if failure := a.interrupt(ctx, c); !errors.Is(failure, errTurnTaken) {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

// takeOver ends the conversation's last turn, unless another node is running it.
func (t *turn) takeOver(ctx context.Context) error {
	gone, err := t.config.DB.Gone(ctx)
	if node := t.conversation.node; err != nil || node != t.config.DB.Node() && !gone(node) {
		return cmp.Or(err, errTurnUnderWay())
	}
	return t.interrupt(ctx, t.conversation)
}

// interrupt ends a turn that is no longer being run, unless the conversation has moved since it was read.
func (a *Assistant) interrupt(ctx context.Context, c Conversation) error {
	past := newHistory()
	if err := past.catchUp(ctx, a.store, c.ID); err != nil {
		return err
	}
	return a.config.DB.Write(ctx, func(tx *db.Tx) error {
		if still, err := tx.Exec(ctx, `UPDATE conversations SET turn = turn WHERE id = $1 AND last_seq = $2`, c.ID, c.LastSeq); still == 0 {
			return cmp.Or(err, errTurnTaken)
		}
		return a.store.endTurn(ctx, tx, c.ID, c.Turn, past.ending(Interrupted, nil))
	})
}

// holdTurn keeps a node that was taken for dead from adding to a turn that has been ended.
func (t *turn) holdTurn(ctx context.Context, tx *db.Tx) error {
	if !t.config.DB.Shared() {
		return nil
	}
	if held, err := tx.Exec(ctx, `UPDATE conversations SET turn = turn WHERE id = $1 AND turn = $2`, t.conversation.ID, t.id); held == 0 {
		return cmp.Or(err, errTurnTaken)
	}
	return nil
}

// awaitTurn returns once a conversation's turn has ended, on whichever node, and calls meanwhile until then.
func (a *Assistant) awaitTurn(ctx context.Context, c Conversation, meanwhile func()) error {
	bell, leave := a.store.listen(c.ID)
	defer leave()
	for {
		rung := a.store.next(bell).rung
		var underWay bool
		err := a.config.DB.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM conversations WHERE id = $1 AND turn <> '' AND turn = $2)`, c.ID, c.Turn).Scan(&underWay)
		if err != nil || !underWay {
			return err
		}
		meanwhile()
		select {
		case <-rung:
		case <-time.After(lookAgain):
		case <-a.closing:
			return errShuttingDown()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func errTurnUnderWay() error {
	return ErrTurnUnderWay.New("the assistant is still answering; wait for it, or stop it")
}

func errShuttingDown() error {
	return ErrShuttingDown.New("Countersign is shutting down; try again in a moment")
}
