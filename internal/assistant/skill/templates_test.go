package skill_test

import (
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/assistant/skill"
)

func readRooms(markdown, form string) (skill.Skill, string) {
	read, problems := skill.ReadUploads([]skill.Upload{{Path: "rooms/SKILL.md", Content: []byte(markdown)}, {Path: "rooms/f.yaml", Content: []byte(form)},
		{Path: "rooms/skill.nls.json", Content: []byte(`{"name":"Rooms"}`)}, {Path: "rooms/skill.nls.zh.json", Content: []byte(`{"name":"会议室"}`)}})
	if problems.OK() {
		return read, ""
	}
	return read, problems.Err().Error()
}

func TestATemplatesErrorNamesItsFileAndLineHoweverTheFileWasSaved(t *testing.T) {
	const form = "version: 1\nid: room\ntitle: T\nfields: [{name: a, type: text, label: A}]\nsubmit: {kind: chat, label: Send}\n"
	const markdown = "---\nname: rooms\ndescription: Book\ndisplayName: '%name%'\n---\n\n\nText\n```amble-form-ref\npath: f.yaml\n```\n"
	read, problem := readRooms(markdown, form)
	if name, description := read.Displayed("zh"); problem != "" || len(read.Templates().Forms) != 1 || name != "会议室" || description != "Book" {
		t.Errorf("got %q, %q, %s", name, description, problem)
	}
	for _, save := range []*strings.Replacer{strings.NewReplacer(), strings.NewReplacer("\n", "\r\n"), strings.NewReplacer("---\nname", "\ufeff---\nname")} {
		for want, files := range map[string][2]string{
			"rooms/f.yaml:4: error: type":       {markdown, strings.Replace(form, "text", "txt", 1)},
			"rooms/SKILL.md:10: error: the ski": {strings.Replace(markdown, "f.yaml", "g.yaml", 1), form},
			"rooms/SKILL.md:14: error: the id":  {markdown + "```amble-form\n" + form + "```", form},
			"rooms/SKILL.md:4: error: %other%":  {strings.Replace(markdown, "%name%", "%other%", 1), form},
		} {
			if _, problem := readRooms(save.Replace(files[0]+"\n\n\u3000\n"), save.Replace(files[1])); !strings.HasPrefix(problem, want) {
				t.Errorf("got %q, want %q", problem, want)
			}
		}
	}
}
