package identity

import (
	"cmp"
	"context"
	"fmt"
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
		if subject := member.Identities[provider.Code]; subject != "" {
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

// freeLogin is the account's own login, unless that is taken or cannot be one here.
func (d *Directory) freeLogin(provider Provider, account Account, taken map[string]bool) (login string) {
	for _, login = range []string{account.Login, account.Login + "@" + provider.Code, account.Subject + "@" + provider.Code} {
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
	profile := Profile{Name: account.displayName(), Roles: append([]string{RoleMember}, account.Roles...), Manager: manager,
		Identities: map[string]string{provider.Code: account.Subject}}
	return d.add(ctx, tx, login, profile, &Member{Links: map[string]Link{provider.Code: {account.Subject, account.Login, hashOf(provider.Origin), false}}})
}

// follow brings a member into line with their account. It returns known itself if nothing differs.
// Someone who comes back is enabled again only if it was their leaving that disabled them.
func (d *Directory) follow(ctx context.Context, tx *audit.Tx, provider Provider, account Account, known *Member, manager string) (*Member, error) {
	profile, old := known.Profile, known.Links[provider.Code]
	link := Link{account.Subject, account.Login, hashOf(provider.Origin), account.Disabled && (old.Left || !known.Disabled)}
	profile.Name, profile.Manager, profile.Disabled = cmp.Or(account.displayName(), known.Name), manager, account.Disabled || known.Disabled && !old.Left
	if account.Roles != nil {
		profile.Roles = append(slices.DeleteFunc(slices.Clone(known.Roles), func(role string) bool {
			return role != RoleMember && slices.Contains(provider.Roles, role)
		}), account.Roles...)
	}
	if profile = profile.normal(known.Login); link == old && reflect.DeepEqual(profile, known.Profile) {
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
	if member.Disabled && !known.Disabled {
		if err := d.reset(ctx, tx, member); err != nil {
			return nil, err
		}
	}
	return member, d.save(ctx, tx, member)
}
