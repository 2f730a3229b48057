package telemetry

import (
	"cmp"
	"context"
	"encoding/binary"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// TraceHeader gives the trace id with every reply.
const TraceHeader = "X-Trace-Id"

// request is a request's writer, and what is known of it.
type request struct {
	http.ResponseWriter
	traceID, route string
	status         int
}

type requestKey struct{}

func (q *request) WriteHeader(status int) {
	if q.status < http.StatusOK {
		q.status = status
	}
	q.ResponseWriter.WriteHeader(status)
}

func (q *request) Unwrap() http.ResponseWriter { return q.ResponseWriter }
func (q *request) FlushError() error           { return http.NewResponseController(q.ResponseWriter).Flush() }
func (q *request) Flush()                      { _ = q.FlushError() }

// TraceID returns that of the request which began this work, if one did.
func TraceID(ctx context.Context) string {
	if q, ok := ctx.Value(requestKey{}).(*request); ok {
		return q.traceID
	}
	return ""
}

// Requests gives each request a trace id, times it and logs it. The tracer is nil while traces are off.
// A request is known by its route, because a path or a query may hold business data.
func Requests(next http.Handler, logger *slog.Logger, tracer trace.Tracer) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		ctx, id, span := beginTrace(r, tracer)
		q := &request{ResponseWriter: w, traceID: id.String()}
		ctx = context.WithValue(ctx, requestKey{}, q)
		w.Header().Set(TraceHeader, q.traceID)
		panicked := true
		defer func() {
			route, status := cmp.Or(q.route, "unrouted"), cmp.Or(q.status, http.StatusOK)
			if panicked {
				status = http.StatusInternalServerError
			}
			httpRequest.histogram(labelValues{route, strconv.Itoa(status)}).UpdateDuration(began)
			logger.LogAttrs(ctx, levelOf(status), "request", slog.String("route", route), slog.Int("status", status),
				slog.Int64("ms", time.Since(began).Milliseconds()), slog.String("from", r.RemoteAddr))
			if span != nil {
				endRequest(span, route, status)
			}
		}()
		next.ServeHTTP(q, r.WithContext(ctx))
		panicked = false
	})
}

// beginTrace continues the caller's trace, if it names one.
func beginTrace(r *http.Request, tracer trace.Tracer) (_ context.Context, id trace.TraceID, span trace.Span) {
	ctx := r.Context()
	if r.Header["Traceparent"] != nil {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.HeaderCarrier(r.Header))
	}
	if tracer != nil {
		ctx, span = tracer.Start(ctx, httpRequest.name, trace.WithSpanKind(httpRequest.kind))
		return ctx, span.SpanContext().TraceID(), span
	}
	if id = trace.SpanContextFromContext(ctx).TraceID(); !id.IsValid() {
		binary.NativeEndian.PutUint64(id[:8], rand.Uint64()) //nolint:gosec // it is no secret
		binary.NativeEndian.PutUint64(id[8:], rand.Uint64()) //nolint:gosec // as above
	}
	return r.Context(), id, nil
}

func endRequest(span trace.Span, route string, status int) {
	span.SetName(route)
	span.SetAttributes(attribute.String("http.route", route), attribute.Int("http.response.status_code", status))
	if status >= http.StatusInternalServerError {
		span.SetStatus(codes.Error, "")
	}
	span.End()
}

func levelOf(status int) slog.Level {
	switch {
	case status >= http.StatusInternalServerError:
		return slog.LevelWarn
	case status >= http.StatusBadRequest:
		return slog.LevelInfo
	}
	return slog.LevelDebug
}

// Routed tells [Requests] which pattern a mux chose. Of nested ones, the innermost counts.
func Routed(mux *http.ServeMux) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if q, ok := r.Context().Value(requestKey{}).(*request); ok {
				q.route = cmp.Or(q.route, r.Pattern)
			}
		}()
		mux.ServeHTTP(w, r)
	})
}

// WithTraceIDs adds the trace id to each line that is logged with a request's context.
func WithTraceIDs(handler slog.Handler) slog.Handler { return tracedLog{handler} }

type tracedLog struct{ slog.Handler }

func (h tracedLog) Handle(ctx context.Context, record slog.Record) error {
	if id := TraceID(ctx); id != "" {
		record.AddAttrs(slog.String("trace", id))
	}
	return h.Handler.Handle(ctx, record)
}

func (h tracedLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	return tracedLog{h.Handler.WithAttrs(attrs)}
}
func (h tracedLog) WithGroup(name string) slog.Handler { return tracedLog{h.Handler.WithGroup(name)} }
