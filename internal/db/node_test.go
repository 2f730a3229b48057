package db_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/db/dbtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSQLiteHasOneNodeAtATimeAndPostgreSQLKnowsWhoIsGone(t *testing.T) {
	t.Parallel()
	source := dbtest.Source(t)
	first, err := db.Open(t.Context(), source)
	must(t, err)
	must(t, first.Join(t.Context(), slog.Default()))
	second := dbtest.Connect(t, source)
	isGone := func(node db.Node) bool {
		gone, err := second.Gone(t.Context())
		must(t, err)
		return gone(node)
	}
	if err := second.Join(t.Context(), slog.Default()); errors.Is(err, db.ErrInUse) == first.Shared() || first.Shared() && isGone(first.Node()) {
		t.Fatalf("joining beside a live node gave %v", err)
	}
	if must(t, first.Close()); !first.Shared() {
		must(t, second.Join(t.Context(), slog.Default()))
	}
	for !isGone(first.Node()) { // the database ends its session in its own time
		time.Sleep(time.Millisecond)
	}
	if isGone(second.Node()) {
		t.Fatal("a node takes itself for gone")
	}
}

func TestANodeLoadsWhatOthersChangedOrEverythingAfterAGap(t *testing.T) {
	t.Parallel()
	source := dbtest.Source(t)
	writer, reader := dbtest.Connect(t, source), dbtest.Connect(t, source)
	if !writer.Shared() {
		t.Skip("several nodes need PostgreSQL: set COUNTERSIGN_TEST_DATABASE")
	}
	must(t, writer.Migrate(t.Context()))
	var loaded []string
	for _, topic := range []string{"a", "b"} {
		must(t, reader.Follow(t.Context(), topic, func(_ context.Context, _ db.Querier, key string) error {
			loaded = append(loaded, topic+key)
			return nil
		}))
	}
	change := func(topic string, keys int) {
		must(t, writer.Write(t.Context(), func(tx *db.Tx) error {
			for key := range keys {
				tx.Changed(topic, fmt.Sprint(key), func() {})
			}
			return nil
		}))
	}
	wantLoaded := func(want ...string) {
		t.Helper()
		loaded = nil
		if must(t, reader.Current(t.Context(), 0)); !slices.Equal(loaded, want) {
			t.Fatalf("loaded %q, want %q", loaded, want)
		}
	}
	change("b", 1)
	change("a", 1)
	change("a", 1)
	wantLoaded("a0", "b0")
	wantLoaded()
	change("a", 1000)
	wantLoaded("a")
	change("b", 1)
	must(t, dbtest.Exec(t, writer, `UPDATE changes SET at = 1`))
	change("a", 1)
	wantLoaded("a", "b")
	change("a", 1)
	change("b", 1)
	must(t, dbtest.Exec(t, writer, `UPDATE changes SET at = 1 WHERE topic = 'b'`)) // by a node whose clock is behind
	change("a", 1)
	wantLoaded("a", "b")
}

func TestNothingIsDecidedOnHalfOfAChange(t *testing.T) {
	t.Parallel()
	source := dbtest.Source(t)
	writer, reader := dbtest.Connect(t, source), dbtest.Connect(t, source)
	if !writer.Shared() {
		t.Skip("several nodes need PostgreSQL: set COUNTERSIGN_TEST_DATABASE")
	}
	must(t, writer.Migrate(t.Context()))
	var failure error
	must(t, reader.Follow(t.Context(), "roles", func(context.Context, db.Querier, string) error { return failure }))
	must(t, reader.Current(t.Context(), 0))
	must(t, writer.Write(t.Context(), func(tx *db.Tx) error {
		tx.Changed("roles", "", func() {})
		return nil
	}))
	failure = errors.New("not loaded yet")
	for _, age := range []time.Duration{0, time.Hour} {
		if err := reader.Current(t.Context(), age); !errors.Is(err, db.ErrCutOff) {
			t.Errorf("with an age of %v: %v", age, err)
		}
	}
}

func TestATransactionCanReadHoweverManyWaitForItsLock(t *testing.T) {
	t.Parallel()
	database := dbtest.Open(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var writers errgroup.Group
	for range 60 {
		writers.Go(func() error {
			return database.Write(ctx, func(tx *db.Tx) error {
				if _, err := tx.Spend(ctx, db.Allowance{Name: "one row", Size: 100, Refill: time.Hour}, 1); err != nil {
					return err
				}
				return database.Ping(ctx)
			})
		})
	}
	must(t, writers.Wait())
}

func TestAnAllowanceIsSpentAndGivenBack(t *testing.T) {
	t.Parallel()
	database, allowance := dbtest.Open(t), db.Allowance{Name: "tries", Size: 3, Refill: time.Hour}
	for i, c := range []struct {
		count int
		wait  time.Duration
	}{{2, 0}, {2, time.Hour}, {1, 0}, {3, 3 * time.Hour}, {-1, 0}, {1, 0}, {1, time.Hour}} {
		must(t, database.Write(t.Context(), func(tx *db.Tx) error {
			wait, err := tx.Spend(t.Context(), allowance, c.count)
			if wait.Round(time.Hour) != c.wait || (wait == 0) != (c.wait == 0) {
				t.Errorf("step %d waits %v, want %v", i, wait, c.wait)
			}
			return err
		}))
	}
}

func TestAnHourlyJobRunsOnOneNodeOnly(t *testing.T) {
	t.Parallel()
	source := dbtest.Source(t)
	first, second, runs := dbtest.Connect(t, source), dbtest.Connect(t, source), 0
	if !first.Shared() {
		t.Skip("several nodes need PostgreSQL: set COUNTERSIGN_TEST_DATABASE")
	}
	must(t, first.Migrate(t.Context()))
	for hour := 1; hour <= 2; hour++ {
		for _, node := range []*db.DB{first, second} {
			must(t, node.Once(t.Context(), "sync", time.Hour, func(context.Context) error {
				runs++
				return nil
			}))
		}
		if runs != hour {
			t.Fatalf("%d runs in %d hours", runs, hour)
		}
		must(t, dbtest.Exec(t, first, `UPDATE allowances SET full_at = full_at - $1`, int64(time.Hour-time.Minute)))
	}
}
