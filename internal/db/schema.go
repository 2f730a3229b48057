package db

import (
	"context"
	"database/sql"
	"slices"
)

// Table is one that the migrations make.
type Table struct {
	Name    string
	Columns []string
	// key names the columns of the primary key, and flags those that are booleans.
	key, flags []string
}

// Tables lists those of a schema version, each after the tables that it refers to.
//
// It runs the migrations in memory and looks at what they made. So no list can miss a
// table, and nothing else that shares a PostgreSQL schema is taken for Countersign's.
func Tables(ctx context.Context, version int64) ([]Table, error) {
	memory, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	defer memory.Close()
	memory.SetMaxOpenConns(1) // each connection has a database of its own
	if err := (&DB{writer: memory}).MigrateTo(ctx, version); err != nil {
		return nil, err
	}
	names := func(query string, args ...any) (found []string) {
		if err == nil {
			found, err = List(ctx, memory, Text, query, args...)
		}
		return found
	}
	var tables []Table
	var seen []string
	var add func(name string)
	add = func(name string) {
		if slices.Contains(seen, name) {
			return
		}
		seen = append(seen, name)
		for _, parent := range names(`SELECT "table" FROM pragma_foreign_key_list($1)`, name) {
			add(parent)
		}
		const columns = `SELECT name FROM pragma_table_info($1) `
		tables = append(tables, Table{name, names(columns+`ORDER BY cid`, name),
			names(columns+`WHERE pk > 0`, name), names(columns+`WHERE type = 'BOOLEAN'`, name)})
	}
	for _, name := range names(`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name <> $1 ORDER BY name`, versionTable) {
		add(name)
	}
	return tables, err
}

// Text scans a row of one text.
func Text(row Row) (text string, err error) {
	err = row.Scan(&text)
	return text, err
}

func (d *DB) hasTable(ctx context.Context, name string) (has bool, err error) {
	query := `SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = $1)`
	if d.postgres {
		query = `SELECT EXISTS (SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1)`
	}
	err = d.QueryRowContext(ctx, query, name).Scan(&has)
	return has, err
}
