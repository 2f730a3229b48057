package identity

import (
	"context"
	"crypto/rand"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/alexedwards/argon2id"
	"golang.org/x/text/unicode/norm"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

// The limits of a password's length, in characters.
const (
	MinPasswordLength = 8
	maxPasswordLength = 256
)

const passwordLinkLifetime = 72 * time.Hour

// The faults of choosing a password.
var (
	ErrWeakPassword = fault.Define("weak_password", http.StatusUnprocessableEntity)
	ErrLinkUsed     = fault.Define("link_used", http.StatusGone)
)

// PasswordHash is a password as it is stored. Hashing is slow by design, so it
// is done before a transaction begins.
type PasswordHash string

var (
	hashCost = &argon2id.Params{Memory: 19 * 1024, Iterations: 2, Parallelism: 1, SaltLength: 16, KeyLength: 32}
	// hashing bounds the memory that a burst of sign-ins takes.
	hashing = make(chan struct{}, runtime.GOMAXPROCS(0))
	// decoy makes an unknown login take as long to refuse as a wrong password.
	decoy = sync.OnceValue(func() PasswordHash { return HashPassword(rand.Text()) })
)

// HashPassword hashes a password, however short.
func HashPassword(password string) PasswordHash {
	hashing <- struct{}{}
	defer func() { <-hashing }()
	// Normalising lets a password typed in full-width characters match.
	hash, _ := argon2id.CreateHash(norm.NFKC.String(password), hashCost) // fails only if crypto/rand does, which never fails
	return PasswordHash(hash)
}

// ChoosePassword hashes a password that a person has just chosen, if it is long enough.
func ChoosePassword(password string) (PasswordHash, error) {
	if length := utf8.RuneCountInString(password); length < MinPasswordLength || length > maxPasswordLength {
		return "", ErrWeakPassword.New("a password has %d to %d characters", MinPasswordLength, maxPasswordLength).
			With("min", strconv.Itoa(MinPasswordLength))
	}
	return HashPassword(password), nil
}

func (h PasswordHash) matches(password string) bool {
	if h == "" {
		decoy().matches(password)
		return false
	}
	hashing <- struct{}{}
	defer func() { <-hashing }()
	match, err := argon2id.ComparePasswordAndHash(norm.NFKC.String(password), string(h))
	return match && err == nil
}

// ChangePassword is the member's own change. It ends their other sign-ins.
func (d *Directory) ChangePassword(ctx context.Context, caller Caller, address, current, next string) error {
	if err := d.confirmPassword(caller, address, current); err != nil {
		return err
	}
	hash, err := ChoosePassword(next)
	if err != nil {
		return err
	}
	return d.configureAs(ctx, caller, func(tx *audit.Tx) error { return d.replaceOwnPassword(ctx, tx, caller, hash) })
}

func (d *Directory) replaceOwnPassword(ctx context.Context, tx *audit.Tx, caller Caller, hash PasswordHash) error {
	member, err := d.load(ctx, tx, "id", caller.Member.ID)
	if err != nil {
		return err
	}
	member.passwordHash = hash
	tx.Record(audit.Entry{Action: "password.change", Subject: member.ID})
	err = d.revoke(ctx, tx, `member_id = $1 AND (kind = $2 OR kind = $3 AND id <> $4)`,
		member.ID, passwordLink, Browser, caller.Pass.ID)
	if err != nil {
		return err
	}
	return d.save(ctx, tx, member)
}

// ResetPassword replaces a member's password on someone else's word; an empty
// hash removes it. The member is told, and loses their sign-ins, tokens, pending
// items and stored credentials, so that whoever knows the new password inherits nothing.
func (d *Directory) ResetPassword(ctx context.Context, tx *audit.Tx, memberID string, hash PasswordHash) error {
	member, err := d.load(ctx, tx, "id", memberID)
	if err != nil {
		return err
	}
	if member.Test {
		return errNoSignIn(member)
	}
	if member.HasPassword() || member.Links != nil {
		member.Notice = &Notice{Kind: "password_reset", By: d.Name(tx.Actor.MemberID), At: tx.Now}
	}
	member.passwordHash = hash
	tx.Record(audit.Entry{Action: "password.reset", Subject: memberID, Detail: map[string]string{"login": member.Login}})
	if err := d.reset(ctx, tx, member); err != nil {
		return err
	}
	return d.save(ctx, tx, member)
}

// PasswordLink resets a member's password, and returns the secret of a one-time
// link with which they choose a new one.
func (d *Directory) PasswordLink(ctx context.Context, actor audit.Actor, memberID string) (secret string, expires db.Time, err error) {
	err = d.log.Configure(ctx, actor, func(tx *audit.Tx) error {
		if member := d.Member(memberID); member != nil && !d.MayUsePassword(member) {
			return ErrPasswordsOff.New("only the emergency administrators have a password here: %s", strings.Join(d.EmergencyAdmins(), ", "))
		}
		if err := d.ResetPassword(ctx, tx, memberID, ""); err != nil {
			return err
		}
		var pass Pass
		pass, secret, err = issue(ctx, tx, memberID, Pass{Kind: passwordLink}, passwordLinkLifetime)
		expires = pass.ExpiresAt
		return err
	})
	return secret, expires, err
}

// RedeemPasswordLink sets the password that a link was made for, and signs its member in.
func (d *Directory) RedeemPasswordLink(ctx context.Context, door, link, password string) (Session, error) {
	caller, err := d.Authenticate(ctx, door, link, passwordLink)
	if err != nil {
		return Session{}, ErrLinkUsed.New("this link has been used or has expired; ask an administrator for a new one").Because(err)
	}
	hash, err := ChoosePassword(password)
	if err != nil {
		return Session{}, err
	}
	var session Session
	err = d.configureAs(ctx, caller, func(tx *audit.Tx) error {
		if err := d.replaceOwnPassword(ctx, tx, caller, hash); err != nil {
			return err
		}
		session, err = startSession(ctx, tx, caller.Member)
		return err
	})
	return session, err
}
