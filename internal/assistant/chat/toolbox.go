package chat

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/gate/catalog"
)

const (
	// openingBytes limits the tool definitions in a turn's first request, whatever the model's window.
	// It leaves room below 16,000 for what adapting a schema to a provider adds.
	openingBytes = 15_000
	// maxFound is how many tools one search gives, and how many of those used lately stay on offer.
	maxFound             = 8
	maxDescriptionLength = 800
)

// offers returns a test for the capabilities that the agent can call for the member now.
func (t *turn) offers(snapshot *catalog.Snapshot, now standing) func(*catalog.Capability) bool {
	return func(c *catalog.Capability) bool {
		return c != nil && now.reaches(c.Code) && t.config.Gate.Offers(snapshot, now.member, c)
	}
}

// allTools returns a small agent's tools, or nothing if they do not all fit.
func (t *turn) allTools(now standing, s selection) (tools []model.Tool, fit bool) {
	snapshot := t.config.Catalog.Now()
	offers := t.offers(snapshot, now)
	for _, capability := range snapshot.Capabilities() {
		if offers(capability) && !s.add(capability) {
			return nil, false
		}
	}
	return s.tools, true
}

// someTools returns what a large agent is likely to need: whatever the model has
// asked for in this turn, however large, and then, so that it seldom has to ask,
// the best matches for the message and what was used lately. Those are chosen once,
// so that the tools stay the same from step to step unless the model asks for another.
func (t *turn) someTools(ctx context.Context, now standing, s selection) []model.Tool {
	snapshot := t.config.Catalog.Now()
	offers := t.offers(snapshot, now)
	add := func(codes []string) {
		for _, code := range codes {
			if capability := snapshot.Capability(code); offers(capability) {
				s.add(capability)
			}
		}
	}
	earlier, asked := t.history.found[:t.history.foundEarlier], t.history.found[t.history.foundEarlier:]
	if t.account.Steps == 1 { // as when a turn is retried
		earlier, asked = t.history.found, nil
	}
	if t.opening == nil {
		matches, lately := t.find(ctx, now, t.history.message), latestFirst(earlier)
		add(slices.Concat(matches[:len(matches)/2], lately[:min(len(lately), 2*maxFound)], matches[len(matches)/2:]))
		t.opening = []string{}
		for _, tool := range s.tools {
			t.opening = append(t.opening, snapshot.Tool(tool.Name).Code)
		}
	}
	s.bytes = math.MaxInt
	add(slices.Concat(latestFirst(asked), t.opening))
	slices.SortFunc(s.tools, func(a, b model.Tool) int { return cmp.Compare(a.Name, b.Name) })
	return s.tools
}

func latestFirst(codes []string) (distinct []string) {
	for _, code := range slices.Backward(codes) {
		if len(distinct) < model.MaxTools && !slices.Contains(distinct, code) {
			distinct = append(distinct, code)
		}
	}
	return distinct
}

// find returns the codes of the capabilities that match a query, the best first.
func (t *turn) find(ctx context.Context, now standing, query string) []string {
	snapshot, codes := t.config.Catalog.Now(), []string{}
	for _, capability := range t.config.Finder.Best(ctx, snapshot, query, maxFound, t.offers(snapshot, now)) {
		codes = append(codes, capability.Code)
	}
	return codes
}

// selection is tools, and the places, tokens and bytes that are left for more.
type selection struct {
	tools                 []model.Tool
	places, tokens, bytes int
}

// beside returns an empty selection that leaves room for the assistant's own tools.
func beside(own []model.Tool, tokens int) selection {
	s := selection{places: model.MaxTools - len(own), tokens: tokens, bytes: openingBytes}
	for _, tool := range own {
		s.tokens, s.bytes = s.tokens-tool.Tokens(), s.bytes-tool.Bytes()
	}
	return s
}

// add reports false if there is no room for a capability.
func (s *selection) add(capability *catalog.Capability) bool {
	compiled, err := capability.Compiled()
	if err != nil || slices.ContainsFunc(s.tools, func(t model.Tool) bool { return t.Name == capability.ToolName() }) {
		return true // one that does not compile cannot be called either
	}
	tool := model.Tool{Name: capability.ToolName(), Description: describe(capability), Schema: compiled.Input.Schema}
	tokens, bytes := s.tokens-tool.Tokens(), s.bytes-tool.Bytes()
	if s.places < 1 || tokens < 0 || bytes < 0 {
		return false
	}
	*s = selection{append(s.tools, tool), s.places - 1, tokens, bytes}
	return true
}

func describe(c *catalog.Capability) string {
	text := c.Title()
	if more := c.Description(); more != "" && more != text {
		text += fmt.Sprintf("\n%.*s", maxDescriptionLength, more)
	}
	switch c.Review.Risk {
	case adapter.Read:
		return text
	case adapter.Write:
		return text + "\nOnly proposes the change, for the member to confirm."
	default:
		return text + "\nNever runs: only the member may do this. Calling it shows them where."
	}
}
