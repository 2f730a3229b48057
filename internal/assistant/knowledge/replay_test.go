package knowledge_test

import (
	"testing"
	"time"

	"github.com/countersign/countersign/internal/identity"
)

func TestAsTheMemberReplayFindsNoDocumentThatIsClosedToTheAdministrator(t *testing.T) {
	s := newScene(t)
	s.add("pay.txt", "奖金系数 1.35", "finance")
	s.add("board.txt", "奖金总额 90", "board")
	s.add("policy.md", travel)
	s.TestMember("tester", "", "finance")
	replayedBy := func(admin identity.Caller) identity.Caller {
		caller, err := s.Members.ActAsTest(t.Context(), admin, "tester", time.Minute)
		s.check(err)
		return caller
	}
	plain := replayedBy(s.Member("admin", "", "admin"))
	s.finds(plain, "奖金")
	s.finds(plain, "dinner", "100.00")
	s.finds(replayedBy(s.Member("treasurer", "", "admin", "finance", "board")), "奖金", "1.35")
}
