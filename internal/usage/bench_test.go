package usage

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
)

var entries = flag.Int("entries", 100_000, "the length of the benchmark's audit log")

// BenchmarkPage compares what the page asks for with one grouping of the log itself. The
// log spans 90 days, and its calls are spread evenly over 500 members and 200 capabilities.
func BenchmarkPage(b *testing.B) {
	f, m := newMeter(b)
	const days, perCommit = 90, 1000
	ctx, random, first := b.Context(), rand.New(rand.NewPCG(1, 2)), time.Now().AddDate(0, 0, -days)
	for written := 0; written < *entries; written += perCommit {
		f.Check(f.Log.Write(ctx, audit.Server, func(tx *audit.Tx) error {
			tx.Now = db.At(first.Add(days * 24 * time.Hour / time.Duration(*entries) * time.Duration(written+perCommit)))
			for i := range perCommit {
				tx.Actor = audit.Actor{MemberID: fmt.Sprint("member", random.IntN(500)), Door: "chat"}
				tx.Record(audit.Entry{Action: "capability.read", Subject: fmt.Sprint("capability", random.IntN(200)), Detail: detail{
					Conversation: "c", Turn: fmt.Sprintf("%09d", (written+i)/4), Agent: fmt.Sprint("agent", random.IntN(10)), Microseconds: random.Int64N(1e6)}})
			}
			return nil
		}))
	}
	began := time.Now()
	f.Check(m.CatchUp(ctx))
	b.Logf("counting %d entries from nothing took %v", *entries, time.Since(began))

	for _, span := range []int{1, days} {
		b.Run(fmt.Sprintf("days=%d/counts", span), func(b *testing.B) {
			for b.Loop() {
				_, err := m.Report(ctx, span, everything, "")
				f.Check(err)
				_, err = m.Ranking(ctx, span, ByMember)
				f.Check(err)
			}
		})
		b.Run(fmt.Sprintf("days=%d/log", span), func(b *testing.B) {
			for b.Loop() {
				f.Check(f.DB.QueryRowContext(ctx, `SELECT COUNT(*) FROM (SELECT COUNT(*) FROM audit_entries WHERE at >= $1 GROUP BY member_id, outcome) g`,
					db.At(time.Now().AddDate(0, 0, -span))).Scan(new(int)))
			}
		})
	}
}
