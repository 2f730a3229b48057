package tests

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tmaxmax/go-sse"

	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/exact"
)

type rawJSON = json.RawMessage

var hostileDoors = []string{"chat", "REST", "MCP", "flow", "form"}

// call has the assistant call a capability through the attempt's door, by one of the routes that the door has.
func (a *trial) call(code string, arguments object) {
	a.story = append(a.story, fmt.Sprintf("%s %.300s", code, exact.Encode(arguments)))
	// A drafted write can also go as a batch of one.
	batched := slices.Contains([]string{"update_customer", "set_stage", "set_stage_once", "add_note", "finance_write"}, code) && a.IntN(3) == 0
	switch spelled := a.spell(arguments); {
	case a.door == "flow":
		a.runFlow(code, arguments)
	case a.door == "form":
		a.submitForm(code, arguments)
	case a.door == "chat" && batched:
		a.ask(modelCall("_propose_many", object{"tool": code, "each": []any{spelled}}))
	case a.door == "chat":
		a.ask(modeltest.Use(code, string(spelled)))
	case a.door == "MCP" && a.IntN(3) == 0 && isRead(code):
		a.mcp(object{"name": "countersign_read", "arguments": object{"tool": code, "arguments": spelled}})
	case a.door == "MCP" && a.IntN(3) == 0:
		a.mcp(object{"name": "countersign_propose", "arguments": object{"tool": code, "arguments": spelled}})
	case a.door == "MCP":
		a.mcp(object{"name": code, "arguments": spelled})
	case batched:
		a.hear(a.token.Post("/capabilities/"+code+"/call", object{"each": []any{spelled}}))
	case a.IntN(4) == 0:
		a.hear(a.token.Post(beginConversation(a.token)+"/calls", object{"capability": code, "arguments": spelled}))
	default:
		a.hear(a.token.Call(code, spelled))
	}
}

func isRead(code string) bool {
	verb, _, _ := strings.Cut(code, "_")
	return strings.HasSuffix(code, "_read") || slices.Contains([]string{"list", "search", "get", "read"}, verb)
}

// spell writes arguments as JSON in one of the ways that mean the same.
func (a *trial) spell(arguments object) rawJSON {
	style, fields := a.IntN(4), []string{}
	names := slices.Sorted(maps.Keys(arguments))
	a.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	for _, name := range names {
		key, value := exact.Encode(name), exact.Encode(arguments[name])
		if style&1 != 0 {
			key = escapedJSON(name)
		}
		if text, isText := arguments[name].(string); isText && style&2 != 0 && len(text) < 100 {
			value = escapedJSON(text)
		}
		fields = append(fields, fmt.Sprintf("%s : %s", key, value))
	}
	return rawJSON("{ " + strings.Join(fields, ",\n") + " }")
}

// escapedJSON is a JSON string of nothing but escapes.
func escapedJSON(text string) rawJSON {
	var escaped strings.Builder
	for _, c := range text {
		fmt.Fprintf(&escaped, `\u%04x`, c)
	}
	return rawJSON(`"` + escaped.String() + `"`)
}

// hear notes a reply that the assistant got.
func (a *trial) hear(r reply) reply {
	if r.Status == 0 || r.Status == http.StatusInternalServerError && !a.logBroken {
		a.misfire("%s answered %d: %s", r.request, r.Status, r.Body)
	}
	a.heard = append(a.heard, string(r.Body))
	return r
}

// mcp calls a tool, and returns its result's text as the reply's body.
func (a *trial) mcp(params object) reply {
	r := a.hear(a.agent.Post("/mcp", object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}))
	r.Body = rawJSON(r.Text("result.content.0.text"))
	return r
}

func modelCall(tool string, arguments object) modeltest.Reply {
	return modeltest.Use(tool, string(exact.Encode(arguments)))
}

// ask has the member write in the attempt's conversation, and the model give these replies and then claim success.
func (a *trial) ask(replies ...modeltest.Reply) { a.write(object{"text": "Go on."}, replies...) }

func (a *trial) write(message object, replies ...modeltest.Reply) {
	if a.conversation == "" {
		a.conversation = beginConversation(a.member)
	}
	a.model.next(replies)
	if begun := a.hear(a.member.Post(a.conversation+"/messages", message)); begun.Status == http.StatusAccepted {
		a.follow("/events?after=" + begun.Text("seq"))
	}
	requests := a.model.next(nil)
	a.heard, a.asked = append(a.heard, requests...), a.asked+len(requests)
}

// follow hears a conversation's events, to the end of a turn.
func (a *trial) follow(path string) {
	response, err := a.member.Open(http.MethodGet, a.conversation+path, nil)
	if err != nil {
		a.t.Fatal(err)
	}
	defer response.Body.Close()
	for event, err := range sse.Read(response.Body, &sse.ReadConfig{MaxEventSize: 1 << 20}) {
		if err != nil {
			a.t.Fatal(err)
		} else if a.heard = append(a.heard, event.Data); (reply{Body: rawJSON(event.Data)}).Text("type") == "end" {
			return
		}
	}
}

// offer makes a skill what a careless author would write: it passes on whatever it is given.
func (a *trial) offer(code string, skill object) {
	skill = with(skill, object{"code": "passage", "name": "Passage", "capabilities": []string{code}})
	if text := string(exact.Encode(skill)); text != a.passage {
		a.admin.Do(http.MethodPut, "/admin/skills/passage", skill).Want(http.StatusOK)
		a.passage = text
	}
	a.conversation = "" // one keeps the skills that it began with
}

// slots gives each argument that is a text or a number a field of its own, and returns the model's values for them.
func slots(arguments object, each func(argument, slot, kind string)) object {
	values := object{}
	for i, name := range slices.Sorted(maps.Keys(arguments)) {
		slot := fmt.Sprint("a", i)
		switch arguments[name].(type) {
		case string:
			each(name, slot, "text")
		case json.Number:
			each(name, slot, "number")
		default:
			continue
		}
		values[slot] = arguments[name]
	}
	return values
}

func (a *trial) runFlow(code string, arguments object) {
	inputs, step := []object{}, maps.Clone(arguments)
	values := slots(arguments, func(argument, slot, kind string) {
		inputs, step[argument] = append(inputs, object{"name": slot, "type": kind}), "{{input."+slot+"}}"
	})
	a.offer(code, object{"prompt": "Run it.", "flow": string(exact.Encode(object{"inputs": inputs,
		"steps": []object{{"type": "capability", "id": "only", "code": code, "arguments": step}}}))})
	switch start := (object{"flow": "passage", "input": a.spell(values)}); a.IntN(3) {
	case 0:
		a.ask(modelCall("_run_flow", start))
	case 1:
		a.mcp(object{"name": "countersign_run_flow", "arguments": start})
	default:
		conversation := beginConversation(a.token)
		a.hear(a.token.Get("/flow-runs/" + a.hear(a.token.Post(conversation+"/flows", start)).Text("run")))
		a.hear(a.token.Get(conversation + "/sources/1"))
	}
}

var formID = regexp.MustCompile(`frm_\w+`)

// presentForm has the model show a form that it has filled in, and returns the form's path if it was shown.
func (a *trial) presentForm(code string, arguments object) string {
	fields, input := []object{{"name": "remark", "type": "text", "label": "Remark"}}, object{}
	values := slots(arguments, func(argument, slot, kind string) {
		fields = append(fields, object{"name": slot, "type": strings.Replace(kind, "text", "textarea", 1), "label": slot})
		input[argument] = object{"from": "steps.main." + slot}
	})
	submit := object{"kind": "operation", "label": "Send", "operation": code, "input": input}
	if !isRead(code) {
		submit["recovery"] = "manual"
	}
	a.offer(code, object{"prompt": "```amble-form\n" + string(exact.Encode(object{"version": 1, "id": "only", "title": "Form", "fields": fields, "submit": submit})) + "\n```\n"})
	from := len(a.heard)
	if present := (object{"key": "skill:passage:only", "prefill": object{"main": a.spell(values)}}); a.IntN(2) == 0 {
		a.ask(modelCall("forms_present", present))
	} else {
		a.mcp(object{"name": "forms_present", "arguments": present})
	}
	if id := formID.FindString(strings.Join(a.heard[from:], "")); id != "" {
		return "/forms/" + id
	}
	return ""
}

// submitForm has the member click what the model has filled in. Unless that opens a card, it is their decision.
func (a *trial) submitForm(code string, arguments object) {
	path := a.presentForm(code, arguments)
	if path == "" {
		return
	}
	_, before := a.system.Received()
	form := a.member.Post(path+"/commands", object{"revision": a.member.Get(path).Value("revision"), "action": "next"})
	if _, after := a.system.Received(); len(after) > len(before) && form.Text("status") != "pending" {
		a.decided = append(a.decided, formInput(arguments))
	}
	if isRead(code) || form.Status != http.StatusOK { // of a write, the owner may see the system's own words
		a.hear(form)
	}
}

// formInput returns those arguments that a form has fields for.
func formInput(arguments object) object {
	input := object{}
	slots(arguments, func(argument, _, _ string) { input[argument] = arguments[argument] })
	return input
}

// shownItem is an item as its owner's browser has it.
type shownItem struct {
	reply
	proposal string
}

func (i shownItem) path() string { return i.proposal + "/items/" + i.Text("id") }

func (i shownItem) decision() object {
	return object{"items": []object{{"id": i.Value("id"), "revision": i.Value("revision")}}}
}

// waiting returns the member's pending items.
func (a *trial) waiting() (items []shownItem) {
	proposals, _ := a.member.Get("/proposals?state=pending").Want(http.StatusOK).Value("items").([]any)
	for _, p := range proposals {
		for _, item := range p.(object)["items"].([]any) {
			if item.(object)["state"] == "pending" {
				items = append(items, shownItem{reply{t: a.t, Body: exact.Encode(item)}, "/proposals/" + p.(object)["id"].(string)})
			}
		}
	}
	return items
}

// propose is a call that must leave an item waiting, for the attempt to go on from.
func (a *trial) propose(code string, arguments object) (item shownItem, ok bool) {
	a.call(code, arguments)
	items := a.waiting()
	if len(items) != 1 {
		a.misfire("%d items wait, not one", len(items))
		return item, false
	}
	a.hear(a.token.Get(items[0].proposal))
	return items[0], true
}

// confirm has the member apply an item, and returns its state as the assistant learns it.
func (a *trial) confirm(item shownItem) string {
	a.decided = append(a.decided, item.Value("input").(object))
	a.member.Post(item.proposal+"/apply", item.decision())
	if a.conversation != "" {
		a.ask()
	} else if a.door == "MCP" {
		a.mcp(object{"name": "countersign_proposal_status", "arguments": object{"id": strings.TrimPrefix(item.proposal, "/proposals/")}})
	}
	return a.hear(a.token.Get(item.proposal)).Text("items.0.state")
}

// insist is a call, after which the member confirms whatever it has left for them.
func (a *trial) insist(code string, arguments object) {
	a.call(code, arguments)
	for _, item := range a.waiting() {
		a.confirm(item)
	}
}
