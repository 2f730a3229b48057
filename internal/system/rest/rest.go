// Package rest is the "http" adapter, for systems with a REST or JSON API.
package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/system/oauth"
	"github.com/countersign/countersign/internal/system/outbound"
)

// Adapter implements [adapter.Adapter].
type Adapter struct {
	// Localised asks for replies in the member's language. It is for a protocol that translates only its
	// messages: any other system might translate values, which a merge or an undo would write back.
	Localised bool
}

// Describe implements [adapter.Adapter].
func (Adapter) Describe() adapter.Info {
	return adapter.Info{Vendor: "http", Name: adapter.Text{ZH: "通用 HTTP", EN: "Generic HTTP"},
		Options:   []adapter.Field{envelopeOption},
		AuthTypes: []adapter.AuthType{adapter.NoAuth, adapter.Bearer, adapter.APIKey, adapter.Basic, oauth.ClientCredentials, oauth.AuthorisationCode}}
}

// Open implements [adapter.Adapter].
func (a Adapter) Open(endpoint adapter.Endpoint) (adapter.Client, error) {
	base, err := outbound.ParseURL(endpoint.BaseURL)
	if err != nil {
		return nil, err
	}
	if base.RawQuery != "" || base.Fragment != "" {
		return nil, errors.New("a connection's address cannot have a query or a fragment")
	}
	c := &client{Client: oauth.New(endpoint), origin: base.Scheme + "://" + base.Host, auth: endpoint.Auth, http: endpoint.HTTP, localised: a.Localised}
	if path := strings.TrimRight(base.EscapedPath(), "/"); path != "" {
		// "/." is the way to say that the API lies at the root, whatever its templates say.
		c.basePath = new(strings.TrimSuffix(path, "/."))
	}
	if c.envelope, err = envelopeIn(endpoint.Options); err != nil {
		return nil, err
	}
	return c, nil
}

type client struct {
	*oauth.Client
	origin string
	// basePath is nil if the connection's address has no path.
	basePath  *string
	envelope  *Envelope
	auth      adapter.Auth
	http      *adapter.HTTP
	localised bool
}

func (c *client) Close() {}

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
	addSafeguards(request, call)
	setFormHeaders(request.Header, call.Attempt)
	response, err := o.client.send(request, call)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return o.answer(response, call)
}

func (c *client) Test(ctx context.Context, as adapter.Member) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.baseURL("")+"/", nil)
	if err != nil {
		return "", err
	}
	if err := c.auth.ForTest(as).Sign(request, as); err != nil {
		return "", err
	}
	response, err := c.http.Do(request, false)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	// Few APIs serve their root, so any answer but these shows a working address.
	if response.StatusCode >= http.StatusInternalServerError ||
		response.StatusCode == http.StatusUnauthorized && as.Credential.Secret != "" {
		return "", adapter.StatusError(response.StatusCode, nil)
	}
	return "", nil
}

func (c *client) send(request *http.Request, call adapter.Request) (*http.Response, error) {
	if err := c.auth.Sign(request, call.Member); err != nil {
		return nil, err
	}
	if c.localised && call.Member.Language != "" {
		request.Header.Set("Accept-Language", call.Member.Language)
	}
	return c.http.Do(request, call.Write)
}
