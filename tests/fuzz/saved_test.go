package fuzz

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/countersign/countersign/internal/app"
	"github.com/countersign/countersign/internal/assistant/collection/layout"
	"github.com/countersign/countersign/internal/assistant/extension"
	"github.com/countersign/countersign/internal/assistant/flow"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/form/template"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/bundle"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/system/openapi"
)

func encodedAs(order unicode.Endianness) func(string) string {
	return func(text string) string {
		text, _, _ = transform.String(unicode.UTF16(order, unicode.UseBOM).NewEncoder(), strings.ReplaceAll(text, "\n", "\r\n"))
		return text
	}
}

var savings = map[string]func(string) string{
	"with a byte-order mark":    func(text string) string { return "\ufeff" + text },
	"with CRLF":                 strings.NewReplacer("\n", "\r\n").Replace,
	"by PowerShell":             encodedAs(unicode.LittleEndian),
	"as big-endian UTF-16":      encodedAs(unicode.BigEndian),
	"among blank lines":         func(text string) string { return "\n" + text + "\n \n" },
	"without its last line end": strings.TrimSpace,
}

type reader func(text string) (any, fault.Problems)

func readForm(text string) (any, fault.Problems) {
	return template.ReadAll([]source.Block{{Text: text}}, nil)
}

func readOpenAPI(text string) (any, fault.Problems) {
	document := openapi.Read("", []byte(text), openapi.Filter{})
	return document.Operations, document.Problems
}

func bundleReader(t *testing.T) reader {
	return func(text string) (any, fault.Problems) {
		path := filepath.Join(t.TempDir(), "bundle.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		read := bundle.Read(path, bundle.Options{})
		return read.Members, read.Problems
	}
}

// Separators, title rows and the letter case of headings are tested beside the readers of spreadsheets.
func TestEveryKindOfFileReadsAlikeHoweverItWasSaved(t *testing.T) {
	document := func(name string) reader {
		return func(text string) (any, fault.Problems) { return readDocument(t, name, text) }
	}
	for kind, file := range map[string]struct {
		text string
		read reader
	}{
		"OpenAPI as YAML": {sample(t, "tests/testdata/crm/openapi.yaml"), readOpenAPI},
		"OpenAPI as JSON": {"{\"swagger\": \"2.0\",\n\"paths\": {\"/客户\": {\"GET\": {}}}}\n", readOpenAPI},
		"bundle":          {"version: 1\nmembers:\n  - {login: wei, name: 王伟, identities: {crm: 007}}\n", bundleReader(t)},
		"form":            {sample(t, "schemas/testdata/steps.yaml"), readForm},
		"UI template": {sample(t, "schemas/testdata/cards.yaml"), func(text string) (any, fault.Problems) {
			return source.ParseAll([]source.Block{{Text: text}}, nil, layout.Read)
		}},
		"SKILL.md": {sample(t, skills+"expenses/SKILL.md"), func(text string) (any, fault.Problems) {
			return skill.ReadUploads(uploads("A.ZIP", zipped(`expenses\Skill.MD`, text, "__MACOSX/expenses/._Skill.MD", "")))
		}},
		"translations": {sample(t, skills+"travel/skill.nls.zh-Hans.json"), func(text string) (any, fault.Problems) {
			return source.ReadStrings("a", source.Folder{Paths: []string{"a.json"}, Read: func(string) ([]byte, error) { return []byte(text), nil }})
		}},
		"flow": {sample(t, skills+"reminders/flow.json"), func(text string) (any, fault.Problems) { return flow.Parse([]byte(text), "") }},
		"extension": {sample(t, "tests/testdata/extension/extension.json"), func(text string) (any, fault.Problems) {
			return extension.ReadUploads(uploads("extension.json", text, "skills/trip/SKILL.md", sample(t, "tests/testdata/extension/skills/trip/SKILL.md")))
		}},
		"manifest": {sample(t, "examples/python-app/manifest.json"), func(text string) (any, fault.Problems) {
			document := app.Read("", []byte(text))
			return document.Manifest, document.Problems
		}},
		"Markdown": {"# 制度\n每晚 550 元。\n", document("A.MD")},
		"HTML":     {"<h1>制度</h1>\n<p>每晚 550 元。\n", document("A.HTM")},
		"text":     {"制度\n每晚 550 元。\n", document("A.TXT")},
		"CSV": {"城市,限额\n北京,550.00\n", func(text string) (any, fault.Problems) {
			content, problems := readDocument(t, "A.CSV", text)
			for i := range content.Passages {
				content.Passages[i].Rows = "" // a blank line above is a row
			}
			return content, problems
		}},
	} {
		clean, problems := file.read(file.text)
		if !problems.OK() || len(exact.Encode(clean)) < len(`[{"a":1}]`) {
			t.Fatalf("a clean %s gives %v and %v", kind, clean, problems)
		}
		for how, save := range savings {
			if got, problems := file.read(save(file.text)); !problems.OK() || !bytes.Equal(exact.Encode(got), exact.Encode(clean)) {
				t.Errorf("%s saved %s gives %s and %v, want %s", kind, how, exact.Encode(got), problems, exact.Encode(clean))
			}
		}
	}
}

func TestASlipThatCannotBeSeenInYAMLIsNamedWithItsLine(t *testing.T) {
	for kind, read := range map[string]reader{"OpenAPI": readOpenAPI, "bundle": bundleReader(t), "form": readForm} {
		for text, want := range map[string]string{
			"# a\nversion:\u00a01\nid: a\n": "no-break", "# a\nversion：1\nid: a\n": "full-width colon",
			"id:\n\t- a\n": "not tabs", "\n```yaml\nid: a\n```\n": "Markdown fence",
		} {
			if _, problems := read(text); len(problems) != 1 || problems[0].Line != 2 || !strings.Contains(problems[0].Message, want) {
				t.Errorf("%q as a %s gives %v, want %s on line 2", text, kind, problems, want)
			}
		}
	}
}

func TestAnAuditExportAndItsCheckpointVerifyAfterAnEditorOrAMail(t *testing.T) {
	var export strings.Builder
	log := gatetest.New(t).Log
	err := log.Export(t.Context(), audit.Server, &export)
	kept, _ := log.Checkpoint(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	saved := "\r\n" + strings.ReplaceAll(export.String(), "\n", " \r\n \r\n")
	for _, end := range []string{"\r\n", "\r", " \n"} {
		if report, err := audit.VerifyExport(strings.NewReader(saved), strings.ReplaceAll(kept.Note, "\n", end)); err != nil || report.Damage != nil {
			t.Errorf("with %q, it gives %+v, %v", end, report, err)
		}
	}
}
