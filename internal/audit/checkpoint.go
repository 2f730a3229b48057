package audit

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"

	"golang.org/x/mod/sumdb/note"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/secret"
)

const (
	signerName       = "countersign-audit"
	checkpointFormat = signerName + "\n%d\n%x\n"
)

// Checkpoint is the signed end of the chain at one moment. Kept elsewhere, it
// shows later that the log up to Seq was neither cut nor rewritten.
type Checkpoint struct {
	Seq int64 `json:"seq"`
	// Note is in the signed note format of the Go checksum database.
	Note      string `json:"note"`
	PublicKey string `json:"publicKey"`
}

// Checkpoint signs the end of the chain, unless it is signed already, and returns that checkpoint.
func (l *Log) Checkpoint(ctx context.Context) (Checkpoint, error) {
	private, public, err := signingKeys(l.keys)
	if err != nil {
		return Checkpoint{}, err
	}
	end, err := readHead(ctx, l.db, l.keys)
	if err != nil {
		return Checkpoint{}, err
	}
	checkpoint := Checkpoint{Seq: end.seq, PublicKey: public}
	err = l.db.QueryRowContext(ctx, `SELECT note FROM audit_checkpoints WHERE seq = $1`, end.seq).Scan(&checkpoint.Note)
	if !errors.Is(err, sql.ErrNoRows) {
		return checkpoint, err
	}
	signer, err := note.NewSigner(private)
	if err != nil {
		return Checkpoint{}, err
	}
	signed, err := note.Sign(&note.Note{Text: fmt.Sprintf(checkpointFormat, end.seq, end.hash)}, signer)
	if err != nil {
		return Checkpoint{}, err
	}
	checkpoint.Note = string(signed)
	return checkpoint, l.db.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO audit_checkpoints (seq, note) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
			checkpoint.Seq, checkpoint.Note)
		return err
	})
}

// Continues reports an error unless the chain still holds the entry that a checkpoint signed.
func (l *Log) Continues(ctx context.Context, checkpoint string) error {
	verifier, err := newVerifier(l.keys)
	if err != nil {
		return err
	}
	signed, err := openCheckpoint(checkpoint, verifier)
	if err != nil || signed.seq == 0 {
		return err
	}
	var stored []byte
	err = l.db.QueryRowContext(ctx, `SELECT hash FROM audit_entries WHERE seq = $1`, signed.seq).Scan(&stored)
	if errors.Is(err, sql.ErrNoRows) || err == nil && !bytes.Equal(stored, signed.hash[:]) {
		return &Damage{signed.seq, "is not the one that this checkpoint signed; run audit verify"}
	}
	return err
}

func signingKeys(keys *secret.Keys) (private, public string, err error) {
	return note.GenerateKey(bytes.NewReader(keys.SigningSeed()), signerName)
}

func newVerifier(keys *secret.Keys) (note.Verifiers, error) {
	_, public, err := signingKeys(keys)
	if err != nil {
		return nil, err
	}
	verifier, err := note.NewVerifier(public)
	if err != nil {
		return nil, err
	}
	return note.VerifierList(verifier), nil
}

func openCheckpoint(text string, verifier note.Verifiers) (head, error) {
	opened, err := note.Open([]byte(text), verifier)
	if err != nil {
		return head{}, err
	}
	var signed head
	var digest []byte
	_, err = fmt.Sscanf(opened.Text, checkpointFormat, &signed.seq, &digest)
	copy(signed.hash[:], digest)
	return signed, err
}
