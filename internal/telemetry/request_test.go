package telemetry

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestWithTracesOffACallersTraceIDStillReachesTheLog(t *testing.T) {
	const id = "4bf92f3577b34da6a3ce929d0e0e4736"
	var log bytes.Buffer
	mux := http.NewServeMux()
	mux.HandleFunc("GET /people/{name}", http.NotFound)
	handler := Requests(Routed(mux), slog.New(WithTraceIDs(slog.NewTextHandler(&log, nil))).With("a", 1), nil)
	for parent, kept := range map[string]bool{"00-" + id + "-00f067aa0ba902b7-01": true, "00-" + id + "\nlevel=ERROR": false} {
		log.Reset()
		request, reply := httptest.NewRequest(http.MethodGet, "/people/planted?q=planted", nil), httptest.NewRecorder()
		request.Header.Set("Traceparent", parent)
		handler.ServeHTTP(reply, request)
		got, line := reply.Header().Get(TraceHeader), log.String()
		if len(got) != len(id) || (got == id) != kept || strings.Contains(line, "planted") ||
			!strings.Contains(line, `route="GET /people/{name}" status=404`) || !strings.HasSuffix(line, " trace="+got+"\n") {
			t.Errorf("%q gives the id %q and the line %q", parent, got, line)
		}
	}
}

// BenchmarkRequest gives what a call pays for telemetry while traces are off.
func BenchmarkRequest(b *testing.B) {
	bare := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusOK) })
	observed := Requests(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, timing := Call.Start(r.Context(), "crm", "read")
		bare(w, r)
		timing.End(OK)
	}), slog.New(WithTraceIDs(slog.NewTextHandler(io.Discard, nil))), nil)
	for name, handler := range map[string]http.Handler{"bare": bare, "observed": observed} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			request, reply := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
			for b.Loop() {
				handler.ServeHTTP(reply, request)
			}
		})
	}
}
