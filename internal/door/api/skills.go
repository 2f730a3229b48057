package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/assistant/form"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
)

// ErrOpens asks for consent to a change that takes the last roles from capabilities.
var ErrOpens = fault.Define("opens_capabilities", http.StatusConflict)

// Consent is part of the input of every change to skills and agents.
type Consent struct {
	Open bool `query:"open" doc:"Go ahead even if capabilities that only their agents' roles limit become open to everyone."`
}

type consented[T any] struct {
	Consent
	Body T
}

type consentedCode struct {
	Consent
	Code string `path:"code"`
}

type consentedChange[T any] struct {
	Consent
	Code string `path:"code"`
	Body T
}

type skillDetail struct {
	skill.Skill
	Missing      []string        `json:"missing" doc:"Its capabilities that are not published. It is usable only if there are none."`
	Agents       []string        `json:"agents" doc:"The codes of the agents that have it."`
	Forms        []string        `json:"forms" doc:"The ids of its forms."`
	FormProblems []fault.Problem `json:"formProblems,omitempty" doc:"Why some of them cannot be used."`
}

type skillQuery struct {
	Reader
	Paging
}

type skillList struct {
	Items   []skillDetail `json:"items" doc:"Without their prompts, front matter and files. With a locale, by their display names."`
	Next    string        `json:"next,omitempty" doc:"The cursor of the next page."`
	Advised int           `json:"advised" doc:"Past this many capabilities, a skill is better split."`
}

type skillImport struct {
	Files  []skill.Upload `json:"files" minItems:"1" doc:"A SKILL.md, a zip, or the files of a folder."`
	Agent  string         `json:"agent,omitempty" doc:"The code of an agent to add the skill to."`
	DryRun bool           `json:"dryRun,omitempty" doc:"Say what the import would do, and change nothing."`
}

type skillImportReport struct {
	Skill    *skillDetail    `json:"skill,omitempty" doc:"Left out if a dry run finds errors."`
	Replaces bool            `json:"replaces" doc:"There is a skill with its code already."`
	Scripts  []string        `json:"scripts,omitempty" doc:"Its files that are programs. They are never run."`
	Problems []fault.Problem `json:"problems"`
}

type revisionPath struct {
	Consent
	Code   string `path:"code"`
	Number int    `path:"number"`
}

type revisionEntry struct {
	skill.Revision
	Member string `json:"member,omitempty" doc:"The name of who saved it."`
}

type pageByCode struct {
	Code string `path:"code"`
	Paging
}

type revisionDetail struct {
	Skill    skill.Skill `json:"skill"`
	Markdown string      `json:"markdown" doc:"Its SKILL.md."`
}

const maxSkillBody = 4 << 20

func (s *Server) skillRoutes() {
	route(s, operation{pattern: "GET /admin/skills", id: "listSkills", summary: "List skills", access: admin}, s.listSkills)
	route(s, operation{pattern: "GET /admin/skills/{code}", id: "getSkill", summary: "Get a skill", access: admin},
		func(_ context.Context, _ exchange, in *byCode) (skillDetail, error) { return s.storedSkill(in.Code) })
	route(s, operation{pattern: "POST /admin/skills", id: "addSkill", summary: "Add a skill", access: admin, maxBody: maxSkillBody},
		func(ctx context.Context, x exchange, in *consented[skillDraft]) (skillDetail, error) {
			return s.saveSkill(ctx, x, in.Consent, in.Body.skill(), true)
		})
	route(s, operation{pattern: "PUT /admin/skills/{code}", id: "updateSkill", summary: "Replace a skill, for new conversations", access: admin, maxBody: maxSkillBody},
		func(ctx context.Context, x exchange, in *consentedChange[skillDraft]) (skillDetail, error) {
			in.Body.Code = in.Code
			return s.saveSkill(ctx, x, in.Consent, in.Body.skill(), false)
		})
	command(s, operation{pattern: "DELETE /admin/skills/{code}", id: "removeSkill", summary: "Remove a skill that no agent has", access: admin}, s.removeSkill)
	// Files grow by a third in base64.
	route(s, operation{pattern: "POST /admin/skill-imports", id: "importSkill", summary: "Import a skill; the same code overwrites", access: admin, maxBody: skill.MaxBytes * 3 / 2}, s.importSkill)
	for name, mediaType := range map[string]string{"markdown": "text/markdown", "zip": "application/zip"} {
		rawRoute(s, operation{pattern: "GET /admin/skills/{code}/" + name, id: "exportSkill-" + name, summary: "Export a skill as " + name, access: admin},
			rawShape{pathParameters: []string{"code"}, mediaType: mediaType, replies: map[int]any{http.StatusOK: ""}},
			func(x exchange) error { return s.exportSkill(x, name == "zip") })
	}

	route(s, operation{pattern: "GET /admin/skills/{code}/revisions", id: "listRevisions", summary: "List a skill's revisions, the latest first", access: admin}, s.listRevisions)
	route(s, operation{pattern: "GET /admin/skills/{code}/revisions/{number}", id: "getRevision", summary: "Get a skill as it was", access: admin},
		func(ctx context.Context, _ exchange, in *revisionPath) (revisionDetail, error) {
			old, err := s.Library.At(ctx, in.Code, in.Number)
			return revisionDetail{old, old.Markdown()}, err
		})
	route(s, operation{pattern: "POST /admin/skills/{code}/revisions/{number}/restore", id: "restoreRevision", summary: "Roll a skill back, as a new revision", access: admin},
		func(ctx context.Context, x exchange, in *revisionPath) (skillDetail, error) {
			old, err := s.Library.At(ctx, in.Code, in.Number)
			if err != nil {
				return skillDetail{}, err
			}
			return s.saveSkill(ctx, x, in.Consent, old, s.Library.Now().Skill(in.Code) == nil)
		})
}

func (s *Server) editLibrary(ctx context.Context, x exchange, consent Consent, fn func(*skill.Editor) error) error {
	return s.configure(ctx, x, func(tx *audit.Tx) error { return s.editLibraryIn(ctx, tx, consent, fn) })
}

func (s *Server) editLibraryIn(ctx context.Context, tx *audit.Tx, consent Consent, fn func(*skill.Editor) error) error {
	return s.Library.Edit(ctx, tx, func(e *skill.Editor) error {
		if err := fn(e); err != nil {
			return err
		}
		if opened := strings.Join(e.Opened(), ", "); opened != "" && !consent.Open {
			return ErrOpens.New("no agent's roles would limit %s any more; to go ahead, add open=true", opened).With("capabilities", opened)
		}
		return nil
	})
}

func (s *Server) describeSkill(library *skill.Snapshot, k *skill.Skill) skillDetail {
	return skillDetail{*k, k.Missing(s.Catalog.Now()), library.AgentsWith(k.Code), k.FormIDs(), form.Problems(k, s.Catalog.Now())}
}

func (s *Server) storedSkill(code string) (skillDetail, error) {
	library := s.Library.Now()
	if k := library.Skill(code); k != nil {
		return s.describeSkill(library, k), nil
	}
	return skillDetail{}, expect("skill", code, false, false)
}

func (s *Server) listSkills(_ context.Context, _ exchange, in *skillQuery) (skillList, error) {
	library := s.Library.Now()
	shown := pageBy(library.Skills(), in.Paging, func(k *skill.Skill) string { return k.Code })
	list := skillList{Items: []skillDetail{}, Next: shown.Next, Advised: skill.AdvisedCapabilities}
	for _, k := range shown.Items {
		summary := s.describeSkill(library, k)
		if in.Locale != "" {
			summary.Name, summary.Description = k.Displayed(in.Locale)
		}
		summary.Prompt, summary.FrontMatter, summary.Files = "", "", nil
		list.Items = append(list.Items, summary)
	}
	return list, nil
}

func putSkill(e *skill.Editor, k skill.Skill, isNew bool) error {
	if k.Code == "" || k.Code != strings.TrimSpace(k.Code) {
		return fault.Invalid.New("a skill needs a code, without spaces around it")
	}
	if err := expect("skill", k.Code, e.Now().Skill(k.Code) != nil, isNew); err != nil {
		return err
	}
	return e.PutSkill(k)
}

func (s *Server) saveSkill(ctx context.Context, x exchange, consent Consent, k skill.Skill, isNew bool) (skillDetail, error) {
	if err := s.editLibrary(ctx, x, consent, func(e *skill.Editor) error { return putSkill(e, k, isNew) }); err != nil {
		return skillDetail{}, err
	}
	return s.storedSkill(k.Code)
}

func (s *Server) removeSkill(ctx context.Context, x exchange, in *byCode) error {
	return s.editLibrary(ctx, x, Consent{}, func(e *skill.Editor) error {
		if agents := e.Now().AgentsWith(in.Code); len(agents) > 0 {
			return fault.Conflict.New("take the skill out of its agents first: %s", strings.Join(agents, ", "))
		}
		err := expect("skill", in.Code, e.Now().Skill(in.Code) != nil, false)
		e.RemoveSkill(in.Code)
		return err
	})
}

func (s *Server) importSkill(ctx context.Context, x exchange, in *consented[skillImport]) (skillImportReport, error) {
	read, problems := skill.ReadUploads(in.Body.Files)
	report := skillImportReport{Problems: append([]fault.Problem{}, problems...)}
	if !problems.OK() && in.Body.DryRun {
		return report, nil
	} else if !problems.OK() {
		return report, problems.Err()
	}
	for _, file := range read.Files {
		if file.IsScript() {
			report.Scripts = append(report.Scripts, file.Path)
		}
	}
	err := s.editLibrary(ctx, x, in.Consent, func(e *skill.Editor) error {
		report.Replaces = e.Now().Skill(read.Code) != nil
		if err := errors.Join(e.ImportSkill(read), addToAgent(e, in.Body.Agent, read.Code)); err != nil {
			return err
		}
		if report.Skill = new(s.describeSkill(e.Now(), &read)); in.Body.DryRun {
			return errDryRun
		}
		return nil
	})
	return report, unlessDryRun(err)
}

func addToAgent(e *skill.Editor, agentCode, skillCode string) error {
	if agentCode == "" {
		return nil
	} else if e.Now().Agent(agentCode) == nil {
		return expect("agent", agentCode, false, false)
	}
	agent := *e.Now().Agent(agentCode)
	agent.Skills = append(slices.Clone(agent.Skills), skillCode)
	return e.PutAgent(agent)
}

func (s *Server) exportSkill(x exchange, zipped bool) error {
	k, err := s.storedSkill(x.r.PathValue("code"))
	if err != nil {
		return err
	}
	if zipped {
		attach(x.w, "application/zip", k.FolderName()+".zip")
		return s.Library.Zip(x.r.Context(), x.w, &k.Skill)
	}
	attach(x.w, "text/markdown; charset=utf-8", "SKILL.md")
	_, err = x.w.Write([]byte(k.Markdown()))
	return err
}

func (s *Server) listRevisions(ctx context.Context, _ exchange, in *pageByCode) (page[revisionEntry], error) {
	revisions, err := s.Library.Revisions(ctx, in.Code)
	return pageFrom(revisions, in.Paging, func(r skill.Revision) string { return highestFirst(int64(r.Number)) }, func(skill.Revision) bool { return true },
		func(r skill.Revision) revisionEntry { return revisionEntry{r, s.Members.Name(r.MemberID)} }), err
}
