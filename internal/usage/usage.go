// Package usage says how the product is being used, and what happened in a turn.
//
// Everything here derives from the audit log, which is read on from a cursor. A
// call therefore pays nothing for being counted, no door can be missed, and a
// report costs the same however long the log is.
package usage

import (
	"context"
	"sync"
	"time"

	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/gate"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/identity"
)

const (
	// batchSize keeps short the commit that calls may have to wait behind.
	batchSize = 2000
	// freshBatches is the most that a reader counts before being answered.
	freshBatches = 3
	// hoursKept is how long counts by the hour are kept. Those by the day stay.
	hoursKept = 48 * time.Hour
)

// Config is what a meter reads.
type Config struct {
	DB      *db.DB
	Log     *audit.Log
	Members *identity.Directory
	Catalog *catalog.Catalog
	Gate    *gate.Gate
	Library *skill.Library
}

// Meter counts the audit log.
type Meter struct {
	config Config
	// counting makes this the tables' only writer, so rows can be read before the transaction.
	counting sync.Mutex
}

// New returns a meter that goes on from where the last one stopped.
func New(c Config) *Meter { return &Meter{config: c} }

// CatchUp counts every entry that has not been counted.
func (m *Meter) CatchUp(ctx context.Context) error {
	for {
		if behind, err := m.advance(ctx); err != nil {
			return err
		} else if behind == 0 {
			return m.keepPasts(ctx)
		}
	}
}

// lock makes the caller the tables' only writer, on any node.
func (m *Meter) lock(ctx context.Context) (unlock func(), err error) {
	m.counting.Lock()
	release, err := m.config.DB.Lock(ctx, "counting usage")
	if err != nil {
		m.counting.Unlock()
		return nil, err
	}
	return func() {
		release()
		m.counting.Unlock()
	}, nil
}

// freshen counts what is new, unless that is much, and returns how many entries are left.
func (m *Meter) freshen(ctx context.Context) (behind int64, err error) {
	for range freshBatches {
		if behind, err = m.advance(ctx); behind == 0 || err != nil {
			break
		}
	}
	return behind, err
}

// advance counts one batch. Days are the organisation's, so a new time zone starts the count again.
func (m *Meter) advance(ctx context.Context) (behind int64, err error) {
	unlock, err := m.lock(ctx)
	if err != nil {
		return 0, err
	}
	defer unlock()
	var counted, traced int64
	var countedIn string
	if err := m.config.DB.QueryRowContext(ctx, `SELECT counted, zone, traced FROM usage_cursor`).Scan(&counted, &countedIn, &traced); err != nil {
		return 0, err
	}
	zone := m.config.Catalog.Now().Zone
	if name := nameOf(zone); name != countedIn {
		if counted, err = 0, m.restart(ctx, name); err != nil {
			return 0, err
		}
	}
	records, err := m.config.Log.Since(ctx, counted, batchSize)
	if err != nil || len(records) == 0 {
		return 0, err
	}
	counts, traces, known := newTally(zone), spans{}, origins{}
	for _, record := range records {
		f, err := m.factOf(ctx, record, known)
		if err != nil {
			return 0, err
		}
		if counts.add(f); record.Seq > traced {
			traces.add(f)
		}
		counted = record.Seq
	}
	changed := counts.rows()
	if err := changed.addStored(ctx, m.config.DB); err != nil {
		return 0, err
	}
	err = m.config.DB.Write(ctx, func(tx *db.Tx) error {
		if err := counts.store(ctx, tx, changed); err != nil {
			return err
		}
		if err := traces.store(ctx, tx); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `UPDATE usage_cursor SET counted = $1, traced = $2`, counted, max(counted, traced))
		return err
	})
	if err != nil || len(records) < batchSize {
		return 0, err
	}
	length, err := m.config.Log.Length(ctx)
	return length - counted, err
}

func (m *Meter) restart(ctx context.Context, zone string) error {
	return m.config.DB.Write(ctx, func(tx *db.Tx) error {
		if _, err := tx.Exec(ctx, `DELETE FROM usage_counts`); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `UPDATE usage_cursor SET counted = 0, zone = $1`, zone)
		return err
	})
}

// nameOf adds an offset, since every machine's own zone is called "Local".
func nameOf(zone *time.Location) string {
	return zone.String() + time.Date(2025, time.January, 1, 0, 0, 0, 0, zone).Format(" -07:00")
}
