package db

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
)

// A node is one server process. SQLite has one at a time. On PostgreSQL each holds
// a session of its own, with a lock on its number: the database then knows who is
// alive, and no clocks are compared. The same session hears the other nodes' signals.
const (
	// pulse is how often a node uses its session, which the database ends after sessionPatience of silence.
	pulse           = 2 * time.Second
	sessionPatience = "10s"
	rejoinPause     = 250 * time.Millisecond
	// rejoinGrace gives the others time to come back too, after the database has restarted.
	rejoinGrace = 5 * time.Second
)

// Node is the number of one run of a server. Work that is under way carries it.
type Node int32

// ErrInUse means that another server has claimed the database.
var ErrInUse = errors.New("another Countersign server is using this database")

// membership is what a database knows of its own node.
type membership struct {
	node Node
	// trustedFrom is when this node may judge the others, in nanoseconds since 1970. It is never, while the node is cut off.
	trustedFrom atomic.Int64
	leave       func() error
}

// Join makes this process a node until [DB.Close].
func (d *DB) Join(ctx context.Context, logger *slog.Logger) error {
	d.node = Node(rand.Int32N(math.MaxInt32) + 1) //nolint:gosec // it is no secret
	if !d.postgres {
		lock := flock.New(d.path + ".lock")
		d.leave = lock.Unlock
		if locked, err := lock.TryLock(); err != nil || locked {
			return err
		}
		return ErrInUse
	}
	session, err := d.openSession(ctx)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var working sync.WaitGroup
	working.Go(func() { d.stayJoined(ctx, session, logger) })
	working.Go(func() { d.sendSignals(ctx) })
	working.Go(func() { d.keepCurrent(ctx, logger) })
	d.leave = func() error {
		stop()
		working.Wait()
		return nil
	}
	return nil
}

// Node returns this process's number, or 0 if it has not joined.
func (d *DB) Node() Node { return d.node }

// Shared reports whether other nodes can use the database too.
func (d *DB) Shared() bool { return d.postgres }

func (d *DB) openSession(ctx context.Context) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	session, err := pgx.ConnectConfig(ctx, d.config)
	if err != nil {
		return nil, err
	}
	// The lock waits for this node's last session to be found dead, if it has not been.
	var channel string
	err = session.QueryRow(ctx, `SELECT `+signalChannel+`, set_config('idle_session_timeout', $1, false), pg_advisory_lock(`+nodeLocks+`, $2)::text`,
		sessionPatience, int32(d.node)).Scan(&channel, nil, nil)
	if err == nil {
		_, err = session.Exec(ctx, `LISTEN `+pgx.Identifier{channel}.Sanitize())
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("joining the other nodes: %w", err), session.Close(ctx))
	}
	return session, nil
}

const nodeLocks = `hashtext('nodes of ' || current_schema())`

func (d *DB) stayJoined(ctx context.Context, session *pgx.Conn, logger *slog.Logger) {
	for {
		err := d.listen(ctx, session)
		d.trustedFrom.Store(math.MaxInt64)
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		_ = session.Close(closing) // it may be broken already
		if cancel(); ctx.Err() == nil {
			logger.Warn("cut off from the database", "cause", err)
		}
		for err != nil {
			select {
			case <-ctx.Done():
				return
			case <-time.After(rejoinPause):
				session, err = d.openSession(ctx)
			}
		}
		logger.Info("back in touch with the database")
		d.trustedFrom.Store(time.Now().Add(rejoinGrace).UnixNano())
		d.signals.missed()
	}
}

// listen passes the other nodes' signals on, until the session breaks.
func (d *DB) listen(ctx context.Context, session *pgx.Conn) error {
	for {
		beat, cancel := context.WithTimeout(ctx, pulse)
		for {
			heard, err := session.WaitForNotification(beat)
			if err != nil {
				break
			}
			d.signals.receive(d.node, heard.Payload)
		}
		cancel()
		answered, cancel := context.WithTimeout(ctx, answerTimeout)
		err := session.Ping(answered)
		if cancel(); err != nil {
			return err
		}
	}
}

// Nodes lists those that are alive.
func (d *DB) Nodes(ctx context.Context) ([]Node, error) {
	if !d.postgres {
		return []Node{d.node}, nil
	}
	return List(ctx, d, func(row Row) (node Node, err error) {
		err = row.Scan(&node)
		return node, err
	}, `SELECT objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 2 AND classid = `+nodeLocks+`::oid
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
}

// Gone returns a test for nodes that will never finish their work. Read that work
// first, or a node that joins in between would be taken for gone.
func (d *DB) Gone(ctx context.Context) (func(Node) bool, error) {
	trusted := time.Now().UnixNano() >= d.trustedFrom.Load()
	alive, err := d.Nodes(ctx)
	// Without its own lock this node has lost its session and has yet to notice, and so may the others.
	trusted = trusted && err == nil && (d.node == 0 || slices.Contains(alive, d.node))
	return func(node Node) bool { return node == 0 || trusted && !slices.Contains(alive, node) }, err
}

// Lock holds a name against the other nodes, and waits for it. On SQLite there are none.
func (d *DB) Lock(ctx context.Context, name string) (unlock func(), err error) {
	unlock, _, err = d.lock(ctx, `pg_advisory_lock(`+namedLocks+`)::text IS NOT NULL`, name)
	return unlock, err
}

// Alone runs a job unless another node is running it.
func (d *DB) Alone(ctx context.Context, name string, job func(context.Context) error) error {
	unlock, locked, err := d.lock(ctx, `pg_try_advisory_lock(`+namedLocks+`)`, name)
	if err != nil || !locked {
		return err
	}
	defer unlock()
	return job(ctx)
}

// Once is [DB.Alone] for a job that every node tries at an interval. The first to try does it for all.
func (d *DB) Once(ctx context.Context, name string, interval time.Duration, job func(context.Context) error) error {
	if !d.postgres || interval < time.Minute { // not worth a write
		return d.Alone(ctx, name, job)
	}
	return d.Alone(ctx, name, func(ctx context.Context) error {
		var wait time.Duration
		err := d.Write(ctx, func(tx *Tx) (err error) {
			// Somewhat sooner, so that a node's next try is never just too early.
			wait, err = tx.Spend(ctx, Allowance{Name: "job " + name, Size: 1, Refill: interval * 9 / 10}, 1)
			return err
		})
		if err != nil || wait > 0 {
			return err
		}
		return job(ctx)
	})
}

const namedLocks = `hashtextextended(current_schema() || ' ' || $1, 0)`

// lock uses a pool of its own, since whoever holds a lock goes on to need another connection.
func (d *DB) lock(ctx context.Context, take, name string) (unlock func(), locked bool, err error) {
	if !d.postgres {
		return func() {}, true, nil
	}
	conn, err := d.lockers.Conn(ctx)
	if err != nil {
		return nil, false, err
	}
	unlock = func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerTimeout)
		defer cancel()
		_, _ = conn.ExecContext(ctx, `SELECT pg_advisory_unlock_all()`) // a failure ends the session, and the lock with it
		_ = conn.Close()
	}
	if err = conn.QueryRowContext(ctx, `SELECT `+take, name).Scan(&locked); err != nil || !locked {
		unlock()
	}
	return unlock, locked, err
}
