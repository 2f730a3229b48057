package gate_test

import (
	"errors"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/gatetest"
	"github.com/countersign/countersign/internal/identity"
)

func TestATestMemberIsNeverARealOne(t *testing.T) {
	t.Parallel()
	f, ctx := gatetest.New(t), t.Context()
	genuine, named := f.Member("real", "1042").Member, f.Member("named", "ZhangWei")
	tester := f.TestMember("tester", "9001")
	try := func(fn func(*audit.Tx) error) error { return f.Log.Configure(ctx, audit.Bundle, fn) }
	become := func(m *identity.Member, key, id string, roles ...string) error {
		return try(func(tx *audit.Tx) error {
			_, err := f.Members.Update(ctx, tx, m.ID, identity.Profile{Roles: roles, Identities: map[string]string{key: id}})
			return err
		})
	}
	hold := func(m *identity.Member) error {
		return try(func(tx *audit.Tx) error {
			return f.Members.SetCredential(ctx, tx, m.ID, "crm", "origin", adapter.Credential{Secret: "token"})
		})
	}
	want := func(what string, got, wanted error) {
		t.Helper()
		if !errors.Is(got, wanted) {
			t.Errorf("%s: got %v, want %v", what, got, wanted)
		}
	}

	for _, id := range []string{"1042", " 1042", "001042", "1042.0", "１０４２", "zhangwei"} {
		want("a test member as "+id, become(tester, "crm", id), identity.ErrSharedIdentity)
	}
	want("under another attribute", become(tester, "crm.other", "1042"), identity.ErrSharedIdentity)
	want("as a list", become(tester, "crm", "9001,1042"), fault.Invalid)
	want("as an administrator", become(tester, "crm", "9001", "admin"), fault.Invalid)
	want("a real member as the test member", become(genuine, "crm", "9001"), identity.ErrSharedIdentity)
	want("a real member moves on", become(genuine, "crm", "1043"), nil)
	want("a test member as who they were", become(tester, "crm", "1042"), identity.ErrSharedIdentity)
	want("a test member moves on", become(tester, "crm", "9002"), nil)
	want("a real member as who that was", become(genuine, "crm", "9001"), nil)
	want("a real member's credential", hold(genuine), nil)
	want("the same for a test member", hold(tester), identity.ErrSharedIdentity)

	_, _, err := f.Members.PasswordLink(ctx, audit.Bundle, tester.ID)
	want("a password link", err, fault.Invalid)
	_, err = f.Members.StartSession(ctx, "api", tester)
	want("a sign-in", err, fault.Invalid)
	_, err = f.Members.ActAsTest(ctx, named, "real", 0)
	want("acting as a real member", err, identity.ErrNotTestMember)

	if f.Restart(); !f.Members.ByLogin("tester").Test || f.Members.ByLogin("real").Test {
		t.Error("an update or a restart changed who is a test member")
	}
}
