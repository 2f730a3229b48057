package tests

import (
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/exact"
)

func put(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// travel follows a trip to the provider, signs in there as someone if it asks, and returns where the browser lands.
// meddle may change each address on the way, as its user could.
func travel(t *testing.T, browser *client, query, as string, meddle ...func(*url.URL)) string {
	t.Helper()
	browser.HTTP.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		for _, change := range meddle {
			change(next.URL)
		}
		return nil
	}
	response, err := browser.Open(http.MethodGet, "/sessions/providers/corp"+query, nil)
	for tries := 0; err == nil && tries < 2; tries++ {
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
		page := response.Request.URL
		if !strings.HasPrefix(page.Path, "/interaction/") {
			return page.RequestURI()
		}
		response, err = browser.HTTP.PostForm(page.String(), url.Values{"prompt": {"login"}, "login": {as}, "password": {"any"}})
	}
	t.Fatalf("the trip did not end: %v", err)
	return ""
}

func TestSignInByOpenIDConnect(t *testing.T) {
	if os.Getenv("COUNTERSIGN_OIDC") == "" {
		t.Skip("COUNTERSIGN_OIDC names no folder with oidc-provider in its node_modules")
	}
	t.Parallel()
	s, file := newServer(t).Start(), filepath.Join(t.TempDir(), "people.json")
	people := map[string]object{
		"u1": {"preferred_username": "lina", "name": "李娜", "groups": []string{"staff"}},
		"u2": {"preferred_username": "zhangwei", "name": "张伟", "email": "zw@example.com", "groups": []string{"staff", "sales"}, "hr": object{"no": "9007199254740993", "boss": "Lina"}},
		"u3": {"preferred_username": "admin", "email": "admin@example.com", "email_verified": false, "groups": []string{"staff"}},
		"u4": {"preferred_username": "guest"},
	}
	put(t, file, string(exact.Encode(people)))
	issuer := startProcess(t, exec.Command("node", "testdata/oidc-provider.mjs", s.URL+"/api/v1/sessions/providers/corp/return", file)).Await(`issuer (\S+) ready`)
	admin := s.SetUp()
	admin.Do(http.MethodPut, "/admin/sign-in/providers/corp", object{"kind": "oidc", "url": issuer, "client": "countersign", "secret": "the-client-secret",
		"scopes": []string{"staff"}, "open": true, "groups": []string{"staff"}, "roles": object{"sales": []string{"sales"}},
		"attributes": object{"manager": "hr.boss"}, "identities": object{"crm": "hr.no"}}).Want(http.StatusOK).Has("secret", "")
	admin.Post("/admin/sign-in/providers/corp/test", nil).Want(http.StatusOK)
	lands := func(want string, browser *client, query, as string, meddle ...func(*url.URL)) *client {
		t.Helper()
		if got := travel(t, browser, query, as, meddle...); got != want {
			t.Fatalf("%s landed at %s, want %s", as, got, want)
		}
		return browser
	}

	lands("/", s.Client(), "", "u1")
	zhang := lands("/inbox", s.Client(), "?next=inbox", "u2")
	zhang.Get("/me").Has("member.login", "zhangwei").Has("member.name", "张伟").Has("member.email", "zw@example.com").Has("provesAt", "corp").
		Has("member.roles", `["member","sales"]`).Has("member.identities.crm", "9007199254740993").Has("member.manager", "lina")
	lands("/?refused=not_admitted", s.Client(), "", "u4").Get("/me").Want(http.StatusUnauthorized)
	// Claiming the administrator's login gives another account.
	lands("/", s.Client(), "", "u3").Get("/me").Has("member.login", "admin@corp").Has("member.roles", `["member"]`).Has("member.email", "")

	// A return is good only in the browser that set out.
	var back string
	lands("/", s.Client(), "", "u2", func(next *url.URL) {
		if strings.HasSuffix(next.Path, "/return") {
			back, next.Path = strings.TrimPrefix(next.RequestURI(), "/api/v1"), "/"
			next.RawQuery = ""
		}
	})
	stranger := s.Client()
	stranger.Get(back)
	stranger.Get("/me").Want(http.StatusUnauthorized)

	// The provider has not said when it checked, so this sign-in is not yet fit for what needs re-authentication.
	enrol := func(status int) { t.Helper(); zhang.Post("/me/authenticator", object{"password": ""}).Want(status) }
	enrol(http.StatusUnauthorized)
	zhang.Post("/sessions/current/reauthenticate", object{"password": "any"}).Want(http.StatusUnauthorized)
	lands("/proved?refused=wrong_password", zhang, "?again=true", "u2", func(next *url.URL) {
		query := next.Query()
		query.Del("prompt")
		query.Del("max_age")
		next.RawQuery = query.Encode()
	})
	other := lands("/", s.Client(), "", "u1")
	address, _ := url.Parse(s.URL)
	for _, cookie := range zhang.HTTP.Jar.Cookies(address) {
		if cookie.Name == "countersign_session" {
			other.HTTP.Jar.SetCookies(address, []*http.Cookie{cookie})
		}
	}
	lands("/proved?refused=wrong_password", other, "?again=true", "u1")
	enrol(http.StatusUnauthorized)
	lands("/proved", zhang, "?again=true", "u2")
	enrol(http.StatusOK)

	// A sign-in that shows them to have left ends what they had.
	token := zhang.Assistant()
	people["u2"]["groups"] = []string{}
	put(t, file, string(exact.Encode(people)))
	lands("/?refused=not_admitted", s.Client(), "", "u2")
	zhang.Get("/me").Want(http.StatusUnauthorized)
	token.Get("/me").Want(http.StatusUnauthorized)

	lina := lands("/", s.Client(), "", "u1")
	admin.Do(http.MethodDelete, "/admin/sign-in/providers/corp", nil).Want(http.StatusNoContent)
	lina.Get("/me").Want(http.StatusUnauthorized)
}
