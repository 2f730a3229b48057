package ruoyi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/rest"
)

// Codes of the envelope.
const (
	badInput        = 400
	unauthenticated = 401
	forbidden       = 403
)

type values = map[string]any

// extras are what a template may have beside the http adapter's keys.
type extras struct {
	// Times names the fields, at any depth, that are times: text here, and milliseconds on the wire.
	Times []string `json:"times,omitempty"`
	// Builtin names a call that is made of several requests. It stands alone.
	Builtin string `json:"builtin,omitempty"`
}

type call struct {
	adapter.Call
	times
	template *rest.Template
}

func (c *client) Prepare(source json.RawMessage) (adapter.Call, error) {
	var own extras
	var shared map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(source, &own), json.Unmarshal(source, &shared)); err != nil {
		return nil, fmt.Errorf("the call template cannot be read: %w", err)
	}
	if own.Builtin == todoDetailName && len(shared) == 1 {
		return todoDetail{c}, nil
	}
	delete(shared, "times")
	template, err := rest.ParseTemplate(exact.Encode(shared))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(template.Parameters, func(p rest.Parameter) bool { return p.In == rest.InHeader && namesTenant(p.Name) }) {
		return nil, errors.New("a template cannot choose the tenant, which is the connection's")
	}
	inner, err := c.prepare(c.asUser, *template)
	return &call{inner, times{own.Times, c.zone}, template}, err
}

func namesTenant(header string) bool { return strings.HasSuffix(strings.ToLower(header), "tenant-id") }

// prepare adds the tenant, without which RuoYi refuses a request that has no token.
func (c *client) prepare(via adapter.Client, template rest.Template) (adapter.Call, error) {
	template.Parameters = append(slices.Clip(template.Parameters), rest.Parameter{Name: "tenant-id", In: rest.InHeader, Value: new(c.endpoint.Setting("tenantId"))})
	return via.Prepare(exact.Encode(template))
}

func (c *call) Check(arguments map[string]any) error {
	sent, err := c.send(c.template, arguments)
	if err != nil {
		return err
	}
	return c.Call.Check(sent)
}

func (c *call) CarriesHeader(name string) bool {
	return !namesTenant(name) && c.Call.(adapter.HeaderCarrier).CarriesHeader(name)
}

func (c *call) Do(ctx context.Context, request adapter.Request) (_ json.RawMessage, err error) {
	if request.Arguments, err = c.send(c.template, request.Arguments); err != nil {
		return nil, &adapter.Error{Message: err.Error(), NotDone: true, BadArguments: true}
	}
	if err := checkToken(request.Member); err != nil {
		return nil, err
	}
	reply, err := c.Call.Do(ctx, request)
	if err != nil {
		return nil, explained(err)
	}
	switch data := string(dataOf(reply)); {
	case !request.Write && data == "null" && strings.HasSuffix(c.template.Path, "/get"):
		return nil, &adapter.Error{Message: "RuoYi has no such record, or does not show it to you", NotDone: true, Missing: true}
	case request.Write && data == "false":
		return nil, &adapter.Error{Message: "RuoYi took the request, but answered false"}
	}
	return c.receive(reply), nil
}

// checkToken keeps a password from being sent as a token, and one member from calling as another.
func checkToken(as adapter.Member) error {
	switch {
	case as.Credential.Refresh == "":
		return &adapter.Error{Message: "you have not signed in to RuoYi", NotDone: true, Unauthorised: true}
	case as.Identity != "" && as.Identity != as.Credential.Data:
		return &adapter.Error{Message: "that RuoYi account is not the one that an administrator has entered as yours", NotDone: true}
	}
	return nil
}

// dataOf returns the data of a reply that has been judged a success.
func dataOf(reply json.RawMessage) json.RawMessage {
	var parts struct{ Data json.RawMessage }
	_ = json.Unmarshal(reply, &parts) // it has a code, so it is an object
	return parts.Data
}

// codeOf returns the code with which RuoYi refused, or 0.
func codeOf(err error) int64 {
	var parts struct{ Code int64 }
	if failure, ok := errors.AsType[*adapter.Error](err); ok {
		_ = json.Unmarshal(failure.Reply, &parts) // a gateway's reply has none
	}
	return parts.Code
}

// explained marks an expired token, which RuoYi reports with the status 200.
func explained(err error) error {
	if failure, ok := errors.AsType[*adapter.Error](err); ok && failure.NotDone {
		failure.Unauthorised = failure.Unauthorised || codeOf(err) == unauthenticated
		failure.Missing = false // a 404 means that there is no such endpoint
	}
	return err
}

// get runs one of the adapter's own reads, and decodes its data into result.
func (c *client) get(ctx context.Context, token adapter.Credential, path string, query values, result any) error {
	return c.ask(ctx, c.asUser, token, rest.Template{Method: http.MethodGet, Path: prefix + path}, query, result)
}

func (c *client) ask(ctx context.Context, via adapter.Client, credential adapter.Credential, template rest.Template, arguments values, result any) error {
	call, err := c.prepare(via, template)
	if err != nil {
		return err
	}
	reply, err := call.Do(ctx, adapter.Request{Member: adapter.Member{Credential: credential}, Arguments: arguments})
	if err != nil || result == nil {
		return explained(err)
	}
	if err := json.Unmarshal(dataOf(reply), result); err != nil {
		return &adapter.Error{Message: "RuoYi's answer does not have the expected shape", Cause: fmt.Errorf("%s: %w", template.Path, err)}
	}
	return nil
}

const (
	pageSize = 200
	maxPages = 500
)

// eachPage reads a list until visit returns false. It reports whether the list kept
// its length meanwhile: if not, a row may have slipped between two pages.
func eachPage[Row any](ctx context.Context, c *client, token adapter.Credential, path string, visit func([]Row) bool) (steady bool, err error) {
	first, steady := 0, true
	for number := 1; number <= maxPages; number++ {
		var page struct {
			List  []Row
			Total int
		}
		if err := c.get(ctx, token, path, values{"pageNo": json.Number(fmt.Sprint(number)), "pageSize": json.Number(fmt.Sprint(pageSize))}, &page); err != nil {
			return false, err
		}
		if number == 1 {
			first = page.Total
		}
		if steady = steady && page.Total == first; !visit(page.List) || number*pageSize >= page.Total {
			return steady, nil
		}
	}
	return false, &adapter.Error{Message: fmt.Sprintf("RuoYi lists more than %d rows", maxPages*pageSize), NotDone: true}
}
