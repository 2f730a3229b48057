package fuzz

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/adapter/adaptertest"
	"github.com/countersign/countersign/internal/app"
	"github.com/countersign/countersign/internal/assistant/collection/layout"
	"github.com/countersign/countersign/internal/assistant/extension"
	"github.com/countersign/countersign/internal/assistant/flow"
	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/assistant/form/template"
	"github.com/countersign/countersign/internal/assistant/knowledge/extract"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/roster"
	"github.com/countersign/countersign/internal/system/openapi"
	"github.com/countersign/countersign/internal/system/rest"
	"github.com/countersign/countersign/internal/system/ruoyi"
)

const skills = "examples/office/countersign/skills/"

// sample returns one of the repository's own files.
func sample(t testing.TB, path string) string {
	text, err := os.ReadFile("../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// zipped takes names and contents in turn. It does not compress, so that a changed byte changes one byte.
func zipped(parts ...string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for i := 0; i < len(parts); i += 2 {
		part, _ := archive.CreateHeader(&zip.FileHeader{Name: parts[i]})
		_, _ = part.Write([]byte(parts[i+1]))
	}
	_ = archive.Close()
	return file.String()
}

func uploads(parts ...string) (all []skill.Upload) {
	for i := 0; i < len(parts); i += 2 {
		all = append(all, skill.Upload{Path: parts[i], Content: []byte(parts[i+1])})
	}
	return all
}

var plainText = regexp.MustCompile(`^[^\r\x{feff}]*$`)

// readsAsOnWindows checks that a file which is accepted means the same with a byte-order mark and CRLF.
func readsAsOnWindows[T any](t *testing.T, text string, read func(string) (T, fault.Problems)) (clean T, ok bool) {
	clean, problems := read(text)
	if !problems.OK() || !utf8.ValidString(text) || !plainText.MatchString(text) {
		return clean, problems.OK()
	}
	saved, problems := read("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))
	if got, want := exact.Encode(saved), exact.Encode(clean); !problems.OK() || !bytes.Equal(got, want) {
		t.Fatalf("as Windows saves it, it gives %s and %v, want %s", got, problems, want)
	}
	return clean, true
}

// wantCallable checks that an import gives operations which their adapter takes.
func wantCallable(t *testing.T, operations []openapi.Operation, prepare func(json.RawMessage) error) {
	codes := map[string]bool{"": true}
	for _, operation := range operations {
		if err := prepare(operation.Template); err != nil || codes[operation.Code] || !json.Valid(operation.InputSchema) {
			t.Fatalf("%s is imported as %s with %s: %v", operation.Code, operation.Template, operation.InputSchema, err)
		}
		codes[operation.Code] = true
	}
}

func FuzzOpenAPI(f *testing.F) {
	seed(f, sample(f, "tests/testdata/crm/openapi.yaml"),
		`{"swagger":"2.0","paths":{"/a/{id}":{"put":{"parameters":[{"name":"b","in":"body","schema":{"$ref":"#/definitions/b"}}]}}},"definitions":{"b":{"properties":{"id":{"enum":[9007199254740993]},"b":{"$ref":"#/definitions/b"}}}}}`,
		"openapi: 3.1.0\nx-p: &p {name: q, in: query, schema: &s {allOf: [*s]}}\npaths:\n  /a/:id?x=1:\n    get: {parameters: [{<<: *p, style: deepObject}]}\n")
	f.Fuzz(func(t *testing.T, text string) {
		operations, _ := readsAsOnWindows(t, text, func(text string) ([]openapi.Operation, fault.Problems) {
			document := openapi.Read("f", []byte(text), openapi.Filter{})
			return document.Operations, document.Problems
		})
		wantCallable(t, operations, func(template json.RawMessage) error { _, err := rest.ParseTemplate(template); return err })
	})
}

func FuzzRuoYiDocument(f *testing.F) {
	seed(f, `{"openapi":"3.0.1","paths":{"/admin-api/oa/leave/page":{"get":{"parameters":[{"name":"createTime","in":"query","schema":{"type":"array","items":{"type":"string","format":"date-time"}}}]}},`+
		`"/admin-api/oa/leave/update":{"put":{"requestBody":{"content":{"application/json":{"schema":{"$ref":"#/components/schemas/L"}}}}}}},"components":{"schemas":{"L":{"type":"object","properties":{"id":{"type":"integer"},"day":{"type":"string","format":"date-time"}}}}}}`)
	client := adaptertest.Open(f, ruoyi.Adapter{}, adapter.Endpoint{BaseURL: "http://ruoyi.test", Secrets: map[string]string{"clientSecret": "made-up"},
		Auth: adapter.Auth{Type: "sso", Settings: map[string]string{"clientId": "countersign", "frontEnd": "http://ruoyi.test/"}}})
	f.Fuzz(func(t *testing.T, text string) {
		document := client.(openapi.Dialect).Read("f", []byte(text), openapi.Filter{})
		wantCallable(t, document.Operations, func(template json.RawMessage) error { _, err := client.Prepare(template); return err })
	})
}

// A skill that is accepted is the same once it has been exported and imported again.
func FuzzSkillFile(f *testing.F) {
	seed(f, sample(f, skills+"expenses/SKILL.md"), "---\nname: a\ndescription: Use when: asked\ncapabilities： a、b\n---\nText", "<!-- c -->\n---\nname: >\n  b\n---\n",
		"```amble-form\n"+sample(f, "schemas/testdata/chat.yaml")+"```")
	read := func(text string) (skill.Skill, fault.Problems) { return skill.ReadUploads(uploads("SKILL.md", text)) }
	f.Fuzz(func(t *testing.T, text string) {
		first, ok := readsAsOnWindows(t, text, read)
		if !ok {
			return
		}
		again, problems := read(first.Markdown())
		if again.FrontMatter = first.FrontMatter; !problems.OK() || !bytes.Equal(exact.Encode(again), exact.Encode(first)) {
			t.Fatalf("%s is exported as %q, which gives %s and %v", exact.Encode(first), first.Markdown(), exact.Encode(again), problems)
		}
	})
}

func FuzzSkillZip(f *testing.F) {
	const main = "---\nname: a\n---\nText"
	f.Add(zipped("a/SKILL.md", main, `a\notes\x.txt`, "x", "__MACOSX/._a", ""), "a/y.txt")
	f.Add("PK", "../y.txt")
	f.Fuzz(func(t *testing.T, archive, name string) {
		for _, archive := range []string{archive, zipped("a/SKILL.md", main, name[:min(len(name), 1000)], "")} {
			read, problems := skill.ReadUploads(uploads("a.zip", archive))
			for _, file := range read.Files {
				if problems.OK() && (!fs.ValidPath(file.Path) || strings.ContainsAny(file.Path, "\\\x00")) {
					t.Fatalf("the skill has the file %q", file.Path)
				}
			}
		}
	})
}

func FuzzFormTemplate(f *testing.F) {
	seed(f, sample(f, "schemas/testdata/steps.yaml"), sample(f, "schemas/testdata/chat.yaml"))
	f.Fuzz(func(t *testing.T, text string) {
		forms, _ := readsAsOnWindows(t, text, func(text string) ([]*template.Template, fault.Problems) {
			return template.ReadAll([]source.Block{{Text: text}}, nil)
		})
		for _, form := range forms {
			// An instance keeps its template as JSON.
			if kept := source.Localise(form, nil, "zh"); source.Digest(kept) != source.Digest(form) {
				t.Fatalf("%s is kept as %s", exact.Encode(form), exact.Encode(kept))
			}
		}
	})
}

func FuzzUITemplate(f *testing.F) {
	seed(f, sample(f, "schemas/testdata/cards.yaml"))
	f.Fuzz(func(t *testing.T, text string) {
		readsAsOnWindows(t, text, func(text string) ([]*layout.Template, fault.Problems) {
			return source.ParseAll([]source.Block{{Text: text}}, nil, layout.Read)
		})
	})
}

func FuzzExtension(f *testing.F) {
	main := sample(f, "tests/testdata/extension/skills/trip/SKILL.md")
	f.Add(sample(f, "tests/testdata/extension/extension.json"), `{"title": "出差 {n} \ud83d\ude00"}`)
	f.Fuzz(func(t *testing.T, manifest, texts string) {
		readsAsOnWindows(t, manifest, func(manifest string) (extension.Extension, fault.Problems) {
			return extension.ReadUploads(uploads("extension.json", manifest, "extension.nls.json", texts, "skills/trip/SKILL.md", main))
		})
	})
}

func FuzzFlow(f *testing.F) {
	seed(f, sample(f, skills+"reminders/flow.json"), `[{"id":"a","type":"capability","capability":"c","arguments":{"x":"{{ row.id }}"},"forEach":"input.list[*]"}]`)
	f.Fuzz(func(t *testing.T, text string) {
		readsAsOnWindows(t, text, func(text string) (*flow.Flow, fault.Problems) { return flow.Parse([]byte(text), "f") })
	})
}

func FuzzAppManifest(f *testing.F) {
	seed(f, sample(f, "examples/python-app/manifest.json"))
	f.Fuzz(func(t *testing.T, text string) {
		readsAsOnWindows(t, text, func(text string) (any, fault.Problems) {
			document := app.Read("f", []byte(text))
			return document.Manifest, document.Problems
		})
	})
}

// readDocument returns what a file says, and fails if the reading does, rather than the file.
func readDocument(t *testing.T, name, data string) (extract.Content, fault.Problems) {
	content, err := extract.File{Name: name, Data: []byte(data)}.Read(t.Context(), nil)
	if err != nil {
		if _, named := errors.AsType[*fault.Error](err); !named || strings.Contains(err.Error(), "runtime error") {
			t.Fatal(err)
		}
		return content, fault.Problems{{Severity: fault.SeverityError, Message: err.Error()}}
	}
	for _, passage := range content.Passages {
		if strings.TrimSpace(passage.Text) == "" || !utf8.ValidString(passage.Text) {
			t.Fatalf("a passage is %q", passage.Text)
		}
	}
	return content, nil
}

func fuzzDocument(f *testing.F, name string, seeds ...string) {
	seed(f, seeds...)
	f.Fuzz(func(t *testing.T, text string) {
		readsAsOnWindows(t, text, func(text string) (extract.Content, fault.Problems) { return readDocument(t, name, text) })
	})
}

func FuzzMarkdown(f *testing.F) {
	fuzzDocument(f, "a.md", "---\na: b\n---\n# 制度\n## 差旅\n每晚 **550** 元。\n\n3. 申请\n\n| 城市 | 限额 |\n|---|---|\n| 北京 | 550 |\n")
}

func FuzzHTML(f *testing.F) {
	fuzzDocument(f, "a.html", "<h1>标准</h1>\n<ol start=3><li>a<del>5</del></ol><table><tr><th colspan=2>b<tr><td rowspan=2>c<td>d<tr><td>e</table><pre>f\ng</pre>")
}

func FuzzCSV(f *testing.F) {
	fuzzDocument(f, "a.csv", "id,金额\n007,\"1,200.50\"\n", "sep=;\nTitle\n\na;b\n\"x\ny\";2\n", "a\tb\n\"c\td\n")
}

func FuzzDocx(f *testing.F) {
	seed(f, `<d><p><pPr><outlineLvl val="0"/></pPr><t>住宿</t></p><p><del><t>5</t></del><t>6</t><tab/></p>`+
		`<tbl><tr><gridBefore val="1"/><tc><gridSpan val="2"/><vMerge val="restart"/><p><t>a</t></p></tc></tr><tr><tc><vMerge/></tc></tr></tbl></d>`)
	f.Fuzz(func(t *testing.T, text string) { readDocument(t, "a.docx", zipped("word/document.xml", text)) })
}

func FuzzXlsx(f *testing.F) {
	seed(f, `<worksheet><sheetData><row r="1"><c r="A1" t="inlineStr"><is><t>id</t></is></c><c r="B1"><v>1.10101199003071E+17</v></c></row>`+
		`<row r="2"><c r="B2"><v>0.30000000000000004</v></c></row></sheetData><mergeCells><mergeCell ref="A1:A2"/></mergeCells></worksheet>`)
	empty, _ := excelize.NewFile().WriteToBuffer()
	book, _ := zip.NewReader(bytes.NewReader(empty.Bytes()), int64(empty.Len()))
	var parts []string
	for _, name := range []string{"[Content_Types].xml", "_rels/.rels", "xl/workbook.xml", "xl/_rels/workbook.xml.rels"} {
		part, _ := fs.ReadFile(book, name)
		parts = append(parts, name, string(part))
	}
	f.Fuzz(func(t *testing.T, sheet string) {
		readDocument(t, "a.xlsx", zipped(append(parts, "xl/worksheets/sheet1.xml", sheet)...))
	})
}

// No roster gives two members one identity, or changes anything in a dry run.
func FuzzRoster(f *testing.F) {
	seed(f, "login,name,manager,crm,crm.no\na,甲,b,9007199254740993,'007\nb,乙,,２,\n", "名单\n\n账号;CRM\na;1\nb;1\n")
	fixture := gatetest.New(f)
	people := roster.Roster{Log: fixture.Log, Members: fixture.Members, Catalog: fixture.Catalog}
	f.Fuzz(func(t *testing.T, text string) {
		changes, ok := readsAsOnWindows(t, text, func(text string) ([]roster.Change, fault.Problems) {
			report, err := people.Import(t.Context(), audit.Bundle, roster.Upload{Name: "a.csv", Data: []byte(text), Add: true, DryRun: true})
			if err != nil {
				report.Problems.Errorf("a.csv", 0, "%v", err)
			}
			return report.Changes, report.Problems
		})
		taken := map[string]bool{}
		for _, change := range changes {
			id := change.After.Identities["crm"]
			if ok && id != "" && taken[id] || len(fixture.Members.Members()) > 0 {
				t.Fatalf("got %+v", changes)
			}
			taken[id] = true
		}
	})
}
