package chat_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
)

func TestComponentsAreOffByDefaultAndShowOnlyWhatTheGateReleased(t *testing.T) {
	s := newScene(t)
	table := use("_show", `{"kind":"table","title":"客户","source":1,"columns":[{"field":"name"},{"field":"phone"}]}`)
	turn := s.ask("画个表", use("crm_list_customers", `{}`), table, say("不行。"))
	if slices.Contains(s.script.Last().Tools(), "_show") || len(turn.of(chat.TypeComponent)) > 0 {
		t.Fatalf("with the switch off: %s", turn)
	}

	s.Settings(func(settings *catalog.Settings) { settings.Components = true })
	turn = s.ask("再试试", table, say("见上表。"))
	if rows := fmt.Sprint(turn.of(chat.TypeComponent)[0].Component.Rows); rows != "[[远山科技 [redacted]] [青禾食品 [redacted]]]" ||
		!slices.Contains(s.script.Last().Tools(), "_show") || !slices.Equal(turn.last().Sources, []int{1}) {
		t.Fatalf("got %s", turn)
	}
	lacks(t, turn.String(), gatetest.OwnPhone)

	s.Review("crm_list_customers", catalog.Withdrawn, nil)
	if turn = s.ask("再来", table, say("不行。")); len(turn.of(chat.TypeComponent)) > 0 {
		t.Fatalf("after a withdrawal: %s", turn)
	}
	s.received(1, 0)
}
