package outbound

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"

	"github.com/countersign/countersign/adapter"
)

// Route is how one system is reached.
type Route struct {
	// CA holds PEM certificates that are trusted beside the machine's own.
	CA                                  string
	Proxy, ProxyUsername, ProxyPassword string
}

// Via returns a transport that takes a route.
func (n Network) Via(route Route) (*http.Transport, error) {
	transport := n.Transport()
	if route.CA != "" {
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, err
		}
		if !roots.AppendCertsFromPEM([]byte(route.CA)) {
			return nil, errors.New("the CA is not a PEM certificate, which starts with -----BEGIN CERTIFICATE-----")
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	if route.Proxy == "" {
		return transport, nil
	}
	proxy, err := url.Parse(route.Proxy)
	if err != nil || proxy.Hostname() == "" || proxy.User != nil || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
		return nil, errors.New("a proxy starts with http://, https:// or socks5://, names a host, and holds no user name or password")
	}
	if route.ProxyUsername != "" {
		proxy.User = url.UserPassword(route.ProxyUsername, route.ProxyPassword)
	}
	// Names are the proxy's to resolve, and to refuse.
	transport.Proxy = func(request *http.Request) (*url.URL, error) {
		if literal, err := netip.ParseAddr(request.URL.Hostname()); err == nil && refused(literal) {
			return nil, fmt.Errorf("%s: %w", literal, adapter.ErrLinkLocal)
		}
		return proxy, nil
	}
	return transport, nil
}
