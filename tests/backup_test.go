package tests

import (
	"database/sql"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/db/dbtest"
)

// usedDemo is a demo in which lina has done a little of everything, and has left some of it open.
type usedDemo struct {
	*server
	password           string
	lina, admin, token *client
	applied, pending   reply
	conversation       string
	claim, plan, run   string
}

// private is in all that lina writes.
const private = "蓝色信封"

func useDemo(t *testing.T) *usedDemo {
	t.Helper()
	d := &usedDemo{server: &server{t: t, Data: t.TempDir()}}
	d.Storage = []string{"--data", d.Data}
	d.process = startProcess(t, exec.Command(binary(t), "demo", "--listen", "127.0.0.1:0", "--data", d.Data))
	d.URL, d.password = d.Await(`ready at (http://\S+)/`), d.Await(`password: (\S+)\n`)
	d.lina, d.admin = d.SignIn("lina", d.password), d.SignIn("admin", d.password)
	d.token = d.lina.Assistant()
	changeSettings(d.admin, object{"adoption": "rules"})

	expense := object{"title": private, "category": "meals", "amount": "35.00"}
	d.applied = d.lina.Call("office_create_expense", expense).Want(http.StatusAccepted)
	d.lina.Apply(d.applied).Has("items.0.state", "applied")
	d.pending = d.token.Call("office_comment_on_todo", object{"id": 201, "text": private}).Want(http.StatusAccepted)
	d.lina.Post("/rules", object{"capability": "office_update_receivable", "version": d.admin.Get("/admin/capabilities/office_update_receivable").Value("version"),
		"fields": []string{"id", "note"}, "dailyCap": 5, "days": 7}).Want(http.StatusOK)

	d.conversation = "/conversations/" + d.lina.Post("/conversations", object{"agent": "office"}).Want(http.StatusOK).Text("id")
	call := func(code string, arguments object) {
		d.lina.Post(d.conversation+"/calls", object{"capability": code, "arguments": arguments}).Want(http.StatusOK)
	}
	call("office_list_expenses", object{})
	call("office_update_receivable", object{"id": 601, "note": private})
	d.lina.Get("/rules").Has("items.0.used", "1")
	d.run = "/flow-runs/" + d.lina.Post(d.conversation+"/flows", object{"flow": "reminders"}).Want(http.StatusOK).Text("run")
	d.lina.Get(d.run).Has("state", "waiting")
	for _, key := range d.lina.Get("/forms?agent=office").Value("items.*.key").([]any) {
		path := "/forms/" + d.lina.Post(d.conversation+"/forms", object{"key": key}).Want(http.StatusOK).Text("id")
		if strings.HasSuffix(key.(string), "travel-claim") {
			d.claim = path
		} else if strings.HasSuffix(key.(string), "travel-plan") {
			d.plan = path
		}
	}
	values := object{"destination": private, "date": "2027-01-05"}
	d.lina.Post(d.claim+"/commands", object{"revision": d.lina.Get(d.claim).Value("revision"), "action": "save", "values": values}).Want(http.StatusOK)
	d.SignIn("zhangwei", d.password).Call("office_create_expense", object{"title": "午餐", "category": "meals", "amount": "20.00"}).Want(http.StatusAccepted)
	d.admin.Get("/admin/traces").Want(http.StatusOK) // which counts usage up to now
	return d
}

func changeSettings(admin *client, changes object) {
	settings := object{}
	for _, name := range []string{"adoption", "writesStopped", "components", "timeZone", "limits", "retention"} {
		settings[name] = admin.Get("/admin/settings").Value(name)
	}
	maps.Copy(settings, changes)
	admin.Do(http.MethodPut, "/admin/settings", settings).Want(http.StatusOK)
}

// command adds the flags that say where the installation is kept.
func (s *server) command(args ...string) []string { return slices.Concat(args, s.Storage) }

// heir returns a place for a new installation, on the tests' database, with the same key.
func (s *server) heir() *server {
	heir := newServer(s.t)
	heir.Storage = append(heir.Storage, "--key-file", filepath.Join(s.Data, "key"))
	return heir
}

// rows reads every table of the installation by the database's own catalogue, and not by the code under test.
func (s *server) rows() map[string][]string {
	s.t.Helper()
	source, catalogue := filepath.Join(s.Data, "countersign.db"), `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'`
	if at := slices.Index(s.Storage, "--database"); at >= 0 {
		source, catalogue = s.Storage[at+1], `SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()`
	}
	database, tables := dbtest.Connect(s.t, source), map[string][]string{}
	names, err := db.List(s.t.Context(), database, db.Text, catalogue)
	for i := 0; err == nil && i < len(names); i++ {
		tables[names[i]], err = db.List(s.t.Context(), database, rowAsText, `SELECT * FROM `+names[i])
		slices.Sort(tables[names[i]])
	}
	if err != nil {
		s.t.Fatal(err)
	}
	delete(tables, "goose_db_version")
	return tables
}

func rowAsText(row db.Row) (string, error) {
	columns, _ := row.(*sql.Rows).Columns()
	values := make([]any, len(columns))
	for i := range values {
		values[i] = new(any)
	}
	err := row.Scan(values...)
	for i, value := range values {
		switch values[i] = *value.(*any); value := values[i].(type) {
		case bool:
			values[i] = map[bool]int{true: 1}[value]
		case []byte:
			values[i] = "bytes:" + base64.StdEncoding.EncodeToString(value)
		}
	}
	return fmt.Sprintln(values...), err
}

// wantSameData compares table by table. The log may have grown, and the named tables may differ.
func wantSameData(t *testing.T, before, after map[string][]string, differing ...string) {
	t.Helper()
	filled := 0
	for table, rows := range before {
		got, exists := after[table]
		if table == "audit_entries" || table == "audit_checkpoints" {
			got = slices.DeleteFunc(slices.Clone(got), func(row string) bool { return !slices.Contains(rows, row) })
		}
		if diff := cmp.Diff(rows, got); !exists || diff != "" && table != "audit_head" && !slices.Contains(differing, table) {
			t.Errorf("the table %s differs:\n%s", table, diff)
		}
		filled += min(len(rows), 1)
	}
	if filled < 30 {
		t.Errorf("only %d tables have rows to compare", filled)
	}
}

func keepCheckpoint(t *testing.T, s *server) (path string) {
	t.Helper()
	note, code := runCommand(t, s.command("audit", "checkpoint")...)
	if path = filepath.Join(t.TempDir(), "checkpoint"); code != 0 || os.WriteFile(path, []byte(note), 0o600) != nil {
		t.Fatal(note)
	}
	return path
}

func TestARestoredBackupHoldsTheSameDataAndNothingThatCouldRunTwice(t *testing.T) {
	t.Parallel()
	d, file := useDemo(t), filepath.Join(t.TempDir(), "backup")
	wantCommand(t, 0, "audit entries", d.command("backup", file)...)
	before := d.rows()
	wantCommand(t, 1, "not overwritten", d.command("backup", file)...)
	wantCommand(t, 1, "none is ever overwritten", d.command("restore", file)...)
	// What waits in the backup runs after it.
	d.lina.Apply(d.pending).Has("items.0.state", "applied")
	abandoned := keepCheckpoint(t, d.server)

	s := d.heir()
	wantCommand(t, 0, "The chain is whole", s.command("restore", file)...)
	after := s.rows()
	// Usage is counted every few seconds, whatever else happens.
	wantSameData(t, before, after, "passes", "rules", "items", "runs", "run_results", "forms", "events", "conversations", "settings", "changes",
		"usage_cursor", "usage_counts", "usage_traces", "audit_checkpoints")
	for _, table := range []string{"rules", "items", "runs", "forms", "conversations"} {
		if len(after[table]) != len(before[table]) {
			t.Errorf("%s has %d rows, and had %d", table, len(after[table]), len(before[table]))
		}
	}
	wantCommand(t, 1, "none is ever overwritten", s.command("restore", file)...)
	wantSameData(t, after, s.rows())

	fork := fmt.Sprint(len(before["audit_entries"]) + 1)
	wantCommand(t, 0, "Entry "+fork+" records that a backup was restored", s.command("audit", "verify")...)
	wantCommand(t, 1, "--accept-restore "+fork, s.command("audit", "verify", "--checkpoint", abandoned)...)
	wantCommand(t, 0, "is not in this log", s.command("audit", "verify", "--checkpoint", abandoned, "--accept-restore", fork)...)

	s.Start()
	d.lina.At(s).Get("/rules").Want(http.StatusUnauthorized)
	d.token.At(s).Call("office_list_todos", nil).Want(http.StatusUnauthorized)
	lina := s.SignIn("lina", d.password)
	lina.Get("/proposals/"+d.applied.Text("proposal.id")).Has("items.0.state", "applied").Has("items.0.input.title", private)
	lina.Get("/rules").Has("items.*.state", `["revoked"]`)
	lina.Get(d.run).Has("state", "stopped").Has("problem.code", "restored")
	lina.Get(d.claim).Has("status", "cancelled").Has("problem.code", "restored")
	lina.Get(d.plan).Has("status", "editing")
	note := object{"id": 601, "note": "again"}
	lina.Call("office_update_receivable", note).Has("code", "writes_stopped")

	changeSettings(s.SignIn("admin", d.password), object{"writesStopped": false})
	lina.Apply(d.pending).Has("items.0.state", "expired").Has("items.0.problem.code", "restored")
	lina.Call("office_get_todo", object{"id": 201}).Has("result.comments.*.author", `["lina"]`)
	lina.Apply(lina.Call("office_update_receivable", note).Want(http.StatusAccepted)).Has("items.0.state", "applied")
	s.Stop()
}

func TestNeverTwiceAWriteUnderWayInABackupIsUnknown(t *testing.T) {
	s, crm := serveCRM(t)
	browser, file := s.SignIn("owner", password), filepath.Join(t.TempDir(), "backup")
	draft, confirmation := beginEndlessWrite(browser, crm)
	wantCommand(t, 0, "", s.command("backup", file)...)
	wantCommand(t, 1, "stop every one first", s.command("key", "rotate")...)
	wantCommand(t, 1, "none is ever overwritten", s.command("restore", file)...)
	s.Kill()
	confirmation.Wait()
	wantCommand(t, 0, "new key", s.command("key", "rotate")...) // a backup outlives a rotation

	// Into SQLite, whichever database it came from, in a folder that has a later checkpoint.
	later, _ := os.ReadFile(keepCheckpoint(t, s))
	heir := s.heir()
	heir.Storage = []string{"--data", heir.Data, "--key-file", filepath.Join(s.Data, "key")}
	if err := os.WriteFile(filepath.Join(heir.Data, "audit-checkpoint"), later, 0o600); err != nil {
		t.Fatal(err)
	}
	wantCommand(t, 0, "Restored", heir.command("restore", file)...)
	if kept, _ := filepath.Glob(filepath.Join(heir.Data, "audit-checkpoint.before-restore-*")); len(kept) != 1 {
		t.Errorf("the abandoned checkpoint is in %v", kept)
	}
	heir.Start().SignIn("owner", password).Apply(draft).Has("items.0.state", "unknown")
	wantWrites(t, crm, 1)
	wantCommand(t, 0, "whole", heir.command("audit", "verify")...)
}

func TestABadBackupIsRefusedByNameAndLeavesNothing(t *testing.T) {
	s, _ := serveCRM(t)
	file, heir := filepath.Join(t.TempDir(), "backup"), s.heir()
	wantCommand(t, 0, "", s.command("backup", file)...)
	whole, _ := os.ReadFile(file)
	changed := slices.Clone(whole)
	changed[len(changed)-1]++
	for want, content := range map[string][]byte{"it is cut short": whole[:len(whole)-40], "it is damaged": changed, "it is not a Countersign backup": []byte("SQLite format 3")} {
		bad := filepath.Join(t.TempDir(), "bad")
		if err := os.WriteFile(bad, content, 0o600); err != nil {
			t.Fatal(err)
		}
		wantCommand(t, 1, bad+": "+want, heir.command("restore", bad)...)
		wantCommand(t, 1, bad+": "+want, heir.command("restore", "--check", bad)...)
		if left, _ := os.ReadDir(heir.Data); len(left) > 0 || slices.Contains(heir.Storage, "--database") && len(heir.rows()) > 0 {
			t.Fatalf("a backup of which %s left %v and %v", want, left, heir.rows())
		}
	}
	wantCommand(t, 1, "a backup does not hold it", "restore", file, "--data", heir.Data)
	wantCommand(t, 0, "The backup is whole", heir.command("restore", "--check", file)...)
	wantCommand(t, 0, "Restored", heir.command("restore", file)...)
}

func TestAMigratedInstallationHoldsTheSameDataAndGoesOn(t *testing.T) {
	t.Parallel()
	source := dbtest.Source(t)
	if !db.IsURL(source) {
		t.Skip("a migration needs PostgreSQL: set COUNTERSIGN_TEST_DATABASE")
	}
	d := useDemo(t)
	s := &server{t: t, Data: d.Data, URL: "http://127.0.0.1:0", Storage: d.command("--database", source)}
	wantCommand(t, 1, "stop every one first", s.command("migrate")...)
	d.Stop()
	before := d.rows()
	wantCommand(t, 0, "The chain is whole", s.command("migrate")...)
	wantSameData(t, before, s.rows())
	wantCommand(t, 0, "whole", s.command("audit", "verify")...)
	wantCommand(t, 1, "was migrated to PostgreSQL", d.command("serve", "--listen", "127.0.0.1:0")...)
	wantCommand(t, 1, "was migrated to PostgreSQL", d.command("audit", "verify")...)
	wantCommand(t, 1, "was migrated to PostgreSQL", d.command("migrate", "--database", dbtest.Source(t))...)

	lina := d.lina.At(s.Start())
	d.token.At(s).Get("/proposals/"+d.pending.Text("proposal.id")).Has("items.0.state", "pending")
	lina.Get("/rules").Has("items.0.state", "active")
	lina.Get(d.claim).Has("status", "editing")
	lina.Post(d.run+"/stop", nil).Has("state", "stopped")
}
