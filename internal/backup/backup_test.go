package backup

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/db/dbtest"
	"github.com/countersign/countersign/internal/secret"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newInstallation(t testing.TB) (*db.DB, *secret.Keys, *audit.Log) {
	database := dbtest.Open(t)
	keys, _ := secret.Parse(secret.Generate())
	log, err := audit.Open(t.Context(), database, keys)
	check(t, err)
	t.Cleanup(log.Close)
	return database, keys, log
}

func written(t testing.TB, database *db.DB, keys *secret.Keys) []byte {
	var file bytes.Buffer
	_, err := Write(t.Context(), &file, database, keys)
	check(t, err)
	return file.Bytes()
}

func read(file []byte, keys *secret.Keys, each func(db.Chunk) error) error {
	reader, err := Open(bytes.NewReader(file), keys)
	if err != nil {
		return err
	}
	return reader.Chunks(each)
}

func discard(db.Chunk) error { return nil }

func restored(t testing.TB, file []byte, keys *secret.Keys) *db.DB {
	target := dbtest.Connect(t, dbtest.Source(t))
	check(t, target.Fill(t.Context(), db.Latest, func() error {
		return read(file, keys, func(chunk db.Chunk) error { return target.Load(t.Context(), chunk) })
	}))
	return target
}

func TestABackupAmongWritesIsOfOneMomentAndKeepsEveryValue(t *testing.T) {
	t.Parallel()
	database, keys, log := newInstallation(t)
	for digest, content := range map[string][]byte{"empty": {}, "zeros": {0, 0}, "more than a chunk": bytes.Repeat([]byte("四"), 2<<20)} {
		check(t, dbtest.Exec(t, database, `INSERT INTO skill_files (digest, content) VALUES ($1, $2)`, digest, content))
	}
	check(t, dbtest.Exec(t, database, `INSERT INTO allowances (name, full_at) VALUES ('007', $1), ('', $2)`, int64(math.MaxInt64), int64(math.MinInt64)))
	check(t, log.Append(audit.Entry{Action: "item.propose", Detail: "蓝色信封"}))
	check(t, log.Write(t.Context(), audit.Server, func(tx *audit.Tx) error { return tx.Erase(t.Context(), "", []int64{1}) }))

	var writers sync.WaitGroup
	done := make(chan struct{})
	writers.Go(func() {
		for log.Append(audit.Entry{Action: "capability.read", Detail: "蓝色信封"}) == nil {
			select {
			case <-done:
				return
			default:
			}
		}
	})
	file := written(t, database, keys)
	close(done)
	writers.Wait()

	target := restored(t, file, keys)
	if report, err := audit.Verify(t.Context(), target, keys); err != nil || report.Damage != nil || report.Erased != 1 {
		t.Errorf("got %+v, %v", report, err)
	}
	if tables := []string{"skill_files ORDER BY digest", "allowances ORDER BY name"}; dbtest.Dump(t, target, tables...) != dbtest.Dump(t, database, tables...) {
		t.Error("a value has changed")
	}
	if bytes.Contains(file, []byte("audit_entries")) {
		t.Error("the file is not encrypted")
	}
	// As after a crash: nothing starts on it, and it can be filled again.
	if err := target.Migrate(t.Context()); err == nil || !strings.Contains(err.Error(), "has not finished") {
		t.Errorf("got %v", err)
	}
	check(t, target.Fill(t.Context(), db.Latest, func() error { return nil }))
}

func TestNoByteCanBeChangedCutOrAdded(t *testing.T) {
	t.Parallel()
	database, keys, _ := newInstallation(t)
	file := written(t, database, keys)
	check(t, read(file, keys, discard))
	for i := range file {
		changed := slices.Clone(file)
		if changed[i] ^= 0x10; read(changed, keys, discard) == nil {
			t.Errorf("byte %d can be changed", i)
		}
		if err := read(file[:i], keys, discard); !errors.Is(err, ErrCutShort) {
			t.Errorf("cut at %d, it gives %v", i, err)
		}
	}
	if err := read(append(file, 0), keys, discard); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
	other, _ := secret.Parse(secret.Generate())
	if err := read(file, other, discard); !errors.Is(err, ErrOtherKey) {
		t.Errorf("got %v", err)
	}
	if _, err := Write(t.Context(), io.Discard, database, other); !errors.Is(err, audit.ErrHead) {
		t.Errorf("a backup with the wrong key gives %v", err)
	}
}

func TestAnEarlierSchemaIsLoadedAsItWasAndALaterOneRefused(t *testing.T) {
	t.Parallel()
	target := dbtest.Connect(t, dbtest.Source(t))
	if err := target.Fill(t.Context(), 9999, func() error { return nil }); err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Fatalf("got %v", err)
	}
	check(t, target.Fill(t.Context(), 9, func() error {
		return target.Load(t.Context(), db.Chunk{Name: "usage_cursor", Columns: []string{"counted", "zone", "traced"}, Rows: [][]any{{int64(7), "UTC", int64(7)}}})
	}))
	check(t, target.MigrateTo(t.Context(), db.Latest))
	if got := dbtest.Dump(t, target, "usage_cursor", "retention_cursor"); got != "7\nUTC\n7\n0\n" {
		t.Errorf("got %q", got)
	}
}

// BenchmarkBackup compares a backup and a restore with reading the same rows and doing nothing.
func BenchmarkBackup(b *testing.B) {
	database, keys, log := newInstallation(b)
	check(b, log.Write(b.Context(), audit.Server, func(tx *audit.Tx) error {
		for i := range 100_000 {
			tx.Record(audit.Entry{Action: "capability.read", Subject: "crm_list", Detail: map[string]int{"limit": i}})
		}
		return nil
	}))
	file := written(b, database, keys)
	for name, run := range map[string]func(){
		"baseline-read": func() { check(b, db.Dump(b.Context(), database, discard)) },
		"backup":        func() { written(b, database, keys) },
		"restore":       func() { restored(b, file, keys) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
		})
	}
}
