package catalog

import (
	"slices"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

// Adoption is how far the organisation lets the assistant go. Each level includes those before it.
type Adoption string

// The adoption levels.
const (
	AdoptRead    Adoption = "read"
	AdoptDraft   Adoption = "draft"
	AdoptConfirm Adoption = "confirm"
	AdoptRules   Adoption = "rules"
)

var adoptionLevels = []Adoption{AdoptRead, AdoptDraft, AdoptConfirm, AdoptRules}

const maxLowerings = 500

// Includes reports whether a allows all that other does.
func (a Adoption) Includes(other Adoption) bool {
	return slices.Index(adoptionLevels, a) >= slices.Index(adoptionLevels, other)
}

func (a Adoption) check() error {
	if !slices.Contains(adoptionLevels, a) {
		return fault.Invalid.New("the adoption level %q is not read, draft, confirm or rules", a)
	}
	return nil
}

// Lowering holds a role, a connection, or a role on one connection below the organisation's level.
type Lowering struct {
	Role       string   `json:"role,omitempty"`
	Connection string   `json:"connection,omitempty"`
	Adoption   Adoption `json:"adoption" enum:"read,draft,confirm,rules"`
}

// AdoptionFor returns the lowest level that applies to a member on a connection.
// Without a connection it is the most that the member has anywhere.
func (s *Settings) AdoptionFor(member *identity.Member, connection string) Adoption {
	level := s.Adoption
	for _, l := range s.Lowered {
		if (l.Role == "" || member.HasRole(l.Role)) && (l.Connection == "" || l.Connection == connection) && level.Includes(l.Adoption) {
			level = l.Adoption
		}
	}
	return level
}

func (s *Settings) checkAdoption() error {
	if len(s.Lowered) > maxLowerings {
		return fault.Invalid.New("the adoption level is lowered in at most %d places", maxLowerings)
	}
	for _, l := range s.Lowered {
		if l.Role == "" && l.Connection == "" {
			return fault.Invalid.New("a lowered adoption level names a role, a connection or both")
		}
		if err := identity.CheckRoles([]string{l.Role}); err != nil && l.Role != "" {
			return err
		}
		if err := l.Adoption.check(); err != nil {
			return err
		}
	}
	return s.Adoption.check()
}

// checkLowered refuses a new lowering that names no connection: mistyped, it would lower nothing.
func (e *Editor) checkLowered() error {
	for _, l := range e.to.Settings.Lowered {
		if l.Connection != "" && e.Connection(l.Connection) == nil && !slices.Contains(e.before.Settings.Lowered, l) {
			return fault.Invalid.New("the adoption level is lowered for %q, which is no connection", l.Connection)
		}
	}
	return nil
}
