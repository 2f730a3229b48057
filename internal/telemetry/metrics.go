package telemetry

import (
	"context"
	"net/http"

	"github.com/VictoriaMetrics/metrics"
)

// Gauge reports a present value. Its labels come as names and values in turn.
type Gauge func(name string, value float64, labels ...string)

// Metrics serves Prometheus's text format. Each scrape asks read for the gauges.
func Metrics(read func(context.Context, Gauge)) http.Handler {
	metrics.ExposeMetadata(true)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		gauges := metrics.NewSet()
		read(r.Context(), func(name string, value float64, labels ...string) {
			gauges.GetOrCreateGauge(series(name, labels...), nil).Set(value)
		})
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		gauges.WritePrometheus(w)
		metrics.WritePrometheus(w, true)
	})
}
