// Package oauth is the narrow OAuth 2.1 server by which MCP clients sign in: open
// registration of public clients, the code flow with PKCE, and rotating refresh tokens.
package oauth

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

const (
	resourceMetadataPath = "/.well-known/oauth-protected-resource"
	serverMetadataPath   = "/.well-known/oauth-authorization-server"

	readScope, proposeScope = "read", "propose"
	maxBodyBytes            = 16 << 10
)

// Server serves the protocol's own routes. The consent page is the workbench's.
type Server struct {
	Members *identity.Directory
	Logger  *slog.Logger
	// Issuer is Countersign's public address, without a final slash.
	Issuer string
}

// Mount adds the routes. Under a base path, clients look for metadata with that path as a suffix.
func (s Server) Mount(mux *http.ServeMux, base string) {
	for _, suffix := range slices.Compact([]string{"", "/mcp", base + "/mcp"}) {
		mux.Handle("GET "+resourceMetadataPath+suffix, s.answer(http.StatusOK, s.describeResource))
	}
	for _, suffix := range slices.Compact([]string{"", base}) {
		mux.Handle("GET "+serverMetadataPath+suffix, s.answer(http.StatusOK, s.describeServer))
	}
	mux.Handle("POST /oauth/register", s.answer(http.StatusCreated, s.register))
	mux.Handle("POST /oauth/token", s.answer(http.StatusOK, s.token))
	mux.Handle("POST /oauth/revoke", s.answer(http.StatusOK, func(r *http.Request) (object, error) {
		return object{}, s.Members.Disconnect(r.Context(), r.PostFormValue("token"))
	}))
}

type object = map[string]any

// Challenge is the WWW-Authenticate header for a request to /mcp that has no valid token.
func Challenge(issuer string, r *http.Request) string {
	challenge := fmt.Sprintf(`Bearer resource_metadata=%q, scope="%s %s"`, issuer+resourceMetadataPath+resourceOf(r), readScope, proposeScope)
	if _, sent := identity.BearerToken(r.Header); sent {
		challenge += `, error="invalid_token"`
	}
	return challenge
}

// resourceOf keeps the query, such as an agent's: a client must refuse metadata about any but the address that it called.
func resourceOf(r *http.Request) string {
	return (&url.URL{Path: "/mcp", RawQuery: r.URL.RawQuery}).String()
}

func (s Server) describeResource(r *http.Request) (object, error) {
	return object{"resource": s.Issuer + resourceOf(r), "resource_name": "Countersign", "authorization_servers": []string{s.Issuer},
		"scopes_supported": []string{readScope, proposeScope}, "bearer_methods_supported": []string{"header"}}, nil
}

var grantTypes = []string{"authorization_code", "refresh_token"}

func (s Server) describeServer(*http.Request) (object, error) {
	return object{
		"issuer":                 s.Issuer,
		"authorization_endpoint": s.Issuer + "/authorize",
		"token_endpoint":         s.Issuer + "/oauth/token",
		"registration_endpoint":  s.Issuer + "/oauth/register",
		"revocation_endpoint":    s.Issuer + "/oauth/revoke",

		"scopes_supported":                 []string{readScope, proposeScope},
		"response_types_supported":         []string{"code"},
		"response_modes_supported":         []string{"query"},
		"grant_types_supported":            grantTypes,
		"code_challenge_methods_supported": []string{"S256"},

		"token_endpoint_auth_methods_supported":          []string{"none"},
		"revocation_endpoint_auth_methods_supported":     []string{"none"},
		"authorization_response_iss_parameter_supported": true,
	}, nil
}

// register makes every client a public one: a secret that anyone can get for the asking proves nothing.
func (s Server) register(r *http.Request) (object, error) {
	var asked struct {
		Name      string   `json:"client_name"`
		Redirects []string `json:"redirect_uris"`
	}
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		return nil, refusal{"invalid_client_metadata", "the body must be a JSON object with client_name and redirect_uris"}
	}
	client, id, err := s.Members.RegisterClient(asked.Name, asked.Redirects)
	return object{"client_id": id, "client_id_issued_at": time.Now().Unix(), "client_name": client.Name, "redirect_uris": client.Redirects,
		"grant_types": grantTypes, "response_types": []string{"code"}, "token_endpoint_auth_method": "none"}, err
}

func (s Server) token(r *http.Request) (object, error) {
	if err := r.ParseForm(); err != nil {
		return nil, refusal{"invalid_request", "the body must be a form"}
	}
	form := r.PostForm
	if err := s.checkParameters(form); err != nil {
		return nil, err
	}
	inHeader, _, _ := r.BasicAuth() // where some libraries put it, even without a secret
	client, err := s.Members.Client(cmp.Or(form.Get("client_id"), inHeader))
	if err != nil {
		return nil, err
	}
	trade := identity.Trade{Client: client}
	switch form.Get("grant_type") {
	case "authorization_code":
		trade.Secret, trade.Verifier, trade.Redirect = form.Get("code"), form.Get("code_verifier"), form.Get("redirect_uri")
		if !verifier.MatchString(trade.Verifier) {
			return nil, refusal{"invalid_request", "code_verifier must be 43 to 128 letters, digits and - . _ ~"}
		}
	case "refresh_token":
		trade.Secret = form.Get("refresh_token")
	default:
		return nil, refusal{"unsupported_grant_type", "grant_type must be " + strings.Join(grantTypes, " or ")}
	}
	tokens, err := s.Members.Trade(r.Context(), trade)
	scope := readScope
	if !tokens.ReadOnly {
		scope += " " + proposeScope
	}
	return object{"access_token": tokens.Access, "token_type": "Bearer", "expires_in": int(identity.AccessLifetime.Seconds()),
		"refresh_token": tokens.Refresh, "scope": scope}, err
}

// refusal is an error under one of the protocol's codes that only programs see.
type refusal struct{ code, description string }

func (r refusal) Error() string { return r.description }

// answer writes errors as the protocol has them, which is not as the API does.
func (s Server) answer(success int, handle func(*http.Request) (object, error)) http.Handler {
	return http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply, err := handle(r)
		status := success
		if refused, ok := errors.AsType[refusal](err); ok {
			status, reply = http.StatusBadRequest, object{"error": refused.code, "error_description": refused.description}
		} else if err != nil {
			public := fault.Public(err)
			status, reply = public.Status, object{"error": public.Code, "error_description": public.Message}
			if status >= http.StatusInternalServerError {
				s.Logger.ErrorContext(r.Context(), "request failed", "route", r.Pattern, "cause", err)
				reply["error"] = "server_error"
			}
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(status)
		_, _ = w.Write(exact.Encode(reply))
	}), maxBodyBytes)
}
