package countersign

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/door/cli"
	"github.com/countersign/countersign/internal/door/edge"
	"github.com/countersign/countersign/internal/system/outbound"
	"github.com/countersign/countersign/internal/telemetry"
)

const (
	readHeaderTimeout = 10 * time.Second
	idleTimeout       = 2 * time.Minute
)

// front is how a node meets the network. It is opened first, so that a wrong flag changes no data.
type front struct {
	listener  net.Listener
	publicURL *url.URL
	proxies   edge.Proxies
	// These are nil unless the operator asks for them.
	certificate *edge.Certificate
	metrics     net.Listener
	collector   *url.URL
}

func openFront(ctx context.Context, options cli.Serving) (_ *front, err error) {
	f, scheme := &front{}, "http"
	defer func() {
		if err != nil {
			f.close()
		}
	}()
	if f.proxies, err = edge.ParseProxies(options.TrustedProxies); err != nil {
		return nil, fmt.Errorf("--trusted-proxy: %w", err)
	}
	if options.TracesURL != "" {
		if f.collector, err = outbound.ParseURL(options.TracesURL); err != nil {
			return nil, fmt.Errorf("--traces-url: %w", err)
		} else if strings.Trim(f.collector.Path, "/") == "" {
			f.collector.Path = "/v1/traces"
		}
	}
	if options.TLSCert != "" {
		scheme = "https"
		if f.certificate, err = edge.LoadCertificate(options.TLSCert, options.TLSKey, options.Logger); err != nil {
			return nil, err
		}
	}
	if options.MetricsListen != "" {
		if f.metrics, err = new(net.ListenConfig).Listen(ctx, "tcp", options.MetricsListen); err != nil {
			return nil, fmt.Errorf("--metrics-listen: %w", err)
		}
	}
	if f.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", options.Listen); err != nil {
		return nil, err
	}
	f.publicURL, err = publicURLOf(options.PublicURL, scheme, f.listener.Addr().(*net.TCPAddr))
	return f, err
}

func publicURLOf(given, scheme string, listening *net.TCPAddr) (*url.URL, error) {
	if given != "" {
		address, err := outbound.ParseURL(strings.TrimRight(given, "/"))
		if err != nil {
			return nil, fmt.Errorf("--public-url: %w", err)
		}
		return address, nil
	}
	if !listening.IP.IsUnspecified() {
		return &url.URL{Scheme: scheme, Host: listening.String()}, nil
	}
	host, err := os.Hostname()
	return &url.URL{Scheme: scheme, Host: fmt.Sprintf("%s:%d", host, listening.Port)}, err
}

func (f *front) serve(web *http.Server) error {
	if f.certificate == nil {
		return web.Serve(f.listener)
	}
	web.TLSConfig = f.certificate.Config()
	return web.ServeTLS(f.listener, "", "")
}

func (f *front) close() {
	for _, listener := range []net.Listener{f.listener, f.metrics} {
		if listener != nil {
			listener.Close()
		}
	}
}

// webServer puts the edge before the doors.
func (s *server) webServer(f *front) (*http.Server, error) {
	doors, err := s.handler()
	if err != nil {
		return nil, err
	}
	tracer, err := s.openTracer(f.collector)
	if err != nil {
		return nil, err
	}
	// A browser would hold every other program on its machine to a promise about localhost.
	httpsOnly := s.publicURL.Scheme == "https" && !outbound.IsLoopback(s.publicURL.Hostname())
	return s.httpServer(f.proxies.Handler(telemetry.Requests(edge.Strict(doors, httpsOnly), s.logger, tracer))), nil
}

func (s *server) httpServer(handler http.Handler) *http.Server {
	return &http.Server{Handler: handler, ReadHeaderTimeout: readHeaderTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(s.logger.Handler(), slog.LevelWarn)}
}
