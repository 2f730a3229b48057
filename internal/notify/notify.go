// Package notify tells members that items wait for them, by e-mail or a signed
// webhook. A message holds two counts and a link. It reads no item's content,
// so it can leak none.
package notify

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net/http"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/secret"
)

const (
	defaultDigestMinutes, maxDigestMinutes = 60, 7 * 24 * 60
	sendTimeout                            = 15 * time.Second

	rowID = "organisation"
)

// ErrNotSent means that the mail server or the webhook did not take a message.
var ErrNotSent = fault.Define("not_sent", http.StatusBadGateway)

// Channel is a way to tell members.
type Channel string

// The channels.
const (
	ByMail    Channel = "mail"
	ByWebhook Channel = "webhook"
)

// Spec says how members are told. A channel that is left out is off.
type Spec struct {
	DigestMinutes int      `json:"digestMinutes,omitempty" doc:"The least time between two messages to one member. The default is 60."`
	Mail          *Mail    `json:"mail,omitempty"`
	Webhook       *Webhook `json:"webhook,omitempty"`
}

// Secrets go with a [Spec].
type Secrets struct {
	MailPassword  string `json:"mailPassword,omitempty"`
	WebhookSecret string `json:"webhookSecret,omitempty" doc:"At least 16 characters."`
}

// Notifier sends the messages.
type Notifier struct {
	DB        *db.DB
	Log       *audit.Log
	Keys      *secret.Keys
	Members   *identity.Directory
	PublicURL string
}

// Spec returns how members are told.
func (n *Notifier) Spec(ctx context.Context) (Spec, error) {
	spec, _, err := n.load(ctx, n.DB)
	return spec, err
}

func (n *Notifier) load(ctx context.Context, q db.Querier) (spec Spec, secrets Secrets, err error) {
	var sealed []byte
	err = q.QueryRowContext(ctx, `SELECT definition, secret FROM notifier`).Scan(db.JSON(&spec), &sealed)
	if errors.Is(err, sql.ErrNoRows) {
		return spec, secrets, nil
	} else if err == nil {
		err = n.Keys.Open("notifier/"+rowID, sealed, &secrets)
	}
	return spec, secrets, err
}

// Set replaces how members are told. An empty secret keeps the stored one, unless that would send a password elsewhere.
func (n *Notifier) Set(ctx context.Context, tx *audit.Tx, spec Spec, given Secrets) error {
	old, stored, err := n.load(ctx, tx)
	if err != nil {
		return err
	}
	if spec.DigestMinutes < 0 || spec.DigestMinutes > maxDigestMinutes {
		return fault.Invalid.New("digestMinutes is from 1 to %d", maxDigestMinutes)
	}
	var secrets Secrets
	detail := map[string]any{"digestMinutes": spec.DigestMinutes, "mail": spec.Mail}
	if m := spec.Mail; m != nil {
		if secrets.MailPassword = given.MailPassword; old.Mail != nil && old.Mail.URL == m.URL && old.Mail.Unencrypted == m.Unencrypted {
			secrets.MailPassword = cmp.Or(given.MailPassword, stored.MailPassword)
		}
		if _, err := m.client(secrets.MailPassword); err != nil {
			return err
		}
	}
	if w := spec.Webhook; w != nil {
		secrets.WebhookSecret = cmp.Or(given.WebhookSecret, stored.WebhookSecret)
		if detail["webhook"], err = w.check(secrets.WebhookSecret); err != nil {
			return err
		}
	}
	tx.Record(audit.Entry{Action: "notifications.save", Detail: detail})
	_, err = tx.Exec(ctx, `INSERT INTO notifier (id, definition, secret) VALUES ($1, $2, $3)
		ON CONFLICT (id) DO UPDATE SET definition = $2, secret = $3`, rowID, db.JSON(spec), n.Keys.Seal("notifier/"+rowID, secrets))
	return err
}

// Preference is what a member has chosen.
type Preference struct {
	Mail bool `json:"mail" doc:"They want e-mail."`
}

// Preference returns a member's choice.
func (n *Notifier) Preference(ctx context.Context, memberID string) (p Preference, err error) {
	err = n.DB.QueryRowContext(ctx, `SELECT NOT EXISTS (SELECT 1 FROM digests WHERE member_id = $1 AND channel = $2 AND declined)`, memberID, ByMail).Scan(&p.Mail)
	return p, err
}

// Prefer stores the caller's choice.
func (n *Notifier) Prefer(ctx context.Context, caller identity.Caller, p Preference) error {
	return n.Log.Write(ctx, caller.Actor(), func(tx *audit.Tx) error {
		tx.Record(audit.Entry{Action: "notifications.choose", Detail: p})
		_, err := tx.Exec(ctx, `INSERT INTO digests (member_id, channel, declined) VALUES ($1, $2, $3)
			ON CONFLICT (member_id, channel) DO UPDATE SET declined = $3`, caller.Member.ID, ByMail, !p.Mail)
		return err
	})
}

// Test sends the caller a message that says it is a test, and names the cause if that fails.
func (n *Notifier) Test(ctx context.Context, caller identity.Caller, channel Channel) error {
	spec, secrets, err := n.load(ctx, n.DB)
	if err != nil {
		return err
	}
	open := spec.channels(secrets)[channel]
	if open == nil {
		return fault.Invalid.New("%s is not set up; save it first", channel)
	} else if channel == ByMail && caller.Member.Email == "" {
		return fault.Invalid.New("the test goes to your own e-mail address; give yourself one under Members")
	}
	if err := n.Log.Append(audit.Entry{Actor: caller.Actor(), Action: "notifications.test", Subject: string(channel)}); err != nil {
		return err
	}
	line, err := open(ctx)
	if err == nil {
		defer line.close()
		err = line.send(ctx, digest{member: caller.Member, url: n.inbox(), test: true})
	}
	if err != nil {
		return ErrNotSent.New("%.500s", err)
	}
	return nil
}

func (n *Notifier) inbox() string { return n.PublicURL + "/inbox" }

// line is an open channel.
type line interface {
	send(context.Context, digest) error
	close()
}

type opener func(context.Context) (line, error)

func (s Spec) channels(secrets Secrets) map[Channel]opener {
	channels := map[Channel]opener{}
	if s.Mail != nil {
		channels[ByMail] = func(ctx context.Context) (line, error) { return s.Mail.open(ctx, secrets.MailPassword) }
	}
	if s.Webhook != nil {
		channels[ByWebhook] = func(context.Context) (line, error) { return s.Webhook.open(secrets.WebhookSecret) }
	}
	return channels
}
