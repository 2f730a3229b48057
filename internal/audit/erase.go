package audit

import (
	"context"
)

const eraseAction = "audit.erase"

// erasure is the detail of the entry that accounts for erased content.
type erasure struct {
	// Entries are runs of numbers, each from its first to its last.
	Entries [][2]int64 `json:"entries"`
}

// Erase removes the content of entries, whose numbers ascend, and records which they were. The
// chain stays whole. The subject is the member whose content it was, or empty for retention.
func (tx *Tx) Erase(ctx context.Context, subject string, seqs []int64) error {
	var note erasure
	for _, seq := range seqs {
		if last := len(note.Entries) - 1; last >= 0 && note.Entries[last][1] == seq-1 {
			note.Entries[last][1] = seq
		} else {
			note.Entries = append(note.Entries, [2]int64{seq, seq})
		}
	}
	if note.Entries == nil {
		return nil
	}
	tx.Record(Entry{Action: eraseAction, Subject: subject, Detail: note})
	if _, err := tx.Exec(ctx, `UPDATE audit_head SET erasing = TRUE`); err != nil {
		return err
	}
	for _, run := range note.Entries {
		// An erasure's own content is what accounts for the others.
		_, err := tx.Exec(ctx, `UPDATE audit_entries SET content = NULL WHERE seq BETWEEN $1 AND $2 AND action <> $3`, run[0], run[1], eraseAction)
		if err != nil {
			return err
		}
	}
	_, err := tx.Exec(ctx, `UPDATE audit_head SET erasing = FALSE`)
	return err
}
