package tests

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func fileWith(t *testing.T, content []byte) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAfterARotationEverythingWorksAndTheOldKeyOpensNothing(t *testing.T) {
	t.Parallel()
	d := useDemo(t)
	checkpoint, keyFile := keepCheckpoint(t, d.server), filepath.Join(d.Data, "key")
	old, _ := os.ReadFile(keyFile)
	wantCommand(t, 1, "stop every one first", d.command("key", "rotate")...)
	d.Stop()
	before := d.rows()
	wantCommand(t, 0, "new key", d.command("key", "rotate")...)
	// Only hashes, files of skills and the index of keyed terms are bytes that no key has sealed.
	for table, rows := range d.rows() {
		for _, row := range rows {
			if strings.Contains(row, "bytes:") && slices.Contains(before[table], row) && !slices.Contains([]string{"audit_entries", "skill_files", "postings"}, table) {
				t.Errorf("the old key still opens a row of %s", table)
			}
		}
	}
	wantCommand(t, 1, "from before a rotation", d.command("serve", "--listen", "127.0.0.1:0", "--key-file", fileWith(t, old))...)

	// A rotation that was cut short after the key file was written.
	rotated, _ := os.ReadFile(keyFile)
	ahead := append([]byte(strings.Repeat("A", 43)+"=\r\n"), rotated...)
	if err := os.WriteFile(keyFile, ahead, 0o600); err != nil {
		t.Fatal(err)
	}
	wantCommand(t, 1, "finish that with", d.command("serve", "--listen", "127.0.0.1:0")...)
	wantCommand(t, 0, "new key", d.command("key", "rotate")...)
	if now, _ := os.ReadFile(keyFile); !bytes.Equal(now, ahead) {
		t.Error("finishing a rotation made another key")
	}

	demo := startProcess(t, exec.Command(binary(t), "demo", "--listen", strings.TrimPrefix(d.URL, "http://"), "--data", d.Data))
	demo.Await(`ready at`)
	d.token.Call("knowledge_search", object{"query": "报销"}).Want(http.StatusOK)
	d.lina.Get(d.claim).Has("status", "editing")
	d.lina.Apply(d.pending).Has("items.0.state", "applied") // its record's version is a keyed digest
	wantCommand(t, 0, "whole", d.command("audit", "verify", "--checkpoint", checkpoint)...)
	wantCommand(t, 0, "whole", "audit", "verify", "--checkpoint", checkpoint, "--export", fileWith(t, d.admin.Get("/admin/audit/export").Want(http.StatusOK).Body))
}

func TestErasureLeavesNothingOfAMembersContentAndAWholeChain(t *testing.T) {
	t.Parallel()
	d := useDemo(t)
	checkpoint, id := keepCheckpoint(t, d.server), d.applied.Text("proposal.memberId")
	onDisk := func() bool {
		database, _ := os.ReadFile(filepath.Join(d.Data, "countersign.db"))
		log, _ := os.ReadFile(filepath.Join(d.Data, "countersign.db-wal"))
		return bytes.Contains(append(database, log...), []byte(private))
	}
	d.admin.Post("/admin/members/"+id+"/erasure", object{"login": "zhangwei"}).Want(http.StatusUnprocessableEntity)
	if !onDisk() {
		t.Fatal("there is nothing to erase")
	}
	d.admin.Post("/admin/members/"+id+"/erasure", object{"login": "lina"}).Want(http.StatusOK).
		Has("conversations", "1").Has("proposals", "4").Has("runs", "1").Has("rules", "1")
	if onDisk() {
		t.Error("the member's words are still on the disk")
	}
	rows := d.rows()
	for table, want := range map[string]int{"conversations": 0, "events": 0, "sources": 0, "forms": 0, "runs": 0, "run_results": 0, "rules": 0, "items": 1, "proposals": 1} {
		if len(rows[table]) != want {
			t.Errorf("%s has %d rows, want %d", table, len(rows[table]), want)
		}
	}
	d.lina.Get("/me/activity?action=item.apply").Has("items.*.erased", "[true,true]")
	d.lina.Call("office_list_todos", nil).Want(http.StatusOK)
	d.admin.Get("/admin/audit?action=member.erase").Has("items.0.subject", id).Has("items.0.memberName", "管理员 Admin")

	export := d.admin.Get("/admin/audit/export").Want(http.StatusOK).Body
	if !bytes.Contains(export, []byte("午餐")) {
		t.Error("someone else's content was erased")
	}
	wantCommand(t, 0, "was erased, which is on record", d.command("audit", "verify")...)
	wantCommand(t, 0, "was erased, which is on record", "audit", "verify", "--export", fileWith(t, export), "--checkpoint", checkpoint)
	d.Stop()
	wantCommand(t, 1, "--yes", d.command("erase", "zhangwei")...)
	wantCommand(t, 0, "proposals 1", d.command("erase", "zhangwei", "--yes")...)
}

func TestAnExportVerifiesOfflineAsPeopleSaveIt(t *testing.T) {
	s, _ := serveCRM(t)
	s.SignIn("owner", password).Call("crm_list_customers", nil).Want(http.StatusOK)
	checkpoint, _ := os.ReadFile(keepCheckpoint(t, s))
	file := filepath.Join(t.TempDir(), "audit.jsonl")
	wantCommand(t, 0, "", s.command("audit", "export", file)...)
	export, _ := os.ReadFile(file)
	for _, saved := range []func([]byte) []byte{
		bytes.TrimSpace,
		func(text []byte) []byte {
			return append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...)
		},
		func(text []byte) []byte {
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(append(slices.Clip(text), '\n'))
			return text
		},
	} {
		wantCommand(t, 0, "The chain is whole", "audit", "verify", "--export", fileWith(t, saved(export)), "--checkpoint", fileWith(t, saved(checkpoint)))
	}
	wantCommand(t, 0, "only that the export agrees with itself", "audit", "verify", "--export", file)
	lines := bytes.SplitAfter(export, []byte("\n"))
	wantCommand(t, 1, "entry 5 and any later ones are missing", "audit", "verify", "--export", fileWith(t, bytes.Join(lines[:5], nil)))
}

func TestAMisspeltCommandIsNotTakenForDone(t *testing.T) {
	t.Parallel()
	for _, group := range []string{"audit", "key", "app", "bundle"} {
		wantCommand(t, 1, `unknown command "verfiy"`, group, "verfiy")
	}
}
