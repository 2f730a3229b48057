package mcp_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/flow"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/rule"
	"github.com/countersign/countersign/internal/identity"
)

func (s *scene) agent(agent skill.Agent, skills ...skill.Skill) {
	s.Configure(func(tx *audit.Tx) error {
		return s.library.Edit(s.t.Context(), tx, func(e *skill.Editor) (err error) {
			for _, k := range skills {
				agent.Skills, err = append(agent.Skills, k.Code), cmp.Or(err, e.PutSkill(k))
			}
			return cmp.Or(err, e.PutAgent(agent))
		})
	})
}

func (s *scene) confirm(proposalID string) {
	p, err := s.Gate.Proposal(s.t.Context(), s.browser, proposalID)
	s.check(err)
	_, err = s.Gate.Apply(s.t.Context(), s.browser, p.ID, []gate.Decision{{ID: p.Items[0].ID, Revision: 1}})
	s.check(err)
}

func (s *scene) readOnlyToken() string {
	_, token, err := s.Members.NewToken(s.t.Context(), s.browser, identity.Pass{Kind: identity.Assistant, Name: "reader", ReadOnly: true}, 0)
	s.check(err)
	return token
}

func TestALongListBecomesSearchAndCall(t *testing.T) {
	s := newScene(t)
	for i := range 60 {
		s.Publish(fmt.Sprint("crm_report_", i), "GET /reports", "", catalog.Review{Risk: adapter.Read})
	}
	s.Review("crm_get_customer", catalog.Published, func(r *catalog.Review) { r.Examples = []string{"客户详情"} })
	s.Review("crm_delete_customer", catalog.Published, func(r *catalog.Review) { r.Roles = []string{"finance"} })
	session := s.connect(s.browser)
	s.wantTools(session, "countersign_proposal_status", "countersign_propose", "countersign_read", "countersign_search_tools")
	s.has(s.call(session, "countersign_search_tools", `{"query":"客户详情"}`, false), "crm_get_customer", `"inputSchema"`)
	if found := s.call(session, "countersign_search_tools", `{"query":"delete customer"}`, false); strings.Contains(found, "crm_delete_customer") {
		t.Errorf("found what the member's roles do not admit: %s", found)
	}
	s.has(s.call(session, "countersign_read", `{"tool":"crm_add_note","arguments":{}}`, true), "is no read")
	s.has(s.call(session, "countersign_propose", `{"tool":"crm_delete_customer","arguments":{"id":1}}`, true), "role_required")
	s.wantRequests(0)
	s.has(s.call(session, "countersign_read", `{"tool":"crm_get_customer","arguments":{"id":1}}`, false), "远山科技")
	s.has(s.call(session, "countersign_propose", `{"tool":"crm_update_customer","arguments":{"id":1,"credit":9007199254740993}}`, false),
		"9007199254740993", "/decide/prp_")
}

func TestAnAgentNarrowsToolsAndPrompts(t *testing.T) {
	s := newScene(t)
	s.agent(skill.Agent{Code: "sales", Name: "Sales", Prompt: "Be brief."}, skill.Skill{Code: "customers", Name: "客户", Prompt: "Look before you answer.",
		Capabilities: []string{"crm_get_customer"}, Files: []skill.File{skill.NewFile("references/levels.md", []byte("A is best."))}})
	s.agent(skill.Agent{Code: "finance", Name: "Finance", Roles: []string{"finance"}}, skill.Skill{Code: "notes", Name: "Notes", Prompt: "Secret ways."})
	_, token := s.Token(s.browser, identity.Assistant)
	session := s.connectWith(token, "?agent=sales", nil)
	s.wantTools(session, "countersign_proposal_status", "countersign_read_skill_file", "crm_get_customer")
	s.has(s.call(session, "crm_list_customers", `{}`, true), "not_in_skills")
	s.wantRequests(0)

	prompt, err := session.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: "customers", Arguments: map[string]string{"request": "谁是远山？"}})
	s.check(err)
	s.has(string(exact.Encode(prompt)), "Be brief.", "Look before you answer.", "crm_get_customer", "references/levels.md", "谁是远山？")
	s.has(s.call(session, "countersign_read_skill_file", `{"skill":"customers","file":"references/levels.md"}`, false), "A is best.")

	whole := s.connectWith(token, "", nil)
	prompts, err := whole.ListPrompts(t.Context(), nil)
	s.check(err)
	if _, err := whole.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: "notes"}); err == nil || len(prompts.Prompts) != 1 || prompts.CacheScope != "private" {
		t.Errorf("got %v and %s", err, exact.Encode(prompts))
	}
	response, err := (&http.Client{Transport: bearer(token)}).Post(s.url+"?agent=finance", "application/json", strings.NewReader(`{}`))
	s.check(err)
	if response.Body.Close(); response.StatusCode != http.StatusForbidden {
		t.Errorf("an agent that is closed to the member gives %d", response.StatusCode)
	}
}

func TestAReadOnlyTokenProposesNothing(t *testing.T) {
	s := newScene(t)
	s.agent(skill.Agent{Code: "sales", Name: "Sales"}, promotion)
	session := s.connectWith(s.readOnlyToken(), "", nil)
	s.wantTools(session, "countersign_flow_status", "countersign_run_flow", "crm_get_customer", "crm_list_customers")
	s.has(s.call(session, "crm_update_customer", `{"id":1,"level":"A"}`, true), "read_only_token")
	s.wantRequests(0)
	s.has(s.call(session, "countersign_run_flow", `{"flow":"promote"}`, false), `"state":"stopped"`, "read_only_token")
	if waiting, _ := s.Gate.Waiting(t.Context(), s.browser); waiting > 0 {
		t.Errorf("%d items wait", waiting)
	}
}

var promotion = skill.Skill{Code: "promote", Name: "Promote", Capabilities: []string{"crm_get_customer", "crm_update_customer"},
	Flow: `{"steps":[{"type":"capability","code":"crm_get_customer","arguments":{"id":1}},{"type":"capability","code":"crm_update_customer","arguments":{"id":1,"level":"A"}}]}`}

func TestAFlowRunsUpToTheMembersDecision(t *testing.T) {
	s := newScene(t)
	s.agent(skill.Agent{Code: "sales", Name: "Sales"}, promotion)
	session := s.connect(s.browser)
	text := s.call(session, "countersign_run_flow", `{"flow":"promote"}`, false)
	s.has(text, "远山科技", "/decide/run_")
	var answer struct{ Run flow.Run }
	if s.check(json.Unmarshal([]byte(text), &answer)); len(s.CRM.Writes()) > 0 {
		t.Fatal("the flow wrote by itself")
	}
	s.confirm(answer.Run.Steps[1].Proposals[0])
	asked := `{"id":"` + answer.Run.ID + `"}`
	s.has(s.call(session, "countersign_flow_status", asked, false), `"applied":1`, `"level":"A"`)
	s.call(s.connect(s.browser), "countersign_flow_status", asked, true)
}

func TestOnlyTheOwnerAppliesWhateverAClientAnswers(t *testing.T) {
	s := newScene(t)
	_, token := s.Token(s.browser, identity.Assistant)
	var onLink func(id string) string
	session := s.connectWith(token, "", &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{Elicitation: &sdk.ElicitationCapabilities{URL: &sdk.URLElicitationCapabilities{}}},
		ElicitationHandler: func(_ context.Context, asked *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: onLink(path.Base(asked.Params.URL))}, nil
		}})

	onLink = func(string) string { return "decline" }
	s.has(s.call(session, "crm_add_note", `{"text":"a"}`, false), `"state":"pending"`)
	onLink = func(id string) string {
		p, _ := s.Gate.Proposal(t.Context(), s.browser, id)
		_, _ = s.Gate.Discard(t.Context(), s.browser, id, []string{p.Items[0].ID})
		return "accept"
	}
	s.has(s.call(session, "crm_add_note", `{"text":"b"}`, false), `"state":"discarded"`)
	s.wantRequests(0)

	onLink = func(id string) string {
		go s.confirm(id)
		return "accept"
	}
	s.has(s.call(session, "crm_add_note", `{"text":"c"}`, false), `"state":"applied"`)
	if s.wantRequests(1); len(s.Entries(audit.Filter{Action: "item.propose"})) != 3 {
		t.Error("the second round proposed again")
	}
}

func TestAToolSaysSoIfARuleMayApplyIt(t *testing.T) {
	s := newScene(t)
	s.Settings(func(settings *catalog.Settings) { settings.Adoption = catalog.AdoptRules })
	named, token := s.Token(s.browser, identity.Assistant)
	_, err := s.Gate.SignRule(t.Context(), s.browser, rule.Terms{Capability: "crm_update_customer", Fields: []string{"id", "level"},
		Version: s.Catalog.Now().Capability("crm_update_customer").Version, DailyCap: 5, Days: 1, Clients: []string{named.Pass.ID}})
	s.check(err)
	for session, state := range map[*sdk.ClientSession]string{s.connect(s.browser): "pending", s.connectWith(token, "", nil): "applied"} {
		if destructive := *s.tools(session)["crm_update_customer"].Annotations.DestructiveHint; destructive != (state == "applied") {
			t.Errorf("destructiveHint is %v where the item will be %s", destructive, state)
		}
		s.has(s.call(session, "crm_update_customer", `{"id":1,"level":"A"}`, false), `"state":"`+state+`"`)
	}
}
