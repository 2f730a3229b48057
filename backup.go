package countersign

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/backup"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/door/cli"
	"github.com/countersign/countersign/internal/secret"
)

// Backup writes the installation to out. It may run beside a server.
func (program) Backup(ctx context.Context, options cli.Serving, out io.Writer) (backup.Manifest, error) {
	database, keys, err := openStored(ctx, options.Storage)
	if err != nil {
		return backup.Manifest{}, err
	}
	defer database.Close()
	if err := database.Unbarred(ctx); err != nil {
		return backup.Manifest{}, err
	}
	// A database that takes no more writes is the one that most needs a backup.
	if err := record(ctx, database, keys, audit.Entry{Action: "installation.backup"}); err != nil && !errors.Is(err, audit.ErrHead) {
		options.Logger.Warn("the backup could not be put on record", "cause", err)
	}
	return backup.Write(ctx, out, database, keys)
}

// CheckBackup reads a backup to its end, and keeps nothing.
func (program) CheckBackup(at cli.Storage, in io.Reader) (backup.Manifest, error) {
	_, reader, err := openBackup(at, in)
	if err != nil {
		return backup.Manifest{}, err
	}
	return reader.Manifest, reader.Chunks(func(db.Chunk) error { return nil })
}

func openBackup(at cli.Storage, in io.Reader) (*secret.Keys, *backup.Reader, error) {
	keys, err := loadKey(at)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; a backup does not hold it, so put it there or name it with --key-file", err)
	}
	reader, err := backup.Open(in, keys)
	return keys, reader, err
}

// Restore makes a new installation from a backup, and ends all in it that may have been revoked or have run since.
func (p program) Restore(ctx context.Context, options cli.Serving, in io.Reader) (manifest backup.Manifest, report audit.Report, err error) {
	keys, reader, err := openBackup(options.Storage, in)
	if err != nil {
		return manifest, report, err
	}
	s := &server{options: options, publicURL: &url.URL{}, logger: options.Logger, keys: keys}
	made := yetToBeMade(options.Storage)
	defer func() {
		if s.close(); err != nil && !errors.Is(err, db.ErrOccupied) {
			for _, path := range made {
				_ = os.Remove(path) // not all of them came to be
			}
		}
	}()
	if err := os.MkdirAll(options.Data, 0o700); err != nil {
		return manifest, report, err
	}
	if s.db, err = db.Open(ctx, databaseOf(options.Storage)); err != nil {
		return manifest, report, err
	}
	if err := s.holdAlone(ctx, s.db); errors.Is(err, db.ErrInUse) {
		return manifest, report, db.ErrOccupied
	} else if err != nil {
		return manifest, report, err
	}
	err = s.db.Fill(ctx, reader.Schema, func() (err error) {
		if err := reader.Chunks(func(chunk db.Chunk) error { return s.db.Load(ctx, chunk) }); err != nil {
			return err
		}
		if report, err = s.fork(ctx, reader.Manifest); err != nil {
			return err
		}
		if err := p.assemble(ctx, s); err != nil { // which finds that the executing items' nodes are gone
			return err
		}
		if err := s.log.Configure(ctx, cli.Actor, func(tx *audit.Tx) error { return s.endForRestore(ctx, tx) }); err != nil {
			return err
		}
		if err := s.keepCheckpoint(ctx); err != nil {
			return err
		}
		return s.db.SetBar(ctx, "")
	})
	return reader.Manifest, report, err
}

// yetToBeMade lists what opening the storage would add to the disk, in an order in which it can be removed.
func yetToBeMade(at cli.Storage) (paths []string) {
	if path := databaseOf(at); !db.IsURL(path) && !exists(path) {
		paths = []string{path, path + "-wal", path + "-shm", path + ".lock"}
	}
	if !exists(at.Data) {
		paths = append(paths, at.Data)
	}
	return paths
}

// fork records the restore as the first entry after the backup's last, and brings the database up to this release
// and key. A damaged chain is reported, and is no reason to deny a company its data: the backup holds what it had.
func (s *server) fork(ctx context.Context, from backup.Manifest) (report audit.Report, err error) {
	if err := s.db.MigrateTo(ctx, db.Latest); err != nil {
		return report, err
	}
	sealer, err := audit.SealedBy(ctx, s.db, s.keys)
	if err != nil {
		return report, err
	}
	if report, err = audit.Verify(ctx, s.db, sealer); err != nil {
		return report, err
	}
	err = record(ctx, s.db, sealer, audit.Entry{Action: audit.RestoreAction, Detail: map[string]any{"backupAt": from.At, "damage": report.Damage}})
	if err == nil && sealer != s.keys {
		_, err = moveToKey(ctx, s.db, sealer, s.keys)
	}
	return report, err
}

func (s *server) endForRestore(ctx context.Context, tx *audit.Tx) error {
	for _, end := range []func(context.Context, *audit.Tx) error{
		s.members.EndForRestore, s.gate.EndForRestore, s.assistant.Flows.EndForRestore, s.forms.EndForRestore} {
		if err := end(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

// Migrate copies a stopped installation from SQLite to PostgreSQL. Nothing ends, since
// nothing can have happened in between: SQLite is barred before PostgreSQL can be used.
func (program) Migrate(ctx context.Context, options cli.Serving) (report audit.Report, err error) {
	s := &server{logger: options.Logger}
	defer s.close()
	source, keys, err := openStored(ctx, cli.Storage{Data: options.Data, KeyFile: options.KeyFile})
	if err != nil {
		return report, err
	}
	if err := s.holdAlone(ctx, source); err != nil {
		return report, err
	}
	target, err := db.Open(ctx, options.Database)
	if err != nil {
		return report, err
	}
	if err := s.holdAlone(ctx, target); err != nil {
		return report, err
	}
	if err := takeBack(ctx, source, target); err != nil {
		return report, err
	}
	if err := source.Migrate(ctx); err != nil {
		return report, err
	}
	err = target.Fill(ctx, db.Latest, func() (err error) {
		if err := db.Dump(ctx, source, func(chunk db.Chunk) error { return target.Load(ctx, chunk) }); err != nil {
			return err
		}
		if err := record(ctx, target, keys, audit.Entry{Action: "installation.migrate"}); err != nil {
			return err
		}
		report, err = audit.Verify(ctx, target, keys)
		return err
	})
	if err != nil {
		return report, err
	}
	if err := source.SetBar(ctx, db.Moved); err != nil {
		return report, err
	}
	return report, target.SetBar(ctx, "")
}

// takeBack lifts the source's bar after a migration that was cut short just before its target could be used.
func takeBack(ctx context.Context, source, target *db.DB) error {
	from, err := source.Barred(ctx)
	if err != nil {
		return err
	}
	to, err := target.Barred(ctx)
	if err != nil || from != db.Moved || to != db.Unfinished {
		return err
	}
	return source.SetBar(ctx, "")
}
