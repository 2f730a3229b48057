package audit

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/db/dbtest"
	"github.com/countersign/countersign/internal/secret"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func keep(t *testing.T, l *Log) string {
	checkpoint, err := l.Checkpoint(t.Context())
	check(t, err)
	return checkpoint.Note
}

// exported returns the lines of an export, so that an entry's number is its index.
func exported(t *testing.T, l *Log) []string {
	var text strings.Builder
	check(t, l.Export(t.Context(), Server, &text))
	return slices.Collect(strings.Lines(text.String()))
}

// wantExport takes 0 for a whole chain.
func wantExport(t *testing.T, lines []string, damaged int64, kept ...string) Report {
	t.Helper()
	report, err := VerifyExport(strings.NewReader(strings.Join(lines, "")), kept...)
	if err != nil || (report.Damage == nil) != (damaged == 0) || damaged != 0 && report.Damage.Seq != damaged {
		t.Fatalf("got the damage %v (%v), want it at entry %d", report.Damage, err, damaged)
	}
	return report
}

// rollBack does what someone with both the database and the key could do.
func rollBack(t *testing.T, l *Log, to int64) {
	end := head{seq: to}
	var stored []byte
	check(t, l.db.QueryRowContext(t.Context(), `SELECT hash FROM audit_entries WHERE seq = $1`, to).Scan(&stored))
	end.hash = hash(stored)
	exec(t, l, `DELETE FROM audit_entries WHERE seq > $1`, to)
	exec(t, l, `DELETE FROM audit_checkpoints WHERE seq > $1`, to)
	exec(t, l, `UPDATE audit_head SET seq = $1, hash = $2, seal = $3`, end.seq, end.hash[:], end.seal(l.keys))
}

func TestAnExportThatWasCutOrChangedNamesTheFirstBadEntry(t *testing.T) {
	t.Parallel()
	l := newLog(t, 4)
	kept := keep(t, l)
	add(t, l, exportPage)
	lines := exported(t, l)
	last := len(lines) - 1
	if report := wantExport(t, lines, 0, kept); report.Entries != exportPage+5 {
		t.Errorf("got %+v", report)
	}
	with := func(i int, from, to string) []string {
		return slices.Concat(lines[:i], []string{strings.Replace(lines[i], from, to, 1)}, lines[i+1:])
	}
	wantExport(t, lines[:3], 3, kept)
	wantExport(t, append(lines[:9:9], lines[9][:30]), 9, kept)
	wantExport(t, slices.Concat(lines[:9], lines[last:]), 9, kept)
	wantExport(t, slices.Concat(lines[:7], lines[8:]), 7, kept)
	wantExport(t, append(lines, lines[1]), int64(last), kept)
	wantExport(t, with(6, "crm_list", "crm_lisp"), 6, kept)
	wantExport(t, with(6, `\"n\":1`, `\"n\":2`), 6, kept)
	wantExport(t, with(6, `"content":`, `"gone":`), 6, kept)
}

func TestACheckpointExposesAnExportOfALogThatWasRewritten(t *testing.T) {
	t.Parallel()
	l := newLog(t, 3)
	early := keep(t, l)
	add(t, l, 5)
	late := keep(t, l)
	dbtest.DropAuditTriggers(t, l.db)
	rollBack(t, l, 4)
	wantExport(t, exported(t, l), 6, early, late)
	add(t, l, 9)
	wantExport(t, exported(t, l), 4, early, late)

	// Without the key, what follows the checkpoint can be made to hash, but not signed.
	forger := &Log{db: l.db, keys: newKeys(t)}
	rollBack(t, forger, 3)
	forger, err := Open(t.Context(), l.db, forger.keys)
	check(t, err)
	defer forger.Close()
	forged := exported(t, forger)
	forged[0] = strings.Replace(forged[0], `["`, `["`+publicKeys(l.keys)[0]+`","`, 1)
	wantExport(t, forged, 4, early)
}

func TestOnlyContentWhoseErasureIsOnRecordMayBeMissing(t *testing.T) {
	t.Parallel()
	l := newLog(t, 70)
	kept := keep(t, l)
	erase := func(seqs ...int64) {
		check(t, l.Write(t.Context(), Server, func(tx *Tx) error { return tx.Erase(t.Context(), "mem_1", seqs) }))
	}
	erase(2, 3, 4, 63, 64, 70)
	erase(71) // the erasure itself
	report, err := Verify(t.Context(), l.db, l.keys, kept)
	if err != nil || report.Damage != nil || report.Erased != 6 || wantExport(t, exported(t, l), 0, kept).Erased != 6 {
		t.Fatalf("got %+v, %v", report, err)
	}
	for _, statement := range []string{`UPDATE audit_entries SET content = NULL WHERE seq = 5`,
		`UPDATE audit_head SET erasing = TRUE; UPDATE audit_entries SET content = NULL, outcome = 'x' WHERE seq = 5`,
		`UPDATE audit_head SET erasing = TRUE; UPDATE audit_entries SET content = '{}' WHERE seq = 4`} {
		if err := dbtest.Exec(t, l.db, statement); err == nil || !strings.Contains(err.Error(), "append-only") {
			t.Errorf("%s gave %v", statement, err)
		}
	}
	exec(t, l, `UPDATE audit_head SET erasing = TRUE; UPDATE audit_entries SET content = NULL WHERE seq = 65`)
	wantDamage(t, l, 65)
	exec(t, l, `UPDATE audit_entries SET content = NULL WHERE seq = 71`)
	wantDamage(t, l, 2)
	wantExport(t, exported(t, l), 2)
}

func TestARestoreExplainsOnlyTheCheckpointsThatItAbandoned(t *testing.T) {
	t.Parallel()
	l := newLog(t, 2)
	before := keep(t, l)
	add(t, l, 4)
	abandoned := keep(t, l)
	dbtest.DropAuditTriggers(t, l.db)
	rollBack(t, l, 3)
	check(t, l.Write(t.Context(), Server, func(tx *Tx) error {
		for signed := tx.Now; !tx.Now.After(signed.Time); { // within one millisecond, neither would be the later
			tx.Now = db.At(time.Now())
		}
		tx.Record(Entry{Action: RestoreAction})
		return nil
	}))
	for range 2 { // shorter than the abandoned chain, and then longer
		if report := wantExport(t, exported(t, l), 0, before, abandoned); report.Restores[0].Seq != 4 || report.Restores[0].Lost != 6 {
			t.Errorf("got %+v", report.Restores[0])
		}
		if _, explained := errors.AsType[*Restore](l.Continues(t.Context(), abandoned)); !explained {
			t.Error("the restore does not explain the checkpoint")
		}
		add(t, l, 3)
	}
	since := keep(t, l)
	rollBack(t, l, 8)
	wantDamage(t, l, 9, since)
	if _, damaged := errors.AsType[*Damage](l.Continues(t.Context(), since)); !damaged {
		t.Error("an earlier restore excuses a later cut")
	}
}

func TestAfterAHandOverOldCheckpointsVerifyAndTheOldKeyCanNeitherAppendNorSign(t *testing.T) {
	t.Parallel()
	first := secret.Generate()
	keys, _ := secret.Parse(secret.Generate() + "\n" + first)
	old, err := Open(t.Context(), dbtest.Open(t), keys.Earlier())
	check(t, err)
	defer old.Close()
	add(t, old, 2)
	kept := keep(t, old)
	check(t, old.HandOver(t.Context(), Server, keys))
	if err := old.Append(Entry{Action: "item.apply"}); !errors.Is(err, ErrHead) {
		t.Errorf("the old key appends: %v", err)
	}
	l, err := Open(t.Context(), old.db, keys)
	check(t, err)
	defer l.Close()
	lines := exported(t, l)
	wantExport(t, lines, 0, kept)
	wantExport(t, lines, 0, keep(t, l))

	end, _ := readHead(t.Context(), l.db, keys)
	signed, _ := end.sign(old.keys)
	lines[len(lines)-1] = `{"checkpoint":"` + strings.ReplaceAll(signed, "\n", `\n`) + `"}`
	wantExport(t, lines, 3, kept)
}
