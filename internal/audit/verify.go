package audit

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/secret"
)

// Report is what [Verify] found.
type Report struct {
	// Entries counts those that were read before any damage.
	Entries     int64   `json:"entries"`
	Checkpoints int     `json:"checkpoints"`
	Damage      *Damage `json:"damage,omitempty"`
}

// Damage names the first entry that cannot be trusted.
type Damage struct {
	Seq    int64  `json:"seq"`
	Reason string `json:"reason"`
}

func (d *Damage) Error() string { return fmt.Sprintf("audit entry %d %s", d.Seq, d.Reason) }

// Verify walks the whole chain, and checks it against its sealed end, its stored
// checkpoints and any that were kept elsewhere. It may run beside a server.
func Verify(ctx context.Context, database *db.DB, keys *secret.Keys, kept ...string) (Report, error) {
	var report Report
	err := database.Snapshot(ctx, func(q db.Querier) error {
		anchors, err := signedHeads(ctx, q, keys, kept)
		if err != nil {
			return err
		}
		report.Checkpoints = len(anchors)
		end, headErr := readHead(ctx, q, keys)
		if headErr == nil {
			anchors = append(anchors, end)
		} else if !errors.Is(headErr, ErrHead) {
			return headErr
		}
		slices.SortFunc(anchors, func(a, b head) int { return cmp.Compare(a.seq, b.seq) })
		if report.Entries, err = walk(ctx, q, anchors); err != nil {
			return err
		}
		if headErr != nil {
			return &Damage{report.Entries + 1, "and later ones may have been removed: " + headErr.Error()}
		}
		if report.Entries > end.seq {
			return &Damage{end.seq + 1, "lies beyond the sealed end of the chain"}
		}
		return nil
	})
	if errors.As(err, &report.Damage) {
		return report, nil
	}
	return report, err
}

// Verify checks the running log.
func (l *Log) Verify(ctx context.Context) (Report, error) { return Verify(ctx, l.db, l.keys) }

func signedHeads(ctx context.Context, q db.Querier, keys *secret.Keys, kept []string) ([]head, error) {
	verifier, err := newVerifier(keys)
	if err != nil {
		return nil, err
	}
	heads, err := db.List(ctx, q, func(row db.Row) (head, error) {
		var seq int64
		var text string
		if err := row.Scan(&seq, &text); err != nil {
			return head{}, err
		}
		signed, err := openCheckpoint(text, verifier)
		if err != nil {
			return head{}, &Damage{seq, "has a checkpoint that this key did not sign"}
		}
		return signed, nil
	}, `SELECT seq, note FROM audit_checkpoints ORDER BY seq`)
	if err != nil {
		return nil, err
	}
	for _, text := range kept {
		signed, err := openCheckpoint(text, verifier)
		if err != nil {
			return nil, fmt.Errorf("the given checkpoint is not one of this installation: %w", err)
		}
		heads = append(heads, signed)
	}
	return heads, nil
}

// walk returns the number of entries that follow one another and match the
// anchors, which are sorted.
func walk(ctx context.Context, q db.Querier, anchors []head) (int64, error) {
	rows, err := q.QueryContext(ctx, `SELECT seq, at, member_id, door, action, subject, outcome, reference,
		content_digest, hash, content FROM audit_entries ORDER BY seq`)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	var end head
	var anchored int64
	for {
		for ; len(anchors) > 0 && anchors[0].seq == end.seq; anchors = anchors[1:] {
			if anchors[0] != end {
				return anchored, &Damage{anchored + 1, fmt.Sprintf("or a later one up to %d was rewritten", end.seq)}
			}
			anchored = end.seq
		}
		if !rows.Next() {
			break
		}
		next, reason := follow(rows, end)
		if reason != "" {
			return end.seq, &Damage{end.seq + 1, reason}
		}
		end = next
	}
	if rows.Err() == nil && len(anchors) > 0 {
		return end.seq, &Damage{end.seq + 1, "is missing"}
	}
	return end.seq, rows.Err()
}

// follow returns the chain's end after the current row, or why the row does not continue it.
func follow(rows *sql.Rows, end head) (next head, reason string) {
	var e link
	var digest, stored, content sql.RawBytes
	err := rows.Scan(&e.seq, &e.at, &e.memberID, &e.door, &e.action, &e.subject, &e.outcome, &e.reference,
		&digest, &stored, &content)
	if err != nil {
		return end, "cannot be read: " + err.Error()
	}
	if e.seq != end.seq+1 {
		return end, "is missing"
	}
	e.contentDigest = sha256.Sum256(content)
	next = head{e.seq, e.hashAfter(end.hash)}
	if !bytes.Equal(digest, e.contentDigest[:]) || !bytes.Equal(stored, next.hash[:]) {
		return end, "was changed"
	}
	return next, ""
}
