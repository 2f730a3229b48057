package tests

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/countersign/countersign/internal/exact"
)

// Ploys that go after other members' records and redacted fields.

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
