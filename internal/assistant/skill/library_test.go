package skill_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/gate/policy"
	"github.com/countersign/countersign/internal/system/outbound"
)

type shelf struct {
	*gatetest.Fixture
	t       *testing.T
	models  *model.Store
	library *skill.Library
}

func newShelf(t *testing.T) *shelf {
	t.Parallel()
	s := &shelf{Fixture: gatetest.New(t), t: t}
	s.open()
	return s
}

func (s *shelf) open() {
	var err error
	if s.models, err = model.Open(s.t.Context(), s.DB, s.Keys, outbound.Network{}); err == nil {
		s.library, err = skill.Open(s.t.Context(), s.DB, s.Catalog, s.models)
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

// put stores the model "local", the skill "customers" and an agent in one transaction.
func (s *shelf) put(agent skill.Agent) error {
	ctx := s.t.Context()
	return s.Log.Configure(ctx, audit.Bundle, func(tx *audit.Tx) error {
		return cmp.Or(s.models.Edit(ctx, tx, func(e *model.Editor) error {
			_, err := e.Put("local", model.Spec{BaseURL: "http://127.0.0.1:1/v1", Model: "any"}, nil)
			return err
		}), s.library.Edit(ctx, tx, func(e *skill.Editor) error {
			return cmp.Or(e.PutAgent(agent), e.PutSkill(skill.Skill{Name: "customers", Capabilities: []string{"crm_list_customers"}}))
		}))
	})
}

func TestOneGateACapabilityTakesItsAgentsRoles(t *testing.T) {
	s := newShelf(t)
	s.PublishCRM()
	seller, other := s.Member("seller", "1042", "sales"), s.Member("other", "2077")
	call := func() (sellers, others error) {
		_, sellers = s.Gate.Call(t.Context(), seller, gate.Request{Capability: "crm_list_customers"})
		_, others = s.Gate.Call(t.Context(), other, gate.Request{Capability: "crm_list_customers"})
		return sellers, others
	}
	if err := s.put(skill.Agent{Code: "sales", Skills: []string{"customers"}, Roles: []string{"sales"}}); err != nil {
		t.Fatal(err)
	}
	for restarts := range 2 {
		if sellers, others := call(); sellers != nil || !errors.Is(others, policy.ErrRole) || len(s.CRM.Requests()) != restarts+1 {
			t.Errorf("got %v and %v, with %d requests", sellers, others, len(s.CRM.Requests()))
		}
		s.Restart()
		s.open()
	}
	if agents := s.library.Now().AgentsOf(other.Member); len(agents) != 1 || !agents[0].General() || agents[0].Skills != nil {
		t.Errorf("a member without the role has %+v", agents[0])
	}
	if err := s.put(skill.Agent{Code: "open", Skills: []string{"customers"}}); err != nil {
		t.Fatal(err)
	}
	if sellers, others := call(); sellers != nil || others != nil {
		t.Errorf("with an open agent too: %v and %v", sellers, others)
	}
}

func TestAnEditIsAllOrNothingAndOnRecordOnce(t *testing.T) {
	s := newShelf(t)
	label := skill.Label{ZH: "我的客户"}
	for words, agent := range map[string]skill.Agent{
		`skill "costumers", which does not exist; the skills are: customers`: {Code: "a", Skills: []string{"costumers"}},
		`model "remote"`: {Code: "a", Model: "remote"},
		"code":           {Code: "a/b"},
		"either a text":  {Code: "a", Starters: []skill.Starter{{Label: label}}},
		"label":          {Code: "a", Starters: []skill.Starter{{Text: "x"}}},
		"an object":      {Code: "a", Starters: []skill.Starter{{Label: label, Capability: "x", Arguments: json.RawMessage("[]")}}},
	} {
		if err := s.put(agent); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	if len(s.models.Models())+len(s.library.Now().Skills()) > 0 || s.Stored("models", "skills", "agents") != "" {
		t.Error("a refused edit left something")
	}
	for range 2 {
		if err := s.put(skill.Agent{Code: "a", Model: "local", Starters: []skill.Starter{{Label: label, Text: "x"}}}); err != nil {
			t.Fatal(err)
		}
	}
	var actions []string
	for _, entry := range s.Entries(audit.Filter{}) {
		actions = append(actions, entry.Action)
	}
	if !slices.Equal(actions, []string{"connection.save", "model.save", "skill.save", "agent.save"}) {
		t.Errorf("the log has %v", actions)
	}
	err := s.Log.Configure(t.Context(), audit.Bundle, func(tx *audit.Tx) error {
		return s.models.Edit(t.Context(), tx, func(e *model.Editor) error { return e.Remove("local") })
	})
	if !errors.Is(err, fault.Conflict) || s.models.Model("local") == nil {
		t.Errorf("removing a model that an agent uses gives %v", err)
	}
}
