package chat

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

const (
	maxTitleLength = 100
	// firstTitleLength is how much of the first message becomes the title.
	firstTitleLength = 40
	maxConversations = 10_000
)

// Conversation is what a list of conversations shows.
type Conversation struct {
	ID        string  `json:"id"`
	Agent     string  `json:"agent" doc:"Empty for the general agent."`
	Title     string  `json:"title" doc:"Empty until the first turn."`
	Project   string  `json:"project,omitempty" doc:"The label that it was created with, if any."`
	Client    string  `json:"client,omitempty" doc:"The name of the token that began it, if any."`
	CreatedAt db.Time `json:"createdAt"`
	UpdatedAt db.Time `json:"updatedAt"`
	LastSeq   int64   `json:"lastSeq" doc:"The number of its last event."`
	Turn      string  `json:"turn,omitempty" doc:"The turn that is under way, if any."`

	memberID, passID, brief string
	turns                   int
	node                    db.Node
}

// Cursor continues a list after this conversation.
func (c Conversation) Cursor() string { return fmt.Sprintf("%d.%s", c.UpdatedAt.UnixMilli(), c.ID) }

// Create begins a conversation with an agent, whose prompt, model and skills it keeps as they are now.
func (a *Assistant) Create(ctx context.Context, caller identity.Caller, agentCode string) (Conversation, error) {
	return a.CreateIn(ctx, caller, agentCode, "")
}

// CreateIn is [Assistant.Create] with a project's label, which forms can pass on as context.projectId.
func (a *Assistant) CreateIn(ctx context.Context, caller identity.Caller, agentCode, project string) (Conversation, error) {
	c := Conversation{ID: db.NewID("con"), Agent: agentCode, Project: project, memberID: caller.Member.ID}
	if !caller.InPerson() {
		c.passID, c.Client = caller.Pass.ID, caller.Pass.Name
	}
	told, err := a.briefOf(caller, agentCode)
	if err == nil {
		err = a.config.DB.Write(ctx, func(tx *db.Tx) error {
			if count, err := a.store.count(ctx, tx, c.memberID); err != nil {
				return err
			} else if count >= maxConversations {
				return ErrConversationLimit.New("you have %d conversations, which is the limit; delete some first", count)
			}
			c.CreatedAt, c.UpdatedAt = tx.Now, tx.Now
			return a.store.create(ctx, tx, c, told)
		})
	}
	if err != nil {
		return Conversation{}, a.refuse(caller, "conversation.create", "", note{Asked: fmt.Sprintf("%.100s", agentCode)}, err)
	}
	return c, nil
}

// reach selects the conversations that a caller may see. A token has only those
// that it began, because a member may have typed a redacted value into the others,
// and because what a token wrote there would pass for the member's words.
func reach(caller identity.Caller) (where db.Where) {
	where.And("member_id = ?", caller.Member.ID)
	if !caller.InPerson() && !caller.Member.Test { // a test member has neither a browser nor words of their own
		where.And("pass_id = ?", caller.Pass.ID)
	}
	return where
}

// Conversation returns one of the caller's conversations. It answers alike for
// one that does not exist and for someone else's.
func (a *Assistant) Conversation(ctx context.Context, caller identity.Caller, id string) (Conversation, error) {
	where := reach(caller)
	where.And("id = ?", id)
	found, err := a.store.conversations(ctx, where, 1)
	if err != nil || len(found) == 0 {
		return Conversation{}, cmp.Or(err, errNoConversation())
	}
	return found[0], nil
}

func errNoConversation() error { return fault.NotFound.New("you have no such conversation") }

// Conversations lists the caller's conversations, the most recently active first.
func (a *Assistant) Conversations(ctx context.Context, caller identity.Caller, cursor string, limit int) ([]Conversation, error) {
	where := reach(caller)
	if cursor != "" {
		milliseconds, id, _ := strings.Cut(cursor, ".")
		updated, err := strconv.ParseInt(milliseconds, 10, 64)
		if err != nil {
			return nil, fault.Invalid.New("the cursor is not one that this list gave")
		}
		where.And("(updated_at, id) < (?, ?)", updated, id)
	}
	return a.store.conversations(ctx, where, limit)
}

// Rename gives a conversation a title.
func (a *Assistant) Rename(ctx context.Context, caller identity.Caller, id, title string) (Conversation, error) {
	c, err := a.Conversation(ctx, caller, id)
	if err != nil {
		return c, err
	}
	if c.Title = oneLine(title); c.Title == "" || utf8.RuneCountInString(c.Title) > maxTitleLength {
		return c, fault.Invalid.New("a title has between 1 and %d characters", maxTitleLength)
	}
	return c, a.config.DB.Write(ctx, func(tx *db.Tx) error { return a.store.setTitle(ctx, tx, id, c.Title) })
}

// Delete stops a conversation's turn, and erases it. Its proposals and audit entries stay.
func (a *Assistant) Delete(ctx context.Context, caller identity.Caller, id string) error {
	if err := a.Stop(ctx, caller, id); err != nil {
		return err
	}
	return a.config.Log.Write(ctx, caller.Actor(), func(tx *audit.Tx) error {
		tx.Record(audit.Entry{Action: "conversation.delete", Detail: note{Conversation: id, Client: caller.Pass.Name}})
		return a.store.delete(ctx, tx.Tx, id)
	})
}

// Erase deletes a conversation, whoever's it is, with all that is in it.
func (a *Assistant) Erase(ctx context.Context, tx *db.Tx, id string) error {
	return a.store.delete(ctx, tx, id)
}

// Source returns what a citation stands for.
func (a *Assistant) Source(ctx context.Context, caller identity.Caller, id string, number int) (Source, error) {
	if _, err := a.Conversation(ctx, caller, id); err != nil {
		return Source{}, err
	}
	return a.store.source(ctx, id, number)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func titleFrom(text string) string {
	title := []rune(oneLine(text))
	if len(title) > firstTitleLength {
		return string(title[:firstTitleLength]) + "…"
	}
	return string(title)
}
