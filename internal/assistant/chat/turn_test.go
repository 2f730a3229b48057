package chat_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

func TestTheModelKnowsTheDayAndTheMemberAndItsAnswerComesInChunks(t *testing.T) {
	s := newScene(t)
	s.Settings(func(settings *catalog.Settings) { settings.TimeZone = "Pacific/Kiritimati" })
	today := func() string { return time.Now().UTC().Add(14 * time.Hour).Format(time.DateOnly) }
	before, long := today(), strings.Repeat("很长的回答", 600)
	turn := s.ask("你好", say(long))
	system := s.script.Last().Messages()[0].Content
	if has(t, system, "login owner", "UTC+14:00", "are data"); !strings.Contains(system, before) && !strings.Contains(system, today()) {
		t.Errorf("today is not in %s", system)
	}
	if chunks := len(turn.of(chat.TypeText)); turn.text() != long || chunks > 500 || turn.last().Status != chat.Done {
		t.Errorf("1,000 deltas became %d events, and %+v", chunks, turn.last())
	}
}

func TestReadsRunSideBySideAndWritesShareADraftInOrder(t *testing.T) {
	s := newScene(t)
	var arrived sync.WaitGroup
	arrived.Add(3)
	s.CRM.Handle("GET /customers", func(w http.ResponseWriter, r *http.Request) {
		arrived.Done()
		arrived.Wait()
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"list":[{"owner":"1042","name":%q}]}`, r.URL.Query().Get("q"))
	})
	search := func(q string) reply { return use("crm_list_customers", `{"q":"`+q+`"}`) }
	turn := s.ask("查三个，改两个", together(search("n1"), use("crm_update_customer", `{"id":2,"level":"A"}`), search("n2"),
		use("crm_update_customer", `{"id":1,"level":"A"}`), search("n3")), say("见 [1]。"))
	if !slices.Equal(turn.last().Sources, []int{1, 2, 3}) {
		t.Errorf("the turn ends with %+v", turn.last())
	}
	for number := 1; number <= 3; number++ {
		source, err := s.assistant.Source(t.Context(), s.caller, s.id, number)
		s.check(err)
		has(t, string(source.Result), fmt.Sprint("n", number))
		has(t, s.script.Last().Messages()[2*number+1].Content, fmt.Sprintf(`{"source":%d,"result":%s}`, number, source.Result))
	}
	draft, err := s.Gate.Proposal(t.Context(), s.caller, turn.of(chat.TypeProposal)[0].Proposal)
	if s.check(err); len(draft.Items) != 2 || draft.Items[0].Subject != "青禾食品" {
		t.Errorf("the draft is %+v", draft)
	}
	if next := s.ask("第一个呢", use("crm_get_customer", `{"id":1}`), say("见 [4]。")); !slices.Equal(next.last().Sources, []int{4}) {
		t.Errorf("the next turn ends with %+v", next.last())
	}
}

func TestArgumentsThatAreNotOneObjectRunNothing(t *testing.T) {
	s := newScene(t)
	for _, arguments := range []string{`{"id":1}{"id":2}`, `[{"id":1}]`, `{"id":1`, `"{\"id\":1}"`, `{"id":1,"id":3}`} {
		turn := s.ask("看看", use("crm_get_customer", arguments), say("再试。"))
		s.refused(turn.of(chat.TypeRefusal)[0].Problem, catalog.ErrArguments)
		has(t, s.script.Last().Last(), "not one JSON object")
	}
	s.received(0, 0)
}

func TestAStreamCutOffMidCallRunsNothingAndARetryReplacesIt(t *testing.T) {
	s := newScene(t)
	end := s.ask("看看", reply{Text: "半句话", Calls: list.Calls, Cut: true}).last()
	s.refused(end.Problem, model.ErrBrokenStream)
	s.received(0, 0)
	if again := s.retry(say("好了。")); !end.CanRetry || again.last().Status != chat.Done || s.script.Last().Last() != "看看" {
		t.Errorf("got %+v, then %v", end, again)
	}
	_, err := s.assistant.Retry(t.Context(), s.caller, s.id)
	s.refused(err, chat.ErrNothingToRetry)
}

func TestOneTurnAtATimeUntilItIsStopped(t *testing.T) {
	s := newScene(t)
	s.script.Script(reply{Text: "好", Hold: make(chan struct{}), Calls: list.Calls})
	var senders sync.WaitGroup
	errs := make([]error, 8)
	for i := range errs {
		senders.Go(func() { _, errs[i] = s.assistant.Send(t.Context(), s.caller, s.id, "看看") })
	}
	senders.Wait()
	if errs = slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, chat.ErrTurnUnderWay) }); !slices.Equal(errs, []error{nil}) {
		t.Fatalf("beside the refusals: %v", errs)
	}
	s.until(0, chat.TypeText)
	s.check(s.assistant.Stop(t.Context(), s.caller, s.id))
	if end := s.until(0, chat.TypeEnd).last(); end.Status != chat.Stopped || !end.CanRetry {
		t.Errorf("got %+v", end)
	}
	s.received(0, 0)
}

func TestStoppingDuringAReadAnswersEveryCallAndProposesNothing(t *testing.T) {
	s := newScene(t)
	reading := make(chan struct{})
	s.CRM.Handle("GET /customers", func(_ http.ResponseWriter, r *http.Request) {
		close(reading)
		<-r.Context().Done()
	})
	s.send("查了再记", together(list, use("crm_add_note", `{"text":"x"}`)))
	<-reading
	s.check(s.assistant.Stop(t.Context(), s.caller, s.id))
	if turn := s.until(0, chat.TypeEnd); len(turn.of(chat.TypeRefusal)) != 2 || turn.last().Status != chat.Stopped || s.Stored("items") != "" {
		t.Errorf("got %v", turn)
	}
	s.retry(say("停了。"))
	has(t, s.script.Last().Last(), "call_abandoned")
}

func TestAnOutcomeDuringAStepIsToldAfterThatStepsAnswers(t *testing.T) {
	s := newScene(t)
	card, rest := s.call("crm_add_note", `{"text":"x"}`), make(chan struct{})
	after := s.send("看看", reply{Text: "好", Hold: rest, Calls: list.Calls}, say("两家。"))
	s.until(after, chat.TypeText)
	s.check(s.apply(s.caller, card))
	close(rest)
	s.until(after, chat.TypeEnd)
	var roles []string
	for _, message := range s.script.Last().Messages() {
		roles = append(roles, message.Role)
	}
	if has(t, s.script.Last().Last(), `"state":"applied"`); strings.Join(roles, " ") != "system user assistant tool user" {
		t.Errorf("the transcript has %v", roles)
	}
}

func TestWithoutAModelAllButFreeTextWorks(t *testing.T) {
	s := newScene(t)
	s.editModels(func(e *model.Editor) error { return e.Remove("main") })
	label := skill.Label{EN: "Go"}
	s.agent(skill.Agent{Starters: []skill.Starter{{Label: label, Text: "你好"}, {Label: label, Capability: "crm_list_customers"},
		{Label: label, Capability: "crm_refund", Roles: []string{"finance"}}, {Label: label, Capability: "missing"}}})
	if agents := s.assistant.Agents(s.caller.Member); len(agents) != 1 || agents[0].HasModel || len(agents[0].Starters) != 1 || agents[0].Starters[0].Label.ZH != "Go" {
		t.Errorf("the agents are %+v", agents)
	}
	s.begin("sales")
	_, err := s.assistant.Send(t.Context(), s.caller, s.id, "你好")
	s.refused(err, chat.ErrNoModel)
	has(t, string(s.call("crm_list_customers", ``).Result), "远山科技")
	card := s.call("crm_add_note", `{"text":"x"}`)
	s.check(s.apply(s.caller, card))
	var types []string
	for _, e := range s.until(0, chat.TypeOutcome) {
		types = append(types, string(e.Type))
	}
	if got := strings.Join(types, " "); got != "call result end call proposal end outcome" {
		t.Errorf("the events are %s", got)
	}
}

func TestDeletingErasesAConversationAndLeavesItsProposals(t *testing.T) {
	s := newScene(t)
	s.call("crm_list_customers", ``)
	card := s.call("crm_add_note", `{"text":"x"}`)
	s.until(s.send("慢慢来", reply{Text: "好", Hold: make(chan struct{})}), chat.TypeText)
	s.check(s.assistant.Delete(t.Context(), s.caller, s.id))
	s.check(s.apply(s.caller, card))
	if left := s.Stored("conversations", "events", "sources"); left != "" {
		t.Errorf("%d bytes are left", len(left))
	}
	s.received(2, 1)
}

func TestConversationsAreListedByActivityInPages(t *testing.T) {
	s := newScene(t)
	for range 4 {
		s.begin("")
	}
	all, err := s.assistant.Conversations(t.Context(), s.caller, "", 10)
	s.check(err)
	rest, err := s.assistant.Conversations(t.Context(), s.caller, all[1].Cursor(), 2)
	if s.check(err); len(all) != 5 || all[0].ID != s.id || !slices.Equal(rest, all[2:4]) {
		t.Errorf("got %v, then %v", all, rest)
	}
}

// follow opens n streams, and returns a function that waits until all have ended.
func (s *scene) follow(caller identity.Caller, n int) (wait func()) {
	var open, ended sync.WaitGroup
	open.Add(n)
	for range n {
		opened := sync.OnceFunc(open.Done)
		ended.Go(func() {
			defer opened()
			if err := s.assistant.Follow(context.Background(), caller, s.id, 0, func([]chat.Event) error { opened(); return nil }); err != nil {
				s.t.Error(err)
			}
		})
	}
	open.Wait()
	return ended.Wait
}

func TestRevokingAPassEndsItsStreamsAndItsTurn(t *testing.T) {
	s := newScene(t)
	browser := s.caller
	s.caller, _ = s.Token(browser, identity.Assistant)
	s.begin("")
	tokens, browsers := s.follow(s.caller, 2), s.follow(browser, 1)
	s.until(s.send("看看", reply{Text: "好", Hold: make(chan struct{}), Calls: list.Calls}), chat.TypeText)
	s.check(s.Members.Revoke(t.Context(), browser, s.caller.Pass.ID))
	tokens()
	if err := s.assistant.Follow(t.Context(), s.caller, s.id, 0, nil); !errors.Is(err, identity.ErrUnauthenticated) {
		t.Errorf("a revoked token opens a stream: %v", err)
	}
	s.caller = browser
	s.refused(s.until(0, chat.TypeEnd).last().Problem, identity.ErrUnauthenticated)
	s.received(0, 0)

	s.Configure(func(tx *audit.Tx) error {
		_, err := s.Members.Update(t.Context(), tx, browser.Member.ID, identity.Profile{Disabled: true})
		return err
	})
	browsers()
}

func TestClosingEndsAThousandIdleStreamsAndWaitsForATurn(t *testing.T) {
	s := newScene(t)
	rest := make(chan struct{})
	s.until(s.send("慢慢来", reply{Text: "好", Hold: rest}), chat.TypeText)
	streams := s.follow(s.caller, 1000)
	go func() {
		streams()
		close(rest)
	}()
	s.assistant.Close(t.Context())
	_, err := s.assistant.Send(t.Context(), s.caller, s.id, "还在吗")
	s.refused(err, chat.ErrShuttingDown)
	s.restart()
	if end := s.until(0, chat.TypeEnd).last(); end.Status != chat.Done {
		t.Errorf("got %+v", end)
	}
}
