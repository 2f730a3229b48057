package catalog

import (
	"cmp"
	"encoding/json"

	"github.com/countersign/countersign/internal/audit"
)

// Retire marks the imported operations that a connection's document or server no longer
// offers, and returns them to review. It gives the codes of those that it has not marked before.
func (e *Editor) Retire(connection string, offered func(operation string) bool) []string {
	gone := []string{}
	for _, capability := range e.of(connection) {
		if operation := capability.Definition.Operation; operation == "" || capability.Gone || offered(operation) {
			continue
		}
		capability.Gone = true
		e.returnToReview(capability, "the operation is no longer offered")
		gone = append(gone, e.to.put(*capability).Code)
	}
	if len(gone) > 0 {
		e.tx.Record(audit.Entry{Action: "connection.import", Subject: connection, Detail: map[string]any{"gone": gone}})
	}
	return gone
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
