package audit

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/secret"
)

const (
	signerName       = "countersign-audit"
	checkpointFormat = signerName + "\n%d\n%x\n%s\n"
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
	end, err := readHead(ctx, l.db, l.keys)
	if err != nil {
		return Checkpoint{}, err
	}
	checkpoint := Checkpoint{Seq: end.seq, PublicKey: publicKeys(l.keys)[0]}
	err = l.db.QueryRowContext(ctx, `SELECT note FROM audit_checkpoints WHERE seq = $1`, end.seq).Scan(&checkpoint.Note)
	if !errors.Is(err, sql.ErrNoRows) {
		return checkpoint, err
	}
	if checkpoint.Note, err = end.sign(l.keys); err != nil {
		return Checkpoint{}, err
	}
	return checkpoint, l.db.Write(ctx, func(tx *db.Tx) error { return storeCheckpoint(ctx, tx, end.seq, checkpoint.Note) })
}

func storeCheckpoint(ctx context.Context, tx *db.Tx, seq int64, text string) error {
	_, err := tx.Exec(ctx, `INSERT INTO audit_checkpoints (seq, note) VALUES ($1, $2) ON CONFLICT DO NOTHING`, seq, text)
	return err
}

// Continues reports an error unless the chain still holds the entry that a checkpoint
// signed. The error is a [*Restore] if one explains why it does not.
func (l *Log) Continues(ctx context.Context, checkpoint string) error {
	verifier, err := newVerifier(publicKeys(l.keys)...)
	if err != nil {
		return err
	}
	signed, err := openCheckpoint(checkpoint, verifier)
	if err != nil || signed.seq == 0 {
		return err
	}
	var stored []byte
	err = l.db.QueryRowContext(ctx, `SELECT hash FROM audit_entries WHERE seq = $1`, signed.seq).Scan(&stored)
	if err != nil && !errors.Is(err, sql.ErrNoRows) || bytes.Equal(stored, signed.hash[:]) {
		return err
	}
	var fork Restore
	err = l.db.QueryRowContext(ctx, `SELECT seq, at FROM audit_entries WHERE action = $1 AND seq <= $2 ORDER BY seq DESC LIMIT 1`,
		RestoreAction, signed.seq).Scan(&fork.Seq, &fork.At)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	} else if err == nil && fork.explains(signed) {
		return &fork
	}
	return &Damage{signed.seq, "is not the one that this checkpoint signed; run audit verify"}
}

func (h head) sign(keys ...*secret.Keys) (string, error) {
	signers := make([]note.Signer, len(keys))
	for i, key := range keys {
		var err error
		private, _ := signingKeys(key)
		if signers[i], err = note.NewSigner(private); err != nil {
			return "", err
		}
	}
	signed, err := note.Sign(&note.Note{Text: fmt.Sprintf(checkpointFormat, h.seq, h.hash, db.At(time.Now()).Format(time.RFC3339Nano))}, signers...)
	return string(signed), err
}

func signingKeys(keys *secret.Keys) (private, public string) {
	private, public, _ = note.GenerateKey(bytes.NewReader(keys.SigningSeed()), signerName) // fails only on a short seed
	return private, public
}

// publicKeys lists those of the current key and of all before it.
func publicKeys(keys *secret.Keys) (all []string) {
	for ; keys != nil; keys = keys.Earlier() {
		_, public := signingKeys(keys)
		all = append(all, public)
	}
	return all
}

func newVerifier(publicKeys ...string) (_ note.Verifiers, err error) {
	verifiers := make([]note.Verifier, len(publicKeys))
	for i, public := range publicKeys {
		if verifiers[i], err = note.NewVerifier(public); err != nil {
			return nil, err
		}
	}
	return note.VerifierList(verifiers...), nil
}

// anchor is an end that the chain must pass through, and when it was signed.
type anchor struct {
	head
	at time.Time
	// kept means that it comes from outside the log.
	kept bool
}

func openCheckpoint(text string, verifier note.Verifiers) (signed anchor, err error) {
	// One that was kept in a mail or an editor comes back with other line ends.
	opened, err := note.Open([]byte(strings.TrimSpace(lineEnd.ReplaceAllString(text, "\n"))+"\n"), verifier)
	if err != nil {
		return signed, err
	}
	var digest []byte
	var at string
	if _, err := fmt.Sscanf(opened.Text, checkpointFormat, &signed.seq, &digest, &at); err != nil {
		return signed, err
	}
	copy(signed.hash[:], digest)
	signed.at, err = time.Parse(time.RFC3339Nano, at)
	return signed, err
}

func openKept(texts []string, verifier note.Verifiers) ([]anchor, error) {
	anchors := make([]anchor, len(texts))
	for i, text := range texts {
		signed, err := openCheckpoint(text, verifier)
		if err != nil {
			return nil, fmt.Errorf("the given checkpoint is not one of this installation: %w", err)
		}
		anchors[i], anchors[i].kept = signed, true
	}
	return anchors, nil
}

var lineEnd = regexp.MustCompile(`[ \t]*(\r\n?|\n)`)
