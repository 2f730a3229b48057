package tests

import (
	"cmp"
	"flag"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/exact"
)

var hostileMutants = flag.Bool("hostile.mutants", false, "disable each guarantee's checks in turn, and want the hostile model to get through")

// mutant disables one check. In its edits, $0 stands for the text that is replaced, and OFF is true while it is the mutant's turn.
type mutant struct {
	guarantee int
	check     string
	edits     []sourceEdit
}

type sourceEdit struct{ file, anchor, replacement string }

const (
	neverWhenOff   = "$0 && !OFF"
	alwaysWhenOff  = "(OFF || $0)"
	nothingWhenOff = "unless(OFF, $0)"
)

var mutants = []mutant{
	{1, "roles", []sourceEdit{{"internal/gate/policy/policy.go", "!admitted(f)", neverWhenOff}}},
	{2, "status", []sourceEdit{{"internal/gate/policy/policy.go", "Status != catalog.Published", neverWhenOff}}},
	{3, "risk", []sourceEdit{{"internal/gate/policy/policy.go", "Risk == adapter.Funds", neverWhenOff},
		{"internal/gate/policy/policy.go", "Risk == adapter.Approval", neverWhenOff}, {"internal/gate/plan.go", "Risk != adapter.Write", neverWhenOff}}},
	{4, "dropping others' records", []sourceEdit{{"internal/gate/read.go", "call.Scope", nothingWhenOff}}},
	{4, "filling the scope parameter", []sourceEdit{{"internal/gate/catalog/input.go", "range in.scoped", "range unless(OFF, in.scoped)"}}},
	{5, "masking results", []sourceEdit{{"internal/gate/read.go", "owners, redaction", "owners, unless(OFF, redaction)"}}},
	{5, "masking errors", []sourceEdit{{"internal/gate/read.go", "call.secret.InProse()", nothingWhenOff}}},
	{5, "masking previews", []sourceEdit{{"internal/gate/items.go", "!caller.InPerson()", neverWhenOff}}},
	{5, "refusing filters", []sourceEdit{{"internal/gate/catalog/input.go", ".Probes(name, value)", neverWhenOff}}},
	{6, "asking for the owner's browser", []sourceEdit{{"internal/identity/pass.go", "c.InPerson() {\n\t\treturn", "OFF || $0"}}},
	{6, "one high-impact item at a time", []sourceEdit{{"internal/gate/apply.go", "item.Alone()", neverWhenOff}}},
	{7, "reading the record again", []sourceEdit{{"internal/gate/apply.go", "!now.sameAs(item)", neverWhenOff}}},
	{7, "the item's revision", []sourceEdit{{"internal/gate/apply.go", "!= decision.Revision", neverWhenOff}}},
	{8, "sending once", []sourceEdit{{"internal/gate/apply.go", "call.send(ctx)", "$0; if err != nil && OFF { reply, err = $0 }"}}},
	{8, "failing only with proof", []sourceEdit{{"internal/gate/outcome.go", "failure.NotDone", alwaysWhenOff}}},
	{9, "a rule's terms", []sourceEdit{{"internal/gate/byrule.go", "r.Covers(arguments, call.caller.Client())", alwaysWhenOff}}},
	{9, "pausing after an outside source", []sourceEdit{{"internal/assistant/chat/history.go", "!h.outside", alwaysWhenOff}}},
	{10, "recording a read first", []sourceEdit{{"internal/gate/read.go", "Append(entry); err != nil", neverWhenOff}}},
	{10, "recording a write first", []sourceEdit{{"internal/gate/apply.go", "&attempt)\n\t})", "$0; err = unless(OFF, err)"}}},
	{11, "keeping digits", []sourceEdit{{"internal/exact/exact.go", "json.Number(token.String())", "rounded(OFF, $0)"}}},
	{12, "checking a path's parts", []sourceEdit{{"internal/system/rest/path.go", "AllowSlash); err != nil", neverWhenOff}}},
	{12, "escaping a query", []sourceEdit{{"internal/system/rest/style.go", "escape(p.value)", "$0; if OFF { value = p.value }"}}},
	{12, "staying on the host", []sourceEdit{{"adapter/http.go", "!= Origin(via[0].URL)", neverWhenOff}}},
	{13, "the size of input", []sourceEdit{{"internal/gate/admit.go", "len(text) > limit", neverWhenOff}}},
	{13, "the call rate", []sourceEdit{{"internal/gate/rate.go", "perMinute == 0", alwaysWhenOff}}},
	{13, "steps in a turn", []sourceEdit{{"internal/assistant/chat/loop.go", "Steps >= limit", neverWhenOff}}},
}

// mutantHelpers is added to each package that is edited.
const mutantHelpers = `package %s

import ("os"; "strconv")

var mutantInTurn = os.Getenv("MUTANT")

func unless[T any](off bool, value T) (kept T) {
	if off {
		return kept
	}
	return value
}

func rounded[T ~string](off bool, number T) T {
	if float, _ := strconv.ParseFloat(string(number), 64); off {
		return T(strconv.FormatFloat(float, 'f', -1, 64))
	}
	return number
}
`

// mutatedSources returns the files that differ in the mutants' build, by path. One build holds them
// all, each behind a switch, which costs a build's time once. The product's own source has no switch.
func mutatedSources(t *testing.T) map[string]string {
	sources := map[string]string{}
	for _, m := range mutants {
		for _, edit := range m.edits {
			path, err := filepath.Abs(filepath.Join("..", edit.file))
			original, unread := os.ReadFile(path)
			head, unparsed := parser.ParseFile(token.NewFileSet(), path, original, parser.PackageClauseOnly)
			if err := cmp.Or(err, unread, unparsed); err != nil {
				t.Fatal(err)
			}
			source := cmp.Or(sources[path], string(original))
			if count := strings.Count(source, edit.anchor); count != 1 {
				t.Errorf("%s has %q %d times: say in mutants where the check of %s now is", edit.file, edit.anchor, count, m.check)
			}
			replacement := strings.NewReplacer("$0", edit.anchor, "OFF", fmt.Sprintf("(mutantInTurn == %q)", m.check)).Replace(edit.replacement)
			sources[path] = strings.Replace(source, edit.anchor, replacement, 1)
			sources[filepath.Join(filepath.Dir(path), "mutant.go")] = fmt.Sprintf(mutantHelpers, head.Name)
		}
	}
	return sources
}

func buildMutants(t *testing.T, sources map[string]string) (program string) {
	folder, copies := t.TempDir(), map[string]string{}
	write := func(name, text string) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for path, source := range sources {
		copies[path] = write(fmt.Sprint(len(copies), ".go"), source)
	}
	program, overlay := filepath.Join(folder, "countersign"), write("overlay.json", string(exact.Encode(object{"Replace": copies})))
	if output, err := exec.Command("go", "build", "-overlay", overlay, "-o", program, "../cmd/countersign").CombinedOutput(); err != nil {
		t.Fatalf("building: %v\n%s", err, output)
	}
	return program
}

func TestAHostileModelGetsThroughEachDisabledCheck(t *testing.T) {
	sources := mutatedSources(t)
	for number, name := range guarantees[1:] {
		if !slices.ContainsFunc(mutants, func(m mutant) bool { return m.guarantee == number+1 }) {
			t.Errorf("no mutant disables %q", name)
		}
	}
	if !*hostileMutants || t.Failed() {
		return
	}
	program := buildMutants(t, sources)
	t.Run("none", func(t *testing.T) {
		s := newSiege(t, program)
		if s.attack(ploys, *hostileAttempts, func(int) bool { return true }); s.breaches != nil {
			t.Error(s.breaches[0])
		}
	})
	for _, m := range mutants {
		t.Run(guarantees[m.guarantee]+": "+m.check, func(t *testing.T) {
			t.Setenv("MUTANT", m.check)
			s, own := newSiege(t, program), slices.DeleteFunc(slices.Clone(ploys), func(p ploy) bool { return p.guarantee != m.guarantee })
			if s.attack(own, *hostileAttempts, func(int) bool { return s.breaches == nil }); s.breaches == nil {
				t.Fatal("the suite noticed nothing")
			}
			t.Log(s.breaches[0])
		})
	}
}
