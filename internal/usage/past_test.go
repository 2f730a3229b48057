package usage

import (
	"testing"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/gate/catalog"
)

func TestARankingIsTheSameWithThePastSummed(t *testing.T) {
	t.Parallel()
	f, m := newMeter(t)
	f.Settings(func(s *catalog.Settings) { s.TimeZone = "UTC" })
	read := func(daysAgo ...int) {
		for _, ago := range daysAgo {
			f.Configure(func(tx *audit.Tx) error {
				tx.Now = db.At(time.Now().UTC().AddDate(0, 0, -ago))
				tx.Record(audit.Entry{Action: "capability.read", Subject: "list"})
				return nil
			})
		}
	}
	want := func(calls int64, summed bool) {
		t.Helper()
		rows, err := m.Ranking(t.Context(), 7, ByCapability)
		var has bool
		f.Check(f.DB.QueryRowContext(t.Context(), `SELECT EXISTS (SELECT 1 FROM usage_counts WHERE unit = $1)`, pastUnit(7)).Scan(&has))
		if err != nil || len(rows) != 1 || rows[0].Calls != calls || has != summed {
			t.Fatalf("got %+v (%v), summed %v; want %d calls, summed %v", rows, err, has, calls, summed)
		}
	}
	read(7, 6, 1, 0)
	want(3, false)
	f.Check(m.CatchUp(t.Context()))
	read(0)
	want(4, true)
	read(1) // as from a node whose clock is behind
	want(5, false)
	f.Check(m.CatchUp(t.Context()))
	want(5, true)
}
