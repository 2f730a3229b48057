package ruoyi

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/identity"
)

const (
	enabled = 0
	// allData is the data scope of a role that sees every department.
	allData = 1
	// roleReaders bounds the requests at one time, since RuoYi gives roles user by user.
	roleReaders = 8
)

type user struct {
	ID, DeptID         id
	Username, Nickname string
	Status             int
}

func (u user) account() identity.Account {
	return identity.Account{Subject: string(u.ID), Login: u.Username, Name: u.Nickname, Disabled: u.Status != enabled}
}

type department struct {
	ID, ParentID, LeaderUserID id
}

type role struct {
	ID                id
	Code              string
	Status, DataScope int
}

// Lists reports whether the connection has an account with which to read the roster.
func (c *client) Lists() bool { return c.endpoint.Setting("syncUsername") != "" }

// Roster lists RuoYi's users, with their managers. Their roles take a request each, and a permission that the account may lack.
func (c *client) Roster(ctx context.Context, withRoles bool) (roster identity.Roster, err error) {
	token, err := c.grant(ctx, values{"grant_type": "password", "username": c.endpoint.Setting("syncUsername"), "password": c.endpoint.Setting("syncPassword")})
	if err != nil {
		return roster, err
	}
	// A token that cannot be revoked runs out by itself.
	defer func() { _ = c.oauth(ctx, http.MethodDelete, tokenPath, values{"token": token.Secret}, nil) }()
	own, _, err := c.accountWithRoles(ctx, token)
	if err != nil {
		return roster, err
	}
	users, roles := map[id]user{}, map[id]role{}
	steady, err := eachPage(ctx, c, token, "/system/user/page", func(page []user) bool {
		for _, u := range page {
			users[u.ID] = u
		}
		return true
	})
	if err != nil {
		return roster, err
	}
	_, err = eachPage(ctx, c, token, "/system/role/page", func(page []role) bool {
		for _, r := range page {
			if r.Status == enabled {
				roles[r.ID] = r
				// A narrower data scope hides people who have not left.
				roster.Complete = roster.Complete || steady && r.DataScope == allData && slices.Contains(own, r.Code)
			}
		}
		return true
	})
	if err != nil {
		return roster, err
	}
	var departments []department
	if err := c.get(ctx, token, "/system/dept/list", nil, &departments); err != nil {
		return roster, err
	}
	if roster.Accounts = withManagers(users, departments); !withRoles {
		return roster, nil
	}
	return roster, c.addRoles(ctx, token, roster.Accounts, roles)
}

// withManagers gives each user the nearest leader above them who has not left.
func withManagers(users map[id]user, departments []department) (accounts []identity.Account) {
	byID := make(map[id]department, len(departments))
	for _, d := range departments {
		byID[d.ID] = d
	}
	for _, key := range slices.Sorted(maps.Keys(users)) {
		account, at := users[key].account(), users[key].DeptID
		for range departments { // at most, even if their parents make a ring
			d, ok := byID[at]
			if leader, listed := users[d.LeaderUserID]; listed && leader.ID != key && leader.Status == enabled {
				account.Manager = string(leader.ID)
			}
			if at = d.ParentID; !ok || account.Manager != "" {
				break
			}
		}
		accounts = append(accounts, account)
	}
	return accounts
}

// addRoles leaves roles unknown if the account may not read them: the permission
// for that also lets it assign them, and not every site will give it.
func (c *client) addRoles(ctx context.Context, token adapter.Credential, accounts []identity.Account, roles map[id]role) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(roleReaders)
	for i := range accounts {
		if len(c.Roles) == 0 {
			accounts[i].Roles = []string{}
		}
		if len(c.Roles) == 0 || accounts[i].Disabled {
			continue
		}
		group.Go(func() error {
			var ids []id
			if err := c.get(ctx, token, "/system/permission/list-user-roles", values{"userId": accounts[i].Subject}, &ids); err != nil {
				return err
			}
			codes := make([]string, len(ids))
			for j, key := range ids {
				codes[j] = roles[key].Code
			}
			accounts[i].Roles = c.rolesFor(codes)
			return nil
		})
	}
	if err := group.Wait(); codeOf(err) != forbidden {
		return err
	}
	return nil
}
