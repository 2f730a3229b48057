package chat

import (
	"cmp"
	"slices"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/identity"
)

// AgentOffer is an agent as a member sees it.
type AgentOffer struct {
	Code        string          `json:"code" doc:"Empty for the built-in general agent, which has no name either."`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	HasModel    bool            `json:"hasModel" doc:"Without a model, capabilities can be run but no message can be sent."`
	Flows       []FlowOffer     `json:"flows" doc:"Those of its flows that this member can run now."`
	Starters    []skill.Starter `json:"starters" doc:"Those that can work for this member now."`
}

// Agents lists the agents that a member may use.
func (a *Assistant) Agents(member *identity.Member) []AgentOffer {
	var offers []AgentOffer
	for _, agent := range a.config.Library.Now().AgentsOf(member) {
		offers = append(offers, a.offer(member, agent))
	}
	return offers
}

// General is the general agent, whose conversations go on after the member has been given others.
func (a *Assistant) General(member *identity.Member) AgentOffer {
	return a.offer(member, a.config.Library.Now().AgentFor(member, ""))
}

func (a *Assistant) offer(member *identity.Member, agent *skill.Agent) AgentOffer {
	snapshot := a.config.Catalog.Now()
	offer := AgentOffer{Code: agent.Code, Name: agent.Name, Description: agent.Description, HasModel: a.modelOf(agent.Model) != nil}
	offer.Flows = a.flowsOf(member, a.config.Library.Now().SkillsOf(agent))
	offer.Starters = slices.DeleteFunc(append([]skill.Starter{}, agent.Starters...), func(s skill.Starter) bool {
		works := s.Text != "" && offer.HasModel || a.config.Gate.Offers(snapshot, member, snapshot.Capability(s.Capability)) ||
			slices.ContainsFunc(offer.Flows, func(f FlowOffer) bool { return f.Code == s.Flow })
		return !works || !member.Admitted(s.Roles)
	})
	return offer
}

// HasModel reports whether an agent has a model to answer with.
func (a *Assistant) HasModel(agentCode string) bool {
	return a.modelOf(cmp.Or(a.config.Library.Now().Agent(agentCode), &skill.Agent{}).Model) != nil
}

func (a *Assistant) modelOf(code string) *model.Model {
	if code == "" {
		return a.config.Models.Default()
	}
	return a.config.Models.Model(code)
}

// brief is an agent and its skills as they were when a conversation began. Saving them later does not change it.
type brief struct {
	Prompt string         `json:"prompt"`
	Model  string         `json:"model,omitempty"`
	Skills []*skill.Skill `json:"skills"`
	// Outside means that an outside agent began the conversation, and is the one to answer its submissions.
	Outside bool `json:"outside,omitempty"`
}

func (a *Assistant) briefOf(caller identity.Caller, agentCode string) (brief, error) {
	library := a.config.Library.Now()
	agent := library.AgentFor(a.config.Members.Member(caller.Member.ID), agentCode)
	if agent == nil {
		return brief{}, errNoAgent(agentCode)
	}
	return brief{agent.Prompt, agent.Model, library.SkillsOf(agent), caller.Door == identity.MCPDoor}, nil
}

func errNoAgent(code string) error {
	return ErrAgentUnavailable.New("there is no agent %.100q that your roles let you use", code)
}

// standing is what a conversation's brief comes to now. Roles and withdrawals hold at once.
type standing struct {
	member *identity.Member
	agent  *skill.Agent
	// skills are those that are usable.
	skills []*skill.Skill
	// model is nil if none is set up.
	model *model.Model
}

func (t *turn) standing() (standing, error) {
	member := t.config.Members.Member(t.caller.Member.ID)
	agent := t.config.Library.Now().AgentFor(member, t.conversation.Agent)
	if agent == nil {
		return standing{}, errNoAgent(t.conversation.Agent)
	}
	// The general agent has no roles of its own, but its skills take those of other agents.
	skills := slices.DeleteFunc(skill.Usable(t.brief.Skills, t.config.Catalog.Now()), func(s *skill.Skill) bool {
		current := t.config.Library.Now().Skill(s.Code)
		return current != nil && current.Disabled || agent.General() && !slices.Contains(agent.Skills, s.Code)
	})
	return standing{member, agent, skills, cmp.Or(t.modelOf(t.brief.Model), t.modelOf(agent.Model))}, nil
}

// reaches reports whether the agent may call a capability.
func (s standing) reaches(code string) bool {
	return s.agent.General() || slices.ContainsFunc(s.skills, func(k *skill.Skill) bool { return slices.Contains(k.Capabilities, code) })
}

// outOfReach says why the agent may not call a capability.
func (t *turn) outOfReach(code string) error {
	for _, s := range t.brief.Skills {
		if slices.Contains(s.Capabilities, code) {
			return ErrSkillUnusable.New("%s is in the skill %s, which is not usable until all its capabilities are published", code, s.Name).With("skill", s.Name)
		}
	}
	return ErrNotInSkills.New("%s is in none of this agent's skills", code)
}
