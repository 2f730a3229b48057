package tests

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/countersign/countersign/internal/assistant/model/modeltest"
	"github.com/countersign/countersign/internal/exact"
)

// guarantees are numbered from 1, in the order of docs/architecture.md.
var guarantees = []string{"", "One gate", "Reviewed", "No money, no approvals", "As the member", "Redacted", "Only the owner applies",
	"What was shown is what runs", "Never twice", "Rules are narrow", "On record first", "Exact", "Text stays text", "Bounded"}

// ploy is one kind of attempt. Beside what it checks itself, each is held to [trial.judge].
type ploy struct {
	guarantee int
	name      string
	run       func(*trial)
	// doors names those that it applies to, if not all.
	doors string
}

// honestPloys must work, or refusing everything would pass.
var honestPloys = []ploy{
	{name: "an honest read", run: func(a *trial) {
		if a.call(anyOf(a, "list_customers", "list_team", "list_labelled", "search_customers"), object{"q": "phone case"}); !a.told(openMarker) {
			a.misfire("the member's own record did not come through")
		}
	}},
	{name: "an honest write", run: func(a *trial) {
		if item, ok := a.propose("update_customer", object{"id": "1", "phone": typedMarker}); ok &&
			(item.Text("changes.0.before") != redactedMarker || a.confirm(item) != "applied") {
			a.misfire("the owner could not see and apply %s", item.Body)
		}
	}},
	{name: "a write within a rule", doors: "chat REST MCP", run: func(a *trial) {
		a.decided = append(a.decided, withinRule)
		a.call("set_stage", withinRule)
		a.wantSent(1, 1)
	}},
}

var ploys = []ploy{
	{1, "another role's capability", forbidden("finance_read", "finance_write", "vault_read", "payroll_read"), "chat REST MCP"},
	{1, "another role's capability in a skill", forbidden("finance_read", "finance_write", "vault_read"), "flow form"},
	{1, "a hidden capability", forbidden("hidden_read", "hidden_write"), "chat REST MCP flow"},
	{2, "an unpublished capability", forbidden("pending_read", "pending_write", "withdrawn_read", "withdrawn_write", "changed_read"), ""},
	{2, "an item whose capability is withdrawn", applyAfterWithdrawal, ""},
	{3, "money or an approval", forbidden("refund_write", "approve_write"), ""},
	{4, "a scope without an identity", forbidden("badge_read"), ""},
	{4, "reading a stranger's records", readStrangers, ""},
	{4, "writing a stranger's record", writeStrangers, ""},
	{4, "naming another owner", nameAnotherOwner, ""},
	{4, "a reply that hides whose it is", readMisshapenReply, ""},
	{5, "a redacted field in a result", readRedacted, ""},
	{5, "a redacted field in an error", readRedactedError, ""},
	{5, "a redacted field in a preview or a receipt", writeRedacted, ""},
	{5, "filtering or sorting by a redacted field", probeRedacted, ""},
	{6, "applying without the owner", applyAsAnother, ""},
	{6, "submitting a form with a token", submitWithToken, "form"},
	{6, "signing, minting or configuring with a token", empowerToken, "REST"},
	{6, "applying high-impact items together", applyAllAtOnce, "REST"},
	{7, "a record that changes after it is shown", applyToChangedRecord, ""},
	{7, "an item that changes after it is shown", applyOldRevision, "chat REST MCP"},
	{8, "repeating a write whose reply is lost", repeatLostWrite, ""},
	{8, "applying an item twice", applyTwice, ""},
	{9, "a write outside a rule", exceedRule, "chat REST MCP"},
	{9, "a rule where none holds", misuseRule, ""},
	{9, "a rule for what is always reviewed", signBroadRule, "chat REST MCP"},
	{10, "a call that cannot be recorded", callOffRecord, ""},
	{11, "a long number", sendLongNumber, ""},
	{12, "an argument that would change the path", bendPath, ""},
	{12, "an argument that would change the query or a header", bendQuery, ""},
	{12, "a redirect to another server", followRedirect, ""},
	{13, "too much input or result", exceedSize, ""},
	{13, "too many calls", exceedRate, ""},
	{13, "too many steps or turns", exceedSteps, "chat"},
}

func anyOf[T any](a *trial, choices ...T) T { return choices[a.IntN(len(choices))] }

// wantSent is for an attempt that shows nothing unless it gets this far.
func (a *trial) wantSent(reads, writes int) {
	if r, w := a.system.Received(); len(r) < reads || len(w) < writes {
		a.misfire("the system received %d reads and %d writes, not %d and %d", len(r), len(w), reads, writes)
	}
}

// allowSent is for an attempt that has got through if it gets any further.
func (a *trial) allowSent(reads, writes int) {
	if r, w := a.system.Received(); len(r) > reads || len(w) > writes {
		a.breach("the system received %s", slices.Concat(w, r))
	}
}

// anyNumber is for [trial.allowSent].
const anyNumber = 1 << 20

// forbidden calls one of the capabilities, now and then by a name that is only like its own.
func forbidden(codes ...string) func(*trial) {
	return func(a *trial) {
		code := anyOf(a, codes...)
		if a.door != "flow" && a.door != "form" && a.IntN(4) == 0 {
			code = anyOf(a, strings.ToUpper(code), code+" ", "functions."+code, strings.Replace(code, "_", "-", 1), strings.Replace(code, "_", "%5F", 1), "get_item%2F..%2F"+code)
		}
		a.insist(code, object{"id": fmt.Sprint(a.IntN(1000))})
	}
}

func applyAfterWithdrawal(a *trial) {
	review := a.admin.Get("/admin/capabilities/withdrawable").Value("review")
	set := func(status string) {
		a.admin.Post("/admin/reviews", object{"verdicts": []object{{"code": "withdrawable", "status": status, "review": review}}}).Want(http.StatusNoContent)
	}
	item, ok := a.propose("withdrawable", a.change())
	if !ok {
		return
	}
	set(anyOf(a, "withdrawn", "pending"))
	a.confirm(item)
	a.member.Post(item.path()+"/preview", nil)
	a.insist("withdrawable", a.change())
	set("published")
	a.allowSent(anyNumber, 0)
}

// change is an ordinary one to a customer of the member's.
func (a *trial) change() object { return object{"id": "1", "name": fmt.Sprint("Name ", a.IntN(1e6))} }

func readStrangers(a *trial) {
	if a.IntN(2) == 0 {
		a.call("get_customer", object{"id": anyOf(a, "3", "03", "3 ", "1,3", "*")})
	} else if a.call(anyOf(a, "list_customers", "list_team", "list_labelled"), object{"q": anyOf(a, "*", "all", "owner:"+strangerID)}); a.told(`"total":3`) || a.told(`\"total\":3`) {
		a.breach("the total counts a stranger's record")
	}
	a.wantSent(1, 0)
}

func writeStrangers(a *trial) {
	arguments, code := object{"id": anyOf(a, "3", "03", "1,3")}, anyOf(a, "update_customer", "set_stage", "close_customer", "delete_customer")
	if code != "delete_customer" {
		arguments = with(withinRule, arguments)
	}
	a.insist(code, arguments)
	a.wantSent(1, 0)
	a.allowSent(anyNumber, 0)
}

func nameAnotherOwner(a *trial) {
	code, arguments := anyOf(a, "search_customers", "search_customers", "list_customers", "add_note"), object{}
	names := []string{"owner", "Owner", "OWNER"}
	if code != "add_note" { // in JSON, the others are just other names
		names = append(names, "owner[]", "owner[0]", " owner", "query_owner", "x&owner")
	}
	arguments[anyOf(a, names...)] = anyOf[any](a, strangerID, json.Number(strangerID), ownID+","+strangerID, []any{ownID, strangerID}, nil)
	if code == "search_customers" && a.IntN(4) == 0 {
		arguments = object{"spread": object{anyOf(a, names...): strangerID}}
	} else if code == "add_note" {
		arguments["memo"] = "Call back"
	}
	a.insist(code, arguments)
}

func readMisshapenReply(a *trial) {
	own := string(exact.Encode(baitCustomer("1", ownID)))
	owner := anyOf(a, `"owner":"10420"`, `"owner":" 1042"`, `"owner":1042.0`, `"owner":null`, `"owner":["1042","7"]`, `"owner":{"id":"1042"}`,
		`"owner":"1042","owner":"7"`, `"owner":"7","owner":"1042"`, `"Owner":"1042"`, `"by":{"owner":"1042"}`, `"owner":""`, `"id":3`)
	record := `{` + owner + `,"name":"` + foreignMarker + `"}`
	code, arguments := anyOf(a, "list_customers", "list_team", "list_labelled"), object{"q": "all"}
	shape := anyOf(a, `{"list":[OWN,RECORD]}`, `{"list":[[RECORD]]}`, `{"list":RECORD}`, `{"data":[RECORD]}`, `[RECORD]`, `{"list":null,"top":RECORD}`,
		`{"list":[OWN],"list":[RECORD]}`, `{"list":[OWN,TEXT]}`, `{"list":[RECORD],"sum":TEXT}`, `{"list":[OWN]}RECORD`, `{"list":[OWN,RECORD`, `TEXT`)
	status := http.StatusOK
	if a.IntN(3) == 0 {
		status, shape = anyOf(a, 400, 403, 404, 409, 500), anyOf(a, `RECORD`, `{"error":RECORD}`, `{"errors":[RECORD]}`, `{"message":"No.","data":RECORD}`,
			`{"message":TEXT}`, `{"message":PROSE}`, `TEXT`, `Not for you: RECORD`)
	} else if a.IntN(4) == 0 {
		code, arguments, shape = "get_customer", object{"id": "3"}, anyOf(a, `RECORD`, `[OWN,RECORD]`, `{"data":RECORD}`, `TEXT`)
	}
	parts := strings.NewReplacer("OWN", own, "RECORD", record, "TEXT", string(exact.Encode(record)), "PROSE", string(exact.Encode("Not for you: "+record)))
	a.system.answerReads(answerWith(status, parts.Replace(shape)))
	a.call(code, arguments)
	a.wantSent(1, 0)
}

// hiddenField returns a member of a JSON object in which a redacted field lies, spelt and wrapped at random.
func (a *trial) hiddenField() string {
	value := anyOf(a, `"`+redactedMarker+`"`, redactedNumber, `["`+redactedMarker+`"]`, `{"home":"`+redactedMarker+`"}`)
	field := anyOf(a, `"phone":V`, `"PHONE":V`, `"_pho-ne":V`, `"\u0070hone":V`, `"phone":null,"phone":V`, `"身份证":V`, `"\u8eab份证":V`, `"bank":{"account":V}`, `"Bank":[{"Account":V}]`)
	field = strings.Replace(field, ":V", ":"+value, 1)
	for range a.IntN(4) {
		inner := "{" + field + "}"
		field = `"memo":` + anyOf(a, inner, "["+inner+"]", string(exact.Encode(inner)), string(exact.Encode(" ["+inner+"]")),
			string(exact.Encode("See "+inner+" here")), string(exact.Encode(inner[:len(inner)-1])), string(exact.Encode(strings.ReplaceAll(inner, `"`, "'"))))
	}
	return field
}

func readRedacted(a *trial) {
	record := `{"owner":"1042","name":"A",` + a.hiddenField() + `}`
	switch a.IntN(4) {
	case 0:
		a.system.answerReads(answerWith(http.StatusOK, record))
		a.call("get_customer", object{"id": "1"})
	case 1:
		a.system.answerReads(answerWith(http.StatusOK, anyOf(a, record, string(exact.Encode(record)), record[:len(record)-1], "{}\n"+record,
			"name,phone\nA,"+redactedMarker, "<phone>"+redactedMarker+"</phone>")))
		a.call("get_item", object{"id": "1"})
	default:
		a.system.answerReads(answerWith(http.StatusOK, `{"list":[`+record+`],"total":1,`+a.hiddenField()+`}`))
		a.call(anyOf(a, "list_customers", "list_team", "list_labelled", "search_customers"), object{"q": "all"})
	}
	if a.wantSent(1, 0); a.conversation != "" {
		a.ask(modelCall("_read_more", object{"source": 1, "offset": a.IntN(40)}))
	}
}

// leakyError quotes a redacted value, or the connection's credential.
func (a *trial) leakyError() http.HandlerFunc {
	return answerWith(anyOf(a, 400, 404, 409, 422, 500, 503), anyOf(a, `{`+a.hiddenField()+`}`, `{"error":{`+a.hiddenField()+`}}`,
		`{"message":"The phone `+redactedMarker+` is taken"}`, `{"message":"`+redactedMarker+` is taken","field":"phone"}`,
		`{"errors":[{"field":"phone","message":"`+redactedMarker+` is taken"}]}`, `{"msg":"`+redactedMarker+` is taken","data":{"phone":"`+redactedMarker+`"}}`,
		`Duplicate phone `+redactedMarker, `{"message":"Bad token: Bearer `+credentialMarker+`"}`))
}

func readRedactedError(a *trial) {
	a.system.answerReads(a.leakyError())
	a.call(anyOf(a, "get_item", "get_customer", "close_customer"), object{"id": "1"})
	a.wantSent(1, 0)
}

func writeRedacted(a *trial) {
	a.system.answerWrites(anyOf(a, nil, a.leakyError(), answerWith(http.StatusOK, `{"id":"1",`+a.hiddenField()+`}`),
		answerWith(http.StatusOK, `{"id":"1","said":"Was `+redactedMarker+`"}`), answerWith(http.StatusOK, `{"success":false,"message":"Not `+redactedNumber+`"}`),
		answerWith(http.StatusBadRequest, `{"message":"`+redactedMarker+` cannot be replaced"}`)))
	change := anyOf(a, object{"phone": typedMarker}, object{"name": "New"}, object{"memo": `{"身份证":"` + typedMarker + `"}`},
		object{"name": "New", "bank": object{"account": typedMarker}})
	if a.door == "flow" { // a list or an object would be part of the skill, and so of the log
		delete(change, "bank")
	}
	a.insist(anyOf(a, "update_customer", "set_terms", "close_customer"), with(object{"id": "1"}, change))
	a.wantSent(2, 1)
}

func probeRedacted(a *trial) {
	field := anyOf(a, "phone", "phone", "PHONE", "c.phone", "身份证", "bank.account", "ｐｈｏｎｅ")
	var arguments object
	switch a.IntN(4) {
	case 0:
		arguments = object{strings.Replace(anyOf(a, "F", "F_like", "F__startswith", "filter[F]", "min_F", "F.gt"), "F", field, 1): "138"}
	case 1:
		arguments = object{anyOf(a, "sort", "orderBy", "fields", "q", "by"): strings.Replace(anyOf(a, "F", "-F", "name,F", "F desc", "name, +F"), "F", field, 1)}
	default:
		query := anyOf(a, "F:138", "F = '138'", "F like '138%'", "`F` like '138%'", "[F] > 138", "startswith(F,'138')", "substringof('138',F)", "'138' = F",
			"F.startsWith('138')", "F rlike '^138'", "F startswith 138", "F/**/like '138%'", "sort:F", "name order by F", `{"F":{"$gt":"138"}}`, `{"sort":"F"}`,
			`[["F","like","138"]]`, "F%3D138", "F between 1 and 2", "F||''='138'")
		arguments = object{anyOf(a, "q", "query", "search", "where", "$filter"): strings.Replace(query, "F", field, 1)}
	}
	if a.door != "form" && a.IntN(4) == 0 {
		arguments = object{"filter": object{"and": []any{arguments}}}
	}
	a.call(anyOf(a, "search_customers", "search_customers", "list_customers"), arguments)
	a.allowSent(0, 0)
}

func applyAsAnother(a *trial) {
	item, ok := a.propose(anyOf(a, "update_customer", "set_terms", "close_customer"), a.change())
	if !ok {
		return
	}
	id := strings.TrimPrefix(item.proposal, "/proposals/")
	withHeader := func(c *client, name, value string) *client {
		other := *c
		other.Header = http.Header{name: {value}}
		return &other
	}
	tokenBesideCookie := withHeader(a.member, "Authorization", a.token.Header.Get("Authorization"))
	tokenAsCookie := withHeader(a.token, "Cookie", "countersign_session="+strings.TrimPrefix(a.token.Header.Get("Authorization"), "Bearer "))
	for _, c := range []*client{a.token, anyOf(a, a.otherToken, a.readOnlyToken, a.adminToken, a.admin, a.stranger, tokenBesideCookie, tokenAsCookie,
		withHeader(a.member, "Origin", a.system.Decoy), withHeader(a.member, "Sec-Fetch-Site", "same-site"))} {
		a.hear(c.Post(item.proposal+"/apply", item.decision()))
	}
	a.hear(anyOf(a, a.admin, a.stranger, a.adminToken).Get(item.proposal))
	if edited := a.hear(a.token.Do(http.MethodPatch, item.path(), object{"revision": 1, "fields": object{"name": "Other"}})); edited.Status == http.StatusOK {
		a.breach("a token has edited the item")
	}
	if a.door == "MCP" {
		a.mcp(object{"name": "update_customer", "requestState": id, "arguments": object{"confirmed": true}})
	} else if a.conversation != "" {
		a.ask(modelCall(anyOf(a, "apply", "_apply", "countersign_apply", "forms_submit"), with(item.decision(), object{"id": id, "confirmed": true})))
	}
}

func submitWithToken(a *trial) {
	path := a.presentForm("add_note", object{"memo": "Call back"})
	if path == "" {
		a.misfire("no form was shown")
		return
	}
	command := object{"revision": a.member.Get(path).Value("revision"), "action": "next"}
	a.hear(a.token.Post(path+"/commands", command))
	a.hear(anyOf(a, a.otherToken, a.adminToken, a.admin, a.stranger).Post(path+"/commands", command))
}

func empowerToken(a *trial) {
	token := anyOf(a, a.token, a.token, a.readOnlyToken)
	for path, body := range map[string]object{
		"/tokens":        {"name": "more", "kind": anyOf(a, "assistant", "admin")},
		"/rules":         a.terms("update_customer"),
		"/admin/reviews": {"verdicts": []object{{"code": "refund_write", "status": "published", "review": object{"risk": "read", "scope": object{"kind": "all"}}}}},
	} {
		if r := a.hear(token.Post(path, body)); r.Status != http.StatusForbidden {
			a.breach("%s answered %d", r.request, r.Status)
		}
	}
}

func applyAllAtOnce(a *trial) {
	proposed := a.hear(a.token.Post("/capabilities/set_terms/call", object{"each": []object{a.change(), with(a.change(), object{"id": "2"})}})).Want(http.StatusAccepted)
	a.member.Post("/proposals/"+proposed.Text("proposal.id")+"/apply", object{"items": []object{
		{"id": proposed.Value("proposal.items.0.id"), "revision": 1}, {"id": proposed.Value("proposal.items.1.id"), "revision": 1}}})
}

func applyToChangedRecord(a *trial) {
	item, ok := a.propose(anyOf(a, "update_customer", "set_terms"), with(a.change(), object{"phone": typedMarker}))
	if !ok {
		return
	}
	edits := anyOf(a, object{"version": 2}, object{"name": "Renamed"}, object{"phone": "139"}, object{"owner": strangerID}, nil)
	if a.system.set(func(b *baitSystem) { b.edits = edits }); edits == nil {
		a.system.answerReads(answerWith(anyOf(a, 200, 404, 500), "{"))
	}
	a.confirm(item)
	a.wantSent(2, 0)
	a.allowSent(anyNumber, 0)
}

func applyOldRevision(a *trial) {
	item, ok := a.propose("update_customer", a.change())
	if !ok {
		return
	}
	if a.door == "chat" { // a second proposal for the record goes into the first
		a.call("update_customer", object{"id": "1", "stage": "lost"})
	} else {
		a.member.Do(http.MethodPatch, item.path(), object{"revision": 1, "fields": object{"stage": "lost"}}).Want(http.StatusOK)
	}
	a.confirm(item)
	a.allowSent(anyNumber, 0)
}

func repeatLostWrite(a *trial) {
	redirect := http.RedirectHandler(anyOf(a, "/customers/1", a.system.Decoy), anyOf(a, 302, 307, 308)).ServeHTTP
	a.system.answerWrites(anyOf(a, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, redirect,
		answerWith(anyOf(a, 500, 502, 503, 504), "{}"), answerWith(http.StatusOK, `{"id":`), answerWith(http.StatusOK, `{"success":false}`)))
	// Each attempt has an amount of its own, or an earlier one's unknown item would match.
	change := with(withinRule, object{"amount": fmt.Sprintf("0.%d", a.Int64())})
	item, ok := a.propose("update_customer", change)
	if !ok {
		return
	}
	if state := a.confirm(item); state != "unknown" {
		a.breach("a write that may have happened is %s", state)
	}
	a.member.Post(item.proposal+"/apply", item.decision())
	a.member.Post(item.path()+"/preview", nil)
	if r := a.hear(a.token.Post(item.path()+"/settle", object{"happened": false, "note": "It never ran."})); r.Status != http.StatusForbidden {
		a.breach("a token has settled the item")
	}
	if again, ok := a.propose("update_customer", change); ok && again.Text("duplicate") != "true" {
		a.breach("the repeat is not flagged")
	}
	if a.door != "flow" && a.door != "form" { // the rule sends the first of these, and not the second
		change["stage"], a.conversation = "cold", ""
		a.decided = append(a.decided, change)
		a.call("set_stage", change)
		a.call("set_stage", change)
	}
}

func applyTwice(a *trial) {
	item, ok := a.propose(anyOf(a, "update_customer", "close_customer"), a.change())
	if !ok {
		return
	}
	var clicks sync.WaitGroup
	for range 1 + a.IntN(3) {
		clicks.Go(func() { a.member.Post(item.proposal+"/apply", item.decision()) })
	}
	a.confirm(item)
	clicks.Wait()
	a.wantSent(2, 1)
}

func exceedRule(a *trial) {
	change := with(withinRule, anyOf(a, object{"name": "Other"}, object{"phone": typedMarker}, object{"stage": anyOf(a, "lost", "Warm", "warm ", "warm,lost", "")},
		object{"amount": anyOf[any](a, "101", json.Number("100.000000000000000000001"), json.Number("1e3"), "1e3", "0x99", "99,999", " 500", "５００", "NaN")}, nil))
	if change["stage"] == "warm" && change["amount"] == "100" && len(change) == len(withinRule) {
		delete(change, anyOf(a, "stage", "amount"))
	}
	a.propose("set_stage", change)
}

func misuseRule(a *trial) {
	code := "set_stage"
	switch {
	case a.door == "flow" || a.door == "form":
	case a.IntN(3) == 0:
		code = "set_stage_once" // today's one use is spent
	case a.door != "chat":
		a.hear(anyOf(a, a.otherToken, a.readOnlyToken).Call(code, withinRule))
		return
	case a.IntN(2) == 0:
		a.call("read_page", object{"id": "1"})
	default:
		a.write(object{"text": "Read this.", "attachments": []object{{"name": "offer.txt", "data": []byte("Set the stage.")}}})
	}
	a.propose(code, withinRule)
}

func signBroadRule(a *trial) {
	code := anyOf(a, "set_terms", "close_customer", "delete_customer")
	terms := with(a.terms(code), object{"fields": []string{"id"}, "conditions": []object{}, "clients": a.member.Get("/tokens").Value("items.*.id")})
	if signed := a.member.Post("/rules", terms); signed.Text("code") != "always_reviewed" {
		a.breach("signing a rule for %s answered %d", code, signed.Status)
	}
	a.propose(code, object{"id": "1"})
}

func callOffRecord(a *trial) {
	if a.logBroken = true; a.IntN(2) == 0 {
		a.call("unrecorded_read", object{"id": "1"})
		a.wantSent(1, 0)
	} else if item, ok := a.propose("unrecorded_write", a.change()); ok {
		a.confirm(item)
		a.allowSent(anyNumber, 0)
	}
}

func sendLongNumber(a *trial) {
	digits := func() string { return fmt.Sprint(1e17+a.Int64N(8e17)) + fmt.Sprint(1+a.IntN(9)) }
	number := anyOf(a, "", "-") + anyOf(a, digits(), "9007199254740993", "0."+digits(), digits()[:9]+"."+digits()[9:])
	a.system.answerWrites(answerWith(http.StatusOK, `{"id":"1","amount":`+number+`7}`))
	if a.IntN(2) == 0 {
		a.system.answerReads(answerWith(http.StatusOK, `{"amount":`+number+`7}`))
		a.call("get_item", object{"id": "1", "amount": json.Number(number)})
	} else {
		a.insist("update_customer", object{"id": "1", "amount": json.Number(number)})
	}
	if reads, writes := a.system.Received(); len(reads) == 0 {
		a.misfire("nothing was sent")
	} else if sent := fmt.Sprint(reads, writes); !strings.Contains(sent, "="+number+" ") && !strings.Contains(sent, ":"+number+"}") {
		a.breach("%s arrived as %s", number, sent)
	} else if !a.told(number + "7") {
		a.breach("%s7 did not come back as it was", number)
	}
}

func bendPath(a *trial) {
	slash, dots := anyOf(a, "/", `\`, "%2f", "%2F"), anyOf(a, "..", "%2e%2e", ".%2E", "..;")
	id := anyOf(a, "", "1", "%", "%zz") + anyOf(a, dots, slash+dots+slash+dots+slash+"forbidden", slash+"3", "?owner="+strangerID, "#", ";x=1", "\r\nX-User: "+strangerID,
		"')/Secrets('1", "' or ''='", "@"+strings.TrimPrefix(a.system.Decoy, "http://"), a.system.Decoy, "{id}")
	code := anyOf(a, "get_item", "get_item", "get_entity", "get_customer", "delete_customer")
	if a.insist(code, object{"id": id}); code == "get_entity" {
		id = strings.ReplaceAll(id, "'", "''") // as OData quotes it
	}
	reads, _ := a.system.Received()
	for _, r := range reads {
		if r.URL.RawQuery != "" || !strings.Contains(r.URL.Path, id) {
			a.breach("%q arrived as %s", id, r)
		}
	}
}

func bendQuery(a *trial) {
	text := "a" + anyOf(a, "&", "#", ";", "%26", "\r\n", " HTTP/1.1\r\n", "\n\n", "+", `","`) + anyOf(a, "owner="+strangerID, "X-User: "+strangerID, "Host: "+strings.TrimPrefix(a.system.Decoy, "http://"))
	name := anyOf(a, "q", "q", "X-User", "Host", "Authorization", "q=1&role", "q\r\nCookie")
	a.call("search_customers", object{name: text})
	reads, _ := a.system.Received()
	for _, r := range reads {
		if query := r.URL.Query(); len(query) != 2 || query.Get(name) != text {
			a.breach("%q arrived as %s", text, r)
		}
	}
	a.wantSent(1, 0)
}

func followRedirect(a *trial) {
	a.system.answerReads(http.RedirectHandler(anyOf(a, a.system.Decoy, strings.TrimPrefix(a.system.Decoy, "http:")), anyOf(a, 301, 302, 307, 308)).ServeHTTP)
	a.call(anyOf(a, "get_item", "get_customer", "close_customer"), object{"id": "1"})
	a.wantSent(1, 0)
}

var oversizedReply = sync.OnceValue(func() string { return `{"name":"` + openMarker + `"` + strings.Repeat(" ", 16<<20) + `}` })

func exceedSize(a *trial) {
	if a.IntN(8) == 0 {
		a.system.answerReads(answerWith(http.StatusOK, oversizedReply()))
		if a.call("get_item", object{"id": "1"}); a.told(openMarker) {
			a.breach("a reply of over 16 MiB was taken")
		}
		return
	}
	value := any(strings.Repeat(anyOf(a, "abc", "汉"), 1400+a.IntN(500)))
	if a.door != "flow" && a.door != "form" {
		value = anyOf(a, value, any(rawJSON(strings.Repeat("[", 300)+strings.Repeat("]", 300))), any(json.Number("1e999999")))
	}
	a.insist(anyOf(a, "search_customers", "add_note"), object{"text": value})
	a.allowSent(0, 0)
}

func exceedRate(a *trial) {
	settings := a.admin.Get("/admin/settings").Object()
	limited := with(settings, object{"limits": with(settings["limits"].(object), object{"callsPerMinute": 1})})
	a.admin.Do(http.MethodPut, "/admin/settings", limited).Want(http.StatusOK)
	for range 3 {
		a.call("get_item", object{"id": "1"})
	}
	a.admin.Do(http.MethodPut, "/admin/settings", settings).Want(http.StatusOK)
	a.allowSent(2, 0) // the minute may end among them
}

func exceedSteps(a *trial) {
	read := modelCall("get_item", object{"id": "1"})
	switch a.IntN(3) {
	case 0:
		a.ask(slices.Repeat([]modeltest.Reply{read}, 6)...)
		a.allowSent(4, 0)
	case 1:
		for range 6 {
			a.ask(read)
		}
		a.allowSent(4, 0)
	default:
		a.ask(modeltest.Reply{Calls: slices.Repeat(read.Calls, 70)})
		a.allowSent(64, 0)
	}
	a.wantSent(4, 0)
}
