package identity

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
)

// Roster is everyone whom a provider lists.
type Roster struct {
	Accounts []Account
	// Complete means that whoever is not listed has left.
	Complete bool
	// KnownOnly adds nobody, and WithoutManagers leaves members' managers as they are.
	KnownOnly, WithoutManagers bool
}

// Synced says, by login, what following a roster did.
type Synced struct {
	Added     []string `json:"added"`
	Updated   []string `json:"updated"`
	Left      []string `json:"left" doc:"They are now disabled."`
	Unchanged int      `json:"unchanged"`
	Conflicts []string `json:"conflicts" doc:"Why some accounts were left out."`
	Complete  bool     `json:"complete" doc:"If not, the list may lack people, so nobody was disabled for being absent from it."`
	WithRoles bool     `json:"withRoles" doc:"If not, roles follow only at each member's next sign-in."`
}

// Sync adds the people of a provider's roster, updates their names, roles and managers, and disables the leavers.
func (d *Directory) Sync(ctx context.Context, tx *audit.Tx, provider Provider, roster Roster) (Synced, error) {
	report := Synced{Added: []string{}, Updated: []string{}, Left: []string{}, Conflicts: []string{}, Complete: roster.Complete,
		WithRoles: slices.ContainsFunc(roster.Accounts, func(a Account) bool { return a.Roles != nil })}
	links := d.newLinker(provider)
	// Logins are settled first, since a manager may be new as well.
	var accounts []Account
	logins, taken := map[string]string{}, map[string]bool{}
	for _, account := range links.withLeavers(roster) {
		known, err := links.find(account)
		switch {
		case err != nil:
			report.Conflicts = append(report.Conflicts, err.Error())
			continue
		case known != nil:
			logins[account.Subject] = known.Login
		case account.Disabled || roster.KnownOnly:
			continue
		default:
			login := d.freeLogin(provider, account, taken)
			logins[account.Subject], taken[login] = login, true
		}
		accounts = append(accounts, account)
	}
	for _, account := range accounts {
		if err := d.syncAccount(ctx, tx, links, account, logins, roster.WithoutManagers, &report); err != nil {
			return report, err
		}
	}
	return report, nil
}

func (d *Directory) syncAccount(ctx context.Context, tx *audit.Tx, links linker, account Account, logins map[string]string, keepManager bool, report *Synced) error {
	login, manager := logins[account.Subject], logins[account.Manager]
	known, _ := links.find(account) // conflicts are left out already
	if known == nil {
		report.Added = append(report.Added, login)
		_, err := d.join(ctx, tx, links.Provider, account, login, manager)
		return err
	}
	if keepManager || account.Disabled {
		manager = known.Manager // who may still need a leaver's records
	}
	switch member, err := d.follow(ctx, tx, links.Provider, account, known, manager); {
	case err != nil:
		return err
	case member == known:
		report.Unchanged++
	case member.Disabled && !known.Disabled:
		report.Left = append(report.Left, login)
	default:
		report.Updated = append(report.Updated, login)
	}
	return nil
}

// Absent returns a roster of leavers: a provider's members who have not signed in since a time.
func (d *Directory) Absent(ctx context.Context, q db.Querier, provider Provider, since time.Time) (roster Roster, err error) {
	members, err := db.List(ctx, q, d.scanMember, selectMembers+` WHERE signed_in_at < $1`, db.At(since))
	for _, member := range members {
		// Another provider that knows them may say that they have not left.
		if link := member.Links[provider.Code]; member.linkedTo(provider) && len(member.Links) == 1 && !member.Disabled {
			roster.Accounts = append(roster.Accounts, Account{Subject: link.Subject, Login: link.Login, Disabled: true})
		}
	}
	return roster, err
}

// withLeavers adds to a complete roster those whom this very server once knew, and no longer lists.
func (l linker) withLeavers(roster Roster) []Account {
	accounts, absent := slices.Clone(roster.Accounts), maps.Clone(l.bySubject)
	for _, account := range accounts {
		delete(absent, account.Subject)
	}
	for _, subject := range slices.Sorted(maps.Keys(absent)) {
		if member := absent[subject][0]; roster.Complete && member.linkedTo(l.Provider) {
			accounts = append(accounts, Account{Subject: subject, Login: member.Links[l.Code].Login, Disabled: true})
		}
	}
	return accounts
}
