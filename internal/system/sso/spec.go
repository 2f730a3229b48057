package sso

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

// Kind is a provider's protocol.
type Kind string

// The kinds. Active Directory is LDAP with other names for the attributes.
const (
	OIDC            Kind = "oidc"
	LDAP            Kind = "ldap"
	ActiveDirectory Kind = "activeDirectory"
)

// Spec is what an administrator says of a provider.
type Spec struct {
	Name string `json:"name" required:"false"`
	Kind Kind   `json:"kind" enum:"oidc,ldap,activeDirectory"`
	URL  string `json:"url" doc:"The issuer, or the directory's ldaps:// or ldap:// address. The latter uses StartTLS."`
	CA   string `json:"ca,omitempty" doc:"PEM certificates to trust beside the machine's own."`
	// Unencrypted must be asked for, since members' passwords or tokens then cross the network in the clear.
	Unencrypted bool   `json:"unencrypted,omitempty" doc:"Allows an http:// issuer elsewhere than on loopback, or ldap:// without StartTLS."`
	Client      string `json:"client,omitempty" doc:"The client's id, or the DN of the account that searches the directory."`

	Scopes    []string `json:"scopes,omitempty" doc:"OIDC: beside openid, profile and email."`
	LapseDays int      `json:"lapseDays,omitempty" doc:"OIDC: a member who has not signed in for so long is disabled until they do. The default is 30."`
	Base      string   `json:"base,omitempty" doc:"LDAP: the DN below which people are."`
	Filter    string   `json:"filter,omitempty" doc:"LDAP: the entries that are people."`

	Open       bool                `json:"open,omitempty" doc:"Whoever it admits becomes a member. Otherwise an administrator gives a member their identity there first."`
	Groups     []string            `json:"groups,omitempty" doc:"It admits only those in one of these groups. In a directory a group is its DN."`
	Roles      map[string][]string `json:"roles,omitempty" doc:"The roles that each group gives."`
	Attributes Attributes          `json:"attributes,omitzero"`
	Identities map[string]string   `json:"identities,omitempty" doc:"The attribute that holds each identity, by connection or connection.attribute."`
}

// Attributes names the claims or LDAP attributes that hold a profile. All but the manager have a default.
type Attributes struct {
	Subject string `json:"subject,omitempty" doc:"What never changes, and is never given to another."`
	Login   string `json:"login,omitempty"`
	Name    string `json:"name,omitempty"`
	Email   string `json:"email,omitempty"`
	Groups  string `json:"groups,omitempty"`
	Manager string `json:"manager,omitempty" doc:"Holds the manager's DN, or for OIDC their subject or login."`
}

const defaultLapseDays, maxLapseDays = 30, 3650

var (
	defaults = map[Kind]Spec{
		OIDC: {Attributes: Attributes{Subject: "sub", Login: "preferred_username", Name: "name", Email: "email", Groups: "groups"}},
		LDAP: {Filter: "(objectClass=person)", Attributes: Attributes{Subject: "entryUUID", Login: "uid", Name: "cn", Email: "mail", Groups: "memberOf"}},
		ActiveDirectory: {Filter: "(&(objectCategory=person)(objectClass=user))",
			Attributes: Attributes{Subject: "objectGUID", Login: "sAMAccountName", Name: "displayName", Email: "mail", Groups: "memberOf"}},
	}
	codePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,39}$`)
)

func (s Spec) withDefaults() Spec {
	or := func(given *string, usual string) { *given = cmp.Or(strings.TrimSpace(*given), usual) }
	usual, a := defaults[s.Kind], &s.Attributes
	or(&s.URL, "")
	or(&s.Client, "")
	or(&s.Filter, usual.Filter)
	or(&a.Subject, usual.Attributes.Subject)
	or(&a.Login, usual.Attributes.Login)
	or(&a.Name, usual.Attributes.Name)
	or(&a.Email, usual.Attributes.Email)
	or(&a.Groups, usual.Attributes.Groups)
	or(&a.Manager, "")
	s.LapseDays = cmp.Or(s.LapseDays, defaultLapseDays)
	return s
}

func (s Spec) check(code string) error {
	switch _, known := defaults[s.Kind]; {
	case !codePattern.MatchString(code):
		return fault.Invalid.New("a provider's code is a letter and up to 39 letters, digits, _ and -")
	case !known:
		return fault.Invalid.New("a provider's kind is oidc, ldap or activeDirectory")
	case s.LapseDays < 1 || s.LapseDays > maxLapseDays:
		return fault.Invalid.New("lapseDays is from 1 to %d", maxLapseDays)
	case s.Identities[code] != "":
		return fault.Invalid.New("the identity on %s itself is its subject; name that under attributes", code)
	}
	return identity.CheckRoles(s.roles())
}

// roles are all that the provider gives.
func (s Spec) roles() []string { return slices.Concat(slices.Collect(maps.Values(s.Roles))...) }

// origin says whose subjects these are. The same one elsewhere, or in another attribute, may be a stranger's.
func (s Spec) origin() string { return s.URL + " " + s.Attributes.Subject }

// account maps a person, given the one value of each of their attributes and which groups they are in.
func (s Spec) account(value func(attribute string) string, in func(group string) bool) identity.Account {
	a := s.Attributes
	account := identity.Account{Subject: value(a.Subject), Login: value(a.Login), Name: value(a.Name), Email: value(a.Email), Manager: value(a.Manager),
		Roles: []string{}, Identities: map[string]string{}, Disabled: len(s.Groups) > 0 && !slices.ContainsFunc(s.Groups, in)}
	for group, roles := range s.Roles {
		if in(group) {
			account.Roles = append(account.Roles, roles...)
		}
	}
	for key, attribute := range s.Identities {
		account.Identities[key] = value(attribute)
	}
	return account
}
