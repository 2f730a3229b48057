package appkit

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	mathrand "math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/countersign/countersign/appkit/k3wire"
)

const (
	maxKeyBytes = 200
	// keyRetention is far beyond the two minutes in which an assertion can be sent again.
	keyRetention = 30 * 24 * time.Hour
	maxAttempts  = 10
	firstPause   = 2 * time.Millisecond
)

// store is the kit's part of the app's database.
type store struct {
	db *sql.DB
	// secret keys the versions. A plain hash would let their readers guess a redacted field.
	secret []byte
	// sweptHour is the Unix hour in which old keys were last removed.
	sweptHour atomic.Int64
}

func (s *store) prepare(ctx context.Context) error {
	if s.db == nil {
		return errors.New("there is no Config.DB")
	}
	for _, statement := range []string{
		`CREATE TABLE IF NOT EXISTS appkit_secret (id INTEGER PRIMARY KEY, secret TEXT NOT NULL)`,
		`CREATE TABLE IF NOT EXISTS appkit_results (tenant TEXT NOT NULL, member TEXT NOT NULL, op TEXT NOT NULL, key TEXT NOT NULL,
			digest TEXT NOT NULL, result TEXT, created BIGINT NOT NULL, PRIMARY KEY (tenant, member, op, key))`,
	} {
		if _, err := s.db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return s.db.QueryRowContext(ctx, `INSERT INTO appkit_secret VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET id = 1 RETURNING secret`,
		rand.Text()).Scan(&s.secret)
}

// versionOf follows every field of a record, whichever code changed it.
func (s *store) versionOf(record json.RawMessage) string {
	mac := hmac.New(sha256.New, s.secret)
	mac.Write(record)
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// transact runs work in a serialisable transaction, so that no write can come between
// its reading of a version and its commit. It starts again if the database chose another first.
func (s *store) transact(ctx context.Context, work func(*sql.Tx) (commit bool, err error)) error {
	for attempt := 1; ; attempt++ {
		err := s.attempt(ctx, work)
		if !lostToAnother(err) {
			return err
		} else if attempt == maxAttempts {
			return refuseWith(http.StatusConflict, k3wire.Issue{Code: k3wire.CodeConflict, Message: "The database is busy, so nothing was written."})
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(mathrand.N(firstPause << attempt)): //nolint:gosec // only spreads the attempts
		}
	}
}

func (s *store) attempt(ctx context.Context, work func(*sql.Tx) (bool, error)) error {
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelSerializable})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // has nothing to do after a commit
	if commit, err := work(tx); err != nil || !commit {
		return err
	}
	return tx.Commit()
}

// lostToAnother recognises PostgreSQL's serialisation failures and deadlocks, and
// SQLite's SQLITE_BUSY, without importing a driver.
func lostToAnother(err error) bool {
	const sqliteBusy = 5
	var postgres interface{ SQLState() string }
	var sqlite interface{ Code() int }
	return errors.As(err, &postgres) && (postgres.SQLState() == "40001" || postgres.SQLState() == "40P01") ||
		errors.As(err, &sqlite) && sqlite.Code()&0xff == sqliteBusy
}

const whereKey = ` WHERE tenant = $1 AND member = $2 AND op = $3 AND key = $4`

// claimKey takes an idempotency key for this transaction, or returns the result of the
// one that has it. A twin that is still running makes it wait.
func claimKey(c *Call, r *request) (earlier json.RawMessage, err error) {
	if err := c.Exec(`INSERT INTO appkit_results (tenant, member, op, key, digest, created) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
		c.Member.Tenant, c.Member.ID, r.op.Name, r.key, r.digest, time.Now().Unix()); err != nil {
		return nil, err
	}
	var digest string
	err = c.QueryRow(`SELECT digest, result FROM appkit_results`+whereKey, c.Member.Tenant, c.Member.ID, r.op.Name, r.key).Scan(&digest, (*[]byte)(&earlier))
	if err == nil && digest != r.digest {
		return nil, refuseWith(http.StatusConflict, k3wire.Issue{Code: k3wire.CodeConflict, Message: "The idempotency key was used for another input."})
	}
	return earlier, err
}

func keepResult(c *Call, r *request, result json.RawMessage) error {
	return c.Exec(`UPDATE appkit_results SET result = $5`+whereKey, c.Member.Tenant, c.Member.ID, r.op.Name, r.key, string(result))
}

func (s *store) forgetOldKeys(ctx context.Context) error {
	now := time.Now()
	if hour := now.Unix() / 3600; s.sweptHour.Swap(hour) == hour {
		return nil
	}
	_, err := s.db.ExecContext(ctx, `DELETE FROM appkit_results WHERE created < $1`, now.Add(-keyRetention).Unix())
	return err
}
