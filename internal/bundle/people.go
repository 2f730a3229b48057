package bundle

import (
	"context"
	"errors"

	"github.com/countersign/countersign/internal/notify"
	"github.com/countersign/countersign/internal/system/sso"
)

type signInEntry struct {
	position
	Providers       []providerEntry `json:"providers"`
	EmergencyAdmins []string        `json:"emergencyAdmins"`
}

type providerEntry struct {
	position
	Code string `json:"code"`
	sso.Spec
	Secret *secretSource `json:"secret"`
}

type notificationsEntry struct {
	position
	notify.Spec
	MailPassword  *secretSource `json:"mailPassword"`
	WebhookSecret *secretSource `json:"webhookSecret"`
}

// applySignIn follows the members, among whom the emergency administrators are.
func (a *application) applySignIn(ctx context.Context) (err error) {
	entry := a.SignIn
	if entry == nil {
		return nil
	}
	taken := map[string]bool{}
	for _, c := range a.Connections {
		taken[c.Code] = true
	}
	for _, p := range entry.Providers {
		if secret := p.Secret.reveal(); taken[p.Code] {
			a.errorf(p.line, "the code %s is another provider's, or a connection's", p.Code)
		} else if a.changed("provider "+p.Code, p.Spec, secret) {
			_, refusal := a.to.SignIn.Put(ctx, a.tx, p.Code, p.Spec, &secret)
			err = errors.Join(err, a.note(p.line, refusal))
		}
		taken[p.Code] = true
	}
	if entry.EmergencyAdmins != nil && a.changed("emergency administrators", entry.EmergencyAdmins) {
		err = errors.Join(err, a.note(entry.line, a.to.Members.SetEmergencyAdmins(ctx, a.tx, entry.EmergencyAdmins)))
	}
	return err
}

func (a *application) applyNotifications(ctx context.Context) error {
	entry := a.Notifications
	if entry == nil {
		return nil
	}
	secrets := notify.Secrets{MailPassword: entry.MailPassword.reveal(), WebhookSecret: entry.WebhookSecret.reveal()}
	if !a.changed("notifications", entry.Spec, secrets) {
		return nil
	}
	return a.note(entry.line, a.to.Notifier.Set(ctx, a.tx, entry.Spec, secrets))
}
