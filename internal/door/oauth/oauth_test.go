package oauth_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/door/oauth"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/identity"
)

const (
	issuer   = "https://countersign.example/assistant"
	redirect = "http://127.0.0.1:7000/callback?app=1"
	verifier = "a-verifier-of-the-least-length-0123456789ab"
)

type scene struct {
	*gatetest.Fixture
	oauth.Server
	t       *testing.T
	mux     *http.ServeMux
	browser identity.Caller
	client  string
}

func newScene(t *testing.T) *scene {
	t.Parallel()
	f := gatetest.New(t)
	s := &scene{Fixture: f, Members: f.Members, Logger: f.Logger, Issuer: issuer, t: t, mux: http.NewServeMux(), browser: f.Member("owner", "1042")}
	s.Mount(s.mux, "/assistant")
	s.client = s.register("Desk\u202e agent\n", redirect)["client_id"].(string)
	return s
}

func (s *scene) send(method, path, mediaType, body string) (reply map[string]any) {
	request, response := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", mediaType)
	s.mux.ServeHTTP(response, request)
	if err := json.Unmarshal(response.Body.Bytes(), &reply); err != nil || (response.Code >= 400) != (reply["error"] != nil) {
		s.t.Fatalf("%s gave %d %s", path, response.Code, response.Body)
	}
	return reply
}

func (s *scene) register(name string, redirects ...string) map[string]any {
	return s.send("POST", "/oauth/register", "application/json", string(exact.Encode(map[string]any{"client_name": name, "redirect_uris": redirects})))
}

func (s *scene) post(path string, form, changes url.Values) map[string]any {
	maps.Copy(form, changes)
	return s.send("POST", path, "application/x-www-form-urlencoded", form.Encode())
}

func (s *scene) ask(changes url.Values) (*oauth.Request, error) {
	digest := sha256.Sum256([]byte(verifier))
	query := url.Values{"response_type": {"code"}, "client_id": {s.client}, "redirect_uri": {redirect}, "state": {"a&b"}, "resource": {issuer + "/mcp"},
		"code_challenge": {base64.RawURLEncoding.EncodeToString(digest[:])}, "code_challenge_method": {"S256"}}
	maps.Copy(query, changes)
	return s.Read(query.Encode())
}

func (s *scene) code(changes url.Values) string {
	request, err := s.ask(changes)
	if err != nil {
		s.t.Fatal(err)
	}
	address, err := s.Allow(s.t.Context(), s.browser, request, false, 24*time.Hour)
	back, _ := url.Parse(address)
	if query := back.Query(); err != nil || query.Get("state") != "a&b" || query.Get("iss") != issuer || query.Get("app") != "1" || request.Client != "Desk agent" {
		s.t.Fatalf("got %v, %s for %q", err, address, request.Client)
	}
	return back.Query().Get("code")
}

func (s *scene) trade(code string, changes url.Values) map[string]any {
	return s.post("/oauth/token", url.Values{"grant_type": {"authorization_code"}, "client_id": {s.client}, "code": {code},
		"code_verifier": {verifier}, "redirect_uri": {redirect}, "resource": {issuer + "/mcp"}}, changes)
}

func (s *scene) refresh(tokens map[string]any) map[string]any {
	return s.post("/oauth/token", url.Values{"grant_type": {"refresh_token"}, "client_id": {s.client}, "refresh_token": {tokens["refresh_token"].(string)}}, nil)
}

func (s *scene) opens(door string, tokens map[string]any) bool {
	_, err := s.Fixture.Members.Authenticate(s.t.Context(), door, tokens["access_token"].(string), identity.Assistant)
	return err == nil
}

func (s *scene) want(got, want any) {
	s.t.Helper()
	if got != want {
		s.t.Fatalf("got %v, want %v", got, want)
	}
}

// age moves a column's times into the past, and starts afresh so that nothing is remembered.
func (s *scene) age(table, column string, by time.Duration) {
	s.Configure(func(tx *audit.Tx) error {
		_, err := tx.Exec(s.t.Context(), `UPDATE `+table+` SET `+column+` = `+column+` - $1 WHERE `+column+` <> 0`, by.Milliseconds())
		return err
	})
	s.Restart()
	s.Members, s.mux = s.Fixture.Members, http.NewServeMux()
	s.Mount(s.mux, "/assistant")
}

func TestMetadataIsFoundBelowABasePath(t *testing.T) {
	s := newScene(t)
	s.want(s.send("GET", "/.well-known/oauth-protected-resource/assistant/mcp", "", "")["resource"], issuer+"/mcp")
	s.want(s.send("GET", "/.well-known/oauth-authorization-server/assistant", "", "")["token_endpoint"], issuer+"/oauth/token")
}

// A strict client takes only metadata whose resource is the very address that it called (RFC 9728, 3.3).
func TestAChallengeLeadsToTheAddressThatWasCalled(t *testing.T) {
	s := newScene(t)
	for address, token := range map[string]string{issuer + "/mcp": "", issuer + "/mcp?agent=%E9%94%80%E5%94%AE": "Bearer cst_expired"} {
		request := httptest.NewRequest(http.MethodPost, address, nil)
		request.Header.Set("Authorization", token)
		challenges, err := oauthex.ParseWWWAuthenticate([]string{oauth.Challenge(issuer, request)})
		s.want(err, nil)
		told := challenges[0].Params
		s.want(s.send("GET", strings.TrimPrefix(told["resource_metadata"], issuer), "", "")["resource"], address)
		s.want([2]any{told["scope"], told["error"] == "invalid_token"}, [2]any{"read propose", token != ""})
		asked := url.Values{"resource": {address}}
		s.want(s.opens("mcp", s.trade(s.code(asked), asked)), true)
	}
}

func TestAClientMayNameItselfInTheHeader(t *testing.T) {
	s := newScene(t)
	form := url.Values{"grant_type": {"authorization_code"}, "code": {s.code(nil)}, "code_verifier": {verifier}}
	request, response := httptest.NewRequest(http.MethodPost, "/oauth/token", strings.NewReader(form.Encode())), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.SetBasicAuth(s.client, "")
	s.mux.ServeHTTP(response, request)
	s.want(response.Code, http.StatusOK)
}

func TestTheMemberIsShownWhereTheCodeGoes(t *testing.T) {
	s := newScene(t)
	for address, shown := range map[string]string{"https://app.example/cb": "app.example", redirect: "127.0.0.1:7000",
		"x-browser-https://far.example/cb": "x-browser-https://far.example/cb", "com.example.app:/cb": "com.example.app:/cb"} {
		request, err := s.ask(url.Values{"client_id": {s.register("x", address)["client_id"].(string)}, "redirect_uri": {address}})
		s.want(err, nil)
		s.want(request.Host, shown)
	}
}

func TestAGrantWorksAtTheMCPDoorOnlyAndIsStoredAsHashes(t *testing.T) {
	s := newScene(t)
	code := s.code(nil)
	tokens := s.trade(code, nil)
	s.want([3]any{s.opens("mcp", tokens), s.opens("api", tokens), tokens["scope"]}, [3]any{true, false, "read propose"})
	for _, secret := range []any{code, tokens["access_token"], tokens["refresh_token"]} {
		s.want(strings.Contains(s.Stored("passes", "vouchers", "audit_entries"), secret.(string)), false)
	}
	listed, _ := s.Fixture.Members.Tokens(t.Context(), s.browser.Member.ID)
	s.want(len(listed) == 1 && listed[0].OAuth && !listed[0].UsedAt.IsZero() && time.Until(listed[0].ExpiresAt.Time) > 23*time.Hour, true)
	s.want(s.trade(s.code(url.Values{"scope": {"read"}}), nil)["scope"], "read")
}

func TestACodeIsBoundToItsRequestAndWorksOnce(t *testing.T) {
	s := newScene(t)
	code := s.code(nil)
	for _, c := range []struct{ name, value, want string }{
		{"code_verifier", strings.ToUpper(verifier), "invalid_grant"},
		{"code_verifier", "", "invalid_request"},
		{"client_id", s.register("other", redirect)["client_id"].(string), "invalid_grant"},
		{"client_id", "made-up", "invalid_client"},
		{"redirect_uri", "http://127.0.0.1:7001/callback?app=1", "invalid_grant"},
		{"resource", "https://other.example/mcp", "invalid_target"},
		{"grant_type", "client_credentials", "unsupported_grant_type"},
	} {
		s.want(s.trade(code, url.Values{c.name: {c.value}})["error"], c.want)
	}
	s.want(s.refresh(map[string]any{"refresh_token": code})["error"], "invalid_grant")
	tokens := s.trade(code, nil)
	s.want(s.trade(code, nil)["error"], "invalid_grant")
	s.want(s.opens("mcp", tokens), false)

	code = s.code(nil)
	s.age("passes", "expires_at", 6*time.Minute)
	s.want(s.trade(code, nil)["error"], "invalid_grant")
}

func TestRefreshTokensRotateAndAStolenOneEndsTheGrant(t *testing.T) {
	s := newScene(t)
	first := s.trade(s.code(nil), nil)
	s.age("passes", "renew_at", time.Hour)
	s.want(s.opens("mcp", first), false)
	second := s.refresh(first)
	s.want(s.refresh(first)["refresh_token"], second["refresh_token"]) // a retry
	s.want(s.opens("mcp", second), true)

	s.age("vouchers", "spent_at", time.Minute)
	s.want(s.refresh(first)["error"], "invalid_grant")
	s.want([2]any{s.opens("mcp", second), s.refresh(second)["error"]}, [2]any{false, "invalid_grant"})
}

func TestAGrantEnds(t *testing.T) {
	for name, end := range map[string]func(*scene, map[string]any){
		"by its client": func(s *scene, tokens map[string]any) {
			s.post("/oauth/revoke", url.Values{"token": {tokens["refresh_token"].(string)}}, nil)
		},
		"by its client, an hour on": func(s *scene, tokens map[string]any) {
			s.age("passes", "renew_at", time.Hour)
			for range 2 {
				s.want(s.post("/oauth/revoke", url.Values{"token": {tokens["access_token"].(string)}}, nil)["error"], nil)
			}
		},
		"by its member": func(s *scene, _ map[string]any) {
			listed, _ := s.Fixture.Members.Tokens(s.t.Context(), s.browser.Member.ID)
			s.want(s.Fixture.Members.Revoke(s.t.Context(), s.browser, listed[0].ID), nil)
		},
		"by a reset": func(s *scene, _ map[string]any) {
			s.Configure(func(tx *audit.Tx) error {
				return s.Fixture.Members.ResetPassword(s.t.Context(), tx, s.browser.Member.ID, "")
			})
		},
		"by age": func(s *scene, _ map[string]any) { s.age("passes", "expires_at", 25*time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			tokens := s.trade(s.code(nil), nil)
			s.want(s.opens("mcp", tokens), true)
			end(s, tokens)
			s.want([2]any{s.opens("mcp", tokens), s.refresh(tokens)["error"]}, [2]any{false, "invalid_grant"})
		})
	}
}

func TestOnlySafeAddressesAreRegisteredAndAnswered(t *testing.T) {
	s := newScene(t)
	for _, address := range []string{"javascript:alert(1)", "JavaScript:x", "data:text/html,x", "http://app.example/cb", "http://localhost.app.example/",
		"https://app.example/#x", "https://app.example@other.example/", `https://app.example\@other.example/`, "/callback", "https:///cb",
		"a-browser:https://far.example/cb", "https://\u0430pp.example/cb", "https://%D0%B0pp.example/cb", "app://a/\u202eb"} {
		s.want(s.register("x", address)["error"], "invalid_redirect_uri")
	}
	s.want(s.register("x", "cursor://app/callback", "https://app.example/cb", "http://[::1]/cb", "http://localhost:1/cb")["error"], nil)
	for _, changes := range []url.Values{
		{"redirect_uri": {"http://127.0.0.1:7000/other"}}, {"redirect_uri": {"http://127.0.0.2:7000/callback?app=1"}},
		{"redirect_uri": {redirect, redirect}}, {"code_challenge_method": {"plain"}}, {"code_challenge": {""}},
		{"response_type": {"token"}}, {"resource": {issuer + "/api/v1"}}, {"client_id": {s.client + "A"}},
	} {
		if _, err := s.ask(changes); err == nil {
			t.Errorf("%v is accepted", changes)
		}
	}
	request, err := s.ask(url.Values{"redirect_uri": {"http://127.0.0.1:50123/callback?app=1"}})
	s.want(err, nil)
	s.want(strings.Contains(s.Deny(request), "50123/callback?app=1&error=access_denied"), true)
	token, _ := s.Token(s.browser, identity.Assistant)
	_, err = s.Allow(t.Context(), token, request, false, time.Hour)
	s.want(errors.Is(err, identity.ErrBrowserOnly), true)
}
