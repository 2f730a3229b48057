package mcp_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/door/mcp"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/identity"
)

func TestAPlainCallIsAnsweredAsTheSDKAnswersIt(t *testing.T) {
	s := newScene(t)
	_, token := s.Token(s.browser, identity.Assistant)
	const meta = `"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":`
	metas := map[string]string{"none": "", "progress": `"progressToken":7`, "unknown": `"other":1`, "new": meta + `{"roots":{},"elicitation":{"url":{}}}`,
		"named": meta + `{},"io.modelcontextprotocol/clientInfo":{"name":"a","version":"1"}`, "unable": meta + `null`,
		"nameless": meta + `{},"io.modelcontextprotocol/clientInfo":null`, "misnamed": meta + `{},"io.modelcontextprotocol/clientInfo":1`}
	calls := [][3]string{{`1`, "crm_list_customers", `,"arguments":{}`}, {`"\u7532<"`, "crm_list_customers", ``}, {`0`, "crm_list_customers", `,"arguments":null`},
		{`2`, "crm_get_customer", `,"arguments":{"id":1}`}, {`3`, "crm_get_customer", `,"arguments":{"id":"<甲>"}`}, {`4`, "crm_get_customer", `,"arguments":[1]`},
		{`5`, "crm_get_customer", `,"arguments":{"id":1,"id":3}`}, {`1.5`, "crm_list_customers", ``}, {`9007199254740993`, "crm_list_customers", ``}}
	plain := 0
	for _, revision := range []string{"", "2024-01-01", "2025-06-18", "2026-07-28", "2099-01-01"} {
		for kind, meta := range metas {
			for _, call := range calls {
				request := func(contentType string) *http.Request {
					r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url, strings.NewReader(
						`{"jsonrpc":"2.0","id":`+call[0]+`,"method":"tools/call","params":{"name":"`+call[1]+`"`+call[2]+`,"_meta":{`+meta+`}}}`))
					s.check(err)
					r.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {contentType}, "Accept": {"application/json, text/event-stream"},
						"Mcp-Protocol-Version": {revision}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {call[1]}}
					if kind == "named" {
						r.Header.Set("Mcp-Name", "crm_get_customer") // which some calls do not match
					}
					return r
				}
				if !mcp.IsPlainCall(request("application/json")) {
					continue
				}
				plain++
				forSDK := request("application/json; charset=utf-8")
				if got, want := s.answerTo(request("application/json")), s.answerTo(forSDK); got != want || mcp.IsPlainCall(forSDK) {
					t.Errorf("%q with %s _meta and %v:\n got %s\nwant %s", revision, kind, call, got, want)
				}
			}
		}
	}
	if plain < 30 {
		t.Errorf("only %d calls were plain", plain)
	}
}

func (s *scene) answerTo(request *http.Request) string {
	response, err := http.DefaultClient.Do(request)
	s.check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	s.check(err)
	if canonical, err := exact.Canonical(body); err == nil {
		body = canonical
	}
	return strings.Join([]string{response.Status, response.Header.Get("Content-Type"), response.Header.Get("Cache-Control"), string(body)}, " | ")
}
