package ruoyi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/adapter/adaptertest"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/openapi"
	"github.com/countersign/countersign/internal/system/ruoyi/ruoyitest"
)

func endpointOf(address string) adapter.Endpoint {
	return adapter.Endpoint{BaseURL: address, Options: json.RawMessage(`{"roles": {"common": ["sales"], "retired": ["auditor"]}}`),
		Auth:    adapter.Auth{Type: "sso", Settings: map[string]string{"clientId": ruoyitest.ClientID, "syncUsername": "admin", "frontEnd": "https://oa.example/"}},
		Secrets: map[string]string{"clientSecret": ruoyitest.ClientSecret, "syncPassword": ruoyitest.Password}}
}

// scene is a client in front of the stand-in, with zhangwei signed in.
type scene struct {
	*ruoyitest.Server
	t        *testing.T
	client   *client
	as       adapter.Member
	document *openapi.Document
}

func newScene(t *testing.T, changes ...func(*adapter.Endpoint)) *scene {
	s := &scene{Server: ruoyitest.New(), t: t}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	endpoint := endpointOf(server.URL + "/admin-api/")
	for _, change := range changes {
		change(&endpoint)
	}
	s.client = adaptertest.Open(t, Adapter{}, endpoint).(*client)
	s.document = s.client.Read("document", ruoyitest.Document, openapi.Filter{})
	s.as.Credential, _ = s.signIn("zhangwei", ruoyitest.Password)
	return s
}

func (s *scene) signIn(login, password string) (adapter.Credential, error) {
	return s.client.Renew(s.t.Context(), adapter.Member{Credential: adapter.Credential{Username: login, Secret: password}})
}

func (s *scene) operation(code string) adapter.Operation {
	s.t.Helper()
	for _, operation := range s.document.Operations {
		if operation.Name == code {
			return operation.Operation
		}
	}
	s.t.Fatalf("there is no %s: %v", code, s.document.Problems)
	return adapter.Operation{}
}

func (s *scene) call(code, arguments string) (string, adapter.Error) {
	s.t.Helper()
	operation := s.operation(code)
	prepared, err := s.client.Prepare(operation.Template)
	if err != nil {
		s.t.Fatal(err)
	}
	decoded, _ := exact.Decode([]byte(arguments))
	result, err := prepared.Do(s.t.Context(), adapter.Request{Member: s.as, Arguments: decoded.(values), Write: operation.Risk != adapter.Read})
	return string(result), failureOf(err)
}

func failureOf(err error) adapter.Error {
	if failure, ok := errors.AsType[*adapter.Error](err); ok {
		return *failure
	} else if err != nil {
		return adapter.Error{Message: err.Error()}
	}
	return adapter.Error{}
}

func equals[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func holds(t *testing.T, text any, part string) {
	t.Helper()
	if got := fmt.Sprintf("%s", text); !strings.Contains(got, part) {
		t.Errorf("%s lacks %s", got, part)
	}
}

func TestContract(t *testing.T) {
	s := newScene(t)
	adaptertest.Run(t, adaptertest.Subject{Adapter: Adapter{}, Endpoint: endpointOf(""), Member: s.as,
		System:  func(*testing.T) http.Handler { return s },
		Read:    adaptertest.Call{Template: string(s.operation("system_notice_get").Template), Arguments: `{"id": 7}`},
		Write:   adaptertest.Call{Template: string(s.operation("put_system_notice_update").Template), Arguments: `{"id": 7, "title": "x"}`},
		IsWrite: func(r *http.Request, _ []byte) bool { return r.Method == http.MethodPut }})
}

func TestFailuresArriveWithTheStatus200(t *testing.T) {
	s := newScene(t)
	for code, notDone := range map[int]bool{400: true, 401: true, 403: true, 404: true, 429: true, 900: true, 901: true, 1002008001: true, 500: false, 501: false, 999: false} {
		s.Codes["/system/notice/update"] = code
		_, failure := s.call("put_system_notice_update", `{"id": 7}`)
		if failure.Message == "" || failure.NotDone != notDone || failure.Unauthorised != (code == 401) || failure.Missing {
			t.Errorf("the code %d gives %#v", code, failure)
		}
	}
}

func TestNullDataIsAMissingRecord(t *testing.T) {
	_, failure := newScene(t).call("system_notice_get", `{"id": 8}`)
	equals(t, failure.Missing, true)
}

func TestNoTemplateChoosesTheTenant(t *testing.T) {
	s := newScene(t)
	for _, header := range []string{"visit-tenant-id", "Tenant-ID"} {
		_, err := s.client.Prepare(json.RawMessage(`{"method": "GET", "path": "/a", "parameters": [{"in": "header", "value": "2", "name": "` + header + `"}]}`))
		holds(t, cmp.Or(err, errors.New("none")), "cannot choose the tenant")
		prepared, _ := s.client.Prepare(s.operation("put_system_notice_update").Template)
		equals(t, prepared.(adapter.HeaderCarrier).CarriesHeader(header), false)
	}
}

func TestSigningInUsesOAuth2AndMapsRoles(t *testing.T) {
	s := newScene(t)
	account, err := s.client.Verify(t.Context(), identity.Proof{Login: " LiNa ", Password: ruoyitest.Password})
	equals(t, err, nil)
	equals(t, fmt.Sprint(account.Subject, " ", account.Name, account.Roles), "9007199254740993 李娜[sales]")
	equals(t, len(s.Received("/auth/login")), 0)

	s.Users[1].Disabled = true
	for _, proof := range []identity.Proof{{Login: "zhangwei", Password: "wrong"}, {Login: "lina", Password: ruoyitest.Password}, {Login: "ádmin", Password: ruoyitest.Password}} {
		_, err := s.client.Verify(t.Context(), proof)
		equals(t, errors.Is(err, identity.ErrWrongPassword), true)
	}
}

func TestAWrongClientSecretIsNoWrongPassword(t *testing.T) {
	s := newScene(t, func(e *adapter.Endpoint) { e.Secrets["clientSecret"] = "another-secret" })
	_, err := s.client.Verify(t.Context(), identity.Proof{Login: "lina", Password: ruoyitest.Password})
	holds(t, err, "refuses this connection's clientSecret")
	_, err = s.client.Test(t.Context(), adapter.Member{})
	holds(t, err, "clientSecret")
	_, err = s.client.Renew(t.Context(), adapter.Member{Credential: adapter.Credential{Secret: "a", Refresh: "b"}})
	equals(t, failureOf(err).Unauthorised, false) // or every member would lose their tokens
}

func TestTheCodeExchangeRepeatsTheState(t *testing.T) {
	s := newScene(t)
	address, memo, _ := s.client.Authorise(t.Context(), "https://countersign.example/back", "S")
	equals(t, address, "https://oa.example/sso?client_id=countersign&redirect_uri=https%3A%2F%2Fcountersign.example%2Fback&response_type=code&state=S")
	token, err := s.client.Exchange(t.Context(), memo, url.Values{"code": {"zhangwei:S"}, "state": {"S"}})
	equals(t, err, nil)
	equals(t, token.Data, "104")
}

func TestARefreshEndsEarlierTokensAndADeadOneIsReported(t *testing.T) {
	s := newScene(t)
	renewed, err := s.client.Renew(t.Context(), s.as)
	equals(t, err, nil)
	_, failure := s.call("system_notice_get", `{"id": 7}`)
	equals(t, failure.Unauthorised, true)
	s.as.Credential, s.as.Identity = renewed, "104"
	_, failure = s.call("system_notice_get", `{"id": 7}`)
	equals(t, failure.Message, "")

	s.Codes["/system/oauth2/token"] = 500
	_, err = s.client.Renew(t.Context(), s.as)
	equals(t, failureOf(err).Unauthorised, false)
	clear(s.Codes)
	s.Expire(true)
	_, err = s.client.Renew(t.Context(), s.as)
	equals(t, failureOf(err).Unauthorised, true)
}

// check-token would vouch for any client's token, so none is taken that this client was not granted.
func TestAsTheMemberOnlyWithATokenGrantedForThem(t *testing.T) {
	s := newScene(t)
	own := s.as.Credential
	for _, s.as = range []adapter.Member{{Credential: adapter.Credential{Secret: own.Secret}}, {Identity: "1", Credential: own}} {
		for _, code := range []string{"system_notice_get", todoDetailCode} {
			_, failure := s.call(code, `{"id": 7, "taskId": "task-1"}`)
			equals(t, failure.NotDone, true)
		}
	}
	equals(t, len(s.Received("/notice/"))+len(s.Received("/bpm/")), 0)
	s.Users[0].ID = 0 // as for client_credentials
	_, err := s.signIn("admin", ruoyitest.Password)
	holds(t, err, "no person's")
}

func TestTheTodoDetailIsOfOwnTasksAndHidesWhatTheStepDoes(t *testing.T) {
	s := newScene(t)
	detail, _ := s.call(todoDetailCode, `{"taskId": "task-1"}`)
	equals(t, detail, `{"taskId":"task-1","processInstanceId":"instance-1","name":"用章申请","startedBy":"李娜","startedAt":"2027-01-01 09:00:00","task":"主管审批",`+
		`"summary":{"事由":"投标"},"form":{"事由":"投标"},"currentSteps":["主管审批"],"steps":[{"name":"主管审批","who":"张伟","status":"审批中"},{"name":"结束","status":"未开始"}]}`)
	s.as.Credential, _ = s.signIn("lina", ruoyitest.Password)
	_, failure := s.call(todoDetailCode, `{"taskId": "task-1"}`)
	equals(t, failure.Missing, true)
	equals(t, len(s.Received("get-approval-detail")), 1)
}

func (s *scene) roster() string {
	s.t.Helper()
	roster, err := s.client.Roster(s.t.Context(), true)
	equals(s.t, err, nil)
	parts := []string{fmt.Sprint(roster.Complete, len(roster.Accounts))}
	for _, a := range roster.Accounts {
		if !strings.HasPrefix(a.Login, "temp") {
			parts = append(parts, fmt.Sprintf("%s under %s %s", a.Login, a.Manager, exact.Encode(a.Roles)))
		}
	}
	return strings.Join(parts, "; ")
}

func TestTheRosterHasEveryPageWithManagersAndRoles(t *testing.T) {
	s := newScene(t)
	for i := range int64(450) {
		s.Users = append(s.Users, &ruoyitest.User{ID: 2000 + i, Login: fmt.Sprint("temp", i), Disabled: true})
	}
	equals(t, s.roster(), `true 453; admin under  []; zhangwei under 9007199254740993 ["sales"]; lina under 1 ["sales"]`)
	equals(t, len(s.Received("DELETE /system/oauth2/token")), 1)
	s.Users[1].Disabled, s.Codes["/system/permission/list-user-roles"] = true, 403
	equals(t, s.roster(), `true 453; admin under  null; zhangwei under 1 null; lina under 1 null`)
}

func TestARosterWithinADataScopeIsNotComplete(t *testing.T) {
	s := newScene(t, func(e *adapter.Endpoint) { e.Auth.Settings["syncUsername"] = "lina" })
	equals(t, s.roster(), `false 1; lina under  ["sales"]`)
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	for options, want := range map[string]string{`{"signIn": "yes"}`: "signIn", `{"timeZone": "Peking"}`: "timeZone", `{"roles": {"a": "b"}}`: "such as", `{"roles": {"a": ["b c"]}}`: "role"} {
		endpoint := endpointOf("http://127.0.0.1")
		endpoint.Options = json.RawMessage(options)
		_, err := adapter.Open(Adapter{}, endpoint)
		holds(t, cmp.Or(err, errors.New("none")), want)
	}
}
