package oauth

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

var (
	verifier  = regexp.MustCompile(`^[\w.~-]{43,128}$`)
	challenge = regexp.MustCompile(`^[\w-]{43}$`)
)

// Request is a client's request for a member's consent.
type Request struct {
	Client   string `json:"client" doc:"The name that the client gave itself."`
	Host     string `json:"host" doc:"Where the answer goes."`
	Local    bool   `json:"local" doc:"The answer goes to a program on the member's own device."`
	ReadOnly bool   `json:"readOnly" doc:"The client does not ask to propose."`

	consent  identity.Consent
	redirect *url.URL
	state    string
}

// Read checks the query that a client sent a member's browser with. A faulty one
// is shown to the member and never answered, or anyone could register an address
// and have Countersign redirect to it.
func (s Server) Read(rawQuery string) (*Request, error) {
	query, err := url.ParseQuery(rawQuery)
	if err == nil {
		err = s.checkParameters(query)
	}
	if err != nil {
		return nil, fault.Invalid.New("the client's request is faulty: %v", err)
	}
	client, err := s.Members.Client(query.Get("client_id"))
	if err != nil {
		return nil, fault.Invalid.New("%v", err)
	}
	redirect, err := client.Redirect(query.Get("redirect_uri"))
	if err != nil {
		return nil, err
	}
	if query.Get("response_type") != "code" || query.Get("code_challenge_method") != "S256" || !challenge.MatchString(query.Get("code_challenge")) {
		return nil, fault.Invalid.New("the client must ask for a code, with a PKCE challenge of the method S256")
	}
	scopes := strings.Fields(query.Get("scope"))
	r := &Request{Client: client.Name, Host: redirect.Host, Local: redirect.Scheme != "https", redirect: redirect, state: query.Get("state"),
		ReadOnly: slices.Contains(scopes, readScope) && !slices.Contains(scopes, proposeScope),
		consent:  identity.Consent{Client: client, Redirect: query.Get("redirect_uri"), Challenge: query.Get("code_challenge")}}
	// Another browser's scheme leads on to a site, so all of such an address is shown.
	if redirect.Scheme != "http" && redirect.Scheme != "https" {
		r.Host = redirect.String()
	}
	return r, nil
}

// checkParameters refuses repeated ones, and a resource that is not ours: no token for another is ever issued.
func (s Server) checkParameters(parameters url.Values) error {
	for name, values := range parameters {
		if len(values) > 1 {
			return refusal{"invalid_request", "the parameter " + name + " is given twice"}
		}
	}
	resource, _, _ := strings.Cut(parameters.Get("resource"), "?")
	if resource != "" && !strings.EqualFold(strings.TrimSuffix(resource, "/"), s.Issuer+"/mcp") {
		return refusal{"invalid_target", "the only resource here is " + s.Issuer + "/mcp"}
	}
	return nil
}

// Allow connects the client for a time, and returns where to send the member's browser.
func (s Server) Allow(ctx context.Context, caller identity.Caller, r *Request, readOnly bool, lifetime time.Duration) (string, error) {
	consent := r.consent
	consent.ReadOnly, consent.Lifetime = readOnly || r.ReadOnly, lifetime
	if consent.Redirect == "" {
		consent.Redirect = r.redirect.String()
	}
	code, err := s.Members.Grant(ctx, caller, consent)
	if err != nil {
		return "", err
	}
	return s.answerAt(r, "code", code), nil
}

// Deny returns where to send the browser of a member who does not consent.
func (s Server) Deny(r *Request) string { return s.answerAt(r, "error", "access_denied") }

func (s Server) answerAt(r *Request, name, value string) string {
	address, query := *r.redirect, r.redirect.Query()
	query.Set(name, value)
	query.Set("iss", s.Issuer)
	if r.state != "" {
		query.Set("state", r.state)
	}
	address.RawQuery = query.Encode()
	return address.String()
}
