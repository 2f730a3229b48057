package roster

import (
	"maps"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

// Unmapped lists who lacks an identity that a connection or a published capability needs.
type Unmapped struct {
	Connection string   `json:"connection" doc:"Its code."`
	Attribute  string   `json:"attribute,omitempty"`
	Logins     []string `json:"logins"`
}

// Unmapped reports who would be refused a capability that their roles admit, for want of an identity.
func (r Roster) Unmapped() []Unmapped {
	members := map[string]*identity.Member{}
	for _, member := range r.Members.Members() {
		members[member.Login] = member
	}
	return r.unmapped(members)
}

func (r Roster) unmapped(members map[string]*identity.Member) []Unmapped {
	snapshot, needs := r.Catalog.Now(), r.needs()
	logins, list := slices.Sorted(maps.Keys(members)), []Unmapped{}
	for _, key := range slices.Sorted(maps.Keys(needs)) {
		code, attribute, _ := strings.Cut(key, ".")
		connection, lacking := snapshot.Connection(code), Unmapped{Connection: code, Attribute: attribute}
		for _, login := range logins {
			m := members[login]
			if connection != nil && !m.Disabled && !m.Test && m.Identities[key] == "" && m.Admitted(connection.Roles) && m.Admitted(needs[key]) {
				lacking.Logins = append(lacking.Logins, login)
			}
		}
		if lacking.Logins != nil {
			list = append(list, lacking)
		}
	}
	return list
}

// needs returns, by the key of each identity that is needed, the roles that need it. None means everyone.
func (r Roster) needs() map[string][]string {
	snapshot, needs := r.Catalog.Now(), map[string][]string{}
	need := func(key string, roles []string) {
		if known, seen := needs[key]; len(roles) == 0 || seen && known == nil {
			needs[key] = nil
		} else {
			needs[key] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(known, roles))))
		}
	}
	for _, c := range snapshot.Capabilities() {
		if c.Status != catalog.Published {
			continue
		}
		if scope := c.Review.Scope; scope.Kind != catalog.ScopeAll {
			need(strings.TrimSuffix(c.Connection+"."+scope.Attribute, "."), r.Catalog.Roles(c))
		}
		if snapshot.Connection(c.Connection).NeedsIdentity() {
			need(c.Connection, r.Catalog.Roles(c))
		}
	}
	return needs
}
