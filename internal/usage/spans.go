package usage

import (
	"context"
	"fmt"
	"strconv"

	"github.com/countersign/countersign/internal/db"
)

// Span is where a turn lies in the audit log. A refusal or failure outside any turn has one of its own.
type Span struct {
	ID           string  `json:"id" doc:"The turn's id, or else the number of the audit entry."`
	At           db.Time `json:"at"`
	MemberID     string  `json:"memberId"`
	MemberName   string  `json:"memberName"`
	Agent        string  `json:"agent" doc:"* for the general agent; empty outside a conversation."`
	AgentName    string  `json:"agentName,omitempty"`
	Door         string  `json:"door"`
	Calls        int64   `json:"calls"`
	Problem      string  `json:"problem,omitempty" doc:"The code of its first refusal or failure."`
	Subject      string  `json:"subject,omitempty" doc:"The capability that met that problem, or else the first that was called."`
	SubjectTitle string  `json:"subjectTitle,omitempty"`

	first, last int64
}

// Cursor continues a list after this span.
func (s Span) Cursor() string { return strconv.FormatInt(s.first, 10) }

// spans is what one batch adds, by id.
type spans map[string]*Span

func (s spans) add(f fact) {
	id, troubled := f.Turn, f.failed() || f.refused()
	if id == "" && !troubled {
		return
	} else if id == "" {
		id = strconv.FormatInt(f.Seq, 10)
	}
	span := s[id]
	if span == nil {
		span = &Span{At: f.At, MemberID: f.MemberID, Agent: f.Agent, Door: f.Door, first: f.Seq}
		s[id] = span
	}
	if span.last = f.Seq; f.isCall() {
		span.Calls++
	}
	if span.Problem != "" {
		return
	}
	if f.aboutCapability() && (troubled || span.Subject == "") {
		span.Subject = f.Subject
	}
	if troubled {
		span.Problem = f.Outcome
	}
}

func (s spans) store(ctx context.Context, tx *db.Tx) error {
	var rows [][]any
	for id, span := range s {
		rows = append(rows, []any{id, span.MemberID, span.Agent, span.Door, span.At, span.first, span.last, span.Calls, span.Problem, span.Subject})
	}
	return tx.Upsert(ctx, `usage_traces AS t (`+spanColumns+`)`, rows,
		`ON CONFLICT (id) DO UPDATE SET last_seq = excluded.last_seq, calls = t.calls + excluded.calls,
			problem = CASE WHEN t.problem = '' THEN excluded.problem ELSE t.problem END,
			subject = CASE WHEN t.problem = '' AND excluded.subject <> '' AND (excluded.problem <> '' OR t.subject = '') THEN excluded.subject ELSE t.subject END`)
}

const spanColumns = `id, member_id, agent, door, at, first_seq, last_seq, calls, problem, subject`

// SpanFilter selects spans. Fields left empty select all.
type SpanFilter struct {
	MemberID, Agent string
	// Troubled keeps those with a refusal or a failure.
	Troubled bool
	// Before continues a list from a [Span.Cursor].
	Before int64
	Limit  int
}

// Spans lists turns, and the refusals and failures outside them, newest first.
func (m *Meter) Spans(ctx context.Context, filter SpanFilter) ([]Span, error) {
	var where db.Where
	where.Equal("member_id", filter.MemberID)
	if filter.MemberID == "" {
		where.Equal("agent", filter.Agent)
	} else {
		where.Equal("agent || ''", filter.Agent) // which keeps the database to the member's index, the far narrower one
	}
	if filter.Troubled {
		where.And("problem <> ''")
	}
	if filter.Before > 0 {
		where.And("first_seq < ?", filter.Before)
	}
	return m.spans(ctx, where, filter.Limit)
}

func (m *Meter) spans(ctx context.Context, where db.Where, limit int) ([]Span, error) {
	if _, err := m.freshen(ctx); err != nil {
		return nil, err
	}
	return db.List(ctx, m.config.DB, func(row db.Row) (s Span, err error) {
		err = row.Scan(&s.ID, &s.MemberID, &s.Agent, &s.Door, &s.At, &s.first, &s.last, &s.Calls, &s.Problem, &s.Subject)
		s.MemberName, s.AgentName, s.SubjectTitle = m.title(ByMember, s.MemberID), m.title(ByAgent, s.Agent), m.title(ByCapability, s.Subject)
		return s, err
	}, fmt.Sprintf(`SELECT %s FROM usage_traces%s ORDER BY first_seq DESC LIMIT %d`, spanColumns, &where, limit), where.Args...)
}
