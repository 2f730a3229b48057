package tests

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkLargeCalls sets governed reads on the large installation beside those on an empty one.
func BenchmarkLargeCalls(b *testing.B) {
	upstream := startUpstream(b)
	reading := func(name string, s *server) contender {
		// The CRM has moved since the installation was generated, which sends its capabilities back to review.
		withCRM(s, upstream).Start().SignIn("admin", password).
			Post("/admin/reviews", object{"verdicts": []object{{"code": "crm_list_customers", "status": "published"}}}).Want(http.StatusNoContent)
		token := pooled(s.SignIn("owner", password).Assistant())
		return contender{name, func(int64) error { return token.Call("crm_list_customers", nil).holding("[redacted]") }, []*process{s.process}}
	}
	contest(b, clients, reading("empty", newServer(b)), reading("large", large().installation(b)))
}

// BenchmarkConsole asks for each list, chart and search on the large installation and on a tenth of it, in turn.
func BenchmarkConsole(b *testing.B) {
	const repeats = 11
	var admins []*client
	var fillers []*strings.Replacer
	for _, z := range []size{tenth(), large()} {
		admin := pooled(z.installation(b).Start().SignIn("admin", password))
		memberID := func(number int) string { return admin.Get("/admin/members?q=" + loginOf(number)).Text("items.0.id") }
		admins, fillers = append(admins, admin), append(fillers, strings.NewReplacer(
			"{busy}", memberID(0), "{quiet}", memberID(z.members-1), "{common}", codeOf(0), "{rare}", codeOf(z.capabilities-1),
			"{middle}", strconv.Itoa(z.entries/2), "{old}", time.Now().UTC().AddDate(0, 0, 10-loggedDays).Format(time.RFC3339),
			"{hour}", time.Now().UTC().Add(-time.Hour).Format(time.RFC3339), "{chinese}", url.QueryEscape("查询发票"), "{vague}", url.QueryEscape("帮我看看上个月的出差申请"),
			"{proposal}", admin.Get("/admin/audit?action=item.apply&cursor=10000").Text("items.0.reference"),
			"{trace}", admin.Get("/admin/traces?memberId="+memberID(0)).Text("items.0.id")))
	}
	for path := range strings.FieldsSeq(`
		/admin/audit /admin/audit?cursor={middle} /admin/audit?memberId={busy} /admin/audit?memberId={quiet} /admin/audit?reference={proposal}
		/admin/audit?action=item.apply /admin/audit?action=connection.add /admin/audit?outcome=system_failed /admin/audit?outcome=unknown
		/admin/audit?subject={common} /admin/audit?subject={rare} /admin/audit?subject={rare}&outcome=system_failed
		/admin/audit?record=SO-2027-0042 /admin/audit?until={old} /admin/audit?from={hour}&action=item.apply /admin/audit?memberId={busy}&outcome=unknown /admin/audit?memberId={busy}&until={old} /me/activity
		/admin/usage?days=1 /admin/usage?days=90 /admin/usage?days=365 /admin/usage?days=90&by=member&name={busy}
		/admin/usage/member?days=1 /admin/usage/member?days=30 /admin/usage/member?days=365 /admin/usage/capability?days=90 /admin/usage/agent?days=90
		/admin/traces /admin/traces?troubled=true /admin/traces?memberId={quiet} /admin/traces?agent=agent1&troubled=true /admin/traces?memberId={quiet}&agent=agent1 /admin/traces/{trace}
		/admin/capabilities /admin/capabilities?status=pending /admin/capabilities?q=invoices /admin/capabilities?q={chinese} /admin/capabilities?q={vague}
		/capabilities /capabilities?q={chinese} /rules/capabilities /admin/connections /me/connections
		/admin/members /admin/members?q=team7 /admin/members/unmapped /admin/roles /admin/test-members
		/agents /admin/agents /admin/skills /admin/suites /admin/embeddings /admin/unknown /admin/feedback /admin/documents /admin/apps /proposals /conversations`) {
		b.Run(strings.ReplaceAll(path[1:], "/", "."), func(b *testing.B) {
			var times [2][]time.Duration
			for range repeats {
				for i, admin := range admins {
					times[i] = append(times[i], timed(func() { admin.Get(fillers[i].Replace(path)).Want(http.StatusOK) }))
				}
			}
			reportBeside(b, "ms", milliseconds(median(times[1])), "tenth", milliseconds(median(times[0])))
			b.ReportMetric(milliseconds(times[1][0]), "first-ms")
		})
	}
}

// BenchmarkVerify runs audit verify on the large log, and on a tenth of it to show what its memory depends on.
func BenchmarkVerify(b *testing.B) {
	var rates, peaks []float64
	for _, z := range []size{tenth(), large()} {
		command := exec.Command(binary(b), append([]string{"audit", "verify"}, z.installation(b).Storage...)...)
		began, p, peak := time.Now(), startProcess(b, command), 0.0
		for running := true; running; {
			select {
			case <-p.ended:
				running = false
			case <-time.After(20 * time.Millisecond):
				peak = max(peak, megabytes(p, "VmHWM"))
			}
		}
		if p.Wait() != 0 {
			b.Fatal(p.Output())
		}
		entries := must(strconv.ParseFloat(p.Await(`(\d+) entries`), 64))
		rates, peaks = append(rates, entries/time.Since(began).Seconds()), append(peaks, peak)
		b.ReportMetric(entries/(command.ProcessState.UserTime()+command.ProcessState.SystemTime()).Seconds(), "entries/cpu-s")
	}
	reportBeside(b, "entries/s", rates[1], "tenth", rates[0])
	reportBeside(b, "peak-MB", peaks[1], "tenth", peaks[0])
}

// BenchmarkStart times a restart until /healthz answers, and reads the memory once each background job that runs often has run.
func BenchmarkStart(b *testing.B) {
	const repeats, settling = 5, 6 * time.Second
	servers := []*server{newServer(b).Start(), large().installation(b).Start()}
	var times [2][]time.Duration
	for range repeats {
		for i, s := range servers {
			s.Stop()
			times[i] = append(times[i], timed(func() { newClient(b, s.Start().URL).Get("/healthz").Want(http.StatusOK) }))
		}
	}
	time.Sleep(settling)
	reportBeside(b, "ms", milliseconds(median(times[1])), "empty", milliseconds(median(times[0])))
	reportBeside(b, "idle-MB", megabytes(servers[1].process, "VmRSS"), "empty", megabytes(servers[0].process, "VmRSS"))
}

// reportBeside reports a figure, that of a baseline, and their ratio.
func reportBeside(b *testing.B, unit string, figure float64, baselineName string, baseline float64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(figure, unit)
	b.ReportMetric(baseline, baselineName+"-"+unit)
	b.ReportMetric(figure/baseline, unit+"/"+baselineName)
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func median(times []time.Duration) time.Duration { return percentile(times, 50) }

func percentile(times []time.Duration, percent int) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)*percent/100]
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// megabytes reads a line of a process's status, such as VmRSS. It is zero outside Linux.
func megabytes(p *process, name string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid))
	if match := regexp.MustCompile(name + `:\s*(\d+) kB`).FindSubmatch(status); match != nil {
		return must(strconv.ParseFloat(string(match[1]), 64)) * 1024 / 1e6
	}
	return 0
}
