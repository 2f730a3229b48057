package countersign

import (
	"context"
	"log/slog"
	"net/url"
	"os"

	"github.com/countersign/countersign/internal/bundle"
	"github.com/countersign/countersign/internal/door/cli"
	"github.com/countersign/countersign/internal/fault"
)

func (s *server) installation() bundle.Installation {
	return bundle.Installation{DB: s.db, Apps: s.apps, Log: s.log, Keys: s.keys, Members: s.members, Catalog: s.catalog, Gate: s.gate, Knowledge: s.knowledge,
		Models: s.models, Skills: s.library, Suites: s.suites, SignIn: s.signIn, Notifier: s.notifier}
}

func (s *server) applyBundle(ctx context.Context, path string, options bundle.Options) error {
	b := bundle.Read(path, options)
	_, err := b.Apply(ctx, s.installation())
	for _, problem := range b.Problems {
		if problem.Severity == fault.SeverityWarning {
			s.logger.Warn(problem.Message, "file", problem.File, "line", problem.Line)
		}
	}
	return err
}

// CheckBundle applies a bundle to an installation that is then thrown away, so
// that a check and a start cannot disagree.
func (p program) CheckBundle(ctx context.Context, path string) (fault.Problems, error) {
	folder, err := os.MkdirTemp("", "countersign-check-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	s, err := p.open(ctx, cli.Serving{Data: folder, Logger: slog.Default()}, &url.URL{})
	if err != nil {
		return nil, err
	}
	defer s.close()
	b := bundle.Read(path, bundle.Options{Checking: true})
	if _, err := b.Apply(ctx, s.installation()); b.Problems.OK() {
		return b.Problems, err
	}
	return b.Problems, nil
}
