package api

import (
	"context"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
)

// MainlineImport is where AgentOS imports RuoYi's modules. Scripts written for it find the same path here.
const MainlineImport = "/admin-api/agentos/capability/import-from-mainline"

type mainlineRequest struct {
	Module     string `json:"module" minLength:"1"`
	Connection string `json:"connection,omitempty" doc:"Needed only if there are several of RuoYi."`
}

// mainlineReply is RuoYi's envelope.
type mainlineReply struct {
	Code int          `json:"code"`
	Msg  string       `json:"msg"`
	Data importReport `json:"data"`
}

type permissionReport struct {
	Finding gate.PermissionFinding `json:"finding" enum:"held,skipped,unclear"`
}

func (s *Server) vendorRoutes() {
	route(s, operation{pattern: "POST " + MainlineImport, atRoot: true, id: "importFromMainline", summary: "Import a module of RuoYi", access: admin}, s.importFromMainline)
	route(s, operation{pattern: "POST /admin/connections/{code}/check-permissions", id: "checkPermissions", access: adminInPerson,
		summary: "Find out whether an app login keeps users' data permissions"},
		func(ctx context.Context, x exchange, in *withCode[gate.PermissionCheck]) (permissionReport, error) {
			finding, err := s.Gate.CheckPermissions(ctx, x.Caller, in.Code, in.Body)
			return permissionReport{finding}, err
		})
}

func (s *Server) importFromMainline(ctx context.Context, x exchange, in *body[mainlineRequest]) (mainlineReply, error) {
	var codes []string
	for _, connection := range s.Catalog.Now().Connections() {
		if connection.Adapter == "ruoyi" && (in.Body.Connection == "" || in.Body.Connection == connection.Code) {
			codes = append(codes, connection.Code)
		}
	}
	if len(codes) != 1 {
		return mainlineReply{}, fault.Invalid.New("%d connections of the adapter ruoyi fit; there must be one, or connection must name one", len(codes))
	}
	report, err := s.importOperations(ctx, x, &withCode[importRequest]{codes[0], importRequest{Module: in.Body.Module}})
	return mainlineReply{Data: report}, err
}
