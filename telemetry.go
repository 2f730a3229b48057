package countersign

import (
	"context"
	"errors"
	"net/http"
	"net/http/pprof"
	"net/url"
	"os"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/countersign/countersign/internal/door/cli"
	"github.com/countersign/countersign/internal/gate/proposal"
	"github.com/countersign/countersign/internal/system/outbound"
	"github.com/countersign/countersign/internal/telemetry"
)

const scrapeTimeout = 3 * time.Second

// openTracer returns none without a collector.
func (s *server) openTracer(collector *url.URL) (tracer trace.Tracer, err error) {
	if collector != nil {
		var stop func()
		to := telemetry.Collector{URL: collector.String(), Headers: os.Getenv("OTEL_EXPORTER_OTLP_HEADERS"), Client: outbound.Network{}.Client()}
		if tracer, stop, err = to.Tracer(cli.Version(), strconv.Itoa(int(s.db.Node())), s.logger); err == nil {
			s.closers = append(s.closers, stop)
		}
	}
	return tracer, err
}

// serveMetrics has a listener of its own, so that no proxy's rule can make them public by accident.
func (s *server) serveMetrics(ctx context.Context, f *front) {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", telemetry.Metrics(func(ctx context.Context, gauge telemetry.Gauge) {
		gauge("build_info", 1, "version", cli.Version())
		gauge("draining", oneIf(s.draining.Load()))
		if f.certificate != nil {
			gauge("certificate_expiry_timestamp_seconds", float64(f.certificate.Expires().Unix()))
		}
		snapshot := s.catalog.Now()
		gauge("writes_stopped", oneIf(snapshot.Settings.WritesStopped))
		for _, connection := range snapshot.Connections() {
			gauge("connection_paused", oneIf(connection.Live().Paused()), "connection", connection.Code)
		}
		gauge("database_up", oneIf(s.readStored(ctx, gauge) == nil))
	}))
	// Not the command line, which may hold a password.
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	for _, name := range []string{"heap", "allocs", "goroutine"} {
		mux.Handle("GET /debug/pprof/"+name, pprof.Handler(name))
	}
	web := s.httpServer(mux)
	defer context.AfterFunc(ctx, func() { s.report("closing the metrics", web.Close()) })()
	s.logger.Info("serving metrics", "url", "http://"+f.metrics.Addr().String()+"/metrics")
	if err := web.Serve(f.metrics); !errors.Is(err, http.ErrServerClosed) {
		s.report("serving metrics", err)
	}
}

// readStored gives the gauges that are the installation's, and so the same at every node.
func (s *server) readStored(ctx context.Context, gauge telemetry.Gauge) error {
	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	for _, state := range []proposal.State{proposal.Pending, proposal.Executing, proposal.Unknown} {
		count, err := proposal.CountInState(ctx, s.db, state)
		if err != nil {
			return err
		}
		gauge("items", float64(count), "state", string(state))
	}
	nodes, err := s.db.Nodes(ctx)
	if err == nil {
		gauge("nodes", float64(len(nodes)))
	}
	return err
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
