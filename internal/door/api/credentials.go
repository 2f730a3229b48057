package api

import (
	"context"
	"net/url"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

// Credential is a token, or a user name and password, as they were typed.
type Credential struct {
	Username string `json:"username,omitempty"`
	Secret   string `json:"secret"`
}

// tidied removes the white space that comes along when a token is pasted. A password may have its own.
func (c Credential) tidied() adapter.Credential {
	if c.Username = strings.TrimSpace(c.Username); c.Username == "" {
		c.Secret = strings.TrimSpace(c.Secret)
	}
	return adapter.Credential{Username: c.Username, Secret: c.Secret}
}

type ownConnection struct {
	Code            string          `json:"code"`
	Name            string          `json:"name"`
	Identity        string          `json:"identity"`
	NeedsCredential bool            `json:"needsCredential" doc:"The connection takes each member's own credential."`
	HasCredential   bool            `json:"hasCredential"`
	Credential      []adapter.Field `json:"credential,omitempty" doc:"What the member types."`
	Browser         bool            `json:"browser,omitempty" doc:"The member can authorise it on the system's own page."`
}

func ownConnectionOf(c *catalog.Connection, m *identity.Member) ownConnection {
	as, ready := c.As(m)
	return ownConnection{c.Code, c.Name, as.Identity, c.Auth.PerMember, c.Auth.PerMember && ready, c.AuthType().Credential, c.AuthType().Browser}
}

type authorisationPage struct {
	URL string `json:"url"`
}

type authorisationAnswer struct {
	Query string `json:"query" maxLength:"16384" doc:"The query that the system sent the browser back with."`
}

func (s *Server) credentialRoutes() {
	route(s, operation{pattern: "GET /me/connections", id: "listOwnConnections", summary: "List who I am on each connection", access: member},
		func(_ context.Context, x exchange, _ *nothing) (page[ownConnection], error) {
			list := page[ownConnection]{Items: []ownConnection{}}
			for _, c := range s.Catalog.Now().Connections() {
				if x.Member.Admitted(c.Roles) {
					list.Items = append(list.Items, ownConnectionOf(c, x.Member))
				}
			}
			return list, nil
		})
	command(s, operation{pattern: "PUT /me/connections/{code}/credential", id: "setCredential", summary: "Store my own credential", access: inPerson},
		func(ctx context.Context, x exchange, in *withCode[Credential]) error {
			return s.Gate.SetCredential(ctx, x.Caller, in.Code, in.Body.tidied())
		})
	command(s, operation{pattern: "DELETE /me/connections/{code}/credential", id: "removeCredential", summary: "Remove my own credential", access: inPerson},
		func(ctx context.Context, x exchange, in *byCode) error {
			return s.configure(ctx, x, func(tx *audit.Tx) error {
				return s.Members.SetCredential(ctx, tx, x.Member.ID, in.Code, "", adapter.Credential{})
			})
		})
	route(s, operation{pattern: "POST /me/connections/{code}/authorisation", id: "beginAuthorisation", summary: "Get the system's page on which I authorise Countersign", access: inPerson},
		func(ctx context.Context, x exchange, in *byCode) (authorisationPage, error) {
			address, err := s.Gate.Authorise(ctx, x.Caller, in.Code)
			return authorisationPage{address}, err
		})
	route(s, operation{pattern: "POST /me/authorisation", id: "finishAuthorisation", summary: "Finish the authorisation that I began", access: inPerson},
		func(ctx context.Context, x exchange, in *body[authorisationAnswer]) (ownConnection, error) {
			answer, _ := url.ParseQuery(strings.TrimPrefix(in.Body.Query, "?")) // what cannot be read has no state
			connection, err := s.Gate.Authorised(ctx, x.Caller, answer)
			if err != nil {
				return ownConnection{}, err
			}
			return ownConnectionOf(connection, s.Members.Member(x.Member.ID)), nil
		})
}
