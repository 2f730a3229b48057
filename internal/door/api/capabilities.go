package api

import (
	"context"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/gate/proposal"
)

// maxCallBytes leaves room for the envelope around the largest arguments that can be allowed.
const maxCallBytes = catalog.MaxInputBytes + 1<<10

// offer is a capability as a member sees it.
type offer struct {
	Code        string          `json:"code"`
	Title       string          `json:"title"`
	Description string          `json:"description,omitempty"`
	Connection  string          `json:"connection" doc:"The name of the business system."`
	Risk        adapter.Risk    `json:"risk" enum:"read,write,funds,approval"`
	Kind        catalog.Kind    `json:"kind,omitempty" enum:"create,update,delete,action"`
	Link        string          `json:"link,omitempty"`
	InputSchema json.RawMessage `json:"inputSchema,omitempty" doc:"Left out of lists."`
}

type callRequest struct {
	Arguments json.RawMessage   `json:"arguments,omitempty"`
	Each      []json.RawMessage `json:"each,omitempty" doc:"Drafts one create or update for each object, laid over the arguments."`
}

type readAnswer struct {
	Result json.RawMessage `json:"result"`
}

type writeAnswer struct {
	Proposal *proposal.Proposal `json:"proposal"`
	Each     []gate.Proposed    `json:"each" doc:"What became of each write, in their order."`
}

// Search is the input of a list that can be searched.
type Search struct {
	Paging
	Query string `query:"q" doc:"Words that must all occur. If no capability has them all, the closest are listed."`
}

func (s *Server) capabilityRoutes() {
	route(s, operation{pattern: "GET /capabilities", id: "listOffers", summary: "List the capabilities that I am offered", access: member},
		func(ctx context.Context, x exchange, in *Search) (page[offer], error) {
			snapshot := s.Catalog.Now()
			found := s.Finder.List(ctx, snapshot, in.Query, func(c *catalog.Capability) bool { return s.Gate.Offers(snapshot, x.Member, c) })
			return pageAt(found, in.Paging, 0, func(c *catalog.Capability) offer { return offerOf(snapshot, c) }), nil
		})
	route(s, operation{pattern: "GET /capabilities/{code}", id: "getOffer", summary: "Get a capability with its input schema", access: member}, s.getOffer)
	rawRoute(s, operation{pattern: "POST /capabilities/{code}/call", id: "call", summary: "Run a read, or propose a write", access: gated},
		rawShape{pathParameters: []string{"code"}, request: callRequest{}, mediaType: "application/json",
			replies: map[int]any{http.StatusOK: readAnswer{}, http.StatusAccepted: writeAnswer{}}}, s.call)
}

func offerOf(snapshot *catalog.Snapshot, c *catalog.Capability) offer {
	return offer{Code: c.Code, Title: c.Title(), Description: c.Description(), Connection: snapshot.Connection(c.Connection).Name,
		Risk: c.Review.Risk, Kind: c.Review.Kind, Link: c.Review.Link}
}

func (s *Server) getOffer(_ context.Context, x exchange, in *byCode) (offer, error) {
	snapshot := s.Catalog.Now()
	capability := snapshot.Capability(in.Code)
	if !s.Gate.Offers(snapshot, x.Member, capability) {
		return offer{}, fault.NotFound.New("you are offered no capability %q", in.Code)
	}
	compiled, err := capability.Compiled()
	if err != nil {
		return offer{}, err
	}
	offered := offerOf(snapshot, capability)
	offered.InputSchema = compiled.Input.Schema
	return offered, nil
}

// call passes a result on as the bytes that it is, where huma would scan it again.
func (s *Server) call(x exchange) error {
	text, err := io.ReadAll(http.MaxBytesReader(x.w, x.r.Body, maxCallBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return fault.TooLarge.New("the request is larger than %d bytes", maxCallBytes)
	}
	var request callRequest
	if err == nil && len(text) > 0 {
		// Duplicate names among the arguments are the gate's to refuse, and to record.
		err = jsonv2.Unmarshal(text, &request, jsonv2.RejectUnknownMembers(true), jsontext.AllowDuplicateNames(true))
	}
	if err != nil {
		return fault.Invalid.New(`the body must be JSON of the form {"arguments": {…}}: %v`, err)
	}
	answer, err := s.Gate.Call(x.r.Context(), x.Caller, gate.Request{Capability: x.r.PathValue("code"), Arguments: request.Arguments, Each: request.Each, UseRules: true})
	switch {
	case err != nil:
		return err
	case answer.Proposal != nil:
		writeJSON(x.w, http.StatusAccepted, exact.Encode(writeAnswer{answer.Proposal, answer.Each}))
	default:
		writeJSON(x.w, http.StatusOK, []byte(`{"result":`), answer.Result, []byte("}"))
	}
	return nil
}

func writeJSON(w http.ResponseWriter, status int, parts ...[]byte) {
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(length))
	w.WriteHeader(status)
	for _, part := range parts {
		_, _ = w.Write(part)
	}
}
