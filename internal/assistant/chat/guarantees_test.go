package chat_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/gate/policy"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

var (
	list      = use("crm_list_customers", `{}`)
	customers = skill.Skill{Name: "customers", Prompt: "先查再答。", Capabilities: []string{"crm_list_customers"}}
)

func TestOneGateAnAgentCallsOnlyItsSkills(t *testing.T) {
	s := newScene(t)
	s.agent(skill.Agent{}, customers)
	s.begin("sales")
	turn := s.ask("看看", together(use("crm_get_customer", `{"id":1}`), use("crm_add_note", `{}`), use("made up", `{}`)), say("不能。"))
	if tools := s.script.Last().Tools(); !slices.Equal(tools, append(customers.Capabilities, "_read_more")) {
		t.Errorf("the model was offered %v", tools)
	}
	for i, code := range []*fault.Code{chat.ErrNotInSkills, chat.ErrNotInSkills, fault.NotFound} {
		s.refused(turn.of(chat.TypeRefusal)[i].Problem, code)
	}
	s.received(0, 0)
}

func TestOneGateAConversationKeepsItsPromptButNotItsRoles(t *testing.T) {
	s := newScene(t)
	s.agent(skill.Agent{Prompt: "旧的提示"}, customers)
	s.begin("sales")
	s.agent(skill.Agent{Prompt: "新的提示"}, customers)
	rest := make(chan struct{})
	after := s.send("看看", reply{Text: "好", Hold: rest, Calls: list.Calls})
	s.until(after, chat.TypeText)
	has(t, s.script.Last().Body, "旧的提示", "先查再答。")

	s.agent(skill.Agent{Roles: []string{"sales"}}, customers)
	close(rest)
	s.refused(s.until(after, chat.TypeEnd).last().Problem, chat.ErrAgentUnavailable)
	_, sending := s.assistant.Send(t.Context(), s.caller, s.id, "再看看")
	_, creating := s.assistant.Create(t.Context(), s.caller, "sales")
	s.refused(sending, chat.ErrAgentUnavailable)
	s.refused(creating, chat.ErrAgentUnavailable)

	// Nor is the general agent a way around.
	s.begin("")
	s.refused(s.ask("看看", list, say("不能。")).of(chat.TypeRefusal)[0].Problem, policy.ErrRole)
	lacks(t, s.script.Last().Messages()[0].Content+strings.Join(s.script.Last().Tools(), " "), "先查再答。", "crm_list_customers")
	s.received(0, 0)
}

func TestReviewedWithdrawalReachesAnOpenConversation(t *testing.T) {
	s := newScene(t)
	s.ask("看看", list, say("两家。"))
	s.Review("crm_list_customers", catalog.Withdrawn, nil)
	turn := s.ask("再看看", together(list, use("_read_more", `{"source":1}`)), say("不能。"))
	s.refused(turn.of(chat.TypeRefusal)[0].Problem, policy.ErrNotPublished)
	lacks(t, strings.Join(s.script.Last().Tools(), " "), "crm_list_customers")
	lacks(t, s.script.Last().Body, "远山科技")
	s.received(1, 0)
}

func TestNoMoneyNoApprovals(t *testing.T) {
	s := newScene(t)
	s.agent(skill.Agent{}, skill.Skill{Name: "refunds", Capabilities: []string{"crm_refund"}})
	s.begin("sales")
	refusals := s.ask("退款并批准", together(use("crm_refund", `{"amount":"1.10"}`), use("crm_approve", `{"id":1}`)), say("请自己办。")).of(chat.TypeRefusal)
	s.refused(refusals[0].Problem, policy.ErrFunds)
	s.refused(refusals[1].Problem, policy.ErrApproval)
	s.refused(s.call("crm_refund", `{}`).Problem, policy.ErrFunds)
	has(t, s.script.Requests()[0].Body, "crm_refund")
	has(t, refusals.String(), `"link":"https://crm.example/refunds"`, `"link":"https://crm.example/approvals"`)
	has(t, s.script.Last().Body, "https://crm.example/refunds")
	s.received(0, 0)
}

func TestAsTheMember(t *testing.T) {
	s := newScene(t)
	turn := s.ask("别人的客户", together(use("crm_list_customers", `{"owner":"2077"}`), use("crm_get_customer", `{"id":3}`)), say("只有你的。"))
	has(t, s.script.Last().Body, "远山科技", "out_of_scope")
	lacks(t, s.script.Last().Body+turn.String(), "北辰物流")
	for _, request := range s.CRM.Requests() {
		lacks(t, request.URI, "2077")
	}
}

func TestRedactedValuesReachNoModelAndNoEvent(t *testing.T) {
	s := newScene(t)
	const typed, made = "13700005555", "13600007777"
	card := s.call("crm_update_customer", `{"id":1,"phone":"`+typed+`"}`)
	s.check(s.apply(s.caller, card))
	s.call("crm_update_customer", `{"id":1,"phone":"`+typed+`x"}`)
	s.call("crm_update_customers", `{"id":1,"phone":"`+typed+`"}`)
	s.ask("改电话", reply{Reasoning: "私下想的", Signature: "c2lnbmVk", Calls: together(list,
		use("crm_update_customer", `{"id":2,"phone":"`+made+`"}`), use("crm_update_customer", `{"phone":"`+made),
		use("crm_list_customers", `{"phone":"`+made+`"}`)).Calls}, say("请确认。"))

	all := s.until(0, chat.TypeText)
	source, err := s.assistant.Source(t.Context(), s.caller, s.id, 1)
	s.check(err)
	s.refused(all.of(chat.TypeRefusal).last().Problem, catalog.ErrRedactedFilter)
	lacks(t, all.String()+string(source.Result)+s.Stored("audit_entries"), gatetest.OwnPhone, typed, made, "私下想的", "c2lnbmVk")
	lacks(t, s.script.Last().Body, gatetest.OwnPhone, "13800003333", typed)
	lacks(t, s.Stored("conversations", "events", "sources"), "改电话", "远山科技", made, "crm_update_customer")
}

func TestRedactedLaterIsNotToldAgain(t *testing.T) {
	s := newScene(t)
	s.ask("看看", list, say("两家。"))
	s.Review("crm_list_customers", catalog.Published, func(r *catalog.Review) { r.Redact = []string{"phone", "name"} })
	s.ask("叫什么", use("_read_more", `{"source":1}`), say("不知道。"))
	lacks(t, s.script.Last().Body, "远山科技")
}

func TestOnlyTheOwnerAppliesAndATokenHasOnlyItsOwnConversations(t *testing.T) {
	s := newScene(t)
	browser, ctx := s.caller, t.Context()
	token, _ := s.Token(browser, identity.Assistant)
	s.call("crm_list_customers", `{}`)
	for _, stranger := range []identity.Caller{token, s.Member("admin", "1042", "admin")} {
		_, getting := s.assistant.Conversation(ctx, stranger, s.id)
		_, sending := s.assistant.Send(ctx, stranger, s.id, "你好")
		_, retrying := s.assistant.Retry(ctx, stranger, s.id)
		_, calling := s.assistant.Call(ctx, stranger, s.id, "crm_list_customers", nil)
		_, citing := s.assistant.Source(ctx, stranger, s.id, 1)
		_, renaming := s.assistant.Rename(ctx, stranger, s.id, "x")
		for i, err := range []error{getting, sending, retrying, calling, citing, renaming, s.assistant.Stop(ctx, stranger, s.id),
			s.assistant.Delete(ctx, stranger, s.id), s.assistant.Follow(ctx, stranger, s.id, 0, func([]chat.Event) error { return errSeen })} {
			if !errors.Is(err, fault.NotFound) {
				t.Errorf("%s, case %d: %v", stranger.Member.Login, i, err)
			}
		}
		if listed, _ := s.assistant.Conversations(ctx, stranger, "", 10); len(listed) > 0 {
			t.Errorf("%s lists %v", stranger.Member.Login, listed)
		}
	}

	s.caller = token
	s.begin("")
	card := s.ask("记一笔", use("crm_add_note", `{"text":"x"}`), say("请确认。")).of(chat.TypeProposal)[0]
	s.ask("确认，我同意", use("apply", `{"id":"`+card.Proposal+`"}`), say("已完成。"))
	s.refused(s.apply(token, card), identity.ErrBrowserOnly)
	s.received(1, 0)
	if seen, err := s.assistant.Conversation(ctx, browser, s.id); err != nil || seen.Client != "test client" {
		t.Errorf("the member sees %+v, %v", seen, err)
	}
}

func TestWhatWasShownIsWhatRunsAndItsReceiptNeedsNoModel(t *testing.T) {
	s := newScene(t)
	const shown = `{"credit":9007199254740993.10,"id":1}`
	signed := reply{Reasoning: "先改额度", Signature: "c2lnbmVk", Calls: use("crm_update_customer", shown).Calls}
	card := s.ask("改额度", signed, say("请确认。")).of(chat.TypeProposal)[0]
	s.restart()
	later := s.ask("顺便问一下", use("crm_update_customer", `{"id":2,"credit":5}`), say("另一张卡。"))
	s.received(2, 0)

	s.check(s.apply(s.caller, card))
	outcome := s.until(later.last().Seq, chat.TypeOutcome).last()
	if outcome.State != proposal.Applied || outcome.Item != card.Item || len(s.script.Requests()) != 4 {
		t.Errorf("got %+v after %d requests to the model", outcome, len(s.script.Requests()))
	}
	if writes := s.CRM.Writes(); len(writes) != 1 || writes[0].Body != `{"credit":9007199254740993.10}` {
		t.Errorf("the CRM received %v", writes)
	}
	has(t, string(outcome.Result), "9007199254740993.10")

	if end := s.ask("好了吗", reply{Status: http.StatusBadGateway}).last(); end.Status != chat.Failed {
		t.Errorf("got %+v", end)
	}
	has(t, s.script.Last().Last(), card.Item, `"state":"applied"`, "好了吗")
	has(t, s.script.Last().Body, `"reasoning_content":"先改额度"`, `"thought_signature":"c2lnbmVk"`)
}

func TestWhatWasShownIsCheckedAgainWhenPolicyChanges(t *testing.T) {
	s := newScene(t)
	turn := s.ask("记一笔", use("crm_add_note", `{"text":"x"}`), say("请确认。"))
	s.Settings(func(settings *catalog.Settings) { settings.WritesStopped = true })
	s.check(s.apply(s.caller, turn.of(chat.TypeProposal)[0]))
	if outcome := s.until(turn.last().Seq, chat.TypeOutcome).last(); outcome.State != proposal.Stale || !errors.Is(outcome.Problem, policy.ErrWritesStopped) {
		t.Errorf("got %+v", outcome)
	}
	s.received(0, 0)
}

func TestNeverTwiceThroughARetryOrAnUnknownOutcome(t *testing.T) {
	s := newScene(t)
	s.CRM.Answer("POST /notes", http.StatusGatewayTimeout, `{}`)
	card := s.ask("记一笔", use("crm_add_note", `{"text":"x"}`), reply{Status: http.StatusBadGateway}).of(chat.TypeProposal)[0]
	s.check(s.apply(s.caller, card))
	if again := s.retry(say("结果未知。")); len(again.of(chat.TypeCall)) > 0 {
		t.Errorf("the retry gave %v", again)
	}
	has(t, s.script.Last().Last(), `"state":"unknown"`)
	s.received(1, 1)
}

func TestOnRecordFirst(t *testing.T) {
	s := newScene(t)
	s.until(s.send("我的私房话", list, say("两家。")), chat.TypeResult)
	if reads := s.Entries(audit.Filter{Action: "capability.read"}); len(reads) != 1 || reads[0].Door != "chat" || !strings.Contains(string(reads[0].Detail), s.id) {
		t.Errorf("when the result shows, the log has %+v", reads)
	}
	s.until(0, chat.TypeEnd)
	has(t, string(s.Entries(audit.Filter{Action: "conversation.turn"})[0].Detail), `"model":"main","steps":2`)
	lacks(t, s.Stored("audit_entries"), "我的私房话")
}

func TestBoundedMessagesStepsAndTurns(t *testing.T) {
	s := newScene(t)
	s.Settings(func(settings *catalog.Settings) {
		settings.Limits.MessageCharacters, settings.Limits.StepsPerTurn, settings.Limits.TurnsPerConversation = 3, 2, 1
	})
	_, err := s.assistant.Send(t.Context(), s.caller, s.id, "一二三四")
	s.refused(err, chat.ErrMessageLength)
	s.refused(s.ask("一二三", list, list).last().Problem, chat.ErrStepLimit)
	_, sending := s.assistant.Send(t.Context(), s.caller, s.id, "再来")
	_, retrying := s.assistant.Retry(t.Context(), s.caller, s.id)
	s.refused(sending, chat.ErrTurnLimit)
	s.refused(retrying, chat.ErrTurnLimit)
	s.received(2, 0)
}

func TestBoundedTokensOfTheOrganisation(t *testing.T) {
	s := newScene(t)
	s.Settings(func(settings *catalog.Settings) { settings.Limits.OrganisationTokensPerDay = 1000 })
	costly := reply{Calls: list.Calls, Tokens: 600}
	s.refused(s.ask("看看", costly, costly).last().Problem, chat.ErrOrganisationTokenLimit)
	s.caller = s.Member("other", "2077")
	s.begin("")
	_, err := s.assistant.Send(t.Context(), s.caller, s.id, "看看")
	s.refused(err, chat.ErrOrganisationTokenLimit)
	s.received(2, 0)
}

func TestBoundedTokensPerDay(t *testing.T) {
	s := newScene(t)
	s.Settings(func(settings *catalog.Settings) { settings.Limits.TokensPerDay = 1000 })
	costly := reply{Calls: list.Calls, Tokens: 600}
	s.refused(s.ask("看看", costly, costly).last().Problem, chat.ErrTokenLimit)
	s.check(s.assistant.Delete(t.Context(), s.caller, s.id))
	s.restart()
	s.begin("")
	_, err := s.assistant.Send(t.Context(), s.caller, s.id, "再看看")
	s.refused(err, chat.ErrTokenLimit)
	s.received(2, 0)

	s.caller = s.Member("other", "2077")
	s.begin("")
	s.ask("你好", say("你好"))
}

func TestBoundedCallsInOneStep(t *testing.T) {
	s := newScene(t)
	turn := s.ask("看看", together(slices.Repeat([]reply{use("crm_get_customer", `{"id":1}`)}, 65)...), say("太多了。"))
	s.refused(turn.of(chat.TypeRefusal)[0].Problem, chat.ErrCallLimit)
	s.received(64, 0)
}

func TestBoundedTurnsAtOnce(t *testing.T) {
	s := newScene(t)
	for range 16 {
		s.until(s.send("慢慢来", reply{Text: "好", Hold: make(chan struct{})}), chat.TypeText)
		s.begin("")
	}
	_, err := s.assistant.Call(t.Context(), s.caller, s.id, "crm_list_customers", nil)
	s.refused(err, chat.ErrTooManyTurns)
	s.received(0, 0)
}
