package model

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
)

const embedderPlace = "embedder"

// EmbedderSpec is what an administrator says about an OpenAI-compatible embeddings endpoint.
type EmbedderSpec struct {
	BaseURL        string `json:"baseUrl" doc:"Such as https://api.openai.com/v1."`
	Model          string `json:"model" doc:"The provider's name for it."`
	QueryPrefix    string `json:"queryPrefix,omitempty" maxLength:"500" doc:"Put before each query, for models that were trained with one."`
	DocumentPrefix string `json:"documentPrefix,omitempty" maxLength:"500" doc:"Put before each text that is searched."`
}

// Embedder turns texts into vectors. A value that a [Store] hands out is never changed.
type Embedder struct {
	EmbedderSpec
	// HasKey says whether an API key is stored. It is never returned.
	HasKey bool `json:"hasKey"`

	// server has the address and the key, which are checked as a model's are.
	server Model
}

func newEmbedder(spec EmbedderSpec, key string) (*Embedder, error) {
	server := Model{Code: "embeddings", BaseURL: spec.BaseURL, Model: spec.Model, key: key}
	if err := server.prepare(); err != nil {
		return nil, err
	}
	server.endpoint.Path = strings.TrimSuffix(strings.TrimSuffix(server.endpoint.Path, "/chat/completions"), "/embeddings") + "/embeddings"
	spec.BaseURL, spec.Model = server.BaseURL, server.Model
	return &Embedder{spec, server.HasKey, server}, nil
}

// Space names the vectors that can be compared with one another.
func (e *Embedder) Space() string { return e.server.endpoint.String() + " " + e.Model }

func (s *Store) loadEmbedder(ctx context.Context, q db.Querier, _ string) error {
	var spec EmbedderSpec
	var sealed []byte
	var key string
	err := q.QueryRowContext(ctx, `SELECT definition, secret FROM embedder`).Scan(db.JSON(&spec), &sealed)
	if errors.Is(err, sql.ErrNoRows) {
		s.embedder.Store(nil)
		return nil
	} else if err = cmp.Or(err, s.keys.Open(embedderPlace, sealed, &key)); err != nil {
		return err
	}
	embedder, err := newEmbedder(spec, key)
	s.embedder.Store(embedder)
	return err
}

// Embedder returns the embeddings endpoint, or nil if none is set up.
func (s *Store) Embedder() *Embedder { return s.embedder.Load() }

// SetEmbedder sets the embeddings endpoint. The key is as for [Editor.Put].
func (s *Store) SetEmbedder(ctx context.Context, tx *audit.Tx, spec EmbedderSpec, key *string) error {
	old := s.Embedder()
	keeps := key == nil && old != nil && old.HasKey
	if keeps {
		key = &old.server.key
	}
	next, err := newEmbedder(spec, *cmp.Or(key, new("")))
	if err != nil {
		return err
	} else if keeps && adapter.Origin(old.server.endpoint) != adapter.Origin(next.server.endpoint) {
		return errKeyAgain()
	}
	tx.Record(audit.Entry{Action: "embeddings.save", Detail: map[string]any{"before": old, "after": next, "keyGiven": key != nil && !keeps}})
	tx.Changed(embedderTopic, "", func() { s.embedder.Store(next) })
	if _, err = tx.Exec(ctx, `DELETE FROM embedder`); err == nil {
		_, err = tx.Exec(ctx, `INSERT INTO embedder (definition, secret) VALUES ($1, $2)`, db.JSON(next.EmbedderSpec), s.keys.Seal(embedderPlace, next.server.key))
	}
	return err
}

func errKeyAgain() error {
	return fault.Invalid.New("the address names another host, so the API key must be entered again")
}

// RemoveEmbedder leaves search to words alone.
func (s *Store) RemoveEmbedder(ctx context.Context, tx *audit.Tx) error {
	tx.Record(audit.Entry{Action: "embeddings.remove"})
	tx.Changed(embedderTopic, "", func() { s.embedder.Store(nil) })
	_, err := tx.Exec(ctx, `DELETE FROM embedder`)
	return err
}

// Embed returns a vector for each text, all of one length.
func (s *Store) Embed(ctx context.Context, e *Embedder, texts ...string) ([][]float32, error) {
	ctx, release := context.WithTimeout(ctx, defaultTimeout)
	defer release()
	vectors, failed := s.embed(ctx, e, texts)
	if failed != nil {
		return nil, failed.public(&e.server)
	}
	return vectors, nil
}

func (s *Store) embed(ctx context.Context, e *Embedder, texts []string) ([][]float32, *failure) {
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, e.server.endpoint.String(), bytes.NewReader(exact.Encode(object{"model": e.Model, "input": texts})))
	if err != nil {
		return nil, &failure{code: ErrUnreachable, said: err.Error()}
	}
	post.Header.Set("Content-Type", "application/json")
	openAI{}.authorise(post.Header, e.server.key)
	response, err := s.client.Do(post)
	if err != nil {
		return nil, &failure{code: ErrUnreachable, said: err.Error()}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxStreamBytes))
	if err != nil {
		return nil, &failure{code: ErrBrokenStream, said: err.Error()}
	} else if response.StatusCode != http.StatusOK {
		return nil, refusal(response.StatusCode, body[:min(len(body), maxErrorBytes)])
	}
	var reply struct {
		Data []struct {
			Index     *int
			Embedding []float32
		}
	}
	unfit := &failure{code: ErrWrongPath, said: "the reply does not hold one embedding for each text"}
	if json.Unmarshal(body, &reply) != nil || len(reply.Data) != len(texts) {
		return nil, unfit
	}
	vectors := make([][]float32, len(texts))
	for i, item := range reply.Data {
		at := *cmp.Or(item.Index, &i)
		if at < 0 || at >= len(texts) || vectors[at] != nil || len(item.Embedding) == 0 || len(item.Embedding) != len(reply.Data[0].Embedding) {
			return nil, unfit
		}
		vectors[at] = item.Embedding
	}
	return vectors, nil
}
