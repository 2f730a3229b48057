package identity

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/audit"
)

// Link is what a provider last said of a member.
type Link struct {
	Subject string `json:"subject"`
	Login   string `json:"login"`
	Server  string `json:"server" doc:"A digest of the provider's address."`
	Left    bool   `json:"left,omitempty" doc:"They are disabled because the provider said that they had left."`
}

func (m *Member) linkedTo(provider Provider) bool {
	link, ok := m.Links[provider.Code]
	return ok && link.Subject == m.Identities[provider.Code] && link.Server == hashOf(provider.Origin)
}

// linker finds the members whose identity on a provider is an account's subject.
type linker struct {
	Provider
	bySubject map[string][]*Member
}

func (d *Directory) newLinker(provider Provider) linker {
	l := linker{provider, map[string][]*Member{}}
	d.mu.RLock()
	defer d.mu.RUnlock()
	for _, member := range d.byID {
		if subject := member.Identities[provider.Code]; subject != "" && !d.isEmergencyAdmin(member) {
			l.bySubject[subject] = append(l.bySubject[subject], member)
		}
	}
	return l
}

// find returns the account's member, or nil if it has none.
func (l linker) find(account Account) (member *Member, err error) {
	for _, candidate := range l.bySubject[account.Subject] {
		if member != nil {
			return nil, ErrNotAdmitted.New("two members have the identity %s on %s; an administrator must change one", account.Subject, l.Name)
		}
		if member = candidate; member.Test {
			return nil, ErrNotAdmitted.New("the identity %s on %s is a test member's", account.Subject, l.Name)
		}
		// After a move to another server, the id alone could be a stranger's.
		if link := member.Links[l.Code]; link.Subject == account.Subject && !member.linkedTo(l.Provider) && !strings.EqualFold(link.Login, account.Login) {
			return nil, ErrNotAdmitted.New("the id %s was another login's before %s moved; an administrator must correct that member's identity", account.Subject, l.Name)
		}
	}
	return member, err
}

// loginOf returns the login here of the one member whom the provider knows by a subject, or else by a login.
func (l linker) loginOf(name string) string {
	found := l.bySubject[name]
	if found == nil && name != "" {
		for _, members := range l.bySubject {
			if strings.EqualFold(members[0].Links[l.Code].Login, name) {
				found = append(found, members...)
			}
		}
	}
	if len(found) != 1 {
		return ""
	}
	return found[0].Login
}

// over returns a profile with what the account says. A value that a profile cannot hold counts
// as none, so that one odd entry does not stop a roster; so does being one's own manager.
func (a Account) over(profile Profile, login, manager string) Profile {
	profile.Name, profile.Manager, profile.Identities = cmp.Or(a.displayName(), profile.Name), manager, maps.Clone(profile.Identities)
	if manager == login {
		profile.Manager = ""
	}
	if IsEmail(a.Email) {
		profile.Email = a.Email
	}
	for key, id := range a.Identities {
		if profile.Identities[key] = id; !fitsLine(id) {
			delete(profile.Identities, key)
		}
	}
	return profile
}

// freeLogin is the account's own login, unless that is taken or cannot be one here.
func (d *Directory) freeLogin(provider Provider, account Account, taken map[string]bool) (login string) {
	for _, login = range []string{account.Login, account.Login + "@" + provider.Code, account.Subject + "@" + provider.Code,
		hashOf(account.Subject)[:12] + "@" + provider.Code} {
		if login = NormalLogin(login); loginPattern.MatchString(login) && d.ByLogin(login) == nil && !taken[login] {
			break
		}
	}
	return login
}

// displayName is the account's name as one line of a length that a profile takes.
func (a Account) displayName() string {
	return fmt.Sprintf("%.*s", maxNameLength, strings.Join(strings.FieldsFunc(a.Name, func(r rune) bool { return r <= ' ' || r >= 0x7f && r < 0xa0 }), " "))
}

func (d *Directory) join(ctx context.Context, tx *audit.Tx, provider Provider, account Account, login, manager string) (*Member, error) {
	profile := account.over(Profile{Roles: append([]string{RoleMember}, account.Roles...), Identities: map[string]string{provider.Code: account.Subject}}, login, manager)
	return d.add(ctx, tx, login, profile, &Member{Links: map[string]Link{provider.Code: {account.Subject, account.Login, hashOf(provider.Origin), false}}})
}

// follow brings a member into line with their account. It returns known itself if nothing differs.
// Someone who comes back is enabled again only if it was their leaving that disabled them.
func (d *Directory) follow(ctx context.Context, tx *audit.Tx, provider Provider, account Account, known *Member, manager string) (*Member, error) {
	profile, old := account.over(known.Profile, known.Login, manager), known.Links[provider.Code]
	link := Link{account.Subject, account.Login, hashOf(provider.Origin), account.Disabled && (old.Left || !known.Disabled)}
	profile.Disabled = account.Disabled || known.Disabled && !old.Left
	if account.Roles != nil {
		profile.Roles = append(slices.DeleteFunc(slices.Clone(known.Roles), func(role string) bool {
			return role != RoleMember && slices.Contains(provider.Roles, role)
		}), account.Roles...)
	}
	if profile = profile.Normal(known.Login); link == old && reflect.DeepEqual(profile, known.Profile) {
		return known, nil
	}
	member, err := d.load(ctx, tx, "id", known.ID)
	if err = cmp.Or(err, Check(known.Login, profile)); err != nil {
		return nil, err
	}
	if member.Links == nil {
		member.Links = map[string]Link{}
	}
	member.Profile, member.Links[provider.Code] = profile, link
	tx.Record(audit.Entry{Action: "member.update", Subject: member.ID,
		Detail: map[string]any{"login": member.Login, "provider": provider.Code, "before": known.Profile, "after": profile}})
	return d.saveProfile(ctx, tx, member, known.Profile, old.Server != "" && old.Server != link.Server, provider.Name)
}
