package api

import (
	"context"
	"errors"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

type account struct {
	Member      *identity.Member `json:"member"`
	Waiting     int              `json:"waiting" doc:"The items that are pending, stale or unknown, and the flows that ask something."`
	Adoption    catalog.Adoption `json:"adoption" enum:"read,draft,confirm,rules" doc:"The member's own level. A connection's may be lower."`
	Settings    catalog.Settings `json:"settings"`
	TimeZone    string           `json:"timeZone" doc:"The zone in force: that of the settings, or else the server's."`
	ProvesAt    string           `json:"provesAt,omitempty" doc:"The provider on whose page this sign-in re-authenticates, having no password to give."`
	HasPassword bool             `json:"hasPassword" doc:"If not, they sign in by a provider."`
}

type passwordChange struct {
	Current string `json:"current" maxLength:"1024"`
	New     string `json:"new"`
}

type tokenRequest struct {
	Name          string        `json:"name"`
	Kind          identity.Kind `json:"kind,omitempty" enum:"assistant,admin" default:"assistant"`
	ReadOnly      bool          `json:"readOnly,omitempty" doc:"An assistant token then proposes nothing, and an admin token only gets."`
	ExpiresInDays int           `json:"expiresInDays,omitempty" minimum:"0" maximum:"3650" doc:"0: never."`
}

type mintedToken struct {
	identity.Pass
	Token string `json:"token" doc:"Shown this once."`
}

func (s *Server) accountRoutes() {
	route(s, operation{pattern: "GET /me", id: "getAccount", summary: "Get my account", access: member},
		func(ctx context.Context, x exchange, _ *nothing) (account, error) {
			waiting, err := s.Gate.Waiting(ctx, x.Caller)
			asking, unread := s.Assistant.Flows.CountAsking(ctx, x.Member.ID)
			now := s.Catalog.Now()
			return account{x.Member, waiting + asking, now.Settings.AdoptionFor(x.Member, ""), now.Settings, now.Zone.String(),
				s.Members.PageOf(x.Caller), x.Member.HasPassword() && s.Members.MayUsePassword(x.Member)}, errors.Join(err, unread)
		})
	command(s, operation{pattern: "POST /me/password", id: "changePassword", summary: "Change my password", access: inPerson},
		func(ctx context.Context, x exchange, in *body[passwordChange]) error {
			return s.Members.ChangePassword(ctx, x.Caller, x.address(), in.Body.Current, in.Body.New)
		})
	command(s, operation{pattern: "DELETE /me/notice", id: "dismissNotice", summary: "Dismiss my notice", access: inPerson},
		func(ctx context.Context, x exchange, _ *nothing) error {
			return s.configure(ctx, x, func(tx *audit.Tx) error { return s.Members.DismissNotice(ctx, tx, x.Member.ID) })
		})

	route(s, operation{pattern: "GET /tokens", id: "listTokens", summary: "List my tokens", access: inPerson},
		func(ctx context.Context, x exchange, _ *nothing) (page[identity.Pass], error) {
			tokens, err := s.Members.Tokens(ctx, x.Member.ID)
			return page[identity.Pass]{Items: tokens}, err
		})
	route(s, operation{pattern: "POST /tokens", id: "createToken", summary: "Mint a token", access: inPerson},
		func(ctx context.Context, x exchange, in *body[tokenRequest]) (mintedToken, error) {
			lifetime := time.Duration(in.Body.ExpiresInDays) * 24 * time.Hour
			pass, token, err := s.Members.NewToken(ctx, x.Caller, identity.Pass{Kind: in.Body.Kind, Name: in.Body.Name, ReadOnly: in.Body.ReadOnly}, lifetime)
			return mintedToken{pass, token}, err
		})
	command(s, operation{pattern: "DELETE /tokens/{id}", id: "revokeToken", summary: "Revoke a token", access: inPerson},
		func(ctx context.Context, x exchange, in *byID) error { return s.Members.Revoke(ctx, x.Caller, in.ID) })
}
