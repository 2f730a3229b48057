package extension_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/assistant/extension"
	"github.com/countersign/countersign/internal/assistant/skill"
)

const (
	schema   = `{"type": "object", "properties": {}, "additionalProperties": false}`
	manifest = `{"specVersion": "1.0-draft", "publisher": "acme", "name": "trips", "version": "1.0.0", "displayName": "%name%", "engines": {"api": "1"},
"skills": ["./skills/trip/"],
"operations": [
	{"id": "acme.trips.save", "handler": "save", "title": "Save", "description": "Saves.", "exposeTo": ["page"], "effect": "write", "projectScoped": false, "inputSchema": ` + schema + `, "outputSchema": ` + schema + `},
	{"id": "acme.trips.find", "handler": "find", "title": "Find", "description": "Finds.", "exposeTo": ["agent", "page"], "effect": "read", "projectScoped": false, "inputSchema": ` + schema + `, "outputSchema": ` + schema + `}
]}`
	markdown = "---\nname: trip\ndescription: Trips.\n---\n```amble-form\n" + `{version: 1, id: trip, title: Trip, fields: [{name: a, type: text, label: A}],
 submit: {kind: operation, label: Save, operation: acme.trips.save, input: {},
  recovery: {operation: acme.trips.find}}}` + "\n```\n"
)

type entry struct {
	name, content string
	mode          fs.FileMode
	// claims is the size that an entry without content is said to unpack to.
	claims uint64
}

func packed(t *testing.T, edit *strings.Replacer, more ...entry) []skill.Upload {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, e := range append(more, entry{name: "extension.json", content: edit.Replace(manifest)}, entry{name: "extension.nls.json", content: `{"name": "出差"}`},
		entry{name: "skills/trip/SKILL.md", content: edit.Replace(markdown)}) {
		header := &zip.FileHeader{Name: e.name, Method: zip.Deflate, UncompressedSize64: e.claims}
		header.SetMode(e.mode | 0o644)
		create := archive.CreateHeader
		if e.claims > 0 {
			create = archive.CreateRaw
		}
		file, err := create(header)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = file.Write([]byte(e.content))
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return []skill.Upload{{Path: "trips" + extension.Ending, Content: content.Bytes()}}
}

func TestAnExtensionGivesItsOperationsAndSkills(t *testing.T) {
	x, problems := extension.ReadUploads(packed(t, strings.NewReplacer("\n", "\r\n", `{"spec`, "\ufeff"+`{"spec`)))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	got := fmt.Sprint(x.Name, x.Skills[0].Capabilities, x.Skills[0].Key("trip"), x.Operations[0].PageOnly, x.Operations[1].PageOnly)
	if want := "出差[acme_trips_save acme_trips_find]extension:acme.trips:triptrue false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFaultsHaveTheirFileAndLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"engines"`, `"engine"`, `extension.json:1: error: the manifest has no key "engine"`},
		{`%name%`, `%other%`, "extension.json:1: error: %other% is not in extension.nls.json"},
		{`./skills/trip/`, `../trip`, "extension.json:2: error: \"../trip\" must be a folder within"},
		{`"id": "acme.trips.find"`, `"id": "other.trips.find"`, "extension.json:5: error: id must be acme.trips. and a name"},
		{`"additionalProperties": false`, `"additionalProperties": true`, "extension.json:4: error: additionalProperties must be false"},
		{`["page"]`, `["agent"]`, "SKILL.md:7: error: acme.trips.save needs page in its exposeTo"},
		{`"write", "projectScoped": false`, `"write", "projectScoped": true`, "SKILL.md:7: error: acme.trips.save is projectScoped"},
		{"operation: acme.trips.find", "operation: acme.trips.save", "SKILL.md:8: error: acme.trips.save looks something up here"},
		{"operation: acme.trips.find", "operation: acme.other.find", "SKILL.md:8: error: acme.other.find is not one of the operations"},
		{"operation: acme.trips.find", "operation: crm_find", "SKILL.md:8: error: crm_find is not one of the skill's capabilities"},
	} {
		if _, problems := extension.ReadUploads(packed(t, strings.NewReplacer(c.old, c.new))); !strings.Contains(fmt.Sprint(problems), c.want) {
			t.Errorf("%s gave %v, want %s", c.new, problems, c.want)
		}
	}
}

func TestAnExtensionMayBeLargerThanASkill(t *testing.T) {
	page := entry{name: "web/index.js", content: strings.Repeat("0", skill.MaxBytes+1)}
	if _, problems := extension.ReadUploads(packed(t, strings.NewReplacer(), page)); len(problems) > 0 {
		t.Error(problems)
	}
}

func TestABadArchiveIsRefusedByName(t *testing.T) {
	for _, bad := range []entry{
		{name: "../outside.md"}, {name: "/outside.md"}, {name: "C:/outside.md"}, {name: "../.git/config"}, {name: "a/../../b/", mode: fs.ModeDir},
		{name: "skills/trip/link.md", content: "SKILL.md", mode: fs.ModeSymlink}, {name: "node_modules/link", content: "..", mode: fs.ModeSymlink},
		{name: "large.txt", claims: 250<<20 + 1},
	} {
		upload := packed(t, strings.NewReplacer(), bad)
		x, problems := extension.ReadUploads(upload)
		upload[0].Path = "trip.zip"
		s, asSkill := skill.ReadUploads(upload)
		if x.ID != "" || s.Code != "" || !strings.Contains(fmt.Sprint(problems.Err()), bad.name) || !strings.Contains(fmt.Sprint(asSkill.Err()), bad.name) {
			t.Errorf("%s gave %v and %v", bad.name, problems, asSkill)
		}
	}
}
