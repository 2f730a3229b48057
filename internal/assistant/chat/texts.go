package chat

import (
	"context"
	"slices"
	"sync"

	"github.com/countersign/countersign/internal/db"
)

// texts lets the text events of all conversations share their commits.
type texts struct {
	mu      sync.Mutex
	waiting []*queuedText
	// committing is held by the caller that commits for all who wait.
	committing chan struct{}
}

type queuedText struct {
	conversation string
	entry        *entry
	// done says whether it was stored.
	done chan textResult
}

type textResult struct {
	stored bool
	err    error
}

// addText returns once a piece of the turn's reply is durable.
func (t *turn) addText(ctx context.Context, text string) error {
	e := &entry{Type: TypeText, Turn: t.id, Text: text}
	if result := t.store.shareCommit(context.WithoutCancel(ctx), t.conversation.ID, e); result.stored || result.err != nil {
		return result.err
	}
	return t.write(ctx, func(ctx context.Context, tx *db.Tx) error { return t.store.append(ctx, tx, t.conversation.ID, e) })
}

func (s *store) shareCommit(ctx context.Context, id string, e *entry) textResult {
	own := &queuedText{id, e, make(chan textResult, 1)}
	s.texts.mu.Lock()
	s.texts.waiting = append(s.texts.waiting, own)
	s.texts.mu.Unlock()
	select {
	case result := <-own.done:
		return result
	case s.texts.committing <- struct{}{}:
	}
	defer func() { <-s.texts.committing }()
	s.texts.mu.Lock()
	waiting := s.texts.waiting
	s.texts.waiting = nil
	s.texts.mu.Unlock()
	for batch := range slices.Chunk(waiting, db.MaxInValues) {
		err := s.db.Write(ctx, func(tx *db.Tx) error { return s.appendTexts(ctx, tx, batch) })
		for _, text := range batch {
			text.done <- textResult{text.entry.Seq > 0, err}
		}
	}
	return <-own.done
}

// appendTexts is [store.append] for one entry in each of many conversations. It leaves out one whose turn
// has been ended, and one that another transaction holds: waiting for it while holding others could deadlock.
func (s *store) appendTexts(ctx context.Context, tx *db.Tx, batch []*queuedText) error {
	ids, turns, byTurn := make([]string, len(batch)), make([]string, len(batch)), make(map[string]*queuedText, len(batch))
	for i, text := range batch {
		ids[i], turns[i], byTurn[text.entry.Turn] = text.conversation, text.entry.Turn, text
	}
	var where db.Where
	db.In(&where, "id", ids...)
	db.In(&where, "turn", turns...)
	chosen := where.String()
	if s.db.Shared() {
		chosen = ` WHERE id IN (SELECT id FROM conversations` + chosen + ` FOR NO KEY UPDATE SKIP LOCKED)`
	}
	rows, err := db.List(ctx, tx, func(row db.Row) ([]any, error) {
		var turn string
		var seq int64
		if err := row.Scan(&turn, &seq); err != nil {
			return nil, err
		}
		return s.rowsOf(tx, byTurn[turn].conversation, seq, byTurn[turn].entry)[0], nil
	}, `UPDATE conversations SET last_seq = last_seq + 1`+chosen+` RETURNING turn, last_seq`, where.Args...)
	if err != nil {
		return err
	}
	return tx.Insert(ctx, eventsTable, rows)
}
