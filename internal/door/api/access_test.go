package api

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/identity"
)

// TestEveryRouteRefusesWhoItIsNotFor goes through the API's description, so that a new route cannot be missed.
func TestEveryRouteRefusesWhoItIsNotFor(t *testing.T) {
	t.Parallel()
	f := gatetest.New(t)
	server := New(Config{Log: f.Log, Members: f.Members, Catalog: f.Catalog, Gate: f.Gate, Logger: f.Logger, PublicURL: &url.URL{}})
	browser := func(caller identity.Caller) string {
		session, _ := f.Members.StartSession(t.Context(), door, caller.Member)
		return sessionCookie + "=" + session.Secret
	}
	administrator := f.Member("admin", "", "admin")
	_, assistantToken := f.Token(administrator, identity.Assistant)
	_, adminToken := f.Token(administrator, identity.Admin)
	adminCookie := browser(administrator)
	callers := []struct {
		name, cookie, token string
		status              int
		refusedBy           []access
	}{
		{"nobody", "", "", 401, []access{gated, member, inPerson, admin, adminInPerson, auditor}},
		{"a token as a cookie", sessionCookie + "=" + assistantToken, "", 401, []access{gated, member, inPerson, admin, adminInPerson, auditor}},
		{"a member", browser(f.Member("member", "")), "", 403, []access{admin, adminInPerson, auditor}},
		{"an auditor", browser(f.Member("auditor", "", "auditor")), "", 403, []access{admin, adminInPerson}},
		{"an assistant token beside a cookie", adminCookie, assistantToken, 403, []access{inPerson, admin, adminInPerson, auditor}},
		{"an admin token beside a cookie", adminCookie, adminToken, 403, []access{member, inPerson, adminInPerson}},
	}

	var description struct {
		Paths map[string]map[string]struct {
			OperationID string
			Access      access `json:"x-access"`
		}
	}
	text, _ := Description()
	if err := json.Unmarshal(text, &description); err != nil {
		t.Fatal(err)
	}
	open := map[access][]string{}
	for path, methods := range description.Paths {
		for method, op := range methods {
			open[op.Access] = append(open[op.Access], op.OperationID)
			checkRuleFitsPath(t, method, path, op.Access)
			for _, caller := range callers {
				if !slices.Contains(caller.refusedBy, op.Access) {
					continue
				}
				request := httptest.NewRequestWithContext(t.Context(), strings.ToUpper(method), regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "x"), nil)
				if request.Header.Set("Cookie", caller.cookie); caller.token != "" {
					request.Header.Set("Authorization", "Bearer "+caller.token)
				}
				answer := httptest.NewRecorder()
				if server.ServeHTTP(answer, request); answer.Code != caller.status || answer.Header().Get("Content-Type") != problemType {
					t.Errorf("%s %s answers %s with %d %s", method, path, caller.name, answer.Code, answer.Body)
				}
			}
		}
	}
	for access, want := range map[access][]string{
		public: {"finishSetup", "getServer", "leaveForProvider", "redeemPasswordLink", "returnFromProvider", "signIn", "signInToDemo"},
		gated:  {"apply", "call", "editItem", "reveal", "settle", "signRule"},
	} {
		if slices.Sort(open[access]); !slices.Equal(open[access], want) {
			t.Errorf("the %s routes are %v, want %v", access, open[access], want)
		}
	}
}

func TestOneClickSignInExistsOnlyInTheDemoAndAtLoopback(t *testing.T) {
	t.Parallel()
	f := gatetest.New(t)
	f.Member("sample", "")
	f.Member("real", "")
	demo := &Demo{Members: []DemoMember{{Login: "sample"}}}
	for _, c := range []struct {
		demo        *Demo
		host, login string
		want        int
	}{
		{demo, "127.0.0.1:8080", "sample", http.StatusOK},
		{demo, "[::1]:8080", "sample", http.StatusOK},
		{demo, "127.0.0.1:8080", "real", http.StatusNotFound},
		{demo, "rebound.example:8080", "sample", http.StatusNotFound},
		{nil, "127.0.0.1:8080", "sample", http.StatusNotFound},
	} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+c.host+Prefix+"/demo/sessions", strings.NewReader(`{"login":"`+c.login+`"}`))
		answer := httptest.NewRecorder()
		New(Config{Members: f.Members, Logger: f.Logger, PublicURL: &url.URL{}, Demo: c.demo}).ServeHTTP(answer, request)
		if answer.Code != c.want || (answer.Header().Get("Set-Cookie") != "") != (c.want == http.StatusOK) {
			t.Errorf("%+v gives %d %s", c, answer.Code, answer.Body)
		}
	}
}

func checkRuleFitsPath(t *testing.T, method, path string, rule access) {
	t.Helper()
	if (strings.HasPrefix(path, Prefix+"/admin/") || path == MainlineImport) != slices.Contains([]access{admin, adminInPerson, auditor}, rule) ||
		rule == auditor && method != "get" && !strings.HasPrefix(path, Prefix+"/admin/audit/") {
		t.Errorf("%s %s admits %q", method, path, rule)
	}
	if !slices.Contains([]access{public, gated, member, inPerson, admin, adminInPerson, auditor}, rule) {
		t.Errorf("%s %s declares no rule", method, path)
	}
}
