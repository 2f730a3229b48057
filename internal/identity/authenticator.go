package identity

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/pquerna/otp/hotp"
	"github.com/pquerna/otp/totp"
	"golang.org/x/text/unicode/norm"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
)

// codeStep is how long one code is shown.
const codeStep = 30 * time.Second

// ErrWrongCode also covers a code that has been used.
var ErrWrongCode = fault.Define("wrong_code", http.StatusUnprocessableEntity)

// Enrolment is what an authenticator app is set up with.
type Enrolment struct {
	URL    string `json:"url" doc:"An otpauth address, to show as a QR code."`
	Secret string `json:"secret" doc:"The same, to type in."`
}

// BeginAuthenticator makes a new TOTP secret, which replaces any other and counts
// once [Directory.ReauthenticateByCode] has taken a code from it.
func (d *Directory) BeginAuthenticator(ctx context.Context, caller Caller, address, password string) (Enrolment, error) {
	// Whoever has no password to give has just been to their provider's page.
	if d.PageOf(caller) == "" || time.Since(caller.Pass.AuthenticatedAt.Time) > recentProof {
		if err := d.confirmPerson(ctx, caller, address, password); err != nil {
			return Enrolment{}, err
		}
	}
	key, err := totp.Generate(totp.GenerateOpts{Issuer: "Countersign", AccountName: caller.Member.Login})
	if err != nil {
		return Enrolment{}, err
	}
	return Enrolment{key.URL(), key.Secret()}, d.configureAs(ctx, caller, func(tx *audit.Tx) error {
		tx.Record(audit.Entry{Action: "authenticator.set", Subject: caller.Member.ID})
		_, err := tx.Exec(ctx, `INSERT INTO authenticators (member_id, secret, last_step) VALUES ($1, $2, 0)
			ON CONFLICT (member_id) DO UPDATE SET secret = $2, last_step = 0`,
			caller.Member.ID, d.keys.Seal("authenticator/"+caller.Member.ID, key.Secret()))
		return err
	})
}

// HasAuthenticator reports whether a member has finished setting one up.
func (d *Directory) HasAuthenticator(ctx context.Context, memberID string) (has bool, err error) {
	err = d.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM authenticators WHERE member_id = $1 AND last_step > 0)`, memberID).Scan(&has)
	return has, err
}

// RemoveAuthenticator removes a member's authenticator, if they have one.
func (d *Directory) RemoveAuthenticator(ctx context.Context, tx *audit.Tx, memberID string) error {
	removed, err := tx.Exec(ctx, `DELETE FROM authenticators WHERE member_id = $1`, memberID)
	if removed > 0 {
		tx.Record(audit.Entry{Action: "authenticator.remove", Subject: memberID})
	}
	return err
}

// ReauthenticateByCode is [Directory.Reauthenticate] with a code from the member's authenticator.
func (d *Directory) ReauthenticateByCode(ctx context.Context, caller Caller, address, code string) error {
	if err := caller.RequireInPerson(); err != nil {
		return err
	}
	refuse := func(refusal *fault.Error) error {
		return d.log.Refuse(caller.Actor(), audit.Entry{Action: "session.reauthenticate", Subject: caller.Pass.ID}, refusal)
	}
	var failure error
	_, err := d.throttle.try(hashOf(caller.Member.Login), address, func() bool {
		failure = d.configureAs(ctx, caller, func(tx *audit.Tx) error {
			if err := d.spendCode(ctx, tx, caller.Member.ID, code); err != nil {
				return err
			}
			return d.refresh(ctx, tx, caller)
		})
		return failure == nil
	}, refuse)
	if errors.Is(failure, ErrWrongCode) {
		return refuse(fault.Public(failure))
	}
	return errors.Join(err, failure)
}

// spendCode accepts the current code or one beside it, for clocks that differ, and each only once.
func (d *Directory) spendCode(ctx context.Context, tx *audit.Tx, memberID, code string) error {
	var sealed []byte
	var last uint64
	err := tx.QueryRowContext(ctx, `SELECT secret, last_step FROM authenticators WHERE member_id = $1`, memberID).Scan(&sealed, &last)
	if errors.Is(err, sql.ErrNoRows) {
		return ErrWrongCode.New("you have no authenticator; give your password")
	} else if err != nil {
		return err
	}
	var secret string
	if err := d.keys.Open("authenticator/"+memberID, sealed, &secret); err != nil {
		return err
	}
	code = strings.Join(strings.Fields(norm.NFKC.String(code)), "") // apps show "123 456"
	now := uint64(tx.Now.Unix()) / uint64(codeStep.Seconds())       //nolint:gosec // the clock is past 1970
	for step := max(now-1, last+1); step <= now+1; step++ {
		if hotp.Validate(code, step, secret) {
			_, err := tx.Exec(ctx, `UPDATE authenticators SET last_step = $1 WHERE member_id = $2`, step, memberID)
			return err
		}
	}
	return ErrWrongCode.New("the code is wrong, or has been used; wait for the next")
}
