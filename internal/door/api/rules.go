package api

import (
	"context"

	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/gate/rule"
)

type signable struct {
	Code       string `json:"code"`
	Title      string `json:"title"`
	Connection string `json:"connection" doc:"The name of the business system."`
	Version    int    `json:"version"`
}

type ruledItem struct {
	proposal.Item
	Proposal string `json:"proposal" doc:"The proposal's id."`
}

type pageByID struct {
	ID string `path:"id"`
	Paging
}

func (s *Server) ruleRoutes() {
	route(s, operation{pattern: "GET /rules", id: "listRules", summary: "List my rules", access: inPerson},
		func(ctx context.Context, x exchange, in *Paging) (page[*rule.Rule], error) {
			rules, err := s.Gate.Rules(ctx, x.Caller, rule.Filter{Before: in.Cursor, Limit: in.Limit})
			return pageOf(rules, *in, func(r *rule.Rule) string { return r.ID }), err
		})
	route(s, operation{pattern: "GET /rules/capabilities", id: "listSignable", summary: "List the capabilities that I can sign a rule for", access: inPerson},
		func(_ context.Context, x exchange, in *Search) (page[signable], error) {
			matches, snapshot := matcher(in.Query), s.Catalog.Now()
			return pageFrom(s.Gate.Signable(x.Member), in.Paging, func(c *catalog.Capability) string { return c.Code },
				func(c *catalog.Capability) bool {
					return snapshot.Connection(c.Connection) != nil && matches(c.Code, c.Title())
				},
				func(c *catalog.Capability) signable {
					return signable{c.Code, c.Title(), snapshot.Connection(c.Connection).Name, c.Version}
				}), nil
		})
	route(s, operation{pattern: "POST /rules", id: "signRule", summary: "Sign a rule; only a browser sign-in can, within five minutes of proving who it is", access: gated},
		func(ctx context.Context, x exchange, in *body[rule.Terms]) (*rule.Rule, error) {
			return s.Gate.SignRule(ctx, x.Caller, in.Body)
		})
	route(s, operation{pattern: "GET /rules/{id}/items", id: "listRuledItems", summary: "List what a rule has applied", access: inPerson},
		func(ctx context.Context, x exchange, in *pageByID) (page[ruledItem], error) {
			items, err := s.Gate.RuledItems(ctx, x.Caller, in.ID, in.Cursor, in.Limit)
			ruled := make([]ruledItem, len(items))
			for i, item := range items {
				ruled[i] = ruledItem{item, item.Private.ProposalID}
			}
			return pageOf(ruled, in.Paging, func(item ruledItem) string { return item.ID }), err
		})
	command(s, operation{pattern: "DELETE /rules/{id}", id: "revokeRule", summary: "Revoke a rule", access: inPerson},
		func(ctx context.Context, x exchange, in *byID) error { return s.Gate.RevokeRule(ctx, x.Caller, in.ID) })
}
