package knowledge

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/db"
)

// Digest tells one edition of a file from another.
func Digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// Editions lists the newest document of each name that has not failed, by name.
func (b *Base) Editions(ctx context.Context, q db.Querier) ([]Document, error) {
	documents, err := b.documents(ctx, q, `state <> 'failed'`)
	slices.SortStableFunc(documents, func(a, b Document) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(documents, func(a, b Document) bool { return a.Name == b.Name }), err
}

// File returns a document as it was uploaded.
func (b *Base) File(ctx context.Context, id int64) (data []byte, err error) {
	var sealed []byte
	if err := b.db.QueryRowContext(ctx, `SELECT content FROM document_files WHERE document_id = $1`, id).Scan(&sealed); err != nil {
		return nil, err
	}
	err = b.keys.Open(filePlace(id), sealed, &data)
	return data, err
}
