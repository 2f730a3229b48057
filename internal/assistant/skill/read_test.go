package skill_test

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/fault"
)

const clean = "---\nname: 客户跟进\ncode: customers\ndescription: 查客户、记备注\ncapabilities: crm_list,crm_note\nversion: 1.10\n---\n先查，再记。\n\n---\n未确认不要说已完成。\n"

var cleanSkill = skill.Skill{Code: "customers", Name: "客户跟进", Description: "查客户、记备注", Version: "1.10",
	Capabilities: []string{"crm_list", "crm_note"}, Prompt: "先查，再记。\n\n---\n未确认不要说已完成。"}

var asWritten = cmp.Options{cmpopts.IgnoreFields(skill.Skill{}, "FrontMatter", "Files"), cmpopts.IgnoreUnexported(skill.Skill{})}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, content string) (skill.Skill, fault.Problems) {
	t.Helper()
	return skill.Read(filepath.Dir(write(t, filepath.Join(t.TempDir(), "folder", "SKILL.md"), content)))
}

func zipOf(t *testing.T, files map[string]string) string {
	t.Helper()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, content := range files {
		file, _ := archive.Create(name)
		_, _ = file.Write([]byte(content))
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return write(t, filepath.Join(t.TempDir(), "packed.zip"), packed.String())
}

func wantOne(t *testing.T, problems fault.Problems, severity fault.Severity, line int, words string) {
	t.Helper()
	if len(problems) != 1 || problems[0].Severity != severity || problems[0].Line != line || !strings.Contains(problems[0].Message, words) {
		t.Errorf("got %v, want one %s on line %d with %q", problems, severity, line, words)
	}
}

func TestAFileAsPeopleSaveItIsTheSameAsACleanOne(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	list := func(text string) string { return strings.Replace(clean, " crm_list,crm_note", text, 1) }
	for name, content := range map[string]string{
		"clean": clean, "mark and CRLF": "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"), "UTF-16": wide,
		"CR": strings.ReplaceAll(clean, "\n", "\r"), "blank lines first": "\n \n" + clean, "space after the fence": strings.Replace(clean, "---", "--- ", 2),
		"Chinese commas": list(" crm_list，crm_note、"), "flow list": list(" [crm_list, 'crm_note']"), "block list": list("\n- crm_list\n- crm_note # both"),
		"repeat": list(" crm_list, crm_note, crm_list"), "capital key": strings.Replace(clean, "capabilities", "Capabilities", 1),
		"comment": strings.Replace(clean, "name:", "# mine\nname:", 1), "wide space": strings.Replace(clean, "name: ", "name: \u3000", 1),
		"quoted keys":      strings.NewReplacer("name:", `"name":`, "code:", "'code' :").Replace(clean),
		"other keys first": strings.Replace(clean, "name:", "$schema: x\n作者: 采购部\nname:", 1),
	} {
		got, problems := read(t, content)
		if diff := cmp.Diff(cleanSkill, got, asWritten); diff != "" || problems != nil {
			t.Errorf("%s: %v\n%s", name, problems, diff)
		}
	}
}

func TestUnusualButValidFilesLoseNothing(t *testing.T) {
	for content, want := range map[string]skill.Skill{
		"---\nname: a\ndescription: b\n---\n\uFFFD marks lost text":     {Name: "a", Description: "b", Prompt: "\uFFFD marks lost text"},
		"<!-- MIT\nlicence -->\n\n---\nname: a\ndescription: b\n---\nc": {Name: "a", Description: "b", Prompt: "<!-- MIT\nlicence -->\n\nc"},
		"<!-- only this -->": {Name: "folder", Prompt: "<!-- only this -->"},
		"---\nname: a\ndescription: \"one\nExamples: two\"\n---\n": {Name: "a", Description: "one Examples: two"},
		"---\nname: null\ndescription: ~\n---\n":                   {Name: "folder"},
		"---\nname: a\ndescription: b\ncapability-level: 3\n---\n": {Name: "a", Description: "b"},
	} {
		want.Code = want.Name
		got, problems := read(t, content)
		again, _ := read(t, got.Markdown())
		if diff := cmp.Diff([]skill.Skill{want, want}, []skill.Skill{got, again}, asWritten); diff != "" || !problems.OK() {
			t.Errorf("%q: %v\n%s", content, problems, diff)
		}
	}
}

func TestBadYAMLIsReadAsItsAuthorMeant(t *testing.T) {
	for line, want := range map[string]string{
		"description: Use when: the user asks":          "Use when: the user asks",
		"description: Use when: one asks,\n  or: tells": "Use when: one asks, or: tells",
		"description: [draft] notes":                    "[draft] notes",
		"description: [draft]":                          "[draft]",
		`description: "Quoted" at first`:                `"Quoted" at first`,
		"description: *bold* words":                     "*bold* words",
		"description：查客户":                               "查客户",
		"description:查客户":                               "查客户",
		"description: ticket #12":                       "ticket",
	} {
		got, problems := read(t, "---\nname: a\n"+line+"\ncapabilities: b\n---\n")
		if wantOne(t, problems, fault.SeverityWarning, 3, "description"); got.Description != want || got.Code != "a" || len(got.Capabilities) != 1 {
			t.Errorf("%q gives %+v", line, got)
		}
	}
}

func TestWhatCannotBeReadIsAnErrorThatNamesItsLine(t *testing.T) {
	legacy, _ := simplifiedchinese.GBK.NewEncoder().String(clean)
	const head = "---\nname: a\ndescription: b\n"
	for _, c := range []struct {
		content string
		line    int
		words   string
	}{
		{head + "capabilities: [crm_list, crm_note\n---\n", 4, "capabilities"},
		{head + "capabilities: crm_list: crm_note\n---\n", 4, "capabilities"},
		{head + "capabilities: 查客户\n---\n", 4, "查客户"},
		{head + "capabilities: crm_list,\ncrm_note\n---\n", 4, "capabilities"},
		{head + "capability: crm_list\n---\n", 4, "did you mean"},
		{head + "name: again\n---\n", 4, "twice"},
		{head, 1, "no closing"},
		{"\n", 1, "empty"},
		{legacy, 2, "UTF-8"},
		{clean + strings.Repeat("x", 600<<10), 0, "larger than"},
	} {
		_, problems := read(t, c.content)
		wantOne(t, problems, fault.SeverityError, c.line, c.words)
	}
}

func TestAMissingNameIsTheFolders(t *testing.T) {
	got, problems := read(t, "---\ndescription: b\n---\nText")
	if wantOne(t, problems, fault.SeverityWarning, 1, `"folder"`); got.Name != "folder" || got.Code != "folder" {
		t.Errorf("got %+v", got)
	}
}

func TestAFolderAFileAndAZipGiveTheSameSkill(t *testing.T) {
	file := write(t, filepath.Join(t.TempDir(), "skill.md"), clean)
	write(t, filepath.Join(filepath.Dir(file), "scripts", "run.py"), "")
	for _, path := range []string{filepath.Dir(file),
		zipOf(t, map[string]string{"SKILL.md": clean, "run.sh": ""}),
		zipOf(t, map[string]string{"\xbc\xbc\xc4\xdc/SKILL.md": clean, "\xbc\xbc\xc4\xdc/run.sh": ""}),
		zipOf(t, map[string]string{`技能\SKILL.md`: clean, `技能\scripts\a.py`: "", "__MACOSX/技能/._SKILL.md": "\x00"}),
	} {
		got, problems := skill.Read(path)
		if wantOne(t, problems, fault.SeverityWarning, 0, "never run"); !cmp.Equal(cleanSkill, got, asWritten) || len(got.Files) != 1 {
			t.Errorf("%s gives %+v", path, got)
		}
	}
	if got, problems := skill.Read(file); problems != nil || !cmp.Equal(cleanSkill, got, asWritten) || got.Files != nil {
		t.Errorf("the file by itself gives %+v, %v", got, problems)
	}
	linked := filepath.Dir(write(t, filepath.Join(t.TempDir(), "SKILL.md"), clean))
	if err := os.Symlink(file, filepath.Join(linked, "outside.md")); err != nil {
		t.Fatal(err)
	}
	for words, path := range map[string]string{
		"outside.md":  linked,
		"not a path":  zipOf(t, map[string]string{"SKILL.md": clean, "../a.md": ""}),
		"64 MiB":      zipOf(t, map[string]string{"SKILL.md": clean, "a.md": strings.Repeat("x", skill.MaxBytes)}),
		"2 skills":    zipOf(t, map[string]string{"a/SKILL.md": clean, "b/SKILL.md": clean}),
		"no SKILL.md": zipOf(t, map[string]string{"README.md": clean}),
		"larger than": zipOf(t, map[string]string{"SKILL.md": strings.Repeat("x", 8<<20)}),
		"zip":         write(t, filepath.Join(t.TempDir(), "a.zip"), clean),
		"folder":      t.TempDir(),
	} {
		_, problems := skill.Read(path)
		wantOne(t, problems, fault.SeverityError, 0, words)
	}
}

func TestTheCorpusOfPublicSkills(t *testing.T) {
	corpus := os.Getenv("COUNTERSIGN_CORPUS")
	if corpus == "" {
		t.Skip("COUNTERSIGN_CORPUS is not set")
	}
	table, err := os.ReadFile(filepath.Join(corpus, "skills", "expected.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimRight(string(table), "\n"), "\n")[1:] {
		cells := strings.Split(row, "\t")
		folder, name, description, quirks := cells[0], cells[1], cells[2], cells[3]
		if name == "" {
			name = folder
		}
		got, problems := skill.Read(filepath.Join(corpus, "skills", folder))
		start := []rune(got.Description)
		if !problems.OK() || got.Name != name || string(start[:min(len(start), 40)]) != description || got.Prompt == "" ||
			strings.Contains(quirks, "invalid YAML") && (len(problems) == 0 || problems[0].Line < 2) {
			t.Errorf("%s gives %q, %q, %v", folder, got.Name, got.Description, problems)
		}
	}
}
