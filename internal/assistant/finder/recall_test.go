package finder_test

import (
	"encoding/csv"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/system/openapi"
)

// question is answered by any of its operations.
type question struct {
	text       string
	operations []string
}

func corpusFile(t testing.TB, name string) []byte {
	corpus := os.Getenv("COUNTERSIGN_CORPUS")
	if corpus == "" {
		t.Skip("COUNTERSIGN_CORPUS is not set")
	}
	content, err := os.ReadFile(filepath.Join(corpus, name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func (s *scene) imported(operations []adapter.Operation) {
	s.Edit(func(e *catalog.Editor) error {
		_, err := e.Import("crm", operations)
		return err
	})
}

func (s *scene) recall(questions []question, least float64) {
	found := 0
	for _, q := range questions {
		best := s.finder.Best(s.t.Context(), s.Catalog.Now(), q.text, 5, all)
		if slices.ContainsFunc(best, func(c *catalog.Capability) bool { return slices.Contains(q.operations, c.Definition.Operation) }) {
			found++
		}
	}
	recall := 100 * float64(found) / float64(len(questions))
	if s.t.Logf("recall@5 is %.1f%%: %d of %d", recall, found, len(questions)); recall < least {
		s.t.Errorf("that is below %.0f%%", least)
	}
}

// toolE imports the set's tools, and returns its queries.
func (s *scene) toolE() (questions []question) {
	var descriptions map[string]string
	s.check(json.Unmarshal(corpusFile(s.t, "toolsearch/toole/plugin_des.json"), &descriptions))
	rows, err := csv.NewReader(strings.NewReader(string(corpusFile(s.t, "toolsearch/toole/all_clean_data.csv")))).ReadAll()
	s.check(err)
	var operations []adapter.Operation
	for _, name := range slices.Sorted(maps.Keys(descriptions)) {
		operations = append(operations, adapter.Operation{Key: name, Code: regexp.MustCompile(`\W`).ReplaceAllString(name, "_"), Title: name, Description: descriptions[name]})
	}
	s.imported(operations)
	for _, row := range rows[1:] {
		questions = append(questions, question{row[0], row[1:2]})
	}
	return questions
}

func TestRecallOnToolE(t *testing.T) {
	s := newScene(t)
	s.recall(s.toolE(), 65)
}

func TestRecallOnToolEWithEmbeddings(t *testing.T) {
	spec := model.EmbedderSpec{BaseURL: os.Getenv("COUNTERSIGN_TEST_EMBEDDINGS"), Model: os.Getenv("COUNTERSIGN_TEST_EMBEDDINGS_MODEL")}
	if spec.BaseURL == "" {
		t.Skip("COUNTERSIGN_TEST_EMBEDDINGS and COUNTERSIGN_TEST_EMBEDDINGS_MODEL do not name an endpoint and its model")
	}
	s := newScene(t)
	questions := s.toolE()
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(questions), func(i, j int) { questions[i], questions[j] = questions[j], questions[i] })
	s.recall(questions[:2000], 60)
	s.embedWith(spec)
	s.check(s.finder.Embed(t.Context()))
	s.recall(questions[:2000], 70)
	if problem := s.finder.Progress().Problem; problem != nil {
		t.Error(problem)
	}
}

// The questions are model-labelled. They were written from the document's paths alone, before any was searched for.
func TestRecallOfChineseQuestionsOnYudao(t *testing.T) {
	s := newScene(t)
	operations := openapi.Read("yudao.json", corpusFile(t, "openapi/yudao.json"), openapi.Filter{}).Offered()
	s.imported(operations)
	table, err := os.ReadFile("testdata/yudao.tsv")
	s.check(err)
	var questions []question
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		text, keys, _ := strings.Cut(row, "\t")
		for key := range strings.SplitSeq(keys, ",") {
			if !slices.ContainsFunc(operations, func(o adapter.Operation) bool { return o.Key == key }) {
				t.Errorf("the document has no %s", key)
			}
		}
		questions = append(questions, question{text, strings.Split(keys, ",")})
	}
	t.Log(len(operations), "operations")
	s.recall(questions, 55)
}
