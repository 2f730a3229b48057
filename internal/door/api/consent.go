package api

import (
	"context"
	"time"

	"github.com/countersign/countersign/internal/door/oauth"
)

type consentQuery struct {
	Request string `query:"request" required:"true" maxLength:"16384" doc:"The query that the client sent the browser with."`
}

type consent struct {
	Request       string `json:"request" maxLength:"16384"`
	Allow         bool   `json:"allow"`
	ReadOnly      bool   `json:"readOnly,omitempty"`
	ExpiresInDays int    `json:"expiresInDays,omitempty" minimum:"1" maximum:"365" default:"90"`
}

type consentAnswer struct {
	Redirect string `json:"redirect" doc:"Where to send the browser."`
}

func (s *Server) consentRoutes() {
	route(s, operation{pattern: "GET /consent", id: "getConsentRequest", summary: "Say what an OAuth client asks for", access: inPerson},
		func(_ context.Context, _ exchange, in *consentQuery) (*oauth.Request, error) {
			return s.OAuth.Read(in.Request)
		})
	route(s, operation{pattern: "POST /consent", id: "consent", summary: "Allow or deny an OAuth client", access: inPerson},
		func(ctx context.Context, x exchange, in *body[consent]) (answer consentAnswer, err error) {
			request, err := s.OAuth.Read(in.Body.Request)
			if err != nil {
				return answer, err
			} else if !in.Body.Allow {
				return consentAnswer{s.OAuth.Deny(request)}, nil
			}
			answer.Redirect, err = s.OAuth.Allow(ctx, x.Caller, request, in.Body.ReadOnly, time.Duration(in.Body.ExpiresInDays)*24*time.Hour)
			return answer, err
		})
}
