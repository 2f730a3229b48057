package identity

import (
	"context"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

const maxTokensPerMember = 100

// NewToken mints a token, with the kind, name and limits of wanted, for a caller
// who is there in person. A lifetime of zero never ends.
func (d *Directory) NewToken(ctx context.Context, caller Caller, wanted Pass, lifetime time.Duration) (Pass, string, error) {
	return d.mint(ctx, caller, wanted, lifetime, func(*audit.Tx, Pass) error { return nil })
}

func (d *Directory) mint(ctx context.Context, caller Caller, wanted Pass, lifetime time.Duration, also func(*audit.Tx, Pass) error) (pass Pass, secret string, err error) {
	switch wanted.Name = strings.TrimSpace(wanted.Name); {
	case !caller.InPerson():
		return pass, "", caller.RequireInPerson()
	case wanted.Kind != Assistant && wanted.Kind != Admin:
		return pass, "", fault.Invalid.New("a token is of the kind %q or %q", Assistant, Admin)
	case wanted.Kind == Admin && !caller.Member.HasRole(RoleAdmin):
		return pass, "", fault.Forbidden.New("only an administrator can make an admin token")
	case wanted.Name == "" || utf8.RuneCountInString(wanted.Name) > maxNameLength || strings.ContainsFunc(wanted.Name, unicode.IsControl):
		return pass, "", fault.Invalid.New("a token needs a name of at most %d characters", maxNameLength)
	}
	err = d.configureAs(ctx, caller, func(tx *audit.Tx) error {
		if tokens, err := listTokens(ctx, tx, caller.Member.ID); err != nil {
			return err
		} else if len(tokens) >= maxTokensPerMember {
			return fault.Invalid.New("a member has at most %d tokens and connected agents; revoke one first", maxTokensPerMember)
		}
		if pass, secret, err = issue(ctx, tx, caller.Member.ID, wanted, lifetime); err != nil {
			return err
		}
		tx.Record(audit.Entry{Action: "token.create", Subject: pass.ID, Detail: pass})
		return also(tx, pass)
	})
	return pass, secret, err
}

// Tokens lists a member's tokens and grants.
func (d *Directory) Tokens(ctx context.Context, memberID string) ([]Pass, error) {
	return listTokens(ctx, d.db, memberID)
}

func listTokens(ctx context.Context, q db.Querier, memberID string) ([]Pass, error) {
	return db.List(ctx, q, scanPass, selectPasses+` WHERE member_id = $1 AND kind IN ($2, $3) ORDER BY id DESC`,
		memberID, Assistant, Admin)
}
