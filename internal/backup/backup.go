// Package backup writes a database to one file, and reads it back, whichever kind of database is on either side.
//
// The file is a line that names its format and gives a random id, and then frames: a length,
// and a compressed value that is sealed with the installation's key at a place made of the id and
// the frame's number. The first holds the manifest, the last nothing, and the others rows. So
// nothing is decoded that the key did not write, and no frame can be changed, moved or left out.
package backup

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/secret"
)

const (
	format   = "countersign backup 1 "
	idLength = 26
	// maxFrame is far above a chunk that ends in the largest upload.
	maxFrame = 1 << 30
)

// Manifest says what a backup is of.
type Manifest struct {
	At time.Time
	// Schema is the database's version, and Entries the length of the audit chain.
	Schema, Entries int64
}

// frames numbers those of one file.
type frames struct {
	keys  *secret.Keys
	id    string
	count int
}

func (f *frames) nextPlace() string {
	f.count++
	return fmt.Sprintf("backup/%s/%d", f.id, f.count)
}

// Write copies the database as it is at one moment. Servers go on meanwhile.
func Write(ctx context.Context, out io.Writer, database *db.DB, keys *secret.Keys) (manifest Manifest, err error) {
	compressor, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	if err != nil {
		return manifest, err
	}
	f := frames{keys: keys, id: rand.Text()[:idLength]}
	write := func(value any) error {
		var plain bytes.Buffer
		if err := gob.NewEncoder(&plain).Encode(value); err != nil {
			return err
		}
		sealed := keys.SealBytes(f.nextPlace(), compressor.EncodeAll(plain.Bytes(), nil))
		if len(sealed) > maxFrame {
			return fmt.Errorf("a row takes more than %d MiB", maxFrame>>20)
		}
		_, err := out.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(sealed))), sealed...)) //nolint:gosec // checked above
		return err
	}
	err = database.Snapshot(ctx, func(q db.Querier) (err error) {
		// With any other key, the backup would be of no use on the day that it is needed.
		if _, err := audit.SealedBy(ctx, q, keys); err != nil {
			return err
		}
		manifest.At = db.At(time.Now()).Time
		if manifest.Schema, err = db.Version(ctx, q); err != nil {
			return err
		}
		if err := q.QueryRowContext(ctx, `SELECT seq FROM audit_head`).Scan(&manifest.Entries); err != nil {
			return err
		}
		if _, err := io.WriteString(out, format+f.id+"\n"); err != nil {
			return err
		}
		if err := write(manifest); err != nil {
			return err
		}
		return db.Dump(ctx, q, func(chunk db.Chunk) error { return write(chunk) })
	})
	if err != nil {
		return manifest, err
	}
	return manifest, write(db.Chunk{})
}

// Why a file cannot be read.
var (
	ErrNoBackup = errors.New("it is not a Countersign backup")
	ErrCutShort = errors.New("it is cut short")
	ErrDamaged  = errors.New("it is damaged")
	ErrOtherKey = errors.New("it was made with another key, or a later one, or else its start is damaged")
)

// Reader reads a backup once.
type Reader struct {
	Manifest
	frames
	in           io.Reader
	offset       int64
	decompressor *zstd.Decoder
}

// Open reads as far as the manifest.
func Open(in io.Reader, keys *secret.Keys) (*Reader, error) {
	first, err := io.ReadAll(io.LimitReader(in, int64(len(format)+idLength+1)))
	if err != nil {
		return nil, err
	}
	id, named := strings.CutPrefix(string(first), format)
	if !named && !strings.HasPrefix(format, id) {
		return nil, ErrNoBackup
	}
	r := &Reader{keys: keys, id: strings.TrimSuffix(id, "\n"), in: in, offset: int64(len(first))}
	if r.decompressor, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)); err != nil {
		return nil, err
	}
	if err = r.read(&r.Manifest); errors.Is(err, ErrDamaged) {
		return nil, ErrOtherKey
	}
	return r, err
}

// Chunks gives each all the rows, in an order in which they can be loaded. The backup was whole only if it returns nil.
func (r *Reader) Chunks(each func(db.Chunk) error) error {
	for {
		var chunk db.Chunk
		if err := r.read(&chunk); err != nil {
			return err
		}
		if chunk.Name == "" {
			break
		}
		if err := each(chunk); err != nil {
			return fmt.Errorf("the table %s: %w", chunk.Name, err)
		}
	}
	if more, _ := io.CopyN(io.Discard, r.in, 1); more > 0 {
		return fmt.Errorf("%w: something follows its end, at byte %d", ErrDamaged, r.offset)
	}
	return nil
}

func (r *Reader) read(value any) error {
	damaged := fmt.Errorf("%w in the part that begins at byte %d", ErrDamaged, r.offset)
	prefix, err := r.take(4)
	if err != nil {
		return err
	}
	length := binary.BigEndian.Uint32(prefix)
	if length > maxFrame {
		return damaged
	}
	sealed, err := r.take(int64(length))
	if err != nil {
		return err
	}
	packed, err := r.keys.OpenBytes(r.nextPlace(), sealed)
	if err != nil {
		return damaged
	}
	plain, err := r.decompressor.DecodeAll(packed, nil)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(plain)).Decode(value)
}

// take grows with what is there, so that a damaged length costs no memory.
func (r *Reader) take(length int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r.in, length))
	if r.offset += int64(len(data)); err == nil && int64(len(data)) < length {
		err = fmt.Errorf("%w after %d bytes", ErrCutShort, r.offset)
	}
	return data, err
}
