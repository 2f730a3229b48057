package telemetry

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

const (
	serviceName  = "countersign"
	flushTimeout = 5 * time.Second
	maxReply     = 64 << 10
	// statusError is OTLP's number, which is not the SDK's.
	statusError = 2
)

// Collector takes spans as OTLP's JSON over HTTP. The official exporter would bring gRPC and protobuf with it.
type Collector struct {
	// URL is the whole address, which usually ends in /v1/traces.
	URL string
	// Headers reads as OTEL_EXPORTER_OTLP_HEADERS does: name=value pairs between commas.
	Headers string
	Client  *http.Client
}

// Tracer exports in the background, and drops spans sooner than hold a request up. Stop sends what is left.
func (c Collector) Tracer(version, node string, logger *slog.Logger) (_ trace.Tracer, stop func(), err error) {
	header := http.Header{"Content-Type": {"application/json"}}
	for pair := range strings.FieldsFuncSeq(c.Headers, func(r rune) bool { return r == ',' }) {
		name, value, ok := strings.Cut(pair, "=")
		if value, err = url.PathUnescape(strings.TrimSpace(value)); err != nil || !ok {
			return nil, nil, errors.New("OTEL_EXPORTER_OTLP_HEADERS takes name=value pairs between commas, with percent-encoded values")
		}
		header.Set(strings.TrimSpace(name), value)
	}
	service, err := resource.Merge(resource.NewSchemaless(attribute.String("service.name", serviceName),
		attribute.String("service.version", version), attribute.String("service.instance.id", node)), resource.Environment())
	if err != nil {
		return nil, nil, err
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { logger.Warn("exporting traces", "cause", err) }))
	provider := sdk.NewTracerProvider(sdk.WithResource(service), sdk.WithBatcher(exporter{c, header}))
	return provider.Tracer(serviceName), func() {
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			otel.Handle(err)
		}
	}, nil
}

type exporter struct {
	Collector
	header http.Header
}

type object = map[string]any

func (exporter) Shutdown(context.Context) error { return nil }

func (e exporter) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	if len(spans) == 0 {
		return nil
	}
	encoded := make([]object, len(spans))
	for i, span := range spans {
		encoded[i] = encodeSpan(span)
	}
	body, err := json.Marshal(object{"resourceSpans": []object{{
		"resource":   object{"attributes": encodeAttributes(spans[0].Resource().Attributes())},
		"scopeSpans": []object{{"scope": object{"name": serviceName}, "spans": encoded}}}}})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = e.header.Clone()
	response, err := e.Client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the address, whose query may hold a key
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the collector answered %s", response.Status)
	}
	_, err = io.Copy(io.Discard, io.LimitReader(response.Body, maxReply))
	return err
}

func encodeSpan(span sdk.ReadOnlySpan) object {
	encoded := object{"traceId": span.SpanContext().TraceID().String(), "spanId": span.SpanContext().SpanID().String(),
		"name": span.Name(), "kind": int(span.SpanKind()), "attributes": encodeAttributes(span.Attributes()),
		"startTimeUnixNano": strconv.FormatInt(span.StartTime().UnixNano(), 10),
		"endTimeUnixNano":   strconv.FormatInt(span.EndTime().UnixNano(), 10)}
	if parent := span.Parent(); parent.IsValid() {
		encoded["parentSpanId"] = parent.SpanID().String()
	}
	if status := span.Status(); status.Code == codes.Error {
		encoded["status"] = object{"code": statusError, "message": status.Description}
	}
	return encoded
}

// encodeAttributes knows text and integers, which are all that this package sets.
func encodeAttributes(attributes []attribute.KeyValue) []object {
	encoded := make([]object, len(attributes))
	for i, a := range attributes {
		value := object{"stringValue": a.Value.AsString()}
		if a.Value.Type() == attribute.INT64 {
			value = object{"intValue": strconv.FormatInt(a.Value.AsInt64(), 10)}
		}
		encoded[i] = object{"key": string(a.Key), "value": value}
	}
	return encoded
}
