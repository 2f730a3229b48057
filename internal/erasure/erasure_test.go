package erasure

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/assistant/chat/chattest"
	"github.com/countersign/countersign/internal/assistant/feedback"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/usage"
)

type scene struct {
	*chattest.Fixture
	t      *testing.T
	eraser *Eraser
}

func newScene(t *testing.T) scene {
	t.Parallel()
	f := chattest.New(t)
	f.AddModel(model.Price{})
	meter := usage.New(usage.Config{DB: f.DB, Log: f.Log, Members: f.Members, Catalog: f.Catalog, Gate: f.Gate, Library: f.Library})
	return scene{f, t, &Eraser{DB: f.DB, Log: f.Log, Members: f.Members, Catalog: f.Catalog, Assistant: f.Assistant, Usage: meter}}
}

func (s scene) propose(caller identity.Caller, id, name string) *proposal.Proposal {
	s.t.Helper()
	answer, err := s.Gate.Call(s.t.Context(), caller, gate.Request{Capability: "crm_update_customer", Arguments: json.RawMessage(`{"id":` + id + `,"name":"` + name + `"}`)})
	s.Check(err)
	return answer.Proposal
}

func (s scene) apply(caller identity.Caller, p *proposal.Proposal) {
	s.t.Helper()
	_, err := s.Gate.Apply(s.t.Context(), caller, p.ID, []gate.Decision{{ID: p.Items[0].ID, Revision: 1}})
	s.Check(err)
}

func (s scene) converse(caller identity.Caller) {
	s.t.Helper()
	conversation := s.Begin(caller)
	turn := s.Ask(caller, conversation, "我的客户", modeltest.Use("crm_list_customers", "{}"), modeltest.Say("两位"))
	box := feedback.Box{DB: s.DB, Log: s.Log, Keys: s.Keys, Members: s.Members, Catalog: s.Catalog, Assistant: s.Assistant}
	_, err := box.Put(s.t.Context(), caller, conversation, turn, "不对")
	s.Check(err)
}

func (s scene) want(counts map[string]int) {
	s.t.Helper()
	for table, want := range counts {
		var got int
		if s.Check(s.DB.QueryRowContext(s.t.Context(), `SELECT COUNT(*) FROM `+table).Scan(&got)); got != want {
			s.t.Errorf("%s: %d rows, want %d", table, got, want)
		}
	}
	if report, err := s.Log.Verify(s.t.Context()); err != nil || report.Damage != nil {
		s.t.Errorf("the chain: %v, %v", report.Damage, err)
	}
}

func TestRetentionErasesOnlyWhatWasAskedForAndHasEnded(t *testing.T) {
	s := newScene(t)
	owner := s.Member("owner", "1042")
	s.converse(owner)
	s.apply(owner, s.propose(owner, "1", "applied"))
	s.propose(owner, "1", "pending")
	s.CRM.Answer("PATCH /customers/2", 500, "{}")
	s.apply(owner, s.propose(owner, "2", "unknown"))
	s.Check(s.eraser.Usage.CatchUp(t.Context()))
	retain := func(days int) { s.Check(s.eraser.Retain(t.Context(), time.Now().AddDate(0, 0, days))) }
	const bare = "audit_entries WHERE content IS NULL"

	all := map[string]int{"conversations": 1, "sources": 1, "feedback": 1, "items": 3, bare: 0}
	retain(10_000)
	s.want(all)
	s.Settings(func(settings *catalog.Settings) {
		settings.Retention = catalog.Retention{ConversationDays: 30, ProposalDays: 60, AuditDays: 90}
	})
	retain(29)
	s.want(all)
	retain(31)
	s.want(map[string]int{"conversations": 0, "events": 0, "sources": 0, "feedback": 0, "items": 3, bare: 0})
	retain(61)
	s.want(map[string]int{"proposals": 2, "items WHERE state IN ('pending', 'unknown')": 2, bare: 0})
	retain(91)
	s.want(map[string]int{"usage_traces": 0, "audit_entries WHERE content IS NOT NULL AND (action LIKE 'item.%' OR action = 'capability.read')": 0,
		bare + " AND action IN ('member.add', 'capability.review', 'settings.update')": 0})

	length, _ := s.Log.Length(t.Context())
	retain(91)
	s.want(map[string]int{"audit_entries": int(length)})
}

func TestNeverTwiceAnUnknownWriteStopsAnErasure(t *testing.T) {
	s := newScene(t)
	owner := s.Member("owner", "1042")
	s.converse(owner)
	s.CRM.Answer("PATCH /customers/1", 500, "{}")
	s.apply(owner, s.propose(owner, "1", "unknown"))
	if _, err := s.eraser.Member(t.Context(), audit.Server, owner.Member.ID); !errors.Is(err, ErrUnsettled) {
		t.Fatalf("got %v", err)
	}
	s.want(map[string]int{"conversations": 1, "items": 1, "audit_entries WHERE action = 'member.erase' AND outcome = 'erasure_unsettled'": 1})
}

func TestAnErasureTakesWhatOthersRecordedOfAMemberAndLeavesWhatTheyRecordedOfOthers(t *testing.T) {
	s := newScene(t)
	owner, admin := s.Member("owner", "1042"), s.Member("admin", "2077", "admin")
	s.converse(owner)
	s.converse(admin)
	p := s.propose(owner, "1", "蓝色信封")
	s.Check(s.Log.Append(audit.Entry{Actor: admin.Actor(), Action: "item.settle", Reference: p.ID, Detail: "蓝色信封"}))
	s.Check(s.Log.Append(audit.Entry{Actor: admin.Actor(), Action: "connection.save", Detail: "what they configured"}))

	erased, err := s.eraser.Member(t.Context(), audit.Server, admin.Member.ID)
	if s.Check(err); erased.Conversations != 1 || erased.Feedback != 1 || erased.Traces != 1 || erased.Proposals != 0 {
		t.Errorf("erased %+v", erased)
	}
	s.want(map[string]int{"conversations": 1, "feedback": 1, "items WHERE state = 'pending'": 1,
		"audit_entries WHERE content IS NULL AND (action IN ('item.settle', 'connection.save') OR member_id <> '" + admin.Member.ID + "')": 0})

	_, err = s.eraser.Member(t.Context(), admin.Actor(), owner.Member.ID)
	if s.Check(err); strings.Contains(s.Stored("audit_entries"), "蓝色信封") {
		t.Error("the log still has the member's words")
	}
	s.want(map[string]int{"conversations": 0, "items": 0, "audit_entries WHERE content IS NOT NULL AND action LIKE 'item.%'": 0})
}

func TestEveryTableThatNamesAMemberIsErasedOrKeptOnPurpose(t *testing.T) {
	// With what they belong to; the account; counts; configuration.
	known := []string{"items", "form_files", "audit_entries",
		"passes", "authenticators", "authorisations", "identity_holders", "digests", "spending", "skill_revisions"}
	for _, k := range (&job{Eraser: &Eraser{}}).kinds(time.Time{}, time.Time{}, time.Time{}) {
		known = append(known, k.table)
	}
	tables, err := db.Tables(t.Context(), db.Latest)
	if err != nil || len(tables) == 0 {
		t.Fatal(err)
	}
	for _, table := range tables {
		if slices.Contains(table.Columns, "member_id") && !slices.Contains(known, table.Name) {
			t.Errorf("%s names a member: erase it in kinds.go, or say here that it stays", table.Name)
		}
	}
}
