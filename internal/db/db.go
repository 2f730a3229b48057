// Package db opens and migrates the database, and runs transactions. SQL lives
// beside its feature and is written once, in the subset that SQLite and
// PostgreSQL share: $1 parameters, RETURNING, ON CONFLICT, times as integer
// milliseconds and JSON as text.
package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
	_ "modernc.org/sqlite"             // the "sqlite" driver
)

const (
	sqliteReaders       = 8
	postgresConnections = 16
)

// DB is an open database. Its query methods only read; writes go through [DB.Write].
type DB struct {
	readers  *sql.DB
	writer   *sql.DB
	postgres bool
	// release gives up the claim made by [DB.Claim].
	release func() error
	path    string
}

// Open connects to a PostgreSQL URL, or to the SQLite file at a path.
func Open(ctx context.Context, source string) (*DB, error) {
	open := openSQLite
	if IsURL(source) {
		open = openPostgres
	}
	d, err := open(source)
	if err != nil {
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	if err := d.writer.PingContext(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the database: %w", err), d.Close())
	}
	return d, nil
}

// IsURL reports whether source names a PostgreSQL database.
func IsURL(source string) bool {
	return strings.HasPrefix(source, "postgres://") || strings.HasPrefix(source, "postgresql://")
}

func openPostgres(source string) (*DB, error) {
	pool, err := sql.Open("pgx", source)
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(postgresConnections)
	pool.SetMaxIdleConns(postgresConnections)
	return &DB{readers: pool, writer: pool, postgres: true}, nil
}

// openSQLite pairs one writing connection with a pool of readers, so that
// writers queue in Go and not on the file's lock.
func openSQLite(path string) (*DB, error) {
	// The busy timeout comes first because switching to WAL takes a lock.
	// FULL makes each commit durable, which "on record first" rests on.
	source := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() +
		"?_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)"
	writer, err := sql.Open("sqlite", source+"&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	writer.SetMaxOpenConns(1)
	readers, err := sql.Open("sqlite", source+"&_pragma=query_only(1)")
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	readers.SetMaxOpenConns(sqliteReaders)
	readers.SetMaxIdleConns(sqliteReaders)
	return &DB{readers: readers, writer: writer, path: path}, nil
}

// Close ends all connections.
func (d *DB) Close() error {
	var released error
	if d.release != nil {
		released = d.release()
	}
	return errors.Join(released, d.readers.Close(), d.writer.Close())
}

// Ping reports whether the database answers.
func (d *DB) Ping(ctx context.Context) error { return d.readers.PingContext(ctx) }

// QueryContext runs a query outside any transaction.
func (d *DB) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return d.readers.QueryContext(ctx, query, args...)
}

// QueryRowContext runs a query for one row outside any transaction.
func (d *DB) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return d.readers.QueryRowContext(ctx, query, args...)
}

// PrepareWrite prepares a statement of a hot path, for use with [sql.Tx.StmtContext].
// It must not be called inside a transaction.
func (d *DB) PrepareWrite(ctx context.Context, query string) (*sql.Stmt, error) {
	return d.writer.PrepareContext(ctx, query)
}
