package catalog

import (
	"slices"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/fault"
)

// Synced says what a sync did, by capability code.
type Synced struct {
	Imported
	Gone    []string  `json:"gone" doc:"They were published and are no longer offered, so they wait for review."`
	Skipped []Skipped `json:"skipped"`
}

// Skipped is an operation that could not become a capability.
type Skipped struct {
	Operation string `json:"operation"`
	Reason    string `json:"reason"`
}

// Sync registers what a connection's [adapter.Lister] gave. A server's list has the
// last word. A preset is only ever added, because its template may have been edited.
func (e *Editor) Sync(code string, operations []adapter.Operation) (Synced, error) {
	connection, result := e.Connection(code), Synced{Gone: []string{}, Skipped: []Skipped{}}
	if connection == nil {
		return result, fault.NotFound.New("there is no connection %q", code)
	}
	known, offered := map[string]bool{}, map[string]bool{}
	for _, capability := range e.of(code) {
		known[capability.Definition.Operation] = true
	}
	var usable []adapter.Operation
	var kept int
	for _, operation := range operations {
		if connection.Lists == ListsPresets && known[operation.Key] {
			kept++
		} else if err := CheckSchema(operation.InputSchema); err != nil {
			result.Skipped = append(result.Skipped, Skipped{operation.Key, err.Error()})
		} else {
			usable, offered[operation.Key] = append(usable, operation), true
		}
	}
	for _, capability := range e.of(code) {
		if key := capability.Definition.Operation; connection.Lists == ListsServer && key != "" && !offered[key] && capability.Status == Published {
			e.returnToReview(capability, "the server no longer offers it")
			result.Gone = append(result.Gone, e.to.put(*capability).Code)
		}
	}
	var err error
	result.Imported, err = e.Import(code, usable)
	result.Unchanged += kept
	return result, err
}

// Drifted returns those of a server's operations that a connection has already,
// and whether a published one has changed or gone.
func (s *Snapshot) Drifted(connection string, operations []adapter.Operation) (known []adapter.Operation, drifted bool) {
	capabilities := map[string][]*Capability{}
	for _, capability := range s.capabilities {
		if key := capability.Definition.Operation; capability.Connection == connection && key != "" {
			capabilities[key] = append(capabilities[key], capability)
		}
	}
	published := func(c *Capability) bool { return c.Status == Published }
	for _, operation := range operations {
		for _, capability := range capabilities[operation.Key] {
			drifted = drifted || published(capability) && !sameCall(capability.Definition, Definition{Template: operation.Template, InputSchema: operation.InputSchema})
		}
		if capabilities[operation.Key] != nil {
			known = append(known, operation)
		}
		delete(capabilities, operation.Key)
	}
	for _, gone := range capabilities {
		drifted = drifted || slices.ContainsFunc(gone, published)
	}
	return known, drifted
}
