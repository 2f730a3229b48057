package skill

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/countersign/countersign/internal/assistant/collection/layout"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/form/template"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

// Templates is what a skill declares. It is derived from the prompt and the files, and not stored.
type Templates struct {
	Forms   []*template.Template
	UI      []*layout.Template
	Strings source.Strings
	// Problems has errors only for a draft, or a stored skill that today's rules would refuse.
	Problems fault.Problems
}

// Templates returns the skill's forms and UI templates.
func (s *Skill) Templates() *Templates {
	if s.templates == nil {
		return &Templates{}
	}
	return s.templates
}

// Displayed returns the skill's displayName and displayDescription in a locale, or else its name and description.
func (s *Skill) Displayed(locale string) (name, description string) {
	texts := s.Templates().Strings
	return cmp.Or(texts.Text(s.display("displayname"), locale), s.Name), cmp.Or(texts.Text(s.display("displaydescription"), locale), s.Description)
}

// display reads a text of the front matter that only screens use.
func (s *Skill) display(key string) string {
	p := &parser{}
	for _, e := range p.entries(strings.Split(s.FrontMatter, "\n"), 0) {
		if e.key == key {
			return p.text(e, e.node())
		}
	}
	return ""
}

// readTemplates finds and checks what the skill declares. Lines are counted in
// markdown, which is the text of the file. stored reads files that are not in memory.
func (s *Skill) readTemplates(file, markdown string, stored func(File) ([]byte, error)) fault.Problems {
	folder := source.Folder{Location: filepath.Dir(file), Read: func(path string) ([]byte, error) {
		switch at := slices.IndexFunc(s.Files, func(f File) bool { return f.Path == path }); {
		case at < 0:
			return nil, fs.ErrNotExist
		case s.Files[at].content != nil:
			return s.Files[at].content, nil
		default:
			return stored(s.Files[at])
		}
	}}
	for _, f := range s.Files {
		folder.Paths = append(folder.Paths, f.Path)
	}
	// The prompt is how the file ends.
	above := strings.Count(strings.TrimRightFunc(lineEnds.Replace(markdown), unicode.IsSpace), "\n") - strings.Count(s.Prompt, "\n")
	set, problems := source.Discover(source.Block{File: file, Line: above, Text: s.Prompt}, folder)
	t := &Templates{Strings: set.Strings}
	var found fault.Problems
	t.Forms, found = s.readForms(set)
	problems = append(problems, found...)
	t.UI, found = source.ParseAll(set.UI, set.Strings, layout.Read)
	problems = append(problems, found...)
	for _, text := range []string{s.display("displayname"), s.display("displaydescription")} {
		if set.Strings.Lacks(text) {
			problems.Errorf(file, strings.Count(markdown[:max(strings.Index(markdown, text), 0)], "\n")+1, "%s is not in %s.json", text, source.SkillStrings)
		}
	}
	t.Problems, s.templates = problems, t
	return problems
}

// readStoredTemplates is readTemplates for a skill whose files may be in the database.
func (s *Skill) readStoredTemplates(ctx context.Context, q db.Querier) fault.Problems {
	return s.readTemplates(fileName, s.Markdown(), func(file File) ([]byte, error) { return contentOf(ctx, q, file) })
}

// Preview reads the templates of a skill that is being edited. Lines in its SKILL.md are counted from the prompt's first.
func (l *Library) Preview(ctx context.Context, draft Skill) *Templates {
	draft.Prompt = strings.TrimRightFunc(lineEnds.Replace(draft.Prompt), unicode.IsSpace)
	draft.readTemplates(fileName, draft.Prompt, func(file File) ([]byte, error) { return l.Content(ctx, file) })
	return draft.templates
}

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
