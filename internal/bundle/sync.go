package bundle

import (
	"context"
	"slices"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// No transaction spans a network call, so a bundle that syncs a server is applied
// twice: once to make the connection, and once more with what its server listed.

// applySync registers a connection's presets or its server's list, when the
// connection or the operations that the bundle names on it have changed.
func (a *application) applySync(ctx context.Context, e *catalog.Editor, c connectionEntry, isNew bool) (err error) {
	connection, name := e.Connection(c.Code), "connection "+c.Code+" sync"
	var named []string
	for _, capability := range a.Capabilities {
		if capability.Connection == c.Code {
			named = append(named, capability.Operation)
		}
	}
	operations, listed := a.listed[c.Code]
	if !c.Sync || !a.changed(name, connection.Adapter, connection.BaseURL, named) && !isNew && !listed {
		return nil
	}
	if connection.Lists != catalog.ListsServer {
		operations, err = a.to.Gate.List(ctx, connection)
	} else if !listed {
		a.next[name], a.unlisted = "", append(a.unlisted, c)
		return nil
	}
	if err != nil {
		return err
	}
	synced, err := e.Sync(c.Code, operations)
	for _, skipped := range synced.Skipped {
		a.Problems.Warnf(a.file, c.line, "%s is skipped: %s", skipped.Operation, skipped.Reason)
	}
	return err
}

// awaitsList reports whether a capability's entry must wait for its server's list.
func (a *application) awaitsList(e *catalog.Editor, c capabilityEntry) bool {
	return e.Capability(c.Code) == nil && c.Operation != "" &&
		slices.ContainsFunc(a.unlisted, func(connection connectionEntry) bool { return connection.Code == c.Connection })
}

// list asks the servers. One that does not answer holds up no start, and is asked again at the next.
func (a *application) list(ctx context.Context) map[string][]adapter.Operation {
	listed := map[string][]adapter.Operation{}
	for _, c := range a.unlisted {
		if a.options.Checking || a.isDryRun() {
			a.Problems.Warnf(a.file, c.line, "a check is offline, so what the bundle says of %s's tools is not checked", c.Code)
		} else if operations, err := a.to.Gate.List(ctx, a.to.Catalog.Now().Connection(c.Code)); err != nil {
			a.Problems.Warnf(a.file, c.line, "%s is not synced: %v", c.Code, err)
		} else {
			listed[c.Code] = operations
		}
	}
	return listed
}
