package sso

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

// lister is a protocol that can list its people.
type lister interface {
	roster(context.Context) (identity.Roster, error)
}

// Sync brings the members into line with a directory. An OpenID Connect provider
// lists nobody, so there it disables those who have stayed away for too long.
func (p *Providers) Sync(ctx context.Context, actor audit.Actor, code string, now time.Time) (synced identity.Synced, err error) {
	provider := p.Provider(code)
	if provider == nil {
		return synced, errNoProvider(code)
	}
	var roster identity.Roster
	directory, lists := provider.protocol.(lister)
	if lists {
		if roster, err = directory.roster(ctx); err != nil {
			return synced, errWithCause(err)
		}
	}
	err = p.Log.Configure(ctx, actor, func(tx *audit.Tx) error {
		place, unattended := p.forSignIn(provider), actor.MemberID == ""
		if p.Provider(code) != provider {
			return fault.Conflict.New("the provider changed while it was being read; try again")
		}
		if !lists {
			if roster, err = p.Members.Absent(ctx, tx, place, now.AddDate(0, 0, -provider.withDefaults().LapseDays)); err != nil {
				return err
			}
		}
		if synced, err = p.Members.Sync(ctx, tx, place, roster); err != nil {
			return err
		}
		// What disabling ends does not come back, and a wrong filter looks just like this.
		if left := len(synced.Left); lists && unattended && left > max(fewLeavers, admitted(roster)) {
			return fault.Conflict.New("%d members would be disabled, which is most; if that is right, sync in the console", left)
		}
		if !unattended || len(synced.Added)+len(synced.Updated)+len(synced.Left) > 0 {
			tx.Record(audit.Entry{Action: "member.sync", Subject: code,
				Detail: map[string]int{"listed": len(roster.Accounts), "added": len(synced.Added), "updated": len(synced.Updated), "left": len(synced.Left)}})
		}
		return nil
	})
	return synced, err
}

// SyncAll syncs each provider.
func (p *Providers) SyncAll(ctx context.Context) (err error) {
	for _, provider := range p.List() {
		if _, failed := p.Sync(ctx, audit.Server, provider.Code, time.Now()); failed != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", provider.Code, failed))
		}
	}
	return err
}

func admitted(roster identity.Roster) (count int) {
	for _, account := range roster.Accounts {
		if !account.Disabled {
			count++
		}
	}
	return count
}
