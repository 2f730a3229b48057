package chat_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/host"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/identity"
)

func (s *scene) submit(caller identity.Caller, failure error) error {
	return s.assistant.Deliver(s.t.Context(), caller, s.id, func(*audit.Tx) (host.Submission, error) {
		return host.Submission{Instance: host.Instance{Kind: host.Form, ID: "frm_1", Title: "差旅"}, ID: "sub_1", Text: "目的地: 上海", Told: "read sub_1"}, failure
	})
}

func TestASubmissionBeginsATurn(t *testing.T) {
	s := newScene(t)
	s.script.Script(say("收到"))
	s.check(s.submit(s.caller, nil))
	seen := s.until(0, chat.TypeEnd)
	if seen[0].Type != chat.TypeSubmission || seen[1].Type != chat.TypeResume || seen.text() != "收到" {
		t.Errorf("got %s", seen)
	}
	has(t, s.script.Last().Last(), "read sub_1")
}

func TestASubmissionDuringATurnIsAnsweredAfterIt(t *testing.T) {
	s := newScene(t)
	hold := make(chan struct{})
	s.until(s.send("你好", reply{Text: "稍等", Hold: hold}, say("收到")), chat.TypeText)
	s.check(s.submit(s.caller, nil))
	close(hold)
	resumed := s.until(0, chat.TypeResume).last()
	if text := s.until(resumed.Seq, chat.TypeEnd).text(); text != "收到" {
		t.Errorf("got %q", text)
	}
	if told := strings.Count(s.script.Last().Body, "read sub_1"); told != 1 || len(s.script.Requests()) != 2 {
		t.Errorf("told %d times, in %d requests", told, len(s.script.Requests()))
	}
}

func TestOnlyTheOwnerAppliesASubmission(t *testing.T) {
	s := newScene(t)
	token, _ := s.Token(s.caller, identity.Assistant)
	s.refused(s.submit(token, nil), identity.ErrBrowserOnly)
	if lost := errors.New("lost the race"); !errors.Is(s.submit(s.caller, lost), lost) {
		t.Error("a submission that could not be frozen was delivered")
	}
	if seen := s.ask("你好", say("你好")); seen[0].Seq != 1 {
		t.Errorf("the conversation has other events before %s", seen)
	}
}
