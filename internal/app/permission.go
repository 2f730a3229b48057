package app

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/k3"
)

// Grant gives the roles that hold a permission point, each with the records that it covers.
type Grant map[string]k3wire.Scope

func (a *App) permission(point string) *k3wire.Permission {
	if at := slices.IndexFunc(a.Manifest.Permissions, func(p k3wire.Permission) bool { return p.ID == point }); at >= 0 {
		return &a.Manifest.Permissions[at]
	}
	return nil
}

// Grant returns who holds a point: as an administrator has decided, or else as the manifest suggests.
func (a *App) Grant(p k3wire.Permission) Grant {
	if decided, ok := a.Grants[p.ID]; ok {
		return decided
	}
	grant := Grant{}
	for _, role := range slices.Concat(p.Roles, p.Defaults) {
		grant[role] = k3wire.All
	}
	return grant
}

// held returns the points that a member with some roles holds, each with its widest scope.
func (a *App) held(own []string) map[string]k3wire.Scope {
	held, roles := map[string]k3wire.Scope{}, k3.Roles(own)
	for _, p := range a.Manifest.Permissions {
		grant := a.Grant(p)
		for _, role := range roles {
			// A grant for one's own records gives nothing once the app has stopped enforcing that.
			switch {
			case grant[role] == k3wire.All, role == k3wire.RoleAdmin, role == k3wire.RoleAuditor && k3wire.ReadsOnly(p.ID):
				held[p.ID] = k3wire.All
			case grant[role] == k3wire.Self && p.Scoped:
				held[p.ID] = cmp.Or(held[p.ID], k3wire.Self)
			}
		}
	}
	return held
}

// Grant decides who holds a point. A nil grant returns it to the manifest's roles.
func (e *Editor) Grant(ctx context.Context, id, point string, grant Grant) error {
	return e.change(ctx, id, func(a *App) error {
		p := a.permission(point)
		if p == nil {
			return fault.NotFound.New("the app %s has no permission %.100q", id, point)
		}
		for role, scope := range grant {
			if scope != k3wire.All && (scope != k3wire.Self || !p.Scoped) {
				return fault.Invalid.New("%s: the scope of %.64s must be all, or self if the permission is scoped", point, role)
			}
		}
		before, grants := a.Grant(*p), map[string]Grant{}
		maps.Copy(grants, a.Grants)
		if a.Grants, grants[point] = grants, grant; grant == nil {
			delete(grants, point)
		}
		e.tx.Record(audit.Entry{Action: "app.grant", Subject: id, Detail: map[string]any{"point": point, "before": before, "after": a.Grant(*p)}})
		return identity.CheckRoles(slices.Sorted(maps.Keys(grant)))
	})
}

// admits reports whether a member may open an app.
func (r *Registry) admits(a *App, member *identity.Member) bool {
	connection := r.config.Catalog.Now().Connection(a.ID)
	hides := slices.ContainsFunc(a.Manifest.Permissions, func(p k3wire.Permission) bool { return len(p.Roles) > 0 })
	return connection != nil && !member.Disabled && member.Admitted(connection.Roles) && (!hides || len(a.held(member.Roles)) > 0)
}

// Access answers an app's question about a point, such as app.crm.account.read.
// It goes by the member's roles now, and not by those in their token.
func (v Visit) Access(point string) (k3wire.Access, error) {
	access := k3wire.Access{Subject: v.subject, Units: []string{}}
	id, own := strings.CutPrefix(point, "app."+v.App.ID+".")
	switch {
	case !own || v.App.permission(id) == nil:
		return access, nil
	case v.Member == nil && v.App.Grants[id] != nil:
		return access, fault.Forbidden.New("an administrator has granted %s by role, and the app's own token names no member; send the member's token or assertion", id)
	case v.Member == nil: // the manifest's roles hold it, which the app can tell by itself
		return access, nil
	}
	scope := v.App.held(v.Member.Roles)[id]
	if v.reading && !k3wire.ReadsOnly(id) {
		scope = ""
	}
	access.Managed, access.Allowed, access.All, access.Self = true, scope != "", scope == k3wire.All, scope == k3wire.Self
	return access, nil
}
