// Package form runs business forms: it keeps their drafts, validates their steps,
// and freezes what the member submits.
//
// A model can present a form and read what was sent to it. Every other command is
// the member's, in person. A form's operations go through the gate like any other
// call, and its writes are the gate's items: nothing here reaches a business system.
package form

import (
	"context"
	"net/http"
	"slices"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/form/template"
	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/secret"
)

const (
	maxPerConversation = 100
	// maxDraftBytes limits one step's draft, and a prefill.
	maxDraftBytes = 384 << 10
)

// The refusals of a form.
var (
	ErrChanged     = fault.Define("form_changed", http.StatusConflict)
	ErrUnavailable = fault.Define("form_unavailable", http.StatusForbidden)
	ErrNoResult    = fault.Define("form_no_result", http.StatusConflict)
)

// Config is what the engine is made of.
type Config struct {
	DB            *db.DB
	Log           *audit.Log
	Keys          *secret.Keys
	Catalog       *catalog.Catalog
	Gate          *gate.Gate
	Library       *skill.Library
	Conversations host.Conversations
}

// Engine holds the instances of forms.
type Engine struct {
	config Config
	store  store
}

// New returns an engine, which from now on follows the gate's items for its forms.
func New(c Config) *Engine {
	e := &Engine{c, store{c.DB, c.Keys}}
	c.Gate.Forms = e
	return e
}

// listed is a form of a skill.
type listed struct {
	key      string
	skill    *skill.Skill
	template *template.Template
}

// list returns the forms that can be used now, and what is wrong with the others.
func list(skills []*skill.Skill, snapshot *catalog.Snapshot) (forms []listed, problems fault.Problems) {
	for _, s := range skill.Usable(skills, snapshot) {
		problems = append(problems, s.Templates().Problems...)
		for _, t := range s.Templates().Forms {
			before := len(problems)
			for _, use := range t.Uses {
				if capability := snapshot.Capability(template.Code(use.Operation)); capability == nil || capability.Status != catalog.Published {
					problems.Errorf(t.File, use.Line, "%s is not published", use.Operation)
				} else if why := use.Fault(capability.Review.Risk == adapter.Read); why != "" {
					problems.Errorf(t.File, use.Line, "%s", why)
				}
			}
			if len(problems) == before {
				forms = append(forms, listed{s.Key(t.ID), s, t})
			}
		}
	}
	return forms, problems
}

// Problems says why forms of a skill whose capabilities are published cannot be used.
func Problems(s *skill.Skill, snapshot *catalog.Snapshot) fault.Problems {
	_, problems := list([]*skill.Skill{s}, snapshot)
	return problems
}

// Offer is a form as a member picks it.
type Offer struct {
	Key         string `json:"key"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
}

// Offers lists the forms of an agent that a member can use.
func (e *Engine) Offers(member *identity.Member, agentCode, locale string) []Offer {
	library, offers := e.config.Library.Now(), []Offer{}
	agent := library.AgentFor(member, agentCode)
	if agent == nil {
		return offers
	}
	forms, _ := list(library.SkillsOf(agent), e.config.Catalog.Now())
	for _, f := range forms {
		texts := f.skill.Templates().Strings
		offers = append(offers, Offer{f.key, texts.Text(f.template.Title, locale), texts.Text(f.template.Description, locale)})
	}
	return offers
}

// Open presents a form that the member has picked themselves.
func (e *Engine) Open(ctx context.Context, caller identity.Caller, conversation, key, locale string) (View, error) {
	if err := caller.RequireInPerson(); err != nil {
		return View{}, err
	}
	scene, err := e.config.Conversations.Scene(ctx, caller, conversation)
	if err != nil {
		return View{}, err
	}
	opened, err := e.present(ctx, scene, key, locale, nil)
	if err != nil {
		return View{}, err
	}
	return e.view(opened, locale), nil
}

// present makes an instance on the template as it is now. Within one turn, a key has one instance.
func (e *Engine) present(ctx context.Context, scene host.Scene, key, locale string, prefill Answers) (*instance, error) {
	forms, _ := list(scene.Skills, e.config.Catalog.Now())
	at := slices.IndexFunc(forms, func(f listed) bool { return f.key == key })
	if at < 0 {
		return nil, fault.NotFound.New("there is no form %.200q here; forms_list gives the keys", key)
	}
	f := forms[at]
	in := &instance{ID: db.NewID("frm"), MemberID: scene.Caller.Member.ID, Conversation: scene.Conversation, Turn: scene.Turn, Agent: scene.Agent, Project: scene.Project,
		Key: key, Skill: f.skill.Code, SourceRevision: source.Digest(f.skill),
		Template: f.template, Digest: source.Digest(f.template), Strings: f.skill.Templates().Strings.UsedBy(f.template),
		Status: Editing, Drafts: Answers{}, Values: Answers{}, Initial: Answers{}, Touched: map[string]bool{}, Stale: map[string]bool{},
		Ran: map[string]ran{}, Refused: field.Issues{}}
	err := e.config.DB.Write(ctx, func(tx *db.Tx) error {
		others, err := e.store.heads(ctx, tx, scene.Conversation)
		if err != nil {
			return err
		}
		if same := slices.IndexFunc(others, func(h head) bool { return h.Key == key && h.turn == scene.Turn }); same >= 0 && scene.Turn != "" {
			in, err = e.store.get(ctx, tx, others[same].ID)
			return err
		} else if len(others) >= maxPerConversation {
			return fault.TooLarge.New("a conversation has at most %d forms; begin a new one", maxPerConversation)
		}
		if err := in.prefill(prefill); err != nil {
			return err
		}
		if err := e.store.add(ctx, tx, in); err != nil {
			return err
		}
		return e.config.Conversations.Present(ctx, tx, scene, in.shown(locale))
	})
	return in, err
}

// own answers alike for a form that does not exist and for someone else's.
func (e *Engine) own(ctx context.Context, caller identity.Caller, id string) (*instance, error) {
	if err := caller.RequireInPerson(); err != nil {
		return nil, e.config.Log.Refuse(caller.Actor(), audit.Entry{Action: "form.use", Detail: map[string]string{"client": caller.Pass.Name}}, err)
	}
	in, err := e.store.get(ctx, e.config.DB, id)
	if err == nil && in.MemberID != caller.Member.ID {
		return nil, errNoForm()
	}
	return in, err
}

// enabled refuses a form whose skill has been disabled or removed. An update to the skill does not matter.
func (e *Engine) enabled(in *instance) error {
	if s := e.config.Library.Now().Skill(in.Skill); s == nil || s.Disabled {
		return errUnavailable()
	}
	return nil
}

// usable also asks whether the member may still use the skill in the form's conversation.
func (e *Engine) usable(ctx context.Context, caller identity.Caller, in *instance) error {
	scene, err := e.config.Conversations.Scene(ctx, caller, in.Conversation)
	if err == nil && !scene.HasSkill(in.Skill) {
		return errUnavailable()
	}
	return err
}

func errUnavailable() error {
	return ErrUnavailable.New("the form's skill is disabled or cannot be used now, so it cannot be submitted")
}
