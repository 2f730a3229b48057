package app

import (
	"context"
	"slices"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/identity"
)

// pageLifetime is that of a page's token, and so how long an app takes to notice a sign-out.
const pageLifetime = 5 * time.Minute

// door is how the audit log knows what an app asks.
const door = "app"

// Offer is an app as one member's workbench needs it.
type Offer struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Origin string `json:"origin"`
	// Capabilities are what its pages may ask of the bridge.
	Capabilities []string        `json:"capabilities"`
	Nav          []k3wire.Page   `json:"nav"`
	Entities     []k3wire.Entity `json:"entities"`
	Intents      []k3wire.Intent `json:"intents"`
	// Ops is keyed by the code of the capability.
	Ops map[string]OpOffer `json:"ops"`
}

// OpOffer says where an op's items are reviewed in the app, if anywhere.
type OpOffer struct {
	Name   string `json:"name"`
	Review string `json:"review,omitempty"`
}

// Offers lists the apps that a member may open.
func (r *Registry) Offers(member *identity.Member) []Offer {
	offers := []Offer{}
	for _, a := range r.Apps() {
		if !r.admits(a, member) || r.sharesHost(a) {
			continue
		}
		m, held := a.Manifest, a.held(member.Roles)
		offer := Offer{ID: a.ID, Name: a.Name(), Origin: a.Origin, Capabilities: append([]string{}, m.Web.Capabilities...), Ops: map[string]OpOffer{},
			Entities: append([]k3wire.Entity{}, m.Entities...), Intents: append([]k3wire.Intent{}, m.Intents...)}
		offer.Nav = slices.DeleteFunc(slices.Clone(m.Nav), func(page k3wire.Page) bool {
			return len(page.Permissions) > 0 && !slices.ContainsFunc(page.Permissions, func(point string) bool { return held[point] != "" })
		})
		for _, c := range r.config.Catalog.Now().Capabilities() {
			if name := a.opOf(c); name != "" {
				offer.Ops[c.Code] = OpOffer{name, m.Ops[name].Review}
			}
		}
		offers = append(offers, offer)
	}
	return offers
}

// Origins lists where the workbench may frame pages from.
func (r *Registry) Origins() (origins []string) {
	for _, a := range r.Apps() {
		if !r.sharesHost(a) {
			origins = append(origins, a.Origin)
		}
	}
	return origins
}

// PageToken signs an app's page in. The workbench hands it to the frame, so no third-party cookie is needed.
type PageToken struct {
	Token     string `json:"token"`
	Origin    string `json:"origin" doc:"The only one that the token may be given to."`
	Subject   string `json:"subject" doc:"Who the member is to the app."`
	ExpiresIn int    `json:"expiresIn" doc:"In seconds."`
}

// SignIn returns a token for an app's page in the caller's panel.
func (r *Registry) SignIn(caller identity.Caller, id string) (PageToken, error) {
	a, entry := r.App(id), audit.Entry{Actor: caller.Actor(), Action: "app.open"}
	refusal := caller.RequireInPerson()
	if a == nil || !r.admits(a, caller.Member) || r.sharesHost(a) {
		refusal = noApp(id)
	} else {
		entry.Subject = id
	}
	if refusal != nil {
		return PageToken{}, r.config.Log.Refuse(caller.Actor(), entry, refusal)
	}
	as, _ := r.config.Catalog.Now().Connection(id).As(caller.Member) // an app takes no credential
	claims := r.config.Issuer.Claims(id, as, pageLifetime)
	claims.Session = caller.Pass.ID
	return PageToken{r.config.Issuer.Sign(k3wire.AppToken, claims), a.Origin, claims.Subject, int(pageLifetime.Seconds())}, r.config.Log.Append(entry)
}

// Visit is a call that an app makes back, for a member or, without one, for itself.
type Visit struct {
	App *App
	// Caller is of the kind [identity.App] only for a page in the member's panel.
	identity.Caller
	subject string
	// reading marks the token of one of the gate's reads.
	reading bool
}

func (v Visit) actor() audit.Actor {
	if v.Member == nil {
		return audit.Actor{Door: door}
	}
	return v.Actor()
}

// Authenticate returns who a token of ours, of one of the given types, speaks for.
func (r *Registry) Authenticate(ctx context.Context, token string, kinds ...k3wire.TokenType) (Visit, error) {
	for _, kind := range kinds {
		claims, err := r.config.Issuer.KeySet().Verify(token, kind, time.Now())
		if err != nil || len(claims.Audience) != 1 {
			continue
		}
		a, member := r.App(claims.Audience[0]), r.config.Members.Member(claims.Member)
		if kind == ClientToken && a != nil && claims.Session == a.SecretDigest {
			return Visit{App: a, subject: claims.Subject}, nil
		}
		if a == nil || member == nil || member.Disabled || claims.Session != "" && !r.admits(a, member) {
			break
		}
		v := Visit{App: a, subject: claims.Subject, reading: claims.Agent != "",
			Member: member, Door: door, Pass: identity.Pass{Kind: identity.Assistant, Name: a.Name()}}
		if claims.Session == "" {
			return v, nil
		}
		v.Pass.Kind, v.Pass.ID, v.Pass.ExpiresAt = identity.App, claims.Session, db.At(time.Unix(claims.Expires, 0))
		_, release, err := r.config.Members.WhileValid(ctx, v.Caller)
		if err != nil {
			return Visit{}, err
		}
		release()
		return v, nil
	}
	return Visit{}, identity.ErrUnauthenticated.New("the app token is missing, expired or revoked")
}
