package source_test

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/countersign/countersign/internal/assistant/form/source"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

func parse(text string) (string, fault.Problems) {
	var problems fault.Problems
	root := source.Parse(source.Block{File: "f.yaml", Line: 10, Text: text}, nil, &problems)
	return string(root.JSON()), problems
}

func wantProblem(t *testing.T, problems fault.Problems, want string) {
	t.Helper()
	place, cause, _ := strings.Cut(want, " ")
	if len(problems) == 0 || !strings.HasPrefix(problems[0].String(), place+": ") || !strings.Contains(problems[0].Message, cause) {
		t.Errorf("got %.500v, want %s", problems, want)
	}
}

func TestExactScalarsFollowTheCoreSchema(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a: 甲\r\n")
	for text, want := range map[string]string{
		"[yes, no, on, 2026-01-01, 1_000, 12:30, 0b1, True, ~, '7']":  `["yes","no","on","2026-01-01","1_000","12:30","0b1",true,null,"7"]`,
		"[0.10, 1234567890123456789, 010, 0o17, 0x1F, +1, .5, 1.5e3]": `[0.10,1234567890123456789,10,15,31,1,0.5,1500]`,
		"\ufeff---\r\na: 甲\r\n...\r\n":                                `{"a":"甲"}`,
		utf16:                                                         `{"a":"甲"}`,
		"{\n\t\"a\":\"\\ud83d\\ude00\\/\"\n}":                         `{"a":"😀/"}`,
	} {
		if got, problems := parse(text); got != want || problems != nil {
			t.Errorf("%q gave %s, %v", text, got, problems)
		}
	}
}

func TestWhatHostsReadDifferentlyIsRefusedByLine(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: 2\na: 3":              "f.yaml:13 given twice, first on line 11",
		"a: 1\n2: b":                    "f.yaml:12 key must be text",
		"a: &x 1\nb: *x":                "f.yaml:11 anchors and aliases",
		"a:\n  - !!str 1":               "f.yaml:12 tags",
		"a: .inf":                       "f.yaml:11 finite",
		"a: 1e999999999":                "f.yaml:11 finite",
		"a:\n  <<: {b: 1}":              "f.yaml:12 << is not allowed",
		"__proto__: 1":                  "f.yaml:11 __proto__ is not allowed",
		"a: 1\n---\nb: 2":               "f.yaml:12 second YAML document",
		"a: 1\nb: %key%":                "f.yaml:12 not valid YAML",
		"a: 1\nb: \xb2\xee":             "f.yaml:12 not UTF-8",
		"a:\n\tb: 1":                    `f.yaml:12 in "\tb: 1"`,
		"# nothing":                     "f.yaml:11 empty",
		strings.Repeat("- ", 14):        "f.yaml:11 more than 12 levels",
		strings.Repeat("- 1\n", 15_000): "f.yaml:15010 too many values",
		strings.Repeat("#", 128<<10+1):  "f.yaml:11 larger than 128 KiB",
	} {
		got, problems := parse(text)
		if wantProblem(t, problems, want); got != "" {
			t.Errorf("%.50q gave %s", text, got)
		}
	}
}

func folder(files map[string]string) source.Folder {
	return source.Folder{Location: "skill", Paths: slices.Collect(maps.Keys(files)), Read: func(path string) ([]byte, error) {
		if text, ok := files[path]; ok {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	}}
}

func discover(body string, files map[string]string) (source.Set, fault.Problems) {
	return source.Discover(source.Block{File: "SKILL.md", Line: 3, Text: strings.ReplaceAll(body, "'''", "```")}, folder(files))
}

func TestOnlyBlocksAtTheRootCount(t *testing.T) {
	set, problems := discover("Intro\n'''amble-form\nid: a\n'''\n\n> '''amble-form\n> id: quoted\n> '''\n\n- '''amble-ui\n  id: listed\n  '''\n\nOr:\n\n"+
		"~~~~markdown\n'''amble-form\nid: shown\n'''\n~~~~\n'''amble-ui-ref\npath: ui/b.json\n'''\n~~~amble-form\nid: c\n~~~", map[string]string{"ui/b.json": "{}"})
	want := source.Set{Forms: []source.Block{{File: "SKILL.md", Line: 5, Text: "id: a\n"}, {File: "SKILL.md", Line: 27, Text: "id: c\n"}}, UI: []source.Block{{File: "skill/ui/b.json", Text: "{}"}}}
	if !slices.Equal(set.Forms, want.Forms) || !slices.Equal(set.UI, want.UI) || problems != nil {
		t.Errorf("got %+v, %v", set, problems)
	}
}

func TestAReferenceStaysWithinTheSkill(t *testing.T) {
	files := map[string]string{"a.yaml": "{}", "big.yaml": strings.Repeat(" ", 200_001)}
	for reference, want := range map[string]string{
		"path: ./a.yaml": "lead down", "path: ../a.yaml": "lead down", "path: /a.yaml": "lead down", `path: x\a.yaml`: "lead down", "path: x//a.yaml": "lead down",
		"path: b.yaml": "no file b.yaml", "path: big.yaml": "more than 200000 bytes", "{path: a.yaml, id: x}": `no key "id"`, "a.yaml": "must be a map",
	} {
		_, problems := discover("'''amble-form-ref\n"+reference+"\n'''", files)
		wantProblem(t, problems, "SKILL.md:5 "+want)
	}
}

func TestOneFaultOrARepeatedIDLeavesNoTemplate(t *testing.T) {
	read := func(n *source.Node) (string, string) {
		id := n.Need("id").Identifier()
		return n.Get("title").Display(0, 9), id
	}
	for second, want := range map[string]string{"id: a": "b:1 already that of a template in a", "id: B": "b:1 small letters", "id: b\ntitle: '%t%'": "b:2 not in skill.nls.json"} {
		templates, problems := source.ParseAll([]source.Block{{File: "a", Text: "id: a"}, {File: "b", Text: second}}, nil, read)
		if wantProblem(t, problems, want); templates != nil {
			t.Errorf("got %q", templates)
		}
	}
}

func TestEachKeyFallsBackByItself(t *testing.T) {
	strs, problems := source.ReadStrings(source.SkillStrings, folder(map[string]string{
		"skill.nls.json": `{"a":"A","b":"B","c":"C"}`, "skill.nls.zh-cn.json": `{"a":"简体中国"}`, "skill.nls.zh-Hans.json": `{"a":"简","b":"简"}`,
		"skill.nls.zh-TW.json": `{"c":"台"}`, "skill.nls.de.json": `{"a":"de"}`, "skill.nls.en-GB.json": `{"a":"GB"}`, "extension.nls.fr.json": `{"a":"fr"}`}))
	for locale, want := range map[string]string{"zh-CN": "简体中国简C", "zh-SG": "简简C", "zh": "简简C", "zh-TW": "AB台", "zh-HK": "ABC",
		"de-AT": "deBC", "en": "GBBC", "en-US": "ABC", "fr": "ABC", "": "ABC", "not a tag": "ABC"} {
		if got := strs.Text("%a%", locale) + strs.Text("%b%", locale) + strs.Text("%c%", locale); got != want || problems != nil {
			t.Errorf("%s gave %s, %v", locale, got, problems)
		}
	}
}

func TestOnlyWhatMembersReadIsLocalised(t *testing.T) {
	strs := source.Strings{"": {"k": "K", "unused": "U"}}
	var template exact.Object
	text := `{"actions":[{"input":{"title":{"value":{"label":"%k%"}}},"label":"@","prompt":"%k%"}],"help":"5%k%","maximum":0.10,"options":[{"label":"@","value":"%k%"}],"valueLabels":{"input":{"x":"@"}}}`
	if err := template.UnmarshalJSON([]byte(strings.ReplaceAll(text, "@", "%k%"))); err != nil {
		t.Fatal(err)
	}
	if got := string(exact.Encode(source.Localise(template, strs.UsedBy(template), "en"))); got != strings.ReplaceAll(text, "@", "K") || len(strs.UsedBy(template)[""]) != 1 {
		t.Errorf("got %s", got)
	}
}

func TestStringFilesMustAgree(t *testing.T) {
	for translation, want := range map[string]string{
		`{"b":"x"}`: "b has no default text", `{"a":"{other}"}`: "placeholders", `{"a":"{n}","a":"{n}"}`: "given twice", `{"a":{"b":"x"}}`: "must be text",
	} {
		_, problems := discover("", map[string]string{"skill.nls.json": `{"a":"{n} days"}`, "skill.nls.zh.json": translation})
		wantProblem(t, problems, "skill/skill.nls.zh.json:1 "+want)
	}
	_, problems := discover("", map[string]string{"skill.nls.zh.json": `{}`})
	wantProblem(t, problems, "skill/skill.nls.zh.json needs the default texts")
}
