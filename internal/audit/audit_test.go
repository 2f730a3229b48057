package audit

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/db/dbtest"
	"github.com/countersign/countersign/internal/secret"
)

func newKeys(t testing.TB) *secret.Keys {
	keys, err := secret.Parse(secret.Generate())
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

func newLog(t testing.TB, entries int) *Log {
	l, err := Open(t.Context(), dbtest.Open(t), newKeys(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	add(t, l, entries)
	return l
}

func add(t testing.TB, l *Log, entries int) {
	err := l.Write(t.Context(), Actor{"mem_1", "api"}, func(tx *Tx) error {
		for i := range entries {
			tx.Record(Entry{Action: "capability.read", Subject: "crm_list", Detail: map[string]int{"n": i}})
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func exec(t *testing.T, l *Log, statement string, args ...any) {
	t.Helper()
	if err := dbtest.Exec(t, l.db, statement, args...); err != nil {
		t.Fatal(err)
	}
}

func wantDamage(t *testing.T, l *Log, seq int64, kept ...string) {
	t.Helper()
	report, err := Verify(t.Context(), l.db, l.keys, kept...)
	if err != nil || report.Damage == nil || report.Damage.Seq != seq {
		t.Fatalf("got the damage %v (%v), want it at entry %d", report.Damage, err, seq)
	}
}

func TestConcurrentAppendsAndTransactionsMakeOneGaplessChain(t *testing.T) {
	t.Parallel()
	l := newLog(t, 0)
	var writers sync.WaitGroup
	for i := range 200 {
		writers.Go(func() {
			if i%10 == 0 {
				add(t, l, 1)
			} else if err := l.Append(Entry{Action: "capability.read"}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if report, err := l.Verify(t.Context()); err != nil || report.Damage != nil || report.Entries != 200 {
		t.Fatalf("got %+v, %v", report, err)
	}
}

func TestARolledBackTransactionLeavesNoEntry(t *testing.T) {
	t.Parallel()
	l, refusal := newLog(t, 1), errors.New("no")
	err := l.Write(t.Context(), Server, func(tx *Tx) error {
		tx.Record(Entry{Action: "member.add"})
		tx.OnCommit(func() { t.Error("a commit hook ran") })
		return refusal
	})
	if report, _ := l.Verify(t.Context()); !errors.Is(err, refusal) || report.Entries != 1 {
		t.Fatalf("got %v and %+v", err, report)
	}
}

func TestTriggersKeepTheLogAppendOnly(t *testing.T) {
	t.Parallel()
	l := newLog(t, 3)
	if _, err := l.Checkpoint(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, statement := range []string{`UPDATE audit_entries SET outcome = 'x'`, `DELETE FROM audit_entries WHERE seq = 3`,
		`UPDATE audit_checkpoints SET note = ''`, `DELETE FROM audit_checkpoints`} {
		if err := dbtest.Exec(t, l.db, statement); err == nil || !strings.Contains(err.Error(), "append-only") {
			t.Errorf("%s gave %v", statement, err)
		}
	}
	// SQLite's REPLACE removes a row without firing a delete trigger. PostgreSQL has no such statement.
	if err := dbtest.Exec(t, l.db, `REPLACE INTO audit_entries SELECT * FROM audit_entries WHERE seq = 2`); err == nil {
		t.Error("an entry was replaced")
	}
}

func TestADetailThatIsNotUTF8IsStillRecorded(t *testing.T) {
	t.Parallel()
	l := newLog(t, 0)
	if err := l.Append(Entry{Action: "capability.call", Detail: json.RawMessage("\"GBK \xc4\xe3\"")}); err != nil {
		t.Fatal(err)
	}
	if records, err := l.List(t.Context(), Filter{Limit: 1}); err != nil || string(records[0].Detail) != "\"GBK \ufffd\"" {
		t.Fatalf("got %+v, %v", records, err)
	}
}

func TestVerifyNamesTheFirstBadEntry(t *testing.T) {
	t.Parallel()
	cases := map[string]int64{
		`DELETE FROM audit_entries WHERE seq = 1`:                     1,
		`DELETE FROM audit_entries WHERE seq = 4`:                     4,
		`DELETE FROM audit_entries WHERE seq = 9`:                     9,
		`DELETE FROM audit_entries WHERE seq > 6`:                     7,
		`DELETE FROM audit_entries`:                                   1,
		`DELETE FROM audit_head`:                                      10,
		`UPDATE audit_entries SET seq = 20 WHERE seq = 4`:             4,
		`UPDATE audit_entries SET at = at + 1 WHERE seq = 4`:          4,
		`UPDATE audit_entries SET content = NULL WHERE seq = 4`:       4,
		`UPDATE audit_entries SET hash = content_digest WHERE seq =4`: 4,
		`UPDATE audit_entries SET content_digest = hash WHERE seq =4`: 4,
		`DELETE FROM audit_entries WHERE seq = 9; UPDATE audit_head SET seq = 8, hash = (SELECT hash FROM audit_entries WHERE seq = 8)`: 9,
		`INSERT INTO audit_entries SELECT 10, at, member_id, door, action, subject, outcome, reference, content_digest, hash, content
			FROM audit_entries WHERE seq = 9`: 10,
	}
	for _, column := range []string{"member_id", "door", "action", "subject", "outcome", "reference", "content"} {
		cases[fmt.Sprintf(`UPDATE audit_entries SET %s = %[1]s || ' ' WHERE seq = 5`, column)] = 5
	}
	for statement, seq := range cases {
		t.Run(statement, func(t *testing.T) {
			t.Parallel()
			l := newLog(t, 9)
			dbtest.DropAuditTriggers(t, l.db)
			exec(t, l, statement)
			wantDamage(t, l, seq)
		})
	}
}

func TestRehashingAChangedEntryIsExposedByTheSealedEnd(t *testing.T) {
	t.Parallel()
	l := newLog(t, 2)
	if _, err := l.Checkpoint(t.Context()); err != nil {
		t.Fatal(err)
	}
	add(t, l, 1)
	dbtest.DropAuditTriggers(t, l.db)
	var previous []byte
	if err := l.db.QueryRowContext(t.Context(), `SELECT hash FROM audit_entries WHERE seq = 2`).Scan(&previous); err != nil {
		t.Fatal(err)
	}
	forged := link{seq: 3, at: 1, action: "forged", contentDigest: sha256.Sum256([]byte("{}"))}
	sum := forged.hashAfter(hash(previous))
	exec(t, l, `UPDATE audit_entries SET at = 1, member_id = '', door = '', action = 'forged', subject = '', outcome = '',
		content = '{}', content_digest = $1, hash = $2 WHERE seq = 3`, forged.contentDigest[:], sum[:])
	wantDamage(t, l, 3)
}

func TestACheckpointKeptElsewhereExposesARollBack(t *testing.T) {
	t.Parallel()
	l := newLog(t, 3)
	earlier, err := readHead(t.Context(), l.db, l.keys)
	if err != nil {
		t.Fatal(err)
	}
	add(t, l, 2)
	kept, err := l.Checkpoint(t.Context())
	if err != nil || l.Continues(t.Context(), kept.Note) != nil {
		t.Fatal("the chain does not continue its own checkpoint", err)
	}
	dbtest.DropAuditTriggers(t, l.db)
	exec(t, l, `DELETE FROM audit_entries WHERE seq > 3; DELETE FROM audit_checkpoints`)
	exec(t, l, `UPDATE audit_head SET seq = $1, hash = $2, seal = $3`, earlier.seq, earlier.hash[:], earlier.seal(l.keys))
	wantDamage(t, l, 4, kept.Note)
	add(t, l, 5)
	if l.Continues(t.Context(), kept.Note) == nil {
		t.Error("a chain that was rolled back and has grown again passes as continuing")
	}
}

func TestAnotherKeyIsRefused(t *testing.T) {
	t.Parallel()
	if _, err := Open(t.Context(), newLog(t, 1).db, newKeys(t)); !errors.Is(err, ErrHead) {
		t.Fatalf("got %v", err)
	}
}

func TestListFiltersAndPages(t *testing.T) {
	t.Parallel()
	l := newLog(t, 5)
	if err := l.Append(Entry{Actor: Actor{"mem_2", "mcp"}, Action: "item.propose", Reference: "prp_1", Detail: map[string]string{"text": "a\x00b"}}); err != nil {
		t.Fatal(err)
	}
	all, _ := l.List(t.Context(), Filter{Limit: 10})
	for want, filter := range map[string]Filter{
		"[6]":         {Reference: "prp_1", Limit: 10},
		"[5 4]":       {MemberID: "mem_1", Limit: 2},
		"[3 2 1]":     {Action: "capability.read", Before: 4, Limit: 10},
		"[]":          {Until: all[5].At.Time, Limit: 10},
		"[5 4 3 2 1]": {Subject: "crm_list", Outcome: OK, From: all[5].At.Time, Limit: 10},
	} {
		records, err := l.List(t.Context(), filter)
		var got []int64
		for _, record := range records {
			got = append(got, record.Seq)
		}
		if err != nil || fmt.Sprint(got) != want {
			t.Errorf("%+v gives %v (%v), want %s", filter, got, err, want)
		}
	}
	if detail := string(all[0].Detail); detail != `{"text":"a\u0000b"}` {
		t.Errorf("the detail is %s", detail)
	}
}

// BenchmarkAppend compares group commit with one commit for each entry.
func BenchmarkAppend(b *testing.B) {
	entry := Entry{Actor: Actor{db.NewID("mem"), "api"}, Action: "capability.read", Subject: "crm_list", Detail: map[string]int{"limit": 10}}
	for name, record := range map[string]func(*Log) error{
		"group-commit": func(l *Log) error { return l.Append(entry) },
		"baseline-own-commit": func(l *Log) error {
			return l.Write(b.Context(), entry.Actor, func(tx *Tx) error { tx.Record(entry); return nil })
		},
	} {
		b.Run(name, func(b *testing.B) {
			l := newLog(b, 0)
			b.SetParallelism(16)
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if err := record(l); err != nil {
						b.Error(err)
					}
				}
			})
		})
	}
}
