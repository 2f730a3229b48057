package audit

import (
	"context"
	"errors"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/secret"
)

// rotateAction hands the chain over to the public key that is its subject. It has a checkpoint that the old key signed too.
const rotateAction = "key.rotate"

// SealedBy returns the keys, or their earlier state, that sealed the end of the chain. It fails with [ErrHead] if none did.
func SealedBy(ctx context.Context, q db.Querier, keys *secret.Keys) (*secret.Keys, error) {
	for ; keys != nil; keys = keys.Earlier() {
		if _, err := readHead(ctx, q, keys); !errors.Is(err, ErrHead) {
			return keys, err
		}
	}
	return nil, ErrHead
}

func requireSealedBy(ctx context.Context, q db.Querier, keys *secret.Keys) error {
	sealer, err := SealedBy(ctx, q, keys)
	if err == nil && sealer != keys {
		return errors.New("the key file is a rotation ahead of the database; finish that with `countersign key rotate`")
	}
	return err
}

// HandOver moves the chain from the log's key to a later one. From then on, no log that has the old key can append.
func (l *Log) HandOver(ctx context.Context, actor Actor, to *secret.Keys) error {
	signers := []*secret.Keys{l.keys}
	for later := to; later != l.keys; later = later.Earlier() {
		signers = append(signers, later)
	}
	return l.db.Write(ctx, func(tx *db.Tx) error {
		end, err := l.lockHead(ctx, tx)
		if err != nil {
			return err
		}
		if err := chain(ctx, tx, to, end, []link{newLink(Entry{Actor: actor, Action: rotateAction, Subject: publicKeys(to)[0]})}); err != nil {
			return err
		}
		if end, err = readHead(ctx, tx, to); err != nil {
			return err
		}
		signed, err := end.sign(signers...)
		if err != nil {
			return err
		}
		return storeCheckpoint(ctx, tx, end.seq, signed)
	})
}
