package host

import (
	"context"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/secret"
)

// Shelf keeps values that belong to conversations, sealed, in a table of id,
// conversation_id and content. Audited transactions run one at a time, so what
// one of them has read is still so when it puts it back.
type Shelf[T any] struct {
	Keys *secret.Keys
	// Table holds them, and Noun names one in errors.
	Table, Noun string
}

func (s Shelf[T]) place(id string) string { return s.Table + "/" + id }

// Get returns one of the caller's values. Given a conversation, it looks only there.
func (s Shelf[T]) Get(ctx context.Context, q db.Querier, scene Scene, id string) (*T, error) {
	var where db.Where
	where.And("kept.id = ? AND member_id = ?", id, scene.Caller.Member.ID)
	where.Equal("conversation_id", scene.Conversation)
	found, err := db.List(ctx, q, db.Sealed[*T](s.Keys, s.place),
		`SELECT kept.id, content FROM `+s.Table+` kept JOIN conversations ON conversations.id = conversation_id`+where.String(), where.Args...)
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, fault.NotFound.New("there is no such %s here", s.Noun)
	}
	return found[0], nil
}

// List returns a conversation's values, the oldest first.
func (s Shelf[T]) List(ctx context.Context, q db.Querier, conversation string) ([]*T, error) {
	return db.List(ctx, q, db.Sealed[*T](s.Keys, s.place), `SELECT id, content FROM `+s.Table+` WHERE conversation_id = $1 ORDER BY id`, conversation)
}

// Count returns how many values a conversation has.
func (s Shelf[T]) Count(ctx context.Context, q db.Querier, conversation string) (count int, err error) {
	err = q.QueryRowContext(ctx, `SELECT COUNT(*) FROM `+s.Table+` WHERE conversation_id = $1`, conversation).Scan(&count)
	return count, err
}

// Put adds or replaces a value.
func (s Shelf[T]) Put(ctx context.Context, tx *audit.Tx, conversation, id string, value *T) error {
	_, err := tx.Exec(ctx, `INSERT INTO `+s.Table+` (id, conversation_id, content) VALUES ($1, $2, $3)
		ON CONFLICT (id) DO UPDATE SET content = $3`, id, conversation, s.Keys.Seal(s.place(id), value))
	return err
}
