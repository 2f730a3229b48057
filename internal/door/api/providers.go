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
	// maxNextLength keeps the page to come back to within what a cookie holds.
	maxNextLength = 3000
	// provedPage ends a re-authentication, which happens in a window of its own.
	provedPage = "proved"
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
	rawRoute(s, operation{pattern: "GET /sessions/providers/{code}", id: "leaveForProvider", summary: "Go to a provider's sign-in page; next is our page to come back to, and again=true re-authenticates", access: public}, redirects, s.leaveForProvider)
	rawRoute(s, operation{pattern: "GET /sessions/providers/{code}/return", id: "returnFromProvider", summary: "Come back from it, signed in", access: public}, redirects,
		func(x exchange) error {
			var kept url.Values
			if cookie, err := x.r.Cookie(stateCookie); err == nil {
				kept, _ = url.ParseQuery(cookie.Value) // what cannot be read has no secret
			}
			s.land(x, kept, s.returnFromProvider(x, kept))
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
	asked := x.r.URL.Query()
	kept := url.Values{"secret": {rand.Text()}, "again": {asked.Get("again")}}
	if next := asked.Get("next"); len(url.QueryEscape(next)) <= maxNextLength {
		kept.Set("next", next)
	}
	page, err := provider.Page(x.r.Context(), s.tripOf(x, kept))
	if err != nil {
		s.land(x, kept, err)
		return nil
	}
	s.setState(x, kept.Encode(), stateLife)
	http.Redirect(x.w, x.r, page, http.StatusSeeOther)
	return nil
}

// tripOf reads what the browser's cookie keeps.
func (s *Server) tripOf(x exchange, kept url.Values) identity.Trip {
	return identity.Trip{RedirectURL: s.link(providerPath(x) + "/return"), Secret: kept.Get("secret"), Again: kept.Get("again") == "true"}
}

// land ends a trip on one of our own pages, which is told of a refusal.
func (s *Server) land(x exchange, kept url.Values, err error) {
	page := kept.Get("next")
	if s.tripOf(x, kept).Again {
		page = provedPage
	} else if err != nil {
		page = ""
	}
	if err != nil {
		page += "?refused=" + url.QueryEscape(fault.Public(err).Code)
	}
	http.Redirect(x.w, x.r, s.link("/"+page), http.StatusSeeOther)
}

func (s *Server) returnFromProvider(x exchange, kept url.Values) error {
	ctx, code, proof := x.r.Context(), x.r.PathValue("code"), identity.Proof{Trip: s.tripOf(x, kept), Answer: x.r.URL.Query()}
	if proof.Secret == "" || subtle.ConstantTimeCompare([]byte(proof.State()), []byte(proof.Answer.Get("state"))) != 1 {
		return gate.ErrAuthorisation.New("this sign-in was not begun in this browser, or has run out")
	}
	s.setState(x, "", -time.Second)
	if proof.Again {
		caller, err := s.authenticate(x.r)
		if err != nil {
			return err
		}
		return s.Members.ReauthenticateBy(ctx, caller, x.address(), code, proof)
	}
	session, err := s.Members.SignInBy(ctx, door, x.address(), code, proof)
	if err == nil {
		s.setCookie(x, session.Secret, int(identity.SessionLifetime.Seconds()))
	}
	return err
}
