package api

import (
	"context"

	"github.com/countersign/countersign/internal/assistant/skill"
)

type agentInput struct {
	skill.Agent
	NewSkill *skill.Skill `json:"newSkill,omitempty" doc:"A skill to add and give to the agent, in the same transaction."`
}

func (s *Server) agentRoutes() {
	route(s, operation{pattern: "GET /admin/agents", id: "listAllAgents", summary: "List agents", access: admin},
		func(_ context.Context, _ exchange, in *Paging) (page[*skill.Agent], error) {
			return pageBy(s.Library.Now().Agents(), *in, func(a *skill.Agent) string { return a.Code }), nil
		})
	route(s, operation{pattern: "POST /admin/agents", id: "addAgent", summary: "Add an agent", access: admin, maxBody: maxSkillBody},
		func(ctx context.Context, x exchange, in *consented[agentInput]) (*skill.Agent, error) {
			return s.saveAgent(ctx, x, in.Consent, in.Body, true)
		})
	route(s, operation{pattern: "PUT /admin/agents/{code}", id: "updateAgent", access: admin, maxBody: maxSkillBody,
		summary: "Replace an agent; its roles hold at once, and the rest for new conversations"},
		func(ctx context.Context, x exchange, in *consentedChange[agentInput]) (*skill.Agent, error) {
			in.Body.Code = in.Code
			return s.saveAgent(ctx, x, in.Consent, in.Body, false)
		})
	command(s, operation{pattern: "DELETE /admin/agents/{code}", id: "removeAgent", summary: "Remove an agent; its conversations can still be read", access: admin},
		func(ctx context.Context, x exchange, in *consentedCode) error {
			return s.editLibrary(ctx, x, in.Consent, func(e *skill.Editor) error {
				err := expect("agent", in.Code, e.Now().Agent(in.Code) != nil, false)
				e.RemoveAgent(in.Code)
				return err
			})
		})
}

func (s *Server) saveAgent(ctx context.Context, x exchange, consent Consent, in agentInput, isNew bool) (saved *skill.Agent, err error) {
	err = s.editLibrary(ctx, x, consent, func(e *skill.Editor) error {
		if err := expect("agent", in.Code, e.Now().Agent(in.Code) != nil, isNew); err != nil {
			return err
		}
		if in.NewSkill != nil {
			if err := putSkill(e, *in.NewSkill, true); err != nil {
				return err
			}
			in.Skills = append(in.Skills, in.NewSkill.Code)
		}
		err := e.PutAgent(in.Agent)
		saved = e.Now().Agent(in.Code)
		return err
	})
	return saved, err
}
