package api

import (
	"context"
	"database/sql"
	"errors"

	"github.com/countersign/countersign/internal/assistant/collection/layout"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/form/template"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/fault"
)

// skillDraft is a skill as the console edits it.
type skillDraft struct {
	skill.Skill
	Texts map[string]string `json:"texts,omitempty" doc:"Text files to add or replace, by their paths."`
}

func (d skillDraft) skill() skill.Skill { return d.WithTexts(d.Texts) }

type draftToPreview struct {
	Reader
	Body skillDraft
}

type templatePreview struct {
	Forms    []*template.Template `json:"forms,omitempty"`
	UI       []*layout.Template   `json:"ui,omitempty"`
	Problems []fault.Problem      `json:"problems,omitempty" doc:"In SKILL.md, lines count from the prompt's first."`
}

type byDigest struct {
	Digest string `path:"digest"`
}

type fileText struct {
	Text string `json:"text"`
}

func (s *Server) templateRoutes() {
	route(s, operation{pattern: "POST /admin/template-previews", id: "previewTemplates", access: admin, maxBody: maxSkillBody,
		summary: "Read a skill's forms and UI templates; nothing is saved"},
		func(ctx context.Context, _ exchange, in *draftToPreview) (templatePreview, error) {
			t := s.Library.Preview(ctx, in.Body.skill())
			return templatePreview{source.Localise(t.Forms, t.Strings, in.Locale), source.Localise(t.UI, t.Strings, in.Locale), t.Problems.Errors()}, nil
		})
	route(s, operation{pattern: "GET /admin/skill-files/{digest}", id: "getSkillFile", summary: "Get one of a skill's text files", access: admin},
		func(ctx context.Context, _ exchange, in *byDigest) (fileText, error) {
			content, err := s.Library.Content(ctx, skill.File{Digest: in.Digest})
			if errors.Is(err, sql.ErrNoRows) {
				err = fault.NotFound.New("no skill has a file with this digest")
			}
			return fileText{string(content)}, err
		})
}
