// Package chattest builds a real assistant on the gate of [gatetest], for the packages above it.
package chattest

import (
	"errors"
	"slices"
	"testing"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/outbound"
)

// Fixture is an assistant with the CRM published, and no model until [Fixture.AddModel].
type Fixture struct {
	*gatetest.Fixture
	Script    *modeltest.Server
	Models    *model.Store
	Library   *skill.Library
	Assistant *chat.Assistant

	t testing.TB
}

// New returns a fixture that lasts until the test ends.
func New(t testing.TB) *Fixture {
	t.Helper()
	f := &Fixture{Fixture: gatetest.New(t), Script: modeltest.New(t), t: t}
	f.PublishCRM()
	var err error
	f.Models, err = model.Open(t.Context(), f.DB, f.Keys, outbound.Network{})
	f.Check(err)
	f.Models.Backoff = nil
	f.Library, err = skill.Open(t.Context(), f.DB, f.Catalog, f.Models)
	f.Check(err)
	f.Assistant, err = chat.Open(t.Context(), chat.Config{DB: f.DB, Log: f.Log, Keys: f.Keys, Members: f.Members, Catalog: f.Catalog,
		Gate: f.Gate, Models: f.Models, Library: f.Library, Logger: f.Logger})
	f.Check(err)
	t.Cleanup(func() { f.Assistant.Close(t.Context()) })
	return f
}

// Check ends the test on an error.
func (f *Fixture) Check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// AddModel makes the script the model "main".
func (f *Fixture) AddModel(price model.Price) {
	spec := f.Script.Spec(model.OpenAI)
	spec.Price = price
	f.Configure(func(tx *audit.Tx) error {
		return f.Models.Edit(f.t.Context(), tx, func(e *model.Editor) error {
			_, err := e.Put("main", spec, nil)
			return err
		})
	})
}

// Begin begins a conversation with the general agent.
func (f *Fixture) Begin(caller identity.Caller) string {
	f.t.Helper()
	conversation, err := f.Assistant.Create(f.t.Context(), caller, "")
	f.Check(err)
	return conversation.ID
}

// Ask sends a message that the script answers, and returns the turn once it has ended.
func (f *Fixture) Ask(caller identity.Caller, conversation, text string, script ...modeltest.Reply) string {
	f.t.Helper()
	f.Script.Script(script...)
	opening, err := f.Assistant.Send(f.t.Context(), caller, conversation, text)
	f.Check(err)
	ended := errors.New("ended")
	err = f.Assistant.Follow(f.t.Context(), caller, conversation, opening.Seq, func(events []chat.Event) error {
		if slices.ContainsFunc(events, func(e chat.Event) bool { return e.Type == chat.TypeEnd }) {
			return ended
		}
		return nil
	})
	if !errors.Is(err, ended) {
		f.t.Fatalf("the turn did not end: %v", err)
	}
	return opening.Turn
}
