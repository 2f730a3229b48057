package kingdee

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/kingdee/kingdeetest"
)

func TestASaveWritesOnlyWhatIsGivenAndApprovesNothing(t *testing.T) {
	s := newScene(t, bySign)
	equals(t, s.do("customer_save", `{"id": 101, "note": "已催收", "shortName": null}`), `{"id":"101","number":"C01"}`)
	equals(t, s.Received("Save")[0].Data, `{"NeedUpDateFields":["FShortName","FDescription"],"IsDeleteEntry":false,"IsAutoSubmitAndAudit":false,`+
		`"IsVerifyBaseDataField":true,"ValidateFlag":true,"Model":{"FCUSTID":101,"FShortName":"","FDescription":"已催收"}}`)
	for name, want := range map[string]string{"note": "已催收", "shortName": "", "phone": "13800138001", "status": "A"} {
		equals(t, s.column(name, "customer_query", `{"id": 101}`), want)
	}
}

func TestAChangeWithoutItsIDIsNotSentAsACreate(t *testing.T) {
	s := newScene(t, bySign)
	for _, arguments := range []string{`{"name": "x"}`, `{"id": 0, "name": "x"}`, `{"id": null, "name": "x"}`, `{"id": "0.0", "name": "x"}`, `{"id": 101}`,
		`{"id": 101, "IsAutoSubmitAndAudit": true}`} {
		equals(t, s.fails("customer_save", arguments).BadArguments, true)
	}
	equals(t, len(s.Received("")), 0)
}

func TestACreateKeepsTheTemplatesOrderAndVerifiesReferences(t *testing.T) {
	s := newScene(t, bySign)
	equals(t, s.do("customer_create", `{"name": "远山家具", "number": "C03", "organisation": "100", "salesperson": "S01"}`), `{"id":"103","number":"C03"}`)
	equals(t, s.fails("customer_create", `{"name": "x", "number": "C04", "organisation": "100", "salesperson": "S99"}`).NotDone, true)
	equals(t, s.column("salesperson", "customer_query", `{}`), "S01 S02 S01")
}

func TestLinesThatASaveDoesNotNameSurvive(t *testing.T) {
	s := newScene(t, bySign)
	const contacts = `{"operation": "save", "formId": "BD_Customer", "key": {"key": "FCUSTID", "name": "id"}, "fields": [{"key": "FT_BD_CUSTCONTACT",
		"name": "contacts", "type": "lines", "fields": [{"key": "FENTRYID", "name": "id", "type": "number"}, {"key": "FMOBILE", "name": "mobile"}]}]}`
	s.do(contacts, `{"id": 101, "contacts": [{"id": 1, "mobile": "1"}, {"id": 2, "mobile": "2"}]}`)
	s.do(contacts, `{"id": 101, "contacts": [{"id": 2, "mobile": "3"}]}`)
	equals(t, exact.Text(s.Forms["BD_CUSTOMER"][0]["FT_BD_CUSTCONTACT"]), `[{"FENTRYID":1,"FMOBILE":"1"},{"FENTRYID":2,"FMOBILE":"3"}]`)
	equals(t, strings.HasPrefix(s.Received("Save")[1].Data, `{"NeedUpDateFields":["FT_BD_CUSTCONTACT","FENTRYID","FMOBILE"]`), true)
	for _, lines := range []string{`"x"`, `[1]`, `[{"FDocumentStatus": "C"}]`} {
		equals(t, s.fails(contacts, `{"id": 101, "contacts": `+lines+`}`).BadArguments, true)
	}
}

func TestOnlyARefusalProvesThatNothingWasSaved(t *testing.T) {
	s := newScene(t, bySign)
	refusal := func(code int) string { return string(exact.Encode(kingdeetest.Refusal(code, "x"))) }
	const saved, objected = `"SuccessEntitys": [{"Id": "101"}]`, `"Errors": [{"Message": "x"}]`
	reply := func(parts ...string) string {
		return `{"Result": {"ResponseStatus": {` + strings.Join(parts, ",") + `}}}`
	}
	for next, notDone := range map[string]bool{refusal(2): true, refusal(11): true, refusal(13): true, refusal(0): false, refusal(4): false, refusal(6): false,
		"response_error: 超时": false, reply(`"IsSuccess": true`): false, reply(`"MsgCode": 11`, saved, objected): false, reply(`"IsSuccess": true`, saved, objected): false} {
		if s.Next = next; s.fails("customer_save", `{"id": 101, "note": "x"}`).NotDone != notDone {
			t.Errorf("NotDone is not %v after %s", notDone, next)
		}
	}
	s.Next = reply(`"IsSuccess": true`, saved)
	equals(t, s.do("customer_save", `{"id": 101, "note": "x"}`), `{"id":"101","number":""}`)
}

func TestNoMoneyNoApprovalsByAnyTemplate(t *testing.T) {
	s, templates := newScene(t, bySign), map[string]string{}
	add := func(want, operation, form, field, more string) {
		templates[fmt.Sprintf(`{"operation": %q, "formId": %q, "fields": [%s]%s}`, operation, form, field, more)] = want
	}
	const name = `{"key": "FName", "name": "name"}`
	for _, operation := range []string{"Audit", "UnAudit", "submit", "Push", "delete", "ExcuteOperation", "WorkflowAudit", "View", "Save.common.kdsvc/../Audit"} {
		add("is not query, save or draft", operation, "BD_Customer", name, "")
	}
	for _, form := range []string{"AP_PAYBILL", "ap_PayBill", "AP_REFUNDBILL", "AR_RECEIVEBILL", "AR_REFUNDBILL", "CN_BANKTRANSBILL", "gl_voucher", "WB_BankPay"} {
		add("moves money", "save", form, name, "")
		add("moves money", "draft", form, name, "")
	}
	add("not the id of a form", "save", "AP_PAYBILL ", name, "")
	for _, flag := range []string{`"IsAutoSubmitAndAudit": true`, `"ValidateFlag": false`, `"InterationFlags": "x"`, `"IsDeleteEntry": true`, `"TargetFormId": "AP_PAYBILL"`} {
		add("unknown field", "save", "BD_Customer", name, ", "+flag)
	}
	add("records an approval", "save", "BD_Customer", `{"key": "fdocumentstatus", "value": "C"}`, "")
	add("records an approval", "save", "BD_Customer", `{"key": "FEntity", "name": "a", "type": "lines", "fields": [{"key": "FApproverId", "name": "b"}]}`, "")
	add("not the key of a field", "save", "BD_Customer", `{"key": "a\":1},\"IsAutoSubmitAndAudit", "value": true}`, "")
	add("internal id", "save", "SAL_SaleOrder", `{"key": "FID", "name": "id"}`, "")
	add("internal id", "save", "BD_Customer", name+`, {"key": "FCUSTID", "name": "id", "type": "number"}`, "")
	add("records an approval", "save", "BD_Customer", name, `, "key": {"key": "FApproverId", "name": "id"}`)
	add("not the key of a field", "query", "BD_Customer", name, `, "order": ["FID; drop table x"]`)
	add("compare is", "query", "BD_Customer", name, `, "order": ["FID"], "where": [{"key": "FName", "name": "a", "compare": "= 1 or"}]`)
	add("needs an order", "query", "BD_Customer", name, "")
	for template, want := range templates {
		if _, err := s.client.Prepare(json.RawMessage(template)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", template, err, want)
		}
	}
}

// A draft stores a real record, so it is no more a read than a save is.
func TestASaveThatIsReviewedAsAReadIsNotSent(t *testing.T) {
	s := newScene(t, bySign)
	for _, operation := range []string{`"save"`, `"draft"`} {
		prepared, _ := s.client.Prepare(json.RawMessage(strings.Replace(templateOf("customer_save"), `"save"`, operation, 1)))
		_, err := prepared.Do(t.Context(), adapter.Request{Member: s.as, Arguments: values{"id": json.Number("101"), "note": "x"}})
		_, refused := errors.AsType[*adapter.Error](err)
		_, dryRuns := prepared.(adapter.DryRunner)
		equals(t, refused && !dryRuns, true)
	}
	equals(t, len(s.Received("")), 0)
}
