package chat

import (
	"context"
	"errors"
	"slices"

	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

// AddTools gives models more tools that Countersign answers itself. Call it before first use.
func (a *Assistant) AddTools(tools ...host.Tool) { a.hosted = append(a.hosted, tools...) }

// Scene implements [host.Conversations].
func (a *Assistant) Scene(ctx context.Context, caller identity.Caller, id string) (host.Scene, error) {
	t, now, err := a.between(ctx, caller, id)
	return t.scene(now), err
}

// between returns how a conversation stands, with a turn that never begins.
func (a *Assistant) between(ctx context.Context, caller identity.Caller, id string) (t *turn, now standing, err error) {
	t = &turn{Assistant: a, caller: caller}
	if t.conversation, err = a.Conversation(ctx, caller, id); err == nil {
		t.brief, err = a.store.brief(ctx, t.conversation)
	}
	if err == nil {
		now, _ = t.standing() // without its agent, a conversation has neither skills nor a model
	}
	return t, now, err
}

func (t *turn) scene(now standing) host.Scene {
	library := t.config.Library.Now()
	var current []*skill.Skill
	for _, s := range now.skills {
		if s := library.Skill(s.Code); s != nil {
			current = append(current, s)
		}
	}
	return host.Scene{Caller: t.caller, Conversation: t.conversation.ID, Turn: t.id, Agent: t.conversation.Agent,
		Project: t.conversation.Project, Skills: skill.Usable(current, t.config.Catalog.Now())}
}

func (t *turn) hostedTools(now standing) (tools []model.Tool) {
	scene := t.scene(now)
	for _, tool := range t.hosted {
		if tool.Offered == nil || tool.Offered(scene) {
			tools = append(tools, tool.Tool)
		}
	}
	return tools
}

func (t *turn) answerHosted(ctx context.Context, now standing, asked model.Call) (answered stepCall, own bool, err error) {
	at := slices.IndexFunc(t.hosted, func(tool host.Tool) bool { return tool.Name == asked.Name })
	if at < 0 {
		return stepCall{}, false, nil
	}
	answer, err := t.hosted[at].Run(ctx, t.scene(now), asked.Input())
	return stepCall{Answer: string(exact.Encode(answer))}, true, err
}

// Messages implements [host.Conversations].
func (a *Assistant) Messages(ctx context.Context, scene host.Scene) (messages []host.Message, err error) {
	past := newHistory()
	err = past.catchUp(ctx, a.store, scene.Conversation)
	for _, e := range past.entries {
		if e.Type == TypeMessage {
			messages = append(messages, host.Message{Seq: e.Seq, Text: e.Text})
		}
	}
	return messages, err
}

// Present implements [host.Conversations].
func (a *Assistant) Present(ctx context.Context, tx *db.Tx, scene host.Scene, instance host.Instance) error {
	if err := a.store.titleIfNone(ctx, tx, scene.Conversation, titleFrom(instance.Title)); err != nil {
		return err
	}
	return a.store.append(ctx, tx, scene.Conversation,
		&entry{Type: TypePresented, Turn: scene.Turn, Kind: instance.Kind, Instance: instance.ID, Title: instance.Title})
}

func (s *store) titleIfNone(ctx context.Context, tx *db.Tx, id, title string) error {
	var sealed []byte
	var given string
	if err := tx.QueryRowContext(ctx, `SELECT title FROM conversations WHERE id = $1`, id).Scan(&sealed); err != nil {
		return err
	}
	if err := s.keys.Open(titlePlace(id), sealed, &given); err != nil || given != "" {
		return err
	}
	return s.setTitle(ctx, tx, id, title)
}

// Deliver implements [host.Conversations]. The submission is an event, which
// belongs to no turn. Without a model, that event is the member's receipt.
func (a *Assistant) Deliver(ctx context.Context, caller identity.Caller, id string, freeze func(*audit.Tx) (host.Submission, error)) error {
	if err := caller.RequireInPerson(); err != nil {
		return a.refuse(caller, "conversation.submit", "", note{}, err)
	}
	if _, err := a.Conversation(ctx, caller, id); err != nil {
		return err
	}
	err := a.config.Log.Write(ctx, caller.Actor(), func(tx *audit.Tx) error {
		sent, err := freeze(tx)
		if err != nil {
			return err
		}
		tx.Record(audit.Entry{Action: "conversation.submit", Subject: string(sent.Instance.Kind), Reference: sent.ID, Detail: note{Conversation: id}})
		return a.store.append(ctx, tx.Tx, id, &entry{Notice: sent.Told, Type: TypeSubmission,
			Kind: sent.Instance.Kind, Instance: sent.Instance.ID, Title: sent.Instance.Title, Submission: sent.ID, Text: sent.Text})
	})
	if err == nil {
		a.wake(context.WithoutCancel(ctx), caller, id)
	}
	return err
}

// wake has the model answer the submissions that it has not heard of: now, or when
// the turn that is under way ends. If it cannot, they reach it with the next message.
func (a *Assistant) wake(ctx context.Context, caller identity.Caller, id string) {
	for !a.wakeLater(caller, id) {
		past := newHistory()
		idle, now, err := a.between(ctx, caller, id)
		if err == nil {
			err = past.catchUp(ctx, a.store, id)
		}
		if err == nil && now.model != nil && !idle.brief.Outside && past.unheard > 0 {
			_, err = a.begin(ctx, caller, id, "conversation.resume", (*turn).converse, func(t *turn) (*entry, error) {
				if t.history.unheard == 0 {
					return nil, ErrNothingToRetry.New("another turn has answered the submission")
				}
				return &entry{Type: TypeResume}, nil
			})
		}
		if err != nil && errors.Is(fault.Public(err), fault.Internal) {
			a.config.Logger.Error("answering a submission", "conversation", id, "cause", err)
		}
		if !errors.Is(err, ErrTurnUnderWay) {
			return
		}
		if c := idle.conversation; c.Turn != "" && c.node != a.config.DB.Node() {
			go func() { // it ends with that turn, or when the assistant closes
				if a.awaitTurn(ctx, c, func() {}) == nil {
					a.wake(ctx, caller, id)
				}
			}()
			return
		}
	}
}

// wakeLater leaves the waking to the turn that is under way, if there is one.
func (a *Assistant) wakeLater(caller identity.Caller, id string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	running := a.turns[id]
	if running != nil {
		running.submitter = &caller
	}
	return running != nil
}

func (t *transcriber) tellSubmission(e *entry) {
	t.passages = append(t.passages, passage{full: model.Message{Text: noticeMark + " " + e.Notice}, opens: true})
}
