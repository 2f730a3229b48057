// Package office is a small office system with to-dos, expense claims, receivables
// and payments. But for its trips, which take a form's submission id, it knows
// nothing of Countersign. Like many real systems it trusts whoever holds its token:
// any caller can read anyone's records, approve and pay. The folder
// countersign holds the bundle that governs it.
package office

import (
	"context"
	"crypto/subtle"
	"database/sql"
	"embed"
	"errors"
	"net/http"
	"net/url"
	"path/filepath"

	_ "modernc.org/sqlite" // the "sqlite" driver
)

// Files holds the system's OpenAPI document, and the bundle with its skills.
//
//go:embed openapi.yaml countersign
var Files embed.FS

//go:embed schema.sql
var schema string

// System is the running office system.
type System struct {
	db    *sql.DB
	token string
}

// Open opens the database at path, and fills it with sample records if it is new.
// The API asks for the given bearer token.
func Open(ctx context.Context, path, token string) (*System, error) {
	database, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath())
	if err != nil {
		return nil, err
	}
	database.SetMaxOpenConns(1)
	var version int
	if err = database.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); err == nil && version == 0 {
		_, err = database.ExecContext(ctx, schema)
	}
	if err != nil {
		return nil, errors.Join(err, database.Close())
	}
	return &System{database, token}, nil
}

// Close closes the database.
func (s *System) Close() error { return s.db.Close() }

// Handler serves the API under /api, its description, and one page for people.
func (s *System) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /openapi.yaml", http.FileServerFS(Files))
	mux.Handle("/api/", http.StripPrefix("/api", s.authorised(s.api())))
	mux.HandleFunc("GET /{$}", s.page)
	mux.HandleFunc("POST /approve/{id}", s.button(approveTodo))
	mux.HandleFunc("POST /pay/{id}", s.button(payPayment))
	return http.NewCrossOriginProtection().Handler(mux)
}

func (s *System) authorised(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.token)) != 1 {
			reply(w, nil, refusal{http.StatusUnauthorized, "the token is wrong"})
			return
		}
		next.ServeHTTP(w, r)
	})
}
