package tests

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/exact"
)

// notOffered gives, by the start of their names, the reason for the server scenarios that are left out. Any other must pass.
var notOffered = map[string]string{
	"logging-":                         "no log messages are sent to clients",
	"tools-call-with-":                 "a call is answered once, without log messages or progress",
	"completion-":                      "a prompt's one argument is free text",
	"tools-call-image":                 "results are JSON, the only thing that can be scoped and redacted",
	"tools-call-audio":                 "results are JSON",
	"tools-call-embedded-resource":     "results are JSON",
	"tools-call-mixed-content":         "results are JSON",
	"tools-call-sampling":              "the client's model is never asked",
	"tools-call-elicitation":           "a client's answer decides nothing, so no form is elicited",
	"elicitation-":                     "no form is elicited",
	"input-required-result-":           "they need tools that elicit forms, samples or roots, and only links are elicited",
	"http-custom-header-":              "no argument is mirrored in a header",
	"resources-":                       "there are no resources: every read is a tool call through the gate",
	"sep-2164-":                        "there are no resources",
	"prompts-get-with-args":            "a skill takes no named arguments",
	"prompts-get-embedded-resource":    "a skill's prompt is text",
	"prompts-get-with-image":           "a skill's prompt is text",
	"server-sse-polling":               "a stateless server has no stream to resume",
	"server-session-":                  "a stateless server has no sessions",
	"server-sse-multiple-streams@2025": "it needs a session",
	"sep-2640-":                        "an extension: skills are offered as prompts",
	"tasks-":                           "an extension: a status tool reports on proposals",
}

// needsAnotherTool lists checks that need a tool which demands a capability of the client. None of ours does.
var needsAnotherTool = []string{"sep-2575-server-rejects-undeclared-capability", "sep-2575-missing-capability-http-400"}

var failedCheck = regexp.MustCompile(`\[([\w-]+) *\] \S*FAILURE`)

func TestTheMCPConformanceSuiteAgainstTheDoor(t *testing.T) {
	list := startProcess(t, mcpTool(t, conformanceSuite, "list", "--server"))
	list.Wait()
	scenarios := regexp.MustCompile(`(?m)^  - (\S+) \[(.*)\]`).FindAllStringSubmatch(list.Output(), -1)
	if len(scenarios) <= len(notOffered) {
		t.Fatalf("the suite lists only %v", scenarios)
	}
	address := conformingDoor(t)
	for _, listed := range scenarios {
		for revision := range strings.SplitSeq(listed[2], ",") {
			name := listed[1] + "@" + revision
			t.Run(name, func(t *testing.T) {
				for start, reason := range notOffered {
					if strings.HasPrefix(name, start) {
						t.Skip(reason)
					}
				}
				suite := startProcess(t, mcpTool(t, conformanceSuite, "server", "--url", address, "--scenario", listed[1], "--spec-version", revision))
				suite.Wait()
				t.Log(suite.Await(`Passed: [1-9].*`))
				for _, failed := range failedCheck.FindAllStringSubmatch(suite.Output(), -1) {
					if !slices.Contains(needsAnotherTool, failed[1]) {
						t.Errorf("%s failed", failed[1])
					}
				}
			})
		}
	}
}

// conformingDoor publishes what the suite looks for, and returns the address of a
// proxy that adds a member's token, since the suite does not sign in.
func conformingDoor(t *testing.T) string {
	s, _ := newScriptedScene(t)
	s.crm.Answer("GET /test_simple_text", http.StatusOK, `{"text":"simple"}`)
	s.crm.Answer("GET /test_error_handling", http.StatusInternalServerError, `{}`)
	rich, _ := exact.Decode([]byte(`{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object",
		"$defs":{"address":{"$anchor":"addressDef","type":"object","properties":{"street":{"type":"string"},"city":{"type":"string"}}}},
		"properties":{"name":{"type":"string"},"address":{"$ref":"#/$defs/address"},"contactMethod":{"type":"string","enum":["phone","email"]},"phone":{"type":"string"},"email":{"type":"string"}},
		"allOf":[{"anyOf":[{"required":["phone"]},{"required":["email"]}]}],
		"if":{"properties":{"contactMethod":{"const":"phone"}},"required":["contactMethod"]},"then":{"required":["phone"]},"else":{"required":["email"]},
		"additionalProperties":false}`))
	for code, schema := range map[string]any{"test_simple_text": object{"type": "object"}, "test_error_handling": object{"type": "object"}, "json_schema_2020_12_tool": rich} {
		s.admin.Post("/admin/capabilities", object{"code": code, "connection": "crm", "definition": object{
			"template": object{"method": "GET", "path": "/" + code}, "inputSchema": schema}}).Want(http.StatusOK)
		doorScene{chatScene: s}.review(code, "published", object{"risk": "read", "scope": object{"kind": "all"}})
	}
	s.admin.Post("/admin/skills", object{"code": "test_simple_prompt", "name": "Simple", "prompt": "Be brief."}).Want(http.StatusOK)

	door, _ := url.Parse(s.URL)
	token := s.member.Assistant().Header.Get("Authorization")
	proxy := httptest.NewUnstartedServer(nil)
	proxy.Config.Handler = &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(door)
		r.Out.Header.Set("Authorization", token)
		if r.In.Header.Get("Origin") == proxy.URL {
			r.Out.Header.Set("Origin", s.URL)
		}
	}}
	proxy.Start()
	t.Cleanup(proxy.Close)
	return proxy.URL + "/mcp"
}
