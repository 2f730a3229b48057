// Package feedback keeps the answers that members have marked inaccurate.
//
// Administrators cannot read members' conversations. Marking an answer is the
// member's own choice to show them one question and its answer, as a copy.
package feedback

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/secret"
)

const maxNoteLength = 2000

// Mark is one answer that a member found inaccurate.
type Mark struct {
	ID           string   `json:"id"`
	At           db.Time  `json:"at"`
	MemberID     string   `json:"memberId"`
	MemberName   string   `json:"memberName"`
	Agent        string   `json:"agent" doc:"Empty for the general agent."`
	Turn         string   `json:"turn"`
	Question     string   `json:"question"`
	Answer       string   `json:"answer"`
	Note         string   `json:"note"`
	Capabilities []string `json:"capabilities,omitempty" doc:"Those that were read or proposed for the answer."`
}

// Box holds the marks, sealed.
type Box struct {
	DB        *db.DB
	Log       *audit.Log
	Keys      *secret.Keys
	Members   *identity.Directory
	Catalog   *catalog.Catalog
	Assistant *chat.Assistant
}

func place(id string) string { return "feedback/" + id }

// Put marks the answer of one of the caller's turns, in place of any mark that it has.
func (b *Box) Put(ctx context.Context, caller identity.Caller, conversation, turn, note string) (Mark, error) {
	if note = strings.TrimSpace(note); utf8.RuneCountInString(note) > maxNoteLength {
		return Mark{}, fault.Invalid.New("a note has at most %d characters", maxNoteLength)
	}
	said, err := b.Assistant.Exchange(ctx, caller, conversation, turn)
	if err = cmp.Or(caller.RequireInPerson(), err); err != nil {
		return Mark{}, err
	}
	mark := Mark{ID: db.NewID("fbk"), MemberID: caller.Member.ID, MemberName: caller.Member.Name, Agent: said.Agent, Turn: turn,
		Question: said.Question, Answer: said.Answer, Note: note, Capabilities: said.Called}
	err = b.Log.Write(ctx, caller.Actor(), func(tx *audit.Tx) error {
		mark.At = tx.Now
		tx.Record(audit.Entry{Action: "feedback.mark", Subject: mark.Agent, Detail: map[string]string{"conversation": conversation, "turn": turn}})
		_, err := tx.Exec(ctx, `INSERT INTO feedback (id, member_id, conversation, turn, agent, content) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (turn) DO UPDATE SET id = $1, content = $6`, mark.ID, mark.MemberID, conversation, turn, mark.Agent, b.Keys.Seal(place(mark.ID), mark))
		return err
	})
	return mark, err
}

// Withdraw erases the caller's mark on a turn.
func (b *Box) Withdraw(ctx context.Context, caller identity.Caller, conversation, turn string) error {
	return b.erase(ctx, caller, "feedback.withdraw", turn, `turn = $1 AND conversation = $2 AND member_id = $3`, turn, conversation, caller.Member.ID)
}

// Remove erases a mark that an administrator has dealt with.
func (b *Box) Remove(ctx context.Context, caller identity.Caller, id string) error {
	return b.erase(ctx, caller, "feedback.remove", id, `id = $1`, id)
}

func (b *Box) erase(ctx context.Context, caller identity.Caller, action, subject, condition string, args ...any) error {
	return b.Log.Write(ctx, caller.Actor(), func(tx *audit.Tx) error {
		tx.Record(audit.Entry{Action: action, Subject: subject})
		if erased, err := tx.Exec(ctx, `DELETE FROM feedback WHERE `+condition, args...); erased == 0 {
			return cmp.Or(err, errNoMark())
		}
		return nil
	})
}

func errNoMark() error { return fault.NotFound.New("there is no such marked answer") }

// Filter selects marks. Fields left empty select all.
type Filter struct {
	ID, MemberID, Conversation, Agent string
	// Before continues a list after the last id of its previous page.
	Before string
	// Limit is 0 for no limit.
	Limit int
}

// List returns marks, newest first.
func (b *Box) List(ctx context.Context, f Filter) ([]Mark, error) {
	var where db.Where
	where.Equal("id", f.ID)
	where.Equal("member_id", f.MemberID)
	where.Equal("conversation", f.Conversation)
	where.Equal("agent", f.Agent)
	if f.Before != "" {
		where.And("id < ?", f.Before)
	}
	query := `SELECT id, content FROM feedback` + where.String() + ` ORDER BY id DESC`
	if f.Limit > 0 {
		query += fmt.Sprintf(" LIMIT %d", f.Limit)
	}
	marks, err := db.List(ctx, b.DB, db.Sealed[Mark](b.Keys, place), query, where.Args...)
	for i, mark := range marks {
		marks[i].MemberName = b.Members.Name(mark.MemberID)
	}
	return marks, err
}

// Get returns one mark.
func (b *Box) Get(ctx context.Context, id string) (Mark, error) {
	marks, err := b.List(ctx, Filter{ID: id, Limit: 1})
	if len(marks) == 0 {
		return Mark{}, cmp.Or(err, errNoMark())
	}
	return marks[0], err
}
