package countersign

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"runtime"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/door/cli"
	"github.com/countersign/countersign/internal/door/doctor"
	"github.com/countersign/countersign/internal/secret"
	"github.com/countersign/countersign/internal/system/outbound"
)

// Doctor may run beside a server: it is no node, and it creates, migrates and recovers nothing.
func (p program) Doctor(ctx context.Context, options cli.Examining) doctor.Report {
	s := &server{options: cli.Serving{Storage: options.Storage}, publicURL: &url.URL{}, logger: slog.New(slog.DiscardHandler)}
	defer s.close()
	checks, opened := s.examineStorage(ctx)
	if !opened {
		checks = append(checks, doctor.Skipped.Says("model", "it needs the database and the key"), doctor.Skipped.Says("connection", "it needs the database and the key"))
	} else if err := p.openOutside(ctx, s); err != nil {
		checks = append(checks, doctor.Failed.Says("configuration", "%v", err))
	} else {
		checks = append(checks, doctor.Outside(ctx, s.models, s.catalog.Now().Connections(), s.gate, cli.Actor)...)
	}
	return doctor.ReportOf(append(checks, doctor.Route(ctx, outbound.Network{}.Client(), options.URL)...))
}

func (s *server) examineStorage(ctx context.Context) (checks []doctor.Check, opened bool) {
	var err error
	if at := s.options.Storage; at.Database == "" && !exists(databaseOf(at)) {
		err = fmt.Errorf("there is no SQLite database in %s; for PostgreSQL, give --database", at.Data)
	} else {
		s.db, err = db.Open(ctx, databaseOf(at))
	}
	if err != nil {
		return []doctor.Check{doctor.Failed.Says("database", "%v", err)}, false
	}
	s.closers = append(s.closers, func() { s.db.Close() })
	database := doctor.Database(ctx, s.db)
	if database.Status == doctor.Failed {
		return []doctor.Check{database}, false
	}
	key := s.examineKey(ctx)
	return []doctor.Check{database, key, doctor.Clock(ctx, s.db), doctor.Nodes(ctx, s.db)}, key.Status != doctor.Failed
}

func (s *server) examineKey(ctx context.Context) doctor.Check {
	path := keyOf(s.options.Storage)
	begun, err := audit.Begun(ctx, s.db)
	if err == nil && !begun { // opening the log would bind the database to this key
		err = errors.New("no server has finished starting on this database")
	}
	if err == nil {
		s.keys, err = secret.Load(path)
	}
	if err == nil {
		s.log, err = audit.Open(ctx, s.db, s.keys)
	}
	if err != nil {
		return doctor.Failed.Says("key", "%v", err)
	}
	s.closers = append(s.closers, s.log.Close)
	if file, err := os.Stat(path); err == nil && file.Mode().Perm()&0o007 != 0 && runtime.GOOS != "windows" {
		return doctor.Warning.Says("key", "anyone on this machine may open %s; chmod 600 it", path)
	}
	return doctor.OK.Says("key", "it is the one that sealed the audit log")
}

// openOutside builds only the parts that reach connections and models.
func (p program) openOutside(ctx context.Context, s *server) (err error) {
	if _, err = p.openGate(ctx, s); err != nil {
		return err
	}
	if s.models, err = model.Open(ctx, s.db, s.keys, outbound.Network{}); err == nil {
		s.closers = append(s.closers, s.models.Close)
	}
	return err
}
