package audit

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/countersign/countersign/internal/db"
)

const (
	exportFormat = "countersign audit export 1"
	exportPage   = 500
	// maxLine is far above an entry that holds the largest input that can be allowed.
	maxLine = 128 << 20
)

// line is one of an export: the first has a format and keys, the last only a checkpoint, and the others are entries.
type line struct {
	Format     string   `json:"format,omitempty"`
	PublicKeys []string `json:"publicKeys,omitempty"`

	Seq       int64     `json:"seq,omitempty"`
	At        time.Time `json:"at,omitzero"`
	MemberID  string    `json:"memberId,omitempty"`
	Door      string    `json:"door,omitempty"`
	Action    string    `json:"action,omitempty"`
	Subject   string    `json:"subject,omitempty"`
	Outcome   string    `json:"outcome,omitempty"`
	Reference string    `json:"reference,omitempty"`
	// Content is JSON as text, since its digest is that of these very bytes.
	Content       string `json:"content,omitempty"`
	ContentDigest string `json:"contentDigest,omitempty"`
	Hash          string `json:"hash,omitempty"`

	Checkpoint string `json:"checkpoint,omitempty"`
}

// Export puts itself on record, and writes the whole chain as lines of JSON that [VerifyExport] can check without the key.
//
// It holds no transaction while out is slow. Content that is erased meanwhile
// is still accounted for, since the export goes on until it has caught up.
func (l *Log) Export(ctx context.Context, actor Actor, out io.Writer) error {
	if err := l.Append(Entry{Actor: actor, Action: "audit.export"}); err != nil {
		return err
	}
	buffer := bufio.NewWriter(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	for page := []line{{Format: exportFormat, PublicKeys: publicKeys(l.keys)}}; ; {
		for _, each := range page {
			if err := encoder.Encode(each); err != nil {
				return err
			}
		}
		last := page[len(page)-1]
		if last.Seq == 0 && last.Checkpoint != "" {
			return buffer.Flush()
		}
		err := l.db.Snapshot(ctx, func(q db.Querier) (err error) {
			page, err = l.linesAfter(ctx, q, last.Seq)
			return err
		})
		if err != nil {
			return err
		}
	}
}

func (l *Log) linesAfter(ctx context.Context, q db.Querier, seq int64) ([]line, error) {
	page, err := db.List(ctx, q, func(row db.Row) (line, error) {
		e, err := scanStored(row)
		return line{Seq: e.seq, At: time.UnixMilli(e.at).UTC(), MemberID: e.memberID, Door: e.door, Action: e.action, Subject: e.subject, Outcome: e.outcome,
			Reference: e.reference, Content: string(e.text), ContentDigest: hex.EncodeToString(e.digest), Hash: hex.EncodeToString(e.hash)}, err
	}, selectStored+` WHERE seq > $1 ORDER BY seq LIMIT $2`, seq, exportPage)
	if err != nil {
		return nil, err
	}
	for i, each := range page {
		if each.Action == rotateAction {
			err := q.QueryRowContext(ctx, `SELECT note FROM audit_checkpoints WHERE seq = $1`, each.Seq).Scan(&page[i].Checkpoint)
			if err != nil && !errors.Is(err, sql.ErrNoRows) {
				return nil, err
			}
		}
	}
	if len(page) == exportPage {
		return page, nil
	}
	end, err := readHead(ctx, q, l.keys)
	if err != nil {
		return nil, err
	}
	signed, err := end.sign(l.keys)
	return append(page, line{Checkpoint: signed}), err
}

// VerifyExport checks an export against checkpoints that were kept elsewhere. They pin the
// entries up to theirs. The rest must be signed by the key that signed the latest of them, or by one
// to which that handed over. Without any, it shows only that the export agrees with itself.
func VerifyExport(export io.Reader, kept ...string) (Report, error) {
	lines := bufio.NewScanner(export)
	lines.Buffer(nil, maxLine)
	var first line
	if !scanFilled(lines) || json.Unmarshal(lines.Bytes(), &first) != nil || first.Format != exportFormat {
		return Report{}, errors.Join(errors.New("it does not begin like the file that `countersign audit export` writes"), lines.Err())
	}
	verifier, err := newVerifier(first.PublicKeys...)
	if err != nil {
		return Report{}, fmt.Errorf("its public keys: %w", err)
	}
	anchors, err := openKept(kept, verifier)
	if err != nil {
		return Report{}, err
	}
	trusted := first.PublicKeys
	if len(kept) > 0 {
		latest := kept[slices.Index(anchors, slices.MaxFunc(anchors, func(a, b anchor) int { return a.at.Compare(b.at) }))]
		trusted = slices.DeleteFunc(trusted, func(key string) bool {
			_, signed := signedBy(latest, key)
			return !signed
		})
	}
	w := newWalker(anchors)
	w.Checkpoints = len(kept) + 1
	return w.report(w.followLines(lines, trusted))
}

// scanFilled passes over blank lines, which an editor or a mail may add, and which change no entry.
func scanFilled(lines *bufio.Scanner) bool {
	for lines.Scan() {
		if len(bytes.TrimSpace(lines.Bytes())) > 0 {
			return true
		}
	}
	return false
}

func signedBy(checkpoint string, publicKeys ...string) (head, bool) {
	verifier, err := newVerifier(publicKeys...)
	if err != nil {
		return head{}, false
	}
	signed, err := openCheckpoint(checkpoint, verifier)
	return signed.head, err == nil
}

func (w *walker) followLines(lines *bufio.Scanner, trusted []string) error {
	for scanFilled(lines) {
		var next line
		if err := json.Unmarshal(lines.Bytes(), &next); err != nil {
			return w.broken("cannot be read, so the export was cut short or changed: " + err.Error())
		}
		if next.Seq == 0 {
			return w.closeLines(lines, next.Checkpoint, trusted)
		}
		if err := w.follow(next.stored()); err != nil {
			return err
		}
		if next.Action == rotateAction {
			if end, signed := signedBy(next.Checkpoint, trusted...); signed && end == w.end {
				trusted = []string{next.Subject}
			}
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return w.broken("and any later ones are missing: the export was cut short before its closing checkpoint")
}

func (w *walker) closeLines(lines *bufio.Scanner, checkpoint string, trusted []string) error {
	if err := w.finish(); err != nil {
		return err
	}
	switch end, signed := signedBy(checkpoint, trusted...); {
	case !signed:
		w.Entries = w.anchored
		return &Damage{w.anchored + 1, "and later ones are not signed by this installation's key"}
	case end.seq > w.end.seq:
		return w.broken("is missing")
	case end != w.end:
		return w.rewritten()
	}
	if scanFilled(lines) {
		return w.broken("lies beyond the export's closing checkpoint")
	}
	return lines.Err()
}

func (l line) stored() stored {
	e := stored{seq: l.Seq, at: l.At.UnixMilli(), memberID: l.MemberID, door: l.Door, action: l.Action,
		subject: l.Subject, outcome: l.Outcome, reference: l.Reference}
	// What is not hexadecimal matches no hash.
	e.digest, _ = hex.DecodeString(l.ContentDigest)
	e.hash, _ = hex.DecodeString(l.Hash)
	if l.Content != "" {
		e.text = []byte(l.Content)
	}
	return e
}
