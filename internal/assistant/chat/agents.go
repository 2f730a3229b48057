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
	Starters    []skill.Starter `json:"starters" doc:"Those that can work for this member now."`
}

// Agents lists the agents that a member may use.
func (a *Assistant) Agents(member *identity.Member) []AgentOffer {
	var offers []AgentOffer
	snapshot := a.config.Catalog.Now()
	for _, agent := range a.config.Library.Now().AgentsOf(member) {
		offer := AgentOffer{Code: agent.Code, Name: agent.Name, Description: agent.Description, HasModel: a.modelOf(agent) != nil}
		offer.Starters = slices.DeleteFunc(append([]skill.Starter{}, agent.Starters...), func(s skill.Starter) bool {
			works := s.Text != "" && offer.HasModel || a.config.Gate.Offers(snapshot, member, snapshot.Capability(s.Capability))
			return !works || !member.Admitted(s.Roles)
		})
		offers = append(offers, offer)
	}
	return offers
}

// HasModel reports whether an agent has a model to answer with.
func (a *Assistant) HasModel(agentCode string) bool {
	return a.modelOf(cmp.Or(a.config.Library.Now().Agent(agentCode), &skill.Agent{})) != nil
}

func (a *Assistant) modelOf(agent *skill.Agent) *model.Model {
	if agent.Model == "" {
		return a.config.Models.Default()
	}
	return a.config.Models.Model(agent.Model)
}

// standing is a member and an agent as they are now, not as they were when a conversation began.
type standing struct {
	member *identity.Member
	agent  *skill.Agent
	skills []*skill.Skill
	// model is nil if none is set up.
	model *model.Model
}

func (a *Assistant) standing(caller identity.Caller, agentCode string) (standing, error) {
	library, member := a.config.Library.Now(), a.config.Members.Member(caller.Member.ID)
	agent := library.AgentFor(member, agentCode)
	if agent == nil {
		return standing{}, ErrAgentUnavailable.New("there is no agent %.100q that your roles let you use", agentCode)
	}
	return standing{member, agent, library.SkillsOf(agent), a.modelOf(agent)}, nil
}

// reaches reports whether the agent may call a capability.
func (s standing) reaches(code string) bool {
	return s.agent.General() || slices.ContainsFunc(s.skills, func(k *skill.Skill) bool { return slices.Contains(k.Capabilities, code) })
}
