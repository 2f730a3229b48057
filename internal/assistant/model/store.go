// Package model holds the language models that an administrator has set up, and
// talks to them.
//
// A model is never trusted. This package only turns a transcript into a request
// and a stream into a [Reply]; what a reply asks for is the gate's to decide.
package model

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/secret"
	"github.com/countersign/countersign/internal/system/outbound"
)

// Store holds the models, in memory and in the database.
type Store struct {
	// OnRemove runs in the transaction that removes a model, and may refuse. Set it before first use.
	OnRemove func(ctx context.Context, tx *audit.Tx, code string) error
	// Backoff has a pause for each time that a request which failed before any output is sent again.
	Backoff []time.Duration

	keys     *secret.Keys
	client   *http.Client
	current  atomic.Pointer[map[string]*Model]
	embedder atomic.Pointer[Embedder]
}

// Open loads the models.
func Open(ctx context.Context, database *db.DB, keys *secret.Keys, network outbound.Network) (*Store, error) {
	s := &Store{keys: keys, client: network.Client(), Backoff: []time.Duration{500 * time.Millisecond, 2 * time.Second}}
	return s, errors.Join(database.Follow(ctx, modelTopic, s.loadModels), database.Follow(ctx, embedderTopic, s.loadEmbedder))
}

const modelTopic, embedderTopic = "models", "embedder"

func (s *Store) loadModels(ctx context.Context, q db.Querier, _ string) error {
	models := map[string]*Model{}
	_, err := db.List(ctx, q, func(row db.Row) (*Model, error) {
		m := &Model{}
		var sealed []byte
		if err := row.Scan(db.JSON(m), &sealed); err != nil {
			return nil, err
		}
		models[m.Code] = m
		return m, cmp.Or(s.keys.Open("model/"+m.Code, sealed, &m.key), m.prepare())
	}, `SELECT definition, secret FROM models`)
	if err == nil {
		s.current.Store(&models)
	}
	return err
}

// Close releases idle connections.
func (s *Store) Close() { s.client.CloseIdleConnections() }

// Models lists all models, by code.
func (s *Store) Models() []*Model { return byCode(*s.current.Load()) }

func byCode(models map[string]*Model) []*Model {
	return slices.SortedFunc(maps.Values(models), func(a, b *Model) int { return cmp.Compare(a.Code, b.Code) })
}

// Model returns the model with a code, or nil.
func (s *Store) Model(code string) *Model { return (*s.current.Load())[code] }

// Default returns the model that is marked so, or else the one whose code is
// "default", or else the first that is no other's fallback. It is nil if there are none.
func (s *Store) Default() *Model {
	models := s.Models()
	for _, suits := range []func(*Model) bool{
		func(m *Model) bool { return m.Default },
		func(m *Model) bool { return m.Code == "default" },
		func(m *Model) bool {
			return !slices.ContainsFunc(models, func(other *Model) bool { return other.Fallback == m.Code })
		},
		func(*Model) bool { return true },
	} {
		if at := slices.IndexFunc(models, suits); at >= 0 {
			return models[at]
		}
	}
	return nil
}

// Exists reports whether there is a model with a code, as a transaction sees it.
func (s *Store) Exists(ctx context.Context, q db.Querier, code string) (exists bool, err error) {
	err = q.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM models WHERE code = $1)`, code).Scan(&exists)
	return exists, err
}

// Editor changes a private copy of the models.
type Editor struct{ to map[string]*Model }

// Edit runs fn, checks that every fallback exists, and stores what changed. The
// transaction must come from [audit.Log.Configure], and holds one edit at most.
func (s *Store) Edit(ctx context.Context, tx *audit.Tx, fn func(*Editor) error) error {
	before := *s.current.Load()
	e := &Editor{maps.Clone(before)}
	if err := fn(e); err != nil {
		return err
	}
	tx.Changed(modelTopic, "", func() { s.current.Store(&e.to) })
	for _, m := range byCode(e.to) {
		if m.Fallback != "" && e.to[m.Fallback] == nil {
			return fault.Invalid.New("the model %s needs its fallback %q, which would not exist", m.Code, m.Fallback)
		}
		if err := s.save(ctx, tx, before[m.Code], m); err != nil {
			return err
		}
	}
	for _, m := range byCode(before) {
		if e.to[m.Code] == nil {
			if err := s.remove(ctx, tx, m.Code); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) save(ctx context.Context, tx *audit.Tx, old, next *Model) error {
	keyChanged := old == nil && next.HasKey || old != nil && old.key != next.key
	if old != nil && old.Spec == next.Spec && !keyChanged {
		return nil
	}
	tx.Record(audit.Entry{Action: "model.save", Subject: next.Code, Detail: map[string]any{"before": old, "after": next, "keyChanged": keyChanged}})
	_, err := tx.Exec(ctx, `INSERT INTO models (code, definition, secret) VALUES ($1, $2, $3)
		ON CONFLICT (code) DO UPDATE SET definition = $2, secret = $3`, next.Code, db.JSON(next), s.keys.Seal("model/"+next.Code, next.key))
	return err
}

func (s *Store) remove(ctx context.Context, tx *audit.Tx, code string) error {
	if s.OnRemove != nil {
		if err := s.OnRemove(ctx, tx, code); err != nil {
			return err
		}
	}
	tx.Record(audit.Entry{Action: "model.remove", Subject: code})
	_, err := tx.Exec(ctx, `DELETE FROM models WHERE code = $1`, code)
	return err
}

// Model returns a model as edited so far, or nil.
func (e *Editor) Model(code string) *Model { return e.to[code] }

// Put adds or replaces a model. A nil key keeps the stored one, unless the model
// now points elsewhere, and an empty one removes it.
func (e *Editor) Put(code string, spec Spec, key *string) (*Model, error) {
	next, old := &Model{Code: code, Spec: spec}, e.to[code]
	keeps := key == nil && old != nil && old.HasKey
	if keeps {
		next.key = old.key
	} else if key != nil {
		next.key = *key
	}
	if err := next.prepare(); err != nil {
		return nil, err
	}
	if keeps && adapter.Origin(old.endpoint) != adapter.Origin(next.endpoint) {
		return nil, errKeyAgain()
	}
	for _, other := range e.to {
		if next.Default && other.Default {
			demoted := *other
			demoted.Default = false
			e.to[other.Code] = &demoted
		}
	}
	e.to[code] = next
	return next, nil
}

// Remove removes a model. No other may still fall back on it when the edit ends.
func (e *Editor) Remove(code string) error {
	if e.to[code] == nil {
		return fault.NotFound.New("there is no model %q", code)
	}
	delete(e.to, code)
	return nil
}
