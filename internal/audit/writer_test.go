package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/countersign/countersign/internal/db"
)

func TestAShareThatFailsTakesBackOnlyItsOwnWork(t *testing.T) {
	l := newLog(t, 0)
	exec(t, l, `CREATE TABLE done (n BIGINT PRIMARY KEY)`)
	refusal := errors.New("refused")
	endings := []func(*Tx) error{
		func(*Tx) error { return nil },
		func(*Tx) error { return refusal },
		func(*Tx) error { panic("broken") },
		func(tx *Tx) error {
			_, err := tx.Exec(t.Context(), `INSERT INTO done (n) SELECT n FROM done`)
			return err
		},
	}
	var callers sync.WaitGroup
	var hooks atomic.Int64
	// The shares queue behind this transaction, and so meet in one commit or two.
	err := l.Write(t.Context(), Server, func(*Tx) error {
		var started sync.WaitGroup
		for n := range 40 {
			started.Add(1)
			callers.Go(func() {
				ctx, leave := context.WithCancel(t.Context())
				started.Done()
				err := l.WriteShared(ctx, Actor{MemberID: fmt.Sprint(n)}, func(tx *Tx) error {
					leave()
					tx.Record(Entry{Action: "item.propose"})
					tx.OnCommit(func() { hooks.Add(1) })
					if _, err := tx.Exec(ctx, `INSERT INTO done (n) VALUES ($1)`, n); err != nil {
						return err
					}
					return endings[n%len(endings)](tx)
				})
				if (err == nil) != (n%4 == 0) || errors.Is(err, refusal) != (n%4 == 1) {
					t.Errorf("share %d ends with %v", n, err)
				}
			})
		}
		started.Wait()
		return nil
	})
	if callers.Wait(); err != nil {
		t.Fatal(err)
	}
	for _, query := range []string{`SELECT n FROM done ORDER BY 1`, `SELECT CAST(member_id AS BIGINT) FROM audit_entries ORDER BY 1`} {
		kept, err := db.List(t.Context(), l.db, func(row db.Row) (n int, err error) { err = row.Scan(&n); return n, err }, query)
		if want := []int{0, 4, 8, 12, 16, 20, 24, 28, 32, 36}; err != nil || !slices.Equal(kept, want) || hooks.Load() != 10 {
			t.Errorf("%s gives %v, %v, after %d hooks", query, kept, err, hooks.Load())
		}
	}
}
