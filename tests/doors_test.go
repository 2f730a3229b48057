package tests

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/gatetest"
)

// policyCase is one call, under a review and settings that take effect after each door has made ready.
type policyCase struct {
	name  string
	write bool
	// review and settings are laid over those of an allowed call.
	status           string
	review, settings object
	arguments        object
	// want is the decision: result, proposal or a refusal's code. It leaves entries, and sends reads.
	want    string
	entries []string
	reads   int
}

var ownRecord = object{"kind": "self", "records": "$", "ownerField": "owner"}

var policyCases = []policyCase{
	{name: "a read", want: "result", entries: []string{"capability.read ok"}, reads: 1},
	{name: "a write", write: true, want: "proposal", entries: []string{"item.propose pending"}, reads: 1},
	{name: "someone else's record", arguments: object{"id": 3}, want: "out_of_scope", entries: []string{"capability.read out_of_scope"}, reads: 1},
	{name: "a write to someone else's record", write: true, arguments: object{"id": 3}, want: "out_of_scope", reads: 1},
	{name: "withdrawn", status: "withdrawn", want: "not_published"},
	{name: "back in review", write: true, status: "pending", want: "not_published"},
	{name: "money", write: true, review: object{"risk": "funds"}, want: "funds_refused"},
	{name: "an approval", write: true, review: object{"risk": "approval"}, want: "approval_refused"},
	{name: "another role's", review: object{"roles": []string{"finance"}}, want: "role_required"},
	{name: "a missing identity", review: object{"scope": with(ownRecord, object{"attribute": "badge"})}, want: "identity_missing"},
	{name: "a filter by a redacted field", arguments: object{"id": 1, "note": "phone like '138%'"}, want: "redacted_filter"},
	{name: "invalid arguments", arguments: object{"id": 0}, want: "invalid_arguments"},
	{name: "writes stopped", write: true, settings: object{"writesStopped": true}, want: "writes_stopped"},
	{name: "a read while writes are stopped", settings: object{"writesStopped": true}, want: "result", entries: []string{"capability.read ok"}, reads: 1},
	{name: "the level read", write: true, settings: object{"adoption": "read"}, want: "adoption_level"},
	{name: "a level lowered for the connection", write: true, review: object{"impact": "high"},
		settings: object{"lowered": []object{{"connection": "crm", "adoption": "draft"}}}, want: "adoption_level"},
}

func with(base, changes object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, changes)
	return merged
}

// doorScene is one case, ready at every door.
type doorScene struct {
	*chatScene
	model     *modeltest.Server
	code      string
	arguments object
}

// doors make ready, and return the call that gives the decision.
var doors = map[string]func(doorScene) func() string{
	"REST": func(s doorScene) func() string {
		return func() string { return decision(s.member.Assistant().Call(s.code, s.arguments)) }
	},
	"MCP": func(s doorScene) func() string {
		return func() string {
			agent := s.member.Assistant()
			agent.Base = s.URL
			agent.Header.Set("Accept", "application/json, text/event-stream")
			r := agent.Post("/mcp", object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": object{"name": s.code, "arguments": s.arguments}})
			r.Body = []byte(r.Want(http.StatusOK).Text("result.content.0.text"))
			return decision(r)
		}
	},
	"chat": func(s doorScene) func() string {
		conversation := beginConversation(s.member)
		return func() string {
			s.model.Script(modeltest.Use(s.code, string(exact.Encode(s.arguments))), modeltest.Say("Done."))
			s.member.Post(conversation+"/messages", object{"text": "Go."}).Want(http.StatusAccepted)
			events := followEvents(s.member, conversation+"/events")
			events.Until("call")
			event, _, _ := events.next()
			events.Until("end")
			return decision(reply{Body: []byte(event.Data)})
		}
	},
	"flow": func(s doorScene) func() string {
		run := "/flow-runs/" + s.member.Post(beginConversation(s.member)+"/flows", object{"flow": s.code}).Want(http.StatusOK).Text("run")
		return func() string {
			r := s.member.Post(run+"/answer", object{"revision": s.member.Get(run).Has("state", "asking").Value("revision")}).Want(http.StatusOK)
			return cmp.Or(r.Text("problem.code"), map[string]string{"done": "result", "waiting": "proposal"}[r.Text("state")])
		}
	},
	"form": func(s doorScene) func() string {
		form := s.member.Post(beginConversation(s.member)+"/forms", object{"key": "skill:" + s.code + ":only"}).Want(http.StatusOK)
		return func() string {
			return decision(s.member.Post("/forms/"+form.Text("id")+"/commands", object{"revision": form.Value("revision"), "action": "next"}))
		}
	},
}

func decision(r reply) string {
	if strings.Contains(string(r.Body), gatetest.OwnPhone) {
		return "a leak: " + string(r.Body)
	} else if r.Value("proposal") != nil {
		return "proposal"
	}
	return cmp.Or(r.Text("code"), r.Text("error.code"), r.Text("problem.code"), "result")
}

func TestOneGateDecidesAndRecordsAlikeAtEveryDoor(t *testing.T) {
	scene, model := newScriptedScene(t)
	s := doorScene{chatScene: scene, model: model}
	read := object{"risk": "read", "redact": []string{"phone"}, "scope": ownRecord}
	write := object{"risk": "write", "kind": "update", "impact": "low", "redact": []string{"phone"}, "scope": object{"kind": "self"},
		"preview": object{"read": "get_customer", "arguments": object{"id": object{"from": "input.id"}}}}
	s.define("get_customer", "GET", read)
	s.admin.Post("/admin/capabilities", object{"code": "ping", "connection": "crm", "definition": object{
		"template": object{"method": "GET", "path": "/ping"}, "inputSchema": object{"type": "object"}}}).Want(http.StatusOK)
	s.review("ping", "published", object{"risk": "read", "scope": object{"kind": "all"}})
	s.crm.Answer("GET /ping", http.StatusOK, `{}`)
	given, _ := exact.Decode(s.admin.Get("/admin/settings").Body)
	settings := given.(object)

	for i, c := range policyCases {
		s.code, s.arguments = fmt.Sprint("case", i), with(object{"id": 1, "note": "a"}, c.arguments)
		method, allowed := "GET", read
		if c.write {
			method, allowed = "PATCH", write
		}
		s.define(s.code, method, allowed)
		s.addSkill(c.write)
		calls := map[string]func() string{}
		for door, makeReady := range doors {
			calls[door] = makeReady(s)
		}
		s.review(s.code, cmp.Or(c.status, "published"), with(allowed, c.review))
		s.admin.Do(http.MethodPut, "/admin/settings", with(settings, c.settings)).Want(http.StatusOK)
		if c.entries == nil {
			c.entries = []string{"capability.call " + c.want}
		}
		for door, call := range calls {
			entries, reads := len(s.entries()), s.reads()
			if got := call(); got != c.want || !slices.Equal(s.entries()[entries:], c.entries) || s.reads()-reads != c.reads {
				t.Errorf("%s, by %s: got %s with %q and %d reads, want %s with %q and %d",
					c.name, door, got, s.entries()[entries:], s.reads()-reads, c.want, c.entries, c.reads)
			}
		}
		s.admin.Do(http.MethodPut, "/admin/settings", settings).Want(http.StatusOK)
	}
	wantWrites(t, s.crm, 0)
}

func (s doorScene) define(code, method string, review object) {
	s.admin.Post("/admin/capabilities", object{"code": code, "connection": "crm", "definition": object{
		"template":    object{"method": method, "path": "/customers/{id}"},
		"inputSchema": object{"type": "object", "properties": object{"id": object{"type": "integer", "minimum": 1}, "note": object{"type": "string"}}}}}).Want(http.StatusOK)
	s.review(code, "published", review)
}

func (s doorScene) review(code, status string, review object) {
	s.admin.Post("/admin/reviews", object{"verdicts": []object{{"code": code, "status": status, "review": review}}}).Want(http.StatusNoContent)
}

// addSkill makes the case's call the last step of a flow, which first waits for leave to go on, and the operation of a form.
func (s doorScene) addSkill(write bool) {
	flow := object{"steps": []object{{"type": "confirm", "message": "Go on?"}, {"type": "capability", "code": "ping"},
		{"type": "capability", "code": s.code, "arguments": s.arguments}}}
	submit := object{"kind": "operation", "label": "Send", "operation": s.code,
		"input": object{"id": object{"value": s.arguments["id"]}, "note": object{"value": s.arguments["note"]}}}
	if write {
		submit["recovery"] = "manual"
	}
	form := object{"version": 1, "id": "only", "title": "Form", "fields": []object{{"name": "any", "type": "text", "label": "Any"}}, "submit": submit}
	s.admin.Post("/admin/skills", object{"code": s.code, "name": s.code, "capabilities": []string{"ping", s.code},
		"flow": string(exact.Encode(flow)), "prompt": "```amble-form\n" + string(exact.Encode(form)) + "\n```\n"}).Want(http.StatusOK)
}

// entries returns those of the case's capability, oldest first. Its flow has the same code.
func (s doorScene) entries() (entries []string) {
	items, _ := s.admin.Get("/admin/audit?limit=500&subject=" + s.code).Want(http.StatusOK).Value("items").([]any)
	for _, item := range slices.Backward(items) {
		if entry := item.(object); !strings.HasPrefix(entry["action"].(string), "flow.") {
			entries = append(entries, fmt.Sprint(entry["action"], " ", entry["outcome"]))
		}
	}
	return entries
}

func (s doorScene) reads() int {
	return len(slices.DeleteFunc(s.crm.Requests(), func(r gatetest.Request) bool { return r.URI == "/ping" }))
}
