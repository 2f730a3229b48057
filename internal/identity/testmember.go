package identity

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
)

// TestDoor is how the audit log knows a test member's calls.
const TestDoor = "test"

// The faults that keep test members and real ones apart.
var (
	ErrNotTestMember  = fault.Define("not_test_member", http.StatusForbidden)
	ErrSharedIdentity = fault.Define("shared_identity", http.StatusConflict)
)

// AddTest creates a test member, whom acceptance tests are replayed as. What a
// test member reads is shown to an administrator. So nobody can sign in as one,
// one is never who a real member is or was, and neither kind becomes the other.
func (d *Directory) AddTest(ctx context.Context, tx *audit.Tx, login string, profile Profile) (*Member, error) {
	return d.add(ctx, tx, login, profile, &Member{Test: true})
}

// TestMembers lists those who are enabled, by login.
func (d *Directory) TestMembers() []*Member {
	return slices.DeleteFunc(d.Members(), func(m *Member) bool { return !m.Test || m.Disabled })
}

// TestMember returns the test member with a login, if they are enabled.
func (d *Directory) TestMember(login string) (*Member, error) {
	member := d.ByLogin(login)
	if member == nil || !member.Test || member.Disabled {
		return nil, errNotTest(login)
	}
	return member, nil
}

// CheckTest reports a login that is no test member's, as a transaction sees it.
func (d *Directory) CheckTest(ctx context.Context, tx *audit.Tx, login string) error {
	member, err := d.load(ctx, tx, "login", NormalLogin(login))
	if errors.Is(err, fault.NotFound) || err == nil && !member.Test {
		return errNotTest(login)
	}
	return err
}

func errNotTest(login string) error {
	return ErrNotTestMember.New("%.100q is no enabled test member; cases are never replayed as a real member", login)
}

// ActAsTest returns a test member as an assistant's caller. Nobody learns the
// pass's secret; end it with [Directory.Revoke].
func (d *Directory) ActAsTest(ctx context.Context, tester Caller, login string, lifetime time.Duration) (Caller, error) {
	member, err := d.TestMember(login)
	if err != nil {
		return Caller{}, err
	}
	caller := Caller{Member: member, Door: TestDoor, TesterID: tester.Member.ID}
	err = d.configureAs(ctx, tester, func(tx *audit.Tx) error {
		caller.Pass, _, err = issue(ctx, tx, member.ID, Pass{Kind: Assistant, Name: tester.Member.Login}, lifetime)
		tx.Record(audit.Entry{Action: "member.test", Subject: member.ID})
		return err
	})
	return caller, err
}

func errNoSignIn(m *Member) error {
	return fault.Invalid.New("%s is a test member, whom nobody can sign in as", m.Login)
}

// plainIdentity leaves out what a system could read as a list or a pattern.
var plainIdentity = regexp.MustCompile(`^[\pL\pN._@-]+$`)

// keepApart refuses a test member who would share an identity or a credential
// with a real one, and the other way round. A real member's are remembered for
// good, since their records stay under an identity that they no longer have.
func (d *Directory) keepApart(ctx context.Context, tx *audit.Tx, m *Member) error {
	if m.Test {
		if m.HasRole(RoleAdmin, RoleAuditor) {
			return fault.Invalid.New("a test member cannot be an administrator or an auditor")
		}
		if _, err := tx.Exec(ctx, `DELETE FROM identity_holders WHERE member_id = $1`, m.ID); err != nil {
			return err
		}
	}
	for key, id := range m.Identities {
		if m.Test && !plainIdentity.MatchString(id) {
			return fault.Invalid.New("a test member's identity on %s takes only letters, digits and . _ @ -", key)
		}
		// Attributes count alike, since a review can point a scope at any of them.
		connection, _, _ := strings.Cut(key, ".")
		if err := d.hold(ctx, tx, m, "identity", connection, looseIdentity(id)); err != nil {
			return err
		}
	}
	for connection, credential := range m.credentials {
		if credential.Refresh != "" {
			continue // nobody is shown such a token, and each renewal would leave a row for good
		}
		if err := d.hold(ctx, tx, m, "credential", connection, credential.Username+":"+credential.Secret); err != nil {
			return err
		}
	}
	return nil
}

var paddedNumber = regexp.MustCompile(`^0*(\d+?)(?:\.0*)?$`)

// looseIdentity makes equal what a business system may take for the same person.
func looseIdentity(id string) string {
	return paddedNumber.ReplaceAllString(strings.ToLower(norm.NFKC.String(id)), "$1")
}

func (d *Directory) hold(ctx context.Context, tx *audit.Tx, m *Member, what, connection, value string) error {
	digest := d.keys.Digest("holder", what, connection, value)
	err := tx.QueryRowContext(ctx, `SELECT 1 FROM identity_holders WHERE digest = $1 AND test <> $2 LIMIT 1`, digest, m.Test).Scan(new(int))
	if err == nil {
		return ErrSharedIdentity.New("%s cannot have that %s on %s: a test member never shares one with a real member, past or present", m.Login, what, connection).
			With("connection", connection)
	} else if !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	_, err = tx.Exec(ctx, `INSERT INTO identity_holders (digest, test, member_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, digest, m.Test, m.ID)
	return err
}
