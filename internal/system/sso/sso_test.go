package sso

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-ldap/ldap/v3"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/identity"
)

func TestWhatCannotBeAProvider(t *testing.T) {
	for name, spec := range map[string]Spec{
		"no kind":           {URL: "https://id.example"},
		"tokens in clear":   {Kind: OIDC, URL: "http://id.example", Client: "c"},
		"no client":         {Kind: OIDC, URL: "https://id.example"},
		"no base":           {Kind: LDAP, URL: "ldap://id.example"},
		"a group's name":    {Kind: LDAP, URL: "ldap://id.example", Base: "dc=example", Groups: []string{"sales"}},
		"a broken filter":   {Kind: LDAP, URL: "ldap://id.example", Base: "dc=example", Filter: "(uid="},
		"a role with space": {Kind: OIDC, URL: "https://id.example", Client: "c", Roles: map[string][]string{"g": {"a b"}}},
	} {
		if _, err := newProvider("corp", spec, ""); !errors.Is(err, fault.Invalid) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheEntriesOfActiveDirectory(t *testing.T) {
	d := &directory{Spec: Spec{Kind: ActiveDirectory, Roles: map[string][]string{"sales": {"sales"}}}.withDefaults()}
	for _, c := range []struct {
		attribute, value string
		disabled         bool
	}{
		{"userAccountControl", "512", false}, {"userAccountControl", "514", true}, {"accountExpires", "0", false},
		{"accountExpires", "9223372036854775807", false}, {"accountExpires", "132223104000000000", true},
		{"pwdAccountLockedTime", "20260101000000Z", false}, {"pwdAccountLockedTime", "000001010000Z", true},
	} {
		account := d.accountOf(person{ldap.NewEntry("CN=Zhang,DC=example", map[string][]string{c.attribute: {c.value}, "sAMAccountName": {"zhang"},
			"memberOf": {"CN=Sales, DC=Example"}, "objectGUID": {"\x33\x22\x11\x00\x55\x44\x77\x66\x88\x99\xaa\xbb\xcc\xdd\xee\xff"}})},
			map[string]group{"sales": {dn: "cn=sales,dc=example"}})
		if got := fmt.Sprintln(account.Subject, account.Login, account.Roles); got != "00112233-4455-6677-8899-aabbccddeeff zhang [sales]\n" || account.Disabled != c.disabled {
			t.Errorf("%v: %+v", c, account)
		}
	}
}

func open(t *testing.T) (*gatetest.Fixture, *Providers) {
	f := gatetest.New(t)
	p, err := Open(t.Context(), Config{f.DB, f.Log, f.Keys, f.Members, f.Logger, func(string) bool { return false }})
	if err != nil {
		t.Fatal(err)
	}
	return f, p
}

type listing struct {
	protocol
	accounts []identity.Account
}

func (l *listing) roster(context.Context) (identity.Roster, error) {
	return identity.Roster{Accounts: l.accounts, Complete: true}, nil
}

func TestMostMembersAreDisabledOnlyOnAnAdministratorsWord(t *testing.T) {
	f, p := open(t)
	people := &listing{}
	for i := range 30 {
		people.accounts = append(people.accounts, identity.Account{Subject: fmt.Sprint("tenant|", i), Login: "no login"})
	}
	p.byCode["corp"] = &Provider{Code: "corp", protocol: people}
	for _, step := range []struct {
		listed, left int
		actor        audit.Actor
		err          error
	}{{30, 0, audit.Server, nil}, {19, 11, audit.Server, nil}, {2, 11, audit.Server, fault.Conflict}, {2, 28, f.Member("admin", "", "admin").Actor(), nil}} {
		people.accounts = people.accounts[:step.listed]
		_, err := p.Sync(t.Context(), step.actor, "corp", time.Now())
		left := slices.DeleteFunc(f.Members.Members(), func(m *identity.Member) bool { return !m.Disabled })
		if !errors.Is(err, step.err) || len(left) != step.left {
			t.Fatalf("%+v: %d are disabled, %v", step, len(left), err)
		}
	}
}

func TestWhoStaysAwayFromAnIssuerLapses(t *testing.T) {
	f, p := open(t)
	ctx := t.Context()
	f.Member("local", "")
	f.Configure(func(tx *audit.Tx) error {
		provider, err := p.Put(ctx, tx, "corp", Spec{Kind: OIDC, URL: "https://id.example", Client: "c"}, nil)
		if err == nil {
			_, err = f.Members.Sync(ctx, tx, p.forSignIn(provider), identity.Roster{Accounts: []identity.Account{{Subject: "1", Login: "zhang"}}})
		}
		return err
	})
	if _, err := f.Members.StartSession(ctx, "api", f.Members.ByLogin("zhang")); err != nil {
		t.Fatal(err)
	}
	for days, want := range []string{"[]", "[zhang]"} {
		if synced, err := p.Sync(ctx, audit.Server, "corp", time.Now().AddDate(0, 0, 29+2*days)); err != nil || fmt.Sprint(synced.Left) != want {
			t.Errorf("after %d days: %+v, %v", 29+2*days, synced, err)
		}
	}
}
