package api

import (
	"context"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// ConnectionInput is a connection with its secret.
type ConnectionInput struct {
	catalog.ConnectionSpec
	Credential *Credential       `json:"credential,omitempty" doc:"The shared credential. Left out, the stored one stays."`
	Secrets    map[string]string `json:"secrets,omitempty" doc:"The auth type's secret fields, and proxyPassword. One that is left out stays; an empty one is removed."`
}

type newConnection struct {
	Code string `json:"code"`
	ConnectionInput
}

type managedConnection struct {
	catalog.Connection
	Capabilities map[catalog.Status]int `json:"capabilities" doc:"How many have each status."`
	Paused       bool                   `json:"paused,omitempty" doc:"The system has stopped answering, and is tried only now and then."`
}

type connectionList struct {
	Items       []managedConnection `json:"items"`
	Next        string              `json:"next,omitempty" doc:"The cursor of the next page."`
	RedirectURL string              `json:"redirectUrl" doc:"What to register with a system that members authorise on."`
	Adapters    []adapter.Info      `json:"adapters"`
}

type connectionTest struct {
	Found string `json:"found,omitempty" doc:"What the adapter has to say, such as the system's version."`
}

func (s *Server) connectionRoutes() {
	route(s, operation{pattern: "GET /admin/connections", id: "listConnections", summary: "List connections", access: admin}, s.listConnections)
	route(s, operation{pattern: "POST /admin/connections", id: "addConnection", summary: "Add a connection", access: admin},
		func(ctx context.Context, x exchange, in *body[newConnection]) (*catalog.Connection, error) {
			return s.putConnection(ctx, x, in.Body.Code, in.Body.ConnectionInput, true)
		})
	route(s, operation{pattern: "PUT /admin/connections/{code}", id: "updateConnection", summary: "Change a connection; a new address sends its capabilities back to review", access: admin},
		func(ctx context.Context, x exchange, in *withCode[ConnectionInput]) (*catalog.Connection, error) {
			return s.putConnection(ctx, x, in.Code, in.Body, false)
		})
	command(s, operation{pattern: "DELETE /admin/connections/{code}", id: "removeConnection", summary: "Remove a connection and its capabilities", access: admin},
		func(ctx context.Context, x exchange, in *byCode) error {
			return s.editCatalog(ctx, x, func(e *catalog.Editor) error { return e.RemoveConnection(in.Code) })
		})
	route(s, operation{pattern: "POST /admin/connections/{code}/test", id: "testConnection", summary: "Test that a business system answers", access: admin},
		func(ctx context.Context, x exchange, in *byCode) (connectionTest, error) {
			found, err := s.Gate.TestConnection(ctx, x.Caller, in.Code)
			return connectionTest{found}, err
		})
	route(s, operation{pattern: "POST /admin/connections/{code}/sync", id: "syncConnection", summary: "Register a connection's presets, or what its server offers; they wait for review", access: admin},
		func(ctx context.Context, x exchange, in *byCode) (catalog.Synced, error) {
			return s.Gate.Sync(ctx, x.Caller, in.Code)
		})
}

func (s *Server) listConnections(_ context.Context, _ exchange, in *Paging) (connectionList, error) {
	snapshot := s.Catalog.Now()
	list, counts := connectionList{Items: []managedConnection{}, Adapters: s.Catalog.Adapters(), RedirectURL: s.PublicURL.String() + gate.AuthorisedPage}, map[string]map[catalog.Status]int{}
	for _, connection := range snapshot.Connections() {
		counts[connection.Code] = map[catalog.Status]int{}
		list.Items = append(list.Items, managedConnection{*connection, counts[connection.Code], connection.Live().Paused()})
	}
	for _, capability := range snapshot.Capabilities() {
		counts[capability.Connection][capability.Status]++
	}
	shown := pageBy(list.Items, *in, func(c managedConnection) string { return c.Code })
	list.Items, list.Next = shown.Items, shown.Next
	return list, nil
}

func (s *Server) putConnection(ctx context.Context, x exchange, code string, in ConnectionInput, isNew bool) (saved *catalog.Connection, err error) {
	var credential *adapter.Credential
	if in.Credential != nil {
		credential = new(in.Credential.tidied())
	}
	in.ConnectionSpec.Secrets = in.Secrets
	err = s.editCatalog(ctx, x, func(e *catalog.Editor) error {
		if err := expect("connection", code, e.Connection(code) != nil, isNew); err != nil {
			return err
		}
		saved, err = e.PutConnection(code, in.ConnectionSpec, credential)
		return err
	})
	return saved, err
}
