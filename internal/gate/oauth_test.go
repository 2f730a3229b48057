package gate_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/policy"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/identity"
)

// oauthScene has an authorisation server whose codes and refresh tokens work once,
// and a CRM that takes only its latest access token.
type oauthScene struct {
	*scene
	spec catalog.ConnectionSpec

	mu                         sync.Mutex
	challenge, access, refresh string
	issued, lifetime           int
	// refusal is the error code that the token endpoint gives, if any.
	refusal string
	// onToken runs while a token is being issued.
	onToken func()
}

func newOAuthScene(t *testing.T, authType string) *oauthScene {
	s := &oauthScene{scene: newScene(t), lifetime: 3600}
	server := httptest.NewServer(http.HandlerFunc(s.issue))
	t.Cleanup(server.Close)
	s.spec = catalog.ConnectionSpec{Secrets: map[string]string{"clientSecret": "client-secret"},
		Auth: adapter.Auth{Type: authType, Settings: map[string]string{"tokenUrl": server.URL + "/token", "clientId": "cs", "scopes": "read，write"}}}
	if authType == "oauth2" {
		s.spec.Auth.Settings["authorizationUrl"] = server.URL + "/authorize?tenant=1"
	}
	s.Connect(s.spec, nil)
	for _, pattern := range []string{"GET /customers", "POST /notes"} {
		s.CRM.Handle(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if w.Header().Set("Content-Type", "application/json"); r.Header.Get("Authorization") != "Bearer "+s.access {
				w.WriteHeader(http.StatusUnauthorized)
			}
			fmt.Fprint(w, `{"list":[]}`)
		})
	}
	return s
}

func (s *oauthScene) issue(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	refusal := s.refusal
	valid := map[string]bool{"client_credentials": r.FormValue("scope") == "read write", "refresh_token": r.FormValue("refresh_token") == s.refresh,
		"authorization_code": r.FormValue("code") == "code" && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == s.challenge}
	if id, secret, _ := r.BasicAuth(); id != "cs" || secret != "client-secret" {
		refusal = "invalid_client"
	} else if !valid[r.FormValue("grant_type")] {
		refusal = "invalid_grant"
	}
	if refusal != "" {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":%q}`, refusal)
		return
	}
	if s.onToken != nil {
		s.onToken()
	}
	s.challenge, s.access, s.refresh, s.issued = "", "access-"+rand.Text(), "refresh-"+rand.Text(), s.issued+1
	_ = json.NewEncoder(w).Encode(map[string]any{"access_token": s.access, "refresh_token": s.refresh, "token_type": "Bearer", "expires_in": s.lifetime})
}

// with changes or reads the server's state.
func (s *oauthScene) with(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn()
}

func (s *oauthScene) revoke() { s.with(func() { s.access = "revoked" }) }

func (s *oauthScene) wantIssued(count int) {
	s.t.Helper()
	s.with(func() { same(s.t, s.issued, count) })
}

// consent returns the query that the owner comes back with.
func (s *oauthScene) consent() url.Values {
	s.t.Helper()
	address, err := s.Gate.Authorise(s.t.Context(), s.browser, "crm")
	if err != nil {
		s.t.Fatal(err)
	}
	page, _ := url.Parse(address)
	asked := page.Query()
	same(s.t, []string{asked.Get("tenant"), asked.Get("scope"), asked.Get("redirect_uri")}, []string{"1", "read write", "http://countersign.test/account/authorised"})
	s.with(func() { s.challenge = asked.Get("code_challenge") })
	return url.Values{"code": {"code"}, "state": {asked.Get("state")}}
}

func (s *oauthScene) authorise() {
	s.t.Helper()
	if _, err := s.Gate.Authorised(s.t.Context(), s.browser, s.consent()); err != nil {
		s.t.Fatal(err)
	}
}

func TestNeverTwiceAWriteIsNotSentAgainAfterA401(t *testing.T) {
	for _, authType := range []string{"oauth2", "oauth2_client"} {
		t.Run(authType, func(t *testing.T) {
			s := newOAuthScene(t, authType)
			if authType == "oauth2" {
				s.authorise()
			}
			s.read("crm_list_customers", `{}`)
			s.revoke()
			s.apply(s.propose("crm_add_note", `{"text":"x"}`), proposal.Failed)
			s.wantWrites(1)
			s.apply(s.propose("crm_add_note", `{"text":"x"}`), proposal.Applied)
			s.wantIssued(2)
		})
	}
}

func TestARotatingTokenIsRenewedOnceAndStored(t *testing.T) {
	s := newOAuthScene(t, "oauth2")
	s.refused(s.token, "crm_list_customers", `{}`, policy.ErrCredentialMissing)
	s.with(func() { s.lifetime = 5 })
	s.authorise()
	s.with(func() { s.lifetime = 3600 })
	s.apply(s.propose("crm_add_note", `{"text":"before the token runs out"}`), proposal.Applied)
	s.wantIssued(2)

	s.Restart()
	s.revoke()
	var reads sync.WaitGroup
	for range 8 {
		reads.Go(func() {
			if _, err := s.call(s.token, "crm_list_customers", `{}`); err != nil {
				t.Error(err)
			}
		})
	}
	reads.Wait()
	s.wantIssued(3)
	same(t, len(s.Entries(audit.Filter{Action: "credential.renew"})), 2)
	stored := s.Stored("members", "connections") + text(s.Entries(audit.Filter{}))
	for _, secret := range []string{"access-", "refresh-", "client-secret"} {
		same(t, strings.Contains(stored, secret), false)
	}
}

func TestOnlyADeadGrantEndsAMembersCredential(t *testing.T) {
	s := newOAuthScene(t, "oauth2")
	s.authorise()
	s.revoke()
	for _, step := range []struct {
		refusal string
		want    *fault.Code
	}{{"invalid_client", gate.ErrSystemFailed}, {"temporarily_unavailable", gate.ErrSystemFailed}, {"invalid_grant", policy.ErrCredentialMissing}} {
		s.with(func() { s.refusal = step.refusal })
		_, err := s.call(s.token, "crm_list_customers", `{}`)
		s.wantError(err, step.want)
	}
	s.refused(s.token, "crm_list_customers", `{}`, policy.ErrCredentialMissing)
	same(t, len(s.Entries(audit.Filter{Action: "credential.expire"})), 1)
}

func TestARenewalDoesNotBringBackARemovedCredential(t *testing.T) {
	s := newOAuthScene(t, "oauth2")
	s.authorise()
	s.revoke()
	s.with(func() {
		s.onToken = func() {
			s.Configure(func(tx *audit.Tx) error {
				return s.Members.SetCredential(t.Context(), tx, s.browser.Member.ID, "crm", "", adapter.Credential{})
			})
		}
	})
	if _, err := s.call(s.token, "crm_list_customers", `{}`); err == nil {
		t.Error("the read went through")
	}
	s.refused(s.token, "crm_list_customers", `{}`, policy.ErrCredentialMissing)
}

func TestAsTheMemberAnAuthorisationBelongsToOneSignIn(t *testing.T) {
	s := newOAuthScene(t, "oauth2")
	other, answer := s.Member("other", "7"), s.consent()
	finish := func(caller identity.Caller, answer url.Values) error {
		_, err := s.Gate.Authorised(t.Context(), caller, answer)
		return err
	}
	s.wantError(finish(other, answer), gate.ErrAuthorisation)
	s.wantError(finish(s.token, answer), gate.ErrAuthorisation)
	s.wantError(finish(s.browser, url.Values{"code": {"code"}, "state": {"guessed"}}), gate.ErrAuthorisation)
	s.wantIssued(0)
	same(t, finish(s.browser, answer), nil)
	s.wantError(finish(s.browser, answer), gate.ErrAuthorisation)
	s.wantError(finish(s.browser, url.Values{"error": {"access_denied"}, "state": s.consent()["state"]}), gate.ErrSystemRefused)
	s.wantError(s.Gate.SetCredential(t.Context(), s.browser, "crm", adapter.Credential{Secret: "typed"}), fault.Invalid)
	if _, err := s.Gate.Authorise(t.Context(), s.token, "crm"); err == nil {
		t.Error("a token began an authorisation")
	}
	s.wantIssued(1)
}

func TestSecretsDoNotFollowANewTokenAddressOrProxy(t *testing.T) {
	s := newOAuthScene(t, "oauth2")
	s.authorise()
	s.spec.Secrets = nil
	s.Connect(s.spec, nil)
	s.revoke()
	s.read("crm_list_customers", `{}`)

	proxied, moved := s.spec, s.spec
	proxied.Proxy = s.CRM.URL
	moved.Auth.Settings = map[string]string{"authorizationUrl": s.spec.Auth.Settings["authorizationUrl"], "tokenUrl": s.CRM.URL, "clientId": "cs"}
	for _, spec := range []catalog.ConnectionSpec{proxied, moved} {
		spec.Adapter, spec.BaseURL = "http", s.CRM.URL
		s.wantError(s.TryEdit(func(e *catalog.Editor) error {
			_, err := e.PutConnection("crm", spec, nil)
			return err
		}), fault.Invalid)
		spec.Secrets = map[string]string{"clientSecret": "another"}
		s.Connect(spec, nil)
		s.refused(s.token, "crm_list_customers", `{}`, policy.ErrCredentialMissing)
	}
}
