package tests

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/internal/db/dbtest"
	"github.com/countersign/countersign/internal/gate/gatetest"
)

const crmToken = "the-crm-shared-token"

// serveCRM starts the product on the bundle in testdata/crm.
func serveCRM(t *testing.T) (*server, *gatetest.CRM) {
	t.Parallel()
	crm := gatetest.NewCRM(t)
	return serveBundle(t, crm.URL), crm
}

func serveBundle(t testing.TB, crmURL string) *server { return withCRM(newServer(t), crmURL).Start() }

// withCRM has a server apply the CRM's bundle when it starts.
func withCRM(s *server, crmURL string) *server {
	folder := s.t.TempDir()
	bundle := filepath.Join(folder, "bundle.yaml")
	text, _ := os.ReadFile("testdata/crm/bundle.yaml")
	if err := os.CopyFS(folder, os.DirFS("testdata/crm")); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(bundle, []byte(strings.Replace(string(text), "CRM_URL", crmURL, 1)), 0o600); err != nil {
		s.t.Fatal(err)
	}
	s.Flags, s.Env = []string{"--bundle", bundle}, []string{"PASSWORD=" + password, "CRM_TOKEN=" + crmToken}
	return s
}

func wantWrites(t *testing.T, crm *gatetest.CRM, count int) {
	t.Helper()
	if writes := crm.Writes(); len(writes) != count {
		t.Fatalf("the CRM received %d writes, want %d: %v", len(writes), count, writes)
	}
}

func wantCommand(t *testing.T, code int, part string, args ...string) {
	t.Helper()
	if output, got := runCommand(t, args...); got != code || !strings.Contains(output, part) {
		t.Fatalf("%v exits %d with %q, want %d with %q", args, got, output, code, part)
	}
}

func TestTheMainJobOverREST(t *testing.T) {
	s, crm := serveCRM(t)
	browser, admin := s.SignIn("owner", password), s.SignIn("admin", password)
	assistant := browser.Assistant()
	assistant.Call("crm_list_customers", object{"owner": "2077"}).Want(http.StatusOK).
		Has("result.list.*.id", "[1,2]").Has("result.list.0.phone", "[redacted]").Has("result.total", "")
	assistant.Call("crm_refund", nil).Want(http.StatusForbidden).Has("code", "funds_refused").Has("params.link", "https://crm.example/refunds")

	const phone = "13700009999"
	draft := assistant.Call("crm_update_customer", object{"id": 1, "phone": phone, "credit": json.Number("9007199254740993")}).
		Want(http.StatusAccepted).Has("proposal.items.0.changes.*.after", `["[redacted]",9007199254740993]`)
	id := draft.Text("proposal.id")
	assistant.Apply(draft).Want(http.StatusForbidden).Has("code", "browser_only")
	admin.Apply(draft).Want(http.StatusNotFound)
	// A mail scanner follows the link, and may have the member's cookie.
	browser.Get("/../../proposals/" + id).Want(http.StatusOK)
	browser.Get("/proposals/" + id + "/apply").Want(http.StatusNotFound)
	wantWrites(t, crm, 0)

	s.Stop()
	s.Start()
	browser.Get("/proposals/"+id).Want(http.StatusOK).Has("items.0.changes.0.before", gatetest.OwnPhone).Has("items.0.changes.0.after", phone)
	var confirmations sync.WaitGroup
	replies := make([]reply, 32)
	for i := range replies {
		confirmations.Go(func() { replies[i] = browser.Apply(draft) })
	}
	confirmations.Wait()
	for _, confirmed := range replies {
		confirmed.Want(http.StatusOK).Has("items.0.state", "applied").Has("items.0.result.credit", "9007199254740993")
	}
	wantWrites(t, crm, 1)
	admin.Get("/admin/audit?reference="+id).Want(http.StatusOK).
		Has("items.*.outcome", `["applied","executing","ok","not_found","browser_only","pending"]`).Has("items.1.detail.way", "draft")

	visible := slices.Concat([]byte(s.Output()), admin.Get("/admin/audit?limit=500").Body, admin.Get("/admin/connections").Body)
	files, _ := filepath.Glob(filepath.Join(s.Data, "*"))
	for _, file := range files {
		content, _ := os.ReadFile(file)
		visible = append(visible, content...)
	}
	for _, secret := range []string{phone, gatetest.OwnPhone, gatetest.OthersPhone, password, crmToken} {
		if strings.Contains(string(visible), secret) {
			t.Errorf("%q is in the log, the API or the data folder", secret)
		}
	}
}

func TestOnlyTheOwnerAppliesAndNotAnotherSitesPage(t *testing.T) {
	s, crm := serveCRM(t)
	browser := s.SignIn("owner", password)
	draft := browser.Call("crm_update_customer", object{"id": 1, "name": "x"}).Want(http.StatusAccepted)
	for name, value := range map[string]string{"Sec-Fetch-Site": "same-site", "Origin": "http://127.0.0.1:1"} {
		page := *browser
		page.Header = http.Header{name: {value}}
		page.Apply(draft).Want(http.StatusForbidden).Has("code", "cross_origin")
	}
	wantWrites(t, crm, 0)
}

// beginEndlessWrite returns once a write has reached the CRM, which never answers it.
func beginEndlessWrite(browser *client, crm *gatetest.CRM) (draft reply, confirmation *sync.WaitGroup) {
	draft = browser.Call("crm_update_customer", object{"id": 1, "name": "x"}).Want(http.StatusAccepted)
	arrived := make(chan struct{})
	crm.Handle("PATCH /customers/1", func(_ http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-r.Context().Done()
	})
	confirmation = new(sync.WaitGroup)
	confirmation.Go(func() { browser.Apply(draft) })
	<-arrived
	return draft, confirmation
}

func TestNeverTwiceAcrossACrash(t *testing.T) {
	s, crm := serveCRM(t)
	browser := s.SignIn("owner", password)
	draft, confirmation := beginEndlessWrite(browser, crm)
	s.Kill()
	confirmation.Wait()

	s.Start()
	browser.Apply(draft).Want(http.StatusOK).Has("items.0.state", "unknown")
	s.SignIn("admin", password).Get("/admin/unknown").Want(http.StatusOK).Has("items.0.id", draft.Text("proposal.id"))
	wantWrites(t, crm, 1)
	wantCommand(t, 0, "whole", append([]string{"audit", "verify"}, s.Storage...)...)
}

func TestAuditVerifyNamesARowThatWasChangedOrRemovedBehindTheTriggers(t *testing.T) {
	s, _ := serveCRM(t)
	s.SignIn("owner", password).Call("crm_list_customers", nil).Want(http.StatusOK)
	s.Kill()
	verify, source := append([]string{"audit", "verify"}, s.Storage...), filepath.Join(s.Data, "countersign.db")
	if len(s.Storage) > 2 {
		source = s.Storage[3]
	}
	wantCommand(t, 0, "whole", verify...)

	database := dbtest.Connect(t, source)
	dbtest.DropAuditTriggers(t, database)
	var last int
	if err := database.QueryRowContext(t.Context(), `SELECT MAX(seq) FROM audit_entries`).Scan(&last); err != nil {
		t.Fatal(err)
	}
	for _, step := range [][2]string{
		{fmt.Sprintf(`DELETE FROM audit_entries WHERE seq = %d`, last), fmt.Sprintf("entry %d is missing", last)},
		{`UPDATE audit_entries SET outcome = 'withdrawn' WHERE seq = 5`, "entry 5 was changed"},
		{`DELETE FROM audit_entries WHERE seq = 2`, "entry 2 is missing"},
	} {
		if err := dbtest.Exec(t, database, step[0]); err != nil {
			t.Fatal(err)
		}
		wantCommand(t, 1, step[1], verify...)
	}
	wantCommand(t, 1, "key", "audit", "verify", "--data", t.TempDir())
}

func TestAnInstallationIsOpenedOnlyWithItsKeyAndOnSQLiteByOneServer(t *testing.T) {
	t.Parallel()
	s := newServer(t).Start()
	s.Client().Post("/sessions", object{"login": "admin", "password": "admin"}).Want(http.StatusUnauthorized)
	s.SetUp()
	serve := append([]string{"serve", "--listen", "127.0.0.1:0"}, s.Storage...)
	if len(s.Storage) == 2 { // PostgreSQL takes several
		wantCommand(t, 1, "another Countersign server", serve...)
	}
	wantCommand(t, 1, "loopback", "demo", "--listen", ":0")
	s.Stop()
	wantCommand(t, 1, "real installation", "demo", "--listen", "127.0.0.1:0", "--data", s.Data)

	moved := filepath.Join(t.TempDir(), "key")
	if err := os.Rename(filepath.Join(s.Data, "key"), moved); err != nil {
		t.Fatal(err)
	}
	wantCommand(t, 1, "its key is not at", serve...)
	s.Storage = append(s.Storage, "--key-file", moved)
	output, _ := runCommand(t, append([]string{"reset-password", "admin"}, s.Storage...)...)
	_, token, _ := strings.Cut(strings.TrimSpace(output), "#")
	s.Start().Client().Post("/passwords", object{"token": token, "password": "another password"}).Want(http.StatusOK)
	if strings.Contains(s.Output(), "/setup") {
		t.Error("an installation that has an administrator prints a set-up link")
	}
}

func TestTheDemoKeepsItsDataAndSeparatesItsMembers(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	start := func(login string) (*process, *client) {
		demo := startProcess(t, exec.Command(binary(t), "demo", "--listen", "127.0.0.1:0", "--data", data))
		browser := newClient(t, demo.Await(`ready at (http://\S+)/`)+"/api/v1")
		browser.Post("/sessions", object{"login": login, "password": demo.Await(`password: (\S+)\n`)}).Want(http.StatusOK)
		return demo, browser
	}
	demo, browser := start("lina")
	browser.Call("office_list_todos", nil).Want(http.StatusOK).Has("result.list.*.id", "[201,202]")
	browser.Call("office_get_todo", object{"id": 101}).Want(http.StatusForbidden).Has("code", "out_of_scope")
	browser.Call("office_approve_todo", object{"id": 201}).Want(http.StatusForbidden).Has("code", "approval_refused")
	for code, arguments := range map[string]object{
		"office_comment_on_todo":   {"id": 201, "text": "Seen."},
		"office_create_expense":    {"title": "Lunch", "category": "meals", "amount": "35.00"},
		"office_delete_expense":    {"id": 401},
		"office_update_receivable": {"id": 601, "note": "Called."},
	} {
		browser.Apply(browser.Call(code, arguments).Want(http.StatusAccepted)).Want(http.StatusOK).Has("items.0.state", "applied")
	}
	browser.Apply(browser.Call("office_update_expense", object{"id": 402, "amount": "1.00"})).Has("items.0.state", "failed")
	if demo.Stop(); strings.Contains(demo.Output(), "WARN") {
		t.Errorf("the demo starts with warnings:\n%s", demo.Output())
	}

	_, browser = start("lina")
	browser.Call("office_get_todo", object{"id": 201}).Want(http.StatusOK).Has("result.comments.*.author", `["lina"]`)
	browser.Call("office_list_expenses", nil).Want(http.StatusOK).Has("result.list.*.amount", `["1860.00","35.00"]`)
}
