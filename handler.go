package countersign

import (
	"cmp"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/door/api"
	"github.com/countersign/countersign/internal/door/apps"
	"github.com/countersign/countersign/internal/door/cli"
	"github.com/countersign/countersign/internal/door/edge"
	"github.com/countersign/countersign/internal/door/mcp"
	"github.com/countersign/countersign/internal/door/oauth"
	"github.com/countersign/countersign/internal/telemetry"
	"github.com/countersign/countersign/schemas"
	"github.com/countersign/countersign/web"
)

// contentPolicy keeps a page from loading anything remote, whatever a model
// writes, and from being framed over a Confirm button. The components inject styles.
const contentPolicy = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; " +
	"object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'"

// handler routes to the doors.
func (s *server) handler() (http.Handler, error) {
	signIn := oauth.Server{Members: s.members, Logger: s.logger, Issuer: s.publicURL.String()}
	restDoor := api.New(api.Config{OAuth: signIn, Apps: s.apps, Usage: s.usage, Feedback: s.feedback, Suites: s.suites, Eraser: s.eraser,
		Log: s.log, Members: s.members, Catalog: s.catalog, Gate: s.gate, Knowledge: s.knowledge,
		Collections: s.collections, Questions: s.questions, SignIn: s.signIn, Notifier: s.notifier, Installation: s.installation(),
		Models: s.models, Library: s.library, Finder: s.finder, Assistant: s.assistant, Forms: s.forms, Logger: s.logger, PublicURL: s.publicURL, Demo: s.demo})
	pages := web.Handler(s.publicURL.Path)

	mux := http.NewServeMux()
	routed := telemetry.Routed(mux)
	mux.Handle("/api/", restDoor)
	mux.Handle(api.MainlineImport, restDoor)
	mux.Handle("/mcp", mcp.Handler(mcp.Config{Members: s.members, Catalog: s.catalog, Gate: s.gate, Log: s.log,
		Library: s.library, Finder: s.finder, Assistant: s.assistant, Forms: s.forms, PublicURL: s.publicURL,
		Logger: s.logger, Version: cli.Version(), Refuse: restDoor.Refuse}))
	appDoor := apps.Handler(s.apps, web.Bridge, s.logger)
	mux.Handle(apps.Prefix+"/", appDoor)
	mux.Handle(k3wire.KeySetPath, appDoor)
	mux.Handle(apps.TokenPath, appDoor)
	signIn.Mount(mux, s.publicURL.Path)
	mux.Handle("GET /schemas/", http.StripPrefix("/schemas", http.FileServerFS(schemas.Files)))
	mux.HandleFunc("GET /healthz", s.health)
	mux.HandleFunc("GET "+edge.ProbePath, edge.Probe)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead || strings.HasPrefix(r.URL.Path, "/.well-known/") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Security-Policy", contentPolicy+"; frame-src "+cmp.Or(strings.Join(s.apps.Origins(), " "), "'none'"))
		pages.ServeHTTP(w, r)
	})
	// A proxy may pass the base path on, or strip it.
	if base := s.publicURL.Path; base != "" {
		mux.Handle(base+"/", http.StripPrefix(base, routed))
	}

	sameOrigin := http.NewCrossOriginProtection()
	sameOrigin.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		restDoor.Refuse(w, r, api.ErrCrossOrigin.New("the request came from another site's page"))
	}))
	// Apps' pages call their door from their own origins, and it takes no cookie.
	for _, base := range slices.Compact([]string{"", s.publicURL.Path}) {
		sameOrigin.AddInsecureBypassPattern(base + apps.Prefix + "/")
	}
	guarded := sameOrigin.Handler(routed)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := s.db.Current(r.Context(), toleratedAge(r)); err != nil {
			restDoor.Refuse(w, r, err)
			return
		}
		guarded.ServeHTTP(w, r)
	}), sameOrigin.AddTrustedOrigin(s.publicURL.Scheme + "://" + s.publicURL.Host)
}

// toleratedAge is how far behind the other nodes memory may be for a request. Calls are the hot
// path, and do not wait to ask. Any other request sees what its browser has just changed elsewhere.
func toleratedAge(r *http.Request) time.Duration {
	if path := r.URL.Path; strings.HasSuffix(path, "/mcp") || strings.HasSuffix(path, "/call") && r.Header.Get("Authorization") != "" || strings.Contains(path, "/assets/") {
		return db.Lease
	}
	return 0
}

func (s *server) health(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if s.draining.Load() {
		http.Error(w, "this node is draining", http.StatusServiceUnavailable)
		return
	}
	if err := s.db.Ping(r.Context()); err != nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}
