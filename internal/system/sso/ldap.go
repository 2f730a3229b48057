package sso

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-ldap/ldap/v3"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

const pageSize, maxPeople = 500, 100_000

// directory is an LDAP server. An account of its own finds people, and a bind as them checks their password.
type directory struct {
	Spec
	secret    string
	address   *url.URL
	transport *http.Transport
}

func newDirectory(spec Spec, secret string, transport *http.Transport) (*directory, error) {
	address, err := url.Parse(spec.URL)
	if err != nil || address.Hostname() == "" || address.User != nil || address.Scheme != "ldap" && address.Scheme != "ldaps" {
		return nil, fault.Invalid.New("a directory's address starts with ldaps:// or ldap://, and names a host")
	}
	if _, err := ldap.CompileFilter(spec.Filter); err != nil {
		return nil, fault.Invalid.New("the filter is not one such as (objectClass=person): %v", err)
	}
	d := &directory{spec, secret, address, transport}
	for _, name := range append(d.namedGroups(), spec.Base) {
		if normalDN(name) == "" {
			return nil, fault.Invalid.New("%.200q is no DN: the base and each group are written in full, as in cn=sales,ou=groups,dc=example,dc=com", name)
		}
	}
	return d, nil
}

func (d *directory) namedGroups() []string {
	return slices.AppendSeq(slices.Clone(d.Groups), maps.Keys(d.Roles))
}

// connect returns a connection that is bound as the searching account, and closes with ctx.
func (d *directory) connect(ctx context.Context) (*ldap.Conn, error) {
	secure, port := d.address.Scheme == "ldaps", ldap.DefaultLdapPort
	if secure {
		port = ldap.DefaultLdapsPort
	}
	socket, err := d.transport.DialContext(ctx, "tcp", net.JoinHostPort(d.address.Hostname(), cmp.Or(d.address.Port(), port)))
	if err != nil {
		return nil, err
	}
	trust := cmp.Or(d.transport.TLSClientConfig, &tls.Config{MinVersion: tls.VersionTLS12}).Clone()
	trust.ServerName = d.address.Hostname()
	line := socket
	if secure {
		line = tls.Client(socket, trust)
	}
	conn := ldap.NewConn(line, secure)
	conn.SetTimeout(requestTimeout)
	conn.Start()
	context.AfterFunc(ctx, func() { _, _ = socket.Close(), conn.Close() })
	if !secure && !d.Unencrypted {
		if err := conn.StartTLS(trust); err != nil {
			return nil, fmt.Errorf("starting TLS: %w", err)
		}
	}
	if d.Client != "" {
		if err := conn.Bind(d.Client, d.secret); err != nil {
			return nil, fmt.Errorf("binding as %s: %w", d.Client, err)
		}
	}
	return conn, nil
}

// Verify implements [identity.Verifier].
func (d *directory) Verify(ctx context.Context, proof identity.Proof) (account identity.Account, err error) {
	wrong, login := identity.ErrWrongPassword.New("the login or the password is wrong"), identity.NormalLogin(proof.Login)
	if login == "" || proof.Password == "" { // a bind without a password succeeds, as nobody
		return account, wrong
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	conn, err := d.connect(ctx)
	if err != nil {
		return account, err
	}
	people, err := d.people(conn, d.Base, ldap.ScopeWholeSubtree, fmt.Sprintf("(&%s(%s=%s))", d.Filter, d.Attributes.Login, ldap.EscapeFilter(login)))
	if err != nil {
		return account, err
	}
	// A directory takes other spellings for a login, each of which would get guesses of its own.
	if len(people) != 1 || identity.NormalLogin(people[0].value(d.Attributes.Login)) != login {
		return account, wrong
	}
	groups, err := d.groups(conn)
	if err != nil {
		return account, err
	}
	account = d.accountOf(people[0], groups)
	if account.Manager, err = d.subjectAt(conn, account.Manager); err != nil {
		return account, err
	}
	if err = conn.Bind(people[0].DN, proof.Password); ldap.IsErrorWithCode(err, ldap.LDAPResultInvalidCredentials) {
		return identity.Account{}, wrong
	}
	return account, err
}

// subjectAt returns the subject of the person with a DN, or nothing if there is none.
func (d *directory) subjectAt(conn *ldap.Conn, dn string) (string, error) {
	if normalDN(dn) == "" {
		return "", nil
	}
	found, err := d.people(conn, dn, ldap.ScopeBaseObject, d.Filter)
	if len(found) == 1 {
		return found[0].value(d.Attributes.Subject), nil
	} else if ldap.IsErrorAnyOf(err, ldap.LDAPResultNoSuchObject, ldap.LDAPResultReferral) {
		return "", nil
	}
	return "", err
}

func (d *directory) roster(ctx context.Context) (identity.Roster, error) {
	roster := identity.Roster{Complete: true, KnownOnly: !d.Open, WithoutManagers: d.Attributes.Manager == ""}
	ctx, cancel := context.WithTimeout(ctx, rosterTimeout)
	defer cancel()
	conn, err := d.connect(ctx)
	if err != nil {
		return roster, err
	}
	people, err := d.people(conn, d.Base, ldap.ScopeWholeSubtree, d.Filter)
	if err != nil {
		return roster, err
	} else if len(people) == 0 {
		return roster, errors.New("the directory lists nobody with a subject and a login; check the base, the filter and the account's rights")
	}
	groups, err := d.groups(conn)
	if err != nil {
		return roster, err
	}
	subjects, holders := map[string]string{}, map[string]string{}
	for _, person := range people {
		subject := person.value(d.Attributes.Subject)
		if other := holders[subject]; other != "" {
			return roster, fmt.Errorf("%s and %s have the same %s", other, person.DN, d.Attributes.Subject)
		}
		subjects[normalDN(person.DN)], holders[subject] = subject, person.DN
	}
	for _, person := range people {
		account := d.accountOf(person, groups)
		account.Manager = subjects[normalDN(account.Manager)]
		roster.Accounts = append(roster.Accounts, account)
	}
	return roster, nil
}

func (d *directory) test(ctx context.Context) (Tested, error) {
	roster, err := d.roster(ctx)
	return Tested{People: admitted(roster)}, err
}

// people searches. A list that the server cuts short is an error, since those left out would count as leavers.
func (d *directory) people(conn *ldap.Conn, base string, scope int, filter string) (people []person, err error) {
	a := d.Attributes
	wanted := slices.Concat([]string{a.Subject, a.Login, a.Name, a.Email, a.Groups, a.Manager}, statusAttributes, slices.Collect(maps.Values(d.Identities)))
	wanted = slices.DeleteFunc(wanted, func(name string) bool { return name == "" })
	request := &ldap.SearchRequest{BaseDN: base, Scope: scope, Filter: filter, Attributes: wanted, SizeLimit: maxPeople, EnforceSizeLimit: true}
	result, err := conn.SearchWithPaging(request, pageSize)
	if err != nil {
		return nil, fmt.Errorf("searching %s: %w", base, err)
	}
	for _, entry := range result.Entries {
		if p := (person{entry}); p.value(a.Subject) != "" && p.value(a.Login) != "" {
			people = append(people, p)
		}
	}
	return people, nil
}

// group is one that the provider names, with the DNs and logins that it lists.
type group struct {
	dn      string
	members map[string]bool
}

// groups reads those that the provider names, for directories that keep no memberOf.
func (d *directory) groups(conn *ldap.Conn) (map[string]group, error) {
	groups := map[string]group{}
	for _, name := range d.namedGroups() {
		result, err := conn.Search(&ldap.SearchRequest{BaseDN: name, Filter: "(objectClass=*)", Attributes: []string{"member", "uniqueMember", "memberUid"}})
		if err != nil {
			return nil, fmt.Errorf("reading the group %s: %w", name, err)
		} else if len(result.Entries) != 1 {
			return nil, fmt.Errorf("the group %s cannot be read", name)
		}
		groups[name] = group{normalDN(name), map[string]bool{}}
		for _, attribute := range result.Entries[0].Attributes {
			for _, member := range attribute.Values {
				if strings.EqualFold(attribute.Name, "memberUid") {
					groups[name].members["login "+member] = true
				} else {
					groups[name].members[normalDN(member)] = true
				}
			}
		}
	}
	return groups, nil
}

func (d *directory) accountOf(p person, groups map[string]group) identity.Account {
	dn, login, memberOf := normalDN(p.DN), p.value(d.Attributes.Login), map[string]bool{}
	for _, name := range p.GetEqualFoldAttributeValues(d.Attributes.Groups) {
		memberOf[normalDN(name)] = true
	}
	account := d.account(p.value, func(name string) bool {
		g := groups[name]
		return memberOf[g.dn] || g.members[dn] || g.members["login "+login]
	})
	account.Disabled = account.Disabled || p.disabled(time.Now())
	return account
}
