package api

import (
	"context"
	"errors"
	"strings"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/app"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/system/k3"
)

type appOffers struct {
	Items []app.Offer `json:"items"`
}

// AppSummary is what lists say of an app.
type AppSummary struct {
	ID       string                 `json:"id"`
	Name     string                 `json:"name"`
	Origin   string                 `json:"origin"`
	Source   string                 `json:"source,omitempty"`
	Address  string                 `json:"address,omitempty"`
	Version  app.Version            `json:"version"`
	Claimed  int                    `json:"claimed" doc:"The level that the manifest claims."`
	Proved   *int                   `json:"proved,omitempty" doc:"The level that the contract tests proved of this version, if they were run: -1 for none."`
	Statuses map[catalog.Status]int `json:"statuses" doc:"Counts its capabilities."`
}

type appList struct {
	Items []AppSummary `json:"items"`
	Keys  []k3.KeyInfo `json:"keys" doc:"The key set, the signing key first."`
}

type appDetail struct {
	AppSummary
	Roles        []string        `json:"roles" doc:"Who may use it; empty for everyone."`
	Permissions  []appPermission `json:"permissions"`
	Capabilities []appCapability `json:"capabilities"`
	Proof        *k3wire.Report  `json:"proof,omitempty"`
	HasSecret    bool            `json:"hasSecret"`
	History      []app.Step      `json:"history"`
}

type appPermission struct {
	k3wire.Permission
	Grant   app.Grant `json:"grant" doc:"By role: all or self."`
	Decided bool      `json:"decided" doc:"False while the manifest's roles hold it."`
}

type appCapability struct {
	Code   string         `json:"code"`
	Title  string         `json:"title"`
	Status catalog.Status `json:"status" enum:"pending,published,withdrawn"`
	Review catalog.Review `json:"review"`
}

type appRegistration struct {
	Manifest string  `json:"manifest,omitempty" doc:"The manifest's text. Without it, it is fetched from url."`
	URL      string  `json:"url,omitempty" doc:"The manifest's address, or the app's. It is kept, to check for new versions."`
	Address  *string `json:"address,omitempty" doc:"Where the server reaches the app, if not where the manifest says. Left out, it stays as it is."`
	DryRun   bool    `json:"dryRun,omitempty" doc:"List the problems and the changes, and register nothing."`
	Replaces *int    `json:"replaces,omitempty" doc:"That of the dry run, so that the changes which were reviewed are those that are made."`
}

type appRegistered struct {
	catalog.Imported
	Problems     []fault.Problem `json:"problems"`
	Manifest     string          `json:"manifest" doc:"The text that was read."`
	App          *AppSummary     `json:"app,omitempty" doc:"Missing if there are errors."`
	Replaces     int             `json:"replaces" doc:"The number of the version before, or 0."`
	Changes      []app.Change    `json:"changes"`
	Removed      []string        `json:"removed"`
	Capabilities []appCapability `json:"capabilities"`
	Permissions  []appPermission `json:"permissions"`
}

type appAccess struct {
	Roles  *[]string            `json:"roles,omitempty" doc:"Who may use the app; empty for everyone."`
	Grants map[string]app.Grant `json:"grants,omitempty" doc:"By permission point, the roles that hold it, each with the scope all or self."`
	Reset  []string             `json:"reset,omitempty" doc:"Points to return to the manifest's roles."`
}

type appSecret struct {
	Secret string `json:"secret" doc:"Shown only now. The client id is the app's."`
}

type keyRotation struct {
	Revoke bool `json:"revoke,omitempty" doc:"Also take the present key out of the set, which ends the tokens that it signed."`
}

func (s *Server) appRoutes() {
	route(s, operation{pattern: "GET /apps", id: "listMyApps", summary: "List the apps that I may open", access: member},
		func(_ context.Context, x exchange, _ *nothing) (appOffers, error) {
			return appOffers{s.Apps.Offers(x.Member)}, nil
		})
	route(s, operation{pattern: "POST /apps/{id}/token", id: "signInToApp", summary: "Get a token for an app's page in the panel", access: inPerson},
		func(_ context.Context, x exchange, in *byID) (app.PageToken, error) {
			return s.Apps.SignIn(x.Caller, in.ID)
		})

	route(s, operation{pattern: "GET /admin/apps", id: "listApps", summary: "List the apps, and the keys that sign their tokens", access: admin},
		func(context.Context, exchange, *nothing) (appList, error) {
			list := appList{Items: []AppSummary{}, Keys: s.Apps.Issuer().Keys()}
			for _, a := range s.Apps.Apps() {
				list.Items = append(list.Items, summariseApp(a, s.capabilitiesOf(a)))
			}
			return list, nil
		})
	// A manifest grows when it is quoted as a JSON string.
	route(s, operation{pattern: "POST /admin/apps", id: "registerApp", access: admin, maxBody: 3 * k3.MaxManifestBytes,
		summary: "Register an app or its next version; what that adds or changes waits for review"}, s.registerApp)
	route(s, operation{pattern: "GET /admin/apps/{id}", id: "getApp", summary: "Get an app", access: admin}, s.getApp)
	command(s, operation{pattern: "DELETE /admin/apps/{id}", id: "removeApp", summary: "Remove an app, with its connection and capabilities", access: admin},
		func(ctx context.Context, x exchange, in *byID) error {
			return s.editApps(ctx, x, func(e *app.Editor, _ *catalog.Editor) error { return e.Remove(ctx, in.ID) })
		})
	command(s, operation{pattern: "PATCH /admin/apps/{id}/access", id: "setAppAccess", summary: "Say who may use an app, and grant its permission points", access: admin},
		func(ctx context.Context, x exchange, in *withID[appAccess]) error {
			return s.editApps(ctx, x, func(e *app.Editor, _ *catalog.Editor) error { return in.Body.apply(ctx, e, in.ID) })
		})
	command(s, operation{pattern: "PUT /admin/apps/{id}/proof", id: "proveApp", summary: "Keep the report of an app's contract tests", access: admin},
		func(ctx context.Context, x exchange, in *withID[k3wire.Report]) error {
			return s.editApps(ctx, x, func(e *app.Editor, _ *catalog.Editor) error { return e.Prove(ctx, in.ID, in.Body) })
		})
	route(s, operation{pattern: "POST /admin/apps/{id}/secret", id: "newAppSecret", summary: "Make the secret with which an app calls back by itself; the last one ends", access: admin},
		func(ctx context.Context, x exchange, in *byID) (made appSecret, err error) {
			err = s.editApps(ctx, x, func(e *app.Editor, _ *catalog.Editor) (err error) {
				made.Secret, err = e.NewSecret(ctx, in.ID)
				return err
			})
			return made, err
		})
	command(s, operation{pattern: "POST /admin/app-keys", id: "rotateAppKey", summary: "Sign apps' tokens with a new key", access: admin},
		func(ctx context.Context, x exchange, in *body[keyRotation]) error {
			return s.configure(ctx, x, func(tx *audit.Tx) error { return s.Apps.Issuer().Rotate(ctx, tx, in.Body.Revoke) })
		})
}

func (s *Server) editApps(ctx context.Context, x exchange, fn func(*app.Editor, *catalog.Editor) error) error {
	return s.configure(ctx, x, func(tx *audit.Tx) error {
		return s.Catalog.Edit(ctx, tx, func(e *catalog.Editor) error { return fn(s.Apps.Edit(tx, e), e) })
	})
}

func (in appAccess) apply(ctx context.Context, e *app.Editor, id string) (err error) {
	if in.Roles != nil {
		err = e.Limit(id, *in.Roles)
	}
	for point, grant := range in.Grants {
		err = errors.Join(err, e.Grant(ctx, id, point, grant))
	}
	for _, point := range in.Reset {
		err = errors.Join(err, e.Grant(ctx, id, point, nil))
	}
	return err
}

func (s *Server) getApp(ctx context.Context, _ exchange, in *byID) (appDetail, error) {
	a, err := s.Apps.Find(in.ID)
	if err != nil {
		return appDetail{}, err
	}
	capabilities := s.capabilitiesOf(a)
	detail := appDetail{AppSummary: summariseApp(a, capabilities), Roles: []string{}, Permissions: permissionsOf(a), Capabilities: capabilities, Proof: a.Proof(),
		HasSecret: a.SecretDigest != ""}
	if connection := s.Catalog.Now().Connection(a.ID); connection != nil {
		detail.Roles = append(detail.Roles, connection.Roles...)
	}
	detail.History, err = s.Apps.History(ctx, a)
	return detail, err
}

func (s *Server) registerApp(ctx context.Context, x exchange, in *body[appRegistration]) (appRegistered, error) {
	document, err := in.Body.read(ctx)
	report := appRegistered{Problems: append([]fault.Problem{}, document.Problems...), Manifest: string(document.Text),
		Added: []string{}, Changed: []string{}, Refreshed: []string{},
		Changes: []app.Change{}, Removed: []string{}, Capabilities: []appCapability{}, Permissions: []appPermission{}}
	if err != nil || in.Body.DryRun && !document.Problems.OK() {
		return report, err
	} else if err := document.Problems.Err(); err != nil {
		return report, err
	}
	err = s.editApps(ctx, x, func(e *app.Editor, of *catalog.Editor) error {
		address := in.Body.Address
		if old := e.App(document.Manifest.ID); address == nil && old != nil {
			address = &old.Address
		} else if address == nil {
			address = new("")
		}
		done, err := e.Register(ctx, document, *address)
		if err != nil {
			return err
		} else if in.Body.Replaces != nil && *in.Body.Replaces != done.Replaces {
			return fault.Conflict.New("another version of %s was registered while you were reviewing this one; look at it again", done.App.ID)
		}
		report.Imported, report.Replaces, report.Removed = done.Imported, done.Replaces, done.Removed
		report.Changes, report.Permissions = append(report.Changes, done.Changes...), permissionsOf(done.App)
		report.Capabilities = appCapabilities(done.App, of.Capabilities(done.App.ID))
		if report.App = new(summariseApp(done.App, report.Capabilities)); in.Body.DryRun {
			return errDryRun
		}
		return nil
	})
	return report, unlessDryRun(err)
}

func (in appRegistration) read(ctx context.Context) (app.Document, error) {
	source := strings.TrimSpace(in.URL)
	if in.Manifest == "" && source == "" {
		return app.Document{}, fault.Invalid.New("give the manifest or its url")
	} else if in.Manifest == "" {
		return app.Fetch(ctx, source)
	}
	document := app.Read("manifest", []byte(in.Manifest))
	document.Source = source
	return document, nil
}

func (s *Server) capabilitiesOf(a *app.App) []appCapability {
	return appCapabilities(a, s.Catalog.Now().Capabilities())
}

func appCapabilities(a *app.App, among []*catalog.Capability) []appCapability {
	own := []appCapability{}
	for _, c := range among {
		if c.Connection == a.ID {
			own = append(own, appCapability{c.Code, c.Title(), c.Status, c.Review})
		}
	}
	return own
}

func summariseApp(a *app.App, capabilities []appCapability) AppSummary {
	summary := AppSummary{ID: a.ID, Name: a.Name(), Origin: a.Origin, Source: a.Source, Address: a.Address, Version: a.Version,
		Claimed: a.Manifest.Level, Statuses: map[catalog.Status]int{}}
	if proof := a.Proof(); proof != nil {
		summary.Proved = new(proof.Proved())
	}
	for _, c := range capabilities {
		summary.Statuses[c.Status]++
	}
	return summary
}

func permissionsOf(a *app.App) []appPermission {
	permissions := []appPermission{}
	for _, p := range a.Manifest.Permissions {
		permissions = append(permissions, appPermission{p, a.Grant(p), a.Grants[p.ID] != nil})
	}
	return permissions
}
