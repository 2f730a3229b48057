// Package telemetry tells an operator what the server is doing: trace ids in logs,
// Prometheus metrics and OpenTelemetry traces.
//
// Labels and attributes are codes and routes, and never what a member typed or a
// business system answered. For that reason no span takes an error's text.
package telemetry

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/VictoriaMetrics/metrics"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// OK is the outcome of work that succeeded.
const OK = "ok"

// buckets, in seconds, reach from a call in the same rack to a long turn.
var buckets = []float64{.002, .01, .05, .25, 1, 2.5, 10, 30, 120}

// The kinds of work that are timed.
var (
	Call         = newWork("call", trace.SpanKindClient, "connection", "kind", "outcome")
	ModelRequest = newWork("model_request", trace.SpanKindClient, "model", "outcome")
	Turn         = newWork("turn", trace.SpanKindInternal, "agent", "outcome")
	Job          = newWork("job", trace.SpanKindInternal, "task", "outcome")
	httpRequest  = newWork("http_request", trace.SpanKindServer, "route", "status")
)

// labelValues is an array, so that finding a histogram allocates nothing.
type labelValues [3]string

// Work is a histogram of durations, and a span inside any trace that is being recorded.
type Work struct {
	name   string
	kind   trace.SpanKind
	labels []string

	mu         sync.RWMutex
	histograms map[labelValues]*metrics.PrometheusHistogram
}

func newWork(name string, kind trace.SpanKind, labels ...string) *Work {
	return &Work{name: name, kind: kind, labels: labels, histograms: map[labelValues]*metrics.PrometheusHistogram{}}
}

// Timing is one piece of work that is under way.
type Timing struct {
	work   *Work
	values labelValues
	began  time.Time
	span   trace.Span
}

// Start takes a value for each label but the outcome.
func (w *Work) Start(ctx context.Context, values ...string) (context.Context, Timing) {
	t := Timing{work: w, began: time.Now()}
	copy(t.values[:], values)
	// The parent may have ended, as a message's request does long before its turn.
	if parent := trace.SpanFromContext(ctx); parent.SpanContext().IsSampled() {
		ctx, t.span = parent.TracerProvider().Tracer(serviceName).Start(ctx, strings.TrimSpace(w.name+" "+t.values[0]), trace.WithSpanKind(w.kind))
	}
	return ctx, t
}

// End takes [OK], or a code that says what happened instead.
func (t Timing) End(outcome string) {
	t.values[len(t.work.labels)-1] = outcome
	t.work.histogram(t.values).UpdateDuration(t.began)
	if t.span == nil {
		return
	}
	for i, label := range t.work.labels {
		t.span.SetAttributes(attribute.String("countersign."+label, t.values[i]))
	}
	if outcome != OK {
		t.span.SetStatus(codes.Error, outcome)
	}
	t.span.End()
}

func (w *Work) histogram(values labelValues) *metrics.PrometheusHistogram {
	w.mu.RLock()
	histogram := w.histograms[values]
	w.mu.RUnlock()
	if histogram != nil {
		return histogram
	}
	var pairs []string
	for i, label := range w.labels {
		pairs = append(pairs, label, values[i])
	}
	histogram = metrics.GetOrCreatePrometheusHistogramExt(series(w.name+"_seconds", pairs...), buckets)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.histograms[values] = histogram
	return histogram
}

// CountTokens adds what one request to a model has cost.
func CountTokens(model string, input, output int) {
	metrics.GetOrCreateCounter(series("model_tokens_total", "model", model, "direction", "input")).Add(input)
	metrics.GetOrCreateCounter(series("model_tokens_total", "model", model, "direction", "output")).Add(output)
}

var escapeLabel = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// series spells a metric's name with its labels, which come as names and values in turn.
func series(name string, pairs ...string) string {
	if name = serviceName + "_" + name; pairs == nil {
		return name
	}
	var labels []string
	for i := 0; i+1 < len(pairs); i += 2 {
		labels = append(labels, pairs[i]+`="`+escapeLabel.Replace(pairs[i+1])+`"`)
	}
	return fmt.Sprintf("%s{%s}", name, strings.Join(labels, ","))
}
