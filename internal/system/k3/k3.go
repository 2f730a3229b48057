// Package k3 is the "k3" adapter, for apps that declare themselves in a manifest.
// It reads manifests, signs tokens, and leaves HTTP to the "http" adapter, which
// never sends a write twice.
package k3

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/rest"
)

// Name is what an app's connection gives as its adapter.
const Name = "k3"

// Adapter implements [adapter.Adapter]. A connection's code is its app's id.
type Adapter struct {
	Issuer *Issuer
}

// Describe implements [adapter.Adapter].
func (Adapter) Describe() adapter.Info {
	return adapter.Info{Vendor: Name, Name: adapter.Text{ZH: "k3 应用", EN: "k3 app"}, Managed: true}
}

// Open implements [adapter.Adapter].
func (a Adapter) Open(endpoint adapter.Endpoint) (adapter.Client, error) {
	c := &client{issuer: a.Issuer, endpoint: endpoint}
	var err error
	c.pages, err = c.open(endpoint.BaseURL, k3wire.AppTokenHeader)
	return c, err
}

type client struct {
	issuer   *Issuer
	endpoint adapter.Endpoint
	pages    adapter.Client
}

// open returns a client that sends each call's credential in a header.
func (c *client) open(address, header string) (adapter.Client, error) {
	return rest.Adapter{Localised: true}.Open(adapter.Endpoint{BaseURL: address, HTTP: c.endpoint.HTTP, Auth: adapter.Auth{Type: "header", Header: header}})
}

func (c *client) Close() {}

func (c *client) Test(ctx context.Context, _ adapter.Member) (string, error) {
	return c.pages.Test(ctx, adapter.Member{})
}

// template is a read or an op.
type template struct {
	// Read is a route, and Filters gives each argument's key in its query.
	Read    string            `json:"read,omitempty"`
	Filters map[string]string `json:"filters,omitempty"`
	// API is an address, or a path at the connection's.
	Op  string `json:"op,omitempty"`
	API string `json:"api,omitempty"`
	// Entity is that of the record which an op acts on, and Target the argument that has its id.
	Entity string `json:"entity,omitempty"`
	Target string `json:"target,omitempty"`
}

var acceptJSON = rest.Parameter{Name: "Accept", In: rest.InHeader, Value: new(rest.JSON)}

func (c *client) Prepare(text json.RawMessage) (adapter.Call, error) {
	var t template
	if err := json.Unmarshal(text, &t); err != nil {
		return nil, fmt.Errorf("the call template cannot be read: %w", err)
	}
	if (t.Read == "") == (t.Op == "") {
		return nil, errors.New("a k3 call template has either read or op")
	} else if t.Op != "" {
		return c.prepareOp(t)
	}
	request := rest.Template{Method: http.MethodGet, Path: t.Read, Parameters: []rest.Parameter{acceptJSON}}
	for _, argument := range slices.Sorted(maps.Keys(t.Filters)) {
		request.Parameters = append(request.Parameters, rest.Parameter{Name: t.Filters[argument], Argument: argument, In: rest.InQuery})
	}
	call, err := c.pages.Prepare(exact.Encode(request))
	return read{c, call, t.Filters}, err
}

func (c *client) prepareOp(t template) (adapter.Call, error) {
	if t.API == "" || strings.HasPrefix(t.API, "/") {
		t.API = strings.TrimRight(c.endpoint.BaseURL, "/") + t.API
	}
	api, err := c.open(t.API, k3wire.AssertionHeader)
	if err != nil {
		return nil, err
	}
	phase := func(name string) (adapter.Call, error) {
		return api.Prepare(exact.Encode(rest.Template{Method: http.MethodPost, Path: "/ops/" + t.Op + "/" + name, Parameters: []rest.Parameter{acceptJSON}}))
	}
	o := &op{client: c, name: t.Op, entity: t.Entity, target: t.Target}
	if o.dryRun, err = phase(k3wire.PhaseDryRun); err == nil {
		o.execute, err = phase(k3wire.PhaseExecute)
	}
	return o, err
}

// read is a page's route, asked for JSON.
type read struct {
	client *client
	adapter.Call
	filters map[string]string
}

func (r read) Do(ctx context.Context, request adapter.Request) (json.RawMessage, error) {
	claims := r.client.issuer.Claims(r.client.endpoint.Connection, request.Member, callLifetime)
	// Whatever door it came through, a result may reach a model.
	claims.Agent = k3wire.Assistant
	maps.DeleteFunc(claims.Permissions, func(point string, _ k3wire.Scope) bool { return !k3wire.ReadsOnly(point) })
	request.Member = bearing(request.Member, r.client.issuer.Sign(k3wire.AppToken, claims))
	reply, err := r.Call.Do(ctx, request)
	if err != nil {
		return nil, err
	}
	return filtered(reply, ownFilters(r.filters, request.Arguments)), nil
}

func bearing(member adapter.Member, token string) adapter.Member {
	return adapter.Member{Language: member.Language, Credential: adapter.Credential{Secret: token}}
}
