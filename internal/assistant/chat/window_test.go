package chat_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
)

func TestTheModelIsToldCharactersAndNotTheirEscapes(t *testing.T) {
	s := newScene(t)
	s.CRM.Answer("GET /customers", http.StatusOK, `{"list": [{"owner": "1042", "name": "\u7532\ud83d\ude00\"", "id": 9007199254740993, "due": 1.10}]}`)
	s.ask("看看", list, say("好。"))
	has(t, s.script.Last().Last(), `"name":"甲😀\"","id":9007199254740993,"due":1.10`)
}

func TestBoundedAHugeResultIsCutAtARecordAndCanBePaged(t *testing.T) {
	s := newScene(t)
	records := make([]string, 50_000)
	for i := range records {
		records[i] = fmt.Sprintf(`{"id":%d,"owner":"1042","tags":["a","b"],"name":"%s"}`, i, strings.Repeat("名", 30))
	}
	s.CRM.Answer("GET /customers", http.StatusOK, `{"total":50000,"list":[`+strings.Join(records, ", ")+`]}`)
	told := func() (page struct {
		Cut    string
		Result struct {
			Total int
			List  []struct{ ID int }
		}
	}) {
		s.check(json.Unmarshal([]byte(modeltest.Unfold(s.script.Last().Last())), &page))
		return page
	}
	result := s.ask("全部", list, say("很多。")).of(chat.TypeResult)[0]
	first := told()
	count := len(first.Result.List)
	has(t, first.Cut, fmt.Sprintf("records 1 to %d of 50000", count), fmt.Sprintf("_read_more with source 1 and offset %d", count))
	source, err := s.assistant.Source(t.Context(), s.caller, s.id, 1)
	if s.check(err); result.Result != nil || result.Bytes != len(source.Result) || result.Bytes < 5<<20 || first.Result.Total != 50_000 ||
		count < 50 || !slices.Contains(s.script.Last().Tools(), "_read_more") {
		t.Errorf("the event has %d of %d bytes, and the model %d records", len(result.Result), result.Bytes, count)
	}
	turn := s.ask("接着", use("_read_more", fmt.Sprintf(`{"source":1,"offset":%d}`, count)), say("还有。"))
	if next := told(); next.Result.List[0].ID != count || !slices.Equal(turn.last().Sources, []int{1}) {
		t.Errorf("the next page starts at %d: %v", next.Result.List[0].ID, turn)
	}
	s.received(1, 0)
}

func TestALongConversationStaysInTheWindowWithAStablePrefix(t *testing.T) {
	s := newScene(t)
	s.window(8192)
	const turns = 40
	for i := range turns {
		if end := s.ask(fmt.Sprintf("问题 %d：%s", i, strings.Repeat("问", 100)), list, say(strings.Repeat("答", 100))).last(); end.Status != chat.Done {
			t.Fatalf("turn %d: %+v", i, end)
		}
	}
	requests, breaks := s.script.Requests(), 0
	for i, request := range requests[1:] {
		previous, messages := requests[i].Messages(), request.Messages()
		if len(messages) < len(previous) || !slices.Equal(previous, messages[:len(previous)]) {
			breaks++
		}
		if tokens := model.Tokens(request.Body); tokens > 8192 || messages[1].Role != "user" {
			t.Fatalf("request %d has %d tokens, and starts with %+v", i+1, tokens, messages[1])
		}
	}
	if breaks == 0 || breaks > len(requests)/8 {
		t.Errorf("the start changed in %d of %d requests", breaks, len(requests))
	}
	has(t, s.script.Last().Body, "问题 38", "问题 39", "Earlier turns are left out")
	lacks(t, s.script.Last().Body, "问题 0：")
}

func TestAWindowThatIsSmallerThanWasSet(t *testing.T) {
	s := newScene(t)
	s.ask(strings.Repeat("旧", 15_000), say("好。"))
	tooLong := reply{Status: http.StatusBadRequest, Body: `{"error":{"message":"the request exceeds the available context size"}}`}
	if end := s.ask("新问题", tooLong, say("好。")).last(); end.Status != chat.Done {
		t.Errorf("got %+v", end)
	}
	lacks(t, s.script.Last().Body, "旧旧旧")

	s.window(4096)
	s.refused(s.ask(strings.Repeat("长", 5000)).last().Problem, model.ErrContext)
	if end := s.ask("短一点", say("好。")).last(); end.Status != chat.Done {
		t.Errorf("after a message that cannot fit: %+v", end)
	}
}

func TestARecordLargerThanAPageCanBeReadByItself(t *testing.T) {
	s := newScene(t)
	s.CRM.Answer("GET /customers", http.StatusOK, `{"list":[{"owner":"1042","name":"`+strings.Repeat("长", 10_000)+`结尾"},{"owner":"1042"}]}`)
	s.ask("看看", list, use("_read_more", `{"source":1,"record":1,"offset":29000}`), use("_read_more", `{"source":1,"record":3}`), say("好。"))
	requests := s.script.Requests()
	has(t, requests[1].Last(), "_read_more with record 1", "records 1 to 1 of 2")
	lacks(t, requests[1].Last(), "结尾")
	has(t, requests[2].Last(), "结尾")
	has(t, requests[3].Last(), "no such record")
}

func TestTheFallbackModelIsAskedWithinItsOwnWindowAndProtocol(t *testing.T) {
	s := newScene(t)
	s.ask(strings.Repeat("旧", 10_000), list, say("两家。"))
	backup := modeltest.New(t, list, say("还是两家 [2]。"))
	s.editModels(func(e *model.Editor) error {
		first, second := e.Model("main").Spec, backup.Spec(model.Anthropic)
		first.Fallback, second.ContextWindow = "backup", 8192
		_, putFirst := e.Put("main", first, nil)
		_, putSecond := e.Put("backup", second, nil)
		return errors.Join(putFirst, putSecond)
	})
	down := reply{Status: http.StatusServiceUnavailable}
	if turn := s.ask("再看看", down, down); turn.text() != "还是两家 [2]。" || turn.of(chat.TypeStep).last().Model != "backup" {
		t.Errorf("got %v", turn)
	}
	has(t, backup.Last().Body, `"type":"tool_result"`, "远山科技")
	lacks(t, backup.Last().Body, "旧旧旧")
}

func TestThePrefixIsUnchangedFromStepToStep(t *testing.T) {
	s := newScene(t)
	s.CRM.Answer("GET /customers", http.StatusOK, `{"list":[`+strings.Repeat(`{"owner":"1042","name":"远山科技"},`, 5000)+`{"owner":"1042"}]}`)
	s.ask("看看", list, use("_read_more", `{"source":1,"offset":900}`), use("crm_update_customer", `{"id":1,"level":"A"}`), say("请确认。"))
	s.restart()
	s.ask("再看看", use("crm_get_customer", `{"id":1}`), say("好。"))
	wantOnePrefix(t, s.script.Requests())
}

// wantOnePrefix fails unless each request has the tools of the one before it, and begins with its messages, byte for byte.
func wantOnePrefix(t *testing.T, requests []modeltest.Request) {
	t.Helper()
	var earlier struct{ Tools, Messages json.RawMessage }
	for i, request := range requests {
		tools, messages := string(earlier.Tools), strings.TrimSuffix(string(earlier.Messages), "]")
		if err := json.Unmarshal([]byte(request.Body), &earlier); err != nil {
			t.Fatal(err)
		}
		if i > 0 && (string(earlier.Tools) != tools || !strings.HasPrefix(string(earlier.Messages), messages)) {
			t.Fatalf("request %d, with the tools %v, does not go on from the last, with %v", i, request.Tools(), requests[i-1].Tools())
		}
	}
}
