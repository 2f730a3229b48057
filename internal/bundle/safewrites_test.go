package bundle_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
)

func TestABundleDeclaresSafeWrites(t *testing.T) {
	s := newScene(t)
	const preview = "{id: {from: input.id}}}"
	if _, problems := s.start(preview, preview+"\n    merge:"); !strings.Contains(fmt.Sprint(problems), "write merge: {}") {
		t.Errorf("a bare merge gave %v", problems)
	}
	_, problems := s.start(preview, `{id: {from: input.id}}, versionHeader: ETag}
    conditional: {header: If-Match}
    idempotency: {header: Idempotency-Key}
    merge: {}
    undo: {}`, "redact: [phone]", "result: {fields: [{path: level, label: 等级, values: {1: 高}}]}")
	if !problems.OK() {
		t.Fatal(problems)
	}
	write, read := s.Catalog.Now().Capability("shop_rename").Review, s.Catalog.Now().Capability("shop_mine").Review
	if got := exact.Encode([]any{write.Conditional, write.Idempotency, write.Merge, write.Undo, read.Result}); string(got) !=
		`[{"header":"If-Match"},{"header":"Idempotency-Key"},{},{},{"fields":[{"path":"level","label":"等级","values":{"1":"高"}}]}]` {
		t.Errorf("the labels are %s", got)
	}
}

func TestReviewedARestartKeepsNoOperationThatLeftItsDocument(t *testing.T) {
	s := newScene(t)
	s.start()
	without, _, _ := strings.Cut(description, "    patch:")
	s.write("api.yaml", without)
	_, problems := s.start()
	if c := s.Catalog.Now().Capability("shop_rename"); c.Status != catalog.Pending || !strings.Contains(fmt.Sprint(problems), "shop_rename has left the document") {
		t.Errorf("it is %s, with the problems %v", c.Status, problems)
	}
}
