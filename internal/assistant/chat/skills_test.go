package chat_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/system/rest"
)

// publishMany publishes reads whose definitions take about 2.5 KB each, but for the last, which takes 25.
func (s *scene) publishMany(count int, titles map[int]string) (codes []string) {
	s.Edit(func(e *catalog.Editor) error {
		for i := range count {
			code, about := fmt.Sprintf("erp_%04d", i), strings.Repeat("注", 800)
			if i == count-1 {
				about = strings.Repeat(about, 10)
			}
			_, err := e.Define(code, "crm", catalog.Definition{Title: fmt.Sprint("查询单据 ", i, titles[i]),
				InputSchema: json.RawMessage(`{"type":"object","properties":{"q":{"type":"array","description":"` + about + `"}}}`),
				Template:    exact.Encode(rest.Template{Method: http.MethodGet, Path: "/customers"})})
			s.check(err)
			_, err = e.Review(code, 0, catalog.Published, catalog.Review{Risk: adapter.Read})
			s.check(err)
			codes = append(codes, code)
		}
		return nil
	})
	return codes
}

func (s *scene) offered(request int, want ...string) {
	s.t.Helper()
	got := s.script.Requests()[request].Tools()
	if slices.ContainsFunc(want, func(name string) bool {
		return slices.Contains(got, strings.TrimPrefix(name, "no ")) == strings.HasPrefix(name, "no ")
	}) {
		s.t.Errorf("request %d offers %v, want %v", request, got, want)
	}
}

// manyFlows returns flows of which each has an input of its own.
func manyFlows(count int) (flows []skill.Skill) {
	for i := range count {
		flows = append(flows, skill.Skill{Name: fmt.Sprint("flow", i), Description: strings.Repeat(`"催<收>"`, 20),
			Flow: fmt.Sprintf(`{"inputs":[{"name":"given%d","type":"date"}],"steps":[{"type":"capability","code":"crm_list_customers"}]}`, i)})
	}
	return flows
}

func TestTheModelLearnsOfFlowsThatTheToolHasNoRoomToList(t *testing.T) {
	s := newScene(t)
	s.window(200_000)
	s.agent(skill.Agent{}, manyFlows(20)...)
	s.begin("sales")
	s.ask("催收", use("_read_skill", `{"skill":"flow19"}`), say("好。"))
	has(t, s.script.Requests()[0].Body, "as the flow flow19", "given19")
	has(t, s.script.Last().Last(), "_run_flow", "given19")
}

func TestBoundedATurnOpensWithAtMost16KBOfToolsAmong5000(t *testing.T) {
	s := newScene(t)
	codes := s.publishMany(5000, map[int]string{170: "差旅费用报销", 4999: "年度预算"})
	s.Settings(func(settings *catalog.Settings) { settings.Components = true })
	s.agent(skill.Agent{}, append(manyFlows(40), skill.Skill{Name: "all", Capabilities: codes}, skill.Skill{Name: "some", Capabilities: codes[:30]})...)
	for _, window := range []int{0, 10_000_000} {
		for _, agent := range []string{"", "sales"} {
			s.window(window)
			s.begin(agent)
			for _, message := range []string{"查询我的报销单据", "再查询年度预算"} {
				first := len(s.script.Requests())
				s.ask(message, use("_read_skill", `{"skill":"some"}`), use("_find_tools", `{"query":"预算"}`), say("好。"))
				var body struct{ Tools json.RawMessage }
				s.check(json.Unmarshal([]byte(s.script.Requests()[first].Body), &body))
				if t.Logf("%d bytes", len(body.Tools)); len(body.Tools) > 16_000 || len(body.Tools) < 2500 {
					t.Errorf("with a window of %d, the agent %q opens with %d bytes", window, agent, len(body.Tools))
				}
				if s.offered(first, "_find_tools", "_run_flow", "_show", "no erp_4999"); window > 0 {
					s.offered(first+2, "erp_4999", "erp_0000", "erp_0029")
				}
			}
		}
	}
	s.offered(0, "erp_0170")
}

func TestALargeAgentKeepsItsToolsFromStepToStep(t *testing.T) {
	s := newScene(t)
	s.window(200_000)
	s.publishMany(12, map[int]string{3: "差旅费用报销"})
	s.ask("查询报销单据", use("erp_0003", `{}`), use("erp_0003", `{}`), say("好。"))
	s.offered(0, "erp_0003", "_find_tools")
	wantOnePrefix(t, s.script.Requests())
}

func TestASmallAgentHasEverythingAtOnceAndALargeOneLoadsSkills(t *testing.T) {
	s := newScene(t)
	s.window(200_000)
	codes := s.publishMany(12, map[int]string{10: "差旅费用报销"})
	orders := skill.Skill{Name: "orders", Description: "问订单时用", Prompt: "先查订单。", Capabilities: codes[:2]}
	s.agent(skill.Agent{}, orders)
	s.begin("sales")
	s.ask("你好", use("_find_tools", `{"query":"报销"}`), say("好。"))
	s.offered(0, "erp_0000", "erp_0001", "no _find_tools", "no _read_skill")
	has(t, s.script.Last().Body, "先查订单。")
	lacks(t, s.script.Last().Body, "erp_0010")

	s.agent(skill.Agent{}, orders, skill.Skill{Name: "rest", Capabilities: codes[2:]})
	s.begin("sales")
	turn := s.ask("你好", use("_read_skill", `{"skill":"orders"}`), use("erp_0001", `{}`), say("见 [1]。"))
	has(t, s.script.Requests()[2].Body, "问订单时用")
	lacks(t, s.script.Requests()[2].Body, "先查订单。")
	s.offered(2, "_read_skill", "_find_tools", "no erp_0000")
	s.offered(3, "erp_0000", "erp_0001", "no erp_0002")
	if has(t, s.script.Requests()[3].Last(), "先查订单。"); len(turn.of(chat.TypeResult)) != 1 {
		t.Errorf("got %v", turn)
	}
	s.ask("还有报销呢", say("好。"))
	s.offered(5, "erp_0001", "erp_0010")
}

func TestSkillsThatWouldCrowdTheWindowAreReadOnDemand(t *testing.T) {
	s := newScene(t)
	s.agent(skill.Agent{}, customers, skill.Skill{Name: "公文", Description: "写公文时用", Prompt: "开头" + strings.Repeat("规", 10_000) + "结尾"})
	s.begin("sales")
	s.ask("写个通知", use("_read_skill", `{"skill":"公文"}`), say("好。"))
	first := s.script.Requests()[0].Body
	has(t, first, "写公文时用", `"name":"_read_skill"`, "crm_list_customers")
	lacks(t, first, "规规规")
	has(t, s.script.Last().Last(), "开头", "nextOffset")
}

func TestBoundedManyLongDescriptionsFitTheWindow(t *testing.T) {
	s := newScene(t)
	skills := make([]skill.Skill, 100)
	for i := range skills {
		skills[i] = skill.Skill{Name: fmt.Sprint("k", i), Description: strings.Repeat("用", 1000)}
	}
	s.agent(skill.Agent{}, skills...)
	s.begin("sales")
	if end := s.ask("你好", say("好。")).last(); end.Status != chat.Done {
		t.Fatalf("got %+v", end)
	}
	has(t, s.script.Last().Body, "k99: 用用用")
}

func TestReferenceFilesCanBeReadAndScriptsCannot(t *testing.T) {
	s := newScene(t)
	s.agent(skill.Agent{}, skill.Skill{Name: "tenders", Files: []skill.File{
		skill.NewFile("references/rules.md", []byte("三家比价")), skill.NewFile("scripts/run.py", []byte("print(1)"))}})
	s.begin("sales")
	s.ask("怎么招标", use("_read_skill", `{"skill":"tenders","file":"./references/rules.md"}`), use("_read_skill", `{"skill":"tenders","file":"scripts/run.py"}`), say("好。"))
	has(t, s.script.Requests()[0].Body, "references/rules.md", `"name":"_read_skill"`)
	has(t, s.script.Requests()[1].Last(), "三家比价")
	has(t, s.script.Last().Last(), "never run")
}

func TestReviewedASkillIsUsableOnlyWhileAllItsCapabilitiesArePublished(t *testing.T) {
	s := newScene(t)
	s.agent(skill.Agent{}, skill.Skill{Name: "customers", Prompt: "先查客户。", Capabilities: []string{"crm_list_customers", "crm_add_note"}})
	s.begin("sales")
	s.Review("crm_add_note", catalog.Withdrawn, func(*catalog.Review) {})
	s.refused(s.ask("看看", list, say("不行。")).of(chat.TypeRefusal)[0].Problem, chat.ErrSkillUnusable)
	s.offered(0, "no crm_list_customers")
	lacks(t, s.script.Last().Body, "先查客户。")
	s.received(0, 0)

	s.Review("crm_add_note", catalog.Published, func(*catalog.Review) {})
	s.ask("再看看", list, say("好。"))
	has(t, s.script.Last().Body, "先查客户。")
	s.received(1, 0)
}

func TestSavingAffectsNewConversationsOnlyButRolesHoldAtOnce(t *testing.T) {
	s := newScene(t)
	s.agent(skill.Agent{Prompt: "旧提示", Model: "main"}, skill.Skill{Name: "k", Prompt: "旧技能", Capabilities: []string{"crm_list_customers"}})
	s.begin("sales")
	other := modeltest.New(t, say("好。"))
	s.editModels(func(e *model.Editor) error {
		_, err := e.Put("other", other.Spec(model.OpenAI), nil)
		return err
	})
	s.agent(skill.Agent{Prompt: "新提示", Model: "other"}, skill.Skill{Name: "k", Prompt: "新技能", Capabilities: []string{"crm_add_note"}})
	s.restart()
	s.ask("看看", list, say("好。"))
	has(t, s.script.Last().Body, "旧提示", "旧技能")
	s.offered(0, "crm_list_customers", "no crm_add_note")
	s.received(1, 0)

	old := s.id
	s.begin("sales")
	s.ask("看看")
	has(t, other.Last().Body, "新提示", "新技能", "crm_add_note")
	lacks(t, other.Last().Body, "crm_list_customers")

	s.agent(skill.Agent{Roles: []string{"buyer"}})
	_, err := s.assistant.Send(t.Context(), s.caller, old, "看看")
	s.refused(err, chat.ErrAgentUnavailable)
}
