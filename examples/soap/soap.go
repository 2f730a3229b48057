// Package soap is an example of a custom adapter, for an ERP with a SOAP 1.1 interface.
package soap

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/countersign/countersign/adapter"
)

// Adapter implements [adapter.Adapter].
type Adapter struct{}

// Describe gives the vendor, the name and the auth types.
func (Adapter) Describe() adapter.Info {
	return adapter.Info{Vendor: "acme_erp", Name: adapter.Text{EN: "Acme ERP"}, AuthTypes: []adapter.AuthType{{
		Code: "wsse", Name: adapter.Text{EN: "WS-Security"}, Holder: adapter.Either, Credential: adapter.Basic.Credential,
		Fields: []adapter.Field{
			{Name: "company", Label: adapter.Text{ZH: "账套", EN: "Company"}, Default: "001"},
			{Name: "licenceKey", Label: adapter.Text{ZH: "接口许可密钥", EN: "Licence key"}, Kind: adapter.Secret, Required: true},
		}}}}
}

// Open implements [adapter.Adapter].
func (Adapter) Open(endpoint adapter.Endpoint) (adapter.Client, error) { return client{endpoint}, nil }

type client struct{ adapter.Endpoint }

func (client) Close() {}

func (c client) Test(ctx context.Context, as adapter.Member) (string, error) {
	records, err := c.exchange(ctx, "Ping", nil, adapter.Request{Member: as})
	if err != nil || len(records) == 0 {
		return "", err
	}
	return "Acme ERP " + records[0]["Version"], nil
}

// template says how one capability is called. Administrators can edit it.
type template struct {
	Action string `json:"action"`
	// Arguments are in the order that the service's schema demands.
	Arguments []string `json:"arguments"`
	// Labels rename the fields of a result. Those without one keep their name.
	Labels map[string]string `json:"labels,omitempty"`
}

func (c client) Prepare(text json.RawMessage) (adapter.Call, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	var t template
	if err := decoder.Decode(&t); err != nil {
		return nil, fmt.Errorf("the template: %w", err)
	}
	for _, name := range append([]string{t.Action}, t.Arguments...) {
		if !elementName.MatchString(name) {
			return nil, fmt.Errorf("%q cannot be the name of an XML element", name)
		}
	}
	return call{c, t}, nil
}

type call struct {
	client
	template
}

func (c call) Check(arguments map[string]any) error {
	_, err := c.fields(arguments)
	return err
}

func (c call) Do(ctx context.Context, request adapter.Request) (json.RawMessage, error) {
	fields, err := c.fields(request.Arguments)
	if err != nil {
		return nil, &adapter.Error{Message: err.Error(), NotDone: true, BadArguments: true}
	}
	records, err := c.exchange(ctx, c.Action, fields, request)
	if err != nil {
		return nil, err
	}
	list := make([]map[string]string, len(records))
	for i, record := range records {
		list[i] = map[string]string{}
		for name, value := range record {
			list[i][cmp.Or(c.Labels[name], name)] = value
		}
	}
	return json.Marshal(map[string]any{"total": len(list), "list": list})
}

func (c call) fields(arguments map[string]any) (fields []element, err error) {
	for _, name := range c.Arguments {
		switch value := arguments[name].(type) {
		case nil:
		case string, json.Number, bool:
			text := fmt.Sprint(value)
			if notInXML.MatchString(text) {
				return nil, fmt.Errorf("%s holds a control character, which XML cannot carry", name)
			}
			fields = append(fields, leaf(name, text))
		default:
			return nil, fmt.Errorf("%s must be text, a number, true or false", name)
		}
	}
	return fields, nil
}

// exchange sends one envelope. Endpoint.HTTP sees to it that a write goes only once.
func (c client) exchange(ctx context.Context, action string, fields []element, call adapter.Request) ([]map[string]string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.BaseURL, bytes.NewReader(c.envelope(action, fields, call.Member.Credential)))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "text/xml; charset=utf-8")
	request.Header.Set("SOAPAction", `"`+namespace+"/"+action+`"`)
	response, err := c.HTTP.Do(request, call.Write) //nolint:bodyclose // ReadBody does
	if err != nil {
		return nil, err
	}
	body, err := adapter.ReadBody(response)
	if err != nil {
		return nil, err
	}
	return readReply(response.StatusCode, body, action)
}
