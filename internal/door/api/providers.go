package api

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"net/url"
	"time"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/identity"
)

const (
	// stateCookie ties a return from a provider's page to the browser that set out for it.
	stateCookie = "countersign_state"
	stateLife   = 10 * time.Minute
)

type signInProvider struct {
	Code    string `json:"code"`
	Name    string `json:"name"`
	OwnPage bool   `json:"ownPage" doc:"People sign in on its own page: send them to /sessions/providers/{code}."`
}

func (s *Server) signInProviders() []signInProvider {
	list := []signInProvider{}
	for _, provider := range s.Members.SignInProviders() {
		list = append(list, signInProvider{provider.Code, provider.Name, provider.Page != nil})
	}
	return list
}

func (s *Server) providerRoutes() {
	redirects := rawShape{pathParameters: []string{"code"}, mediaType: "text/html", replies: map[int]any{http.StatusSeeOther: ""}}
	rawRoute(s, operation{pattern: "GET /sessions/providers/{code}", id: "leaveForProvider", summary: "Go to a provider's sign-in page", access: public}, redirects, s.leaveForProvider)
	rawRoute(s, operation{pattern: "GET /sessions/providers/{code}/return", id: "returnFromProvider", summary: "Come back from it, signed in", access: public}, redirects,
		func(x exchange) error {
			page := s.link("/")
			if err := s.returnFromProvider(x); err != nil {
				page += "?refused=" + url.QueryEscape(fault.Public(err).Code)
			}
			http.Redirect(x.w, x.r, page, http.StatusSeeOther)
			return nil
		})
	route(s, operation{pattern: "POST /admin/connections/{code}/sync-members", id: "syncMembers", access: admin,
		summary: "Sync members, managers and leavers from a connection"},
		func(ctx context.Context, x exchange, in *byCode) (identity.Synced, error) {
			return s.Gate.SyncMembers(ctx, x.Actor(), in.Code)
		})
}

func providerPath(x exchange) string {
	return Prefix + "/sessions/providers/" + url.PathEscape(x.r.PathValue("code"))
}

func (s *Server) setState(x exchange, state string, life time.Duration) {
	http.SetCookie(x.w, &http.Cookie{Name: stateCookie, Value: state, MaxAge: int(life.Seconds()), Path: s.PublicURL.Path + providerPath(x), //nolint:gosec // Secure follows the public address
		HttpOnly: true, Secure: s.PublicURL.Scheme == "https", SameSite: http.SameSiteLaxMode})
}

func (s *Server) leaveForProvider(x exchange) error {
	provider, err := s.Members.Provider(x.r.PathValue("code"))
	if err != nil {
		return err
	} else if provider.Page == nil {
		return fault.NotFound.New("%s has no sign-in page of its own", provider.Name)
	}
	state := rand.Text()
	s.setState(x, state, stateLife)
	http.Redirect(x.w, x.r, provider.Page(s.link(providerPath(x)+"/return"), state), http.StatusSeeOther)
	return nil
}

func (s *Server) returnFromProvider(x exchange) error {
	answer := x.r.URL.Query()
	state, err := x.r.Cookie(stateCookie)
	if err != nil || state.Value == "" || subtle.ConstantTimeCompare([]byte(state.Value), []byte(answer.Get("state"))) != 1 {
		return gate.ErrAuthorisation.New("this sign-in was not begun in this browser, or has run out")
	}
	s.setState(x, "", -time.Second)
	session, err := s.Members.SignInBy(x.r.Context(), door, x.address(), x.r.PathValue("code"),
		identity.Proof{RedirectURL: s.link(providerPath(x) + "/return"), Answer: answer})
	if err == nil {
		s.setCookie(x, session.Secret, int(identity.SessionLifetime.Seconds()))
	}
	return err
}
