package contract

import (
	"encoding/json"
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/examples/crm"
)

// runAgainst tests an app that is made once both addresses are known.
func runAgainst(t *testing.T, app func(url, countersign string) http.Handler) k3wire.Report {
	t.Helper()
	platform, server := httptest.NewUnstartedServer(nil), httptest.NewUnstartedServer(nil)
	tester := New("http://" + platform.Listener.Addr().String())
	tester.Patience = 0
	platform.Config.Handler, server.Config.Handler = tester, app("http://"+server.Listener.Addr().String(), tester.URL)
	for _, s := range []*httptest.Server{platform, server} {
		s.Start()
		t.Cleanup(s.Close)
	}
	report, err := tester.Run(t.Context(), server.URL)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func runFlawed(t *testing.T, flaw string) k3wire.Report {
	return runAgainst(t, func(url, countersign string) http.Handler {
		app := newFlawedApp(flaw, countersign)
		app.url = url
		return app
	})
}

func failures(report k3wire.Report) []k3wire.Check {
	return slices.DeleteFunc(slices.Clone(report.Checks), func(c k3wire.Check) bool { return c.Passed })
}

func TestAnAppWithoutAFlawProvesLevel3(t *testing.T) {
	if report := runFlawed(t, ""); report.Proved() != 3 || len(report.Checks) != len(slices.Concat(levels...)) {
		t.Fatalf("proved %d in %d checks: %+v", report.Proved(), len(report.Checks), failures(report))
	}
}

func TestEachCheckIsTheFirstToFailTheAppWithItsFlaw(t *testing.T) {
	for level, checks := range levels {
		for _, c := range checks {
			t.Run(c.id, func(t *testing.T) {
				t.Parallel()
				report := runFlawed(t, c.id)
				if failed := failures(report); len(failed) == 0 || failed[0].ID != c.id || failed[0].Detail == "" || report.Proved() != level-1 {
					t.Fatalf("proved %d, with the failures %+v", report.Proved(), failed)
				}
			})
		}
	}
}

func TestAnAppThatTrustsAnotherCountersignIsToldSo(t *testing.T) {
	failed := failures(runFlawed(t, "sign-in"))
	if len(failed) != 1 || !strings.Contains(failed[0].Detail, "Start a scratch copy of the app with http://127.0.0.1:") {
		t.Fatalf("%+v", failed)
	}
}

var update = flag.Bool("update", false, "write the CRM's report again")

func TestTheDemosReportIsWhatTheCRMProves(t *testing.T) {
	const path = "../../../../examples/crm/countersign/proof.json"
	report := runAgainst(t, func(url, countersign string) http.Handler {
		app, err := crm.Open(t.Context(), ":memory:", url, countersign)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = app.Close() })
		return app
	})
	if report.Proved() != 3 {
		t.Fatalf("proved %d: %+v", report.Proved(), failures(report))
	}
	if *update {
		text, _ := json.MarshalIndent(report, "", "  ")
		if err := os.WriteFile(path, append(text, '\n'), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var kept k3wire.Report
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &kept)
	}
	if report.TestedAt = kept.TestedAt; err != nil || !cmp.Equal(kept, report) {
		t.Fatalf("run this test with -update: %v\n%s", err, cmp.Diff(kept, report))
	}
}
