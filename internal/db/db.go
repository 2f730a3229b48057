// Package db opens and migrates the database, and runs transactions. SQL lives
// beside its feature and is written once, in the subset that SQLite and
// PostgreSQL share: $1 parameters, RETURNING, ON CONFLICT, times as integer
// milliseconds and JSON as text.
package db

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	sqliteReaders   = 8
	postgresReaders = 8
	postgresWriters = 8
	// postgresLockers leaves some for renewing credentials while every background job holds one.
	postgresLockers = 12
)

// DB is an open database. Its query methods only read; writes go through [DB.Write].
type DB struct {
	readers  *sql.DB
	writer   *sql.DB
	postgres bool
	path     string
	// config and lockers are PostgreSQL's.
	config  *pgx.ConnConfig
	lockers *sql.DB

	membership
	memory
	signals signals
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
	d.asking = make(chan struct{}, 1)
	d.signals = signals{listeners: map[string][]func(string){}, unsent: map[string]bool{}, ready: make(chan struct{}, 1)}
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
	config, err := pgx.ParseConfig(source)
	if err != nil {
		return nil, err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, answerTimeout)
	// A node that is cut off in the middle of a transaction holds the end of the audit chain, which all others need.
	for name, value := range map[string]string{"tcp_keepalives_idle": "5", "tcp_keepalives_interval": "2", "tcp_keepalives_count": "3",
		"tcp_user_timeout": "11000", "idle_in_transaction_session_timeout": "5min"} {
		config.RuntimeParams[name] = cmp.Or(config.RuntimeParams[name], value)
	}
	pool := func(open, idle int) *sql.DB {
		connections := stdlib.OpenDB(*config)
		connections.SetMaxOpenConns(open)
		connections.SetMaxIdleConns(idle)
		return connections
	}
	// Transactions that wait for a lock could use up a shared pool, while its holder waits to read.
	return &DB{readers: pool(postgresReaders, postgresReaders), writer: pool(postgresWriters, postgresWriters),
		lockers: pool(postgresLockers, postgresLockers/4), postgres: true, config: config}, nil
}

// openSQLite pairs one writing connection with a pool of readers, so that
// writers queue in Go and not on the file's lock.
func openSQLite(path string) (*DB, error) {
	// The busy timeout comes first because switching to WAL takes a lock.
	// FULL makes each commit durable, which "on record first" rests on.
	source := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() +
		"?_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)"
	// What is erased is overwritten. A commit for many conversations changes a page for each, so the writer
	// keeps its savepoints' pages out of a file, and copies them from the log less often.
	writer, err := openKeepingStatements(source + "&_txlock=immediate&_pragma=secure_delete(1)" +
		"&_pragma=temp_store(MEMORY)&_pragma=cache_size(-6000)&_pragma=wal_autocheckpoint(8000)")
	if err != nil {
		return nil, err
	}
	writer.SetMaxOpenConns(1)
	readers, err := openKeepingStatements(source + "&_pragma=query_only(1)")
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
	if d.leave != nil {
		released = d.leave()
	}
	if d.lockers != nil {
		released = errors.Join(released, d.lockers.Close())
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
