package audit

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/countersign/countersign/internal/db"
)

// Record is an entry as it stands in the chain.
type Record struct {
	Seq int64   `json:"seq"`
	At  db.Time `json:"at"`
	Actor
	Action    string          `json:"action"`
	Subject   string          `json:"subject"`
	Outcome   string          `json:"outcome"`
	Reference string          `json:"reference"`
	Detail    json.RawMessage `json:"detail"`
	Hash      string          `json:"hash"`
	Erased    bool            `json:"erased,omitempty" doc:"Its detail has been erased."`
}

// Filter selects entries. Fields left empty select all.
type Filter struct {
	MemberID, Action, Subject, Outcome, Reference string
	From, Until                                   time.Time
	// Mentions selects entries with a reference whose detail has this text's words in order, in any case.
	Mentions string
	// Before continues a list below the last Seq of its previous page.
	Before int64
	After  int64
	Limit  int
}

// List returns matching entries, newest first.
func (l *Log) List(ctx context.Context, f Filter) ([]Record, error) {
	if f.MemberID != "" || f.Reference != "" || f.Mentions != "" { // each has an index
		return l.selected(ctx, f)
	}
	return l.search(ctx, f)
}

func (l *Log) selected(ctx context.Context, f Filter) ([]Record, error) {
	var where db.Where
	where.Equal("member_id", f.MemberID)
	where.Equal("action", f.Action)
	where.Equal("subject", f.Subject)
	where.Equal("outcome", f.Outcome)
	if f.Reference != "" {
		where.And("reference <> '' AND reference = ?", f.Reference) // spelled out, for the partial index
	}
	if f.Mentions != "" {
		where.And("reference <> '' AND LOWER(content) LIKE LOWER(?)", holding(f.Mentions))
	}
	if f.Mentions != "" && f.MemberID == "" && f.Reference == "" {
		where.And("seq IN (SELECT seq FROM audit_entries WHERE reference <> '')") // so that reads are passed over by the index
	}
	f.during(&where, "at", "at")
	if f.Before > 0 {
		where.And("seq < ?", f.Before)
	}
	if f.After > 0 {
		where.And("seq > ?", f.After)
	}
	return db.List(ctx, l.db, scanRecord, selectRecords+where.String()+` ORDER BY seq DESC LIMIT `+strconv.Itoa(f.Limit), where.Args...)
}

// holding returns a LIKE pattern for JSON that may hold text. Systems escape punctuation in their own ways.
func holding(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return "%" + strings.Join(words, "%") + "%"
}

// during requires the time between two columns to overlap the filter's.
func (f Filter) during(where *db.Where, earliest, latest string) {
	if !f.From.IsZero() {
		where.And(latest+" >= ?", db.At(f.From))
	}
	if !f.Until.IsZero() {
		where.And(earliest+" < ?", db.At(f.Until))
	}
}

// Since returns up to limit entries after a number, oldest first.
func (l *Log) Since(ctx context.Context, after int64, limit int) ([]Record, error) {
	return db.List(ctx, l.db, scanRecord, selectRecords+` WHERE seq > $1 ORDER BY seq LIMIT $2`, after, limit)
}

// Length returns the number of the last entry.
func (l *Log) Length(ctx context.Context) (int64, error) {
	end, err := readHead(ctx, l.db, l.keys)
	return end.seq, err
}

const selectRecords = `SELECT seq, at, member_id, door, action, subject, outcome, reference, hash, content FROM audit_entries`

func scanRecord(row db.Row) (Record, error) {
	r := Record{Detail: json.RawMessage(`null`)}
	var stored, content []byte
	err := row.Scan(&r.Seq, &r.At, &r.MemberID, &r.Door, &r.Action, &r.Subject, &r.Outcome, &r.Reference, &stored, &content)
	// Every entry is read once to be counted, so its content is cut apart and not parsed.
	if _, detail, found := bytes.Cut(content, []byte(`,"detail":`)); found {
		r.Detail = bytes.TrimSuffix(detail, []byte("}"))
	}
	r.Hash, r.Erased = hex.EncodeToString(stored), content == nil
	return r, err
}
