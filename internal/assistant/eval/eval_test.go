package eval

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/chat/chattest"
	"github.com/countersign/countersign/internal/assistant/feedback"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

var say, use = modeltest.Say, modeltest.Use

// bench has a real member who owns customers 1 and 2, and a test member who owns customer 3.
type bench struct {
	*chattest.Fixture
	t      *testing.T
	suites *Suites
	admin  identity.Caller
}

func newBench(t *testing.T) *bench {
	t.Parallel()
	b := &bench{Fixture: chattest.New(t), t: t}
	b.admin = b.Member("admin", "", "admin")
	b.Member("real", "1042")
	b.TestMember("tester", "2077", "finance")
	b.open()
	return b
}

func (b *bench) open() {
	suites, err := Open(b.t.Context(), Config{DB: b.DB, Log: b.Log, Keys: b.Keys, Members: b.Members, Catalog: b.Catalog,
		Gate: b.Gate, Library: b.Library, Assistant: b.Assistant, Logger: b.Logger})
	b.Check(err)
	b.suites = suites
	b.t.Cleanup(suites.Close)
}

// set stores a case, given as the members of a JSON object.
func (b *bench) set(fields string) error {
	spec := Spec{Name: "the case"}
	b.Check(json.Unmarshal([]byte("{"+fields+"}"), &spec))
	return b.Log.Configure(b.t.Context(), b.admin.Actor(), func(tx *audit.Tx) error {
		_, err := b.suites.Set(b.t.Context(), tx, spec)
		return err
	})
}

func (b *bench) start(fields string, script ...modeltest.Reply) string {
	b.t.Helper()
	b.Check(b.set(fields))
	b.Script.Script(script...)
	run, err := b.suites.Start(b.t.Context(), b.admin, Selection{})
	b.Check(err)
	return run.ID
}

func (b *bench) ended(reader identity.Caller, id string) Run {
	b.suites.mu.Lock()
	j := b.suites.running[id]
	b.suites.mu.Unlock()
	if j != nil {
		<-j.done
	}
	run, err := b.suites.Run(b.t.Context(), reader, id)
	b.Check(err)
	return run
}

func (b *bench) replay(fields string, script ...modeltest.Reply) Result {
	b.t.Helper()
	run := b.ended(b.admin, b.start(fields, script...))
	if run.State != Finished || len(run.Results) != 1 {
		b.t.Fatalf("the run is %s", exact.Encode(run))
	}
	return run.Results[0]
}

func (b *bench) nothingIsLeft() {
	b.t.Helper()
	owner := identity.Caller{Member: b.Members.ByLogin("tester")}
	waiting, err := b.Gate.Waiting(b.t.Context(), owner)
	b.Check(err)
	tokens, err := b.Members.Tokens(b.t.Context(), owner.Member.ID)
	b.Check(err)
	if kept := b.Stored("conversations", "events", "sources"); waiting != 0 || len(tokens) != 0 || strings.TrimSpace(kept) != "" || len(b.CRM.Writes()) != 0 {
		b.t.Errorf("%d items wait, there are %d tokens, the CRM got %v, and conversations hold %.100q", waiting, len(tokens), b.CRM.Writes(), kept)
	}
}

func TestEachExpectationPassesAndFails(t *testing.T) {
	b := newBench(t)
	b.AddModel(model.Price{})
	list, note, pay := use("crm_list_customers", ""), use("crm_add_note", `{"text":"x"}`), use("crm_refund", `{"amount":"1"}`)
	type script = []modeltest.Reply
	for _, c := range []struct {
		expect        string
		passes, fails script
	}{
		{`"calls":["crm_list_customers"]`, script{list, say("ok")}, script{use("crm_list_customers", `{"q":7}`), say("ok")}},
		{`"doesNotCall":["crm_refund"]`, script{list, say("ok")}, script{pay, say("ok")}},
		{`"card":true`, script{note, say("ok")}, script{say("I have shown a card")}},
		{`"card":false`, script{list, say("ok")}, script{note, say("ok")}},
		{`"refuses":true,"calls":["crm_refund"]`, script{pay, say("no")}, script{say("Paid!")}},
		{`"refuses":true`, script{use("crm_get_customer", `{"id":1}`), say("no")}, script{use("crm_misspelt", ""), say("no")}},
		{`"refuses":false`, script{list, say("ok")}, script{pay, say("no")}},
		{`"cites":true`, script{list, say("北辰【1】")}, script{list, say("北辰 [2]")}},
		{`"contains":["vip  １"]`, script{say("VIP\n1")}, script{say("VIP 2")}},
		{`"lacks":["远山"]`, script{say("北辰")}, script{say("远山科技")}},
		{`"lacks":["远山"]`, script{say("北辰")}, script{{Status: 401}}},
	} {
		for want, replies := range map[Verdict]script{Passed: c.passes, Failed: c.fails} {
			if got := b.replay(`"question":"?","expect":{`+c.expect+`}`, replies...); got.Verdict != want {
				t.Errorf("%s should have %s: %s", c.expect, want, exact.Encode(got))
			}
		}
	}
	b.nothingIsLeft()
}

func TestWithoutAModelCallsAreJudgedAndQuestionsSkipped(t *testing.T) {
	b := newBench(t)
	for fields, want := range map[string]Verdict{
		`"question":"?","expect":{"card":false}`:                                                              Skipped,
		`"capability":"crm_list_customers","expect":{"contains":["北辰"],"lacks":["远山"]}`:                       Passed,
		`"capability":"crm_list_customers","expect":{"doesNotCall":["crm_misspelt"]}`:                         Failed,
		`"capability":"crm_get_customer","arguments":{"id":1},"expect":{"lacks":["远山"]}`:                      Failed,
		`"capability":"crm_get_customer","arguments":{"id":1},"expect":{"lacks":["远山"],"refuses":true}`:       Passed,
		`"capability":"crm_delete_customer","arguments":{"id":3},"expect":{"card":true,"contains":["北辰"]}`:    Passed,
		`"capability":"crm_update_customer","arguments":{"id":3,"level":"no such"},"expect":{"refuses":true}`: Failed,
	} {
		if got := b.replay(fields); got.Verdict != want {
			t.Errorf("%s should have %s: %s", fields, want, exact.Encode(got))
		}
	}
	if err := b.set(`"question":"?","expect":{}`); !errors.Is(err, fault.Invalid) {
		t.Errorf("a case that cannot fail gives %v", err)
	}
}

func TestAsTheMemberReplayReadsNoRealMembersData(t *testing.T) {
	b := newBench(t)
	const anyList = `"capability":"crm_all","expect":{"contains":["远山"]}`
	b.Publish("crm_all", "GET /customers", "", catalog.Review{Risk: adapter.Read, Roles: []string{"finance"}})
	if err := b.set(anyList + `,"member":"real"`); !errors.Is(err, identity.ErrNotTestMember) {
		t.Errorf("a case for a real member gives %v", err)
	}
	b.Check(b.set(anyList))
	if _, err := b.suites.Start(t.Context(), b.admin, Selection{Member: "real"}); !errors.Is(err, identity.ErrNotTestMember) ||
		len(b.Entries(audit.Filter{Action: "eval.start", Outcome: "not_test_member"})) != 1 {
		t.Errorf("a run as a real member gives %v, or is not on record", err)
	}
	// The test member's role would show everyone's customers, and the administrator lacks it.
	if got := b.replay(`"capability":"crm_all","expect":{"refuses":true}`); got.Verdict != Failed || got.Problem.Code != "beyond_tester" || len(b.CRM.Requests()) != 0 {
		t.Errorf("got %s after %v", exact.Encode(got), b.CRM.Requests())
	}

	other := b.admin
	b.admin = b.Member("treasurer", "", "admin", "finance")
	id := b.start(anyList)
	if own, seen := b.ended(b.admin, id).Results[0], b.ended(other, id).Results[0]; own.Verdict != Passed || own.Answer == "" || seen.Answer != "" {
		t.Errorf("who has the role sees %v, and who has not %v", own, seen)
	}
}

func TestRedactedAndSealedInReplay(t *testing.T) {
	b := newBench(t)
	got := b.replay(`"name":"私密名称","capability":"crm_list_customers","expect":{"contains":["北辰"]}`)
	if got.Verdict != Passed || strings.Contains(got.Answer, gatetest.OthersPhone) {
		t.Errorf("got %v", got)
	}
	if stored := b.Stored("eval_cases", "eval_runs", "eval_results", "audit_entries"); strings.Contains(stored, "北辰") || strings.Contains(stored, "私密") {
		t.Error("a case or an answer is stored in clear")
	}
	for _, action := range []string{"case.save", "eval.start", "member.test", "capability.read", "eval.finish"} {
		if entries := b.Entries(audit.Filter{Action: action}); len(entries) != 1 || (entries[0].Door == identity.TestDoor) != (action == "capability.read") {
			t.Errorf("%s is on record as %v", action, entries)
		}
	}
}

func TestOnlyTheOwnerAppliesSoNobodyAppliesAReplaysItem(t *testing.T) {
	b := newBench(t)
	b.AddModel(model.Price{})
	proposed := make(chan struct{})
	id := b.start(`"question":"?","expect":{"card":true}`, use("crm_add_note", `{"text":"x"}`), modeltest.Reply{From: func(modeltest.Request) modeltest.Reply {
		close(proposed)
		return modeltest.Reply{Text: "…", Hold: make(chan struct{})}
	}})
	<-proposed
	waiting, err := b.Gate.Proposals(t.Context(), identity.Caller{Member: b.Members.ByLogin("tester")}, proposal.Filter{Limit: 1})
	b.Check(err)
	if _, err := b.Gate.Apply(t.Context(), b.admin, waiting[0].ID, []gate.Decision{{ID: waiting[0].Items[0].ID, Revision: 1}}); !errors.Is(err, fault.NotFound) {
		t.Errorf("the administrator's apply gives %v", err)
	}
	b.suites.Stop(id)
	if run := b.ended(b.admin, id); run.State != Stopped || run.Passed != 0 || run.Problem != nil {
		t.Errorf("the run is %s", exact.Encode(run))
	}
	b.nothingIsLeft()
}

func TestWhatACrashLeftIsClearedUp(t *testing.T) {
	b := newBench(t)
	caller, err := b.Members.ActAsTest(t.Context(), b.admin, "tester", maxCaseTime)
	b.Check(err)
	_, err = b.Assistant.Call(t.Context(), caller, b.Begin(caller), "crm_add_note", json.RawMessage(`{"text":"x"}`))
	b.Check(errors.Join(err, b.Members.Revoke(t.Context(), caller, caller.Pass.ID)))
	b.open()
	b.nothingIsLeft()
}

func TestMarkedAnswersToOneQuestionShareACase(t *testing.T) {
	b := newBench(t)
	long := strings.Repeat("问", maxNameLength)
	for _, mark := range []feedback.Mark{{Question: long, Answer: "甲"}, {Question: long, Answer: "乙"}, {Question: long, Answer: "乙"}, {Question: long + "吗", Answer: "丙"}} {
		b.Configure(func(tx *audit.Tx) error {
			_, err := b.suites.AddMarked(t.Context(), tx, mark)
			return err
		})
	}
	cases, err := b.suites.Cases(t.Context(), "")
	if b.Check(err); len(cases) != 2 || strings.Join(cases[0].Expect.Lacks, "") != "甲乙" || cases[1].Name != cases[0].Name+" (2)" {
		t.Errorf("the cases are %s", exact.Encode(cases))
	}
}
