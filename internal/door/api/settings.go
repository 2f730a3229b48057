package api

import (
	"context"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
)

func (s *Server) settingRoutes() {
	route(s, operation{pattern: "GET /admin/settings", id: "getSettings", summary: "Get the organisation's settings", access: admin},
		func(context.Context, exchange, *nothing) (catalog.Settings, error) {
			return s.Catalog.Now().Settings, nil
		})
	route(s, operation{pattern: "PUT /admin/settings", id: "setSettings", summary: "Replace the organisation's settings", access: admin},
		func(ctx context.Context, x exchange, in *body[catalog.Settings]) (catalog.Settings, error) {
			if in.Body.TwoPersonReview && !s.Catalog.Now().Settings.TwoPersonReview && s.Members.Admins() < 2 {
				return in.Body, fault.Invalid.New("two-person review needs two administrators; add a second first")
			}
			err := s.editCatalog(ctx, x, func(e *catalog.Editor) error { return e.SetSettings(in.Body) })
			return s.Catalog.Now().Settings, err
		})
}
