package skill

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/assistant/flow"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// Editor changes a private copy of the library.
type Editor struct {
	catalog       *catalog.Snapshot
	before, to    *Snapshot
	readTemplates func(*Skill) fault.Problems
}

// Edit runs fn, checks that every agent's skills and model exist, and stores what
// changed. The transaction must come from [audit.Log.Configure], and holds one
// edit at most. Models that were put earlier in it count.
func (l *Library) Edit(ctx context.Context, tx *audit.Tx, fn func(*Editor) error) error {
	before := l.Now()
	to := &Snapshot{maps.Clone(before.skills), maps.Clone(before.agents)}
	readTemplates := func(s *Skill) fault.Problems { return s.readStoredTemplates(ctx, tx) }
	if err := fn(&Editor{l.catalog.Now(), before, to, readTemplates}); err != nil {
		return err
	}
	for _, agent := range to.Agents() {
		if err := l.checkNames(ctx, tx, to, agent); err != nil {
			return err
		}
	}
	tx.Changed(topic, "", func() { l.use(to) })
	for code, skill := range to.skills {
		if skill != before.skills[code] {
			if err := cmp.Or(storeFiles(ctx, tx.Tx, skill.Files), addRevision(ctx, tx, skill)); err != nil {
				return err
			}
		}
	}
	if err := store(ctx, tx, "skill", before.skills, to.skills); err != nil {
		return err
	}
	return store(ctx, tx, "agent", before.agents, to.agents)
}

func (l *Library) checkNames(ctx context.Context, tx *audit.Tx, s *Snapshot, agent *Agent) error {
	for _, code := range agent.Skills {
		if s.skills[code] == nil {
			return fault.Invalid.New("the agent %s names the skill %q, which does not exist; the skills are: %s",
				agent.Code, code, cmp.Or(strings.Join(slices.Sorted(maps.Keys(s.skills)), ", "), "none"))
		}
	}
	if agent.Model == "" {
		return nil
	}
	exists, err := l.models.Exists(ctx, tx, agent.Model)
	if err == nil && !exists {
		return fault.Invalid.New("the agent %s names the model %q, which does not exist", agent.Code, agent.Model)
	}
	return err
}

// PutSkill adds or replaces a skill. Its capabilities need not be published yet.
func (e *Editor) PutSkill(skill Skill) error {
	for _, text := range []*string{&skill.Code, &skill.Name, &skill.Description, &skill.Version, &skill.Prompt} {
		*text = strings.TrimSpace(lineEnds.Replace(*text))
	}
	skill.Code, skill.Name = cmp.Or(skill.Code, skill.Name), cmp.Or(skill.Name, skill.Code)
	skill.Capabilities, skill.Files = distinct(skill.Capabilities), slices.Clone(skill.Files)
	if problems := skill.setFlow([]byte(skill.Flow), flow.FileName); !problems.OK() {
		return problems.Err()
	}
	if err := skill.check(); err != nil {
		return err
	}
	// What is saved can be exported and imported again.
	if _, problems := parse([]byte(skill.Markdown()), fileName, skill.Code); !problems.OK() {
		return problems.Err()
	}
	if problems := e.readTemplates(&skill); !problems.OK() {
		return problems.Err()
	}
	if !bytes.Equal(exact.Encode(e.to.skills[skill.Code]), exact.Encode(skill)) {
		e.to.skills[skill.Code] = &skill
	}
	return nil
}

// Now returns the library as edited so far.
func (e *Editor) Now() *Snapshot { return e.to }

// Opened lists the capabilities that had only their agents' roles to limit them, and would now have none.
func (e *Editor) Opened() (codes []string) {
	limited := e.to.rolesByCapability()
	for code := range e.before.rolesByCapability() {
		if c := e.catalog.Capability(code); limited[code] == nil && c != nil && len(c.Review.Roles) == 0 {
			codes = append(codes, code)
		}
	}
	slices.Sort(codes)
	return codes
}

// PutAgent adds or replaces an agent.
func (e *Editor) PutAgent(agent Agent) error {
	agent.Name, agent.Skills = cmp.Or(strings.TrimSpace(agent.Name), agent.Code), distinct(agent.Skills)
	agent.Starters = slices.Clone(agent.Starters)
	for i, starter := range agent.Starters {
		agent.Starters[i].Label = starter.Label.completed()
	}
	if err := agent.check(); err != nil {
		return err
	}
	e.to.agents[agent.Code] = &agent
	return nil
}

// RemoveSkill removes a skill, if it is there. No agent may still name it when the edit ends.
func (e *Editor) RemoveSkill(code string) { delete(e.to.skills, code) }

// RemoveAgent removes an agent, if it is there. Its conversations can still be read.
func (e *Editor) RemoveAgent(code string) { delete(e.to.agents, code) }

// store writes and records each skill or agent that differs.
func store[T any](ctx context.Context, tx *audit.Tx, noun string, before, after map[string]*T) error {
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, code := range slices.Sorted(maps.Keys(all)) {
		var err error
		switch old, next := before[code], after[code]; {
		case old == next || bytes.Equal(exact.Encode(old), exact.Encode(next)):
		case next == nil:
			tx.Record(audit.Entry{Action: noun + ".remove", Subject: code})
			_, err = tx.Exec(ctx, `DELETE FROM `+noun+`s WHERE code = $1`, code)
		default:
			tx.Record(audit.Entry{Action: noun + ".save", Subject: code, Detail: map[string]*T{"before": old, "after": next}})
			_, err = tx.Exec(ctx, `INSERT INTO `+noun+`s (code, definition) VALUES ($1, $2)
				ON CONFLICT (code) DO UPDATE SET definition = $2`, code, db.JSON(next))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// distinct drops repeats, and keeps the order.
func distinct(codes []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(codes), func(code string) bool {
		repeated := seen[code]
		seen[code] = true
		return repeated
	})
}

// ImportSkill is [Editor.PutSkill] for a skill that was read from files, which cannot say that it is disabled.
func (e *Editor) ImportSkill(skill Skill) error {
	if old := e.to.skills[skill.Code]; old != nil {
		skill.Disabled = old.Disabled
	}
	return e.PutSkill(skill)
}
