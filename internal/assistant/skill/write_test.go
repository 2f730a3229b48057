package skill_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
)

const open = "---\n# Ours\nname: tenders\ndescription: >\n  Compare tenders.\n  Use when: asked.\n# Keep this\nlicense: MIT\nmetadata:\n  team: 采购\n  limit: 0.10\n---\nSee references/rules.md.\n"

func (s *shelf) edit(fn func(*skill.Editor) error) error {
	return s.Log.Configure(s.t.Context(), audit.Bundle, func(tx *audit.Tx) error { return s.library.Edit(s.t.Context(), tx, fn) })
}

func (s *shelf) save(k skill.Skill) *skill.Skill {
	s.t.Helper()
	if err := s.edit(func(e *skill.Editor) error { return e.PutSkill(k) }); err != nil {
		s.t.Fatal(err)
	}
	return s.library.Now().Skill(k.Code)
}

// travel exports a stored skill, and reads the zip.
func (s *shelf) travel(k *skill.Skill) skill.Skill {
	s.t.Helper()
	var packed bytes.Buffer
	err := s.library.Zip(s.t.Context(), &packed, k)
	back, problems := skill.ReadUploads([]skill.Upload{{Path: "a.zip", Content: packed.Bytes()}})
	if err != nil || !problems.OK() {
		s.t.Fatal(err, problems)
	}
	return back
}

func TestARoundTripLosesNothing(t *testing.T) {
	s, folder := newShelf(t), t.TempDir()
	for name, content := range map[string]string{"SKILL.md": open, "references/规则.md": "三家比价", "assets/logo.png": "\x89PNG\x00", "empty": "", ".env": "KEY=1", "scripts/run.sh": "true"} {
		write(t, filepath.Join(folder, name), content)
	}
	if err := os.Chmod(filepath.Join(folder, "scripts/run.sh"), 0o700); err != nil {
		t.Fatal(err)
	}
	original, _ := skill.Read(folder)
	s.save(original)
	s.Restart()
	s.open()
	stored := s.library.Now().Skill("tenders")
	if diff := cmp.Diff(original, s.travel(stored), cmp.AllowUnexported(skill.File{}), cmpopts.IgnoreUnexported(skill.Skill{})); diff != "" || stored.Markdown() != open || len(stored.Files) != 5 {
		t.Errorf("%s\n%s", stored.Markdown(), diff)
	}
	if references := stored.References(); len(references) != 2 || references[1].Path != "references/规则.md" {
		t.Errorf("the assistant may read %v", references)
	}

	edited := *stored
	edited.Name, edited.Description, edited.Capabilities = "比价", "Use when: one asks", []string{"a", "b"}
	want := "---\n# Ours\nname: 比价\ndescription: \"Use when: one asks\"\n# Keep this\nlicense: MIT\nmetadata:\n  team: 采购\n  limit: 0.10\ncode: tenders\ncapabilities: a,b\n---\nSee references/rules.md.\n"
	if got := s.save(edited).Markdown(); got != want {
		t.Errorf("after an edit: %s", got)
	}
}

func TestAnyTextSurvivesExport(t *testing.T) {
	s := newShelf(t)
	for _, text := range []string{"a: b", "a #b", "null", "1.10", "[x]", "*x", `"x"`, "it's", "一\n---\nname: 二", "a\tb", "|", `C:\x`, "&a b", "!x y", "a\u2028b"} {
		saved := s.save(skill.Skill{Code: "a/b", Name: "c", Description: text, Version: text, Prompt: "---\n" + text})
		if back := s.travel(saved); !cmp.Equal(*saved, back, asWritten, cmpopts.EquateEmpty()) {
			t.Errorf("%q comes back as %+v", text, back)
		}
	}
}

func TestEachSavingIsARevisionThatCanBeRolledBackTo(t *testing.T) {
	s := newShelf(t)
	first := skill.Skill{Code: "a", Prompt: "first", Files: []skill.File{skill.NewFile("rules.md", []byte("old"))}}
	for _, k := range []skill.Skill{first, first, {Code: "a", Prompt: "second"}} {
		s.save(k)
	}
	old, err := s.library.At(t.Context(), "a", 1)
	back := s.travel(s.save(old))
	revisions, _ := s.library.Revisions(t.Context(), "a")
	if err != nil || back.Prompt != "first" || back.Files[0].Digest != first.Files[0].Digest || len(revisions) != 3 || revisions[0].Number != 3 || revisions[0].Door != "bundle" {
		t.Errorf("got %+v, %+v, %v", back, revisions, err)
	}
	for _, file := range []skill.File{{Path: "a.md", Digest: "unknown"}, skill.NewFile("../a.md", nil), skill.NewFile("skill.md", nil)} {
		if err := s.edit(func(e *skill.Editor) error { return e.PutSkill(skill.Skill{Code: "a", Files: []skill.File{file}}) }); !errors.Is(err, fault.Invalid) {
			t.Errorf("%s gives %v", file.Path, err)
		}
	}
}

func TestAnEditSaysWhatItOpensToEveryone(t *testing.T) {
	s := newShelf(t)
	s.PublishCRM()
	if err := s.put(skill.Agent{Code: "sales", Skills: []string{"customers"}, Roles: []string{"sales"}}); err != nil {
		t.Fatal(err)
	}
	both := []string{"customers"}
	for name, change := range map[string]func(*skill.Editor) error{
		"opens: without the capability": func(e *skill.Editor) error { return e.PutSkill(skill.Skill{Code: "customers"}) },
		"opens: without roles":          func(e *skill.Editor) error { return e.PutAgent(skill.Agent{Code: "sales", Skills: both}) },
		"opens: in an open agent too":   func(e *skill.Editor) error { return e.PutAgent(skill.Agent{Code: "all", Skills: both}) },
		"opens: without the agent":      func(e *skill.Editor) error { e.RemoveAgent("sales"); return nil },
		"other roles": func(e *skill.Editor) error {
			return e.PutAgent(skill.Agent{Code: "sales", Skills: both, Roles: []string{"x"}})
		},
		"unusable": func(e *skill.Editor) error {
			return e.PutSkill(skill.Skill{Code: "customers", Capabilities: []string{"crm_list_customers", "missing"}})
		},
	} {
		_ = s.edit(func(e *skill.Editor) error {
			if err := change(e); err != nil || slices.Equal(e.Opened(), []string{"crm_list_customers"}) != strings.HasPrefix(name, "opens") {
				t.Errorf("%s opens %v: %v", name, e.Opened(), err)
			}
			return errors.New("rolled back")
		})
	}
}

func TestTheCorpusSurvivesARoundTrip(t *testing.T) {
	folders, _ := filepath.Glob(filepath.Join(os.Getenv("COUNTERSIGN_CORPUS"), "skills", "*", "SKILL.md"))
	if folders == nil {
		t.Skip("COUNTERSIGN_CORPUS is not set")
	}
	s := newShelf(t)
	for _, file := range folders {
		original, _ := skill.Read(filepath.Dir(file))
		if back := s.travel(s.save(original)); !cmp.Equal(original, back, asWritten, cmpopts.EquateEmpty()) ||
			!strings.HasPrefix(back.FrontMatter, original.FrontMatter) || len(back.Files) != len(original.Files) {
			t.Errorf("%s comes back as %.500v", file, back)
		}
	}
}
