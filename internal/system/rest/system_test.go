package rest_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/adapter/adaptertest"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/rest"
)

// system is a business system that remembers what it received.
type system struct {
	*httptest.Server
	mu       sync.Mutex
	received []received
}

type received struct {
	Method, URI, Host, Body string
	Header                  http.Header
}

// newSystem answers with handler, or with an empty 200 if that is nil.
func newSystem(t *testing.T, handler http.HandlerFunc) *system {
	s := &system{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.received = append(s.received, received{r.Method, r.RequestURI, r.Host, string(body), r.Header})
		s.mu.Unlock()
		if handler != nil {
			handler(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

// take returns the requests since it was last called.
func (s *system) take() []received {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := slices.Clone(s.received)
	s.received = nil
	return taken
}

func (s *system) only(t *testing.T) received {
	t.Helper()
	all := s.take()
	if len(all) != 1 {
		t.Fatalf("the system received %d requests, want 1: %v", len(all), all)
	}
	return all[0]
}

func answer(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func open(t *testing.T, address string, auth adapter.Auth) adapter.Client {
	t.Helper()
	return adaptertest.Open(t, rest.Adapter{}, adapter.Endpoint{BaseURL: address, Auth: auth})
}

func prepare(t *testing.T, client adapter.Client, template string) adapter.Call {
	t.Helper()
	call, err := client.Prepare(json.RawMessage(template))
	if err != nil {
		t.Fatal(err)
	}
	return call
}

func (s *system) call(t *testing.T, template string) adapter.Call {
	t.Helper()
	return prepare(t, open(t, s.URL, adapter.Auth{}), template)
}

func with(t *testing.T, arguments string) adapter.Request {
	t.Helper()
	decoded, err := exact.Decode([]byte(arguments))
	if err != nil {
		t.Fatal(err)
	}
	return adapter.Request{Arguments: decoded.(map[string]any)}
}

func succeed(t *testing.T, call adapter.Call, request adapter.Request) string {
	t.Helper()
	result, err := call.Do(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return string(result)
}

func fail(t *testing.T, call adapter.Call, request adapter.Request) *adapter.Error {
	t.Helper()
	result, err := call.Do(t.Context(), request)
	return failure(t, result, err)
}

func failure(t *testing.T, result json.RawMessage, err error) *adapter.Error {
	t.Helper()
	failed, ok := errors.AsType[*adapter.Error](err)
	if !ok {
		t.Fatalf("got %.200s and %v, want an adapter error", result, err)
	}
	return failed
}
