package api

import (
	"context"
	"net/http"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/bundle"
)

func (s *Server) bundleRoutes() {
	rawRoute(s, operation{pattern: "GET /admin/bundle", id: "exportBundle", summary: "Export all configuration as a zip, without secrets", access: admin},
		rawShape{mediaType: "application/zip", replies: map[int]any{http.StatusOK: ""}}, s.exportBundle)
	route(s, operation{pattern: "POST /admin/bundle", id: "applyBundle", access: admin, maxBody: bundle.MaxParcelBytes,
		summary: "Apply a bundle, all or nothing, or say what it would change"},
		func(ctx context.Context, x exchange, in *body[bundle.Parcel]) (bundle.Report, error) {
			return s.Installation.Receive(ctx, x.Actor(), &in.Body)
		})
}

func (s *Server) exportBundle(x exchange) error {
	err := s.Log.Write(x.r.Context(), x.Actor(), func(tx *audit.Tx) error {
		tx.Record(audit.Entry{Action: "bundle.export"})
		return nil
	})
	if err != nil {
		return err
	}
	attach(x.w, "application/zip", "bundle.zip")
	return s.Installation.Export(x.r.Context(), x.w)
}
