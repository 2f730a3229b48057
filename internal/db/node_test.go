package db_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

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
