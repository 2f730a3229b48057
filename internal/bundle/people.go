package bundle

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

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
	// WebhookURL stands for the webhook's url, which often holds a key.
	WebhookURL *secretSource `json:"webhookUrl"`
}

// people is the part of a [state] that says how members sign in and are told.
type people struct {
	providers       map[string]provider
	emergencyAdmins []string
	notifications   notify.Spec
}

type provider struct {
	spec      sso.Spec
	hasSecret bool
}

func (p *people) readPeople(ctx context.Context, to Installation) (err error) {
	for _, stored := range to.SignIn.List() {
		p.providers[stored.Code] = provider{stored.Spec, stored.HasSecret}
	}
	p.emergencyAdmins = to.Members.EmergencyAdmins()
	p.notifications, err = to.Notifier.Spec(ctx)
	return err
}

func (x *exporter) addPeople(p people) {
	if len(p.providers)+len(p.emergencyAdmins) > 0 {
		x.SignIn = &signInEntry{EmergencyAdmins: slices.Sorted(slices.Values(p.emergencyAdmins))}
	}
	for _, code := range slices.Sorted(maps.Keys(p.providers)) {
		x.SignIn.Providers = append(x.SignIn.Providers, providerEntry{Code: code, Spec: p.providers[code].spec, Secret: x.secret(p.providers[code].hasSecret, "provider", code)})
	}
	spec := p.notifications
	if spec == (notify.Spec{}) {
		return
	}
	if spec.Webhook != nil {
		spec.Webhook = new(*spec.Webhook)
		spec.Webhook.URL = ""
	}
	x.Notifications = &notificationsEntry{Spec: spec, MailPassword: x.secret(spec.Mail != nil && spec.Mail.Username != "", "mailPassword"),
		WebhookSecret: x.secret(spec.Webhook != nil, "webhookSecret"), WebhookURL: x.secret(spec.Webhook != nil, "webhookUrl")}
}

// applySignIn follows the members, among whom the emergency administrators are.
func (a *application) applySignIn(ctx context.Context) (err error) {
	entry := a.SignIn
	if entry == nil || entry.same {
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
			_, refusal := a.to.SignIn.Put(ctx, a.tx, p.Code, p.Spec, p.Secret.given())
			a.state.providers[p.Code] = provider{p.Spec, p.Secret != nil}
			err = errors.Join(err, a.note(p.line, refusal))
		}
		taken[p.Code] = true
	}
	if entry.EmergencyAdmins != nil && a.changed("emergency administrators", entry.EmergencyAdmins) {
		a.state.emergencyAdmins = entry.EmergencyAdmins
		err = errors.Join(err, a.note(entry.line, a.to.Members.SetEmergencyAdmins(ctx, a.tx, entry.EmergencyAdmins)))
	}
	return err
}

func (a *application) applyNotifications(ctx context.Context) error {
	entry := a.Notifications
	if entry == nil || entry.same {
		return nil
	}
	if entry.WebhookURL != nil {
		entry.Webhook = cmp.Or(entry.Webhook, &notify.Webhook{})
		entry.Webhook.URL = cmp.Or(entry.WebhookURL.reveal(), cmp.Or(a.state.notifications.Webhook, entry.Webhook).URL)
		if entry.Webhook.URL == standIn {
			entry.Webhook.URL = standInURL
		}
	}
	a.state.notifications = entry.Spec
	secrets := notify.Secrets{MailPassword: entry.MailPassword.reveal(), WebhookSecret: entry.WebhookSecret.reveal()}
	if !a.changed("notifications", entry.Spec, secrets) {
		return nil
	}
	return a.note(entry.line, a.to.Notifier.Set(ctx, a.tx, entry.Spec, secrets))
}
