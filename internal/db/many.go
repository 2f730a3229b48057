package db

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

const (
	// MaxRows is how many rows or keys one statement names.
	MaxRows = 200
	// maxPreparedArguments keeps PostgreSQL from holding, for each connection, a large statement of every length.
	maxPreparedArguments = 256
)

// In requires column to have one of the values, of which there is at least one.
func In[T any](w *Where, column string, values ...T) {
	marks := make([]string, len(values))
	for i, value := range values {
		marks[i] = w.Bind(value)
	}
	w.And(column + " IN (" + strings.Join(marks, ", ") + ")")
}

// Insert adds rows to a table, which is given with its columns, in few statements. The clause that follows them has no parameters.
func (tx *Tx) Insert(ctx context.Context, table string, rows [][]any, clause string) error {
	for some := range slices.Chunk(rows, MaxRows) {
		statement, count := []byte("INSERT INTO "+table+" VALUES "), int64(0)
		for _, row := range some {
			statement = append(statement, '(')
			for range row {
				// SQLite looks each numbered parameter up among all before it.
				if count++; tx.postgres {
					statement = append(strconv.AppendInt(append(statement, '$'), count, 10), ',')
				} else {
					statement = append(statement, "?,"...)
				}
			}
			statement = append(statement[:len(statement)-1], "),"...)
		}
		args := slices.Concat(some...)
		if tx.postgres && len(args) > maxPreparedArguments {
			args = slices.Insert(args, 0, any(pgx.QueryExecModeExec))
		}
		if _, err := tx.ExecContext(ctx, string(statement[:len(statement)-1])+" "+clause, args...); err != nil {
			return err
		}
	}
	return nil
}
