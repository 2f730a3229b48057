package identity

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

// SessionLifetime is how long a sign-in lasts: a working day.
const SessionLifetime = 12 * time.Hour

// ErrWrongPassword does not say whether the login exists.
var ErrWrongPassword = fault.Define("wrong_password", http.StatusUnauthorized)

// Session is a new browser sign-in.
type Session struct {
	Member *Member
	Secret string
}

// SignIn checks a password that came from a network address.
func (d *Directory) SignIn(ctx context.Context, door, address, login, password string) (Session, error) {
	member, err := d.checkPassword(door, address, login, password)
	if err != nil {
		return Session{}, err
	}
	return d.StartSession(ctx, door, member)
}

// StartSession signs in a member whose identity the caller has established.
func (d *Directory) StartSession(ctx context.Context, door string, member *Member) (session Session, err error) {
	err = d.log.Configure(ctx, audit.Actor{MemberID: member.ID, Door: door}, func(tx *audit.Tx) error {
		if d.Member(member.ID).passwordHash != member.passwordHash {
			return ErrWrongPassword.New("the password has just been changed")
		}
		session, err = startSession(ctx, tx, member)
		return err
	})
	return session, err
}

func startSession(ctx context.Context, tx *audit.Tx, member *Member) (Session, error) {
	if member.Test {
		return Session{}, errNoSignIn(member)
	}
	pass, secret, err := issue(ctx, tx, member.ID, Pass{Kind: Browser}, SessionLifetime)
	if err != nil {
		return Session{}, err
	}
	tx.Record(audit.Entry{Action: "session.start", Subject: pass.ID})
	_, err = tx.Exec(ctx, `UPDATE members SET signed_in_at = $1 WHERE id = $2`, tx.Now, member.ID)
	return Session{member, secret}, err
}

// Reauthenticate notes that the caller has just given their password again.
func (d *Directory) Reauthenticate(ctx context.Context, caller Caller, address, password string) error {
	if err := d.confirmPerson(ctx, caller, address, password); err != nil {
		return err
	}
	return d.configureAs(ctx, caller, func(tx *audit.Tx) error { return d.refresh(ctx, tx, caller) })
}

func (d *Directory) refresh(ctx context.Context, tx *audit.Tx, caller Caller) error {
	tx.Record(audit.Entry{Action: "session.reauthenticate", Subject: caller.Pass.ID})
	tx.Changed(passTopic, caller.Pass.ID, d.forgetPasses)
	_, err := tx.Exec(ctx, `UPDATE passes SET authenticated_at = $1 WHERE id = $2`, tx.Now, caller.Pass.ID)
	return err
}

func (d *Directory) confirmPassword(caller Caller, address, password string) error {
	if err := caller.RequireInPerson(); err != nil {
		return err
	}
	_, err := d.checkPassword(caller.Door, address, caller.Member.Login, password)
	return err
}

func (d *Directory) checkPassword(door, address, login, password string) (*Member, error) {
	member := d.ByLogin(login)
	if member == nil {
		member = &Member{}
	}
	// An unknown login is not recorded: it is often a password typed into the wrong field.
	refuse := func(refusal *fault.Error) error {
		return d.log.Refuse(audit.Actor{MemberID: member.ID, Door: door},
			audit.Entry{Action: "session.start", Detail: map[string]string{"address": address}}, refusal)
	}
	passed, err := d.throttle.try(hashOf(NormalLogin(login)), address, func() bool {
		return member.passwordHash.matches(password) && !member.Disabled && d.MayUsePassword(member)
	}, refuse)
	switch {
	case err != nil:
		return nil, err
	case !passed && len(d.EmergencyAdmins()) > 0: // the same for any login, so that it tells nobody's
		return nil, refuse(ErrPasswordsOff.New("the login or the password is wrong, or is not an emergency administrator's; everyone else signs in by a provider"))
	case !passed:
		return nil, refuse(ErrWrongPassword.New("the login or the password is wrong"))
	}
	return member, nil
}

// BeginSetup returns the secret of a one-time link that creates the first administrator, or
// nothing if there is one. Any node takes it, until the one that made it stops.
func (d *Directory) BeginSetup() string {
	if !d.NeedsSetup() {
		return ""
	}
	return d.setupToken(d.db.Node())
}

func (d *Directory) setupToken(node db.Node) string { return d.keys.Digest("setup", fmt.Sprint(node)) }

// NeedsSetup reports whether there is no administrator yet.
func (d *Directory) NeedsSetup() bool { return d.Admins() == 0 }

// Admins counts the administrators who are not disabled.
func (d *Directory) Admins() (count int) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for _, m := range d.byID {
		if m.HasRole(RoleAdmin) && !m.Disabled {
			count++
		}
	}
	return count
}

// FinishSetup creates the first administrator and signs them in.
func (d *Directory) FinishSetup(ctx context.Context, door, token, login, name, password string) (Session, error) {
	nodes, err := d.db.Nodes(ctx)
	if err != nil {
		return Session{}, err
	}
	checkToken := func() error {
		madeBy := func(node db.Node) bool {
			return subtle.ConstantTimeCompare([]byte(d.setupToken(node)), []byte(token)) == 1
		}
		if !d.NeedsSetup() || !madeBy(d.db.Node()) && !slices.ContainsFunc(nodes, madeBy) {
			return ErrLinkUsed.New("this set-up link has been used, or is from an earlier start of the server")
		}
		return nil
	}
	if err := checkToken(); err != nil {
		return Session{}, err
	}
	profile := Profile{Name: name, Roles: []string{RoleAdmin, RoleMember}}
	hash, err := ChoosePassword(password)
	if err := errors.Join(Check(login, profile), err); err != nil {
		return Session{}, err
	}
	var member *Member
	err = d.log.Configure(ctx, audit.Actor{Door: door}, func(tx *audit.Tx) error {
		if err := checkToken(); err != nil {
			return err
		}
		member, err = d.Add(ctx, tx, login, profile, hash)
		return err
	})
	if err != nil {
		return Session{}, err
	}
	return d.StartSession(ctx, door, member)
}
