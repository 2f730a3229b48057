package skill

import (
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/form/template"
	"github.com/countersign/countersign/internal/fault"
)

// Key names one of the skill's templates among those of all skills.
func (s *Skill) Key(templateID string) string {
	if s.Extension != "" {
		return "extension:" + s.Extension + ":" + templateID
	}
	return "skill:" + s.Code + ":" + templateID
}

// FormIDs lists the ids of the skill's forms.
func (s *Skill) FormIDs() []string {
	ids := []string{}
	for _, form := range s.Templates().Forms {
		ids = append(ids, form.ID)
	}
	return ids
}

// readForms counts the extension operations that forms name among the skill's
// capabilities. Any other capability must be one that the skill lists.
func (s *Skill) readForms(set source.Set) ([]*template.Template, fault.Problems) {
	forms, problems := template.ReadAll(set.Forms, set.Strings)
	for _, form := range forms {
		for _, use := range form.Uses {
			code := template.Code(use.Operation)
			switch last := strings.LastIndex(use.Operation, "."); {
			case slices.Contains(s.Capabilities, code):
				continue
			case last < 0:
				problems.Errorf(form.File, use.Line, "%s is not one of the skill's capabilities; add it to capabilities in %s", code, fileName)
				continue
			case s.Extension == "":
				problems.Warnf(form.File, use.Line, "%s is an operation of the extension %s, which must be imported too", use.Operation, use.Operation[:last])
			}
			s.Capabilities = append(slices.Clip(s.Capabilities), code)
		}
	}
	if !problems.OK() {
		return nil, problems
	}
	return forms, problems
}

// ImportSkill is [Editor.PutSkill] for a skill that was read from files, which cannot say that it is disabled.
func (e *Editor) ImportSkill(skill Skill) error {
	if old := e.to.skills[skill.Code]; old != nil {
		skill.Disabled = old.Disabled
	}
	return e.PutSkill(skill)
}
