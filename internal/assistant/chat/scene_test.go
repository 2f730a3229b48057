package chat_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/finder"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/outbound"
)

type reply = modeltest.Reply

var say, use = modeltest.Say, modeltest.Use

// scene is the CRM published, a scripted model, and a conversation of a member who owns customers 1 and 2.
type scene struct {
	*gatetest.Fixture
	t         testing.TB
	script    *modeltest.Server
	models    *model.Store
	library   *skill.Library
	assistant *chat.Assistant
	caller    identity.Caller
	id        string
}

func newScene(t *testing.T) *scene {
	t.Parallel()
	return setScene(t)
}

func setScene(t testing.TB) *scene {
	s := &scene{Fixture: gatetest.New(t), t: t, script: modeltest.New(t)}
	s.PublishCRM()
	s.caller = s.Member("owner", "1042")
	s.open()
	s.window(0)
	s.begin("")
	return s
}

func (s *scene) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) open() {
	ctx := s.t.Context()
	var err error
	s.models, err = model.Open(ctx, s.DB, s.Keys, outbound.Network{})
	s.check(err)
	s.models.Backoff = nil
	s.library, err = skill.Open(ctx, s.DB, s.Catalog, s.models)
	s.check(err)
	assistant, err := chat.Open(ctx, chat.Config{DB: s.DB, Log: s.Log, Keys: s.Keys, Members: s.Members, Catalog: s.Catalog,
		Gate: s.Gate, Models: s.models, Library: s.library, Finder: finder.New(s.DB, s.Catalog, s.models), Logger: s.Logger})
	s.check(err)
	s.assistant = assistant
	s.t.Cleanup(func() { assistant.Close(ctx) })
}

func (s *scene) restart() {
	s.assistant.Close(s.t.Context())
	s.Restart()
	s.open()
}

func (s *scene) editModels(fn func(*model.Editor) error) {
	s.Configure(func(tx *audit.Tx) error { return s.models.Edit(s.t.Context(), tx, fn) })
}

func (s *scene) window(tokens int) {
	spec := s.script.Spec(model.OpenAI)
	spec.ContextWindow = tokens
	s.editModels(func(e *model.Editor) error {
		_, err := e.Put("main", spec, nil)
		return err
	})
}

// agent stores the agent "sales", with these skills.
func (s *scene) agent(agent skill.Agent, skills ...skill.Skill) {
	agent.Code = "sales"
	s.Configure(func(tx *audit.Tx) error {
		return s.library.Edit(s.t.Context(), tx, func(e *skill.Editor) (err error) {
			for _, k := range skills {
				agent.Skills, err = append(agent.Skills, k.Name), cmp.Or(err, e.PutSkill(k))
			}
			return cmp.Or(err, e.PutAgent(agent))
		})
	})
}

func (s *scene) begin(agent string) {
	s.t.Helper()
	c, err := s.assistant.Create(s.t.Context(), s.caller, agent)
	s.check(err)
	s.id = c.ID
}

type events []chat.Event

func (es events) of(eventType chat.Type) events {
	return slices.DeleteFunc(slices.Clone(es), func(e chat.Event) bool { return e.Type != eventType })
}

func (es events) last() chat.Event { return es[len(es)-1] }

func (es events) text() (text string) {
	for _, e := range es.of(chat.TypeText) {
		text += e.Text
	}
	return text
}

func (es events) String() string { return string(exact.Encode([]chat.Event(es))) }

var errSeen = errors.New("seen")

// until returns the events after a number up to the first of a type, and checks each against its description.
func (s *scene) until(after int64, eventType chat.Type) (seen events) {
	s.t.Helper()
	err := s.assistant.Follow(s.t.Context(), s.caller, s.id, after, func(batch []chat.Event) error {
		for _, e := range batch {
			if s.conforms(e); e.Seq != after+int64(len(seen))+1 {
				s.t.Errorf("event %d comes after %v", e.Seq, seen)
			}
			if seen = append(seen, e); e.Type == eventType {
				return errSeen
			}
		}
		return nil
	})
	if !errors.Is(err, errSeen) {
		s.t.Fatalf("the stream ended with %v after %v", err, seen)
	}
	return seen
}

func (s *scene) conforms(e chat.Event) {
	var fields map[string]json.RawMessage
	s.check(json.Unmarshal(exact.Encode(e), &fields))
	shape := chat.Shapes[slices.IndexFunc(chat.Shapes, func(shape chat.Shape) bool { return shape.Type == e.Type })]
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return slices.Contains(shape.Optional, name) })
	if !slices.Equal(slices.Sorted(maps.Keys(fields)), slices.Sorted(slices.Values(append([]string{"seq", "at", "type"}, shape.Always...)))) {
		s.t.Errorf("%s is not as described", exact.Encode(e))
	}
}

// send begins a turn, and returns the number of the event before it.
func (s *scene) send(text string, script ...reply) int64 {
	s.t.Helper()
	s.script.Script(script...)
	// The turn goes on although its request is over.
	request, leave := context.WithCancel(s.t.Context())
	defer leave()
	opening, err := s.assistant.Send(request, s.caller, s.id, text)
	s.check(err)
	return opening.Seq - 1
}

func (s *scene) ask(text string, script ...reply) events {
	s.t.Helper()
	return s.until(s.send(text, script...), chat.TypeEnd)
}

func (s *scene) retry(script ...reply) events {
	s.t.Helper()
	s.script.Script(script...)
	opening, err := s.assistant.Retry(s.t.Context(), s.caller, s.id)
	s.check(err)
	return s.until(opening.Seq-1, chat.TypeEnd)
}

func (s *scene) call(capability, arguments string) chat.Event {
	s.t.Helper()
	answer, err := s.assistant.Call(s.t.Context(), s.caller, s.id, capability, json.RawMessage(arguments))
	s.check(err)
	return answer
}

func (s *scene) apply(caller identity.Caller, card chat.Event) error {
	_, err := s.Gate.Apply(s.t.Context(), caller, card.Proposal, []gate.Decision{{ID: card.Item, Revision: 1}})
	return err
}

// refused checks that a problem has a code, and that the audit log has it too.
func (s *scene) refused(problem error, code *fault.Code) {
	s.t.Helper()
	if shown, _ := errors.AsType[*fault.Error](problem); shown == nil || !errors.Is(shown, code) {
		s.t.Errorf("got %#v, want %v", problem, code)
	}
	if len(s.Entries(audit.Filter{Outcome: code.Error()})) == 0 {
		s.t.Errorf("%v is not on record", code)
	}
}

func (s *scene) received(requests, writes int) {
	s.t.Helper()
	if len(s.CRM.Requests()) != requests || len(s.CRM.Writes()) != writes {
		s.t.Errorf("the CRM received %v; want %d requests, of which %d are writes", s.CRM.Requests(), requests, writes)
	}
}

func has(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in %.3000s", want, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, word := range unwanted {
		if strings.Contains(text, word) {
			t.Errorf("%q is in %.3000s", word, text)
		}
	}
}

// together is one reply with the calls of several.
func together(replies ...reply) (all reply) {
	for _, r := range replies {
		all.Calls = append(all.Calls, r.Calls...)
	}
	return all
}
