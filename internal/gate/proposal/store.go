package proposal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/secret"
)

// ErrMoved means that someone else moved an item first.
var ErrMoved = errors.New("the item is no longer in that state")

// Store keeps proposals. Items are encrypted, because they hold clear values.
type Store struct {
	DB   *db.DB
	Keys *secret.Keys
}

type sealedItem struct {
	Item    Item
	Private Private
}

// Add stores a new item in a proposal like p, and returns the item with its ids.
// Drafted items of one turn share a draft.
func (s Store) Add(ctx context.Context, tx *db.Tx, p Proposal, turn string, item Item) (Item, error) {
	if p.Kind == Draft && turn != "" {
		err := tx.QueryRowContext(ctx, `SELECT id FROM proposals WHERE turn <> '' AND turn = $1 AND kind = $2 AND member_id = $3`,
			turn, Draft, p.MemberID).Scan(&p.ID)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return item, err
		}
	}
	if p.ID == "" {
		p.ID = db.NewID("prp")
		_, err := tx.Exec(ctx, `INSERT INTO proposals (id, member_id, kind, door, client, conversation, turn, run, created_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`, p.ID, p.MemberID, p.Kind, p.Door, p.Client, p.Conversation, turn, p.Run, tx.Now)
		if err != nil {
			return item, err
		}
	}
	item.ID, item.Revision, item.State, item.UpdatedAt = db.NewID("itm"), 1, Pending, tx.Now
	item.Private.ProposalID, item.Private.MemberID, item.Private.Conversation, item.Private.Run = p.ID, p.MemberID, p.Conversation, p.Run
	_, err := tx.Exec(ctx, `INSERT INTO items (id, proposal_id, member_id, capability, fingerprint, revision, state, updated_at, due_at, content, record_key)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`, item.ID, p.ID, p.MemberID, item.Capability, item.Private.Fingerprint,
		item.Revision, item.State, tx.Now, item.Private.Due, s.seal(item), item.Private.RecordKey)
	return item, err
}

// Move replaces an item with its next state. It fails with [ErrMoved] unless the
// stored item is still as from has it, which is what lets only one of many
// simultaneous confirmations through.
func (s Store) Move(ctx context.Context, tx *db.Tx, from Item, to *Item) error {
	if !from.State.Leads(to.State) {
		return fmt.Errorf("an item cannot move from %s to %s", from.State, to.State)
	}
	to.UpdatedAt = tx.Now
	moved, err := tx.Exec(ctx, `UPDATE items SET state = $1, revision = $2, fingerprint = $3, updated_at = $4, due_at = $5, content = $6, record_key = $10
		WHERE id = $7 AND state = $8 AND revision = $9`, to.State, to.Revision, to.Private.Fingerprint, tx.Now, to.Private.Due,
		s.seal(*to), from.ID, from.State, from.Revision, to.Private.RecordKey)
	if err == nil && moved == 0 {
		return ErrMoved
	}
	return err
}

func (s Store) seal(item Item) []byte {
	return s.Keys.Seal("item/"+item.ID, sealedItem{item, item.Private})
}

// Get returns a proposal with its items.
func (s Store) Get(ctx context.Context, id string) (*Proposal, error) {
	proposals, err := s.proposals(ctx, ` WHERE id = $1`, id)
	if err != nil {
		return nil, err
	}
	if len(proposals) == 0 {
		return nil, fault.NotFound.New("you have no such proposal")
	}
	return proposals[0], nil
}

// Filter selects proposals. Fields left empty select all.
type Filter struct {
	MemberID string
	// States selects proposals that have an item in one of them.
	States []State
	// Before continues a list after the last id of its previous page.
	Before string
	Limit  int
}

// List returns proposals, newest first.
func (s Store) List(ctx context.Context, f Filter) ([]*Proposal, error) {
	var where db.Where
	if len(f.States) == 0 {
		where.Equal("member_id", f.MemberID)
	} else {
		condition, args := "state IN (''", []any{}
		for _, state := range f.States {
			condition, args = condition+", ?", append(args, state)
		}
		if condition += ")"; f.MemberID != "" {
			condition, args = condition+" AND member_id = ?", append(args, f.MemberID)
		}
		where.And("id IN (SELECT proposal_id FROM items WHERE "+condition+")", args...)
	}
	if f.Before != "" {
		where.And("id < ?", f.Before)
	}
	return s.proposals(ctx, where.String()+` ORDER BY id DESC LIMIT `+strconv.Itoa(f.Limit), where.Args...)
}

func (s Store) proposals(ctx context.Context, clause string, args ...any) ([]*Proposal, error) {
	proposals, err := db.List(ctx, s.DB, func(row db.Row) (*Proposal, error) {
		p := &Proposal{}
		return p, row.Scan(&p.ID, &p.MemberID, &p.Kind, &p.Door, &p.Client, &p.Conversation, &p.Run, &p.CreatedAt)
	}, `SELECT id, member_id, kind, door, client, conversation, run, created_at FROM proposals`+clause, args...)
	for _, p := range proposals {
		if p.Items, err = s.items(ctx, s.DB, `proposal_id = $1 ORDER BY id`, p.ID); err != nil {
			break
		}
	}
	return proposals, err
}

// Item returns an item as it is now.
func (s Store) Item(ctx context.Context, id string) (Item, error) {
	return s.scanItem(s.DB.QueryRowContext(ctx, selectItems+`id = $1`, id))
}

// Hold returns an item as it is now, which nobody else can then change until the transaction ends.
func (s Store) Hold(ctx context.Context, tx *db.Tx, id string) (Item, error) {
	if _, err := tx.Exec(ctx, `UPDATE items SET revision = revision WHERE id = $1`, id); err != nil {
		return Item{}, err
	}
	return s.scanItem(tx.QueryRowContext(ctx, selectItems+`id = $1`, id))
}

// Due returns up to limit items that need attention by now, the longest waiting first.
func (s Store) Due(ctx context.Context, now time.Time, limit int) ([]Item, error) {
	return s.items(ctx, s.DB, `due_at <> 0 AND due_at <= $1 ORDER BY due_at LIMIT $2`, db.At(now), limit)
}

// Executing returns the items whose writes are under way.
func (s Store) Executing(ctx context.Context) ([]Item, error) {
	return s.items(ctx, s.DB, `state = $1`, Executing)
}

// OpenOf returns a member's pending and stale items.
func (s Store) OpenOf(ctx context.Context, tx *db.Tx, memberID string) ([]Item, error) {
	return s.items(ctx, tx, `state IN ($1, $2) AND member_id = $3`, Pending, Stale, memberID)
}

// PendingFor returns the pending items of a capability.
func (s Store) PendingFor(ctx context.Context, tx *db.Tx, capability string) ([]Item, error) {
	return s.items(ctx, tx, `state = $1 AND capability = $2`, Pending, capability)
}

// DraftedFor returns the items that wait in a conversation's drafts to run a capability on a record.
func (s Store) DraftedFor(ctx context.Context, memberID, conversation, capability, recordKey string) ([]Item, error) {
	return s.items(ctx, s.DB, `record_key = $1 AND state IN ($2, $3) AND capability = $4 AND EXISTS (
		SELECT 1 FROM proposals WHERE proposals.id = items.proposal_id AND kind = $5 AND proposals.member_id = $6 AND conversation = $7)
		ORDER BY id`, recordKey, Pending, Stale, capability, Draft, memberID, conversation)
}

// NextPending returns the first pending item of a proposal after the item with an id, if there is one.
func (s Store) NextPending(ctx context.Context, tx *db.Tx, proposalID, after string) ([]Item, error) {
	return s.items(ctx, tx, `proposal_id = $1 AND id > $2 AND state = $3 ORDER BY id LIMIT 1`, proposalID, after, Pending)
}

// Count returns how many of a member's items are in a state.
func (s Store) Count(ctx context.Context, q db.Querier, memberID string, state State) (count int, err error) {
	err = q.QueryRowContext(ctx, `SELECT COUNT(*) FROM items WHERE state = $1 AND member_id = $2`, state, memberID).Scan(&count)
	return count, err
}

// Attempts counts the writes that have been sent to one record.
type Attempts struct{ Executing, Ended int }

// Attempts returns those of the record with a key.
func (s Store) Attempts(ctx context.Context, q db.Querier, recordKey string) (a Attempts, err error) {
	err = q.QueryRowContext(ctx, `SELECT COUNT(*) FILTER (WHERE state = $2), COUNT(*) FILTER (WHERE state <> $2) FROM items
		WHERE record_key = $1 AND state IN ($2, $3, $4, $5)`, recordKey, Executing, Applied, Failed, Unknown).Scan(&a.Executing, &a.Ended)
	return a, err
}

// CountInState counts every member's items.
func CountInState(ctx context.Context, q db.Querier, state State) (count int, err error) {
	err = q.QueryRowContext(ctx, `SELECT count(*) FROM items WHERE state = $1`, state).Scan(&count)
	return count, err
}

// Ruled returns the items that a rule has sent, newest first, after the last id of a previous page.
func (s Store) Ruled(ctx context.Context, ruleID, before string, limit int) ([]Item, error) {
	return s.items(ctx, s.DB, `id IN (SELECT item_id FROM rule_uses WHERE rule_id = $1) AND ($2 = '' OR id < $2) ORDER BY id DESC LIMIT $3`,
		ruleID, before, limit)
}

// Repeats reports whether an item matches one that is executing or unknown, as a transaction sees it.
func (s Store) Repeats(ctx context.Context, tx *db.Tx, id string) (bool, error) {
	item, err := s.scanItem(tx.QueryRowContext(ctx, selectItems+`id = $1`, id))
	return item.Duplicate, err
}

const selectItems = `SELECT id, content, state IN ('pending', 'stale') AND EXISTS (
	SELECT 1 FROM items twin WHERE twin.fingerprint = items.fingerprint AND twin.state IN ('executing', 'unknown'))
	FROM items WHERE `

func (s Store) items(ctx context.Context, q db.Querier, condition string, args ...any) ([]Item, error) {
	return db.List(ctx, q, s.scanItem, selectItems+condition, args...)
}

func (s Store) scanItem(row db.Row) (Item, error) {
	var id string
	var content []byte
	var duplicate bool
	if err := row.Scan(&id, &content, &duplicate); err != nil {
		return Item{}, err
	}
	var sealed sealedItem
	err := s.Keys.Open("item/"+id, content, &sealed)
	sealed.Item.Private, sealed.Item.Duplicate = sealed.Private, duplicate
	return sealed.Item, err
}
