package mcp_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/door/mcp"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

func TestBoundedSearchesAndFormsSpendTheCallRate(t *testing.T) {
	s := newScene(t)
	s.agent(skill.Agent{Code: "sales", Name: "Sales"}, visitSkill)
	s.Settings(func(settings *catalog.Settings) { settings.Limits.CallsPerMinute = 2 })
	session := s.connect(s.browser)
	for _, refused := range []bool{false, true} {
		s.call(session, "countersign_search_tools", `{"query":"customer"}`, refused)
		s.call(session, "forms_present", `{"key":"skill:visit:visit"}`, refused)
	}
}

func TestAWaitEndsWithItsTokenOrTheServer(t *testing.T) {
	s := newScene(t)
	holder, token := s.Token(s.browser, identity.Assistant)
	session := s.connectWith(token, "", nil)
	var answer struct{ Proposal struct{ ID string } }
	s.check(json.Unmarshal([]byte(s.call(session, "crm_add_note", `{"text":"a"}`, false)), &answer))
	wait := &sdk.CallToolParams{Name: "countersign_proposal_status", Arguments: map[string]any{"id": answer.Proposal.ID, "waitSeconds": 45}}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()

	s.onAdmission.Store(new(func() { _ = s.Members.Revoke(ctx, s.browser, holder.Pass.ID) }))
	result, err := session.CallTool(ctx, wait)
	s.check(err)
	s.has(result.Content[0].(*sdk.TextContent).Text, `"code":"unauthenticated"`)

	s.assistant.Close(ctx)
	result, err = s.connect(s.browser).CallTool(ctx, wait)
	s.check(err)
	s.has(result.Content[0].(*sdk.TextContent).Text, `"state":"pending"`)
}

func TestAPanicEndsOnlyItsRequest(t *testing.T) {
	s := newScene(t, func(c *mcp.Config) { c.Finder = nil })
	session := s.connect(s.browser)
	if _, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "countersign_search_tools"}); err == nil || strings.Contains(err.Error(), "goroutine") {
		t.Fatalf("got %v", err)
	}
	s.has(s.call(session, "crm_get_customer", `{"id":1}`, false), "远山科技")
}
