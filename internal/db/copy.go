package db

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/countersign/countersign/internal/secret"
)

// chunkBytes is about how much of a table is in memory at a time.
const chunkBytes = 4 << 20

// Chunk is some rows of a table, the same from either database. A value is nil, an int64, a float64, a bool, a string or bytes.
type Chunk struct {
	Table
	Rows [][]any
}

// Dump gives each all the rows of every table, in an order in which they can be loaded. To be consistent, q must be a [DB.Snapshot].
func Dump(ctx context.Context, q Querier, each func(Chunk) error) error {
	version, err := Version(ctx, q)
	if err != nil {
		return err
	}
	tables, err := Tables(ctx, version)
	if err != nil {
		return err
	}
	for _, table := range tables {
		if err := table.dump(ctx, q, each); err != nil {
			return fmt.Errorf("the table %s: %w", table.Name, err)
		}
	}
	return nil
}

func (t Table) dump(ctx context.Context, q Querier, each func(Chunk) error) error {
	rows, err := q.QueryContext(ctx, `SELECT `+strings.Join(t.Columns, ", ")+` FROM `+t.Name)
	if err != nil {
		return err
	}
	defer rows.Close()
	chunk, size, places := Chunk{Table: t}, 0, make([]any, len(t.Columns))
	for rows.Next() {
		values := make([]any, len(t.Columns))
		for i := range values {
			places[i] = &values[i]
		}
		if err := rows.Scan(places...); err != nil {
			return err
		}
		for i, value := range values {
			switch size += 16; value := value.(type) {
			case string:
				size += len(value)
			case []byte:
				size += len(value)
			case int64:
				if slices.Contains(t.flags, t.Columns[i]) { // SQLite has no booleans
					values[i] = value != 0
				}
			}
		}
		if chunk.Rows = append(chunk.Rows, values); size >= chunkBytes {
			if err := each(chunk); err != nil {
				return err
			}
			chunk.Rows, size = nil, 0
		}
	}
	if rows.Err() != nil || chunk.Rows == nil {
		return rows.Err()
	}
	return each(chunk)
}

// Load adds a chunk's rows to its table.
func (d *DB) Load(ctx context.Context, chunk Chunk) error {
	for _, row := range chunk.Rows {
		for i, value := range row {
			if data, ok := value.([]byte); ok && data == nil { // both drivers would store NULL
				row[i] = []byte{}
			}
		}
	}
	if !d.postgres {
		return d.execEach(ctx, `INSERT INTO `+chunk.Name+` (`+strings.Join(chunk.Columns, ", ")+`) VALUES (?`+strings.Repeat(", ?", len(chunk.Columns)-1)+`)`, chunk.Rows)
	}
	conn, err := d.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close() //nolint:errcheck // it only returns to the pool
	return conn.Raw(func(driver any) error {
		_, err := driver.(*stdlib.Conn).Conn().CopyFrom(ctx, pgx.Identifier{chunk.Name}, chunk.Columns, pgx.CopyFromRows(chunk.Rows))
		return err
	})
}

func (d *DB) execEach(ctx context.Context, statement string, arguments [][]any) error {
	return d.Write(ctx, func(tx *Tx) error {
		prepared, err := tx.PrepareContext(ctx, statement)
		for i := 0; err == nil && i < len(arguments); i++ {
			_, err = prepared.ExecContext(ctx, arguments[i]...)
		}
		return err
	})
}

// Reseal moves every stored value that an earlier key sealed to the current one, and counts them. Nothing else may write meanwhile.
func (d *DB) Reseal(ctx context.Context, keys *secret.Keys) (count int, err error) {
	err = Dump(ctx, d, func(chunk Chunk) error {
		for i, column := range chunk.Columns {
			identifying := chunk.key
			if len(identifying) == 0 {
				identifying = []string{column}
			}
			var statement string
			var updates [][]any
			for _, row := range chunk.Rows {
				stored, _ := row[i].([]byte)
				if resealed := keys.Reseal(stored); resealed != nil {
					var where Where
					set := where.Bind(resealed)
					for _, name := range identifying {
						where.And(name+" = ?", row[slices.Index(chunk.Columns, name)])
					}
					statement, updates = `UPDATE `+chunk.Name+` SET `+column+` = `+set+where.String(), append(updates, where.Args)
				}
			}
			if count += len(updates); updates != nil {
				if err := d.execEach(ctx, statement, updates); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return count, err
}

// Scrub empties SQLite's write-ahead log, in which overwritten values linger. It gives way to a long reader, such as a backup.
func (d *DB) Scrub(ctx context.Context) (err error) {
	if !d.postgres {
		_, err = d.writer.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`)
	}
	return err
}
