package audit

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/db"
)

func TestTheIndexChangesNoList(t *testing.T) {
	t.Parallel()
	l, random, first := newLog(t, 0), rand.New(rand.NewPCG(1, 2)), time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	// Each value is much rarer than the one before it.
	skewed := func(values ...string) string { return values[min(int(random.ExpFloat64()/3.5), len(values)-1)] }
	const commits, perCommit = 24, 300
	for commit := range commits {
		err := l.Write(t.Context(), Server, func(tx *Tx) error {
			tx.Now = db.At(first.Add(time.Duration(commit+random.IntN(9)) * time.Hour)) // clocks can be set back
			for range perCommit {
				tx.Record(Entry{Action: skewed("a", "b", "c"), Subject: skewed("a", "", "c"), Outcome: skewed("a", "b", "c")})
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := l.Index(t.Context()); err != nil {
		t.Fatal(err)
	}
	if indexed, err := l.indexed(t.Context()); indexed != 3*blockSize {
		t.Fatalf("%d entries are indexed: %v", indexed, err)
	}
	value := func() string { return []string{"", "", "", "a", "b", "c", "none"}[random.IntN(7)] }
	moment := func() (at time.Time) {
		if random.IntN(3) == 0 {
			at = first.Add(time.Duration(random.IntN(commits+9)) * time.Hour)
		}
		return at
	}
	number := func() int64 {
		return []int64{0, 0, blockSize, blockSize + 1, random.Int64N(commits * perCommit)}[random.IntN(5)]
	}
	for range 300 {
		f := Filter{Action: value(), Subject: value(), Outcome: value(), From: moment(), Until: moment(), Before: number(), After: number() / 2, Limit: 1 + random.IntN(20)}
		got, err := l.List(t.Context(), f)
		want, failure := l.selected(t.Context(), f)
		if err != nil || failure != nil || !slices.EqualFunc(got, want, func(a, b Record) bool { return a.Seq == b.Seq }) {
			t.Fatalf("%+v lists %d entries (%v), and without the index %d (%v)", f, len(got), err, len(want), failure)
		}
	}
}
