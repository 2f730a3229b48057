package db

import (
	"context"
	"time"

	"github.com/pressly/goose/v3"
)

// SchemaVersions returns the database's and this release's, and migrates nothing.
func (d *DB) SchemaVersions(ctx context.Context) (stored, known int64, err error) {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return 0, 0, err
	}
	if known, err = goose.NumericComponent(files[len(files)-1].Name()); err == nil {
		stored, err = Version(ctx, d)
	}
	return stored, known, err
}

// Clock reads PostgreSQL's. SQLite has none but this machine's.
func (d *DB) Clock(ctx context.Context) (now time.Time, err error) {
	err = d.QueryRowContext(ctx, `SELECT clock_timestamp()`).Scan(&now)
	return now, err
}

// Durable reports whether a commit survives a power cut, as "on record first" and "never twice" need.
func (d *DB) Durable(ctx context.Context) (durable bool, err error) {
	if !d.postgres {
		return true, nil
	}
	err = d.QueryRowContext(ctx, `SELECT current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off'`).Scan(&durable)
	return durable, err
}
