package skill

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

// Library is the current snapshot of skills and agents, and the way to change it.
type Library struct {
	db      *db.DB
	catalog *catalog.Catalog
	models  *model.Store
	current atomic.Pointer[Snapshot]
}

// Snapshot is the library at one moment. Its values are never changed.
type Snapshot struct {
	skills map[string]*Skill
	agents map[string]*Agent
}

// Open loads the library. From now on it tells the catalog which capabilities
// take their agents' roles, and keeps models that agents name from being removed.
func Open(ctx context.Context, database *db.DB, capabilities *catalog.Catalog, models *model.Store) (*Library, error) {
	l := &Library{db: database, catalog: capabilities, models: models}
	models.OnRemove = refuseIfNamed
	return l, database.Follow(ctx, topic, l.load)
}

const topic = "library"

func (l *Library) load(ctx context.Context, q db.Querier, _ string) error {
	skills, err := load[Skill](ctx, q, "skills")
	if err != nil {
		return err
	}
	agents, err := load[Agent](ctx, q, "agents")
	if err != nil {
		return err
	}
	for _, s := range skills {
		s.readStoredTemplates(ctx, q) // it keeps its problems
	}
	l.use(&Snapshot{skills, agents})
	return nil
}

func load[T any](ctx context.Context, q db.Querier, table string) (map[string]*T, error) {
	byCode := map[string]*T{}
	_, err := db.List(ctx, q, func(row db.Row) (code string, err error) {
		value := new(T)
		err = row.Scan(&code, db.JSON(value))
		byCode[code] = value
		return code, err
	}, `SELECT code, definition FROM `+table)
	return byCode, err
}

func refuseIfNamed(ctx context.Context, tx *audit.Tx, modelCode string) error {
	agents, err := load[Agent](ctx, tx, "agents")
	for _, agent := range inOrder(agents) {
		if agent.Model == modelCode {
			return fault.Conflict.New("the agent %s uses the model %s", agent.Code, modelCode)
		}
	}
	return err
}

func (l *Library) use(s *Snapshot) {
	l.catalog.SetAgentRoles(s.rolesByCapability())
	l.current.Store(s)
}

// Now returns the current snapshot.
func (l *Library) Now() *Snapshot { return l.current.Load() }

// Skill returns the skill with a code, or nil.
func (s *Snapshot) Skill(code string) *Skill { return s.skills[code] }

// Skills lists all skills, by code.
func (s *Snapshot) Skills() []*Skill { return inOrder(s.skills) }

// Agent returns the configured agent with a code, or nil.
func (s *Snapshot) Agent(code string) *Agent { return s.agents[code] }

// AgentsWith lists the codes of the agents that have a skill.
func (s *Snapshot) AgentsWith(skillCode string) []string {
	codes := []string{}
	for _, agent := range s.Agents() {
		if slices.Contains(agent.Skills, skillCode) {
			codes = append(codes, agent.Code)
		}
	}
	return codes
}

// Agents lists all configured agents, by code.
func (s *Snapshot) Agents() []*Agent { return inOrder(s.agents) }

// AgentsOf lists the agents that a member may use, or else the general agent alone.
func (s *Snapshot) AgentsOf(member *identity.Member) []*Agent {
	agents := slices.DeleteFunc(s.Agents(), func(a *Agent) bool { return !member.Admitted(a.Roles) })
	if len(agents) == 0 {
		return []*Agent{s.general(member)}
	}
	return agents
}

// AgentFor returns an agent if the member may use it, or nil. The empty code is the general agent's.
func (s *Snapshot) AgentFor(member *identity.Member, code string) *Agent {
	if code == "" {
		return s.general(member)
	}
	if agent := s.agents[code]; agent != nil && member.Admitted(agent.Roles) {
		return agent
	}
	return nil
}

// general has every skill but those that only agents closed to the member have.
func (s *Snapshot) general(member *identity.Member) *Agent {
	roles, general := s.rolesBy(func(skill *Skill) []string { return []string{skill.Code} }), &Agent{}
	for _, skill := range s.Skills() {
		if member.Admitted(roles[skill.Code]) {
			general.Skills = append(general.Skills, skill.Code)
		}
	}
	return general
}

// SkillsOf lists an agent's skills, in its order.
func (s *Snapshot) SkillsOf(agent *Agent) []*Skill {
	skills := make([]*Skill, len(agent.Skills))
	for i, code := range agent.Skills {
		skills[i] = s.skills[code]
	}
	return skills
}

// rolesByCapability counts unusable skills too, or withdrawing one capability would open the rest to everyone.
func (s *Snapshot) rolesByCapability() map[string][]string {
	return s.rolesBy(func(skill *Skill) []string { return skill.Capabilities })
}

// rolesBy returns, for each key of a skill that only role-limited agents have, the roles of those agents.
func (s *Snapshot) rolesBy(keys func(*Skill) []string) map[string][]string {
	roles, open := map[string][]string{}, map[string]bool{}
	for _, agent := range s.agents {
		for _, skill := range slices.DeleteFunc(s.SkillsOf(agent), func(skill *Skill) bool { return skill == nil }) {
			for _, key := range keys(skill) {
				roles[key] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(roles[key], agent.Roles))))
				open[key] = open[key] || len(agent.Roles) == 0
			}
		}
	}
	maps.DeleteFunc(roles, func(key string, _ []string) bool { return open[key] })
	return roles
}

func inOrder[T any](byCode map[string]*T) []*T {
	values := make([]*T, 0, len(byCode))
	for _, code := range slices.Sorted(maps.Keys(byCode)) {
		values = append(values, byCode[code])
	}
	return values
}
