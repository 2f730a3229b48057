package appkit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/countersign/countersign/appkit/k3wire"
)

// Member is the person for whom a request is made.
type Member struct {
	// ID is their identity on the app's connection, or else their id in Countersign.
	ID     string
	Name   string
	Tenant string
	Roles  []string
	// Permissions gives the scope of each permission that they hold.
	Permissions map[string]k3wire.Scope
}

// claimsOf checks what both kinds of token have in common.
func (app *App) claimsOf(ctx context.Context, token string, kind k3wire.TokenType) (k3wire.Claims, error) {
	claims, err := app.platform.verify(ctx, token, kind)
	switch {
	case err != nil:
		return claims, err
	case !claims.Audience.Has(app.config.ID):
		return claims, errors.New("the token is for another app")
	case claims.Tenant == "" || claims.Subject == "" || strings.HasPrefix(claims.Subject, "app:"):
		return claims, errors.New("the token names no member")
	}
	return claims, nil
}

// signedIn starts a call for the bearer of a request's app token.
func (app *App) signedIn(r *http.Request) (*Call, error) {
	token := r.Header.Get(k3wire.AppTokenHeader)
	if token == "" {
		return nil, refuse(http.StatusUnauthorized, "%s is missing", k3wire.AppTokenHeader)
	}
	claims, err := app.claimsOf(r.Context(), token, k3wire.AppToken)
	if err != nil {
		return nil, refuse(http.StatusUnauthorized, "%v", err)
	}
	if claims.Agent != "" && r.Method != http.MethodGet && r.Method != http.MethodHead {
		return nil, refuse(http.StatusMethodNotAllowed, "an agent's token only reads")
	}
	return app.newCall(r, token, claims)
}

func (app *App) newCall(r *http.Request, token string, claims k3wire.Claims) (*Call, error) {
	held, err := app.permissionsOf(r.Context(), token, claims)
	if errors.Is(err, errSignedOut) {
		return nil, refuse(http.StatusUnauthorized, "%v", err)
	} else if err != nil {
		return nil, err
	}
	if claims.Agent != "" {
		maps.DeleteFunc(held, func(id string, _ k3wire.Scope) bool { return !k3wire.ReadsOnly(id) })
	}
	return &Call{Context: r.Context(), language: strings.ToLower(cmp.Or(r.Header.Get("Accept-Language"), app.config.Language)), source: app.config.DB,
		Member: Member{ID: claims.Subject, Name: cmp.Or(claims.Name, claims.Subject), Tenant: claims.Tenant, Roles: claims.Roles, Permissions: held}}, nil
}

// permissionsOf believes a token that was made for this one call. A page keeps its
// token for minutes, in which a grant or the sign-in may end, so then it asks.
func (app *App) permissionsOf(ctx context.Context, token string, claims k3wire.Claims) (map[string]k3wire.Scope, error) {
	if claims.Permissions != nil && claims.Session == "" {
		return claims.Permissions, nil
	}
	answers, err := app.platform.access(ctx, token, &app.manifest)
	if err != nil {
		return nil, err
	}
	held := map[string]k3wire.Scope{}
	for i, permission := range app.manifest.Permissions {
		switch answer := answers[i]; {
		case answer.Managed && answer.Allowed && (answer.All || !permission.Scoped), !answer.Managed && holdsByDefault(claims.Roles, permission):
			held[permission.ID] = k3wire.All
		case answer.Managed && answer.Allowed && answer.Self:
			held[permission.ID] = k3wire.Self
		}
	}
	return held, nil
}

func holdsByDefault(roles []string, permission k3wire.Permission) bool {
	return slices.ContainsFunc(roles, func(role string) bool {
		return role == k3wire.RoleAdmin || role == k3wire.RoleAuditor && k3wire.ReadsOnly(permission.ID) ||
			slices.Contains(permission.Roles, role) || slices.Contains(permission.Defaults, role)
	})
}
