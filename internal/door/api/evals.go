package api

import (
	"context"
	"net/http"

	"github.com/countersign/countersign/internal/assistant/eval"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/identity"
)

type ofAgent struct {
	Agent string `query:"agent" doc:"Empty for the general agent."`
}

type caseQuery struct {
	Paging
	Agent string `query:"agent" doc:"Empty for the general agent."`
}

func (s *Server) evalRoutes() {
	route(s, operation{pattern: "GET /admin/suites", id: "listSuites", summary: "List the agents that have cases", access: admin},
		func(ctx context.Context, _ exchange, _ *nothing) ([]eval.Suite, error) { return s.Suites.List(ctx) })
	route(s, operation{pattern: "GET /admin/test-members", id: "listTestMembers", summary: "List whom cases can be replayed as", access: admin},
		func(_ context.Context, _ exchange, in *Paging) (page[*identity.Member], error) {
			return pageBy(s.Members.TestMembers(), *in, func(m *identity.Member) string { return m.Login }), nil
		})
	route(s, operation{pattern: "GET /admin/cases", id: "listCases", summary: "List an agent's cases", access: admin},
		func(ctx context.Context, _ exchange, in *caseQuery) (page[eval.Case], error) {
			cases, err := s.Suites.Cases(ctx, in.Agent)
			return pageBy(cases, in.Paging, func(c eval.Case) string { return c.ID }), err
		})
	route(s, operation{pattern: "POST /admin/cases", id: "addCase", summary: "Add a case", access: admin},
		func(ctx context.Context, x exchange, in *body[eval.Spec]) (eval.Case, error) {
			return s.save(ctx, x, func(tx *audit.Tx) (eval.Case, error) { return s.Suites.Add(ctx, tx, in.Body) })
		})
	route(s, operation{pattern: "PUT /admin/cases/{id}", id: "updateCase", summary: "Change a case", access: admin},
		func(ctx context.Context, x exchange, in *withID[eval.Spec]) (eval.Case, error) {
			return s.save(ctx, x, func(tx *audit.Tx) (eval.Case, error) { return s.Suites.Update(ctx, tx, in.ID, in.Body) })
		})
	command(s, operation{pattern: "DELETE /admin/cases/{id}", id: "removeCase", summary: "Remove a case", access: admin},
		func(ctx context.Context, x exchange, in *byID) error {
			return s.configure(ctx, x, func(tx *audit.Tx) error { return s.Suites.Remove(ctx, tx, in.ID) })
		})
	route(s, operation{pattern: "POST /admin/feedback/{id}/case", id: "caseFromMark", summary: "Make a case of an inaccurate answer", access: admin},
		func(ctx context.Context, x exchange, in *byID) (eval.Case, error) {
			mark, err := s.Feedback.Get(ctx, in.ID)
			if err != nil {
				return eval.Case{}, err
			}
			return s.save(ctx, x, func(tx *audit.Tx) (eval.Case, error) { return s.Suites.AddMarked(ctx, tx, mark) })
		})

	route(s, operation{pattern: "POST /admin/eval-runs", id: "startEvalRun", summary: "Replay an agent's cases as a test member", access: admin, status: http.StatusAccepted},
		func(ctx context.Context, x exchange, in *body[eval.Selection]) (eval.Run, error) {
			return s.Suites.Start(ctx, x.Caller, in.Body)
		})
	route(s, operation{pattern: "GET /admin/eval-runs", id: "listEvalRuns", summary: "List an agent's last runs", access: admin},
		func(ctx context.Context, _ exchange, in *ofAgent) ([]eval.Run, error) {
			return s.Suites.Runs(ctx, in.Agent)
		})
	route(s, operation{pattern: "GET /admin/eval-runs/{id}", id: "getEvalRun", summary: "Get a run, with its results so far", access: admin},
		func(ctx context.Context, x exchange, in *byID) (eval.Run, error) {
			return s.Suites.Run(ctx, x.Caller, in.ID)
		})
	command(s, operation{pattern: "POST /admin/eval-runs/{id}/stop", id: "stopEvalRun", summary: "Stop a run, if it is under way", access: admin},
		func(_ context.Context, _ exchange, in *byID) error {
			s.Suites.Stop(in.ID)
			return nil
		})
}
