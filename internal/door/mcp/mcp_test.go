package mcp_test

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/finder"
	"github.com/countersign/countersign/internal/assistant/form"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/door/mcp"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/outbound"
)

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

type scene struct {
	*gatetest.Fixture
	t         *testing.T
	url       string
	browser   identity.Caller
	library   *skill.Library
	forms     *form.Engine
	assistant *chat.Assistant
	// onAdmission runs once, when the door has let a request in and reads its body.
	onAdmission atomic.Pointer[func()]
}

type watchedBody struct {
	io.ReadCloser
	*scene
}

func (b watchedBody) Read(into []byte) (int, error) {
	if run := b.onAdmission.Swap(nil); run != nil {
		(*run)()
	}
	return b.ReadCloser.Read(into)
}

func newScene(t *testing.T, changes ...func(*mcp.Config)) *scene {
	t.Parallel()
	s := &scene{Fixture: gatetest.New(t), t: t}
	s.PublishCRM()
	models, err := model.Open(t.Context(), s.DB, s.Keys, outbound.Network{})
	s.check(err)
	s.Configure(func(tx *audit.Tx) error {
		return models.Edit(t.Context(), tx, func(e *model.Editor) error {
			_, err := e.Put("main", modeltest.New(t).Spec(model.OpenAI), nil)
			return err
		})
	})
	s.library, err = skill.Open(t.Context(), s.DB, s.Catalog, models)
	s.check(err)
	index := finder.New(s.DB, s.Catalog, models)
	assistant, err := chat.Open(t.Context(), chat.Config{DB: s.DB, Log: s.Log, Keys: s.Keys, Members: s.Members, Catalog: s.Catalog,
		Gate: s.Gate, Models: models, Library: s.library, Finder: index, Logger: s.Logger})
	s.check(err)
	s.assistant = assistant
	s.forms = form.New(form.Config{DB: s.DB, Log: s.Log, Keys: s.Keys, Catalog: s.Catalog, Gate: s.Gate, Library: s.library, Conversations: assistant})
	public, _ := url.Parse(s.PublicURL)
	config := mcp.Config{Log: s.Log, Members: s.Members, Catalog: s.Catalog, Gate: s.Gate, Library: s.library,
		Finder: index, Assistant: assistant, Forms: s.forms, Logger: s.Logger, PublicURL: public,
		Refuse: func(w http.ResponseWriter, _ *http.Request, err error) { w.WriteHeader(fault.Public(err).Status) }}
	for _, change := range changes {
		change(&config)
	}
	door := mcp.Handler(config)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = watchedBody{r.Body, s}
		door.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.url, s.browser = server.URL, s.Member("owner", "1042", "member", "admin")
	return s
}

func (s *scene) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) connect(member identity.Caller) *sdk.ClientSession {
	_, token := s.Token(member, identity.Assistant)
	return s.connectWith(token, "", nil)
}

func (s *scene) connectWith(token, query string, options *sdk.ClientOptions) *sdk.ClientSession {
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, options).Connect(s.t.Context(),
		&sdk.StreamableClientTransport{Endpoint: s.url + query, HTTPClient: &http.Client{Transport: bearer(token)}}, nil)
	s.check(err)
	s.t.Cleanup(func() { _ = session.Close() })
	return session
}

func (s *scene) tools(session *sdk.ClientSession) map[string]*sdk.Tool {
	list, err := session.ListTools(s.t.Context(), nil)
	s.check(err)
	tools := map[string]*sdk.Tool{}
	for _, tool := range list.Tools {
		tools[tool.Name] = tool
	}
	return tools
}

func (s *scene) wantTools(session *sdk.ClientSession, want ...string) {
	s.t.Helper()
	if got := slices.Sorted(maps.Keys(s.tools(session))); !slices.Equal(got, want) {
		s.t.Fatalf("got %v, want %v", got, want)
	}
}

func (s *scene) has(text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Fatalf("%q is missing from %s", part, text)
		}
	}
}

func (s *scene) wantRequests(count int) {
	s.t.Helper()
	if sent := s.CRM.Requests(); len(sent) != count {
		s.t.Fatalf("the system received %v", sent)
	}
}

func (s *scene) call(session *sdk.ClientSession, name, arguments string, wantError bool) string {
	s.t.Helper()
	result, err := session.CallTool(s.t.Context(), &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	if err != nil {
		s.t.Fatal(err)
	}
	text := result.Content[0].(*sdk.TextContent).Text
	if result.IsError != wantError || strings.Contains(text, gatetest.OwnPhone) {
		s.t.Fatalf("%s: isError is %v, with %s", name, result.IsError, text)
	}
	return text
}

func TestAClientReadsProposesAndSeesTheOutcome(t *testing.T) {
	s := newScene(t)
	session := s.connect(s.browser)
	if list := s.call(session, "crm_list_customers", `{}`, false); !strings.Contains(list, "远山科技") || strings.Contains(list, "北辰物流") {
		t.Fatalf("the list is not the member's own: %s", list)
	}

	var answer struct{ Proposal proposal.Proposal }
	text := s.call(session, "crm_update_customer", `{"id":1,"credit":9007199254740993,"phone":"13700000000"}`, false)
	if err := json.Unmarshal([]byte(text), &answer); err != nil || len(s.CRM.Writes()) > 0 {
		t.Fatalf("proposing gave %v and sent %v", err, s.CRM.Writes())
	}
	p := answer.Proposal
	if _, err := s.Gate.Apply(t.Context(), s.browser, p.ID, []gate.Decision{{ID: p.Items[0].ID, Revision: 1}}); err != nil {
		t.Fatal(err)
	}
	if body := s.CRM.Writes()[0].Body; body != `{"credit":9007199254740993,"phone":"13700000000"}` {
		t.Errorf("the system received %s", body)
	}
	asked := string(exact.Encode(map[string]string{"id": p.ID}))
	if status := s.call(session, "countersign_proposal_status", asked, false); !strings.Contains(status, `"state":"applied"`) || strings.Contains(status, "13700000000") {
		t.Errorf("the status is %s", status)
	}
	s.call(s.connect(s.Member("other", "2077")), "countersign_proposal_status", asked, true)
	if entries := s.Entries(audit.Filter{Reference: p.ID}); entries[0].Door != "mcp" {
		t.Errorf("the proposal is recorded through the door %q", entries[0].Door)
	}
}

func TestNoMoneyNoApprovalsOverMCP(t *testing.T) {
	s := newScene(t)
	session := s.connect(s.browser)
	for name, link := range map[string]string{"crm_refund": "crm.example/refunds", "crm_approve": "crm.example/approvals"} {
		if text := s.call(session, name, `{}`, true); !strings.Contains(text, link) {
			t.Errorf("%s is refused without its link: %s", name, text)
		}
	}
	if sent := s.CRM.Requests(); len(sent) > 0 {
		t.Fatalf("the system received %v", sent)
	}
}

func TestTheToolListIsTheMembersOwn(t *testing.T) {
	s := newScene(t)
	long := "crm_" + strings.Repeat("long_", 20)
	s.Publish(long, "GET /customers", "", catalog.Review{Risk: adapter.Read, Redact: []string{"phone"}})
	s.Review("crm_add_note", catalog.Published, func(r *catalog.Review) { r.Roles = []string{"finance"} })
	session := s.connect(s.browser)
	s.Review("crm_delete_customer", catalog.Withdrawn, nil)

	list, err := session.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
		if schema := string(exact.Encode(tool.InputSchema)); tool.Name == "crm_list_customers" && (strings.Contains(schema, "owner") || strings.Contains(schema, "phone")) {
			t.Errorf("the schema offers the scope parameter or a redacted filter: %s", schema)
		}
	}
	short := s.Catalog.Now().Capability(long).ToolName()
	want := []string{"crm_approve", "crm_get_customer", "crm_list_customers", short, "crm_refund", "crm_update_customer", "countersign_proposal_status"}
	if !slices.Equal(names, want) || len(short) != 64 || list.CacheScope != "private" {
		t.Fatalf("got %v with the cache scope %q, want %v", names, list.CacheScope, want)
	}
	s.call(session, "crm_add_note", `{}`, true)
	s.call(session, "crm_delete_customer", `{"id":1}`, true)
	if sent := s.CRM.Requests(); len(sent) > 0 {
		t.Fatalf("the system received %v", sent)
	}
	s.call(session, short, `{}`, false)
}

func TestOnlyAMembersTokenOpensTheDoor(t *testing.T) {
	s := newScene(t)
	_, adminToken := s.Token(s.browser, identity.Admin)
	session, _ := s.Members.StartSession(t.Context(), "api", s.browser.Member)
	for token, want := range map[string]int{"": 401, "cst_WRONG": 401, session.Secret: 401, adminToken: 403} {
		response, err := (&http.Client{Transport: bearer(token)}).Post(s.url, "application/json", strings.NewReader(`{}`))
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("the token %.4s… gives %d, want %d", token, response.StatusCode, want)
		}
	}
}
