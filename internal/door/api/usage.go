package api

import (
	"context"

	"github.com/countersign/countersign/internal/usage"
)

// LastDays is the part of an input that says how far back to count.
type LastDays struct {
	Days int `query:"days" minimum:"1" maximum:"366" default:"1" doc:"Today is one of them."`
}

type usageQuery struct {
	LastDays
	By   usage.Dimension `query:"by" enum:"agent,capability,member,door,model" doc:"With name, counts only that one."`
	Name string          `query:"name"`
}

type rankingQuery struct {
	Paging
	LastDays
	By usage.Dimension `path:"by" enum:"agent,capability,member,door,model"`
}

type traceQuery struct {
	Paging
	MemberID string `query:"memberId"`
	Agent    string `query:"agent"`
	Troubled bool   `query:"troubled" doc:"Only those with a refusal or a failure."`
}

// TurnPath names a turn of a conversation.
type TurnPath struct {
	ID   string `path:"id"`
	Turn string `path:"turn"`
}

func (s *Server) usageRoutes() {
	route(s, operation{pattern: "GET /admin/usage", id: "getUsage", summary: "Count calls, failures, refusals, latency, tokens and spend over time", access: auditor},
		func(ctx context.Context, _ exchange, in *usageQuery) (usage.Report, error) {
			return s.Usage.Report(ctx, in.Days, in.By, in.Name)
		})
	route(s, operation{pattern: "GET /admin/usage/{by}", id: "rankUsage", summary: "Count by agent, capability, member, door or model", access: auditor},
		func(ctx context.Context, _ exchange, in *rankingQuery) (page[usage.Row], error) {
			rows, err := s.Usage.Ranking(ctx, in.Days, in.By)
			return pageAt(rows, in.Paging, 0, itself), err
		})
	route(s, operation{pattern: "GET /admin/traces", id: "listTraces", summary: "List turns, and refusals and failures outside them", access: auditor},
		func(ctx context.Context, _ exchange, in *traceQuery) (page[usage.Span], error) {
			before, err := in.number()
			if err != nil {
				return page[usage.Span]{}, err
			}
			spans, err := s.Usage.Spans(ctx, usage.SpanFilter{MemberID: in.MemberID, Agent: in.Agent, Troubled: in.Troubled, Before: before, Limit: in.Limit})
			return pageOf(spans, in.Paging, usage.Span.Cursor), err
		})
	route(s, operation{pattern: "GET /admin/traces/{id}", id: "getTrace", summary: "Trace a turn, without what was said or read", access: auditor},
		func(ctx context.Context, _ exchange, in *byID) (usage.Trace, error) { return s.Usage.Trace(ctx, in.ID) })
	route(s, operation{pattern: "GET /conversations/{id}/turns/{turn}/trace", id: "getOwnTrace", summary: "Trace one of my turns", access: member},
		func(ctx context.Context, x exchange, in *TurnPath) (usage.Trace, error) {
			if _, err := s.Assistant.Conversation(ctx, x.Caller, in.ID); err != nil {
				return usage.Trace{}, err
			}
			return s.Usage.OwnTrace(ctx, x.Member, in.ID, in.Turn)
		})
}
