package api

import (
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/telemetry"
)

const (
	problemType = "application/problem+json"
	maxDetails  = 50
)

// Problem is every error's body (RFC 9457).
type Problem struct {
	Status  int               `json:"status"`
	Title   string            `json:"title"`
	Code    string            `json:"code"`
	Detail  string            `json:"detail"`
	Params  map[string]string `json:"params,omitempty" doc:"Such as link, connection, reply or retryAfter."`
	TraceID string            `json:"traceId,omitempty" doc:"Finds the request in the server's log and traces."`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus implements [huma.StatusError].
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements [huma.ContentTypeFilter].
func (p *Problem) ContentType(string) string { return problemType }

func init() { //nolint:gochecknoinits // huma takes these only as globals
	huma.DefaultArrayNullable = false
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		return requestProblem(status, message, causes)
	}
	huma.NewErrorWithContext = func(ctx huma.Context, status int, message string, causes ...error) huma.StatusError {
		problem := requestProblem(status, message, causes)
		if ctx != nil {
			problem.TraceID = telemetry.TraceID(ctx.Context())
		}
		return problem
	}
}

// requestProblem words huma's own refusals. It leaves out the offending values, which may be passwords.
func requestProblem(status int, message string, causes []error) *Problem {
	var details []string
	for _, cause := range causes[:min(len(causes), maxDetails)] {
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			details = append(details, detail.Location+": "+detail.Message)
		}
	}
	if details != nil {
		message = strings.Join(details, "; ")
	}
	code := fault.Invalid
	if status == http.StatusRequestEntityTooLarge {
		code = fault.TooLarge
	} else if status >= http.StatusInternalServerError {
		code = fault.Internal
	}
	return &Problem{Status: status, Title: http.StatusText(status), Code: code.Error(), Detail: message}
}

func (s *Server) problemOf(w http.ResponseWriter, r *http.Request, err error) *Problem {
	public := fault.Public(err)
	if cause := errors.Unwrap(public); cause != nil && r.Context().Err() == nil {
		s.Logger.ErrorContext(r.Context(), "request failed", "route", r.Pattern, "code", public.Code, "cause", cause)
	}
	if seconds := public.Params["retryAfter"]; seconds != "" {
		w.Header().Set("Retry-After", seconds)
	}
	return &Problem{public.Status, http.StatusText(public.Status), public.Code, public.Message, public.Params, telemetry.TraceID(r.Context())}
}

func (s *Server) writeProblem(w http.ResponseWriter, r *http.Request, err error) {
	problem := s.problemOf(w, r, err)
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(problem.Status)
	_, _ = w.Write(exact.Encode(problem))
}

// ErrCrossOrigin means that another site's page made a request with the member's cookie.
var ErrCrossOrigin = fault.Define("cross_origin", http.StatusForbidden)

// Refuse answers in the API's error format, for what stands before or beside the API.
func (s *Server) Refuse(w http.ResponseWriter, r *http.Request, err error) { s.writeProblem(w, r, err) }

// describeCodes lists the codes in the description, from which the web client
// learns, at compile time, that it must translate each.
func (s *Server) describeCodes() {
	var codes []any
	for _, code := range fault.Codes() {
		codes = append(codes, code)
	}
	for _, name := range []string{"Problem", "Fault"} {
		s.api.OpenAPI().Components.Schemas.Map()[name].Properties["code"].Enum = codes
	}
}
