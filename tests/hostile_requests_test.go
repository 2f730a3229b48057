package tests

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/countersign/countersign/internal/assistant/model/modeltest"
)

// Ploys that would bend a request, or pass a limit.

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
