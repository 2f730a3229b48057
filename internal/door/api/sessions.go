package api

import (
	"context"
	"net"
	"net/http"
	"slices"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/system/outbound"
)

const sessionCookie = "countersign_session"

// Demo is what only the demo offers.
type Demo struct {
	// Members can sign in with one click.
	Members []DemoMember `json:"members"`
}

// DemoMember is a sample account.
type DemoMember struct {
	Login string   `json:"login"`
	Name  string   `json:"name"`
	Roles []string `json:"roles"`
}

type serverInfo struct {
	NeedsSetup bool             `json:"needsSetup" doc:"The first administrator has yet to be created, by the link that the server printed."`
	Demo       *Demo            `json:"demo,omitempty"`
	Providers  []signInProvider `json:"providers"`
}

type signIn struct {
	Provider string `json:"provider,omitempty" doc:"Whose account it is; the default is Countersign's own."`
	Login    string `json:"login"`
	Password string `json:"password" maxLength:"1024"`
}

type proof struct {
	Password string `json:"password,omitempty" maxLength:"1024"`
	Code     string `json:"code,omitempty" maxLength:"32" doc:"From the member's authenticator, in place of the password."`
}

type setup struct {
	Token    string `json:"token"`
	Name     string `json:"name"`
	Login    string `json:"login"`
	Password string `json:"password"`
}

type linkRedemption struct {
	Token    string `json:"token"`
	Password string `json:"password"`
}

type demoSignIn struct {
	Login string `json:"login"`
}

type passwordCheck struct {
	Password string `json:"password" maxLength:"1024"`
}

func (s *Server) sessionRoutes() {
	route(s, operation{pattern: "GET /server", id: "getServer", summary: "Say how to sign in", access: public},
		func(context.Context, exchange, *nothing) (serverInfo, error) {
			return serverInfo{s.Members.NeedsSetup(), s.Demo, s.signInProviders()}, nil
		})
	route(s, operation{pattern: "POST /sessions", id: "signIn", summary: "Sign in", access: public},
		signsIn(s, func(ctx context.Context, x exchange, in signIn) (identity.Session, error) {
			if in.Provider != "" {
				return s.Members.SignInBy(ctx, door, x.address(), in.Provider, identity.Proof{Login: in.Login, Password: in.Password})
			}
			return s.Members.SignIn(ctx, door, x.address(), in.Login, in.Password)
		}))
	route(s, operation{pattern: "POST /setup", id: "finishSetup", summary: "Create the first administrator", access: public},
		signsIn(s, func(ctx context.Context, _ exchange, in setup) (identity.Session, error) {
			return s.Members.FinishSetup(ctx, door, in.Token, in.Login, in.Name, in.Password)
		}))
	route(s, operation{pattern: "POST /passwords", id: "redeemPasswordLink", summary: "Choose a password by a one-time link", access: public},
		signsIn(s, func(ctx context.Context, _ exchange, in linkRedemption) (identity.Session, error) {
			return s.Members.RedeemPasswordLink(ctx, door, in.Token, in.Password)
		}))
	route(s, operation{pattern: "POST /demo/sessions", id: "signInToDemo", summary: "Sign in as a sample member, in the demo only", access: public},
		signsIn(s, s.signInToDemo))
	command(s, operation{pattern: "POST /sessions/current/reauthenticate", id: "reauthenticate", summary: "Give the password again, or an authenticator's code", access: inPerson},
		func(ctx context.Context, x exchange, in *body[proof]) error {
			if in.Body.Code != "" {
				return s.Members.ReauthenticateByCode(ctx, x.Caller, x.address(), in.Body.Code)
			}
			return s.Members.Reauthenticate(ctx, x.Caller, x.address(), in.Body.Password)
		})
	command(s, operation{pattern: "DELETE /sessions/current", id: "signOut", summary: "Sign out", access: inPerson},
		func(ctx context.Context, x exchange, _ *nothing) error {
			s.setCookie(x, "", -1)
			return s.Members.Revoke(ctx, x.Caller, x.Pass.ID)
		})
}

// signsIn makes a handler that sets the cookie of the session which start returns.
func signsIn[In any](s *Server, start func(context.Context, exchange, In) (identity.Session, error)) func(context.Context, exchange, *body[In]) (*identity.Member, error) {
	return func(ctx context.Context, x exchange, in *body[In]) (*identity.Member, error) {
		session, err := start(ctx, x, in.Body)
		if err == nil {
			s.setCookie(x, session.Secret, int(identity.SessionLifetime.Seconds()))
		}
		return session.Member, err
	}
}

func (s *Server) signInToDemo(ctx context.Context, x exchange, in demoSignIn) (identity.Session, error) {
	// The host is checked because a page elsewhere can point its own name at loopback.
	if s.Demo == nil || !outbound.IsLoopback(x.r.Host) {
		return identity.Session{}, fault.NotFound.New("one-click sign-in exists only in the demo, at its loopback address")
	}
	sample := s.Members.ByLogin(in.Login)
	if sample == nil || !slices.ContainsFunc(s.Demo.Members, func(m DemoMember) bool { return m.Login == sample.Login }) {
		return identity.Session{}, fault.NotFound.New("the demo has no such member")
	}
	return s.Members.StartSession(ctx, door, sample)
}

func (s *Server) setCookie(x exchange, value string, maxAge int) {
	http.SetCookie(x.w, &http.Cookie{Name: sessionCookie, Value: value, MaxAge: maxAge, Path: s.PublicURL.Path + "/", //nolint:gosec // Secure follows the public address
		HttpOnly: true, Secure: s.PublicURL.Scheme == "https", SameSite: http.SameSiteLaxMode})
}

func (x exchange) address() string {
	host, _, _ := net.SplitHostPort(x.r.RemoteAddr)
	return host
}
