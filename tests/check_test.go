package tests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/exact"
)

func TestCheckSaysWhatAFileIsAndWhatIsWrongWithIt(t *testing.T) {
	t.Parallel()
	write := func(name, text string) string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for path, want := range map[string]map[string]string{
		"testdata/crm/openapi.yaml": {"kind": "openapi", "ok": "true", "problems": "[]", "skipped": "[]",
			"capabilities.*.risk": `["read","read","write","funds"]`, "capabilities.3.code": "refund", "capabilities.1.inputSchema.required": `["id"]`},
		"testdata/crm/skills/customers":                                                            {"kind": "skill", "ok": "true", "name": "customers", "description": "Look after my customers.", "forms": "[]"},
		"../examples/office/countersign/bundle.yaml":                                               {"kind": "bundle", "ok": "true", "problems.*.severity": `["warning","warning","warning","warning"]`},
		"testdata/crm/bundle.yaml":                                                                 {"kind": "bundle", "ok": "false", "problems.3.line": "6"}, // its address is a placeholder
		write("cut.json", "{\"openapi\": \"3.0.0\",\n\"paths\": {"):                                {"kind": "openapi", "ok": "false", "problems.0.line": "2", "capabilities": "[]"},
		"../examples/office/countersign/skills/receivables/receivables.yaml":                       {"kind": "ui", "ok": "true"},
		write("ui.json", "{\"version\": 1,\n\"type\": \"Editor\", \"rows\": {}, \"actions\": []}"): {"kind": "ui", "ok": "false", "problems.1.line": "2"},
		write("notes.txt", "hello"):                                                                {"kind": "unknown", "ok": "false"},
		"testdata/missing.yaml":                                                                    {"kind": "unknown", "ok": "false"},
	} {
		output, code := runCommand(t, "check", path, "--json")
		found, err := exact.Decode([]byte(output))
		if err != nil || (code == 0) != (want["ok"] == "true") {
			t.Errorf("%s exits %d with %s", path, code, output)
		}
		for field, value := range want {
			if got := exact.Text(pick(found, strings.Split(field, "."))); got != value {
				t.Errorf("%s: %s is %s, want %s", path, field, got, value)
			}
		}
	}
	wantCommand(t, 1, "bundle.yaml:6: error: ", "check", "testdata/crm/bundle.yaml")
}
