// Package outbound makes the HTTP transports through which Countersign reaches
// other systems. They use no proxy from the environment, and refuse link-local
// addresses, where clouds keep their metadata services. Private and loopback
// addresses are allowed: that is where business systems live.
package outbound

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/fault"
)

const (
	connectTimeout   = 10 * time.Second
	idleConnections  = 128
	idleTimeout      = 90 * time.Second
	downloadTimeout  = time.Minute
	minAttemptWindow = 2 * time.Second
)

var (
	// otherMetadata holds the services that lie outside the link-local ranges: AWS's
	// and Google Cloud's on IPv6, and Alibaba Cloud's.
	otherMetadata = []netip.Addr{netip.MustParseAddr("fd00:ec2::254"), netip.MustParseAddr("fd20:ce::254"), netip.MustParseAddr("100.100.100.200")}
	// nat64 carries an IPv4 address in its last four bytes.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

func refused(address netip.Addr) bool {
	if address = address.Unmap().WithZone(""); nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsLinkLocalUnicast() || address.IsLinkLocalMulticast() || slices.Contains(otherMetadata, address)
}

// Network resolves and dials. Its zero value is the machine's network.
type Network struct {
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
}

// Transport returns a transport with a pool of its own.
func (n Network) Transport() *http.Transport {
	return &http.Transport{
		DialContext:         n.dial,
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: connectTimeout,
		MaxIdleConnsPerHost: idleConnections,
		IdleConnTimeout:     idleTimeout,
	}
}

// Client returns a client that follows redirects only within their origin, so
// that no credential is carried to another.
func (n Network) Client() *http.Client {
	return &http.Client{Transport: n.Transport(), CheckRedirect: adapter.WithinOrigin}
}

// dial connects to the very addresses that it checked, so a name cannot change its answer in between.
func (n Network) dial(ctx context.Context, _, hostPort string) (net.Conn, error) {
	host, service, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	port, err := net.DefaultResolver.LookupPort(ctx, "tcp", service)
	if err != nil {
		return nil, err
	}
	addresses, err := n.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(addresses, refused) {
		return nil, fmt.Errorf("%s: %w", host, adapter.ErrLinkLocal)
	}
	err = fmt.Errorf("%s has no address", host)
	window := max(connectTimeout/time.Duration(max(len(addresses), 1)), minAttemptWindow)
	for _, address := range addresses {
		var conn net.Conn
		if conn, err = n.connect(ctx, netip.AddrPortFrom(address.Unmap(), uint16(port)), window); err == nil { //nolint:gosec // LookupPort checks the range
			return conn, nil
		}
	}
	return nil, err
}

func (n Network) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if literal, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{literal}, nil
	}
	if n.Resolve != nil {
		return n.Resolve(ctx, host)
	}
	// Browsers take such names for loopback (RFC 6761), and many resolvers do not know them.
	if strings.HasSuffix(strings.ToLower(host), ".localhost") {
		host = "localhost"
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

func (n Network) connect(ctx context.Context, address netip.AddrPort, timeout time.Duration) (net.Conn, error) {
	if n.Dial != nil {
		return n.Dial(ctx, address)
	}
	return (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address.String())
}

// ParseURL checks an address that an administrator gave.
func ParseURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return nil, fault.Invalid.New("an address starts with http:// or https:// and names a host")
	case parsed.User != nil:
		return nil, fault.Invalid.New("an address cannot hold a user name or password; give them as the credential")
	}
	return parsed, nil
}

// Download fetches a public document of at most limit bytes, without credentials.
func (n Network) Download(ctx context.Context, address string, limit int64) ([]byte, error) {
	return n.DownloadVia(ctx, Route{}, address, limit)
}

// DownloadVia is [Network.Download] by a system's route.
func (n Network) DownloadVia(ctx context.Context, route Route, address string, limit int64) ([]byte, error) {
	parsed, err := ParseURL(address)
	if err != nil {
		return nil, err
	}
	transport, err := n.Via(route)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, parsed.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json, */*;q=0.5")
	client := &http.Client{Transport: transport, Timeout: downloadTimeout}
	defer client.CloseIdleConnections()
	response, err := client.Do(request)
	if err != nil {
		return nil, fault.Invalid.New("the document could not be fetched: %v", errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fault.Invalid.New("the document could not be fetched: the server answered %s", response.Status)
	}
	document, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, limit))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, fault.TooLarge.New("the document is larger than %d MiB", limit>>20)
	} else if err != nil {
		return nil, fault.Invalid.New("the document could not be fetched: %v", err)
	}
	return document, nil
}

// IsLoopback reports whether a host, with or without a port, is this machine alone.
func IsLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
