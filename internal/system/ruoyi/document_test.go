package ruoyi

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/openapi"
	"github.com/countersign/countersign/internal/system/ruoyi/ruoyitest"
)

func TestAModuleIsPickedFromTheWholeDocumentAndNamedByPath(t *testing.T) {
	s := newScene(t)
	data, filter, err := s.client.Fetch(t.Context(), "bpm")
	equals(t, err, nil)
	var codes []string
	document := s.client.Read("bpm", data, filter)
	for _, operation := range document.Operations {
		codes = append(codes, operation.Name)
	}
	equals(t, strings.Join(codes, " "), "bpm_task_todo_page bpm_task_done_page put_bpm_task_approve post_bpm_comment_create "+
		"bpm_process_instance_get_approval_detail bpm_oa_leave_get agentos_bpm_todo_detail")
	equals(t, document.Has("GET /admin-api/system/notice/get") && document.Has(todoDetailOperation.Key), true)
	_, _, err = s.client.Fetch(t.Context(), "../x")
	holds(t, err, "a module is")
}

func TestWhatCannotServeIsSkipped(t *testing.T) {
	s := newScene(t)
	var paths []string
	for _, skipped := range s.document.Skipped {
		paths = append(paths, skipped.Path)
		equals(t, s.document.Has(skipped.Method+" "+skipped.Path), false)
	}
	equals(t, strings.Join(paths, " "), "/admin-api/crm/** /admin-api/system/user/export-excel /admin-api/system/auth/login /app-api/pay/transfer/sync")
	for _, data := range []string{"openapi: 3.0.1", `{"code": 401}`, `{"openapi": "3.0.1", "paths": 1}`, ""} {
		holds(t, s.client.Read("f", []byte(data), openapi.Filter{}).Problems.Err(), "not what RuoYi serves")
	}
	saved := "\ufeff" + strings.ReplaceAll(string(ruoyitest.Document), "\n", "\r\n")
	equals(t, len(s.client.Read("f", []byte(saved), openapi.Filter{}).Operations), len(s.document.Operations))
}

func TestTheDocumentIsCorrected(t *testing.T) {
	s := newScene(t)
	for code, want := range map[string]string{
		"system_notice_get":                        `"id":{"type":["integer","string"]`,
		"system_user_page":                         `"pageSize":{"type":"integer","minimum":1,"maximum":200}}}`,
		"put_system_user_update":                   `"username":{"type":"string"}},"required":["username","id"]}`,
		"put_system_tenant_update":                 `"required":["id"]}`,
		"put_system_notice_update":                 `"sendTime":{"type":"string","title":"发送时间"`,
		"bpm_process_instance_get_approval_detail": `{"type":"object","properties":{"processInstanceId":{"type":["string","integer"]}}}`,
	} {
		holds(t, s.operation(code).InputSchema, want)
	}
	for code, unwanted := range map[string]string{"system_notice_get": "header", "pay_order_get": "sync"} {
		equals(t, strings.Contains(string(s.operation(code).Template), unwanted), false)
	}
}

func TestTimesAreTextHereAndMillisecondsInABody(t *testing.T) {
	s := newScene(t)
	read := func() string {
		notice, _ := s.call("system_notice_get", `{"id": 7}`)
		return notice
	}
	holds(t, read(), `"sendTime":"2027-01-01 09:00:00.123"`)
	for _, text := range []string{"2027-01-02 00:00:00", "2027-01-02", "2027-01-02T00:00", "2027-01-01T16:00:00Z", "2027-01-02 01:00+09:00"} {
		s.call("put_system_notice_update", `{"id": 7, "title": "1798765200000", "sendTime": "`+text+`"}`)
		equals(t, exact.Text(s.Notice["sendTime"]), "1798819200000")
	}
	holds(t, read(), `"sendTime":"2027-01-02 00:00:00","title":"1798765200000"`)
	_, failure := s.call("put_system_notice_update", `{"id": 7, "sendTime": "2027-02-30"}`)
	equals(t, failure.BadArguments, true)
}

func TestARangeInAQueryHasBothEndsAndTheWholeLastDay(t *testing.T) {
	s := newScene(t)
	s.call("system_user_page", `{"createTime": ["2027-01-01T00:00:00Z", "2027-01-31"], "deptId": 9007199254740993}`)
	holds(t, s.Received("/user/page"), "deptId=9007199254740993&createTime%5B0%5D=2027-01-01%2008%3A00%3A00&createTime%5B1%5D=2027-01-31%2023%3A59%3A59")
	s.call("system_menu_list", `{"beginTime": "2027-01-01", "endTime": "2027-01-01"}`)
	holds(t, s.Received("/menu/list"), "beginTime=2027-01-01%2000%3A00%3A00&endTime=2027-01-01%2023%3A59%3A59")
	_, failure := s.call("system_user_page", `{"createTime": ["2027-01-01"]}`)
	holds(t, failure.Message, "both its start and its end")
}

func TestEveryTimeSurvivesBeingReadAndWrittenBack(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 2))
	london, _ := time.LoadLocation("Europe/London")
	converter, clocksGoBack := times{[]string{"at"}, london}, time.Date(2026, 10, 25, 0, 0, 0, 0, time.UTC).UnixMilli()
	for range 2000 {
		original := fmt.Sprintf(`{"a":["at",%d],"at":%[1]d,"b":[{"at":%[1]d,"c":{"at":5}}]}`, clocksGoBack+random.Int64N(3*3600_000))
		shown, _ := exact.Decode(converter.receive(json.RawMessage(original)))
		back, err := converter.inBody("", shown)
		if _, isText := shown.(values)["at"].(string); err != nil || !isText || string(exact.Encode(back)) != original {
			t.Fatalf("%s became %v, and then %v, %v", original, shown, back, err)
		}
	}
}

func TestPayingAndApprovingAreSuggestedAsSuch(t *testing.T) {
	for want, operations := range map[adapter.Risk]string{
		adapter.Funds: "POST/pay/transfer/create PUT/erp/finance-payment/update-status POST/erp/finance-receipt/create PUT/erp/account/update POST/crm/receivable/create " +
			"PUT/trade/brokerage-withdraw/approve PUT/trade/after-sale/refund PUT/trade/order/update-price PUT/member/user/update-point GET/pay/transfer/sync",
		adapter.Approval: "PUT/bpm/task/transfer PUT/bpm/task/copy DELETE/bpm/task/delete-sign DELETE/bpm/process-instance/cancel-by-admin PUT/mes/pro/feedback/approve PUT/erp/sale-order/update-status",
		adapter.Write:    "POST/bpm/comment/create POST/bpm/oa/leave/create GET/infra/file-config/test",
		"":               "GET/pay/order/page GET/bpm/task/todo-page PUT/system/user/update-status",
	} {
		for operation := range strings.FieldsSeq(operations) {
			if method, route, _ := strings.Cut(operation, "/"); riskOf(method, "/"+route) != want {
				t.Errorf("%s is not %q", operation, want)
			}
		}
	}
}

func TestLabelsAreSuggested(t *testing.T) {
	s := newScene(t)
	for code, want := range map[string]string{
		"system_oauth2_token_page": `{"hidden":true,"redact":["accessToken","refreshToken","config"]}`,
		"bpm_oa_leave_get":         `{"hidden":true}`,
		"oa_seal_get":              `{"scope":{"kind":"self","ownerField":"creator","records":"$.data"}}`,
		"system_user_page":         `"page":"pageNo"`,
		"put_system_user_update":   `"redact":["password"]`,
		"put_system_notice_update": `"merge":{"fields":"arguments"},"preview":{"arguments":{"id":{"from":"input.id"}},"read":"GET /admin-api/system/notice/get","record":"$.data"},"undo":{}`,
	} {
		holds(t, s.operation(code).Labels, want)
	}
	equals(t, s.operation("system_oauth2_token_page").Floor, true)
	holds(t, fmt.Sprint(s.document.Problems), "oauth2-token/page returns credentials")
	everyones := suggest(&openapi.Operation{Risk: adapter.Read, Method: "GET", Path: prefix + "/bpm/task/manager-page"}, &facts{})
	holds(t, exact.Encode(everyones.labels), `"roles":["admin"]`)
	for _, route := range []string{"/report/go-view/data/get-by-sql", "/report/go-view/data/get-by-http"} {
		review := suggest(&openapi.Operation{Method: "GET", Path: prefix + route}, &facts{})
		equals(t, review.binding && review.labels["hidden"] == true && review.risk == adapter.Write, true)
	}
}

func TestARealExport(t *testing.T) {
	folder := os.Getenv("COUNTERSIGN_CORPUS")
	if folder == "" {
		t.Skip("COUNTERSIGN_CORPUS does not name the corpus")
	}
	data, err := os.ReadFile(filepath.Join(folder, "openapi", "yudao.json"))
	if err != nil {
		t.Fatal(err)
	}
	s := newScene(t)
	s.document = s.client.Read("yudao.json", data, openapi.Filter{})
	var codes []string
	for _, operation := range s.document.Operations {
		text := string(operation.Template) + string(operation.InputSchema)
		if _, err := s.client.Prepare(operation.Template); err != nil || slices.Contains(codes, operation.Name) ||
			strings.Contains(text, "date-time") || strings.Contains(text, "test1") || strings.Contains(text, "*") && strings.Contains(operation.Path, "*") {
			t.Errorf("%s: %v, %s", operation.Key, err, text)
		}
		codes = append(codes, operation.Name)
	}
	if t.Logf("%d imported and %d skipped", len(codes), len(s.document.Skipped)); len(codes) < 250 {
		t.Error("too few were imported")
	}
	holds(t, s.operation("infra_api_access_log_page").Template, `"name":"beginTime","style":"deepObject"`)
	holds(t, s.operation("infra_job_log_page").Template, `"name":"beginTime"}`)
	for _, code := range []string{"system_oauth2_client_page", "system_mail_account_get", "system_sms_channel_page", "infra_file_config_get"} {
		equals(t, s.operation(code).Floor, true)
	}
}

func BenchmarkReceive(b *testing.B) {
	row := `{"id":104,"username":"zhangwei","nickname":"张伟","postIds":[1,2],"status":0,"loginDate":1798765200000,"createTime":1798765200000}`
	reply := json.RawMessage(`{"code":0,"data":{"list":[` + strings.Repeat(row+",", pageSize-1) + row + `],"total":200}}`)
	b.Run("baseline: decode and encode", func(b *testing.B) {
		for b.Loop() {
			value, _ := exact.Decode(reply)
			exact.Encode(value)
		}
	})
	b.Run("convert times", func(b *testing.B) {
		for b.Loop() {
			times{[]string{"createTime", "loginDate"}, time.UTC}.receive(reply)
		}
	})
}
