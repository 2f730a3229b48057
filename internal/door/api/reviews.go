package api

import (
	"cmp"
	"context"
	"slices"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
)

type capabilityQuery struct {
	Search
	Connection string         `query:"connection"`
	Status     catalog.Status `query:"status" enum:"pending,published,withdrawn"`
	Risk       adapter.Risk   `query:"risk" enum:"read,write,funds,approval"`
	Tag        string         `query:"tag"`
	Codes      []string       `query:"codes" maxItems:"500" doc:"Only these."`
	Skip       int            `query:"skip" minimum:"0" doc:"How many to pass over, for numbered pages."`
}

type capabilityList struct {
	Items    []capabilitySummary    `json:"items"`
	Next     string                 `json:"next,omitempty" doc:"The cursor of the next page."`
	Total    int                    `json:"total"`
	Statuses map[catalog.Status]int `json:"statuses" doc:"How many have each status, of those that match the other filters."`
	Tags     map[string]int         `json:"tags" doc:"How many have each tag, of those that match the other filters."`
}

// capabilitySummary is a capability without its template and schema, for lists.
type capabilitySummary struct {
	Code          string         `json:"code"`
	Connection    string         `json:"connection"`
	Operation     string         `json:"operation"`
	Title         string         `json:"title"`
	Tags          []string       `json:"tags,omitempty"`
	Status        catalog.Status `json:"status" enum:"pending,published,withdrawn"`
	Version       int            `json:"version"`
	Review        catalog.Review `json:"review"`
	Reviewed      bool           `json:"reviewed" doc:"False while the labels are only the import's suggestion."`
	Returned      bool           `json:"returned" doc:"It was published before, and is pending again."`
	Gone          bool           `json:"gone,omitempty" doc:"Its document or server no longer offers it."`
	Endorsed      bool           `json:"endorsed,omitempty" doc:"One administrator has published it, and a second must."`
	SuggestedRisk adapter.Risk   `json:"suggestedRisk,omitempty" enum:"read,write,funds,approval"`
}

type capabilityDetail struct {
	catalog.Capability
	Current    *catalog.Pin    `json:"current" doc:"What publishing now would pin; compare it with approved."`
	Arguments  []string        `json:"arguments"`
	AgentRoles []string        `json:"agentRoles,omitempty" doc:"The roles that it takes from its agents, having none of its own."`
	Safeguards *catalog.Review `json:"safeguards,omitempty" doc:"The labels that the API's shape suggests."`
	Endorser   string          `json:"endorser,omitempty" doc:"The name of the administrator whose verdict awaits a second."`
	DryRuns    bool            `json:"dryRuns,omitempty" doc:"The system previews this write itself."`
}

type newCapability struct {
	Code       string             `json:"code"`
	Connection string             `json:"connection"`
	Definition catalog.Definition `json:"definition"`
}

type verdict struct {
	Code    string          `json:"code"`
	Version int             `json:"version,omitempty" doc:"The version that was reviewed; the verdict is refused if there is a newer one."`
	Status  catalog.Status  `json:"status" enum:"pending,published,withdrawn"`
	Review  *catalog.Review `json:"review,omitempty" doc:"Left out, the labels stay."`
}

type verdicts struct {
	Verdicts []verdict `json:"verdicts" minItems:"1" maxItems:"5000"`
}

func (s *Server) reviewRoutes() {
	route(s, operation{pattern: "GET /admin/capabilities", id: "listCapabilities", summary: "List capabilities", access: admin}, s.listCapabilities)
	route(s, operation{pattern: "GET /admin/capabilities/{code}", id: "getCapability", summary: "Get a capability", access: admin},
		func(_ context.Context, _ exchange, in *byCode) (capabilityDetail, error) {
			return s.capabilityDetail(in.Code)
		})
	route(s, operation{pattern: "POST /admin/capabilities", id: "addCapability", summary: "Write a capability by hand", access: admin},
		func(ctx context.Context, x exchange, in *body[newCapability]) (capabilityDetail, error) {
			return s.define(ctx, x, in.Body, true)
		})
	route(s, operation{pattern: "PUT /admin/capabilities/{code}/definition", id: "defineCapability", summary: "Change a definition, which then waits for review", access: admin},
		func(ctx context.Context, x exchange, in *withCode[catalog.Definition]) (capabilityDetail, error) {
			return s.define(ctx, x, newCapability{Code: in.Code, Definition: in.Body}, false)
		})
	command(s, operation{pattern: "DELETE /admin/capabilities/{code}", id: "removeCapability", summary: "Remove a capability", access: admin},
		func(ctx context.Context, x exchange, in *byCode) error {
			return s.editCatalog(ctx, x, func(e *catalog.Editor) error { return e.Remove(in.Code) })
		})
	command(s, operation{pattern: "POST /admin/reviews", id: "review", summary: "Label, publish or withdraw capabilities, all or none", access: admin, maxBody: 8 << 20}, s.review)
}

func (s *Server) listCapabilities(ctx context.Context, _ exchange, in *capabilityQuery) (capabilityList, error) {
	list := capabilityList{Statuses: map[catalog.Status]int{}, Tags: map[string]int{}}
	var found []*catalog.Capability
	for _, c := range s.Finder.List(ctx, s.Catalog.Now(), in.Query, func(c *catalog.Capability) bool {
		return cmp.Or(in.Connection, c.Connection) == c.Connection && cmp.Or(in.Risk, c.Review.Risk) == c.Review.Risk &&
			(len(in.Codes) == 0 || slices.Contains(in.Codes, c.Code))
	}) {
		hasStatus, hasTag := cmp.Or(in.Status, c.Status) == c.Status, in.Tag == "" || slices.Contains(c.Definition.Tags, in.Tag)
		if hasTag {
			list.Statuses[c.Status]++
		}
		if hasStatus {
			for _, tag := range c.Definition.Tags {
				list.Tags[tag]++
			}
		}
		if hasStatus && hasTag {
			found = append(found, c)
		}
	}
	shown := pageAt(found, in.Paging, in.Skip, s.summarise)
	list.Items, list.Next, list.Total = shown.Items, shown.Next, len(found)
	return list, nil
}

func (s *Server) summarise(c *catalog.Capability) capabilitySummary {
	return capabilitySummary{c.Code, c.Connection, c.Definition.Operation, c.Title(), c.Definition.Tags, c.Status, c.Version,
		c.Review, c.Reviewed, c.Status == catalog.Pending && c.Approved != nil, c.Gone, s.Catalog.Now().Endorser(c) != "", c.Definition.SuggestedRisk}
}

func (s *Server) capabilityDetail(code string) (capabilityDetail, error) {
	snapshot := s.Catalog.Now()
	c := snapshot.Capability(code)
	if c == nil {
		return capabilityDetail{}, fault.NotFound.New("there is no capability %q", code)
	}
	detail := capabilityDetail{Capability: *c, Current: snapshot.Pin(c), Arguments: []string{}, Safeguards: snapshot.Safeguards(c),
		Endorser: s.Members.Name(snapshot.Endorser(c))}
	if compiled, err := c.Compiled(); err == nil {
		detail.Arguments = append(detail.Arguments, compiled.Input.Names...)
		_, detail.DryRuns = compiled.Call.(adapter.DryRunner)
	}
	if len(c.Review.Roles) == 0 {
		detail.AgentRoles = s.Catalog.Roles(c)
	}
	return detail, nil
}

func (s *Server) define(ctx context.Context, x exchange, in newCapability, isNew bool) (capabilityDetail, error) {
	err := s.editCatalog(ctx, x, func(e *catalog.Editor) error {
		switch old := e.Capability(in.Code); {
		case old != nil && isNew:
			return fault.Conflict.New("there is a capability %q already", in.Code)
		case old == nil && !isNew:
			return fault.NotFound.New("there is no capability %q", in.Code)
		case old != nil:
			in.Connection = old.Connection
		}
		_, err := e.Define(in.Code, in.Connection, in.Definition)
		return err
	})
	if err != nil {
		return capabilityDetail{}, err
	}
	return s.capabilityDetail(in.Code)
}

func (s *Server) review(ctx context.Context, x exchange, in *body[verdicts]) error {
	return s.editCatalog(ctx, x, func(e *catalog.Editor) error {
		for _, v := range in.Body.Verdicts {
			current := e.Capability(v.Code)
			if current == nil {
				return fault.NotFound.New("there is no capability %q", v.Code).With("capability", v.Code)
			}
			if _, err := e.Review(v.Code, v.Version, v.Status, *cmp.Or(v.Review, &current.Review)); err != nil {
				return err
			}
		}
		return nil
	})
}
