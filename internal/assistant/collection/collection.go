// Package collection shows rows that the assistant gives, as a skill's UI template
// lays them out. The member can pick rows, edit them in an editor, and send an
// action to the conversation. That authorises nothing: it reaches no business system.
package collection

import (
	"context"
	"slices"

	"github.com/countersign/countersign/internal/assistant/collection/layout"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/secret"
)

const (
	maxTemplateBytes = 128 << 10
	maxDataBytes     = 192 << 10
	maxRows          = 500
	maxInstances     = 100
	maxSubmissions   = 64
	maxPromptLength  = 12_000
)

// The statuses of an instance.
const (
	active     = "active"
	superseded = "superseded"
)

// Service keeps the collections and editors of all conversations.
type Service struct {
	db            *db.DB
	log           *audit.Log
	conversations host.Conversations
	instances     host.Shelf[instance]
	submissions   host.Shelf[submission]
}

// New returns the service.
func New(database *db.DB, log *audit.Log, keys *secret.Keys, conversations host.Conversations) *Service {
	return &Service{database, log, conversations,
		host.Shelf[instance]{Keys: keys, Table: "collections", Noun: "collection or editor"},
		host.Shelf[submission]{Keys: keys, Table: "collection_submissions", Noun: "submission"}}
}

// receipt is an instance as the model is told of it.
type receipt struct {
	ID             string           `json:"id"`
	Kind           host.Kind        `json:"kind"`
	RunID          string           `json:"runId"`
	ConversationID string           `json:"conversationId"`
	ProjectID      string           `json:"projectId"`
	TurnKey        string           `json:"turnKey"`
	Key            string           `json:"key"`
	Digest         string           `json:"digest"`
	SourceRevision string           `json:"sourceRevision"`
	Template       *layout.Template `json:"template"`
	LocalizationID string           `json:"localizationId"`
	Data           Data             `json:"data"`
	Status         string           `json:"status"`
	Submissions    []Sent           `json:"submissions"`
	// Revision counts the changes to Data and Status.
	Revision int `json:"revision"`
}

// instance keeps the template that it was presented with, whatever becomes of the skill's.
type instance struct {
	receipt
	Skill      string         `json:"skill"`
	Strings    source.Strings `json:"strings"`
	ReplacedBy string         `json:"replacedBy"`
}

// Sent is an action that has been sent.
type Sent struct {
	ID         string   `json:"id"`
	Action     string   `json:"action"`
	RowKeys    []string `json:"rowKeys"`
	DataDigest string   `json:"dataDigest"`
}

// View is an instance as its member sees it.
type View struct {
	ID       string           `json:"id"`
	Revision int              `json:"revision"`
	Template *layout.Template `json:"template"`
	Data     Data             `json:"data"`
	Closed   string           `json:"closed,omitempty" enum:"superseded,unavailable" doc:"Why it is read-only, if it is."`
	Sent     []Sent           `json:"sent" doc:"The actions that were sent with the data as it now is. None is sent again."`
}

// closed says why the instance is read-only, if it is.
func (in *instance) closed(scene host.Scene) string {
	switch {
	case in.Status == superseded:
		return superseded
	case !scene.HasSkill(in.Skill):
		return "unavailable"
	}
	return ""
}

// changeable refuses an instance that is not as whoever asks last saw it.
func (in *instance) changeable(scene host.Scene, revision int) error {
	switch in.closed(scene) {
	case superseded:
		return fault.Conflict.New("this has been replaced by %s", in.ReplacedBy)
	case "":
		if in.Revision != revision {
			return fault.Conflict.New("this has changed, and is now at revision %d", in.Revision)
		}
		return nil
	}
	return fault.NotFound.New("the skill of this template is no longer available")
}

func (in *instance) view(scene host.Scene, locale string) View {
	digest := source.Digest(in.Data)
	return View{in.ID, in.Revision, source.Localise(in.Template, in.Strings, locale), in.Data, in.closed(scene),
		slices.DeleteFunc(slices.Clone(in.Submissions), func(sent Sent) bool { return sent.DataDigest != digest })}
}

func (s *Service) open(ctx context.Context, caller identity.Caller, id string) (in *instance, scene host.Scene, err error) {
	if in, err = s.instances.Get(ctx, s.db, host.Scene{Caller: caller}, id); err == nil {
		scene, err = s.conversations.Scene(ctx, caller, in.ConversationID)
	}
	return in, scene, err
}

// Get returns one of the caller's instances.
func (s *Service) Get(ctx context.Context, caller identity.Caller, id, locale string) (View, error) {
	in, scene, err := s.open(ctx, caller, id)
	if err != nil {
		return View{}, err
	}
	return in.view(scene, locale), nil
}

// present stores and shows a new instance of the template with a key.
func (s *Service) present(ctx context.Context, tx *audit.Tx, scene host.Scene, key string, data Data) (*instance, error) {
	offered := templatesOf(scene)
	at := slices.IndexFunc(offered, func(t listed) bool { return t.Key == key })
	if at < 0 {
		return nil, fault.NotFound.New("there is no template with this key; ui_list gives the keys")
	}
	template, owner := offered[at].Template, offered[at].skill
	if err := data.accept(template); err != nil {
		return nil, err
	}
	if count, err := s.instances.Count(ctx, tx, scene.Conversation); err != nil {
		return nil, err
	} else if count >= maxInstances {
		return nil, fault.TooLarge.New("a conversation holds at most %d collections and editors", maxInstances)
	}
	strings := owner.Templates().Strings.UsedBy(template)
	in := &instance{Skill: owner.Code, Strings: strings, ID: db.NewID("ui"), Kind: host.UI, RunID: scene.Conversation,
		ConversationID: scene.Conversation, ProjectID: scene.Project, TurnKey: scene.Turn, Key: key, Digest: source.Digest(template),
		SourceRevision: source.Digest(owner), Template: template, LocalizationID: source.Digest(strings), Data: data, Status: active, Submissions: []Sent{}}
	if err := s.put(ctx, tx, in); err != nil {
		return nil, err
	}
	return in, s.conversations.Present(ctx, tx.Tx, scene, host.Instance{Kind: host.UI, ID: in.ID, Title: strings.Text(template.Title, "")})
}

func (s *Service) put(ctx context.Context, tx *audit.Tx, in *instance) error {
	if len(in.Data.Rows) > maxRows || len(exact.Encode(in.Data)) > maxDataBytes {
		return fault.TooLarge.New("a collection or editor holds at most %d rows and %d KiB", maxRows, maxDataBytes>>10)
	}
	return s.instances.Put(ctx, tx, in.ConversationID, in.ID, in)
}
