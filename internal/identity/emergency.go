package identity

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"slices"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
)

const emergencyTopic = "emergency"

// ErrPasswordsOff means that only the emergency administrators have a password here.
var ErrPasswordsOff = fault.Define("passwords_off", http.StatusForbidden)

// EmergencyAdmins returns the logins that alone may use a password of Countersign's own. With none, everyone may.
func (d *Directory) EmergencyAdmins() []string { return *d.emergency.Load() }

// MayUsePassword reports whether a member may have a password of Countersign's own.
func (d *Directory) MayUsePassword(member *Member) bool {
	return len(d.EmergencyAdmins()) == 0 || d.isEmergencyAdmin(member)
}

func (d *Directory) isEmergencyAdmin(member *Member) bool {
	return slices.Contains(d.EmergencyAdmins(), member.Login)
}

func (d *Directory) loadEmergencyAdmins(ctx context.Context, q db.Querier, _ string) error {
	logins := []string{}
	if err := q.QueryRowContext(ctx, `SELECT value FROM settings WHERE name = 'emergency'`).Scan(db.JSON(&logins)); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	d.emergency.Store(&logins)
	return nil
}

// SetEmergencyAdmins switches passwords off for everyone else, and ends the sign-ins that were made with them.
// No provider can sign in as an emergency administrator, or disable one.
func (d *Directory) SetEmergencyAdmins(ctx context.Context, tx *audit.Tx, given []string) error {
	logins := []string{}
	var others db.Where
	others.And(`kind IN (?, ?) AND provider = ''`, Browser, passwordLink)
	for _, login := range given {
		member, err := d.load(ctx, tx, "login", NormalLogin(login))
		switch {
		case err != nil:
			return err
		case member.Disabled || member.Test || !member.HasRole(RoleAdmin):
			return fault.Invalid.New("%s is no administrator who can sign in", member.Login)
		case member.Links != nil:
			return fault.Invalid.New("%s signs in by a provider; add a local administrator for emergencies", member.Login)
		}
		logins = append(logins, member.Login)
		others.And(`member_id <> ?`, member.ID)
	}
	logins = slices.Compact(slices.Sorted(slices.Values(logins)))
	if slices.Equal(logins, d.EmergencyAdmins()) {
		return nil
	}
	logins = append([]string{}, logins...)
	tx.Record(audit.Entry{Action: "emergency.set", Detail: map[string][]string{"before": d.EmergencyAdmins(), "after": logins}})
	tx.Changed(emergencyTopic, "", func() { d.emergency.Store(&logins) })
	_, err := tx.Exec(ctx, `INSERT INTO settings (name, value) VALUES ('emergency', $1) ON CONFLICT (name) DO UPDATE SET value = $1`, db.JSON(logins))
	if err != nil || len(logins) == 0 {
		return err
	}
	return d.revoke(ctx, tx, `id IN (SELECT id FROM passes`+others.String()+`)`, others.Args...)
}
