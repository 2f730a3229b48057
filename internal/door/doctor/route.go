package doctor

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/door/edge"
	"github.com/countersign/countersign/internal/system/outbound"
	"github.com/countersign/countersign/internal/telemetry"
)

const (
	routeTimeout = 20 * time.Second
	renewalAhead = 14 * 24 * time.Hour
	maxReply     = 4 << 10
)

// Route goes the way that a browser goes to the server, through any proxy.
func Route(ctx context.Context, client *http.Client, address string) []Check {
	if address == "" {
		return []Check{Skipped.Says("server", "give --url to check the running server, its certificate and its proxy")}
	}
	base, err := outbound.ParseURL(strings.TrimRight(address, "/"))
	if err != nil {
		return []Check{Failed.Says("server", "--url: %v", err)}
	}
	ctx, cancel := context.WithTimeout(ctx, routeTimeout)
	defer cancel()
	health, said, err := firstLine(ctx, client, base.String()+"/healthz")
	switch {
	case err != nil:
		return []Check{Failed.Says("server", "%v", err)}
	case health.Header.Get(telemetry.TraceHeader) == "" || health.StatusCode == http.StatusOK && said != "ok":
		return []Check{Failed.Says("server", "%s answers %s, and not as Countersign does; check the base path and the proxy", health.Request.URL, health.Status)}
	case health.StatusCode != http.StatusOK:
		return []Check{Failed.Says("server", "it answers %s: %q", health.Status, said)}
	}
	return append([]Check{OK.Says("server", "it is ready"), transport(health, base.Hostname())}, stream(ctx, client, base.String())...)
}

func transport(response *reply, host string) Check {
	const name = "tls"
	if response.TLS == nil && outbound.IsLoopback(host) {
		return Skipped.Says(name, "the address is on loopback")
	} else if response.TLS == nil {
		return Warning.Says(name, "passwords and cookies travel in the clear; use --tls-cert, or a proxy with TLS")
	}
	status, expires := OK, response.TLS.PeerCertificates[0].NotAfter
	if time.Until(expires) < renewalAhead {
		status = Warning
	}
	return status.Says(name, "the certificate expires on %s", expires.Format(time.DateOnly))
}

func stream(ctx context.Context, client *http.Client, base string) []Check {
	asked := time.Now()
	response, line, err := firstLine(ctx, client, base+edge.ProbePath)
	answered := time.Now()
	var arrival edge.Arrival
	if err != nil {
		return []Check{Failed.Says("stream", "%v", err)}
	} else if json.Unmarshal([]byte(strings.TrimPrefix(line, "data: ")), &arrival) != nil || arrival.At.IsZero() {
		return []Check{Failed.Says("stream", "%s answers %s, and no event stream", response.Request.URL, response.Status)}
	}
	buffering := OK.Says("stream", "an event arrives as it is sent")
	if answered.Sub(asked) >= edge.ProbeHold {
		buffering = Failed.Says("stream", "an event arrived only when its stream had ended; switch the proxy's buffering and compression off for text/event-stream")
	}
	proxy := OK.Says("proxy", "the server sees this machine as %s", arrival.From)
	if arrival.UntrustedProxy {
		proxy = Warning.Says("proxy", "all members share the proxy's limit of wrong passwords; start the server with --trusted-proxy %s", arrival.From)
	}
	return []Check{buffering, proxy, compareClocks("the server's", asked, arrival.At, answered)}
}

// reply is a response whose body is closed.
type reply struct{ *http.Response }

// firstLine waits for no more than that.
func firstLine(ctx context.Context, client *http.Client, address string) (*reply, string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, "", err
	}
	defer response.Body.Close()
	line, err := bufio.NewReader(io.LimitReader(response.Body, maxReply)).ReadString('\n')
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return &reply{response}, strings.TrimSpace(line), err
}
