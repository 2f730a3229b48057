package cli

import (
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/countersign/countersign/internal/telemetry"
)

// Exposure says how a node meets its network. By its zero value it speaks plain HTTP, and nothing else.
type Exposure struct {
	TLSCert, TLSKey string
	TrustedProxies  []string
	DrainDelay      time.Duration
	MetricsListen   string
	TracesURL       string
}

func (e *Exposure) addExposureFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&e.TLSCert, "tls-cert", "", "a PEM certificate chain to serve HTTPS with; read again when it changes")
	flags.StringVar(&e.TLSKey, "tls-key", "", "its PEM key")
	command.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	flags.StringSliceVar(&e.TrustedProxies, "trusted-proxy", nil, "an address or range whose X-Forwarded-For is believed; may be repeated")
	flags.DurationVar(&e.DrainDelay, "drain-delay", 0, "how long to serve on after SIGTERM while /healthz fails, such as 10s")
	flags.StringVar(&e.MetricsListen, "metrics-listen", "", "a private address to serve Prometheus's /metrics on (default: none)")
	flags.StringVar(&e.TracesURL, "traces-url", "", "an OTLP/HTTP collector to send traces to (default: none)")
}

// Logging says what goes to standard error.
type Logging struct {
	level  slog.Level
	format logFormat
}

func (l *Logging) addLoggingFlags(command *cobra.Command, level slog.Level) {
	l.format = "text"
	command.Flags().TextVar(&l.level, "log-level", level, "the least `level` that is logged: debug, info, warn or error")
	command.Flags().Var(&l.format, "log-format", "text or json")
}

func (l *Logging) logger(to io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: l.level}
	var handler slog.Handler = slog.NewTextHandler(to, options)
	if l.format == "json" {
		handler = slog.NewJSONHandler(to, options)
	}
	return slog.New(telemetry.WithTraceIDs(handler))
}

type logFormat string

func (f *logFormat) String() string { return string(*f) }
func (*logFormat) Type() string     { return "format" }

func (f *logFormat) Set(name string) error {
	if name != "text" && name != "json" {
		return errors.New("it is text or json")
	}
	*f = logFormat(name)
	return nil
}
