package api

import (
	"context"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/sso"
)

type signInSettings struct {
	Providers       []*sso.Provider `json:"providers"`
	EmergencyAdmins []string        `json:"emergencyAdmins"`
}

type emergencyAdmins struct {
	EmergencyAdmins []string `json:"emergencyAdmins" maxItems:"20" doc:"The logins that alone may use a password of Countersign's own. With none, everyone may."`
}

type providerInput struct {
	sso.Spec
	Secret *string `json:"secret,omitempty" doc:"The client's secret, or the searching account's password. Left out, the stored one stays unless the address changes."`
}

func (s *Server) signInRoutes() {
	route(s, operation{pattern: "GET /admin/sign-in", id: "getSignIn", summary: "Get the sign-in providers and the emergency administrators", access: admin},
		func(context.Context, exchange, *nothing) (signInSettings, error) {
			return signInSettings{append([]*sso.Provider{}, s.SignIn.List()...), s.Members.EmergencyAdmins()}, nil
		})
	command(s, operation{pattern: "PUT /admin/sign-in/emergency", id: "setEmergencyAdmins", summary: "Switch passwords off for all but these administrators", access: admin}, s.setEmergencyAdmins)
	route(s, operation{pattern: "PUT /admin/sign-in/providers/{code}", id: "putProvider", summary: "Add or replace a sign-in provider", access: admin},
		func(ctx context.Context, x exchange, in *withCode[providerInput]) (provider *sso.Provider, err error) {
			err = s.configure(ctx, x, func(tx *audit.Tx) error {
				provider, err = s.SignIn.Put(ctx, tx, in.Code, in.Body.Spec, in.Body.Secret)
				return err
			})
			return provider, err
		})
	command(s, operation{pattern: "DELETE /admin/sign-in/providers/{code}", id: "removeProvider", summary: "Remove a sign-in provider", access: admin},
		func(ctx context.Context, x exchange, in *byCode) error {
			return s.configure(ctx, x, func(tx *audit.Tx) error { return s.SignIn.Remove(ctx, tx, in.Code) })
		})
	route(s, operation{pattern: "POST /admin/sign-in/providers/{code}/test", id: "testProvider", summary: "Test a sign-in provider", access: admin},
		func(ctx context.Context, _ exchange, in *byCode) (sso.Tested, error) {
			return s.SignIn.Test(ctx, in.Code)
		})
	route(s, operation{pattern: "POST /admin/sign-in/providers/{code}/sync", id: "syncProvider", summary: "Sync members, managers and leavers from a directory", access: admin},
		func(ctx context.Context, x exchange, in *byCode) (identity.Synced, error) {
			return s.SignIn.Sync(ctx, x.Actor(), in.Code, time.Now())
		})
}

func (s *Server) setEmergencyAdmins(ctx context.Context, x exchange, in *body[emergencyAdmins]) error {
	for _, login := range in.Body.EmergencyAdmins {
		if member := s.Members.ByLogin(login); member != nil && !member.HasPassword() {
			return fault.Invalid.New("%s has no password yet, so they could not sign in", member.Login)
		}
	}
	return s.configure(ctx, x, func(tx *audit.Tx) error { return s.Members.SetEmergencyAdmins(ctx, tx, in.Body.EmergencyAdmins) })
}
