package catalog

import (
	"cmp"
	"encoding/json"
)

// withCodes returns a capability whose suggested labels name their reads by code. An adapter
// names them by key, since the code that it would choose may belong to another connection.
func (e *Editor) withCodes(c Capability) Capability {
	codeOf := func(key string) string {
		if read := e.to.offering(c.Connection, key); read != nil {
			return read.Code
		}
		return key
	}
	if preview := c.Review.Preview; preview != nil {
		c.Review.Preview = new(*preview)
		c.Review.Preview.Read = codeOf(preview.Read)
	}
	if recovery := c.Review.Recovery; recovery != nil {
		c.Review.Recovery = new(*recovery)
		c.Review.Recovery.Read = codeOf(recovery.Read)
	}
	return c
}

// Suggested returns the labels that a capability's adapter suggests, and no defaults.
func (e *Editor) Suggested(code string) Review {
	c := *e.Capability(code)
	c.Review = c.Definition.labels()
	return e.withCodes(c).Review
}

// offering returns the capability that stands for an operation, a published one if it has several, or nil.
func (s *Snapshot) offering(connection, operation string) (best *Capability) {
	for _, c := range s.capabilities {
		if c.Connection != connection || c.Definition.Operation != operation || c.Gone {
			continue
		}
		if published := c.Status == Published; best == nil || published && best.Status != Published || published == (best.Status == Published) && c.Code < best.Code {
			best = c
		}
	}
	return best
}

// Safeguards returns the labels that the import suggests from the API's shape, or nil.
// The operations that they name are given by their present codes.
func (s *Snapshot) Safeguards(c *Capability) *Review {
	review := &Review{Risk: c.Definition.SuggestedRisk, Scope: Scope{Kind: ScopeAll}}
	if err := json.Unmarshal(c.Definition.Safeguards, review); err != nil {
		return nil // most operations have none
	}
	found := true
	resolve := func(operation *string) {
		best := s.offering(c.Connection, *operation)
		*operation, found = cmp.Or(best, &Capability{}).Code, best != nil
	}
	if review.Preview != nil {
		if resolve(&review.Preview.Read); !found {
			if review.Preview, review.Conditional, review.Merge = nil, nil, nil; review.Undo != nil && review.Undo.Write == "" {
				review.Undo = nil
			}
		}
	}
	if review.Recovery != nil {
		if resolve(&review.Recovery.Read); !found {
			review.Recovery = nil
		}
	}
	if review.Undo != nil && review.Undo.Write != "" {
		if resolve(&review.Undo.Write); !found {
			review.Undo = nil
		}
	}
	return review
}
