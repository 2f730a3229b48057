package usage

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/assistant/chat/chattest"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
)

var say, use = modeltest.Say, modeltest.Use

func newMeter(t testing.TB) (*chattest.Fixture, *Meter) {
	f := chattest.New(t)
	return f, New(Config{DB: f.DB, Log: f.Log, Members: f.Members, Catalog: f.Catalog, Gate: f.Gate, Library: f.Library})
}

// ranked writes each row as name:calls/failures/refusals/applied.
func ranked(t *testing.T, m *Meter, by Dimension) string {
	rows, err := m.Ranking(t.Context(), 2, by)
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	for _, r := range rows {
		words = append(words, fmt.Sprintf("%s:%d/%d/%d/%d", r.Name, r.Calls, r.Failures, r.Refusals, r.Applied))
	}
	return strings.Join(words, " ")
}

func TestEveryDoorIsCountedOnce(t *testing.T) {
	t.Parallel()
	f, m := newMeter(t)
	ctx, owner := t.Context(), f.Member("owner", "1042")
	call := func(door, code, arguments string) {
		_, _ = f.Gate.Call(ctx, owner.AsAssistant(door), gate.Request{Capability: code, Arguments: json.RawMessage(arguments)}) // the counts tell
	}
	call("api", "crm_list_customers", "")
	call("mcp", "crm_refund", "")
	call("mcp", "crm_delete_customer", `{"id":3}`) // refused by its preview
	f.Check(m.CatchUp(ctx))
	f.CRM.Answer("GET /customers", 500, "{}")
	call("api", "crm_list_customers", "")
	conversation := f.Begin(owner)
	card, err := f.Assistant.Call(ctx, owner, conversation, "crm_update_customer", json.RawMessage(`{"id":1,"level":"A"}`))
	f.Check(err)
	_, err = f.Gate.Apply(ctx, owner, card.Proposal, []gate.Decision{{ID: card.Item, Revision: 1}})
	f.Check(err)

	for by, want := range map[Dimension]string{
		ByDoor:       "api:2/1/0/0 mcp:2/0/2/0 chat:1/0/0/1",
		ByAgent:      ":4/1/2/0 *:1/0/0/1",
		ByMember:     owner.Member.ID + ":5/1/2/1",
		ByCapability: "crm_list_customers:2/1/0/0 crm_delete_customer:1/0/1/0 crm_refund:1/0/1/0 crm_update_customer:1/0/0/1",
	} {
		if got := ranked(t, New(m.config), by); got != want {
			t.Errorf("by %s: got %s, want %s", by, got, want)
		}
	}
	report, err := m.Report(ctx, 2, ByDoor, "api")
	if f.Check(err); report.Total.Calls != 2 || report.Total.Reads.Count != 2 || report.Total.Reads.P95 == 0 {
		t.Errorf("the report is %s", exact.Encode(report))
	}
	if spans, err := m.Spans(ctx, SpanFilter{Troubled: true, Limit: 9}); err != nil || len(spans) != 3 || spans[0].Problem != "system_failed" {
		t.Errorf("the troubled spans are %v, %v", spans, err)
	}
}

func TestExactSpendAtThePriceOfTheTime(t *testing.T) {
	t.Parallel()
	f, m := newMeter(t)
	owner := f.Member("owner", "1042")
	for _, price := range []model.Price{{}, {Currency: "CNY", Input: "0.1", Output: "8"}, {Currency: "CNY", Input: "0.2", Output: "0"}, {Currency: "USD", Input: "3", Output: "0"}} {
		f.AddModel(price)
		f.Ask(owner, f.Begin(owner), "?", modeltest.Reply{Text: "ok", Tokens: 1_000_000})
	}
	report, err := m.Report(t.Context(), 2, ByModel, "main")
	if total := report.Total; err != nil || !slices.Equal(total.Spend, []Money{{"CNY", "0.300008"}, {"USD", "3"}}) ||
		total.InputTokens != 4_000_000 || total.OutputTokens != 4 || total.UnpricedTokens != 1_000_001 {
		t.Errorf("the total is %s, %v", exact.Encode(total), err)
	}
}

func TestDaysAreTheOrganisationsAlsoAfterItsZoneChanges(t *testing.T) {
	t.Parallel()
	f, m := newMeter(t)
	at := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -5).Add(18*time.Hour + 20*time.Minute)
	f.Configure(func(tx *audit.Tx) error {
		tx.Now = db.At(at)
		for range batchSize + 1 {
			tx.Record(audit.Entry{Action: "capability.read", Detail: detail{Turn: "one turn"}})
		}
		return nil
	})
	for zone, later := range map[string]int{"UTC": 0, "Asia/Kolkata": 0, "Asia/Kathmandu": 1} { // 23:50 and 00:05
		f.Settings(func(s *catalog.Settings) { s.TimeZone = zone })
		report, err := m.Report(t.Context(), 9, everything, "")
		f.Check(err)
		busy := slices.DeleteFunc(report.Series, func(r Row) bool { return r.Calls == 0 })
		if len(busy) != 1 || busy[0].Calls != batchSize+1 || busy[0].Name != at.AddDate(0, 0, later).Format(time.DateOnly) {
			t.Errorf("in %s: %s", zone, exact.Encode(busy))
		}
	}
	if trace, err := m.Trace(t.Context(), "one turn"); err != nil || trace.Calls != batchSize+1 || len(trace.Steps) != batchSize+1 {
		t.Errorf("the turn has %d calls and %d steps: %v", trace.Calls, len(trace.Steps), err)
	}
}

func TestATraceSaysWhyAndNotWhat(t *testing.T) {
	t.Parallel()
	f, m := newMeter(t)
	f.AddModel(model.Price{})
	f.Review("crm_add_note", catalog.Published, func(r *catalog.Review) { r.Roles, r.Title = []string{"sales"}, "内部标题" })
	f.CRM.Answer("GET /customers/2", 400, `{"message":"系统原话"}`)
	ctx, owner := t.Context(), f.Member("owner", "1042")
	conversation := f.Begin(owner)
	turn := f.Ask(owner, conversation, "我的问题", use("crm_list_customers", `{"q":"我的参数"}`), use("crm_add_note", `{"text":"我的参数"}`),
		use("crm_get_customer", `{"id":2}`), use("crm_get_customer", `{"id":1,"我的参数":1}`), use("我的参数", ""), say("我的回答"))

	trace, err := m.Trace(ctx, turn)
	f.Check(err)
	var steps []string
	for _, step := range trace.Steps {
		if step.Request == nil {
			steps = append(steps, fmt.Sprint(step.Outcome, step.Roles))
		}
	}
	if got := strings.Join(steps, " "); got != "ok[] role_required[sales] system_refused[] invalid_arguments[] not_found[] ok[]" || len(trace.Steps) != 12 ||
		trace.Problem != "role_required" || trace.Subject != "crm_add_note" {
		t.Errorf("the steps are %s in %s", got, exact.Encode(trace))
	}
	if told := string(exact.Encode(trace)); strings.Contains(told, "我的") || strings.Contains(told, "系统原话") || strings.Contains(told, "远山") {
		t.Errorf("an administrator is told %s", told)
	}

	own, err := m.OwnTrace(ctx, owner.Member, conversation, turn)
	if told := string(exact.Encode(own)); err != nil || !strings.Contains(told, "系统原话") || strings.Contains(told, "内部标题") || strings.Contains(told, "dropped") {
		t.Errorf("the member is told %s, %v", told, err)
	}
	other := f.Member("other", "2077")
	if _, err := m.OwnTrace(ctx, other.Member, f.Begin(other), turn); !errors.Is(err, fault.NotFound) {
		t.Errorf("another's turn gives %v", err)
	}
}

func TestATraceSaysWhyAFlowWasRefused(t *testing.T) {
	t.Parallel()
	f, m := newMeter(t)
	f.AddModel(model.Price{})
	f.Configure(func(tx *audit.Tx) error {
		return f.Library.Edit(t.Context(), tx, func(e *skill.Editor) error {
			return errors.Join(e.PutSkill(skill.Skill{Name: "pay", Flow: `[{"type":"capability","code":"crm_refund"}]`}),
				e.PutSkill(skill.Skill{Name: "dial", Flow: `[{"type":"capability","id":"it","code":"crm_get_customer","arguments":{"id":1}},
					{"type":"capability","code":"crm_add_note","arguments":{"text":"{{steps.it.phone}}"}}]`}))
		})
	})
	owner := f.Member("owner", "1042")
	turn := f.Ask(owner, f.Begin(owner), "我的问题", use("_run_flow", `{"flow":"我的参数"}`), use("_run_flow", `{"flow":"dial","input":{"我的参数":1}}`),
		use("_run_flow", `{"flow":"dial"}`), use("_run_flow", `{"flow":"pay"}`), say("我的回答"))
	trace, err := m.Trace(t.Context(), turn)
	f.Check(err)
	var refusals []string
	for _, step := range trace.Steps {
		if step.Refused {
			refusals = append(refusals, strings.TrimSpace(step.Outcome+" "+step.Capability+" "+step.Problem.Params["reference"]))
		}
	}
	const want = "flow_unavailable, invalid_arguments dial, flow_value_redacted dial steps.it.phone, funds_refused crm_refund"
	if told := string(exact.Encode(trace)); strings.Join(refusals, ", ") != want || strings.Contains(told, "我的") {
		t.Errorf("the refusals are %v in %s", refusals, told)
	}
	if got := ranked(t, m, ByAgent); got != "*:2/0/4/0" {
		t.Errorf("the counts are %s", got)
	}
}

func TestPercentilesAreWithinFivePercent(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var h histogram
		times := make([]int64, 20*(1+random.IntN(20)))
		for i := range times {
			times[i] = 100 + random.Int64N(1<<random.IntN(30))
			h.add(histogramOf(times[i]))
		}
		slices.Sort(times)
		want := float64(times[len(times)/2-1])
		if got := float64(h.percentile(0.5, int64(len(times)))); got < want*0.95 || got > want*1.05 {
			t.Fatalf("the median is %v, want %v", got, want)
		}
	}
}
