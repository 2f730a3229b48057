package gatetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// The redacted values in the CRM, which tests look for where they must not be.
const (
	OwnPhone    = "13800001111"
	OthersPhone = "13900002222"
)

// CRM is a small business system that governs nothing itself: it returns every
// customer to anyone. Customers 1 and 2 belong to 1042, and 3 to 2077.
type CRM struct {
	URL string

	mu        sync.Mutex
	customers map[string]map[string]any
	requests  []Request
	overrides *http.ServeMux
}

// Request is one that the CRM received.
type Request struct {
	Method, URI, Body string
	Header            http.Header
}

// NewCRM starts a CRM on loopback, until the test ends.
func NewCRM(t testing.TB) *CRM {
	t.Helper()
	c := &CRM{overrides: http.NewServeMux(), customers: map[string]map[string]any{
		"1": {"id": 1, "name": "远山科技", "owner": "1042", "phone": OwnPhone, "level": "B", "updatedAt": 1},
		"2": {"id": 2, "name": "青禾食品", "owner": 1042, "phone": "13800003333", "level": "C", "updatedAt": 1},
		"3": {"id": 3, "name": "北辰物流", "owner": "2077", "phone": OthersPhone, "level": "A", "updatedAt": 1},
	}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /customers", c.list)
	routes.HandleFunc("/customers/{id}", c.customer)
	routes.HandleFunc("POST /{collection}", func(w http.ResponseWriter, _ *http.Request) { reply(w, map[string]any{"id": 77}) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		c.mu.Lock()
		c.requests = append(c.requests, Request{r.Method, r.RequestURI, string(body), r.Header})
		overrides := c.overrides
		c.mu.Unlock()
		if _, pattern := overrides.Handler(r); pattern != "" {
			overrides.ServeHTTP(w, r)
		} else {
			routes.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	c.URL = server.URL
	return c
}

// Handle answers requests that match a pattern with handler, until [CRM.Restore].
func (c *CRM) Handle(pattern string, handler http.HandlerFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.overrides.Handle(pattern, handler)
}

// Answer gives a fixed JSON answer to requests that match a pattern.
func (c *CRM) Answer(pattern string, status int, body string) {
	c.Handle(pattern, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

// Restore removes all overrides.
func (c *CRM) Restore() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.overrides = http.NewServeMux()
}

// Set changes a customer's field behind Countersign's back, and leaves updatedAt alone.
func (c *CRM) Set(id, field string, value any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.customers[id][field] = value
}

// Requests returns all that was received.
func (c *CRM) Requests() []Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.requests)
}

// Writes returns the requests that were not GET.
func (c *CRM) Writes() []Request {
	return slices.DeleteFunc(c.Requests(), func(r Request) bool { return r.Method == http.MethodGet })
}

func (c *CRM) list(w http.ResponseWriter, _ *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var list []any
	for _, id := range slices.Sorted(maps.Keys(c.customers)) {
		list = append(list, c.customers[id])
	}
	reply(w, map[string]any{"total": len(list), "list": list})
}

func (c *CRM) customer(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	customer := c.customers[r.PathValue("id")]
	switch {
	case customer == nil:
		http.Error(w, `{"message":"no such customer"}`, http.StatusNotFound)
		return
	case r.Method == http.MethodDelete:
		delete(c.customers, r.PathValue("id"))
	case r.Method == http.MethodPatch:
		decoder := json.NewDecoder(r.Body)
		decoder.UseNumber()
		if err := decoder.Decode(&customer); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		customer["updatedAt"] = fmt.Sprint("request ", len(c.requests))
	}
	reply(w, customer)
}

func reply(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value)
}
