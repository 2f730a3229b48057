package db

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pressly/goose/v3"
)

// Bar is why no server may use a database. It lies in a table that no migration
// makes, so that it can be there before the schema is, and is never copied.
type Bar string

// The bars.
const (
	Unfinished Bar = "a restore or migration into this database has not finished; if it was cut short, run it again"
	Moved      Bar = "this installation was migrated to PostgreSQL; give --database"
)

const (
	barTable     = "countersign_bar"
	versionTable = goose.DefaultTablename
)

// ErrOccupied means that a database cannot be filled, since something is in it.
var ErrOccupied = errors.New("the database holds an installation already, and none is ever overwritten; give an empty one")

// Barred returns the database's bar, if it has one.
func (d *DB) Barred(ctx context.Context) (bar Bar, err error) {
	barred, err := d.hasTable(ctx, barTable)
	if barred {
		err = d.QueryRowContext(ctx, `SELECT reason FROM `+barTable).Scan(&bar)
	}
	return bar, err
}

// Unbarred fails with the database's bar, if it has one.
func (d *DB) Unbarred(ctx context.Context) error {
	bar, err := d.Barred(ctx)
	if bar != "" {
		return errors.New(string(bar))
	}
	return err
}

// SetBar replaces the database's bar. An empty one lifts it.
func (d *DB) SetBar(ctx context.Context, bar Bar) error {
	return d.Write(ctx, func(tx *Tx) error {
		if _, err := tx.Exec(ctx, `DROP TABLE IF EXISTS `+barTable); err != nil || bar == "" {
			return err
		}
		if _, err := tx.Exec(ctx, `CREATE TABLE `+barTable+` (reason TEXT NOT NULL)`); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `INSERT INTO `+barTable+` (reason) VALUES ($1)`, string(bar))
		return err
	})
}

// Fill gives an empty database the tables of a schema version, without rows, for fill to load. It
// stays barred as [Unfinished], also after a crash, until the caller lifts that. If fill
// fails, the database is left empty. Nothing else may fill or start on it meanwhile.
func (d *DB) Fill(ctx context.Context, version int64, fill func() error) error {
	all, err := Tables(ctx, Latest)
	if err != nil {
		return err
	}
	all = append(all, Table{Name: versionTable})
	bar, err := d.Barred(ctx)
	if err == nil && bar == Unfinished {
		err = d.drop(ctx, all)
	}
	if err != nil {
		return err
	}
	for _, table := range all {
		if has, err := d.hasTable(ctx, table.Name); err != nil {
			return err
		} else if has {
			return fmt.Errorf("%w (it has the table %s)", ErrOccupied, table.Name)
		}
	}
	if err := d.SetBar(ctx, Unfinished); err != nil {
		return err
	}
	if err = d.makeTables(ctx, version); err == nil {
		err = fill()
	}
	if err != nil {
		return errors.Join(err, d.drop(context.WithoutCancel(ctx), append([]Table{{Name: barTable}}, all...)))
	}
	return nil
}

// makeTables also removes the rows that migrations add, since the copy brings its own.
func (d *DB) makeTables(ctx context.Context, version int64) error {
	tables, err := Tables(ctx, version)
	if err != nil {
		return err
	}
	if err := d.MigrateTo(ctx, version); err != nil {
		return err
	}
	return d.Write(ctx, func(tx *Tx) error {
		for _, table := range slices.Backward(tables) {
			var seeded bool
			err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM `+table.Name+`)`).Scan(&seeded)
			if seeded {
				_, err = tx.Exec(ctx, `DELETE FROM `+table.Name)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (d *DB) drop(ctx context.Context, tables []Table) error {
	return d.Write(ctx, func(tx *Tx) (err error) {
		schema := "main"
		if d.postgres { // named, so that no other on the search path is touched
			err = tx.QueryRowContext(ctx, `SELECT quote_ident(current_schema())`).Scan(&schema)
		}
		for i := len(tables) - 1; err == nil && i >= 0; i-- {
			_, err = tx.Exec(ctx, `DROP TABLE IF EXISTS `+schema+`.`+tables[i].Name)
		}
		if err == nil && d.postgres {
			_, err = tx.Exec(ctx, `DROP FUNCTION IF EXISTS `+schema+`.audit_refuse`)
		}
		return err
	})
}
