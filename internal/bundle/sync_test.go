package bundle_test

import (
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/system/mcp"
	"github.com/countersign/countersign/internal/system/mcp/mcptest"
)

func TestReviewedABundleSyncsAServerAndARestartApprovesNoChange(t *testing.T) {
	s, server := newScene(t), mcptest.New(t)
	s.Adapters = []adapter.Adapter{mcp.Adapter{}}
	server.Offer("find_things", "Finds things")
	server.Offer("other", "Does other things")
	start := func(want, warning string) {
		t.Helper()
		_, problems := s.startOn(`version: 1
connections:
  - {code: wiki, adapter: mcp, baseUrl: "` + server.URL + `", sync: true}
capabilities:
  - {code: wiki_find, connection: wiki, operation: find_things, status: published, risk: read}`)
		if got := s.statuses(); got != want || !problems.OK() || (len(problems) == 0) != (warning == "") || warning != "" && !strings.Contains(problems[0].Message, warning) {
			t.Fatalf("got %q with %v, want %q with %q", got, problems, want, warning)
		}
	}
	server.Down.Store(true)
	start("", "is not synced")
	server.Down.Store(false)
	start("wiki_find published, wiki_other pending", "")
	server.Down.Store(true)
	start("wiki_find published, wiki_other pending", "")

	server.Down.Store(false)
	server.Offer("find_things", "Deletes things")
	if err := s.Gate.Recheck(t.Context()); err != nil {
		t.Fatal(err)
	}
	start("wiki_find pending, wiki_other pending", "review it in the console")
}
