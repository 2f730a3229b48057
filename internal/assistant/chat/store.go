package chat

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/secret"
)

// store keeps conversations, with all that was said in them sealed.
type store struct {
	db   *db.DB
	keys *secret.Keys

	recent *recent
	texts  texts

	mu sync.Mutex
	// bells holds one for each conversation that is being watched.
	bells map[string]*bell
}

func newStore(database *db.DB, keys *secret.Keys) *store {
	return &store{db: database, keys: keys, recent: newRecent(), texts: texts{committing: make(chan struct{}, 1)}, bells: map[string]*bell{}}
}

func titlePlace(id string) string              { return "title/" + id }
func eventPlace(id string, seq int64) string   { return fmt.Sprintf("event/%s/%d", id, seq) }
func sourcePlace(id string, number int) string { return fmt.Sprintf("source/%s/%d", id, number) }

func (s *store) create(ctx context.Context, tx *db.Tx, c Conversation, b brief) error {
	text := string(exact.Encode(b))
	digest := s.keys.Digest("brief", text)
	if _, err := tx.Exec(ctx, `INSERT INTO briefs (digest, definition) VALUES ($1, $2) ON CONFLICT (digest) DO NOTHING`, digest, text); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `INSERT INTO conversations (id, member_id, pass_id, client, agent, brief, title, created_at, updated_at, project)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8, $9)`, c.ID, c.memberID, c.passID, c.Client, c.Agent, digest, s.keys.Seal(titlePlace(c.ID), ""), tx.Now, c.Project)
	return err
}

func (s *store) brief(ctx context.Context, c Conversation) (b brief, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT definition FROM briefs WHERE digest = $1`, c.brief).Scan(db.JSON(&b))
	return b, err
}

func (s *store) count(ctx context.Context, q db.Querier, memberID string) (count int, err error) {
	err = q.QueryRowContext(ctx, `SELECT COUNT(*) FROM conversations WHERE member_id = $1`, memberID).Scan(&count)
	return count, err
}

func (s *store) conversations(ctx context.Context, where db.Where, limit int) ([]Conversation, error) {
	return db.List(ctx, s.db, func(row db.Row) (c Conversation, err error) {
		var title []byte
		err = row.Scan(&c.ID, &c.memberID, &c.Client, &c.Agent, &c.brief, &title, &c.CreatedAt, &c.UpdatedAt, &c.LastSeq, &c.turns, &c.Turn, &c.node, &c.Project)
		if err == nil {
			err = s.keys.Open(titlePlace(c.ID), title, &c.Title)
		}
		return c, err
	}, fmt.Sprintf(`SELECT id, member_id, client, agent, brief, title, created_at, updated_at, last_seq, turns, turn, node, project
		FROM conversations%s ORDER BY updated_at DESC, id DESC LIMIT %d`, &where, limit), where.Args...)
}

func (s *store) setTitle(ctx context.Context, tx *db.Tx, id, title string) error {
	_, err := tx.Exec(ctx, `UPDATE conversations SET title = $1 WHERE id = $2`, s.keys.Seal(titlePlace(id), title), id)
	return err
}

func (s *store) delete(ctx context.Context, tx *db.Tx, id string) error {
	tx.OnCommit(func() { s.db.Signal(deletedSignal, id) })
	_, err := tx.Exec(ctx, `DELETE FROM conversations WHERE id = $1`, id)
	return err
}

// append numbers and stores entries. The update locks the conversation, so numbers commit in order.
func (s *store) append(ctx context.Context, tx *db.Tx, id string, entries ...*entry) error {
	var last int64
	err := tx.QueryRowContext(ctx, `UPDATE conversations SET last_seq = last_seq + $1 WHERE id = $2 RETURNING last_seq`, len(entries), id).Scan(&last)
	if errors.Is(err, sql.ErrNoRows) {
		return errNoConversation()
	} else if err != nil {
		return err
	}
	return tx.Insert(ctx, eventsTable, s.rowsOf(tx, id, last, entries...))
}

const eventsTable = `events (conversation_id, seq, type, content)`

// rowsOf numbers entries up to last and seals them. Streams are given them once the transaction commits.
func (s *store) rowsOf(tx *db.Tx, id string, last int64, entries ...*entry) [][]any {
	rows, events := make([][]any, len(entries)), make([]Event, len(entries))
	for i, e := range entries {
		e.Seq, e.At = last-int64(len(entries)-1-i), tx.Now
		rows[i], events[i] = []any{id, e.Seq, string(e.Type), s.keys.Seal(eventPlace(id, e.Seq), e)}, e.Event
	}
	if len(entries) > 0 {
		tx.OnCommit(func() {
			s.ring(id, events)
			s.db.SignalOthers(appendedSignal, id)
		})
	}
	return rows
}

func (s *store) beginTurn(ctx context.Context, tx *db.Tx, c Conversation, opening *entry) error {
	// The count of turns shows whether another node has had one since the conversation was read.
	begun, err := tx.Exec(ctx, `UPDATE conversations SET turn = $1, node = $2, turns = turns + 1, updated_at = $3 WHERE id = $4 AND turn = '' AND turns = $5`,
		opening.Turn, s.db.Node(), tx.Now, c.ID, c.turns)
	if begun == 0 {
		return cmp.Or(err, errTurnUnderWay())
	}
	var count int
	if err := tx.QueryRowContext(ctx, `SELECT COUNT(*) FROM conversations WHERE turn <> '' AND member_id = $1`, c.memberID).Scan(&count); err != nil {
		return err
	} else if count > maxTurnsPerMember {
		return ErrTooManyTurns.New("the assistant is answering you in %d conversations already; wait for one", count-1)
	}
	return s.append(ctx, tx, c.ID, opening)
}

func (s *store) endTurn(ctx context.Context, tx *db.Tx, id, turn string, ending []*entry) error {
	if ended, err := tx.Exec(ctx, `UPDATE conversations SET turn = '' WHERE id = $1 AND turn = $2`, id, turn); ended == 0 {
		return cmp.Or(err, errTurnTaken)
	}
	return s.append(ctx, tx, id, ending...)
}

// entries returns up to limit entries after a number, but none of the type except.
func (s *store) entries(ctx context.Context, id string, after int64, except Type, limit int) ([]*entry, error) {
	return db.List(ctx, s.db, func(row db.Row) (*entry, error) {
		e := &entry{}
		var sealed []byte
		if err := row.Scan(&e.Seq, &sealed); err != nil {
			return nil, err
		}
		e.storedBytes = len(sealed)
		return e, s.keys.Open(eventPlace(id, e.Seq), sealed, e)
	}, `SELECT seq, content FROM events WHERE conversation_id = $1 AND seq > $2 AND type <> $3 ORDER BY seq LIMIT $4`, id, after, except, limit)
}

// addAnswer stores a call's answer and, for a result, its source.
func (s *store) addAnswer(ctx context.Context, tx *db.Tx, c *call, e *entry, result json.RawMessage) error {
	if e.Type != TypeResult {
		return s.append(ctx, tx, c.request.Conversation, e)
	}
	return s.addSource(ctx, tx, c.request.Conversation, e,
		Source{Capability: c.Capability, Title: c.Title, Connection: c.Connection, Arguments: c.Arguments, Result: result})
}

// addSource stores a source with its event. Appending nothing locks the conversation
// before the number is taken, since a flow may be reading beside a turn.
func (s *store) addSource(ctx context.Context, tx *db.Tx, id string, e *entry, source Source) error {
	if err := s.append(ctx, tx, id); err != nil {
		return err
	}
	if err := tx.QueryRowContext(ctx, `SELECT COUNT(*) + 1 FROM sources WHERE conversation_id = $1`, id).Scan(&e.Source); err != nil {
		return err
	}
	if err := s.append(ctx, tx, id, e); err != nil {
		return err
	}
	source.Number, source.At = e.Source, tx.Now
	_, err := tx.Exec(ctx, `INSERT INTO sources (conversation_id, number, content) VALUES ($1, $2, $3)`,
		id, source.Number, s.keys.Seal(sourcePlace(id, source.Number), source))
	return err
}

func (s *store) source(ctx context.Context, id string, number int) (source Source, err error) {
	var sealed []byte
	err = s.db.QueryRowContext(ctx, `SELECT content FROM sources WHERE conversation_id = $1 AND number = $2`, id, number).Scan(&sealed)
	if errors.Is(err, sql.ErrNoRows) {
		return source, fault.NotFound.New("the conversation has no source %d", number)
	} else if err == nil {
		err = s.keys.Open(sourcePlace(id, number), sealed, &source)
	}
	return source, err
}

func (s *store) spent(ctx context.Context, memberID, day string) (tokens int, err error) {
	var where db.Where
	where.Equal("member_id", memberID)
	where.Equal("day", day)
	err = s.db.QueryRowContext(ctx, `SELECT CAST(COALESCE(SUM(tokens), 0) AS BIGINT) FROM spending`+where.String(), where.Args...).Scan(&tokens)
	return tokens, err
}

func (s *store) spend(ctx context.Context, tx *db.Tx, memberID, day string, tokens int) error {
	_, err := tx.Exec(ctx, `INSERT INTO spending (member_id, day, tokens) VALUES ($1, $2, $3)
		ON CONFLICT (member_id, day) DO UPDATE SET tokens = spending.tokens + $3`, memberID, day, tokens)
	return err
}
