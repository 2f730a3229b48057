// Package api is the REST door, /api/v1. It translates requests and decides
// nothing about business systems: each route states who may knock, and hands an
// explicit caller to the package that does the work.
package api

import (
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/countersign/countersign/internal/app"
	"github.com/countersign/countersign/internal/assistant/chat"
	"github.com/countersign/countersign/internal/assistant/collection"
	"github.com/countersign/countersign/internal/assistant/eval"
	"github.com/countersign/countersign/internal/assistant/feedback"
	"github.com/countersign/countersign/internal/assistant/finder"
	"github.com/countersign/countersign/internal/assistant/form"
	"github.com/countersign/countersign/internal/assistant/knowledge"
	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/assistant/question"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/bundle"
	"github.com/countersign/countersign/internal/door/oauth"
	"github.com/countersign/countersign/internal/erasure"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/notify"
	"github.com/countersign/countersign/internal/system/sso"
	"github.com/countersign/countersign/internal/usage"
)

// Prefix starts the path of every route.
const Prefix = "/api/v1"

const door = "api"

// Config is what the routes lead to.
type Config struct {
	Log       *audit.Log
	Members   *identity.Directory
	Catalog   *catalog.Catalog
	Gate      *gate.Gate
	Models    *model.Store
	Library   *skill.Library
	Finder    *finder.Finder
	Assistant *chat.Assistant
	Forms     *form.Engine
	Usage     *usage.Meter
	Feedback  *feedback.Box
	Suites    *eval.Suites
	Eraser    *erasure.Eraser
	Knowledge *knowledge.Base
	Apps      *app.Registry
	OAuth     oauth.Server
	Logger    *slog.Logger
	PublicURL *url.URL

	Collections *collection.Service
	Questions   *question.Service

	SignIn   *sso.Providers
	Notifier *notify.Notifier
	// Installation is what a bundle configures.
	Installation bundle.Installation
	// Demo is nil outside the demo.
	Demo *Demo
}

// Server serves the API.
type Server struct {
	Config
	mux *http.ServeMux
	api huma.API
}

// New registers every route.
func New(config Config) *Server {
	description := huma.DefaultConfig("Countersign", "1")
	description.DocsPath, description.SchemasPath, description.CreateHooks = "", "", nil
	description.OpenAPIPath = Prefix + "/openapi"
	description.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"token":   {Type: "http", Scheme: "bearer"},
		"browser": {Type: "apiKey", In: "cookie", Name: sessionCookie},
	}
	description.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	description.Formats = map[string]huma.Format{"application/json": boundedJSON, "json": boundedJSON}
	s := &Server{Config: config, mux: http.NewServeMux()}
	s.api = humago.New(s.mux, description)

	s.sessionRoutes()
	s.accountRoutes()
	s.credentialRoutes()
	s.authenticatorRoutes()
	s.consentRoutes()
	s.capabilityRoutes()
	s.proposalRoutes()
	s.ruleRoutes()
	s.memberRoutes()
	s.settingRoutes()
	s.connectionRoutes()
	s.importRoutes()
	s.providerRoutes()
	s.signInRoutes()
	s.notificationRoutes()
	s.vendorRoutes()
	s.appRoutes()
	s.reviewRoutes()
	s.bundleRoutes()
	s.auditRoutes()
	s.erasureRoutes()
	s.usageRoutes()
	s.feedbackRoutes()
	s.evalRoutes()
	s.modelRoutes()
	s.knowledgeRoutes()
	s.skillRoutes()
	s.agentRoutes()
	s.finderRoutes()
	s.conversationRoutes()
	s.flowRoutes()
	s.formRoutes()
	s.collectionRoutes()
	s.templateRoutes()
	s.extensionRoutes()

	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.writeProblem(w, r, fault.NotFound.New("the API has no %s at this path", r.Method))
	})
	s.describeCodes()
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	// PostgreSQL cannot so much as compare such text.
	if address, _ := url.QueryUnescape(r.URL.RawQuery); strings.ContainsRune(r.URL.Path+address, 0) || !utf8.ValidString(r.URL.Path+address) {
		s.writeProblem(w, r, fault.Invalid.New("the address holds something that is not text"))
		return
	}
	s.mux.ServeHTTP(w, r)
}

func (s *Server) link(path string) string { return s.PublicURL.String() + path }
