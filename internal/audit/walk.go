package audit

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"

	"github.com/countersign/countersign/internal/db"
)

// Report is what a verification found.
type Report struct {
	// Entries counts those that were read before any damage.
	Entries     int64      `json:"entries"`
	Checkpoints int        `json:"checkpoints"`
	Erased      int64      `json:"erased,omitempty" doc:"Entries whose content was erased, on record."`
	Restores    []*Restore `json:"restores,omitempty"`
	Damage      *Damage    `json:"damage,omitempty"`
}

// Damage names the first entry that cannot be trusted.
type Damage struct {
	Seq    int64  `json:"seq"`
	Reason string `json:"reason"`
}

func (d *Damage) Error() string { return fmt.Sprintf("audit entry %d %s", d.Seq, d.Reason) }

// RestoreAction is that of the first entry after a restored backup's last.
const RestoreAction = "installation.restore"

// Restore is where the chain forked from one that may have gone further.
type Restore struct {
	Seq int64   `json:"seq"`
	At  db.Time `json:"at"`
	// Lost is the furthest entry of the abandoned chain that a given checkpoint signed, or 0.
	Lost int64 `json:"lost,omitempty"`
}

func (r *Restore) Error() string {
	return fmt.Sprintf("a backup was restored at audit entry %d", r.Seq)
}

// explains notes a checkpoint as lost if it signed what this restore abandoned. One signed since has no such excuse.
func (r *Restore) explains(signed anchor) bool {
	if signed.seq < r.Seq || !signed.at.Before(r.At.Time) {
		return false
	}
	r.Lost = max(r.Lost, signed.seq)
	return true
}

// stored is an entry as a database or an export has it, which is yet to be believed.
type stored struct {
	link
	digest, hash []byte
	// text is nil where the content is gone.
	text []byte
}

const selectStored = `SELECT seq, at, member_id, door, action, subject, outcome, reference, content_digest, hash, content FROM audit_entries`

func scanStored(row db.Row) (e stored, err error) {
	err = row.Scan(&e.seq, &e.at, &e.memberID, &e.door, &e.action, &e.subject, &e.outcome, &e.reference, &e.digest, &e.hash, &e.text)
	return e, err
}

// walker follows a chain from its start. Its errors are a [*Damage].
type walker struct {
	Report
	end head
	// anchors are those still ahead, and anchored is the last that matched.
	anchors  []anchor
	anchored int64
	// bare has a bit for each entry without content that no erasure has yet accounted for.
	bare map[int64]uint64
}

func newWalker(anchors []anchor) *walker {
	slices.SortFunc(anchors, func(a, b anchor) int { return cmp.Compare(a.seq, b.seq) })
	return &walker{anchors: anchors, bare: map[int64]uint64{}}
}

func (w *walker) follow(e stored) error {
	if err := w.passAnchors(); err != nil {
		return err
	}
	if e.seq != w.end.seq+1 {
		return w.broken("is missing")
	}
	if copy(e.contentDigest[:], e.digest); e.text != nil {
		e.contentDigest = sha256.Sum256(e.text)
	}
	next := head{e.seq, e.hashAfter(w.end.hash)}
	if !bytes.Equal(e.digest, e.contentDigest[:]) || !bytes.Equal(e.hash, next.hash[:]) {
		return w.broken("was changed")
	}
	w.end, w.Entries = next, next.seq
	if e.text == nil {
		w.bare[e.seq/64] |= 1 << (e.seq % 64)
	}
	switch e.action {
	case RestoreAction:
		fork := &Restore{Seq: e.seq}
		w.Restores = append(w.Restores, fork)
		return fork.At.Scan(e.at)
	case eraseAction:
		w.excuse(e.text)
	}
	return nil
}

func (w *walker) excuse(text []byte) {
	var note erasure
	_ = json.Unmarshal(text, &content{Detail: &note}) // one that cannot be read excuses nothing
	for _, run := range note.Entries {
		for seq := max(run[0], 0); seq <= min(run[1], w.end.seq-1); seq++ {
			if bit := uint64(1) << (seq % 64); w.bare[seq/64]&bit != 0 {
				w.bare[seq/64] &^= bit
				w.Erased++
			}
		}
	}
}

func (w *walker) broken(reason string) error { return &Damage{w.end.seq + 1, reason} }

func (w *walker) passAnchors() error {
	for ; len(w.anchors) > 0 && w.anchors[0].seq == w.end.seq; w.anchors = w.anchors[1:] {
		if w.anchors[0].head == w.end {
			w.anchored = w.end.seq
		} else if !w.explained(w.anchors[0]) {
			return w.rewritten()
		}
	}
	return nil
}

func (w *walker) rewritten() error {
	w.Entries = w.anchored
	return &Damage{w.anchored + 1, fmt.Sprintf("or a later one up to %d was rewritten", w.end.seq)}
}

func (w *walker) explained(signed anchor) bool {
	return signed.kept && slices.ContainsFunc(w.Restores, func(r *Restore) bool { return r.explains(signed) })
}

// finish is called after the last entry.
func (w *walker) finish() error {
	if err := w.passAnchors(); err != nil {
		return err
	}
	for _, block := range slices.Sorted(maps.Keys(w.bare)) {
		if w.bare[block] != 0 {
			w.Entries = block*64 + int64(bits.TrailingZeros64(w.bare[block])) - 1
			return &Damage{w.Entries + 1, "has lost its content, and no erasure is on record"}
		}
	}
	for _, ahead := range w.anchors {
		if !w.explained(ahead) {
			return w.broken("is missing")
		}
	}
	return nil
}

// report takes damage for a finding, and any other error for a failure to look.
func (w *walker) report(err error) (Report, error) {
	if errors.As(err, &w.Damage) {
		err = nil
	}
	return w.Report, err
}
