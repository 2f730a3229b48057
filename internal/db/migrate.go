package db

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"math"
	"testing/fstest"
	"text/template"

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

// Migrate brings the schema up to date. It refuses a schema from a newer release, and a database that is barred.
func (d *DB) Migrate(ctx context.Context) error {
	if err := d.Unbarred(ctx); err != nil {
		return err
	}
	return d.MigrateTo(ctx, Latest)
}

// Latest stands for this release's schema version.
const Latest = math.MaxInt64

// MigrateTo brings the schema up to a version.
func (d *DB) MigrateTo(ctx context.Context, version int64) error {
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
	if _, err := provider.UpTo(ctx, version); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	stored, known, err := provider.GetVersions(ctx)
	if version != Latest {
		stored = max(stored, version)
	}
	if err == nil && stored > known {
		return fmt.Errorf("the database has schema version %d, from a newer release; this one knows %d", stored, known)
	}
	return err
}

// Version returns that of the stored schema.
func Version(ctx context.Context, q Querier) (version int64, err error) {
	err = q.QueryRowContext(ctx, `SELECT MAX(version_id) FROM `+versionTable).Scan(&version)
	return version, err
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
