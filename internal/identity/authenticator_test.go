package identity

import (
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db/dbtest"
)

func (s scene) enrol(caller Caller) (codeIn func(time.Duration) string) {
	enrolment, err := s.BeginAuthenticator(s.t.Context(), caller, "", password)
	want(s.t, err, nil)
	if strings.Contains(dbtest.Dump(s.t, s.db, "authenticators", "audit_entries"), enrolment.Secret) {
		s.t.Fatal("the secret is stored in the clear")
	}
	began := time.Now()
	return func(after time.Duration) string {
		code, _ := totp.GenerateCode(enrolment.Secret, began.Add(after))
		return code
	}
}

func TestACodeReauthenticatesOnce(t *testing.T) {
	s := newScene(t)
	caller, secret := s.member("lina")
	_, err := s.BeginAuthenticator(t.Context(), caller, "", "not the password")
	want(t, err, ErrWrongPassword)
	codeIn := s.enrol(caller)
	if has, _ := s.HasAuthenticator(t.Context(), caller.Member.ID); has {
		t.Fatal("it counts before its first code")
	}
	want(t, s.ReauthenticateByCode(t.Context(), caller.AsAssistant("chat"), "", codeIn(0)), ErrBrowserOnly)
	want(t, s.ReauthenticateByCode(t.Context(), caller, "", codeIn(5*time.Minute)), ErrWrongCode)
	want(t, s.ReauthenticateByCode(t.Context(), caller, "", codeIn(0)[:3]+"　"+codeIn(0)[3:]), nil)
	want(t, s.ReauthenticateByCode(t.Context(), caller, "", codeIn(0)), ErrWrongCode)
	now, _ := s.Authenticate(t.Context(), "api", secret, Browser)
	if has, _ := s.HasAuthenticator(t.Context(), caller.Member.ID); !has || !now.Pass.AuthenticatedAt.After(caller.Pass.AuthenticatedAt.Time) {
		t.Fatalf("has one: %v; authenticated at %v", has, now.Pass.AuthenticatedAt)
	}
}

func TestGuessingCodesIsThrottled(t *testing.T) {
	s := newScene(t)
	caller, _ := s.member("lina")
	codeIn := s.enrol(caller)
	for range loginFailures {
		want(t, s.ReauthenticateByCode(t.Context(), caller, "", "12345"), ErrWrongCode)
	}
	want(t, s.ReauthenticateByCode(t.Context(), caller, "", codeIn(0)), ErrThrottled)
}

func TestAPasswordResetRemovesTheAuthenticator(t *testing.T) {
	s := newScene(t)
	caller, _ := s.member("lina")
	codeIn := s.enrol(caller)
	want(t, s.as(audit.Bundle, func(tx *audit.Tx) error {
		return s.ResetPassword(t.Context(), tx, caller.Member.ID, HashPassword(password))
	}), nil)
	caller, _ = s.signIn("lina", password)
	want(t, s.ReauthenticateByCode(t.Context(), caller, "", codeIn(0)), ErrWrongCode)
}
