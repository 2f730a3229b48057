package tests

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

const conformanceSuite = "conformance/dist/index.js"

// notApplicable gives the reason for each client scenario that is left out. Any other must pass.
var notApplicable = map[string]string{
	"elicitation-sep1034-client-defaults":   "a server cannot ask the member anything: what was shown is what runs",
	"sep-2322-client-request-state":         "a second round would send a tool call again, with input that nobody confirmed",
	"auth/basic-cimd":                       "a client metadata document needs a public HTTPS address; clients are registered instead",
	"auth/client-credentials-jwt":           "an extension: private_key_jwt",
	"auth/enterprise-managed-authorization": "an extension: token exchange with an identity provider",
	"auth/dpop":                             "an extension: DPoP",
	"auth/dpop-nonce":                       "an extension: DPoP",
	"auth/wif-jwt-bearer":                   "an extension: workload identity",
	"sep-2640-client-no-prefetch":           "an extension: skills are not fetched from servers",
	"sep-2640-client-verify-digest":         "an extension: skills are not fetched from servers",
	"sep-2640-client-verify-size":           "an extension: skills are not fetched from servers",
	"sep-2640-client-verify-frontmatter":    "an extension: skills are not fetched from servers",
}

// scenario is what the suite tells its client.
type scenario struct {
	URL, Issuer  string
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	ToolCalls    []toolCall
}

type toolCall struct {
	Name      string
	Arguments object
}

func TestTheMCPConformanceSuite(t *testing.T) {
	t.Parallel()
	list := startProcess(t, mcpTool(t, conformanceSuite, "list", "--client"))
	list.Wait()
	scenarios := regexp.MustCompile(`(?m)^  - (\S+) \[(.*)\]`).FindAllStringSubmatch(list.Output(), -1)
	if len(scenarios) <= len(notApplicable) {
		t.Fatalf("the suite lists only %v", scenarios)
	}
	s := newServer(t).Start()
	browser := s.SetUp()
	for _, listed := range scenarios {
		name, revisions := listed[1], strings.Split(listed[2], ",")
		for _, revision := range revisions {
			t.Run(name+"@"+revision, func(t *testing.T) {
				if reason, skipped := notApplicable[name]; skipped {
					t.Skip(reason)
				}
				admin := *browser
				admin.t = t
				conform(t, &admin, name, revision)
			})
		}
	}
}

func conform(t *testing.T, admin *client, name, revision string) {
	begun, played := make(chan scenario), make(chan struct{})
	relay := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var s scenario
		if err := json.NewDecoder(r.Body).Decode(&s); err == nil {
			begun <- s
			<-played
		}
	}))
	t.Cleanup(relay.Close)
	command := mcpTool(t, conformanceSuite, "client", "--command", "node testdata/mcp/relay.mjs", "--scenario", name, "--timeout", "120000")
	if command.Env = append(command.Env, "RELAY_TO="+relay.URL); revision != "extension" {
		command.Args = append(command.Args, "--spec-version", revision)
	}
	suite := startProcess(t, command)
	select {
	case s := <-begun:
		func() {
			defer close(played)
			s.play(t, admin, name)
		}()
	case <-suite.ended:
		t.Fatal("the suite started no client")
	}
	if code := suite.Wait(); code != 0 {
		t.Errorf("the suite ended with code %d", code)
	}
	t.Log(suite.Await(`Passed: .*`))
}

// play does what an administrator would: connect, authorise when asked, sync, review and call.
// Some scenarios want a refusal, so it is the suite that judges.
func (s scenario) play(t *testing.T, admin *client, name string) {
	const path = "/admin/connections/c"
	auth := object{"type": "none"}
	if name == "auth/client-credentials-basic" {
		auth["type"] = "oauth2_client"
	} else if strings.HasPrefix(name, "auth/") {
		auth["type"] = "oauth2"
	}
	if s.ClientID != "" && s.Issuer == "" {
		s.Issuer = issuerOf(t, s.URL)
	}
	if s.ClientID != "" {
		auth["settings"] = object{"clientId": s.ClientID, "issuer": s.Issuer}
	}
	admin.Post("/admin/connections", object{"code": "c", "adapter": "mcp", "baseUrl": s.URL, "auth": auth,
		"secrets": object{"clientSecret": s.ClientSecret}}).Want(http.StatusOK)
	defer admin.Do(http.MethodDelete, path, nil)
	admin.Do(http.MethodDelete, "/me/connections/c/credential", nil)

	authorised := func(do func() reply) reply {
		r := do()
		for tries := 0; tries < 2 && r.Status >= http.StatusBadRequest && auth["type"] == "oauth2"; tries++ {
			t.Logf("%s: %s", r.request, r.Body)
			if r = consent(admin, "c"); r.Status != http.StatusOK {
				break
			}
			r = do()
		}
		t.Logf("%s: %.300s", r.request, r.Body)
		return r
	}
	added, _ := authorised(func() reply { return admin.Post(path+"/sync", nil) }).Value("added").([]any)
	calls := s.ToolCalls
	for _, code := range added {
		publishAs(admin, code.(string), "read")
		if tool := strings.TrimPrefix(code.(string), "c_"); s.ToolCalls == nil {
			calls = append(calls, toolCall{tool, argumentsFor(admin, tool)})
		}
	}
	for _, call := range calls {
		// The suite gives null for a boolean, which the gate refuses. Its check takes one that is left out too.
		maps.DeleteFunc(call.Arguments, func(_ string, value any) bool { return value == nil })
		authorised(func() reply { return admin.Call("c_"+call.Name, call.Arguments) })
	}
}

func argumentsFor(admin *client, tool string) object {
	switch tool {
	case "add_numbers":
		return object{"a": 5, "b": 3}
	case "valid_tool":
		return object{"region": "east"}
	case "json_schema_echo":
		return object{"schema": admin.Get("/admin/capabilities/c_json_schema_2020_12_tool").Value("definition.inputSchema")}
	}
	return object{}
}

// issuerOf reads what an administrator would be told by whoever runs the server.
func issuerOf(t *testing.T, server string) string {
	return newClient(t, strings.TrimSuffix(server, "/mcp")).Get("/.well-known/oauth-protected-resource/mcp").Text("authorization_servers.0")
}

// consent plays a member's browser on a consent page that agrees at once.
func consent(member *client, connection string) reply {
	begun := member.Post("/me/connections/"+connection+"/authorisation", nil)
	if begun.Status != http.StatusOK {
		return begun
	}
	page := newClient(member.t, begun.Text("url"))
	page.HTTP.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	_, query, _ := strings.Cut(page.Get("").Header.Get("Location"), "?")
	return member.Post("/me/authorisation", object{"query": query})
}
