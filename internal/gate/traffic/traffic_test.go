package traffic_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/countersign/countersign/internal/gate/traffic"
)

func TestCallsWaitTheirTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, start := traffic.NewGuard(1), time.Now()
		if first, second := g.Enter(t.Context()), g.Enter(t.Context()); first != nil || !errors.Is(second, traffic.ErrBusy) || time.Since(start) != traffic.MaxWait {
			t.Fatalf("got %v, and %v after %v", first, second, time.Since(start))
		}
		time.AfterFunc(time.Second, g.Leave)
		if err := g.Enter(t.Context()); err != nil {
			t.Errorf("once the first had left: %v", err)
		}
	})
}

func TestAPauseLetsOneCallTryAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := traffic.NewGuard(100)
		want := func(when string, wanted error) {
			t.Helper()
			if err := g.Enter(t.Context()); !errors.Is(err, wanted) {
				t.Errorf("%s: got %v, want %v", when, err, wanted)
			}
		}
		for i := range 2*traffic.Threshold - 1 {
			g.Report(i != traffic.Threshold-1)
		}
		want("after failures that were not in a row", nil)
		g.Report(true)
		want("after a run of failures", traffic.ErrPaused)
		<-time.After(traffic.Pause)
		want("after the pause", nil)
		want("beside the call that is trying", traffic.ErrPaused)
		g.Report(false)
		want("once it has succeeded", nil)
	})
}
