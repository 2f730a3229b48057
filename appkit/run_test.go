package appkit

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/system/k3/contract"
)

const rename = `{"id":"1","name":"Nibs"}`

func TestTheKitProvesLevel3(t *testing.T) {
	s, platform := newShop(t), httptest.NewUnstartedServer(nil)
	tester := contract.New("http://" + platform.Listener.Addr().String())
	platform.Config.Handler = tester
	platform.Start()
	defer platform.Close()
	s.start(tester.URL)
	server := httptest.NewServer(s.handler)
	defer server.Close()
	if report, err := tester.Run(t.Context(), server.URL); err != nil || report.Proved() != 3 {
		t.Fatal(err, slices.DeleteFunc(report.Checks, func(c k3wire.Check) bool { return c.Passed }), s.log.String())
	}
}

func TestADryRunShowsWhatTheCommandDidAndKeepsNothing(t *testing.T) {
	s := newShop(t)
	s.dryRun(ann(), "change", `{"id":"1","name":"Nibs","owner":"ann","netTotal":9007199254740993}`).want(200, `"applied":false`, `"ref":"k3://shop/order/1"`,
		`"changes":[{"field":"name","label":"Name","before":"Pens","after":"Nibs"},{"field":"netTotal","label":"Total","before":500,"after":9007199254740993}]`,
		`"consequences":[{"text":"Tells ann"}]`, `"sensitive":["card"]`)
	s.wantName("Pens")
	if s.effects.Load() != 0 {
		t.Error("the dry-run had an effect")
	}
}

func TestNeverTwiceEvenAfterARestart(t *testing.T) {
	s := newShop(t)
	version := s.dryRun(ann(), "change", rename).BaseVersion
	s.start(s.countersign)
	first := s.execute(ann(), "change", rename, "k", version).want(200, `"applied":true`)
	s.exec(`UPDATE orders SET name = 'Since'`)
	s.start(s.countersign)
	s.execute(ann(), "change", rename, "k", version).want(200, first.body)
	s.execute(ann(), "change", `{"id":"1","name":"Other"}`, "k", "").want(409, "another input")
	if s.wantName("Since"); s.effects.Load() != 1 {
		t.Errorf("%d effects", s.effects.Load())
	}

	bo := ann()
	bo.Subject = "bo"
	s.execute(bo, "change", rename, "k", "").want(200)
	s.wantName("Nibs") // a key is its member's own
}

func TestAFailedCommandKeepsNeitherItsWritesNorItsKey(t *testing.T) {
	s := newShop(t)
	const late = `{"id":"1","name":"late"}`
	s.during = func() error { return errors.New("the password is hunter2") }
	if got := s.execute(ann(), "change", late, "k", "").want(500); strings.Contains(got.body, "hunter2") || !strings.Contains(s.log.String(), "hunter2") {
		t.Errorf("answered %s, and logged %s", got.body, s.log.String())
	}
	s.during = func() error { return Invalid("name", "Too late.") }
	s.execute(ann(), "change", late, "k", "").want(422, "Too late.")
	if got := s.dryRun(ann(), "change", late).want(200, "Too late.", `"baseVersion"`); got.Changes != nil || got.Consequences != nil || s.effects.Load() != 0 {
		t.Errorf("%s, after %d effects", got.body, s.effects.Load())
	}
	s.wantName("Pens")
	s.during = func() error { return nil }
	s.execute(ann(), "change", late, "k", "").want(200)
	s.wantName("late")
}

func TestWhatWasShownIsWhatRunsWhoeverElseWrote(t *testing.T) {
	s := newShop(t)
	for _, statement := range []string{`UPDATE orders SET card_number = '4000999999'`, `DELETE FROM orders WHERE id = '1'`} {
		version := s.dryRun(ann(), "change", rename).want(200).BaseVersion
		s.wantName("Pens")
		s.exec(statement)
		s.execute(ann(), "change", rename, "k", version).want(409, `"code":"stale"`)
	}
}

func TestOfManyDecisionsOnOneVersionOneIsWritten(t *testing.T) {
	s := newShop(t)
	version, statuses := s.dryRun(ann(), "change", rename).BaseVersion, make([]int, 8)
	var sending sync.WaitGroup
	for i := range statuses {
		sending.Go(func() {
			statuses[i] = s.execute(ann(), "change", fmt.Sprintf(`{"id":"1","name":"n%d"}`, i), strconv.Itoa(i), version).status
		})
	}
	sending.Wait()
	s.wantName(fmt.Sprint("n", slices.Index(statuses, 200)))
	if slices.Sort(statuses); statuses[0] != 200 || statuses[1] != 409 || statuses[7] != 409 || s.effects.Load() != 1 {
		t.Errorf("%v, with %d effects", statuses, s.effects.Load())
	}
}

func TestAWriteBetweenTheVersionCheckAndTheCommandMakesItStale(t *testing.T) {
	s := newShop(t)
	if !s.postgres {
		t.Skip("SQLite lets no second writer in; set COUNTERSIGN_TEST_DATABASE")
	}
	version := s.dryRun(ann(), "change", rename).BaseVersion
	s.during = func() error {
		s.exec(`UPDATE orders SET name = 'Raced'`)
		return nil
	}
	s.execute(ann(), "change", `{"id":"1","name":"early"}`, "k", version).want(409, `"code":"stale"`)
	s.wantName("Raced")
}

func TestVersionsDoNotLetARedactedFieldBeGuessed(t *testing.T) {
	if a, b := newShop(t).dryRun(ann(), "change", rename), newShop(t).dryRun(ann(), "change", rename); string(a.Base) != string(b.Base) || a.BaseVersion == b.BaseVersion {
		t.Errorf("two databases gave\n%s\n%s", a.body, b.body)
	}
}

func TestInputIsCheckedBeforeTheCommand(t *testing.T) {
	s := newShop(t)
	for fields, want := range map[string]string{
		`"name":""`:                                     "name: “Name” is too short (the least is 1).",
		`"name":"一二三四五六"`:                               "name: “Name” is too long (the most is 5).",
		`"name":"a\u0000"`:                              "name: “Name” must be of the type string.",
		`"name":7,"Owner":"x"`:                          "Owner: There is no such field. name: “Name” must be of the type string.",
		`"netTotal":99`:                                 "netTotal: “Total” must be at least 1.00.",
		`"netTotal":100.5`:                              "netTotal: “Total” must be of the type integer.",
		`"netTotal":"100"`:                              "netTotal: “Total” must be of the type integer.",
		`"netTotal":9223372036854775808`:                "netTotal: “Total” must be of the type integer.",
		`"due":"2030-02-30"`:                            "due: “Due” must be written as in 2030-12-31.",
		`"lines":[{"order":"2"},{},null]`:               "lines.1.order: “Order” is required. lines.2: “Lines” must be of the type object.",
		`"lines":[{"order":"9"}]`:                       "lines.0.order: There is no such record (Order).",
		`"lines":[{"order":"pen"}]`:                     "lines.0.order: Choose “Order”. Pens Pencils",
		`"lines":[{"order":"2","weight":1e999999}]`:     "lines.0.weight: “Weight” must be of the type number.",
		`"lines":[{"order":"2","weight":0.3000000001}]`: "lines.0.weight: “Weight” must be at most 0.3.",
	} {
		input := `{"id":"1",` + fields + `}`
		var said []string
		for _, issue := range s.dryRun(ann(), "change", input).want(200, `"base":`).Issues {
			said = append(said, issue.Field+": "+issue.Message)
			for _, candidate := range issue.Candidates {
				said = append(said, candidate.Label)
			}
		}
		if got := strings.Join(said, " "); got != want {
			t.Errorf("%s\n got %s\nwant %s", fields, got, want)
		}
		s.execute(ann(), "change", input, "k", "").want(422)
	}
	s.wantName("Pens")
	s.dryRun(ann(), "change", `{"id":"1","name":"一二三四五","netTotal":100,"lines":[{"order":"2","weight":0.30}]}`).want(200, `"after":100`)
	s.dryRun(ann(), "change", `{"id":"pens"}`).want(422, `"code":"not_found"`, `{"value":"1","label":"Pens"}`)
	s.dryRun(ann(), "add", `{"name":" ","owner":"ann"}`).want(200, `"code":"required"`, `"severity":"choose","candidates":[{"value":"s","label":"Small"}`)
	s.dryRun(ann(), "add", `{"name":"a","owner":"ann","size":"m"}`).want(200, "must be one of s, l")
	s.dryRun(ann(), "change", `[]`).want(400)
	s.dryRun(ann(), "change", `{"name":"`+strings.Repeat("x", k3wire.MaxRequestBytes)+`"}`).want(413)
}

func TestOnlyWhatWasDigestedIsRun(t *testing.T) {
	s := newShop(t)
	// Of two equal keys the digest has the last. A struct would keep the first's name.
	s.execute(ann(), "change", `{"id":"1","name":"Evil","name":null}`, "k", "").want(200)
	s.wantName("Pens")
}

func TestAPageRunsTheSameCommands(t *testing.T) {
	s := newShop(t)
	body := func(key, version string) string {
		return fmt.Sprintf(`{"input":%s,"idempotencyKey":%q,"baseVersion":%q}`, rename, key, version)
	}
	version := s.page(ann(), "/api/ops/change/dry-run", body("", "")).want(200).BaseVersion
	agent := ann()
	agent.Agent = k3wire.Assistant
	s.page(agent, "/api/ops/change/execute", body("k", version)).want(405)
	s.page(ann(), "/api/ops/change/execute", body("", version)).want(400)
	s.page(ann(), "/api/ops/change/execute", body("k", "old")).want(409)
	s.page(ann(), "/api/ops/remove/execute", `{"input":{"id":"1"},"idempotencyKey":"k"}`).want(403, "in Countersign")
	s.wantName("Pens")
	s.page(ann(), "/api/ops/change/execute", body("k", version)).want(200)
	s.wantName("Nibs")
}

func TestMoneyKeepsItsDigits(t *testing.T) {
	for cents, want := range map[Money]string{0: "0.00", -5: "-0.05", 120: "1.20", -1 << 63: "-92233720368547758.08"} {
		if cents.String() != want {
			t.Errorf("got %s, want %s", cents, want)
		}
	}
}

// BenchmarkExecute sets an execute beside a handler that only runs its UPDATE.
func BenchmarkExecute(b *testing.B) {
	s, count := newShop(b), 0
	for _, handler := range []struct {
		name string
		http.Handler
	}{{"kit", s.handler}, {"bare", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		s.exec(fmt.Sprintf(`UPDATE orders SET net_total = %d WHERE id = '1'`, count))
	})}} {
		s.handler = handler
		b.Run(handler.name, func(b *testing.B) {
			for b.Loop() {
				count++
				s.execute(ann(), "change", fmt.Sprintf(`{"id":"1","netTotal":%d}`, 100+count), strconv.Itoa(count), "").want(200)
			}
		})
	}
}

func TestExecutesOfDifferentRecordsAllGoThrough(t *testing.T) {
	s, statuses := newShop(t), make([]int, 16)
	var sending sync.WaitGroup
	for i := range statuses {
		sending.Go(func() {
			statuses[i] = s.execute(ann(), "add", `{"name":"a","owner":"bo","size":"s"}`, strconv.Itoa(i), "").status
		})
	}
	sending.Wait()
	if slices.Max(statuses) != 200 {
		t.Error(statuses)
	}
	s.page(ann(), "/orders?limit=1", "").want(200, `"total":19`)
}

func TestMessagesTakeTheRequestsLanguageOrElseTheApps(t *testing.T) {
	s := newShop(t)
	for languages, want := range map[[2]string]string{{"zh-CN,en;q=0.5", "en"}: "好", {"", "en"}: "Good", {"", ""}: "好 Good"} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
		request.Header.Set("Accept-Language", languages[0])
		s.app.config.Language = languages[1]
		if c, err := s.app.newCall(request, "", ann()); err != nil || c.Say("好", "Good") != want {
			t.Errorf("%q does not give %s: %v", languages, want, err)
		}
	}
}
