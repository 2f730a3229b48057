package eval

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/flow"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// replayFlow replays a question to which the model runs a flow.
func (b *bench) replayFlow(steps, expect string) Result {
	b.t.Helper()
	b.Configure(func(tx *audit.Tx) error {
		return b.Library.Edit(b.t.Context(), tx, func(e *skill.Editor) error { return e.PutSkill(skill.Skill{Name: "f", Flow: steps}) })
	})
	return b.replay(`"question":"?","expect":{`+expect+`}`, use("_run_flow", `{"flow":"f"}`), say("见 [1]。"))
}

func TestAReplayLeavesNoRunOfAFlow(t *testing.T) {
	const listAndConfirm = `[{"type":"capability","code":"crm_list_customers"},{"type":"confirm"}`
	for steps, expect := range map[string]string{
		listAndConfirm + `]`: `"calls":["crm_list_customers"],"cites":true,"card":false`,
		listAndConfirm + `,{"type":"capability","code":"crm_add_note"}]`:                          `"card":false`,
		listAndConfirm + `,{"type":"capability","code":"crm_add_note","arguments":{"text":"x"}}]`: `"calls":["crm_add_note"],"card":true`,
	} {
		t.Run(expect, func(t *testing.T) {
			b := newBench(t)
			b.AddModel(model.Price{})
			if got := b.replayFlow(steps, expect); got.Verdict != Passed {
				t.Errorf("got %s", exact.Encode(got))
			}
			if ended := b.Entries(audit.Filter{Action: "flow.end"}); len(ended) != 1 {
				t.Errorf("%d runs have ended", len(ended))
			}
			b.nothingIsLeft()
		})
	}
}

func TestAsTheMemberAReplayedFlowReadsNoMoreThanItsAdministratorMay(t *testing.T) {
	b := newBench(t)
	b.AddModel(model.Price{})
	b.Publish("crm_all", "GET /customers", "", catalog.Review{Risk: adapter.Read, Roles: []string{"finance"}})
	const steps, expect = `[{"type":"capability","code":"crm_all"}]`, `"calls":["crm_all"]`
	if got := b.replayFlow(steps, expect); got.Problem == nil || got.Problem.Code != "beyond_tester" || len(b.CRM.Requests()) != 0 {
		t.Errorf("got %s after %v", exact.Encode(got), b.CRM.Requests())
	}
	b.admin = b.Member("treasurer", "", "admin", "finance")
	if got := b.replayFlow(steps, expect); got.Verdict != Passed || !strings.Contains(b.Script.Last().Last(), "远山") {
		t.Errorf("with the role, got %s", exact.Encode(got))
	}
}

func TestAFlowThatACrashCutShortProposesNothingLater(t *testing.T) {
	b := newBench(t)
	caller, err := b.Members.ActAsTest(t.Context(), b.admin, "tester", maxCaseTime)
	b.Check(err)
	steps, _ := flow.Parse([]byte(`[{"type":"capability","code":"crm_add_note","arguments":{"text":"x"}}]`), flow.FileName)
	ctx, crash := context.WithCancel(t.Context())
	defer crash()
	err = b.Assistant.Flows.Start(ctx, caller, flow.Request{Code: "f", Flow: steps, Begun: func(tx *db.Tx, _ flow.Run) error {
		tx.OnCommit(crash)
		return nil
	}})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("the run was not cut short: %v", err)
	}
	b.Check(b.Members.Revoke(t.Context(), caller, caller.Pass.ID))
	b.open()
	b.Check(b.Assistant.Flows.Sweep(t.Context(), time.Now()))
	b.nothingIsLeft()
}
