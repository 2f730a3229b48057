package countersign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/door/cli"
	"github.com/countersign/countersign/internal/secret"
)

// The files of a data folder.
const (
	databaseFile   = "countersign.db"
	keyFile        = "key"
	checkpointFile = "audit-checkpoint"
)

func databaseOf(at cli.Storage) string {
	return cmp.Or(at.Database, filepath.Join(at.Data, databaseFile))
}
func keyOf(at cli.Storage) string { return cmp.Or(at.KeyFile, filepath.Join(at.Data, keyFile)) }

// joinStorage makes this process a node of an installation, which it creates if it is new. Until started is called, no other node starts.
func (s *server) joinStorage(ctx context.Context) (started func(), err error) {
	at := s.options.Storage
	if err := os.MkdirAll(at.Data, 0o700); err != nil {
		return nil, err
	}
	if s.db, err = db.Open(ctx, databaseOf(at)); err != nil {
		return nil, err
	}
	s.closers = append(s.closers, func() { s.report("closing the database", s.db.Close()) })
	if err := s.db.Join(ctx, s.logger); err != nil {
		return nil, err
	}
	if started, err = s.db.Lock(ctx, "starting"); err != nil {
		return nil, err
	}
	if err = s.db.Migrate(ctx); err == nil {
		s.keys, err = loadOrCreateKey(ctx, s.db, keyOf(at))
	}
	if err != nil {
		started()
	}
	return started, err
}

func loadOrCreateKey(ctx context.Context, database *db.DB, path string) (*secret.Keys, error) {
	keys, err := secret.Load(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return keys, err
	}
	if begun, err := audit.Begun(ctx, database); err != nil {
		return nil, err
	} else if begun {
		return nil, fmt.Errorf("the database holds an installation, but its key is not at %s; put it back, or name it with --key-file", path)
	}
	if err := secret.Create(path); err != nil {
		return nil, err
	}
	return secret.Load(path)
}

func loadKey(at cli.Storage) (*secret.Keys, error) {
	keys, err := secret.Load(keyOf(at))
	if err != nil {
		return nil, fmt.Errorf("reading the installation's key: %w", err)
	}
	return keys, nil
}

// openStored opens an installation as it is, for a command that creates none.
func openStored(ctx context.Context, at cli.Storage) (*db.DB, *secret.Keys, error) {
	keys, err := loadKey(at)
	if err != nil {
		return nil, nil, err
	}
	if at.Database == "" && !exists(databaseOf(at)) {
		return nil, nil, fmt.Errorf("there is no SQLite database in %s; for PostgreSQL, give --database", at.Data)
	}
	database, err := db.Open(ctx, databaseOf(at))
	if err != nil {
		return nil, nil, err
	}
	if _, err := db.Version(ctx, database); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("the database holds no installation: %w", err), database.Close())
	}
	return database, keys, nil
}

// holdAlone makes this process a database's only node, and keeps others from starting, until the server closes it.
func (s *server) holdAlone(ctx context.Context, database *db.DB) error {
	s.closers = append(s.closers, func() { s.report("closing the database", database.Close()) })
	err := database.Join(ctx, s.logger)
	if err == nil {
		var release func()
		if release, err = database.Lock(ctx, "starting"); err != nil {
			return err
		}
		s.closers = append(s.closers, release)
		var nodes []db.Node
		if nodes, err = database.Nodes(ctx); len(nodes) > 1 {
			err = db.ErrInUse
		}
	}
	if errors.Is(err, db.ErrInUse) {
		return fmt.Errorf("%w; stop every one first", err)
	}
	return err
}

// keepCheckpoint signs the end of the chain, and keeps a copy outside the database.
func (s *server) keepCheckpoint(ctx context.Context) error {
	checkpoint, err := s.log.Checkpoint(ctx)
	if err != nil {
		return err
	}
	path := filepath.Join(s.options.Data, checkpointFile)
	kept, _ := os.ReadFile(path) // missing at first
	if string(kept) == checkpoint.Note {
		return nil
	}
	// Replacing a checkpoint that the chain no longer matches would destroy the evidence.
	if len(kept) > 0 {
		err := s.log.Continues(ctx, string(kept))
		if restore, explained := errors.AsType[*audit.Restore](err); explained {
			err = os.Rename(path, fmt.Sprintf("%s.before-restore-%d", path, restore.Seq))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return atomic.WriteFile(path, strings.NewReader(checkpoint.Note))
}
