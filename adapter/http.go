package adapter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
)

const (
	// MaxReplyBytes limits what is read of one reply.
	MaxReplyBytes = 16 << 20
	maxRedirects  = 5
)

// ErrLinkLocal means that an address was refused without being dialled.
var ErrLinkLocal = errors.New("link-local addresses are refused")

// HTTP is a client that never repeats a write. It speaks HTTP/1.1, keeps no
// cookies, and carries its connection's CA, proxy and fixed headers.
type HTTP struct {
	reads *http.Client
	// writes is a bare transport, which follows no redirect.
	writes *http.Transport
	origin string
	fixed  map[string]string
}

// NewHTTP returns a client on copies of a transport. The fixed headers go only to the origin of baseURL.
func NewHTTP(transport *http.Transport, baseURL string, fixed map[string]string) *HTTP {
	reads := transport.Clone()
	reads.Protocols, reads.TLSNextProto = new(http.Protocols), nil
	reads.Protocols.SetHTTP1(true)
	if reads.TLSClientConfig != nil {
		reads.TLSClientConfig.NextProtos = nil // cloning has offered HTTP/2
	}
	// A write gets a new connection. The transport repeats requests only on
	// reused ones, and a pooled connection that the server had just closed would
	// leave the outcome unknown for no reason.
	writes := reads.Clone()
	writes.DisableKeepAlives = true
	h := &HTTP{reads: &http.Client{Transport: reads, CheckRedirect: WithinOrigin}, writes: writes, fixed: fixed}
	if base, err := url.Parse(baseURL); err == nil {
		h.origin = Origin(base)
	}
	return h
}

// Do sends a request. A write is sent once and follows no redirect; a read follows
// them within its origin. An error is an [*Error], which says whether a write may have arrived.
func (h *HTTP) Do(request *http.Request, write bool) (*http.Response, error) {
	if len(h.fixed) > 0 && Origin(request.URL) == h.origin {
		for name, value := range h.fixed {
			request.Header.Set(name, value)
		}
	}
	if !write {
		response, err := h.reads.Do(request)
		return response, transportError(err, true)
	}
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	response, err := h.writes.RoundTrip(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	return response, transportError(err, !connected.Load())
}

// Close releases idle connections.
func (h *HTTP) Close() { h.reads.CloseIdleConnections() }

// ReadBody reads a reply of at most [MaxReplyBytes], and closes it. An error is an [*Error].
func ReadBody(response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxReplyBytes+1))
	switch {
	case err != nil:
		return nil, &Error{Message: "the business system's reply broke off or did not end in time", Cause: err}
	case len(body) > MaxReplyBytes:
		return nil, &Error{Message: fmt.Sprintf("the business system answered with more than %d MiB; ask for fewer records", MaxReplyBytes>>20)}
	}
	return body, nil
}

// WithinOrigin is an [http.Client.CheckRedirect] that carries no credential to another origin.
func WithinOrigin(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects || Origin(next.URL) != Origin(via[0].URL) {
		return http.ErrUseLastResponse
	}
	return nil
}

// Origin returns the scheme, host and port of an address.
func Origin(address *url.URL) string {
	port := address.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[address.Scheme]
	}
	return address.Scheme + "://" + net.JoinHostPort(strings.ToLower(address.Hostname()), port)
}

func transportError(err error, notDone bool) error {
	if err == nil {
		return nil
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the address holds the arguments
	}
	message := "the connection to the business system broke"
	switch {
	case errors.Is(err, ErrLinkLocal):
		message = "the connection's address is link-local, and is refused"
	case errors.Is(err, context.DeadlineExceeded):
		message = "the business system did not answer in time"
	case notDone:
		message = "the business system could not be reached"
	}
	return &Error{Message: message, NotDone: notDone, Unavailable: !errors.Is(err, context.Canceled), Cause: err}
}
