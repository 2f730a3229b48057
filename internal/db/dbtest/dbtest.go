// Package dbtest gives each test a database of its own.
package dbtest

import (
	"context"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/db"
)

// Source returns the source of an empty database: a schema on the PostgreSQL
// server that COUNTERSIGN_TEST_DATABASE names, or else a SQLite file.
func Source(t testing.TB) string {
	t.Helper()
	server := os.Getenv("COUNTERSIGN_TEST_DATABASE")
	if server == "" {
		return filepath.Join(t.TempDir(), "countersign.db")
	}
	source, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	schema := db.NewID("test")
	run := func(statement string) {
		pool, err := sql.Open("pgx", server)
		if err != nil {
			t.Fatal(err)
		}
		defer pool.Close()
		if _, err := pool.ExecContext(context.Background(), statement); err != nil {
			t.Fatal(err)
		}
	}
	run("CREATE SCHEMA " + schema)
	t.Cleanup(func() { run("DROP SCHEMA " + schema + " CASCADE") })
	query := source.Query()
	query.Set("search_path", schema)
	source.RawQuery = query.Encode()
	return source.String()
}

// Open returns a migrated database that is closed when the test ends.
func Open(t testing.TB) *db.DB {
	t.Helper()
	database := Connect(t, Source(t))
	if err := database.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	return database
}

// Connect opens source as it is, and closes it when the test ends.
func Connect(t testing.TB, source string) *db.DB {
	t.Helper()
	database, err := db.Open(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := database.Close(); err != nil {
			t.Error(err)
		}
	})
	return database
}

// Exec runs a statement in a transaction of its own.
func Exec(t testing.TB, database *db.DB, statement string, args ...any) error {
	t.Helper()
	return database.Write(t.Context(), func(tx *db.Tx) error {
		_, err := tx.Exec(t.Context(), statement, args...)
		return err
	})
}

// DropAuditTriggers does what someone with full access to the database could do.
func DropAuditTriggers(t testing.TB, database *db.DB) {
	t.Helper()
	statement := `DROP TRIGGER audit_entries_no_update; DROP TRIGGER audit_entries_no_delete; DROP TRIGGER audit_entries_no_replace;
		DROP TRIGGER audit_checkpoints_no_update; DROP TRIGGER audit_checkpoints_no_delete`
	if os.Getenv("COUNTERSIGN_TEST_DATABASE") != "" {
		statement = `DROP FUNCTION audit_refuse CASCADE`
	}
	if err := Exec(t, database, statement); err != nil {
		t.Fatal(err)
	}
}

// Dump returns every value in the given tables as one text.
func Dump(t testing.TB, database *db.DB, tables ...string) string {
	t.Helper()
	var text strings.Builder
	for _, table := range tables {
		_, err := db.List(t.Context(), database, func(row db.Row) (int, error) {
			columns, _ := row.(*sql.Rows).Columns()
			values := make([]any, len(columns))
			for i := range values {
				values[i] = new(sql.RawBytes)
			}
			err := row.Scan(values...)
			for _, value := range values {
				text.WriteString(string(*value.(*sql.RawBytes)) + "\n")
			}
			return 0, err
		}, "SELECT * FROM "+table)
		if err != nil {
			t.Fatal(err)
		}
	}
	return text.String()
}
