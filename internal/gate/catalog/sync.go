package catalog

import (
	"slices"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/fault"
)

// Synced says what a sync did, by capability code.
type Synced struct {
	Imported
	Skipped []Unusable `json:"skipped"`
}

// Unusable is an operation that could not become a capability.
type Unusable struct {
	Operation string `json:"operation"`
	Reason    string `json:"reason"`
}

// Sync registers what a connection's [adapter.Lister] gave. A server's list has the
// last word. A preset is only ever added, because its template may have been edited.
func (e *Editor) Sync(code string, operations []adapter.Operation) (result Synced, err error) {
	connection, known := e.Connection(code), map[string]bool{}
	if connection == nil {
		return result, fault.NotFound.New("there is no connection %q", code)
	}
	for _, capability := range e.Capabilities(code) {
		known[capability.Definition.Operation] = true
	}
	result.Skipped = []Unusable{}
	var usable []adapter.Operation
	var kept int
	for _, operation := range operations {
		if connection.Lists == ListsPresets && known[operation.Key] {
			kept++
		} else if err := checkDefinition(connection, Definition{Template: operation.Template, InputSchema: operation.InputSchema}); err != nil {
			result.Skipped = append(result.Skipped, Unusable{operation.Key, err.Error()})
		} else {
			usable = append(usable, operation)
		}
	}
	if result.Imported, err = e.Import(code, usable); connection.Lists == ListsServer {
		result.Gone = e.Retire(code, among(usable))
	}
	result.Unchanged += kept
	return result, err
}

func among(operations []adapter.Operation) func(key string) bool {
	keys := map[string]bool{}
	for _, operation := range operations {
		keys[operation.Key] = true
	}
	return func(key string) bool { return keys[key] }
}

// Hold sends what has changed in a server's list, or gone from it, back to review. It adds
// nothing, and compares only templates, because a reviewer may have narrowed a schema.
func (e *Editor) Hold(connection string, operations []adapter.Operation) error {
	e.Retire(connection, among(operations))
	published := map[string][]*Capability{}
	for _, capability := range e.Capabilities(connection) {
		if key := capability.Definition.Operation; capability.Status == Published {
			published[key] = append(published[key], capability)
		}
	}
	changed := slices.DeleteFunc(slices.Clone(operations), func(operation adapter.Operation) bool {
		return !slices.ContainsFunc(published[operation.Key], func(c *Capability) bool {
			return !sameCall(Definition{Template: c.Definition.Template}, Definition{Template: operation.Template})
		})
	})
	if len(changed) == 0 {
		return nil
	}
	_, err := e.Import(connection, changed)
	return err
}
