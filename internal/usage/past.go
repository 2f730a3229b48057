package usage

import (
	"context"
	"strconv"
	"time"

	"github.com/countersign/countersign/internal/db"
)

// A ranking of 90 days would add up 90 rows for each name. So the days before today
// are summed once a day, for each of the spans that the console offers, into rows
// whose period is today. A ranking that finds no such rows adds up the days.
var pastSpans = []int{7, 30, 90, 365}

func pastUnit(days int) string { return "past " + strconv.Itoa(days) }

// selectByName begins a query whose rows [Meter.sum] adds up. A ranking has no histograms.
const selectByName = `SELECT name, currency, '{}', ` + countColumns

// sumByName adds up a dimension over days, the last of which is today.
func (m *Meter) sumByName(ctx context.Context, dimension Dimension, days []string) (map[string]purse, error) {
	const past = ` FROM usage_counts WHERE unit = $1 AND dimension = $2 AND period = $3`
	return m.sum(ctx, selectByName+past+` UNION ALL `+selectByName+` FROM usage_counts
		WHERE unit = $4 AND dimension = $2 AND period >= COALESCE((SELECT period`+past+` LIMIT 1), $5)`,
		pastUnit(len(days)), dimension, days[len(days)-1], day, days[0])
}

// keepPasts makes the sums that are missing, each in a short commit of its own.
func (m *Meter) keepPasts(ctx context.Context) error {
	for _, span := range pastSpans {
		for _, dimension := range []Dimension{ByMember, ByCapability} { // the others have few names
			if err := m.keepPast(ctx, dimension, span); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *Meter) keepPast(ctx context.Context, dimension Dimension, span int) error {
	unlock, err := m.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	unit, days := pastUnit(span), lastDays(time.Now().In(m.config.Catalog.Now().Zone), span)
	today, kept := days[span-1], false
	err = m.config.DB.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM usage_counts WHERE unit = $1 AND dimension = $2 AND period = $3)`,
		unit, dimension, today).Scan(&kept)
	if err != nil || kept {
		return err
	}
	sums, err := m.sum(ctx, selectByName+` FROM usage_counts WHERE unit = $1 AND dimension = $2 AND period >= $3 AND period < $4`,
		day, dimension, days[0], today)
	if err != nil || len(sums) == 0 {
		return err
	}
	past := rows{}
	for name, sum := range sums {
		for currency, c := range sum {
			past[rowKey{unit, dimension, today, name, currency}] = c
		}
	}
	return m.config.DB.Write(ctx, func(tx *db.Tx) error {
		if _, err := tx.Exec(ctx, `DELETE FROM usage_counts WHERE unit = $1 AND dimension = $2`, unit, dimension); err != nil {
			return err
		}
		return past.store(ctx, tx)
	})
}

// dropPasts removes the sums that may take in a day whose counts are changing.
func dropPasts(ctx context.Context, tx *db.Tx, changing string) error {
	var units []string
	for _, span := range pastSpans {
		units = append(units, pastUnit(span))
	}
	var where db.Where
	db.In(&where, "unit", units...)
	db.In(&where, "dimension", dimensions...)
	where.And("period > ?", changing)
	_, err := tx.Exec(ctx, `DELETE FROM usage_counts`+where.String(), where.Args...)
	return err
}
