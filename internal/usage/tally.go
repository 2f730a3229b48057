package usage

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/db"
)

// Dimension is what counts are kept by.
type Dimension string

// The dimensions. Each is counted by itself, since their combinations would be nearly as many as the entries.
const (
	everything   Dimension = ""
	ByAgent      Dimension = "agent"
	ByCapability Dimension = "capability"
	ByMember     Dimension = "member"
	ByDoor       Dimension = "door"
	ByModel      Dimension = "model"
)

var dimensions = []Dimension{everything, ByAgent, ByCapability, ByMember, ByDoor, ByModel}

// The units of time, and how their periods are written.
const (
	day, dayLayout   = "day", time.DateOnly
	hour, hourLayout = "hour", "2006-01-02T15"
)

// counts is one row's figures. Cost is in billionths of the row's currency.
type counts struct {
	calls, failures, refusals, applied   int64
	reads, readMicros, turns, turnMicros int64
	inputTokens, outputTokens, cost      int64
	spread                               spread
}

const countColumns = `calls, failures, refusals, applied, reads, read_micros, turns, turn_micros, input_tokens, output_tokens, cost`

func (c *counts) columns() [11]*int64 {
	return [...]*int64{&c.calls, &c.failures, &c.refusals, &c.applied, &c.reads, &c.readMicros, &c.turns, &c.turnMicros,
		&c.inputTokens, &c.outputTokens, &c.cost}
}

// after returns the columns as a query's arguments or destinations, after others.
func (c *counts) after(others ...any) []any {
	for _, column := range c.columns() {
		others = append(others, column)
	}
	return others
}

func (c *counts) add(other counts) {
	own := c.columns()
	for i, column := range other.columns() {
		*own[i] += *column
	}
	c.spread.Reads.add(other.spread.Reads)
	c.spread.Turns.add(other.spread.Turns)
}

func countsOf(f fact) (c counts) {
	if f.isCall() {
		c.calls = 1
	}
	switch {
	case f.failed():
		c.failures = 1
	case f.refused():
		c.refusals = 1
	case f.applied():
		c.applied = 1
	}
	if f.isTurn() {
		c.turns, c.turnMicros, c.spread.Turns = 1, f.Microseconds, histogramOf(f.Microseconds)
	} else if f.Action == "capability.read" {
		c.reads, c.readMicros, c.spread.Reads = 1, f.Microseconds, histogramOf(f.Microseconds)
	}
	return c
}

type rowKey struct {
	unit                   string
	dimension              Dimension
	period, name, currency string
}

func (k rowKey) columns() []any { return []any{k.unit, k.dimension, k.period, k.name, k.currency} }

// tally is what one batch adds to the counts.
type tally struct {
	zone *time.Location
	// firstHour is where the counts by the hour begin.
	firstHour time.Time
	rows      map[rowKey]*counts
}

func newTally(zone *time.Location) *tally {
	return &tally{zone, time.Now().Add(-hoursKept).In(zone), map[rowKey]*counts{}}
}

func (t *tally) add(f fact) {
	if !f.isCall() && !f.isTurn() && !f.failed() && !f.refused() && !f.applied() && f.Requests == nil {
		return
	}
	names := map[Dimension]string{everything: "", ByAgent: f.Agent, ByMember: f.MemberID, ByDoor: f.Door}
	if f.aboutCapability() {
		names[ByCapability] = f.Subject
	}
	t.addTo(f.At.Time, names, "", countsOf(f))
	for _, request := range f.Requests {
		names[ByModel] = request.Model
		cost, _ := strconv.ParseInt(strings.Replace(request.Cost, ".", "", 1), 10, 64) // it has nine places, or is empty
		t.addTo(f.At.Time, names, request.Currency, counts{inputTokens: int64(request.InputTokens), outputTokens: int64(request.OutputTokens), cost: cost})
	}
}

func (t *tally) addTo(at time.Time, names map[Dimension]string, currency string, c counts) {
	periods := map[string]string{day: at.In(t.zone).Format(dayLayout)}
	if at.After(t.firstHour) {
		periods[hour] = at.In(t.zone).Format(hourLayout)
	}
	for unit, period := range periods {
		for dimension, name := range names {
			key := rowKey{unit, dimension, period, name, currency}
			if t.rows[key] == nil {
				t.rows[key] = &counts{}
			}
			t.rows[key].add(c)
		}
	}
}

// addStored adds what the rows hold already. SQL could add the figures, but not the histograms.
func (t *tally) addStored(ctx context.Context, q db.Querier) error {
	for key, row := range t.rows {
		var stored counts
		err := q.QueryRowContext(ctx, `SELECT spread, `+countColumns+` FROM usage_counts
			WHERE unit = $1 AND dimension = $2 AND period = $3 AND name = $4 AND currency = $5`, key.columns()...).
			Scan(stored.after(db.JSON(&stored.spread))...)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		row.add(stored)
	}
	return nil
}

func (t *tally) store(ctx context.Context, tx *db.Tx) error {
	var rows [][]any
	for key, row := range t.rows {
		rows = append(rows, row.after(append(key.columns(), db.JSON(row.spread))...))
	}
	err := execEach(ctx, tx, rows, `INSERT INTO usage_counts (unit, dimension, period, name, currency, spread, `+countColumns+`)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)
		ON CONFLICT (unit, dimension, period, name, currency) DO UPDATE
		SET (spread, `+countColumns+`) = ($6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)`)
	if err != nil {
		return err
	}
	var old [][]any
	for _, dimension := range dimensions {
		old = append(old, []any{hour, dimension, t.firstHour.Format(hourLayout)})
	}
	return execEach(ctx, tx, old, `DELETE FROM usage_counts WHERE unit = $1 AND dimension = $2 AND period < $3`)
}

// execEach runs one statement for each list of arguments.
func execEach(ctx context.Context, tx *db.Tx, rows [][]any, query string) error {
	statement, err := tx.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	defer statement.Close() //nolint:errcheck // it ends with the transaction anyway
	for _, arguments := range rows {
		if _, err := statement.ExecContext(ctx, arguments...); err != nil {
			return err
		}
	}
	return nil
}
