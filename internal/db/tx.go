package db

import (
	"context"
	"database/sql"
	"time"
)

// Tx is a writing transaction. Never hold one across a network call.
type Tx struct {
	*sql.Tx
	// Now is the one time that everything in the transaction carries.
	Now      Time
	onCommit []func()
	changes  []change
}

// OnCommit runs fn once the transaction is durable, and never if it is rolled back.
func (tx *Tx) OnCommit(fn func()) { tx.onCommit = append(tx.onCommit, fn) }

// Exec runs a statement and returns the number of rows that it changed.
func (tx *Tx) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	result, err := tx.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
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
	tx := &Tx{Tx: begun, Now: At(time.Now())}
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
