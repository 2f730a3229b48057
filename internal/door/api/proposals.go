package api

import (
	"context"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/proposal"
)

type proposalQuery struct {
	Paging
	States []proposal.State `query:"state" enum:"pending,executing,applied,failed,unknown,stale,discarded,expired" doc:"Only proposals with an item in one of these states."`
}

type decisions struct {
	Items []gate.Decision `json:"items" maxItems:"1000"`
}

type discards struct {
	Items []string `json:"items" maxItems:"1000" doc:"Item ids."`
}

// ItemPath is the part of an input that names an item.
type ItemPath struct {
	ID   string `path:"id"`
	Item string `path:"item"`
}

type finding struct {
	Happened bool   `json:"happened" doc:"Whether the write took effect in the business system."`
	Note     string `json:"note" doc:"What was checked."`
}

type settleInput struct {
	ItemPath
	Body finding
}

type editInput struct {
	ItemPath
	Body gate.Edit
}

// ChoiceQuery is the part of an input that looks for records to refer to.
type ChoiceQuery struct {
	Field string `query:"field" required:"true" doc:"An argument that refers to a record."`
	Text  string `query:"q" maxLength:"200" doc:"A part of the record's name."`
}

type choicesInput struct {
	ItemPath
	ChoiceQuery
}

type capabilityChoicesInput struct {
	Code string `path:"code"`
	ChoiceQuery
}

type revealed struct {
	Items []adapter.Issued `json:"items"`
}

type choices struct {
	Items []adapter.Candidate `json:"items"`
}

type unknownProposal struct {
	proposal.Proposal
	MemberName string `json:"memberName"`
}

func (s *Server) proposalRoutes() {
	route(s, operation{pattern: "GET /proposals", id: "listProposals", summary: "List my proposals", access: member},
		func(ctx context.Context, x exchange, in *proposalQuery) (page[*proposal.Proposal], error) {
			proposals, err := s.Gate.Proposals(ctx, x.Caller, proposal.Filter{States: in.States, Before: in.Cursor, Limit: in.Limit})
			return pageOf(proposals, in.Paging, func(p *proposal.Proposal) string { return p.ID }), err
		})
	route(s, operation{pattern: "GET /proposals/{id}", id: "getProposal", summary: "Get a proposal", access: member},
		func(ctx context.Context, x exchange, in *byID) (*proposal.Proposal, error) {
			return s.Gate.Proposal(ctx, x.Caller, in.ID)
		})
	route(s, operation{pattern: "POST /proposals/{id}/apply", id: "apply", summary: "Apply items; only their owner's browser sign-in can", access: gated},
		func(ctx context.Context, x exchange, in *withID[decisions]) (*proposal.Proposal, error) {
			return s.Gate.Apply(ctx, x.Caller, in.ID, in.Body.Items)
		})
	route(s, operation{pattern: "POST /proposals/{id}/discard", id: "discard", summary: "Discard items", access: member},
		func(ctx context.Context, x exchange, in *withID[discards]) (*proposal.Proposal, error) {
			return s.Gate.Discard(ctx, x.Caller, in.ID, in.Body.Items)
		})
	route(s, operation{pattern: "PATCH /proposals/{id}/items/{item}", id: "editItem", summary: "Edit an item's input; only its owner's browser sign-in can", access: gated},
		func(ctx context.Context, x exchange, in *editInput) (*proposal.Proposal, error) {
			return s.Gate.Edit(ctx, x.Caller, in.ID, in.Item, in.Body)
		})
	route(s, operation{pattern: "GET /proposals/{id}/items/{item}/choices", id: "listChoices", summary: "List the records that an item's argument could refer to", access: inPerson},
		func(ctx context.Context, x exchange, in *choicesInput) (choices, error) {
			candidates, err := s.Gate.Choices(ctx, x.Caller, in.ID, in.Item, in.Field, in.Text)
			return choices{candidates}, err
		})
	route(s, operation{pattern: "GET /capabilities/{code}/choices", id: "listCapabilityChoices", summary: "List the records that a write's argument could refer to", access: inPerson},
		func(ctx context.Context, x exchange, in *capabilityChoicesInput) (choices, error) {
			candidates, err := s.Gate.ChoicesFor(ctx, x.Caller, in.Code, in.Field, in.Text)
			return choices{candidates}, err
		})
	route(s, operation{pattern: "POST /proposals/{id}/items/{item}/reveal", id: "reveal", summary: "See, once, the secrets that an applied item has made; only its owner's browser sign-in can", access: gated},
		func(ctx context.Context, x exchange, in *ItemPath) (revealed, error) {
			secrets, err := s.Gate.Reveal(ctx, x.Caller, in.ID, in.Item)
			return revealed{secrets}, err
		})
	route(s, operation{pattern: "POST /proposals/{id}/items/{item}/preview", id: "previewAgain", summary: "Preview a stale item again", access: inPerson},
		func(ctx context.Context, x exchange, in *ItemPath) (*proposal.Proposal, error) {
			return s.Gate.PreviewAgain(ctx, x.Caller, in.ID, in.Item)
		})
	route(s, operation{pattern: "POST /proposals/{id}/items/{item}/lookup", id: "lookUp", summary: "Look up an unknown outcome", access: inPerson},
		func(ctx context.Context, x exchange, in *ItemPath) (*proposal.Proposal, error) {
			return s.Gate.LookUp(ctx, x.Caller, in.ID, in.Item)
		})
	route(s, operation{pattern: "POST /proposals/{id}/items/{item}/undo", id: "undo", summary: "Propose the write that reverses an applied item", access: inPerson},
		func(ctx context.Context, x exchange, in *ItemPath) (*proposal.Proposal, error) {
			return s.Gate.Undo(ctx, x.Caller, in.ID, in.Item)
		})
	command(s, operation{pattern: "POST /proposals/{id}/items/{item}/settle", id: "settle", summary: "Record what happened to an unknown item, as its owner or an administrator", access: gated},
		func(ctx context.Context, x exchange, in *settleInput) error {
			return s.Gate.Settle(ctx, x.Caller, in.ID, in.Item, in.Body.Happened, in.Body.Note)
		})
	route(s, operation{pattern: "GET /admin/unknown", id: "listUnknown", summary: "List everyone's unknown items", access: admin},
		func(ctx context.Context, x exchange, in *Paging) (page[unknownProposal], error) {
			proposals, err := s.Gate.Unknowns(ctx, x.Caller, in.Cursor, in.Limit)
			named := make([]unknownProposal, len(proposals))
			for i, p := range proposals {
				named[i] = unknownProposal{*p, s.Members.Name(p.MemberID)}
			}
			return pageOf(named, *in, func(p unknownProposal) string { return p.ID }), err
		})
}
