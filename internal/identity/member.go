// Package identity knows the members, and who is calling.
//
// All members are held in memory, so that a call costs no query. A change
// reaches memory when its transaction commits, which is why every method that
// takes an [audit.Tx] needs one from [audit.Log.Configure].
package identity

import (
	"net/mail"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/pattern"
)

// The built-in roles. An organisation makes its own by giving them to members.
const (
	RoleMember  = "member"
	RoleAdmin   = "admin"
	RoleAuditor = "auditor"
)

const maxNameLength, maxEmailLength = 100, 254

// Member is a person. A value that the directory hands out is never changed.
type Member struct {
	ID    string `json:"id"`
	Login string `json:"login"`
	Profile
	// Test is fixed when the member is added: see [Directory.AddTest].
	Test  bool            `json:"test,omitempty" doc:"A test member, whom nobody can sign in as."`
	Links map[string]Link `json:"links,omitempty" doc:"Their accounts at sign-in providers, by its code."`
	// Notice is the last thing that an administrator did to this account, until
	// the member has seen it.
	Notice *Notice `json:"notice,omitempty"`

	passwordHash PasswordHash
	credentials  map[string]boundCredential
}

// Profile is what an administrator decides about a member.
type Profile struct {
	Name  string   `json:"name"`
	Roles []string `json:"roles"`
	// Identities says who they are on each connection. The key is the connection's
	// code, or "code.attribute" for a named attribute.
	Identities map[string]string `json:"identities"`
	Manager    string            `json:"manager,omitempty" doc:"The login of whom they report to."`
	Email      string            `json:"email,omitempty" doc:"Where they are told of their items. It proves nothing about who they are."`
	Disabled   bool              `json:"disabled"`
}

// Notice tells a member that their account was changed by someone else.
type Notice struct {
	Kind string  `json:"kind" enum:"password_reset,identity_changed"`
	By   string  `json:"by" doc:"The administrator's name; empty for the bundle or the command line."`
	At   db.Time `json:"at"`
}

// boundCredential is given only to the origin that it was entered for, so that
// pointing a connection elsewhere does not hand members' secrets over.
type boundCredential struct {
	adapter.Credential
	Origin string `json:"origin"`
}

// HasRole reports whether the member has one of roles.
func (m *Member) HasRole(roles ...string) bool {
	return slices.ContainsFunc(roles, func(role string) bool { return slices.Contains(m.Roles, role) })
}

// Admitted reports whether a list of allowed roles lets the member in. An empty list admits everyone.
func (m *Member) Admitted(roles []string) bool { return len(roles) == 0 || m.HasRole(roles...) }

// HasPassword reports whether the member can sign in.
func (m *Member) HasPassword() bool { return m.passwordHash != "" }

// Identity returns who the member is on a connection, or nothing. An empty
// attribute asks for their one id.
func (m *Member) Identity(connection, attribute string) string {
	if attribute != "" {
		connection += "." + attribute
	}
	return m.Identities[connection]
}

// Attributes returns the member's named attributes on a connection, or nil.
func (m *Member) Attributes(connection string) (attributes map[string]string) {
	for key, value := range m.Identities {
		if code, name, named := strings.Cut(key, "."); named && code == connection {
			if attributes == nil {
				attributes = map[string]string{}
			}
			attributes[name] = value
		}
	}
	return attributes
}

// Credential returns the member's own credential for a connection at origin.
func (m *Member) Credential(connection, origin string) (adapter.Credential, bool) {
	if stored, ok := m.credentials[connection]; ok && stored.Origin == origin {
		return stored.Credential, true
	}
	return adapter.Credential{}, false
}

var (
	loginPattern = pattern.UpTo(100, `^[\pL\pN][\pL\pN._@+-]*$`)
	rolePattern  = pattern.UpTo(64, `^[\pL\pN][\pL\pN._:-]*$`)
)

// NormalLogin returns a login as it is stored: case and surrounding space do not count.
func NormalLogin(login string) string { return strings.ToLower(strings.TrimSpace(login)) }

// CheckRoles reports the first role whose name cannot be used.
func CheckRoles(roles []string) error {
	for _, role := range roles {
		if !rolePattern.MatchString(role) {
			return fault.Invalid.New("the role %q must be up to 64 letters, digits and . _ : -", role)
		}
	}
	return nil
}

// IsEmail reports whether text is one bare address.
func IsEmail(text string) bool {
	address, err := mail.ParseAddress(text)
	return err == nil && address.Address == text && len(text) <= maxEmailLength
}

func fitsLine(text string) bool {
	return utf8.RuneCountInString(text) <= maxNameLength && !strings.ContainsFunc(text, unicode.IsControl)
}

// Check reports what is wrong with a login and profile.
func Check(login string, p Profile) error {
	if !loginPattern.MatchString(NormalLogin(login)) {
		return fault.Invalid.New("the login %q must be up to 100 letters, digits and . _ @ + -", login)
	}
	if !fitsLine(p.Name) {
		return fault.Invalid.New("a name is one line of at most %d characters", maxNameLength)
	}
	if manager := NormalLogin(p.Manager); manager != "" && (manager == NormalLogin(login) || !loginPattern.MatchString(manager)) {
		return fault.Invalid.New("the manager %.100q must be the login of someone else", p.Manager)
	}
	if email := strings.TrimSpace(p.Email); email != "" && !IsEmail(email) {
		return fault.Invalid.New("%.100q is not one e-mail address, such as name@example.com", p.Email)
	}
	for connection, id := range p.Identities {
		if !fitsLine(id) {
			return fault.Invalid.New("the identity on %s must be one line of at most %d characters", connection, maxNameLength)
		}
	}
	return CheckRoles(p.Roles)
}

// Normal returns the profile as it is stored.
func (p Profile) Normal(login string) Profile {
	if p.Name = strings.TrimSpace(p.Name); p.Name == "" {
		p.Name = login
	}
	if p.Roles = slices.Compact(slices.Sorted(slices.Values(p.Roles))); p.Roles == nil {
		p.Roles = []string{RoleMember}
	}
	identities := map[string]string{}
	for connection, id := range p.Identities {
		if id = strings.TrimSpace(id); id != "" {
			identities[connection] = id
		}
	}
	p.Identities, p.Manager, p.Email = identities, NormalLogin(p.Manager), strings.TrimSpace(p.Email)
	return p
}
