package chat_test

import (
	"fmt"
	"testing"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
)

func TestConversationsThatShareCommitsKeepTheirOwnText(t *testing.T) {
	s := newScene(t)
	ids := make([]string, 12)
	for i := range ids {
		s.begin("")
		ids[i] = s.id
		s.script.Script(reply{From: func(r modeltest.Request) reply { return say("你说：" + r.Last()) }})
	}
	for _, id := range ids {
		_, err := s.assistant.Send(t.Context(), s.caller, id, id)
		s.check(err)
	}
	for _, s.id = range ids {
		turn := s.until(0, chat.TypeEnd)
		if turn.text() != fmt.Sprint("你说：", s.id) || turn.last().Seq != int64(len(turn)) || turn.last().Status != chat.Done {
			t.Errorf("%s has %v", s.id, turn)
		}
	}
}
