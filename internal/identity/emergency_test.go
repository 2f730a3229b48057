package identity

import (
	"testing"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
)

func TestNoProviderReachesAnEmergencyAdministrator(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	want(t, o.add("rescue", RoleAdmin), nil)
	want(t, o.add("local", RoleMember), nil)
	set := func(logins ...string) error {
		return o.as(audit.Bundle, func(tx *audit.Tx) error { return o.SetEmergencyAdmins(ctx, tx, logins) })
	}
	local, err := o.StartSession(ctx, "api", o.ByLogin("local"))
	want(t, err, nil)
	want(t, o.add("invited", RoleMember), nil)
	link, _, err := o.PasswordLink(ctx, audit.Bundle, o.ByLogin("invited").ID)
	want(t, err, nil)
	want(t, set("local"), fault.Invalid)
	want(t, set(" Rescue"), nil)

	_, err = o.Authenticate(ctx, "api", local.Secret, Browser)
	want(t, err, ErrUnauthenticated)
	_, err = o.RedeemPasswordLink(ctx, "api", link, "a long password")
	want(t, err, ErrLinkUsed)
	_, _, err = o.PasswordLink(ctx, audit.Bundle, local.Member.ID)
	want(t, err, ErrPasswordsOff)
	want(t, o.as(audit.Bundle, func(tx *audit.Tx) error {
		_, err := o.Update(ctx, tx, o.ByLogin("rescue").ID, Profile{Disabled: true})
		return err
	}), fault.Invalid)

	o.edit("rescue", func(p *Profile) { p.Identities = map[string]string{"oa": "1"} })
	caller, err := o.enter("admin", theirPassword)
	want(t, err, nil)
	o.is("admin [member]", caller.Member.Login, caller.Member.Roles)
}
