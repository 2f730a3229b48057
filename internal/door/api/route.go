package api

import (
	"context"
	"fmt"
	"mime"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/countersign/countersign/internal/bulk"
	"github.com/countersign/countersign/internal/identity"
)

// operation describes a route.
type operation struct {
	// pattern reads "GET /members/{id}".
	pattern, id, summary string
	access               access
	// status is that of success; the default is 200, or 204 without a body.
	status int
	// maxBody defaults to 1 MiB.
	maxBody int64
	// atRoot means that the path does not follow [Prefix].
	atRoot bool
}

// exchange is one request, with who made it.
type exchange struct {
	identity.Caller
	w http.ResponseWriter
	r *http.Request
}

// nothing is the input of a route that takes none.
type nothing struct{}

// body is the input of a route that takes only a body.
type body[T any] struct{ Body T }

type exchangeKey struct{}

// route registers a handler whose result is the reply's body.
func route[In, Out any](s *Server, op operation, handle func(context.Context, exchange, *In) (Out, error)) {
	register(s, op, func(ctx context.Context, x exchange, in *In) (*body[Out], error) {
		out, err := handle(ctx, x, in)
		return &body[Out]{out}, err
	})
}

// command registers a handler whose reply has no body.
func command[In any](s *Server, op operation, handle func(context.Context, exchange, *In) error) {
	register(s, op, func(ctx context.Context, x exchange, in *In) (*nothing, error) {
		return &nothing{}, handle(ctx, x, in)
	})
}

func register[In, Out any](s *Server, op operation, handle func(context.Context, exchange, *In) (*Out, error)) {
	described := op.describe()
	// Access is checked before the body is read. The context only carries the
	// exchange across huma; handlers get it as an argument.
	described.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(ctx)
		if caller, err := s.admit(r, op); err != nil {
			s.writeProblem(w, r, err)
		} else {
			next(huma.WithValue(ctx, exchangeKey{}, exchange{caller, w, r}))
		}
	}}
	huma.Register(s.api, described, func(ctx context.Context, in *In) (*Out, error) {
		x := ctx.Value(exchangeKey{}).(exchange)
		out, err := handle(ctx, x, in)
		if err != nil {
			return nil, s.problemOf(x.w, x.r, err)
		}
		return out, nil
	})
}

// rawRoute registers a handler that reads and writes for itself, as a stream or a
// hot path must. The shape says what it takes and gives, for the API's description.
func rawRoute(s *Server, op operation, shape rawShape, handle func(exchange) error) {
	described := op.describe()
	content := func(mediaType string, value any) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeOf(value), true, "")}}
	}
	for _, name := range shape.pathParameters {
		described.Parameters = append(described.Parameters, &huma.Param{Name: name, In: "path", Required: true, Schema: &huma.Schema{Type: "string"}})
	}
	if shape.request != nil {
		described.RequestBody = &huma.RequestBody{Content: content("application/json", shape.request)}
	}
	described.Responses = map[string]*huma.Response{"default": {Description: "Error", Content: content(problemType, Problem{})}}
	for status, reply := range shape.replies {
		described.Responses[strconv.Itoa(status)] = &huma.Response{Description: http.StatusText(status), Content: content(shape.mediaType, reply)}
	}
	s.api.OpenAPI().AddOperation(&described)
	s.mux.HandleFunc(described.Method+" "+described.Path, func(w http.ResponseWriter, r *http.Request) {
		caller, err := s.admit(r, op)
		if err == nil {
			err = handle(exchange{caller, w, r})
		}
		if err != nil {
			s.writeProblem(w, r, err)
		}
	})
}

type rawShape struct {
	pathParameters []string
	request        any
	mediaType      string
	replies        map[int]any
}

// maxBodyValues keeps a body that has room for a file from holding millions of values, each with a complaint of its own.
const maxBodyValues = 500_000

var boundedJSON = huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: func(body []byte, into any) error {
	if bulk.JSONExceeds(body, maxBodyValues) {
		return fmt.Errorf("it has more than %d values", maxBodyValues)
	}
	return huma.DefaultJSONFormat.Unmarshal(body, into)
}}

// slowestUpload, in bytes a second, gives a large body longer to arrive than the default of five seconds.
const slowestUpload = 100 << 10

func (op operation) describe() huma.Operation {
	method, path, _ := strings.Cut(op.pattern, " ")
	if !op.atRoot {
		path = Prefix + path
	}
	return huma.Operation{Method: method, Path: path, OperationID: op.id, Summary: op.summary,
		DefaultStatus: op.status, MaxBodyBytes: op.maxBody, BodyReadTimeout: time.Duration(op.maxBody/slowestUpload) * time.Second,
		Security:   op.access.security(),
		Extensions: map[string]any{"x-access": op.access}}
}

// attach makes a reply a download.
func attach(w http.ResponseWriter, mediaType, name string) {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}
