package api

import (
	"context"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/identity"
)

type authenticatorState struct {
	Ready bool `json:"ready"`
}

func (s *Server) authenticatorRoutes() {
	route(s, operation{pattern: "GET /me/authenticator", id: "getAuthenticator", summary: "Say whether I have an authenticator", access: inPerson},
		func(ctx context.Context, x exchange, _ *nothing) (state authenticatorState, err error) {
			state.Ready, err = s.Members.HasAuthenticator(ctx, x.Member.ID)
			return state, err
		})
	route(s, operation{pattern: "POST /me/authenticator", id: "beginAuthenticator", summary: "Set up an authenticator; re-authenticating with its first code finishes that", access: inPerson},
		func(ctx context.Context, x exchange, in *body[passwordCheck]) (identity.Enrolment, error) {
			return s.Members.BeginAuthenticator(ctx, x.Caller, x.address(), in.Body.Password)
		})
	command(s, operation{pattern: "DELETE /me/authenticator", id: "removeAuthenticator", summary: "Remove my authenticator", access: inPerson},
		func(ctx context.Context, x exchange, _ *nothing) error {
			return s.configure(ctx, x, func(tx *audit.Tx) error { return s.Members.RemoveAuthenticator(ctx, tx, x.Member.ID) })
		})
}
