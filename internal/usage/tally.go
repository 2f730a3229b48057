package usage

import (
	"context"
	"slices"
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

// tally is what one batch adds to the counts.
type tally struct {
	zone *time.Location
	// firstHour is where the counts by the hour begin.
	firstHour time.Time
	// alike gathers the entries that count towards the same rows, which a busy server has many of.
	alike map[likeness]*counts
}

// likeness is a minute, and a name in each dimension.
type likeness struct {
	minute                                           int64
	agent, member, door, capability, model, currency string
	aboutCapability, aboutModel                      bool
}

type rows map[rowKey]*counts

func newTally(zone *time.Location) *tally {
	return &tally{zone, time.Now().Add(-hoursKept).In(zone), map[likeness]*counts{}}
}

func addAt[K comparable](sums map[K]*counts, key K, c counts) {
	sum := sums[key]
	if sum == nil {
		sum = &counts{}
		sums[key] = sum
	}
	sum.add(c)
}

func (t *tally) add(f fact) {
	if !f.isCall() && !f.isTurn() && !f.failed() && !f.refused() && !f.applied() && f.Requests == nil {
		return
	}
	like := likeness{minute: f.At.Unix() / 60, agent: f.Agent, member: f.MemberID, door: f.Door, capability: f.Subject, aboutCapability: f.aboutCapability()}
	addAt(t.alike, like, countsOf(f))
	for _, request := range f.Requests {
		like.model, like.currency, like.aboutModel = request.Model, request.Currency, true
		cost, _ := strconv.ParseInt(strings.Replace(request.Cost, ".", "", 1), 10, 64) // it has nine places, or is empty
		addAt(t.alike, like, counts{inputTokens: int64(request.InputTokens), outputTokens: int64(request.OutputTokens), cost: cost})
	}
}

// rows spreads what was gathered over the units and the dimensions.
func (t *tally) rows() rows {
	all := rows{}
	for like, c := range t.alike {
		at := time.Unix(like.minute*60, 0).In(t.zone)
		addTo := func(unit, period string) {
			add := func(dimension Dimension, name string) {
				addAt(all, rowKey{unit, dimension, period, name, like.currency}, *c)
			}
			add(everything, "")
			add(ByAgent, like.agent)
			add(ByMember, like.member)
			add(ByDoor, like.door)
			if like.aboutCapability {
				add(ByCapability, like.capability)
			}
			if like.aboutModel {
				add(ByModel, like.model)
			}
		}
		if addTo(day, at.Format(dayLayout)); at.After(t.firstHour) {
			addTo(hour, at.Format(hourLayout))
		}
	}
	return all
}

// addStored adds what the rows hold already. SQL could add the figures, but not the histograms.
func (r rows) addStored(ctx context.Context, q db.Querier) error {
	names := map[rowKey][]string{}
	for key := range r {
		group := rowKey{unit: key.unit, dimension: key.dimension, period: key.period}
		names[group] = append(names[group], key.name)
	}
	for group, all := range names {
		slices.Sort(all)
		for some := range slices.Chunk(slices.Compact(all), db.MaxInValues) {
			var where db.Where
			where.And("unit = ? AND dimension = ? AND period = ?", group.unit, group.dimension, group.period)
			db.In(&where, "name", some...)
			_, err := db.List(ctx, q, func(row db.Row) (rowKey, error) {
				key, stored := group, counts{}
				err := row.Scan(stored.after(&key.name, &key.currency, db.JSON(&stored.spread))...)
				if added := r[key]; added != nil {
					added.add(stored)
				}
				return key, err
			}, `SELECT name, currency, spread, `+countColumns+` FROM usage_counts`+where.String(), where.Args...)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// store replaces rows, and removes what is out of date.
func (t *tally) store(ctx context.Context, tx *db.Tx, r rows) error {
	var hours db.Where
	hours.And("unit = ? AND period < ?", hour, t.firstHour.Format(hourLayout))
	db.In(&hours, "dimension", dimensions...)
	if _, err := tx.Exec(ctx, `DELETE FROM usage_counts`+hours.String(), hours.Args...); err != nil || len(r) == 0 {
		return err
	}
	var days []string
	for key := range r {
		if key.unit == day {
			days = append(days, key.period)
		}
	}
	if err := dropPasts(ctx, tx, slices.Min(days)); err != nil {
		return err
	}
	return r.store(ctx, tx)
}

func (r rows) store(ctx context.Context, tx *db.Tx) error {
	values := make([][]any, 0, len(r))
	for key, row := range r {
		values = append(values, row.after(key.unit, string(key.dimension), key.period, key.name, key.currency, db.JSON(row.spread)))
	}
	return tx.Upsert(ctx, `usage_counts (unit, dimension, period, name, currency, spread, `+countColumns+`)`, values,
		`ON CONFLICT (unit, dimension, period, name, currency) DO UPDATE
		SET (spread, `+countColumns+`) = (excluded.spread, excluded.`+strings.ReplaceAll(countColumns, ", ", ", excluded.")+`)`)
}
