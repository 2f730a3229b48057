package finder

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/countersign/countersign/internal/assistant/model"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/search"
)

const (
	// maxPassageLength, in characters, fits the 512 tokens of small models even in Chinese.
	maxPassageLength = 480
	// batchSize is the most that the strictest provider takes.
	batchSize = 10
	// queryTime is how long a search waits for meaning before it goes by words.
	queryTime = 3 * time.Second
	// restTime is how long an endpoint that failed is left alone.
	restTime = 30 * time.Second
)

// meanings is the vectors made so far, by passage. It is never changed.
type meanings struct {
	embedder *model.Embedder
	vectors  map[string]search.Vector
	// complete is the index whose passages all have one, if any.
	complete *index
}

// outage is an endpoint's last failure.
type outage struct {
	embedder *model.Embedder
	cause    error
	until    time.Time
}

// Progress says how far embedding has come.
type Progress struct {
	Embedded int          `json:"embedded" doc:"How many capabilities have a vector."`
	Total    int          `json:"total"`
	Problem  *fault.Error `json:"problem,omitempty" doc:"Why search goes by words alone for now."`
	Said     string       `json:"said,omitempty" doc:"The server's or the network's own explanation."`
}

// Progress reports on the current embeddings endpoint.
func (f *Finder) Progress() Progress {
	embedder, snapshot := f.models.Embedder(), f.catalog.Now()
	progress := Progress{Total: len(snapshot.Capabilities())}
	if m := f.meanings.Load(); m != nil && m.embedder == embedder {
		for _, passage := range f.indexOf(snapshot).passages {
			if m.vectors[passage] != nil {
				progress.Embedded++
			}
		}
	}
	if o := f.outage.Load(); o != nil && o.embedder == embedder {
		progress.Problem, progress.Said = fault.Public(o.cause), fmt.Sprint(errors.Unwrap(o.cause))
	}
	return progress
}

func (f *Finder) resting(embedder *model.Embedder) bool {
	o := f.outage.Load()
	return o != nil && o.embedder == embedder && time.Now().Before(o.until)
}

// ask embeds texts within a time, and notes whether the endpoint works.
func (f *Finder) ask(ctx context.Context, embedder *model.Embedder, limit time.Duration, texts ...string) ([][]float32, error) {
	limited, release := context.WithTimeout(ctx, limit)
	defer release()
	embeddings, err := f.models.Embed(limited, embedder, texts...)
	if err == nil {
		f.outage.Store(nil)
	} else if ctx.Err() == nil {
		f.outage.Store(&outage{embedder, err, time.Now().Add(restTime)})
	}
	return embeddings, err
}

// similarities returns how near each capability is to a query, or nil if that cannot be said now.
func (f *Finder) similarities(ctx context.Context, ix *index, query string) []float32 {
	m := f.meanings.Load()
	if m == nil || m.embedder != f.models.Embedder() || f.resting(m.embedder) || search.Terms(query) == nil {
		return nil
	}
	embeddings, err := f.ask(ctx, m.embedder, queryTime, fmt.Sprintf("%s%.*s", m.embedder.QueryPrefix, maxQueryLength, query))
	if err != nil {
		return nil
	}
	asked, similarities := search.NewVector(embeddings[0]), make([]float32, len(ix.passages))
	for i, passage := range ix.passages {
		similarities[i] = asked.Similarity(m.vectors[passage])
	}
	return similarities
}

// Embed makes the vectors that the catalog lacks, and drops those that it no
// longer needs. It must not run beside itself.
func (f *Finder) Embed(ctx context.Context) error {
	embedder := f.models.Embedder()
	if embedder == nil || f.resting(embedder) {
		return nil
	}
	ix, before := f.indexOf(f.catalog.Now()), f.meanings.Load()
	if before != nil && before.embedder == embedder && before.complete == ix {
		return nil
	}
	passages := map[string]string{}
	for _, passage := range ix.passages {
		passages[digest(embedder, passage)] = passage
	}
	vectors, unused, err := f.load(ctx, passages)
	if err != nil {
		return err
	}
	m := &meanings{embedder: embedder, vectors: vectors}
	lacking := slices.DeleteFunc(slices.Sorted(maps.Values(passages)), func(passage string) bool { return vectors[passage] != nil })
	for batch := range slices.Chunk(lacking, batchSize) {
		f.meanings.Store(&meanings{embedder: embedder, vectors: maps.Clone(vectors)})
		if err := f.embedBatch(ctx, m, batch); err != nil || f.models.Embedder() != embedder {
			return err
		}
	}
	m.complete = ix
	f.meanings.Store(m)
	return f.db.Write(ctx, func(tx *db.Tx) error {
		for _, digest := range unused {
			if _, err := tx.Exec(ctx, `DELETE FROM vectors WHERE digest = $1`, digest); err != nil {
				return err
			}
		}
		return nil
	})
}

func digest(embedder *model.Embedder, passage string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(embedder.Space()+"\n"+embedder.DocumentPrefix+passage)))
}

// load returns the stored vectors of passages, which are given by digest, and the digests of all others.
func (f *Finder) load(ctx context.Context, passages map[string]string) (vectors map[string]search.Vector, unused []string, err error) {
	vectors = map[string]search.Vector{}
	_, err = db.List(ctx, f.db, func(row db.Row) (digest string, err error) {
		var stored []byte
		if err := row.Scan(&digest, &stored); err != nil {
			return digest, err
		}
		if passage, used := passages[digest]; used {
			vectors[passage] = make(search.Vector, len(stored)/4)
			_, err = binary.Decode(stored, binary.LittleEndian, []float32(vectors[passage]))
		} else {
			unused = append(unused, digest)
		}
		return digest, err
	}, `SELECT digest, vector FROM vectors`)
	return vectors, unused, err
}

func (f *Finder) embedBatch(ctx context.Context, m *meanings, passages []string) error {
	texts := make([]string, len(passages))
	for i, passage := range passages {
		texts[i] = m.embedder.DocumentPrefix + passage
	}
	embeddings, err := f.ask(ctx, m.embedder, time.Minute, texts...)
	if err != nil {
		return err
	}
	return f.db.Write(ctx, func(tx *db.Tx) error {
		for i, passage := range passages {
			m.vectors[passage] = search.NewVector(embeddings[i])
			stored, _ := binary.Append(nil, binary.LittleEndian, []float32(m.vectors[passage])) // it fails only on other types
			if _, err := tx.Exec(ctx, `INSERT INTO vectors (digest, vector) VALUES ($1, $2) ON CONFLICT (digest) DO NOTHING`, digest(m.embedder, passage), stored); err != nil {
				return err
			}
		}
		return nil
	})
}
