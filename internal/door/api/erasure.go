package api

import (
	"context"

	"github.com/countersign/countersign/internal/erasure"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

type erasureInput struct {
	ID   string `path:"id"`
	Body struct {
		Login string `json:"login" doc:"The member's, typed again, since nothing brings the content back."`
	}
}

func (s *Server) erasureRoutes() {
	route(s, operation{pattern: "POST /admin/members/{id}/erasure", id: "eraseMember", summary: "Erase what a member has read and written", access: adminInPerson},
		func(ctx context.Context, x exchange, in *erasureInput) (erasure.Erased, error) {
			if member := s.Members.Member(in.ID); member != nil && member.Login != identity.NormalLogin(in.Body.Login) {
				return erasure.Erased{}, fault.Invalid.New("that is not this member's login")
			}
			// Once begun it is seen through, even if a proxy tires of waiting.
			return s.Eraser.Member(context.WithoutCancel(ctx), x.Actor(), in.ID)
		})
}
