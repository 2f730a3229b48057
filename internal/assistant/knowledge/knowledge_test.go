package knowledge_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/knowledge"
	"github.com/countersign/countersign/internal/assistant/knowledge/extract"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db/dbtest"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/gate/policy"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/searxng"
)

const travel = "# 差旅费用报销制度\n## 住宿\n北京每晚 550.00 元。\n## 交通\n乘高铁二\n等座。\n## Meals\nThe allowance for dinners is 100.00 a day."

type scene struct {
	*gatetest.Fixture
	t      testing.TB
	base   *knowledge.Base
	member identity.Caller
}

func newScene(t *testing.T) *scene {
	t.Parallel()
	return setScene(t)
}

func setScene(t testing.TB) *scene {
	s := &scene{Fixture: gatetest.New(t), t: t}
	s.restart()
	s.member = s.Member("member", "", "member")
	return s
}

func (s *scene) restart() {
	s.base = knowledge.New(s.DB, s.Keys)
	s.Adapters = []adapter.Adapter{s.base.Adapter(), searxng.Adapter{}}
	s.Restart()
}

func (s *scene) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) upload(name, text string, replace bool, roles ...string) (d knowledge.Document, err error) {
	ctx := s.t.Context()
	err = s.Log.Configure(ctx, audit.Bundle, func(tx *audit.Tx) error {
		if err = s.Catalog.Edit(ctx, tx, func(e *catalog.Editor) error { return s.base.Offer(ctx, tx, e) }); err == nil {
			d, err = s.base.Add(ctx, tx, knowledge.Upload{Name: name, Data: []byte(text), Roles: roles, Replace: replace})
		}
		return err
	})
	return d, err
}

func (s *scene) add(name, text string, roles ...string) knowledge.Document {
	s.t.Helper()
	d, err := s.upload(name, text, true, roles...)
	s.check(errors.Join(err, s.base.Index(s.t.Context())))
	return d
}

func (s *scene) documents() []knowledge.Document {
	documents, err := s.base.Documents(s.t.Context())
	s.check(err)
	return documents
}

func (s *scene) call(caller identity.Caller, code, query string) (json.RawMessage, error) {
	answer, err := s.Gate.Call(s.t.Context(), caller, gate.Request{Capability: code, Arguments: exact.Encode(map[string]string{"query": query})})
	return answer.Result, err
}

// finds checks the texts that a search gives, in order.
func (s *scene) finds(caller identity.Caller, query string, want ...string) []knowledge.Found {
	s.t.Helper()
	result, err := s.call(caller, knowledge.Search, query)
	s.check(err)
	var got struct{ Passages []knowledge.Found }
	s.check(json.Unmarshal(result, &got))
	if !slices.EqualFunc(got.Passages, want, func(f knowledge.Found, text string) bool { return strings.Contains(f.Text, text) }) {
		s.t.Errorf("%q finds %s, want %q", query, result, want)
	}
	return got.Passages
}

func TestSearchFindsChineseAndEnglishWithTheirPlace(t *testing.T) {
	s := newScene(t)
	if len(s.Catalog.Now().Connections()) != 1 {
		t.Error("there is a built-in connection before any document")
	}
	s.add("policy.md", travel)
	found := s.finds(s.member, "去北京住宿一晚多少钱？", "550.00")[0]
	if found.Number != 1 || found.Document != "policy.md" || found.Heading != "差旅费用报销制度 › 住宿" {
		t.Errorf("found %+v", found)
	}
	s.finds(s.member, "what is my dinner allowance", "100.00")
	s.finds(s.member, "二等", "高铁")
	s.finds(s.member, "铁", "高铁")
	s.finds(s.member, "铁矿")
	if len(s.Entries(audit.Filter{Action: "capability.read"})) != 5 || len(s.Entries(audit.Filter{Action: "document.add"})) != 1 {
		t.Error("the searches and the upload are not all on record")
	}
}

func TestTextStaysTextInAQuery(t *testing.T) {
	s := newScene(t)
	s.add("policy.md", travel)
	for _, query := range []string{`dinner" OR "x`, `NOT dinner*`, `dinner'); --`, `!dinner & (x:* | ?)`, "dinner\x00$1"} {
		s.finds(s.member, query, "100.00")
	}
	s.finds(s.member, `* % _ ?`)
}

func TestAsTheMemberOnlyTheirRolesDocumentsAreFound(t *testing.T) {
	s := newScene(t)
	finance := s.Member("finance", "", "member", "finance")
	s.add("pay.txt", "奖金系数 1.35", "finance", "board")
	s.finds(finance, "奖金", "1.35")
	s.finds(s.member, "奖金")
	s.finds(s.Member("admin", "", "admin"), "奖金")

	d := s.add("pay.txt", "奖金系数 1.40")
	s.finds(finance, "奖金", "1.40")
	s.finds(s.member, "奖金")

	s.Configure(func(tx *audit.Tx) error {
		_, err := s.base.SetRoles(t.Context(), tx, d.ID, []string{"member2"})
		return err
	})
	s.finds(finance, "奖金")
}

func TestReviewedAWithdrawalOutlastsUploadsAndRestarts(t *testing.T) {
	s := newScene(t)
	s.add("a.md", travel)
	for _, withdraw := range []func(){
		func() { s.Review(knowledge.Search, catalog.Withdrawn, nil) },
		func() { s.Edit(func(e *catalog.Editor) error { return e.RemoveConnection("knowledge") }) },
	} {
		withdraw()
		s.restart()
		s.add("b.md", travel)
		if result, err := s.call(s.member, knowledge.Search, "住宿"); !errors.Is(err, policy.ErrNotPublished) {
			t.Errorf("got %s and %v", result, err)
		}
	}
}

func TestAReplacementTakesOverOnlyOnceItIsReady(t *testing.T) {
	s := newScene(t)
	s.add("a.txt", "limit 500")
	if _, err := s.upload("a.txt", "limit 1", false); !errors.Is(err, knowledge.ErrDocumentExists) {
		t.Errorf("an upload of the same name gave %v", err)
	}
	s.add("a.txt", "\xff\xc0")
	if d := s.documents()[0]; d.State != knowledge.Failed || !errors.Is(d.Problem, extract.ErrEncoding) {
		t.Errorf("got %+v", d)
	}
	_, err := s.upload("a.txt", "limit 550", true)
	s.check(err)
	s.finds(s.member, "limit", "500")
	s.check(s.base.Index(t.Context()))
	s.finds(s.member, "limit", "550")
	if documents := s.documents(); len(documents) != 1 {
		t.Errorf("got %+v", documents)
	}
}

// stopAt is a context that ends once indexing has come some way.
type stopAt struct {
	context.Context
	reached func() bool
	stop    func()
}

func (c stopAt) Err() error {
	if c.reached() {
		c.stop()
	}
	return c.Context.Err()
}

func TestIndexingShowsProgressAndResumesAfterRestarts(t *testing.T) {
	s := newScene(t)
	var text strings.Builder
	for i := range 2500 {
		fmt.Fprintf(&text, "part %d\n", 10000+i)
	}
	_, err := s.upload("parts.txt", text.String(), false)
	s.check(err)
	for range 4 {
		ctx, stop := context.WithCancel(t.Context())
		err := s.base.Index(stopAt{ctx, func() bool { return s.documents()[0].Percent > 70 }, stop})
		if s.restart(); !errors.Is(err, context.Canceled) || s.documents()[0].State != knowledge.Waiting {
			t.Fatalf("got %v and %+v", err, s.documents())
		}
		s.finds(s.member, "12345")
	}
	s.check(s.base.Index(t.Context()))
	s.finds(s.member, "12345", "part 12345")
}

func TestAFileThatKeepsEndingTheServerIsGivenUp(t *testing.T) {
	s := newScene(t)
	_, err := s.upload("a.md", travel, false)
	s.check(errors.Join(err, dbtest.Exec(t, s.DB, `UPDATE documents SET attempts = 3`), s.base.Index(t.Context())))
	if d := s.documents()[0]; d.State != knowledge.Failed {
		t.Errorf("got %+v", d)
	}
}

func TestDocumentsAreSealedAndErased(t *testing.T) {
	s := newScene(t)
	tables := []string{"documents", "document_files", "document_roles", "passages", "postings"}
	d := s.add("dinners.md", travel, "member")
	_, err := s.upload("waiting.md", travel, false)
	s.check(err)
	if stored := s.Stored(tables...); strings.Contains(stored, "dinner") || strings.Contains(stored, "住宿") {
		t.Errorf("stored in the clear: %s", stored)
	}
	for _, id := range []int64{d.ID, s.documents()[0].ID} {
		s.Configure(func(tx *audit.Tx) error { return s.base.Remove(t.Context(), tx, id) })
	}
	s.finds(s.member, "住宿")
	s.check(s.base.Index(t.Context()))
	if stored := strings.TrimSpace(s.Stored(tables...)); stored != "" {
		t.Errorf("left behind: %q", stored)
	}
}

// BenchmarkSearch sets a search of 10,000 passages beside one that has no term, which costs only the gate and its audit entry.
func BenchmarkSearch(b *testing.B) {
	s := setScene(b)
	s.Settings(func(settings *catalog.Settings) { settings.Limits.CallsPerMinute = 0 })
	for document := range 20 {
		var text strings.Builder
		for section := range 500 {
			fmt.Fprintf(&text, "## 第 %d 条\n%s编号 %d。\n", section, strings.Repeat("出差的住宿费凭发票报销，由部门负责人审批。", 10), document*500+section)
		}
		s.add(fmt.Sprint(document, ".md"), text.String())
	}
	for name, query := range map[string]string{"baseline": "?", "rare": "7777", "in every passage": "出差住宿费怎么报销"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := s.call(s.member, knowledge.Search, query)
				s.check(err)
			}
		})
	}
}
