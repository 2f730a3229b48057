package audit

import (
	"context"
	"errors"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/secret"
)

// Verify walks the whole chain, and checks it against its sealed end, its stored
// checkpoints and any that were kept elsewhere. It may run beside a server.
func Verify(ctx context.Context, database *db.DB, keys *secret.Keys, kept ...string) (Report, error) {
	w := newWalker(nil)
	err := database.Snapshot(ctx, func(q db.Querier) error {
		anchors, err := signedHeads(ctx, q, keys, kept)
		if err != nil {
			return err
		}
		checkpoints := len(anchors)
		end, headErr := readHead(ctx, q, keys)
		if headErr == nil {
			anchors = append(anchors, anchor{head: end})
		} else if !errors.Is(headErr, ErrHead) {
			return headErr
		}
		w = newWalker(anchors)
		w.Checkpoints = checkpoints
		if err := w.followStored(ctx, q); err != nil {
			return err
		}
		if headErr != nil {
			return w.broken("and later ones may have been removed: " + headErr.Error())
		}
		if w.Entries > end.seq {
			return &Damage{end.seq + 1, "lies beyond the sealed end of the chain"}
		}
		return nil
	})
	return w.report(err)
}

// Verify checks the running log.
func (l *Log) Verify(ctx context.Context) (Report, error) { return Verify(ctx, l.db, l.keys) }

func signedHeads(ctx context.Context, q db.Querier, keys *secret.Keys, kept []string) ([]anchor, error) {
	verifier, err := newVerifier(publicKeys(keys)...)
	if err != nil {
		return nil, err
	}
	heads, err := db.List(ctx, q, func(row db.Row) (anchor, error) {
		var seq int64
		var text string
		if err := row.Scan(&seq, &text); err != nil {
			return anchor{}, err
		}
		signed, err := openCheckpoint(text, verifier)
		if err != nil {
			return anchor{}, &Damage{seq, "has a checkpoint that this key did not sign"}
		}
		return signed, nil
	}, `SELECT seq, note FROM audit_checkpoints ORDER BY seq`)
	if err != nil {
		return nil, err
	}
	others, err := openKept(kept, verifier)
	return append(heads, others...), err
}

func (w *walker) followStored(ctx context.Context, q db.Querier) error {
	rows, err := q.QueryContext(ctx, selectStored+` ORDER BY seq`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		e, err := scanStored(rows)
		if err != nil {
			return w.broken("cannot be read: " + err.Error())
		}
		if err := w.follow(e); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return w.finish()
}
