package identity

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
)

const theirPassword = "their own password"

// office is a provider whose accounts a test can change.
type office struct {
	scene
	Provider
	accounts []Account
	down     bool
	asked    int
}

func newOffice(t *testing.T) *office {
	o := &office{scene: newScene(t), accounts: []Account{{Subject: "1", Login: "admin", Name: "经理", Roles: []string{}},
		{Subject: "2", Login: "Zhang", Name: " 张\t伟", Roles: []string{"sales"}, Manager: "1", Credential: adapter.Credential{Secret: "token"}}}}
	o.Provider = Provider{Code: "oa", Name: "OA", Origin: "https://oa.example", Open: true, Roles: []string{"sales", RoleAuditor}, Verifier: o}
	o.Providers = func() []Provider { return []Provider{o.Provider} }
	return o
}

var errDown = errors.New("down")

func (o *office) Verify(_ context.Context, proof Proof) (Account, error) {
	if o.asked++; o.down {
		return Account{}, errDown
	}
	for _, account := range o.accounts {
		if account.Login == proof.Login && proof.Password == theirPassword {
			return account, nil
		}
	}
	return Account{}, ErrWrongPassword.New("wrong")
}

func (o *office) enter(login, password string) (Caller, error) {
	session, err := o.SignInBy(o.t.Context(), "api", "192.0.2.1", "oa", Proof{Login: login, Password: password})
	if err != nil {
		return Caller{}, err
	}
	return o.Authenticate(o.t.Context(), "api", session.Secret, Browser)
}

func (o *office) sync(complete bool) (report Synced) {
	o.t.Helper()
	want(o.t, o.as(audit.Server, func(tx *audit.Tx) (err error) {
		report, err = o.Sync(o.t.Context(), tx, o.Provider, Roster{Accounts: o.accounts, Complete: complete})
		return err
	}), nil)
	return report
}

func (o *office) edit(login string, change func(*Profile)) {
	member := o.ByLogin(login)
	profile := member.Profile
	change(&profile)
	want(o.t, o.as(audit.Bundle, func(tx *audit.Tx) error {
		_, err := o.Update(o.t.Context(), tx, member.ID, profile)
		return err
	}), nil)
}

func (o *office) is(want string, got ...any) {
	o.t.Helper()
	if text := fmt.Sprintln(got...); text != want+"\n" {
		o.t.Errorf("got %s, want %s", text, want)
	}
}

func TestAProvidersAdminIsNotTheAdminHere(t *testing.T) {
	o := newOffice(t)
	want(t, o.add("admin", RoleAdmin), nil)
	caller, err := o.enter("admin", theirPassword)
	want(t, err, nil)
	o.is("admin@oa [member]", caller.Member.Login, caller.Member.Roles)
}

func TestASignInFollowsTheAccountAndKeepsOtherRoles(t *testing.T) {
	o := newOffice(t)
	first, _ := o.enter("Zhang", theirPassword)
	credential, _ := first.Member.Credential("oa", o.Origin)
	o.is("zhang 张 伟 [member sales] token", first.Member.Login, first.Member.Name, first.Member.Roles, credential.Secret)
	o.edit("zhang", func(p *Profile) { p.Roles = []string{RoleMember, "sales", "buyer"} })
	o.accounts[1].Login, o.accounts[1].Roles = "wei", []string{RoleAuditor}
	second, _ := o.enter("wei", theirPassword)
	o.is("true [auditor buyer member]", second.Member.ID == first.Member.ID, second.Member.Roles)
}

func TestWhoIsNotAdmitted(t *testing.T) {
	o := newOffice(t)
	refused := func() {
		t.Helper()
		_, err := o.enter("Zhang", theirPassword)
		want(t, err, ErrNotAdmitted)
	}
	o.Open = false
	refused()
	o.sync(true)
	o.edit("zhang", func(p *Profile) { p.Disabled = true })
	refused()
	o.edit("zhang", func(p *Profile) { p.Disabled = false })
	o.Origin, o.accounts[1].Subject = "https://another.example", "1" // where that id is not the manager's
	refused()
	o.accounts[1].Subject = "2"
	_, err := o.enter("Zhang", theirPassword)
	want(t, err, nil)
	o.edit("admin", func(p *Profile) { p.Identities = map[string]string{"oa": "2"} })
	refused()
	_, err = o.SignInBy(t.Context(), "api", "", "nowhere", Proof{})
	want(t, err, fault.NotFound)
}

func TestGuessesAtAProviderAreThrottledAndItsOutageIsNoGuess(t *testing.T) {
	o := newOffice(t)
	o.down = true
	for range 2 * loginFailures {
		_, err := o.enter("Zhang", "guess")
		want(t, err, errDown)
	}
	o.down, o.asked = false, 0
	for range loginFailures {
		_, err := o.enter("Zhang", "guess")
		want(t, err, ErrWrongPassword)
	}
	_, err := o.enter("Zhang", theirPassword)
	want(t, err, ErrThrottled)
	o.is(fmt.Sprint(loginFailures), o.asked)
}

func TestReauthenticationAsksTheProviderAndChoosesNoPassword(t *testing.T) {
	o := newOffice(t)
	caller, _ := o.enter("Zhang", theirPassword)
	want(t, o.Reauthenticate(t.Context(), caller, "", "wrong"), ErrWrongPassword)
	want(t, o.Reauthenticate(t.Context(), caller, "", theirPassword), nil)
	want(t, o.Reauthenticate(t.Context(), caller.AsAssistant("chat"), "", theirPassword), ErrBrowserOnly)
	want(t, o.ChangePassword(t.Context(), caller, "", theirPassword, password), ErrWrongPassword)
	o.accounts[1].Subject = "3"
	want(t, o.Reauthenticate(t.Context(), caller, "", theirPassword), ErrWrongPassword)
}

func TestATestMembersAccountIsLeftOutAndStopsNoSync(t *testing.T) {
	o := newOffice(t)
	want(t, o.as(audit.Bundle, func(tx *audit.Tx) error {
		_, err := o.AddTest(t.Context(), tx, "tester", Profile{Identities: map[string]string{"oa": "2"}})
		return err
	}), nil)
	report := o.sync(true)
	o.is("[admin] [the identity 2 on OA is a test member's]", report.Added, report.Conflicts)
	_, err := o.enter("Zhang", theirPassword)
	want(t, err, ErrNotAdmitted)
}

func TestSyncFollowsJoinersManagersAndLeavers(t *testing.T) {
	o := newOffice(t)
	o.accounts = append(o.accounts, Account{Subject: "3", Login: "gone", Disabled: true}, Account{Subject: "4", Login: "ZHANG", Manager: "2"})
	o.is("[admin zhang zhang@oa] admin zhang", o.sync(true).Added, o.ByLogin("zhang").Manager, o.ByLogin("zhang@oa").Manager)
	o.is("3", o.sync(true).Unchanged)
	session, err := o.StartSession(t.Context(), "api", o.ByLogin("zhang"))
	want(t, err, nil)

	everyone := o.accounts
	o.accounts = everyone[:1]
	o.is("[]", o.sync(false).Left)
	o.edit("zhang@oa", func(p *Profile) { p.Disabled = true })
	o.is("[zhang] admin", o.sync(true).Left, o.ByLogin("zhang").Manager)

	o.accounts = everyone
	o.is("[zhang] false true", o.sync(true).Updated, o.ByLogin("zhang").Disabled, o.ByLogin("zhang@oa").Disabled)
	_, err = o.Authenticate(t.Context(), "api", session.Secret, Browser)
	want(t, err, ErrUnauthenticated)

	o.Origin, o.accounts = "https://another.example", nil
	o.is("[]", o.sync(true).Left)
}

func TestALeaverWhomAnAdministratorHasDisabledTooStaysOut(t *testing.T) {
	for name, c := range map[string]struct {
		edits []bool
		want  error
	}{"untouched": {}, "disabled": {[]bool{true}, ErrNotAdmitted}, "enabled, then disabled": {[]bool{false, true}, ErrNotAdmitted}} {
		t.Run(name, func(t *testing.T) {
			o := newOffice(t)
			o.sync(true)
			everyone := o.accounts
			o.accounts = everyone[:1]
			o.is("[zhang]", o.sync(true).Left)
			for _, disabled := range c.edits {
				o.edit("zhang", func(p *Profile) { p.Disabled = disabled })
			}
			o.accounts = everyone
			_, err := o.enter("Zhang", theirPassword)
			want(t, err, c.want)
		})
	}
}

func TestWhomAnotherServerVouchesForInheritsNothing(t *testing.T) {
	o := newOffice(t)
	first, _ := o.enter("Zhang", theirPassword)
	_, token, err := o.NewToken(t.Context(), first, Pass{Kind: Assistant, Name: "desk"}, 0)
	want(t, err, nil)
	o.Origin = "https://elsewhere.example"
	second, err := o.enter("Zhang", theirPassword)
	want(t, err, nil)
	o.is("identity_changed", second.Member.Notice.Kind)
	_, err = o.Authenticate(t.Context(), "api", token, Assistant)
	want(t, err, ErrUnauthenticated)
}
