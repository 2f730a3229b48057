package tests

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strconv"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/exact"
)

type object = map[string]any

// client speaks JSON to any server, and keeps its cookies.
type client struct {
	t      testing.TB
	Base   string
	Header http.Header
	HTTP   *http.Client
}

func newClient(t testing.TB, base string) *client {
	jar, _ := cookiejar.New(nil) // it fails only on options
	// A kept connection would outlive a server that is started again.
	return &client{t, base, http.Header{}, &http.Client{Jar: jar, Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}}
}

// WithToken returns a client of the same server that sends a bearer token and no cookie.
func (c *client) WithToken(token string) *client {
	other := newClient(c.t, c.Base)
	other.Header.Set("Authorization", "Bearer "+token)
	return other
}

// Assistant mints a token for a signed-in member, and returns its client.
func (c *client) Assistant() *client {
	c.t.Helper()
	return c.WithToken(c.Post("/tokens", object{"name": "test"}).Want(http.StatusOK).Text("token"))
}

// Open sends a request, with body as JSON unless it is nil, and leaves the reply to be read as a stream.
func (c *client) Open(method, path string, body any) (*http.Response, error) {
	var content io.Reader
	if body != nil {
		content = bytes.NewReader(exact.Encode(body))
	}
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.Base+path, content)
	if err != nil {
		return nil, err
	}
	if request.Header = c.Header.Clone(); body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return c.HTTP.Do(request)
}

// Do may be called from any goroutine: a request that breaks has the status 0 and its error as the body.
func (c *client) Do(method, path string, body any) reply {
	r := reply{t: c.t, request: method + " " + path}
	response, err := c.Open(method, path, body)
	if err == nil {
		defer response.Body.Close()
		r.Status, r.Header = response.StatusCode, response.Header
		r.Body, err = io.ReadAll(response.Body)
	}
	if err != nil {
		r.Status, r.Body = 0, []byte(err.Error())
	}
	return r
}

func (c *client) Get(path string) reply            { return c.Do(http.MethodGet, path, nil) }
func (c *client) Post(path string, body any) reply { return c.Do(http.MethodPost, path, body) }

// Call calls a capability.
func (c *client) Call(code string, arguments any) reply {
	return c.Post("/capabilities/"+code+"/call", object{"arguments": arguments})
}

// Apply applies the first item of the proposal that a call returned.
func (c *client) Apply(proposed reply) reply {
	return c.Post("/proposals/"+proposed.Text("proposal.id")+"/apply", object{"items": []object{
		{"id": proposed.Value("proposal.items.0.id"), "revision": proposed.Value("proposal.items.0.revision")}}})
}

type reply struct {
	t       testing.TB
	request string
	Status  int
	Header  http.Header
	Body    json.RawMessage
}

// Want ends the test unless the reply has a status.
func (r reply) Want(status int) reply {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s answered %d, want %d: %.2000s", r.request, r.Status, status, r.Body)
	}
	return r
}

// Value returns what lies at a path such as "items.0.state", or nil. A * stands for each element of a list.
func (r reply) Value(path string) any {
	value, _ := exact.Decode(r.Body) // what is not JSON has no values
	return pick(value, strings.Split(path, "."))
}

// Object returns the whole reply.
func (r reply) Object() object {
	value, _ := exact.Decode(r.Body) // what is not JSON has no values
	fields, _ := value.(object)
	return fields
}

// Text returns a value as text: a string as it is, and anything else as JSON.
func (r reply) Text(path string) string { return exact.Text(r.Value(path)) }

// Has fails the test unless the text at a path is the wanted one.
func (r reply) Has(path, want string) reply {
	r.t.Helper()
	if got := r.Text(path); got != want {
		r.t.Errorf("%s: %s is %s, want %s, in %.2000s", r.request, path, got, want, r.Body)
	}
	return r
}

func pick(value any, path []string) any {
	if len(path) == 0 {
		return value
	}
	list, isList := value.([]any)
	if isList && path[0] == "*" {
		each := []any{}
		for _, element := range list {
			each = append(each, pick(element, path[1:]))
		}
		return each
	}
	if i, err := strconv.Atoi(path[0]); err == nil && i >= 0 && i < len(list) {
		return pick(list[i], path[1:])
	}
	fields, _ := value.(object)
	return pick(fields[path[0]], path[1:])
}
