package audit

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/secret"
)

// Log appends to the chain.
type Log struct {
	db   *db.DB
	keys *secret.Keys

	queue    chan *share
	expected atomic.Int32
	stop     chan struct{}
	stopped  chan struct{}
}

// ErrHead means that the chain's end does not match the installation's key.
var ErrHead = errors.New("the end of the audit chain was not sealed with this key: " +
	"the key belongs to another installation or is from before a rotation, or the log was changed")

// Open starts the log's writer. It refuses a chain that another key sealed.
func Open(ctx context.Context, database *db.DB, keys *secret.Keys) (*Log, error) {
	l := &Log{db: database, keys: keys, queue: make(chan *share, maxBatch),
		stop: make(chan struct{}), stopped: make(chan struct{})}
	err := database.Write(ctx, func(tx *db.Tx) error {
		var start head
		_, err := tx.Exec(ctx, `INSERT INTO audit_head (seq, hash, seal) SELECT 0, $1, $2
			WHERE NOT EXISTS (SELECT 1 FROM audit_head) AND NOT EXISTS (SELECT 1 FROM audit_entries)`,
			start.hash[:], start.seal(keys))
		if err == nil {
			err = requireSealedBy(ctx, tx, keys)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	go l.write(context.WithoutCancel(ctx))
	return l, nil
}

// Begun reports whether a database holds a chain, and so belongs to a key already.
func Begun(ctx context.Context, database *db.DB) (begun bool, err error) {
	err = database.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM audit_head)`).Scan(&begun)
	return begun, err
}

// Close stops the writer. Appends that are still waiting fail.
func (l *Log) Close() {
	close(l.stop)
	<-l.stopped
}

// Refuse puts a refusal on record, with its code as the outcome, and returns it.
// If that fails it returns the failure.
func (l *Log) Refuse(actor Actor, entry Entry, refusal error) error {
	entry.Actor, entry.Outcome = actor, fault.Public(refusal).Code
	if err := l.Append(entry); err != nil {
		return err
	}
	return refusal
}

// chain appends links after the end, and seals the new one.
func chain(ctx context.Context, tx *db.Tx, keys *secret.Keys, end head, links []link) error {
	rows := make([][]any, len(links))
	for i := range links {
		e := &links[i]
		e.seq, e.at = end.seq+1, tx.Now.UnixMilli()
		hash := e.hashAfter(end.hash)
		rows[i] = []any{e.seq, e.at, e.memberID, e.door, e.action, e.subject, e.outcome, e.reference, e.contentDigest[:], hash[:], e.content}
		end = head{e.seq, hash}
	}
	if err := tx.Insert(ctx, `audit_entries (seq, at, member_id, door, action, subject, outcome, reference, content_digest, hash, content)`, rows); err != nil {
		return fmt.Errorf("appending to the audit log: %w", err)
	}
	_, err := tx.Exec(ctx, `UPDATE audit_head SET seq = $1, hash = $2, seal = $3`, end.seq, end.hash[:], end.seal(keys))
	return err
}

// Tx is a transaction that commits together with its audit entries.
type Tx struct {
	*db.Tx
	Actor Actor
	links []link
}

// Record adds an entry in the name of the transaction's actor.
func (tx *Tx) Record(entry Entry) {
	entry.Actor = tx.Actor
	tx.links = append(tx.links, newLink(entry))
}

// Write runs fn in a transaction, and commits it with the entries that it recorded.
//
// The end of the chain is locked first. On PostgreSQL, as on SQLite, these
// transactions therefore run one at a time: none can deadlock another, and what
// fn has counted still holds when it commits.
func (l *Log) Write(ctx context.Context, actor Actor, fn func(*Tx) error) error {
	return l.db.Write(ctx, func(inner *db.Tx) error {
		end, err := l.lockHead(ctx, inner)
		if err != nil {
			return err
		}
		tx := &Tx{Tx: inner, Actor: actor}
		if err := fn(tx); err != nil || tx.links == nil {
			return err
		}
		return chain(ctx, inner, l.keys, end, tx.links)
	})
}

// Configure is [Log.Write] for changes to what is also held in memory: members,
// the catalog, models, skills and agents. While fn runs, memory holds
// every change that any node has made.
func (l *Log) Configure(ctx context.Context, actor Actor, fn func(*Tx) error) error {
	return l.db.Change(func(catchUp func(context.Context, db.Querier) error) error {
		return l.Write(ctx, actor, func(tx *Tx) error {
			if err := catchUp(ctx, tx); err != nil {
				return err
			}
			return fn(tx)
		})
	})
}

// head is the end of the chain.
type head struct {
	seq  int64
	hash hash
}

func (h head) seal(keys *secret.Keys) string {
	return keys.Stamp("audit head", strconv.FormatInt(h.seq, 10), string(h.hash[:]))
}

// lockHead takes the lock that keeps numbers gapless. SQLite's one writer has it already.
func (l *Log) lockHead(ctx context.Context, tx *db.Tx) (head, error) {
	if !l.db.Shared() {
		return readHead(ctx, tx, l.keys)
	}
	return scanHead(tx.QueryRowContext(ctx, `UPDATE audit_head SET seq = seq RETURNING seq, hash, seal`), l.keys)
}

func readHead(ctx context.Context, q db.Querier, keys *secret.Keys) (head, error) {
	return scanHead(q.QueryRowContext(ctx, `SELECT seq, hash, seal FROM audit_head`), keys)
}

func scanHead(row db.Row, keys *secret.Keys) (head, error) {
	var h head
	var stored []byte
	var seal string
	if err := row.Scan(&h.seq, &stored, &seal); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return h, err
	}
	if copy(h.hash[:], stored); seal != h.seal(keys) {
		return h, ErrHead
	}
	return h, nil
}

// LastAt says when the last entry was made, or gives 1970 if none was.
func LastAt(ctx context.Context, q db.Querier) (time.Time, error) {
	var at int64
	err := q.QueryRowContext(ctx, `SELECT coalesce((SELECT at FROM audit_entries ORDER BY seq DESC LIMIT 1), 0)`).Scan(&at)
	return time.UnixMilli(at), err
}
