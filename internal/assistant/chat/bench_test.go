package chat_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// BenchmarkTurn measures a turn with one read and an answer, beside the same
// two replies and the same read without a conversation.
func BenchmarkTurn(b *testing.B) {
	answer := say(strings.Repeat("回答", 100))
	prepare := func(b *testing.B) *scene {
		s := setScene(b)
		s.CRM.Answer("GET /customers", http.StatusOK, `{"list":[`+strings.Repeat(`{"owner":"1042","name":"远山科技","level":"B"},`, 40)+`{"owner":"1042"}]}`)
		s.Settings(func(settings *catalog.Settings) {
			settings.Limits.CallsPerMinute, settings.Limits.TokensPerDay, settings.Limits.TurnsPerConversation = 0, 0, 1_000_000
		})
		return s
	}
	b.Run("baseline", func(b *testing.B) {
		s := prepare(b)
		for b.Loop() {
			s.script.Script(list, answer)
			for range 2 {
				_, err := s.models.Ask(b.Context(), s.models.Default(), func(*model.Model) (model.Request, error) { return model.Request{}, nil }, func(string) {})
				s.check(err)
			}
			_, err := s.Gate.Call(b.Context(), s.caller, gate.Request{Capability: "crm_list_customers"})
			s.check(err)
		}
	})
	for _, earlier := range []int{0, 400} {
		b.Run(fmt.Sprintf("after %d turns", earlier), func(b *testing.B) {
			s := prepare(b)
			for range earlier {
				s.ask("看看", list, answer)
			}
			for b.Loop() {
				s.ask("看看", list, answer)
			}
		})
	}
}
