package countersign

import (
	"context"
	"log/slog"
	"net/url"
	"slices"
	"sync/atomic"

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
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/door/api"
	"github.com/countersign/countersign/internal/door/cli"
	"github.com/countersign/countersign/internal/erasure"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/notify"
	"github.com/countersign/countersign/internal/secret"
	"github.com/countersign/countersign/internal/system/k3"
	"github.com/countersign/countersign/internal/system/outbound"
	"github.com/countersign/countersign/internal/system/sso"
	"github.com/countersign/countersign/internal/usage"
)

// server is an open installation.
type server struct {
	options   cli.Serving
	publicURL *url.URL
	logger    *slog.Logger
	demo      *api.Demo

	db      *db.DB
	keys    *secret.Keys
	log     *audit.Log
	members *identity.Directory
	catalog *catalog.Catalog
	gate    *gate.Gate
	apps    *app.Registry

	signIn   *sso.Providers
	notifier *notify.Notifier

	models    *model.Store
	library   *skill.Library
	finder    *finder.Finder
	assistant *chat.Assistant
	forms     *form.Engine

	collections *collection.Service
	questions   *question.Service
	knowledge   *knowledge.Base

	usage    *usage.Meter
	feedback *feedback.Box
	suites   *eval.Suites
	eraser   *erasure.Eraser

	draining atomic.Bool

	// closers run in reverse.
	closers []func()
}

// open joins an installation as one of its nodes.
func (p program) open(ctx context.Context, options cli.Serving, publicURL *url.URL) (_ *server, err error) {
	s := &server{options: options, publicURL: publicURL, logger: options.Logger}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	started, err := s.joinStorage(ctx)
	if err != nil {
		return nil, err
	}
	defer started()
	return s, p.assemble(ctx, s)
}

// assemble builds every part on an open database, from the bottom up.
func (p program) assemble(ctx context.Context, s *server) (err error) {
	if s.log, err = audit.Open(ctx, s.db, s.keys); err != nil {
		return err
	}
	s.closers = append(s.closers, s.log.Close)
	issuer, err := p.openGate(ctx, s)
	if err != nil {
		return err
	}
	if err = s.openPeople(ctx); err != nil {
		return err
	}
	// The assistant comes first, to hear of the outcomes that recovery finds.
	if err = s.openAssistant(ctx); err != nil {
		return err
	}
	s.apps, err = app.Open(ctx, app.Config{DB: s.db, Log: s.log, Keys: s.keys, Members: s.members, Catalog: s.catalog,
		Gate: s.gate, Issuer: issuer, Host: s.publicURL.Hostname()})
	if err != nil {
		return err
	}
	if err = s.openOperations(ctx); err != nil {
		return err
	}
	return s.gate.Recover(ctx)
}

// openGate builds the gate and what lies below it. It recovers nothing.
func (p program) openGate(ctx context.Context, s *server) (issuer *k3.Issuer, err error) {
	if s.members, err = identity.Open(ctx, s.db, s.log, s.keys); err != nil {
		return nil, err
	}
	issuer, err = k3.OpenIssuer(ctx, s.db, s.keys, s.publicURL.String())
	if err != nil {
		return nil, err
	}
	s.knowledge = knowledge.New(s.db, s.keys)
	if s.catalog, err = catalog.Open(ctx, s.db, s.keys, append(slices.Clip(p.adapters), s.knowledge.Adapter(), catalog.Unbound{}, k3.Adapter{Issuer: issuer})...); err != nil {
		return nil, err
	}
	s.closers = append(s.closers, s.catalog.Close)
	s.gate = gate.New(gate.Config{DB: s.db, Log: s.log, Keys: s.keys, Members: s.members, Catalog: s.catalog,
		Logger: s.logger, PublicURL: s.publicURL.String()})
	return issuer, nil
}

func (s *server) openAssistant(ctx context.Context) (err error) {
	if s.models, err = model.Open(ctx, s.db, s.keys, outbound.Network{}); err != nil {
		return err
	}
	s.closers = append(s.closers, s.models.Close)
	if s.library, err = skill.Open(ctx, s.db, s.catalog, s.models); err != nil {
		return err
	}
	s.finder = finder.New(s.db, s.catalog, s.models)
	s.assistant, err = chat.Open(ctx, chat.Config{DB: s.db, Log: s.log, Keys: s.keys, Members: s.members, Catalog: s.catalog,
		Gate: s.gate, Models: s.models, Library: s.library, Finder: s.finder, Logger: s.logger})
	if err != nil {
		return err
	}
	s.forms = form.New(form.Config{DB: s.db, Log: s.log, Keys: s.keys, Catalog: s.catalog, Gate: s.gate, Library: s.library, Conversations: s.assistant})
	s.collections, s.questions = collection.New(s.db, s.log, s.keys, s.assistant), question.New(s.db, s.log, s.keys, s.assistant)
	s.assistant.AddTools(slices.Concat(s.forms.Tools(), s.collections.Tools(), s.questions.Tools())...)
	return nil
}

// openPeople gives members their places to sign in, and the means to be told of their items.
func (s *server) openPeople(ctx context.Context) (err error) {
	s.signIn, err = sso.Open(ctx, sso.Config{DB: s.db, Log: s.log, Keys: s.keys, Members: s.members, Logger: s.logger,
		Reserved: func(code string) bool { return s.catalog.Now().Connection(code) != nil }})
	if err != nil {
		return err
	}
	s.catalog.Reserved = func(code string) bool { return s.signIn.Provider(code) != nil }
	s.members.Providers = func() []identity.Provider { return append(s.signIn.ForSignIn(), s.gate.SignInProviders()...) }
	s.notifier = &notify.Notifier{DB: s.db, Log: s.log, Keys: s.keys, Members: s.members, PublicURL: s.publicURL.String()}
	return nil
}

// openOperations builds the parts that watch and test the assistant.
func (s *server) openOperations(ctx context.Context) (err error) {
	s.usage = usage.New(usage.Config{DB: s.db, Log: s.log, Members: s.members, Catalog: s.catalog, Gate: s.gate, Library: s.library})
	s.eraser = &erasure.Eraser{DB: s.db, Log: s.log, Members: s.members, Catalog: s.catalog, Assistant: s.assistant, Usage: s.usage}
	s.feedback = &feedback.Box{DB: s.db, Log: s.log, Keys: s.keys, Members: s.members, Catalog: s.catalog, Assistant: s.assistant}
	s.suites, err = eval.Open(ctx, eval.Config{DB: s.db, Log: s.log, Keys: s.keys, Members: s.members, Catalog: s.catalog,
		Gate: s.gate, Library: s.library, Assistant: s.assistant, Logger: s.logger})
	return err
}

func (s *server) close() {
	for _, closePart := range slices.Backward(s.closers) {
		closePart()
	}
}

func (s *server) report(what string, err error) {
	if err != nil {
		s.logger.Error(what, "cause", err)
	}
}
