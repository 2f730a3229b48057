// Package rest is the "http" adapter, for systems with a REST or JSON API.
package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/system/outbound"
)

// Adapter implements [adapter.Adapter].
type Adapter struct {
	Network outbound.Network
}

// Name implements [adapter.Adapter].
func (Adapter) Name() string { return "http" }

// Open implements [adapter.Adapter].
func (a Adapter) Open(endpoint adapter.Endpoint) (adapter.Client, error) {
	base, err := outbound.ParseURL(endpoint.BaseURL)
	if err != nil {
		return nil, err
	}
	auth := endpoint.Auth
	switch {
	case base.RawQuery != "" || base.Fragment != "":
		return nil, errors.New("a connection's address cannot have a query or a fragment")
	case auth.Type == "header" && !httpguts.ValidHeaderFieldName(auth.Header):
		return nil, fmt.Errorf("auth of type header needs the header's name, and %q is none", auth.Header)
	case auth.IdentityHeader != "" && (!SettableHeader(auth.IdentityHeader) || auth.Type == "header" && strings.EqualFold(auth.IdentityHeader, auth.Header)):
		return nil, fmt.Errorf("%q cannot be the identity header", auth.IdentityHeader)
	}
	// A write gets a new HTTP/1 connection. The transport repeats requests only on
	// reused ones, and a pooled connection that the server had just closed would
	// leave the outcome unknown for no reason.
	writes := a.Network.Transport()
	writes.DisableKeepAlives, writes.ForceAttemptHTTP2 = true, false
	c := &client{origin: base.Scheme + "://" + base.Host, auth: auth, reads: a.Network.Client(), writes: writes}
	if path := strings.TrimRight(base.EscapedPath(), "/"); path != "" {
		// "/." is the way to say that the API lies at the root, whatever its templates say.
		c.basePath = new(strings.TrimSuffix(path, "/."))
	}
	return c, nil
}

type client struct {
	origin string
	// basePath is nil if the connection's address has no path.
	basePath *string
	auth     adapter.Auth
	reads    *http.Client
	// writes is a bare transport, which follows no redirect.
	writes *http.Transport
}

func (c *client) Close() { c.reads.CloseIdleConnections() }

func (c *client) Prepare(text json.RawMessage) (adapter.Call, error) {
	template, err := ParseTemplate(text)
	if err != nil {
		return nil, err
	}
	return &operation{c, template, c.baseURL(template.BasePath)}, nil
}

func (c *client) baseURL(defaultPath string) string {
	return c.origin + *cmp.Or(c.basePath, new(escapePath(strings.TrimRight(defaultPath, "/"))))
}

type operation struct {
	client   *client
	template *Template
	baseURL  string
}

func (o *operation) Check(arguments map[string]any) error {
	_, err := o.template.request(context.Background(), o.baseURL, arguments)
	return err
}

func (o *operation) Do(ctx context.Context, call adapter.Request) (json.RawMessage, error) {
	request, err := o.template.request(ctx, o.baseURL, call.Arguments)
	if err != nil {
		return nil, &adapter.Error{Message: err.Error(), NotDone: true, BadArguments: true}
	}
	// Without the header, the call would run as the shared account.
	if identity := call.Member.Identity; o.client.auth.IdentityHeader != "" && (strings.TrimSpace(identity) == "" || !httpguts.ValidHeaderFieldValue(identity)) {
		return nil, &adapter.Error{Message: "your identity on this connection is missing, or cannot be sent in a header", NotDone: true}
	}
	setFormHeaders(request.Header, call.Attempt)
	response, err := o.client.send(request, call)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return readReply(response, call, o.template.TextReply)
}

func (c *client) Test(ctx context.Context, as adapter.Member) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.baseURL("")+"/", nil)
	if err != nil {
		return err
	}
	response, err := c.send(request, adapter.Request{Member: as})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	// Few APIs serve their root, so any answer but these shows a working address.
	if response.StatusCode >= http.StatusInternalServerError ||
		response.StatusCode == http.StatusUnauthorized && as.Credential.Secret != "" {
		return statusError(response.StatusCode, nil)
	}
	return nil
}

func (c *client) send(request *http.Request, call adapter.Request) (*http.Response, error) {
	c.sign(request, call.Member)
	if !call.Write {
		response, err := c.reads.Do(request)
		return response, transportError(err, true)
	}
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	response, err := c.writes.RoundTrip(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	return response, transportError(err, !connected.Load())
}

func (c *client) sign(request *http.Request, member adapter.Member) {
	if c.auth.IdentityHeader != "" && member.Identity != "" {
		request.Header.Set(c.auth.IdentityHeader, member.Identity)
	}
	outbound.Sign(request, c.auth, member.Credential)
}
