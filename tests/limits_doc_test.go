package tests

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// constantIn evaluates a constant that is made of literals. Most are not exported.
func constantIn(t *testing.T, folder, name string) (value string) {
	files, _ := filepath.Glob(filepath.Join("../internal", folder, "*.go"))
	for _, path := range files {
		if text, _ := os.ReadFile(path); !strings.Contains(string(text), name) {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && spec.Names[0].Name == name && spec.Values != nil {
				result, _ := types.Eval(token.NewFileSet(), nil, token.NoPos, types.ExprString(spec.Values[0]))
				value = fmt.Sprint(result.Value)
			}
		}
	}
	return value
}

func TestBoundedTheDocumentedLimitsAreThoseOfTheCode(t *testing.T) {
	page, _ := os.ReadFile("../docs/limits.md")
	const figure = `\| ([\d,]+) ?([KMG]iB)?[^|\n]*\|`
	number := func(digits, unit string) string {
		n, _ := strconv.Atoi(strings.ReplaceAll(digits, ",", ""))
		return strconv.Itoa(n << map[string]int{"KiB": 10, "MiB": 20, "GiB": 30}[unit])
	}
	fixed := regexp.MustCompile(figure+" `([./\\w]+)\\.(\\w+)` \\|").FindAllStringSubmatch(string(page), -1)
	if named := strings.Count(string(page), "` |\n"); len(fixed) == 0 || len(fixed) != named {
		t.Errorf("%d rows name a constant, and %d can be read", named, len(fixed))
	}
	for _, row := range fixed {
		if got := constantIn(t, row[3], row[4]); got != number(row[1], row[2]) {
			t.Errorf("%s, but it is %q", row[0], got)
		}
	}
	defaults, _ := exact.Decode(exact.Encode(catalog.DefaultSettings().Limits))
	for name, value := range defaults.(object) {
		if row := regexp.MustCompile("`" + name + "` " + figure).FindStringSubmatch(string(page)); row == nil || number(row[1], row[2]) != exact.Text(value) {
			t.Errorf("%s is %v by default, and is documented as %q", name, value, row)
		}
	}
}
