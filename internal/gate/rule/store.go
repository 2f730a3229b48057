package rule

import (
	"context"
	"time"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/secret"
)

// Store keeps rules. They are encrypted, because conditions hold clear values.
type Store struct {
	Keys *secret.Keys
}

// Add stores a member's new rule, and gives it its id and times.
func (s Store) Add(ctx context.Context, tx *db.Tx, memberID string, r *Rule) error {
	r.ID, r.State, r.SignedAt, r.ExpiresAt = db.NewID("rul"), Active, tx.Now, tx.Now.Later(time.Duration(r.Days)*24*time.Hour)
	_, err := tx.Exec(ctx, `INSERT INTO rules (id, member_id, capability, expires_at, revoked_at, content) VALUES ($1, $2, $3, $4, 0, $5)`,
		r.ID, memberID, r.Capability, r.ExpiresAt, s.Keys.Seal("rule/"+r.ID, r))
	return err
}

// Filter selects among one member's rules. Fields left empty select all.
type Filter struct {
	MemberID, ID, Capability string
	// InForce leaves out those that have expired or been revoked.
	InForce bool
	// Before continues a list after the last id of its previous page.
	Before string
	Limit  int
}

// MaxInForce is how many rules one member can have at a time.
const MaxInForce = 100

// List returns rules, newest first. Now, in the organisation's zone, says what has expired and when today began.
func (s Store) List(ctx context.Context, q db.Querier, f Filter, now time.Time) ([]*Rule, error) {
	var where db.Where
	today := where.Bind(db.At(time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())))
	where.And("member_id = ?", f.MemberID)
	where.Equal("id", f.ID)
	where.Equal("capability", f.Capability)
	if f.InForce {
		where.And("revoked_at = 0 AND expires_at > ?", db.At(now))
	}
	if f.Before != "" {
		where.And("id < ?", f.Before)
	}
	if f.Limit == 0 {
		f.Limit = MaxInForce
	}
	limit := where.Bind(f.Limit)
	return db.List(ctx, q, func(row db.Row) (*Rule, error) { return s.scan(row, now) }, `SELECT id, revoked_at, content,
		(SELECT COUNT(*) FROM rule_uses WHERE rule_id = rules.id AND used_at >= `+today+`),
		(SELECT COUNT(*) FROM rule_uses WHERE rule_id = rules.id)
		FROM rules`+where.String()+` ORDER BY id DESC LIMIT `+limit, where.Args...)
}

func (s Store) scan(row db.Row, now time.Time) (*Rule, error) {
	var stored, r Rule
	var content []byte
	if err := row.Scan(&stored.ID, &stored.RevokedAt, &content, &stored.UsedToday, &stored.Used); err != nil {
		return nil, err
	}
	err := s.Keys.Open("rule/"+stored.ID, content, &r)
	if r.RevokedAt, r.UsedToday, r.Used = stored.RevokedAt, stored.UsedToday, stored.Used; !r.RevokedAt.IsZero() {
		r.State = Revoked
	} else if !r.ExpiresAt.After(now) {
		r.State = Expired
	}
	return &r, err
}

// Revoke ends a rule.
func (s Store) Revoke(ctx context.Context, tx *db.Tx, id string) error {
	_, err := tx.Exec(ctx, `UPDATE rules SET revoked_at = $1 WHERE id = $2`, tx.Now, id)
	return err
}

// Use counts an item against a rule's daily cap.
func (s Store) Use(ctx context.Context, tx *db.Tx, id, itemID string) error {
	_, err := tx.Exec(ctx, `INSERT INTO rule_uses (item_id, rule_id, used_at) VALUES ($1, $2, $3)`, itemID, id, tx.Now)
	return err
}
