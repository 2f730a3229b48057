package bundle

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/app"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

// These tests fail when configuration is added that an export would lose.

// filled returns a value in which no key is empty.
func filled[T any]() (value T) {
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem())
		case reflect.Struct:
			if source, ok := reflect.TypeAssert[*secretSource](v.Addr()); ok {
				source.Env = "X"
				return
			}
			for _, field := range keysOf(v) {
				fill(field)
			}
		case reflect.Map:
			element := reflect.New(v.Type().Elem()).Elem()
			fill(element)
			v.Set(reflect.MakeMap(v.Type()))
			v.SetMapIndex(reflect.ValueOf("k").Convert(v.Type().Key()), element)
		case reflect.Slice:
			if v.Type() == reflect.TypeFor[json.RawMessage]() {
				v.SetBytes([]byte(`{"z":9007199254740993,"a":[0.10,null]}`))
			} else {
				v.Set(reflect.MakeSlice(v.Type(), 1, 1))
				fill(v.Index(0))
			}
		case reflect.String:
			v.SetString("007")
		case reflect.Bool:
			v.SetBool(true)
		default:
			v.Set(reflect.ValueOf(7).Convert(v.Type()))
		}
	}
	fill(reflect.ValueOf(&value).Elem())
	return value
}

// reread writes a value as YAML, and reads that.
func reread[T any](t *testing.T, value T) (read T) {
	t.Helper()
	b, text := &Bundle{}, toYAML(value)
	if root := b.parse([]byte(text)); root != nil {
		(&decoder{problems: &b.Problems}).decode(root, "it", reflect.ValueOf(&read).Elem())
	}
	if !b.Problems.OK() {
		t.Fatalf("%v in\n%s", b.Problems, text)
	}
	return read
}

func wantSame(t *testing.T, got, want any) {
	t.Helper()
	if got, want := string(exact.Encode(got)), string(exact.Encode(want)); got != want {
		t.Errorf("it came back as\n%s\nand was\n%s", got, want)
	}
}

func TestEveryKeyIsReadAsItWasWritten(t *testing.T) {
	whole := filled[document]()
	whole.Settings = settingsOf(whole.Settings.Settings)
	read := reread(t, whole)
	whole.Settings.WritesStopped, whole.Settings.TwoPersonEndAskedBy = false, ""
	wantSame(t, read, whole)
	for name := range whole.entries() {
		if name == "" {
			t.Error("an entry has no name")
		}
	}
}

func TestEveryFieldOfAConnectionAndAProfileIsExported(t *testing.T) {
	connection, x := &catalog.Connection{ConnectionSpec: filled[catalog.ConnectionSpec]()}, &exporter{files: map[string][]byte{}, taken: map[string]bool{}}
	entry := reread(t, x.connectionOf(connection))
	(&Bundle{source: &Parcel{Files: x.files}}).readConnection(&entry)
	wantSame(t, entry.spec(), connection.ConnectionSpec)

	profile := filled[identity.Profile]()
	member := reread(t, memberOf("login", profile, false))
	wantSame(t, member.profile(), profile)
}

func TestEveryStoredFieldIsExportedOrKnownNotToBe(t *testing.T) {
	for _, c := range []struct {
		stored            any
		exported, leftOut string
	}{
		{catalog.Capability{}, "Code Connection Status Definition Review Reviewed Gone Declared", "Version Approved Endorsed"},
		{catalog.Connection{}, "Code ConnectionSpec HasCredential HasSecrets", "Lists"},
		{skill.Skill{}, "Code Name Description Version Capabilities Prompt Flow FrontMatter Files Extension Disabled", ""},
		{app.App{}, "ID Source Address Grants Report Manifest", "Origin Version SecretDigest"},
		{identity.Member{}, "Login Profile Test", "ID Links Notice"},
	} {
		for field := range reflect.TypeOf(c.stored).Fields() {
			if field.IsExported() && !slices.Contains(strings.Fields(c.exported+" "+c.leftOut), field.Name) {
				t.Errorf("%T has the new field %s: export it if it is configuration, and name it here", c.stored, field.Name)
			}
		}
	}
}

func TestEveryTableIsExportedOrKnownNotToBeConfiguration(t *testing.T) {
	const (
		exported = `settings members models embedder connections capabilities apps app_versions
			documents document_roles document_files skills skill_files agents eval_cases sign_in_providers notifier`
		ofMembers = `passes vouchers authenticators authorisations identity_holders rules rule_uses proposals items conversations events
			sources briefs forms form_files collections collection_submissions questions runs run_results feedback app_writes digests`
		ofTheInstallation = `audit_entries audit_head audit_checkpoints app_keys bundle_entries changes allowances spending
			skill_revisions eval_runs eval_results retention_cursor`
		derived = `vectors passages postings usage_cursor usage_counts usage_traces audit_blocks audit_block_kinds`
	)
	migrations, _ := filepath.Glob("../db/migrations/*.sql")
	var tables []string
	for _, migration := range migrations {
		text, _ := os.ReadFile(migration)
		for _, match := range regexp.MustCompile(`CREATE TABLE (\w+)`).FindAllStringSubmatch(string(text), -1) {
			tables = append(tables, match[1])
		}
	}
	known := strings.Fields(exported + " " + ofMembers + " " + ofTheInstallation + " " + derived)
	for _, table := range slices.Concat(tables, known) {
		if !slices.Contains(known, table) || !slices.Contains(tables, table) {
			t.Errorf("the table %s is new or gone: export it if it holds configuration, and name it here", table)
		}
	}
}

func TestExactAnyTextAndNumberSurvivesAnExport(t *testing.T) {
	pieces := []string{"", " ", "\t", "\n", "\r\n", "\u0085", "\u2028", "\ufeff", "\u3000", "\x00", "\x1b", "#", ": ", "- ", "'", `"`, `\`, "<<", "*", "&", "!", "|", ">",
		"{", "]", ",", "?", "%", "@", "---", "~", "null", "yes", "true", "007", "1e3", "0x1F", "1_000", "2026-01-02", "12:30", "张伟", "😀", "word"}
	numbers := []json.Number{"0", "-0", "0.10", "1e999", "1E+2", "9007199254740993", "123456789012345678901234567890"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var text string
		for range random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		agent := skill.Agent{Prompt: text, Skills: []string{text}, Starters: []skill.Starter{{
			Arguments: exact.Encode(map[string]any{text: []any{text, numbers[random.IntN(len(numbers))], map[string]string{text: text}}})}}}
		if wantSame(t, reread(t, agent), agent); t.Failed() {
			t.Fatal(toYAML(agent))
		}
	}
}
