package db

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"testing/fstest"
	"text/template"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
)

// Each migration is a template, so that one text serves both databases.
//
//go:embed migrations/*.sql
var migrations embed.FS

type dialect struct {
	Postgres bool
	// Bytes is the type of binary columns. RowNumber is the type of an integer
	// primary key, which SQLite stores the table by only if it is spelled INTEGER.
	Bytes, RowNumber string
}

// ErrInUse means that another server has claimed the database.
var ErrInUse = errors.New("another Countersign server is using this database")

// Claim makes this process the database's only server until [DB.Close].
// Policy and revocations are held in memory, where a second server would miss them.
func (d *DB) Claim(ctx context.Context) error {
	claim := d.claimFile
	if d.postgres {
		claim = d.claimSchema
	}
	claimed, err := claim(ctx)
	if err == nil && !claimed {
		return ErrInUse
	}
	return err
}

func (d *DB) claimFile(context.Context) (bool, error) {
	lock := flock.New(d.path + ".lock")
	d.release = lock.Unlock
	return lock.TryLock()
}

func (d *DB) claimSchema(ctx context.Context) (claimed bool, err error) {
	conn, err := d.writer.Conn(ctx)
	if err != nil {
		return false, err
	}
	d.release = func() error {
		_, err := conn.ExecContext(context.WithoutCancel(ctx), `SELECT pg_advisory_unlock_all()`)
		return errors.Join(err, conn.Close())
	}
	err = conn.QueryRowContext(ctx, `SELECT pg_try_advisory_lock(hashtext('countersign'), hashtext(current_schema()))`).
		Scan(&claimed)
	return claimed, err
}

// Migrate brings the schema up to date. It refuses a schema from a newer release.
func (d *DB) Migrate(ctx context.Context) error {
	name, types := goose.DialectSQLite3, dialect{Bytes: "BLOB", RowNumber: "INTEGER"}
	if d.postgres {
		name, types = goose.DialectPostgres, dialect{Postgres: true, Bytes: "BYTEA", RowNumber: "BIGINT"}
	}
	files, err := renderMigrations(types)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(name, d.writer, files)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	stored, known, err := provider.GetVersions(ctx)
	if err == nil && stored > known {
		return fmt.Errorf("the database has schema version %d, from a newer release; this one knows %d", stored, known)
	}
	return err
}

func renderMigrations(types dialect) (fs.FS, error) {
	templates, err := template.ParseFS(migrations, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	files := fstest.MapFS{}
	for _, migration := range templates.Templates() {
		var text bytes.Buffer
		if err := migration.Execute(&text, types); err != nil {
			return nil, err
		}
		files[migration.Name()] = &fstest.MapFile{Data: text.Bytes()}
	}
	return files, nil
}
