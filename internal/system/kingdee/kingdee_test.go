package kingdee

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/adapter/adaptertest"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/kingdee/kingdeetest"
)

var modes = []string{byPassword, byAppSecret, bySign, byHeaders}

func endpointOf(mode, address string) adapter.Endpoint {
	endpoint := adapter.Endpoint{BaseURL: address, Auth: adapter.Auth{Type: mode, Settings: map[string]string{"acctId": kingdeetest.AcctID}}}
	if mode != byPassword {
		endpoint.Auth.Settings["appId"], endpoint.Secrets = kingdeetest.AppID, map[string]string{"appSecret": kingdeetest.AppSecret}
	}
	return endpoint
}

func memberNamed(name string) adapter.Member {
	return adapter.Member{Identity: name, Credential: adapter.Credential{Username: name, Secret: kingdeetest.Password}}
}

// scene is a client in front of the stand-in, which it calls as 经理.
type scene struct {
	*kingdeetest.Server
	t      *testing.T
	client *client
	as     adapter.Member
}

func newScene(t *testing.T, mode string) scene {
	system := kingdeetest.New()
	server := httptest.NewServer(system)
	t.Cleanup(server.Close)
	return scene{system, t, adaptertest.Open(t, Adapter{}, endpointOf(mode, server.URL+"/k3cloud/")).(*client), memberNamed("经理")}
}

func (s scene) by(name string) scene {
	s.as = memberNamed(name)
	return s
}

// templateOf returns a preset's template, or a template as it is.
func templateOf(code string) string {
	operations, _ := new(client).Operations(context.Background(), adapter.Member{})
	for _, operation := range operations {
		if operation.Code == code {
			return string(operation.Template)
		}
	}
	return code
}

func (s scene) try(template, arguments string) (string, *adapter.Error) {
	s.t.Helper()
	prepared, err := s.client.Prepare(json.RawMessage(templateOf(template)))
	if err != nil {
		s.t.Fatal(err)
	}
	decoded, _ := exact.Decode([]byte(arguments))
	result, err := prepared.Do(s.t.Context(), adapter.Request{Member: s.as, Arguments: decoded.(map[string]any), Write: prepared.(call).writes})
	failure, told := errors.AsType[*adapter.Error](err)
	if err != nil && !told {
		s.t.Fatalf("%v is no adapter.Error", err)
	}
	return string(result), failure
}

func (s scene) do(template, arguments string) string {
	s.t.Helper()
	result, failure := s.try(template, arguments)
	if failure != nil {
		s.t.Errorf("%s: %s", failure.Message, failure.Reply)
	}
	return result
}

func (s scene) fails(template, arguments string) adapter.Error {
	s.t.Helper()
	result, failure := s.try(template, arguments)
	if failure == nil {
		s.t.Fatalf("%s gave %s, want a failure", arguments, result)
	}
	return *failure
}

// column returns one field of each row of a query's result.
func (s scene) column(name, template, arguments string) string {
	s.t.Helper()
	var result struct{ List []map[string]json.RawMessage }
	_ = json.Unmarshal([]byte(s.do(template, arguments)), &result)
	var cells []string
	for _, row := range result.List {
		cells = append(cells, strings.Trim(string(row[name]), `"`))
	}
	return strings.Join(cells, " ")
}

func equals[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestContract(t *testing.T) {
	for _, mode := range modes {
		t.Run(mode, func(t *testing.T) {
			adaptertest.Run(t, adaptertest.Subject{Adapter: Adapter{}, Endpoint: endpointOf(mode, "/k3cloud"), Member: memberNamed("张三"),
				System:  func(*testing.T) http.Handler { return kingdeetest.New() },
				Read:    adaptertest.Call{Template: templateOf("customer_query")},
				Write:   adaptertest.Call{Template: templateOf("customer_save"), Arguments: `{"id": 101, "note": "x"}`},
				IsWrite: func(r *http.Request, _ []byte) bool { return strings.Contains(r.URL.Path, ".Save.") }})
		})
	}
}

// The headers' values are those that Kingdee's own Java SDK computes for these made-up credentials.
func TestSigningVector(t *testing.T) {
	a, now := app{acctID: kingdeetest.AcctID, id: kingdeetest.AppID, secret: kingdeetest.AppSecret, orgNum: "0", lcid: 2052}, time.Unix(1700000000, 0)
	request := httptest.NewRequest(http.MethodPost, "/k3cloud/Kingdee.BOS.WebApi.ServicesStub.DynamicFormService.ExecuteBillQuery.common.kdsvc", nil)
	a.signHeaders(request, "张三", now)
	_, key, _ := a.gateway()
	equals(t, key, "XVFRUUtGSRoEV0ZWQ1JOFRFVWhEEQ0US")
	equals(t, request.Header.Get("X-Api-Signature"), "ZWRjODBiMzAzYjU1ZTkyYzgxODE1YTA1MTdmNmYzY2M4OWEyZWNiNWQ2ZGM0MDk3ZjU5N2YyN2M3MWRhMWMwYg==")
	equals(t, request.Header.Get("X-Kd-Appdata"), "NjUwMGFhMTFiYjIyY2Ms5byg5LiJLDIwNTIsMA==")
	equals(t, request.Header.Get("X-Kd-Signature"), "NTA5NGQ3NWU1ZjA1YTQ2NDlhZDI2MDM1ZjdjOTY4MzI4MzMzOTYwODJjODE5OTdmODAwYmYwNTM1MzFkODg3Mg==")
	equals(t, a.loginSign("张三", now), "dfadc4a31aadaeb1f08c010624cda6dc5813010ccba6caca24d2de66e814f6a2")
}

func TestEachMemberHasOneLoginOfTheirOwn(t *testing.T) {
	for _, mode := range modes {
		s := newScene(t, mode)
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() { equals(t, s.by("张三").column("number", "customer_query", `{}`), "C01") })
			calls.Go(func() { equals(t, s.by("李四").column("number", "customer_query", `{}`), "C02") })
		}
		calls.Wait()
		equals(t, len(s.Received("Login"))+len(s.Received("Validate")), map[bool]int{false: 2}[mode == byHeaders])
	}
}

func TestAWrongPasswordFindsNoSessionAndSendsNoWrite(t *testing.T) {
	s := newScene(t, byPassword)
	s.do("customer_query", `{}`)
	s.as.Credential.Secret = "a-wrong-password"
	failure := s.fails("customer_save", `{"id": 101, "note": "x"}`)
	equals(t, failure.NotDone, true)
	equals(t, string(failure.Reply), `"用户名或密码错误"`)
	equals(t, len(s.Received("Save")), 0)
}

func TestALoginWithANoticeCountsOnlyIfItOpensASession(t *testing.T) {
	for reply, opens := range map[string]bool{`{"LoginResultType": -5, "KDSVCSessionId": "made-up-session"}`: true, `{"LoginResultType": -5}`: false} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if cookie, _ := r.Cookie(sessionCookie); cookie != nil && cookie.Value == "made-up-session" {
				_, _ = w.Write([]byte(`[]`))
			} else {
				_, _ = w.Write([]byte(reply))
			}
		}))
		t.Cleanup(server.Close)
		_, err := adaptertest.Open(t, Adapter{}, endpointOf(bySign, server.URL)).Test(t.Context(), memberNamed("张三"))
		equals(t, err == nil, opens)
	}
}

func TestAUserNameCannotBeEmptyOrChooseTheOrganisation(t *testing.T) {
	s := newScene(t, byHeaders)
	for _, name := range []string{" ", "张三,2052,200"} {
		equals(t, s.by(name).fails("customer_query", `{}`).NotDone, true)
	}
	equals(t, len(s.Received("")), 0)
}

func TestALostSessionRepeatsAReadOnceAndAWriteNever(t *testing.T) {
	for _, mode := range modes {
		s := newScene(t, mode)
		s.do("customer_query", `{}`)
		s.EndSessions()
		equals(t, s.column("number", "customer_query", `{}`), "C01 C02")
		s.Next = "response_error: 会话信息已丢失，请重新登录"
		equals(t, s.column("number", "customer_query", `{}`), "C01 C02")
		s.EndSessions()
		equals(t, s.fails("customer_save", `{"id": 101, "note": "x"}`).NotDone, true)
		equals(t, len(s.Received("Save")), 1)
	}
}

func TestAWriteAfterAPauseLogsInFirst(t *testing.T) {
	s := newScene(t, bySign)
	s.do("customer_query", `{}`)
	s.EndSessions()
	s.client.sessions.Values()[0].answered = time.Now().Add(-time.Minute)
	s.do("customer_save", `{"id": 101, "note": "x"}`)
	equals(t, len(s.Received("Save")), 1)
}

func TestARecordThatSpeaksOfALostSessionIsData(t *testing.T) {
	s := newScene(t, bySign)
	s.Forms["BD_CUSTOMER"][0]["FName"] = "会话信息已丢失"
	equals(t, s.column("name", "customer_query", `{"id": 101}`), "会话信息已丢失")
	equals(t, len(s.Received("Execute")), 1)
}

func TestHTTP2IsNotUsedThoughItIsOffered(t *testing.T) {
	server := httptest.NewUnstartedServer(kingdeetest.New())
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	endpoint := endpointOf(bySign, server.URL)
	endpoint.HTTP = adapter.NewHTTP(server.Client().Transport.(*http.Transport), server.URL, nil)
	_, err := adaptertest.Open(t, Adapter{}, endpoint).Test(t.Context(), memberNamed("张三"))
	equals(t, err, nil)
}

func TestSecretsThatAnErrorQuotesAreScrubbed(t *testing.T) {
	s := newScene(t, byHeaders)
	constant := signature(kingdeetest.AppSecret, kingdeetest.AppID+kingdeetest.AcctID+",经理,2052,0")
	s.Next = "response_error: " + kingdeetest.AppSecret + " " + constant
	equals(t, string(s.fails("customer_query", `{}`).Reply), `{"errors":["[credential] [credential]"]}`)
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	for setting, want := range map[string]string{"appId": "whole app id", "lcid": "must be a number"} {
		endpoint := endpointOf(byHeaders, "http://127.0.0.1/k3cloud")
		endpoint.Auth.Settings[setting] = "x_y"
		_, err := adapter.Open(Adapter{}, endpoint)
		equals(t, strings.Contains(cmp.Or(err, errors.New("none")).Error(), want), true)
	}
}

func TestSeesShowsWhetherAnAppLoginKeepsPermissions(t *testing.T) {
	s := newScene(t, byAppSecret)
	sees := func(name, form, number string) bool {
		shown, err := s.client.Sees(t.Context(), name, form, number)
		equals(t, err, nil)
		return shown
	}
	equals(t, sees("李四", "AR_receivable", "AR002"), true)
	equals(t, sees("张三", "AR_receivable", "AR002"), false)
	equals(t, sees("张三", "BD_Customer", "x' or '1'='1"), false)
	s.Next = string(exact.Encode([][]any{{kingdeetest.Refusal(forbidden, "没有权限")}}))
	equals(t, sees("李四", "AR_receivable", "AR002"), false)
	s.AppSkipsPermissions = true
	equals(t, sees("张三", "AR_receivable", "AR002"), true)
}
