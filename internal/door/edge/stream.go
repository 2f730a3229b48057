package edge

import (
	"fmt"
	"net/http"
	"time"

	"github.com/countersign/countersign/internal/exact"
)

// BeginStream sets the headers of server-sent events.
func BeginStream(header http.Header) {
	header.Set("Content-Type", "text/event-stream; charset=utf-8")
	header.Set("Cache-Control", "no-store, no-transform")
	header.Set("X-Accel-Buffering", "no") // or nginx holds the stream back
}

const (
	// ProbePath is where [Probe] is served.
	ProbePath = "/healthz/stream"
	// ProbeHold is how long a probe stays open, and so how long a proxy that buffers keeps its event.
	ProbeHold = 4 * time.Second
)

// Arrival is how a probe's request reached the server.
type Arrival struct {
	At   time.Time `json:"at"`
	From string    `json:"from"`
	// UntrustedProxy means that From has named a client, and was not believed.
	UntrustedProxy bool `json:"untrustedProxy"`
}

// Probe is an event stream that needs no sign-in. Its one event is an [Arrival].
func Probe(w http.ResponseWriter, r *http.Request) {
	BeginStream(w.Header())
	fmt.Fprintf(w, "data: %s\n\n", exact.Encode(Arrival{time.Now(), parseHop(r.RemoteAddr).String(), r.Header[forwardedFor] != nil}))
	if http.NewResponseController(w).Flush() != nil {
		return
	}
	select {
	case <-r.Context().Done():
	case <-time.After(ProbeHold):
	}
}
