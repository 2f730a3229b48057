package api

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
)

// access says who may use a route. The zero value admits nobody.
type access string

const (
	public access = "public"
	// gated admits any valid pass, and leaves the refusal and its record to the gate.
	gated access = "gated"
	// member admits a browser sign-in or an assistant token.
	member   access = "member"
	inPerson access = "in-person"
	// admin admits an administrator's browser sign-in or admin token.
	admin         access = "admin"
	adminInPerson access = "admin-in-person"
	// auditor admits those of an auditor too.
	auditor access = "auditor"
)

func (a access) security() []map[string][]string {
	switch a {
	case public:
		return nil
	case inPerson, adminInPerson:
		return []map[string][]string{{"browser": {}}}
	default:
		return []map[string][]string{{"browser": {}}, {"token": {}}}
	}
}

func (a access) check(caller identity.Caller) error {
	configures := func(roles ...string) error {
		if caller.Pass.Kind == identity.Assistant {
			return fault.Forbidden.New("an assistant token cannot do this; use an admin token")
		}
		if !caller.Member.HasRole(roles...) {
			return fault.Forbidden.New("this needs the role %s", strings.Join(roles, " or "))
		}
		return nil
	}
	switch a {
	case public, gated:
		return nil
	case member:
		if caller.Pass.Kind == identity.Admin {
			return fault.Forbidden.New("an admin token cannot act as a member")
		}
		return nil
	case inPerson:
		return caller.RequireInPerson()
	case admin:
		return configures(identity.RoleAdmin)
	case adminInPerson:
		return cmp.Or(caller.RequireInPerson(), configures(identity.RoleAdmin))
	case auditor:
		return configures(identity.RoleAdmin, identity.RoleAuditor)
	}
	return fault.Forbidden.New("this route admits nobody")
}

// admit returns who is calling, if the route is for them.
func (s *Server) admit(r *http.Request, op operation) (identity.Caller, error) {
	if op.access == public {
		return identity.Caller{}, nil
	}
	caller, err := s.authenticate(r)
	if err != nil {
		return caller, err
	}
	caller.Language = languageOf(r)
	refusal := op.access.check(caller)
	if refusal == nil && caller.Pass.Kind == identity.Admin && r.Method != http.MethodGet {
		refusal = caller.Pass.RequireWriter()
	}
	if refusal == nil {
		return caller, nil
	}
	return caller, s.Log.Refuse(caller.Actor(), audit.Entry{Action: "route.use", Subject: op.id,
		Detail: map[string]string{"client": caller.Pass.Name}}, refusal)
}

// languageOf is that of the workbench, which speaks English to whoever does not ask for Chinese first.
func languageOf(r *http.Request) string {
	switch asked := r.Header.Get("Accept-Language"); {
	case asked == "" || asked == "*":
		return ""
	case strings.HasPrefix(asked, "zh"):
		return "zh-CN"
	}
	return "en"
}

// authenticate takes a request with a token for that token's, whatever cookie comes with it.
func (s *Server) authenticate(r *http.Request) (identity.Caller, error) {
	if token, ok := identity.BearerToken(r.Header); ok {
		return s.Members.Authenticate(r.Context(), door, token, identity.Assistant, identity.Admin)
	}
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return identity.Caller{}, identity.ErrUnauthenticated.New("sign in, or send a bearer token")
	}
	return s.Members.Authenticate(r.Context(), door, cookie.Value, identity.Browser)
}
