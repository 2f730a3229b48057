package api

import (
	"cmp"
	"context"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/notify"
)

type notificationsInput struct {
	notify.Spec
	notify.Secrets
}

type notificationTest struct {
	Channel notify.Channel `json:"channel" enum:"mail,webhook"`
}

type myNotifications struct {
	notify.Preference
	Offered bool `json:"offered" doc:"The organisation sends e-mail."`
}

func (s *Server) notificationRoutes() {
	route(s, operation{pattern: "GET /admin/notifications", id: "getNotifications", summary: "Get how members are told of their items", access: admin},
		func(ctx context.Context, _ exchange, _ *nothing) (notify.Spec, error) { return s.Notifier.Spec(ctx) })
	command(s, operation{pattern: "PUT /admin/notifications", id: "setNotifications", summary: "Replace that; a secret that is left out stays", access: admin},
		func(ctx context.Context, x exchange, in *body[notificationsInput]) error {
			return s.configure(ctx, x, func(tx *audit.Tx) error { return s.Notifier.Set(ctx, tx, in.Body.Spec, in.Body.Secrets) })
		})
	command(s, operation{pattern: "POST /admin/notifications/test", id: "testNotifications", summary: "Send myself a test message", access: admin},
		func(ctx context.Context, x exchange, in *body[notificationTest]) error {
			return s.Notifier.Test(ctx, x.Caller, in.Body.Channel)
		})
	route(s, operation{pattern: "GET /me/notifications", id: "getMyNotifications", summary: "Say whether I get e-mail", access: inPerson},
		func(ctx context.Context, x exchange, _ *nothing) (myNotifications, error) {
			spec, err := s.Notifier.Spec(ctx)
			preference, unread := s.Notifier.Preference(ctx, x.Member.ID)
			return myNotifications{preference, spec.Mail != nil}, cmp.Or(err, unread)
		})
	command(s, operation{pattern: "PUT /me/notifications", id: "setMyNotifications", summary: "Turn my e-mail on or off", access: inPerson},
		func(ctx context.Context, x exchange, in *body[notify.Preference]) error {
			return s.Notifier.Prefer(ctx, x.Caller, in.Body)
		})
}
