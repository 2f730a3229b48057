package db

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"time"
)

// Tx is a writing transaction. Never hold one across a network call.
type Tx struct {
	*sql.Tx
	// Now is the one time that everything in the transaction carries.
	Now      Time
	onCommit []func()
	changes  []change
	postgres bool
}

// OnCommit runs fn once the transaction is durable, and never if it is rolled back.
func (tx *Tx) OnCommit(fn func()) { tx.onCommit = append(tx.onCommit, fn) }

// ExecContext runs to its end whatever becomes of ctx. An interrupted statement would
// end the whole transaction, which others may have a [Tx.Part] in.
func (tx *Tx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return tx.Tx.ExecContext(context.WithoutCancel(ctx), query, args...)
}

// QueryContext runs to its end, like [Tx.ExecContext].
func (tx *Tx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return tx.Tx.QueryContext(context.WithoutCancel(ctx), query, args...)
}

// QueryRowContext runs to its end, like [Tx.ExecContext].
func (tx *Tx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return tx.Tx.QueryRowContext(context.WithoutCancel(ctx), query, args...)
}

// Exec runs a statement and returns the number of rows that it changed.
func (tx *Tx) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	result, err := tx.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// rowsPerInsert keeps the statements of [Tx.Insert] few enough to stay prepared.
const rowsPerInsert = 24

// Insert adds rows to "table (columns)" in few statements.
func (tx *Tx) Insert(ctx context.Context, into string, rows [][]any) error {
	return tx.Upsert(ctx, into, rows, "")
}

// Upsert is [Tx.Insert] with an ON CONFLICT clause, which has no parameters.
func (tx *Tx) Upsert(ctx context.Context, into string, rows [][]any, onConflict string) error {
	for some := range slices.Chunk(rows, rowsPerInsert) {
		query, args := []byte("INSERT INTO "+into+" VALUES "), slices.Concat(some...)
		for i := range args {
			switch {
			case i == 0:
				query = append(query, '(')
			case i%len(some[0]) == 0:
				query = append(query, "),("...)
			default:
				query = append(query, ',')
			}
			// SQLite looks each numbered parameter up among all the others.
			if tx.postgres {
				query = strconv.AppendInt(append(query, '$'), int64(i+1), 10)
			} else {
				query = append(query, '?')
			}
		}
		if _, err := tx.ExecContext(ctx, string(query)+") "+onConflict, args...); err != nil {
			return err
		}
	}
	return nil
}

// Part runs fn within the transaction, and takes back what it did unless it is to be kept.
// After an error the whole transaction is lost.
func (tx *Tx) Part(ctx context.Context, fn func(*Tx) (keep bool)) error {
	if _, err := tx.ExecContext(ctx, `SAVEPOINT part`); err != nil {
		return err
	}
	part, end := &Tx{Tx: tx.Tx, Now: tx.Now, postgres: tx.postgres}, `ROLLBACK TO part`
	if fn(part) {
		tx.onCommit, tx.changes = append(tx.onCommit, part.onCommit...), append(tx.changes, part.changes...)
		end = `RELEASE part`
	}
	_, err := tx.ExecContext(ctx, end)
	return err
}

// Write runs fn in a transaction, and commits unless it returns an error.
func (d *DB) Write(ctx context.Context, fn func(*Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// A cancellation that raced the commit would leave its outcome unknown, and
	// the hooks that keep memory in step with the database unrun.
	begun, err := d.writer.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	defer begun.Rollback() //nolint:errcheck // fails only after a commit, or with the connection
	tx := &Tx{Tx: begun, Now: At(time.Now()), postgres: d.postgres}
	if err := fn(tx); err != nil {
		return err
	}
	if err := d.announce(ctx, tx); err != nil {
		return err
	}
	if err := begun.Commit(); err != nil {
		return err
	}
	for _, fn := range tx.onCommit {
		fn()
	}
	return nil
}

// Snapshot runs fn on one unchanging view of the database.
func (d *DB) Snapshot(ctx context.Context, fn func(Querier) error) error {
	options := &sql.TxOptions{ReadOnly: true}
	if d.postgres {
		options.Isolation = sql.LevelRepeatableRead
	}
	tx, err := d.readers.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	return fn(tx)
}
