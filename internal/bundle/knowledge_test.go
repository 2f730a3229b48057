package bundle_test

import (
	"slices"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/knowledge"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/system/searxng"
)

func TestKnowledgeFromABundleUndoesNothingDoneInTheConsole(t *testing.T) {
	s := newScene(t)
	base := knowledge.New(s.DB, s.Keys)
	s.Adapters = []adapter.Adapter{base.Adapter(), searxng.Adapter{}}
	start := func(text string) knowledge.Document {
		s.write("policy.md", text)
		_, problems := s.start("agents:", "knowledge: [{file: policy.md, roles: [member]}]\nwebSearch: {enabled: true, url: 'http://127.0.0.1:1'}\nagents:")
		documents, err := base.Documents(t.Context())
		if !problems.OK() || err != nil || len(documents) != 1 {
			t.Fatalf("got %v, %v and %+v", problems, err, documents)
		}
		return documents[0]
	}
	first := start("first")
	if !slices.Equal(first.Roles, []string{"member"}) || !knowledge.WebSearchIn(s.Catalog.Now()).Enabled || start("first").ID != first.ID {
		t.Errorf("got %+v", first)
	}

	s.Edit(knowledge.WebSearch{}.Apply)
	s.Review(knowledge.Search, catalog.Withdrawn, nil)
	s.Configure(func(tx *audit.Tx) error {
		_, err := base.SetRoles(t.Context(), tx, first.ID, []string{"manager"})
		return err
	})
	second := start("second")
	if now := s.Catalog.Now(); second.ID == first.ID || !slices.Equal(second.Roles, []string{"manager"}) ||
		knowledge.WebSearchIn(now).Enabled || now.Capability(knowledge.Search).Status != catalog.Withdrawn {
		t.Errorf("got %+v and %+v", second, now.Capabilities())
	}
}
