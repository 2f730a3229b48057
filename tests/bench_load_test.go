package tests

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// clients is how many callers a benchmark has at once, unless it says otherwise.
const clients = 32

var (
	roundLength = flag.Duration("round", 1500*time.Millisecond, "how long a benchmark drives one contender at a time")
	rounds      = flag.Int("rounds", 5, "how many rounds a benchmark takes the median of")
)

// contender is one way of doing a benchmark's work.
type contender struct {
	name string
	// call does the work once. No two calls get the same number.
	call func(n int64) error
	// servers are the processes whose CPU time is counted.
	servers []*process
}

// figures are what a contender achieved.
type figures struct {
	perSecond float64
	p50, cpu  time.Duration
}

// contest drives the contenders in turn, round after round, so that a change in the machine's speed
// meets them all. It returns the medians of each, and reports them with their ratio to the first's.
func contest(b *testing.B, callers int, contenders ...contender) []figures {
	b.Helper()
	results, medians := make([][]figures, len(contenders)), make([]figures, len(contenders))
	for round := range *rounds + 1 {
		for i, c := range contenders {
			if round == 0 {
				c.drive(b, callers, *roundLength/3) // to warm it up
			} else {
				results[i] = append(results[i], c.drive(b, callers, *roundLength))
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, c := range contenders {
		f := figures{medianBy(results[i], func(f figures) float64 { return f.perSecond }),
			medianBy(results[i], func(f figures) time.Duration { return f.p50 }), medianBy(results[i], func(f figures) time.Duration { return f.cpu })}
		medians[i] = f
		b.Logf("%-18s %6.0f calls/s  %.2f of %s  p50 %6.2f ms  %4d µs of CPU a call",
			c.name, f.perSecond, f.perSecond/medians[0].perSecond, contenders[0].name, milliseconds(f.p50), f.cpu.Microseconds())
		if i > 0 {
			b.ReportMetric(f.perSecond/medians[0].perSecond, c.name+"/"+contenders[0].name)
		}
	}
	return medians
}

func medianBy[E any, V cmp.Ordered](list []E, value func(E) V) V {
	return value(slices.SortedFunc(slices.Values(list), func(a, b E) int { return cmp.Compare(value(a), value(b)) })[len(list)/2])
}

var callNumber atomic.Int64

// drive has each caller make its next call as soon as the last is answered.
func (c contender) drive(b *testing.B, callers int, length time.Duration) figures {
	b.Helper()
	latencies := make([][]time.Duration, callers)
	var calling sync.WaitGroup
	began, cpuBefore := time.Now(), cpuTime(c.servers...)
	for i := range callers {
		calling.Go(func() {
			for sent := time.Now(); sent.Sub(began) < length; sent = time.Now() {
				if err := c.call(callNumber.Add(1)); err != nil {
					b.Errorf("%s: %v", c.name, err)
					return
				}
				latencies[i] = append(latencies[i], time.Since(sent))
			}
		})
	}
	if calling.Wait(); b.Failed() {
		b.FailNow()
	}
	elapsed, all := time.Since(began), slices.Concat(latencies...)
	return figures{float64(len(all)) / elapsed.Seconds(), median(all), (cpuTime(c.servers...) - cpuBefore) / time.Duration(len(all))}
}

// cpuTime is what processes have used so far. It is zero outside Linux.
func cpuTime(processes ...*process) (total time.Duration) {
	for _, p := range processes {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.command.Process.Pid))
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 12 {
			user, _ := strconv.Atoi(fields[11])
			system, _ := strconv.Atoi(fields[12])
			total += time.Duration(user+system) * 10 * time.Millisecond
		}
	}
	return total
}

// pooled makes a client keep its connections, as one under load would.
func pooled(c *client) *client {
	c.HTTP.Transport, c.HTTP.Timeout = &http.Transport{MaxIdleConnsPerHost: clients}, 0
	return c
}

// holding fails unless a reply succeeded, is JSON and has a text in it.
func (r reply) holding(text string) error {
	if r.Status/100 != 2 || !bytes.Contains(r.Body, []byte(text)) || !json.Valid(r.Body) {
		return fmt.Errorf("%s answered %d without %s: %.300s", r.request, r.Status, text, r.Body)
	}
	return nil
}
