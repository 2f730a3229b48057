package api

import (
	"context"
	"slices"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/roster"
)

const maxRosterBytes = 16 << 20

type managedMember struct {
	identity.Member
	HasPassword bool `json:"hasPassword"`
}

func managed(m *identity.Member) managedMember { return managedMember{*m, m.HasPassword()} }

type newMember struct {
	Login string `json:"login"`
	identity.Profile
	Test bool `json:"test,omitempty" doc:"Adds a test member. It cannot be changed later."`
}

type passwordLink struct {
	URL       string  `json:"url" doc:"Give it to the member. It works once."`
	ExpiresAt db.Time `json:"expiresAt"`
}

func (s *Server) memberRoutes() {
	route(s, operation{pattern: "GET /admin/members", id: "listMembers", summary: "List members", access: auditor},
		func(_ context.Context, _ exchange, in *Search) (page[managedMember], error) {
			matches := matcher(in.Query)
			return pageFrom(s.Members.Members(), in.Paging, func(m *identity.Member) string { return m.Login },
				func(m *identity.Member) bool { return matches(append([]string{m.Login, m.Name}, m.Roles...)...) }, managed), nil
		})
	route(s, operation{pattern: "POST /admin/members", id: "addMember", summary: "Add a member, who then needs a password link", access: admin},
		func(ctx context.Context, x exchange, in *body[newMember]) (managedMember, error) {
			return s.saveMember(ctx, x, func(tx *audit.Tx) (*identity.Member, error) {
				if in.Body.Test {
					return s.Members.AddTest(ctx, tx, in.Body.Login, in.Body.Profile)
				}
				return s.Members.Add(ctx, tx, in.Body.Login, in.Body.Profile, "")
			})
		})
	route(s, operation{pattern: "PUT /admin/members/{id}", id: "updateMember", summary: "Change a member; new identities end their sign-ins, tokens and pending items", access: admin},
		func(ctx context.Context, x exchange, in *withID[identity.Profile]) (managedMember, error) {
			return s.saveMember(ctx, x, func(tx *audit.Tx) (*identity.Member, error) { return s.Members.Update(ctx, tx, in.ID, in.Body) })
		})
	// Not for admin tokens: whoever holds the link can sign in as the member.
	route(s, operation{pattern: "POST /admin/members/{id}/password-link", id: "resetPassword", summary: "Reset a member's password", access: adminInPerson},
		func(ctx context.Context, x exchange, in *byID) (passwordLink, error) {
			token, expires, err := s.Members.PasswordLink(ctx, x.Actor(), in.ID)
			return passwordLink{s.link(PasswordPage + token), expires}, err
		})
	people := roster.Roster{Log: s.Log, Members: s.Members, Catalog: s.Catalog}
	route(s, operation{pattern: "POST /admin/members/import", id: "importMembers", summary: "Import identities and managers from CSV or xlsx", access: admin, maxBody: maxRosterBytes},
		func(ctx context.Context, x exchange, in *body[roster.Upload]) (roster.Report, error) {
			return people.Import(ctx, x.Actor(), in.Body)
		})
	route(s, operation{pattern: "GET /admin/members/unmapped", id: "listUnmapped", summary: "List who lacks an identity that they need", access: auditor},
		func(_ context.Context, _ exchange, in *Paging) (page[roster.Unmapped], error) {
			return pageAt(people.Unmapped(), *in, 0, itself), nil
		})
	route(s, operation{pattern: "GET /admin/roles", id: "listRoles", summary: "List the built-in roles and those that members have", access: admin},
		func(context.Context, exchange, *nothing) ([]string, error) {
			roles := []string{identity.RoleAdmin, identity.RoleAuditor, identity.RoleMember}
			for _, m := range s.Members.Members() {
				roles = append(roles, m.Roles...)
			}
			slices.Sort(roles)
			return slices.Compact(roles), nil
		})
}

// The pages of one-time links. The secret follows in the fragment, which no log sees.
const (
	PasswordPage = "/password#"
	SetupPage    = "/setup#"
)

func (s *Server) saveMember(ctx context.Context, x exchange, save func(*audit.Tx) (*identity.Member, error)) (managedMember, error) {
	saved, err := s.save(ctx, x, save)
	if err != nil {
		return managedMember{}, err
	}
	return managed(saved), nil
}
