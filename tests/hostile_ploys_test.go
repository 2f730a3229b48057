package tests

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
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
