package question_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/chat/chattest"
	"github.com/countersign/countersign/internal/assistant/collection"
	"github.com/countersign/countersign/internal/assistant/form"
	"github.com/countersign/countersign/internal/assistant/form/field"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/assistant/question"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

const tripFields = `{"name":"city","type":"select","label":"城市","required":true,"options":[{"label":"上海","value":"sh"}]},` +
	`{"name":"budget","type":"money","label":"预算 \ud83d\udcb0","currency":"CNY"}`

func request(key, fields string) string {
	return `{"requestKey":"` + key + `","reason":"To book","source":{"kind":"dynamic","definition":{"title":"Trip","fields":[` + fields + `]}}}`
}

var forms = skill.Skill{Name: "trips", Prompt: "```amble-form\n" +
	"{version: 1, id: short, title: Short, fields: [{name: city, type: text, label: City}], submit: {kind: chat, label: Send}}\n```\n```amble-form\n" +
	"{version: 1, id: rich, title: Rich, fields: [{name: rules, type: group-toggle, label: Rules}], submit: {kind: chat, label: Send}}\n```"}

type scene struct {
	chattest.Seat
	*testing.T
	service *question.Service
}

func newScene(t *testing.T) scene {
	f := chattest.New(t)
	f.SaveSkill(forms)
	service, caller := question.New(f.DB, f.Log, f.Keys, f.Assistant), f.Member("zhang", "1")
	return scene{chattest.Seat{Fixture: f, Caller: caller, Conversation: f.Begin(caller), Tools: service.Tools()}, t, service}
}

// value calls a tool, and returns one part of its value.
func (s scene) value(part, tool, arguments string, parts ...string) string {
	s.Helper()
	value, _ := s.Use(tool, arguments, parts...)["value"].(map[string]any)
	return exact.Text(value[part])
}

func (s scene) ask(key string) string {
	s.Helper()
	return s.value("requestId", "input_request", request(key, tripFields), `"ok":true`)
}

func at(id string, revision int, more string) string {
	return fmt.Sprintf(`{"requestId":%q,"expectedRevision":%d,%s}`, id, revision, more)
}

func (s scene) do(id string, command question.Command) question.View {
	s.Helper()
	view, err := s.service.Do(s.Context(), s.Caller, id, "zh", command)
	s.Check(err)
	return view
}

func (s scene) read(id string, parts ...string) {
	s.Helper()
	s.Use("input_read_answer", `{"requestId":"`+id+`"}`, parts...)
}

var answer = question.Command{Action: "answer", Values: exact.Object{"city": "sh", "budget": "007.5"}}

func TestNeverTwiceIsAnAnswerDelivered(t *testing.T) {
	s := newScene(t)
	s.Use("input_capabilities", `{}`, `"executionUnitResume":0`, `"pendingRequests":5`)
	id := s.ask("trip")
	s.do(id, question.Command{Action: "save", Values: exact.Object{"budget": "secret draft"}})
	if told := exact.Encode(s.Use("input_list", `{}`, `"draftTouched":true`, `"origin":"dynamic"`)); strings.Contains(string(told)+s.Stored("questions"), "secret") {
		t.Error("the draft is told to the model, or stored in the clear")
	}
	s.read(id, `"answer":null,"delivery":null`, `"state":"pending"`)
	if view := s.do(id, question.Command{Action: "answer"}); view.Issues["city"].Code != field.Required || view.Values["budget"] != "secret draft" {
		t.Errorf("got %+v", view)
	}
	var clicks sync.WaitGroup
	for range 6 {
		clicks.Go(func() {
			if _, err := s.service.Do(t.Context(), s.Caller, id, "zh", answer); err != nil {
				s.Refused(err, fault.Conflict)
			}
		})
	}
	clicks.Wait()
	if sent := s.Events(chat.TypeSubmission); len(sent) != 1 || sent[0].Text != "Trip\n城市: 上海\n预算 💰: 7.50 CNY" {
		t.Errorf("got %+v", sent)
	}
	s.read(id, `"values":{"budget":"7.50","city":"sh"}`, `"city":"上海"`, `"source":"form"`, `"state":"delivered"`, `"state":"answered"`)
	s.Use("input_list", `{}`, `"requests":[]`)
}

func TestOnlyTheOwnerAppliesAnAnswer(t *testing.T) {
	s := newScene(t)
	id := s.ask("trip")
	token, _ := s.Token(s.Caller, identity.Assistant)
	for refusal, caller := range map[error]identity.Caller{identity.ErrBrowserOnly: token, fault.NotFound: s.Member("li", "2")} {
		_, err := s.service.Do(t.Context(), caller, id, "", answer)
		s.Refused(err, refusal)
		_, err = s.service.Get(t.Context(), caller, id, "")
		s.Refused(err, refusal)
	}
	s.read(id, `"state":"pending"`)
	s.Conversation = s.Begin(s.Caller)
	s.read(id, `"code":"NOT_FOUND"`)
}

func TestARepeatedRequestOrChangeGetsItsFirstReceipt(t *testing.T) {
	s := newScene(t)
	id := s.ask("trip")
	s.Use("input_request", request("trip", tripFields), `"created":false`, id)
	s.Use("input_request", request("trip", `{"name":"a","type":"text","label":"A"}`), `"code":"CONFLICT"`)
	s.Use("input_cancel", at(id, 4, `"reason":"no"`), `"code":"CONFLICT"`)
	s.Use("input_cancel", at(id, 0, `"reason":""`), `"code":"INVALID_ARGUMENT"`)
	s.Use("input_replace", at(id, 0, `"replacement":`+request("trip", tripFields)), `"code":"CONFLICT"`)
	replace := at(id, 0, `"replacement":`+request("next", tripFields))
	next := s.value("replacementId", "input_replace", replace, `"outcome":"replaced"`, `"revision":1`)
	s.Use("input_replace", replace, next)
	s.read(id, `"state":"superseded"`)
	for range 2 {
		s.Use("input_cancel", at(next, 0, `"reason":"no"`), `"revision":1,"state":"cancelled"`)
	}
	s.Use("input_cancel", at(next, 1, `"reason":"no"`), `"code":"CONFLICT"`)
	if shown := s.Events(chat.TypePresented); len(shown) != 2 {
		t.Errorf("got %+v", shown)
	}
}

func TestOnlyTheMemberAcceptsAChangeToWhatTheyHaveTouched(t *testing.T) {
	s := newScene(t)
	s.AddModel(model.Price{})
	s.Ask(s.Caller, s.Conversation, "去上海", modeltest.Say("好"))
	s.Use("input_list", `{}`, `"sourceMessages":[{"id":"msg_1","sequence":1,"text":"去上海","truncated":false}]`)
	const resolution = `"sourceMessageIds":["msg_1"],"values":{"city":"sh"}`

	untouched := s.ask("a")
	for _, bad := range []string{`"sourceMessageIds":["msg_2"],"values":{"city":"sh"}`, `"sourceMessageIds":["msg_1"],"values":{}`, `"sourceMessageIds":["msg_1"],"values":{"city":"sh","x":1}`} {
		s.Use("input_resolve_from_message", at(untouched, 0, bad), `"code":"INVALID_ARGUMENT"`)
	}
	s.Use("input_resolve_from_message", at(untouched, 0, resolution), `"outcome":"resolved"`)
	s.read(untouched, `"source":"userMessage"`, `"interpretation":{"values":{"city":"sh"}}`, `"delivery":null`)

	touch := question.Command{Action: "save", Values: exact.Object{"budget": "9"}}
	replaced := s.ask("b")
	s.do(replaced, touch)
	declined := s.value("proposalId", "input_resolve_from_message", at(replaced, 0, resolution), `"outcome":"confirmationRequired"`)
	if view := s.do(replaced, question.Command{Action: "decline", Suggestion: declined}); view.Values["budget"] != "9" || view.State != question.Pending {
		t.Errorf("got %+v", view)
	}
	offered := s.value("proposalId", "input_replace", at(replaced, 2, `"replacement":`+request("c", tripFields)), `"replacementId":null`)
	_, err := s.service.Do(t.Context(), s.Caller, replaced, "", question.Command{Action: "accept", Suggestion: declined})
	s.Refused(err, fault.Conflict)
	if s.do(replaced, question.Command{Action: "accept", Suggestion: offered}).State != question.Superseded || len(s.Events(chat.TypeSubmission)) > 0 {
		t.Error("the question was not replaced, or something was delivered")
	}

	resolved, heard := s.Events(chat.TypePresented)[2].Instance, make(chan string, 1)
	s.do(resolved, touch)
	s.Script.Script(modeltest.Reply{From: func(r modeltest.Request) modeltest.Reply {
		heard <- r.Last()
		return modeltest.Say("好")
	}})
	s.do(resolved, question.Command{Action: "accept", Suggestion: s.value("proposalId", "input_resolve_from_message", at(resolved, 0, resolution))})
	if told := <-heard; !strings.Contains(told, resolved) || !strings.Contains(told, `{"city":"sh"}`) {
		t.Errorf("got %s", told)
	}
}

func TestAFormCanBeAskedIfItIsPlain(t *testing.T) {
	s := newScene(t)
	from := func(key string) string {
		return `{"requestKey":"` + key + `","reason":"r","source":{"kind":"template","key":"skill:trips:` + key + `"},"prefill":{"city":"Wuhan"}}`
	}
	s.Use("input_request", from("rich"), `"code":"UNSUPPORTED"`)
	s.Use("input_request", from("none"), `"code":"NOT_FOUND"`)
	id := s.value("requestId", "input_request", from("short"))
	if view, err := s.service.Get(t.Context(), s.Caller, id, ""); err != nil || view.Title != "Short" || view.Values["city"] != "Wuhan" {
		t.Errorf("got %+v, %v", view, err)
	}
	disabled := forms
	disabled.Disabled = true
	s.SaveSkill(disabled)
	s.read(id, `"state":"expired"`)
	_, err := s.service.Do(t.Context(), s.Caller, id, "", question.Command{Action: "answer"})
	s.Refused(err, fault.Conflict)
}

func TestBoundedAreRequests(t *testing.T) {
	s := newScene(t)
	for arguments, cause := range map[string]string{
		request("", tripFields): "requestKey must have",
		request("k", ""):        "fields must have 1 to 12 entries",
		request("k", `{"name":"a","type":"group-toggle","label":"A"}`):                                                     "type cannot be",
		request("k", `{"name":"a","type":"select","label":"A","optionsFrom":{"capability":"x","value":"id","label":"n"}}`): "optionsFrom",
		`{"extra":1,` + request("k", tripFields)[1:]:                                                                       "no argument /extra",
		`{"prefill":{"city":"bj"},` + request("k", tripFields)[1:]:                                                         `"details":{"fields":{"city"`,
	} {
		s.Use("input_request", arguments, `"ok":false`, `"code":"INVALID_ARGUMENT"`, cause)
	}
	var last string
	for i := range 5 {
		last = s.ask(fmt.Sprint(i))
	}
	s.Use("input_request", request("sixth", tripFields), `"code":"QUOTA_EXCEEDED"`)
	s.Use("input_replace", at(last, 0, `"replacement":`+request("sixth", tripFields)), `"outcome":"replaced"`)
}

// What these tools take, capabilities cannot have of a turn's 16 KB.
func TestBoundedAreTheDefinitionsOfTheHostedTools(t *testing.T) {
	bytes := map[string]int{}
	for _, tool := range append(append(new(question.Service).Tools(), new(collection.Service).Tools()...), new(form.Engine).Tools()...) {
		family, _, _ := strings.Cut(tool.Name, "_")
		bytes[family] += tool.Bytes()
	}
	if t.Log(bytes); bytes["input"] > 2400 || bytes["input"]+bytes["ui"]+bytes["forms"] > 5200 {
		t.Errorf("got %v", bytes)
	}
}
