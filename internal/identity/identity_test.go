package identity

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db/dbtest"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/secret"
)

const password = "correct horse"

type scene struct {
	*Directory
	t *testing.T
}

func newScene(t *testing.T) scene {
	t.Parallel()
	database := dbtest.Open(t)
	keys, _ := secret.Parse(secret.Generate())
	log, err := audit.Open(t.Context(), database, keys)
	want(t, err, nil)
	t.Cleanup(log.Close)
	d, err := Open(t.Context(), database, log, keys)
	want(t, err, nil)
	return scene{d, t}
}

func want(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("got %v, want %v", err, target)
	}
}

func (s scene) as(actor audit.Actor, fn func(*audit.Tx) error) error {
	return s.log.Configure(s.t.Context(), actor, fn)
}

func (s scene) add(login string, roles ...string) error {
	return s.as(audit.Bundle, func(tx *audit.Tx) error {
		_, err := s.Add(s.t.Context(), tx, login, Profile{Roles: roles, Identities: map[string]string{"crm": "1"}}, HashPassword(password))
		return err
	})
}

func (s scene) signIn(login, password string) (Caller, string) {
	s.t.Helper()
	session, err := s.SignIn(s.t.Context(), "api", "127.0.0.1", login, password)
	want(s.t, err, nil)
	caller, err := s.Authenticate(s.t.Context(), "api", session.Secret, Browser)
	want(s.t, err, nil)
	return caller, session.Secret
}

func (s scene) member(login string, roles ...string) (Caller, string) {
	s.t.Helper()
	want(s.t, s.add(login, roles...), nil)
	return s.signIn(login, password)
}

func (s scene) token(caller Caller, kind Kind) (Pass, string) {
	s.t.Helper()
	pass, token, err := s.NewToken(s.t.Context(), caller, Pass{Kind: kind, Name: "script"}, 0)
	want(s.t, err, nil)
	return pass, token
}

func (s scene) valid(secret string) bool {
	_, err := s.Authenticate(s.t.Context(), "api", secret, Browser, Assistant, Admin)
	return err == nil
}

func TestLoginsIgnoreCaseAndAreUnique(t *testing.T) {
	s := newScene(t)
	want(t, s.add("Zhang.Wei"), nil)
	want(t, s.add("zhang.wei "), fault.Conflict)
	want(t, s.add("a b"), fault.Invalid)
	if caller, _ := s.signIn(" ZHANG.WEI", "ｃorrect horse"); !caller.Member.HasRole(RoleMember) {
		t.Errorf("the default roles are %v", caller.Member.Roles)
	}
}

func TestParallelGuessesAreThrottledAlikeForKnownAndUnknownLogins(t *testing.T) {
	s := newScene(t)
	want(t, errors.Join(s.add("known"), s.add("bystander")), nil)
	for _, login := range []string{"known", "unknown"} {
		var checked atomic.Int32
		var guesses sync.WaitGroup
		for range 20 {
			guesses.Go(func() {
				if _, err := s.SignIn(t.Context(), "api", "127.0.0.1", login, "guess"); errors.Is(err, ErrWrongPassword) {
					checked.Add(1)
				}
			})
		}
		guesses.Wait()
		_, err := s.SignIn(t.Context(), "api", "127.0.0.2", login, password)
		if want(t, err, ErrThrottled); checked.Load() != loginFailures || fault.Public(err).Params["retryAfter"] == "" {
			t.Errorf("%s: %d guesses were checked, and then %v", login, checked.Load(), err)
		}
	}
	s.signIn("bystander", password)
	if entries, _ := s.log.List(t.Context(), audit.Filter{Outcome: ErrThrottled.Error(), Limit: 100}); len(entries) != 2 {
		t.Errorf("throttling two logins made %d audit entries", len(entries))
	}
}

func TestTokensAreHashedRevocableAndOfOneKind(t *testing.T) {
	s := newScene(t)
	caller, cookie := s.member("a")
	other, _ := s.member("b")
	pass, token := s.token(caller, Assistant)
	if stored := dbtest.Dump(t, s.db, "passes", "members", "audit_entries"); strings.Contains(stored, token) || strings.Contains(stored, cookie) || strings.Contains(stored, password) {
		t.Error("a secret is stored in the clear")
	}
	_, err := s.Authenticate(t.Context(), "api", token, Browser)
	want(t, err, ErrUnauthenticated)
	holder, err := s.Authenticate(t.Context(), "api", token, Assistant)
	want(t, err, nil)
	_, _, err = s.NewToken(t.Context(), holder, Pass{Kind: Assistant, Name: "another"}, 0)
	want(t, err, ErrBrowserOnly)
	_, _, err = s.NewToken(t.Context(), caller, Pass{Kind: Admin, Name: "script"}, 0)
	want(t, err, fault.Forbidden)
	_, _, err = s.NewToken(t.Context(), caller, Pass{Kind: Browser, Name: "script"}, 0)
	want(t, err, fault.Invalid)

	want(t, s.Revoke(t.Context(), other, pass.ID), fault.NotFound)
	if want(t, s.Revoke(t.Context(), caller, pass.ID), nil); s.valid(token) {
		t.Error("a revoked token works")
	}
	if _, expired, _ := s.NewToken(t.Context(), caller, Pass{Kind: Assistant, Name: "brief"}, time.Nanosecond); expired == "" || s.valid(expired) {
		t.Error("an expired token works")
	}
}

func TestChangingAPasswordEndsOtherSignIns(t *testing.T) {
	s := newScene(t)
	caller, here := s.member("a")
	_, elsewhere := s.signIn("a", password)
	want(t, s.ChangePassword(t.Context(), caller, "", "wrong", "a new password"), ErrWrongPassword)
	want(t, s.ChangePassword(t.Context(), caller, "", password, "short"), ErrWeakPassword)
	if want(t, s.ChangePassword(t.Context(), caller, "", password, "a new password"), nil); !s.valid(here) || s.valid(elsewhere) {
		t.Error("the wrong sign-in ended")
	}
	s.signIn("a", "a new password")
}

func TestAnAdministratorWhoTakesOverAnAccountInheritsNothing(t *testing.T) {
	update := func(change func(*Profile)) func(scene, audit.Actor, *Member) error {
		return func(s scene, admin audit.Actor, m *Member) error {
			profile := m.Profile
			change(&profile)
			return s.as(admin, func(tx *audit.Tx) error { _, err := s.Update(s.t.Context(), tx, m.ID, profile); return err })
		}
	}
	for name, c := range map[string]struct {
		change func(scene, audit.Actor, *Member) error
		ends   bool
		notice string
	}{
		"password": {func(s scene, admin audit.Actor, m *Member) error {
			_, _, err := s.PasswordLink(s.t.Context(), admin, m.ID)
			return err
		}, true, "password_reset by admin"},
		"identity": {update(func(p *Profile) { p.Identities = map[string]string{"crm": "2"} }), true, "identity_changed by admin"},
		"disabled": {update(func(p *Profile) { p.Disabled = true }), true, ""},
		"name":     {update(func(p *Profile) { p.Name = "Someone" }), false, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			admin, _ := s.member("admin", RoleAdmin)
			caller, cookie := s.member("a")
			_, token := s.token(caller, Assistant)
			want(t, s.as(caller.Actor(), func(tx *audit.Tx) error {
				return s.SetCredential(t.Context(), tx, caller.Member.ID, "crm", "origin", adapter.Credential{Secret: "own"})
			}), nil)
			want(t, c.change(s, admin.Actor(), caller.Member), nil)

			reopened, err := Open(t.Context(), s.db, s.log, s.keys)
			want(t, err, nil)
			member, notice := reopened.ByLogin("a"), ""
			if member.Notice != nil {
				notice = member.Notice.Kind + " by " + member.Notice.By
			}
			_, hasCredential := member.Credential("crm", "origin")
			if s.valid(cookie) == c.ends || s.valid(token) == c.ends || hasCredential == c.ends || notice != c.notice {
				t.Errorf("sign-in %v, token %v, credential %v, notice %q", s.valid(cookie), s.valid(token), hasCredential, notice)
			}
		})
	}
}

func TestAPasswordLinkWorksOnce(t *testing.T) {
	s := newScene(t)
	caller, _ := s.member("a")
	link, _, err := s.PasswordLink(t.Context(), audit.Server, caller.Member.ID)
	want(t, err, nil)
	for _, guess := range []string{password, ""} {
		_, err = s.SignIn(t.Context(), "api", "", "a", guess)
		want(t, err, ErrWrongPassword)
	}
	_, err = s.RedeemPasswordLink(t.Context(), "api", link, "short")
	want(t, err, ErrWeakPassword)
	if session, err := s.RedeemPasswordLink(t.Context(), "api", link, "chosen by me"); err != nil || !s.valid(session.Secret) {
		t.Fatal("the link did not sign its member in:", err)
	}
	_, err = s.RedeemPasswordLink(t.Context(), "api", link, "chosen by someone else")
	want(t, err, ErrLinkUsed)
}

func TestSetupCreatesOneAdministrator(t *testing.T) {
	s := newScene(t)
	_, err := s.FinishSetup(t.Context(), "api", "", "root", "", password)
	want(t, err, ErrLinkUsed)
	token := s.BeginSetup()
	_, err = s.FinishSetup(t.Context(), "api", token+"x", "root", "", password)
	want(t, err, ErrLinkUsed)
	session, err := s.FinishSetup(t.Context(), "api", token, "root", "", password)
	want(t, err, nil)
	_, err = s.FinishSetup(t.Context(), "api", token, "second", "", password)
	if want(t, err, ErrLinkUsed); s.BeginSetup() != "" || !session.Member.HasRole(RoleAdmin) {
		t.Error("set-up is still open, or made no administrator")
	}
	want(t, s.as(audit.Actor{MemberID: session.Member.ID}, func(tx *audit.Tx) error {
		_, err := s.Update(t.Context(), tx, session.Member.ID, Profile{Roles: []string{RoleMember}})
		return err
	}), fault.Invalid)
}
