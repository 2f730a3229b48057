package usage

import (
	"cmp"
	"context"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/db"
)

// Figures are the counts of some stretch of time.
type Figures struct {
	Calls          int64   `json:"calls" doc:"Reads and proposals that were asked for, whatever came of them."`
	Failures       int64   `json:"failures" doc:"Calls, writes and turns in which something went wrong."`
	Refusals       int64   `json:"refusals" doc:"Calls, applies and messages that a rule or a limit refused."`
	Applied        int64   `json:"applied" doc:"Writes that were carried out."`
	Reads          Latency `json:"reads" doc:"How long business systems took."`
	Turns          Latency `json:"turns" doc:"How long whole answers took."`
	InputTokens    int64   `json:"inputTokens"`
	OutputTokens   int64   `json:"outputTokens"`
	UnpricedTokens int64   `json:"unpricedTokens" doc:"Those of models that had no price, and so are not in spend."`
	Spend          []Money `json:"spend"`
}

// Latency is in microseconds. A ranking has no percentiles.
type Latency struct {
	Count int64 `json:"count"`
	Mean  int64 `json:"mean"`
	P50   int64 `json:"p50,omitempty"`
	P95   int64 `json:"p95,omitempty"`
}

// Money is an amount, as a decimal.
type Money struct {
	Currency string `json:"currency"`
	Amount   string `json:"amount"`
}

// Row is the figures of one period, or of one name in a dimension.
type Row struct {
	Name  string `json:"name"`
	Title string `json:"title,omitempty" doc:"What the name is called today."`
	Figures
}

// Report is how usage went over time.
type Report struct {
	Zone   string  `json:"zone" doc:"The organisation's, whose days and hours these are."`
	Total  Figures `json:"total"`
	Series []Row   `json:"series" doc:"Each day, or each hour of today so far, named as 2027-01-02 or 2027-01-02T15."`
	Behind int64   `json:"behind" doc:"Audit entries that have yet to be counted."`
}

// Report covers the last days, today among them: of everything, or of one name in a dimension.
func (m *Meter) Report(ctx context.Context, days int, dimension Dimension, name string) (Report, error) {
	behind, err := m.freshen(ctx)
	if err != nil {
		return Report{}, err
	}
	if dimension == everything {
		name = ""
	}
	now := time.Now().In(m.config.Catalog.Now().Zone)
	unit, periods := day, lastDays(now, days)
	if days == 1 {
		unit, periods = hour, hoursSoFar(now)
	}
	// Naming the periods makes this a few look-ups, however many names the dimension has.
	var where db.Where
	where.And("unit = ? AND dimension = ? AND name = ?", unit, dimension, name)
	db.In(&where, "period", periods...)
	sums, err := m.sum(ctx, `SELECT period, currency, spread, `+countColumns+` FROM usage_counts`+where.String(), where.Args...)
	report, total := Report{Zone: now.Format("UTC-07:00"), Behind: behind}, purse{}
	for _, period := range periods {
		report.Series = append(report.Series, Row{Name: period, Figures: sums[period].figures()})
		for currency, c := range sums[period] {
			total.add(currency, *c)
		}
	}
	report.Total = total.figures()
	return report, err
}

// Ranking lists a dimension's names over the last days, the busiest first.
func (m *Meter) Ranking(ctx context.Context, days int, dimension Dimension) ([]Row, error) {
	if _, err := m.freshen(ctx); err != nil {
		return nil, err
	}
	sums, err := m.sumByName(ctx, dimension, lastDays(time.Now().In(m.config.Catalog.Now().Zone), days))
	rows := make([]Row, 0, len(sums))
	for name, sum := range sums {
		rows = append(rows, Row{name, m.title(dimension, name), sum.figures()})
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.Calls, a.Calls), cmp.Compare(b.InputTokens, a.InputTokens), cmp.Compare(a.Name, b.Name))
	})
	return rows, err
}

func (m *Meter) title(dimension Dimension, name string) string {
	switch dimension {
	case ByMember:
		return m.config.Members.Name(name)
	case ByCapability:
		if capability := m.config.Catalog.Now().Capability(name); capability != nil {
			return capability.Title()
		}
	case ByAgent:
		if agent := m.config.Library.Now().Agent(name); agent != nil {
			return agent.Name
		}
	default:
	}
	return ""
}

// sum adds up rows by their first column.
func (m *Meter) sum(ctx context.Context, query string, args ...any) (map[string]purse, error) {
	sums := map[string]purse{}
	_, err := db.List(ctx, m.config.DB, func(row db.Row) (name string, err error) {
		var currency string
		var c counts
		if err = row.Scan(c.after(&name, &currency, db.JSON(&c.spread))...); sums[name] == nil {
			sums[name] = purse{}
		}
		sums[name].add(currency, c)
		return name, err
	}, query, args...)
	return sums, err
}

func lastDays(now time.Time, days int) (periods []string) {
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC) // where no day lacks an hour
	for ago := days - 1; ago >= 0; ago-- {
		periods = append(periods, today.AddDate(0, 0, -ago).Format(dayLayout))
	}
	return periods
}

func hoursSoFar(now time.Time) (periods []string) {
	for h := range now.Hour() + 1 {
		periods = append(periods, time.Date(now.Year(), now.Month(), now.Day(), h, 0, 0, 0, time.UTC).Format(hourLayout))
	}
	return periods
}

// purse keeps counts by currency, since costs in two cannot be added.
type purse map[string]*counts

func (p purse) add(currency string, c counts) { addAt(p, currency, c) }

func (p purse) figures() Figures {
	var all counts
	f := Figures{Spend: []Money{}}
	for _, currency := range slices.Sorted(maps.Keys(p)) {
		c := p[currency]
		if all.add(*c); currency == "" {
			f.UnpricedTokens = c.inputTokens + c.outputTokens
		} else {
			f.Spend = append(f.Spend, Money{currency, decimal(c.cost)})
		}
	}
	f.Calls, f.Failures, f.Refusals, f.Applied = all.calls, all.failures, all.refusals, all.applied
	f.InputTokens, f.OutputTokens = all.inputTokens, all.outputTokens
	f.Reads, f.Turns = latencyOf(all.reads, all.readMicros, all.spread.Reads), latencyOf(all.turns, all.turnMicros, all.spread.Turns)
	return f
}

func latencyOf(count, microseconds int64, h histogram) Latency {
	return Latency{count, microseconds / max(count, 1), h.percentile(0.5, count), h.percentile(0.95, count)}
}

func decimal(billionths int64) string {
	return strings.TrimSuffix(strings.TrimRight(big.NewRat(billionths, 1e9).FloatString(model.CostPlaces), "0"), ".")
}
