// Package adaptertest checks that an adapter keeps its contract.
package adaptertest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/countersign/countersign/adapter"
)

// Subject is an adapter, with a stand-in for its system.
type Subject struct {
	Adapter adapter.Adapter
	// Endpoint's BaseURL is a path on the stand-in, or empty.
	Endpoint adapter.Endpoint
	Member   adapter.Member
	// System returns a new stand-in, on which Read and Write succeed more than once.
	System func(*testing.T) http.Handler
	// Write is left out for an adapter that only reads.
	Read, Write Call
	// IsWrite tells the request that carries Write from logins and the like.
	IsWrite func(request *http.Request, body []byte) bool
}

// Call is a template and its arguments, as JSON.
type Call struct{ Template, Arguments string }

// Open opens a client as Countersign would, until the test ends.
func Open(t testing.TB, a adapter.Adapter, endpoint adapter.Endpoint) adapter.Client {
	t.Helper()
	if endpoint.HTTP == nil {
		endpoint.HTTP = adapter.NewHTTP(&http.Transport{}, endpoint.BaseURL, nil)
		t.Cleanup(endpoint.HTTP.Close)
	}
	client, err := adapter.Open(a, endpoint)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// Run checks the contract.
func Run(t *testing.T, subject Subject) {
	t.Run("describes itself", subject.describes)
	t.Run("tests and reads without writing", subject.reads)
	t.Run("lists operations that it can prepare", subject.lists)
	t.Run("reports a system that is down", subject.down)
	if subject.Write.Template == "" {
		return
	}
	for name, mishap := range mishaps() {
		t.Run("writes once when the system "+name, func(t *testing.T) { subject.writesOnce(t, mishap) })
	}
}

var code = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`)

func (s Subject) describes(t *testing.T) {
	info := s.Adapter.Describe()
	named := func(what, name string, label adapter.Text) {
		if !code.MatchString(name) || label == (adapter.Text{}) {
			t.Errorf("the %s %q needs a code of letters, digits, _ and -, and a label", what, name)
		}
	}
	named("vendor", info.Vendor, info.Name)
	for _, option := range info.Options {
		if named("option", option.Name, option.Label); option.Kind == adapter.Secret {
			t.Errorf("the option %s is secret, but only an auth type's fields are kept so", option.Name)
		}
	}
	for _, authType := range info.AuthTypes {
		named("auth type", authType.Code, authType.Name)
		for _, field := range authType.Fields {
			named("field", field.Name, field.Label)
		}
		for _, field := range authType.Credential {
			if named("field", field.Name, field.Label); field.Name != "username" && field.Name != "secret" {
				t.Errorf("a credential has a username and a secret, and no %s", field.Name)
			}
		}
	}
}

func (s Subject) reads(t *testing.T) {
	r := s.start(t)
	if _, err := r.client.Test(t.Context(), s.Member); err != nil {
		t.Errorf("Test failed: %v", err)
	}
	if result, err := r.do(t.Context(), s.Read, false); err != nil || !json.Valid(result) {
		t.Errorf("the read gave %q and %v, want JSON", result, err)
	}
	if r.writes.Load() > 0 {
		t.Error("the system received a write")
	}
}

func (s Subject) lists(t *testing.T) {
	r := s.start(t)
	lister, ok := r.client.(adapter.Lister)
	if !ok {
		t.Skip("the client is no Lister")
	}
	operations, err := lister.Operations(t.Context(), s.Member)
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, operation := range operations {
		if operation.Key == "" || seen[operation.Key] || !json.Valid(operation.InputSchema) {
			t.Errorf("%q needs a key of its own and a schema", operation.Key)
		}
		if _, err := r.client.Prepare(operation.Template); err != nil {
			t.Errorf("%s: %v", operation.Key, err)
		}
		seen[operation.Key] = true
	}
}

func (s Subject) down(t *testing.T) {
	r := s.start(t)
	r.server.Close()
	if _, err := r.client.Test(t.Context(), s.Member); err == nil {
		t.Error("Test passed")
	}
	_, err := r.do(t.Context(), s.Read, false)
	_ = r.failure(err) // a read may say either
	if s.Write.Template != "" {
		if _, err := r.do(t.Context(), s.Write, true); !r.failure(err).NotDone {
			t.Errorf("a write that never left is not reported as NotDone: %v", err)
		}
	}
}

func (s Subject) writesOnce(t *testing.T, m mishap) {
	r := s.start(t)
	// net/http repeats a request only on a connection that was used before.
	_, readErr := r.do(t.Context(), s.Read, false)
	if result, err := r.do(t.Context(), s.Write, true); readErr != nil || err != nil || !json.Valid(result) || r.writes.Load() != 1 {
		t.Fatalf("on a working system, the read gave %v, and the write gave %q and %v and arrived %d times", readErr, result, err, r.writes.Load())
	}
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	r.writes.Store(0)
	r.mishap.Store(new(m.answer(giveUp)))
	_, err := r.do(ctx, s.Write, true)
	r.client.Close()
	r.server.Close() // waits for any request that is still on its way
	if writes := r.writes.Load(); writes != 1 {
		t.Errorf("the write arrived %d times", writes)
	}
	if r.failure(err).NotDone && !m.refusal {
		t.Errorf("the write ran, but is reported as NotDone: %v", err)
	}
}

// rig is a client in front of a stand-in that counts writes.
type rig struct {
	Subject
	t      *testing.T
	server *httptest.Server
	client adapter.Client
	writes atomic.Int32
	// mishap answers the next write, after the stand-in has carried it out.
	mishap atomic.Pointer[http.HandlerFunc]
}

func (s Subject) start(t *testing.T) *rig {
	r, system := &rig{Subject: s, t: t}, s.System(t)
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body) // a short one fails in the stand-in
		request.Body = io.NopCloser(bytes.NewReader(body))
		if request.URL.Path == elsewhere {
			r.writes.Add(1)
		} else if s.IsWrite != nil && s.IsWrite(request, body) {
			r.writes.Add(1)
			if answer := r.mishap.Swap(nil); answer != nil {
				system.ServeHTTP(httptest.NewRecorder(), request)
				(*answer)(w, request)
				return
			}
		}
		system.ServeHTTP(w, request)
	}))
	t.Cleanup(r.server.Close)
	s.Endpoint.BaseURL, s.Endpoint.Connection = r.server.URL+s.Endpoint.BaseURL, cmp.Or(s.Endpoint.Connection, "contract")
	r.client = Open(t, s.Adapter, s.Endpoint)
	return r
}

func (r *rig) do(ctx context.Context, c Call, write bool) (json.RawMessage, error) {
	r.t.Helper()
	request := adapter.Request{Member: r.Member, Write: write}
	if write {
		request.Attempt = &adapter.Attempt{Key: rand.Text(), Proposal: "proposal", Item: "item", Revision: 1, Way: adapter.ByConfirm}
	}
	decoder := json.NewDecoder(strings.NewReader(cmp.Or(c.Arguments, "{}")))
	decoder.UseNumber()
	call, err := r.client.Prepare(json.RawMessage(c.Template))
	if err = cmp.Or(err, decoder.Decode(&request.Arguments)); err == nil {
		err = call.Check(request.Arguments)
	}
	if err != nil {
		r.t.Fatalf("%s: %v", c.Template, err)
	}
	return call.Do(ctx, request)
}

// failure checks that a call failed, in words that a member may see.
func (r *rig) failure(err error) *adapter.Error {
	r.t.Helper()
	if err == nil {
		r.t.Fatal("the call is reported as a success")
	}
	failure, ok := errors.AsType[*adapter.Error](err)
	if !ok {
		return &adapter.Error{}
	}
	private := append(slices.Collect(maps.Values(r.Endpoint.Secrets)), r.Member.Credential.Secret, r.server.Listener.Addr().String())
	for _, text := range private {
		if text != "" && strings.Contains(failure.Message, text) {
			r.t.Errorf("the message %q gives away a secret or the system's address", failure.Message)
		}
	}
	return failure
}
