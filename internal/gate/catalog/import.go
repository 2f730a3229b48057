package catalog

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/system/openapi"
)

// Imported says what an import did, by capability code.
type Imported struct {
	Added []string `json:"added"`
	// Changed have another template or schema, and wait for review.
	Changed []string `json:"changed"`
	// Refreshed differ only in their wording.
	Refreshed []string `json:"refreshed"`
	// Gone are those that [Editor.Retire] found to be no longer offered.
	Gone      []string `json:"gone"`
	Unchanged int      `json:"unchanged"`
}

// Import adds a connection's operations as pending capabilities, and refreshes
// those that it has already. It never touches a reviewer's labels.
func (e *Editor) Import(connection string, operations []adapter.Operation) (Imported, error) {
	result := Imported{Added: []string{}, Changed: []string{}, Refreshed: []string{}, Gone: []string{}}
	if e.Connection(connection) == nil {
		return result, fault.NotFound.New("there is no connection %q", connection)
	}
	known := map[string][]*Capability{}
	for _, capability := range e.Capabilities(connection) {
		known[capability.Definition.Operation] = append(known[capability.Definition.Operation], capability)
	}
	for _, operation := range operations {
		definition := Definition{Operation: operation.Key, Title: operation.Title, Description: operation.Description, Tags: operation.Tags,
			Template: operation.Template, InputSchema: operation.InputSchema, SuggestedRisk: operation.Risk, SuggestedLabels: operation.Labels,
			Floor: operation.Floor, Safeguards: operation.Safeguards}
		if known[operation.Key] == nil {
			result.Added = append(result.Added, e.add(e.freeCode(cmp.Or(operation.Name, connection+"_"+operation.Code)), connection, definition).Code)
		}
		for _, old := range known[operation.Key] {
			if old.Gone {
				old.Gone = false
				e.to.put(*old)
			}
			switch {
			case bytes.Equal(exact.Encode(old.Definition), exact.Encode(definition)):
				result.Unchanged++
			case e.redefine(*old, definition).Version != old.Version:
				result.Changed = append(result.Changed, old.Code)
			default:
				result.Refreshed = append(result.Refreshed, old.Code)
			}
		}
	}
	for _, code := range result.Added {
		e.to.put(e.withCodes(*e.Capability(code)))
	}
	e.tx.Record(audit.Entry{Action: "connection.import", Subject: connection, Detail: result})
	return result, nil
}

func (e *Editor) freeCode(wanted string) string {
	code := wanted
	for n := 2; e.Capability(code) != nil; n++ {
		code = wanted + "_" + strconv.Itoa(n)
	}
	return code
}

// Name gives an imported operation, such as "GET /customers/{id}", a chosen code.
// An operation that has been reviewed under another code is copied, so that one
// operation can be offered with two scopes.
func (e *Editor) Name(code, connection, operation string) error {
	if err := checkCode(code); err != nil {
		return invalid(code, err)
	}
	source, holder := e.byOperation(connection, operation), e.Capability(code)
	switch {
	case source == nil:
		return invalid(code, "the connection "+connection+" has no operation "+operation)
	case holder == nil:
	case holder.Connection == connection && holder.Definition.Operation == source.Definition.Operation:
		return nil
	case !holder.Reviewed && holder.Definition.Operation != "":
		// An import happened to give this code to another operation, which makes way.
		e.add(e.freeCode(code), holder.Connection, holder.Definition)
	}
	if !source.Reviewed {
		delete(e.to.capabilities, source.Code)
	}
	if holder != nil && holder.Declared.Extension != "" {
		e.tx.Record(audit.Entry{Action: "capability.define", Subject: code, Detail: source.Definition})
	}
	named := *e.add(code, connection, source.Definition)
	if holder != nil {
		e.to.put(named.inPlaceOf(holder))
	}
	return nil
}

var pathParameter = regexp.MustCompile(`\{[^{}]*\}`)

// byOperation finds an operation however its method is cased and its path
// parameters are named. It prefers the exact key, and then one not yet reviewed.
func (e *Editor) byOperation(connection, operation string) *Capability {
	method, path, _ := strings.Cut(strings.TrimSpace(operation), " ")
	key := strings.ToUpper(method) + " " + strings.TrimSpace(path)
	if !strings.Contains(path, "/") { // the key of another protocol, such as a tool's name
		key = strings.TrimSpace(operation)
	}
	lead, _, _ := strings.Cut(key, "{")
	var best *Capability
	bestRank := 0
	for _, capability := range e.to.capabilities {
		other, rank := capability.Definition.Operation, 0
		switch {
		case capability.Connection != connection || !strings.HasPrefix(other, lead):
			continue
		case other == key:
			rank = 3
		case pathParameter.ReplaceAllString(other, "{}") == pathParameter.ReplaceAllString(key, "{}"):
			rank = 1
		default:
			continue
		}
		if !capability.Reviewed {
			rank++
		}
		if rank > bestRank {
			best, bestRank = capability, rank
		}
	}
	return best
}

// Retire marks the imported operations that a connection's document or server no longer
// offers, and returns them to review. It gives the codes of those that it has not marked before.
func (e *Editor) Retire(connection string, offered func(operation string) bool) []string {
	gone := []string{}
	for _, capability := range e.Capabilities(connection) {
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

// Read reads a description of the connection's API, with any corrections that its adapter knows.
func (c *Connection) Read(file string, data []byte, filter openapi.Filter) *openapi.Document {
	if dialect, ok := c.client.(openapi.Dialect); ok {
		return dialect.Read(file, data, filter)
	}
	return openapi.Read(file, data, filter)
}
