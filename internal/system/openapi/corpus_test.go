package openapi_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/system/openapi"
	"github.com/countersign/countersign/internal/system/rest"
)

func corpusFile(t testing.TB, name string) []byte {
	t.Helper()
	corpus := os.Getenv("COUNTERSIGN_CORPUS")
	if corpus == "" {
		t.Skip("COUNTERSIGN_CORPUS does not name the folder of real documents")
	}
	data, err := os.ReadFile(filepath.Join(corpus, "openapi", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

var snakeCase = regexp.MustCompile(`^[a-z][a-z0-9_]{0,119}$`)

// checkUsable checks what must hold for whatever a document gives.
func checkUsable(t testing.TB, document *openapi.Document) {
	t.Helper()
	if err := document.Problems.Err(); err != nil {
		t.Fatal(err)
	}
	codes := map[string]bool{}
	for _, operation := range document.Operations {
		if codes[operation.Code] || !snakeCase.MatchString(operation.Code) {
			t.Errorf("%s: the code %q is taken or malformed", operation.Key, operation.Code)
		}
		codes[operation.Code] = true
		if err := catalog.CheckSchema(operation.InputSchema); err != nil {
			t.Errorf("%s: %v", operation.Key, err)
		}
		if _, err := rest.ParseTemplate(operation.Template); err != nil {
			t.Errorf("%s: %v", operation.Key, err)
		}
	}
}

// uncallable matches the only reasons for which a real operation may be skipped.
var uncallable = regexp.MustCompile(`files cannot be sent|wildcard|parameters/file leads nowhere`)

func TestCorpus(t *testing.T) {
	rows := strings.Split(strings.TrimSpace(string(corpusFile(t, "expected.tsv"))), "\n")[1:]
	for _, row := range rows {
		columns := strings.Split(row, "\t")
		t.Run(columns[0], func(t *testing.T) {
			data := corpusFile(t, columns[0])
			if !openapi.Recognise(data) {
				t.Error("it is not recognised")
			}
			document := openapi.Read(columns[0], data, openapi.Filter{})
			checkUsable(t, document)
			imported, skipped := len(document.Operations), len(document.Skipped)
			t.Logf("%d imported, %d skipped, %d warnings", imported, skipped, len(document.Problems))
			if strconv.Itoa(imported+skipped) != columns[2] {
				t.Errorf("%d imported and %d skipped, want %s in all", imported, skipped, columns[2])
			}
			for _, operation := range document.Skipped {
				if !uncallable.MatchString(operation.Reason) {
					t.Errorf("skipped %v", operation)
				}
			}
		})
	}
}

// BenchmarkNetBox compares a whole import with parsing the YAML alone.
func BenchmarkNetBox(b *testing.B) {
	data := corpusFile(b, "netbox-oas3.yaml")
	b.Run("parser", func(b *testing.B) {
		for b.Loop() {
			if err := yaml.Unmarshal(data, new(yaml.Node)); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("import", func(b *testing.B) {
		for b.Loop() {
			if document := openapi.Read("netbox", data, openapi.Filter{}); len(document.Operations) == 0 {
				b.Fatal(document.Problems)
			}
		}
	})
}
