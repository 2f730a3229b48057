package db

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/countersign/countersign/internal/fault"
)

// Members, the catalog and the like are held in memory, so that a call costs no
// query. On PostgreSQL each change to them also leaves a numbered row, from which
// the other nodes learn what to load again.
const (
	// Lease is how long a node may decide from memory without having asked for changes.
	Lease = 500 * time.Millisecond
	// answerTimeout is how long the database may take before the node counts as cut off.
	answerTimeout = 5 * time.Second
	// changesKept is how long a node can be away, and not have to load everything again.
	changesKept = time.Hour
	// maxKeys is where loading all of a topic becomes cheaper than loading key by key.
	maxKeys = 200

	changeTopic = "change"
)

// ErrCutOff means that a node cannot tell whether what it holds in memory is still so.
var ErrCutOff = fault.Define("cut_off", http.StatusServiceUnavailable)

// Load brings a part of memory into step with the database: that with a key, or all of it for an empty one.
type Load func(ctx context.Context, q Querier, key string) error

type follower struct {
	topic string
	load  Load
}

type change struct {
	seq        int64
	topic, key string
}

// memory is what a database knows of the copies that its node holds.
type memory struct {
	// changing is held from before a change to memory is read or written until memory has it.
	changing  sync.Mutex
	followers []follower
	applied   atomic.Int64
	// asking lets one caller ask on behalf of all who wait. asked is when the last answer was asked for.
	asking chan struct{}
	asked  atomic.Pointer[time.Time]
}

// Follow loads a topic now, and again whenever another node changes it. Topics are loaded in the order in which they were followed.
func (d *DB) Follow(ctx context.Context, topic string, load Load) error {
	d.changing.Lock()
	defer d.changing.Unlock()
	return d.Snapshot(ctx, func(q Querier) error {
		if len(d.followers) == 0 {
			last, err := lastChange(ctx, q)
			if d.applied.Store(last); err != nil {
				return err
			}
		}
		d.followers = append(d.followers, follower{topic, load})
		return load(ctx, q, "")
	})
}

func lastChange(ctx context.Context, q Querier) (seq int64, err error) {
	err = q.QueryRowContext(ctx, `SELECT COALESCE(MAX(seq), 0) FROM changes`).Scan(&seq)
	return seq, err
}

// Changed has the other nodes load a part of a topic again, and runs keep on this one once
// that is durable. The transaction must be an audited one: those run one at a time, on all nodes.
func (tx *Tx) Changed(topic, key string, keep func()) {
	tx.changes = append(tx.changes, change{topic: topic, key: key})
	tx.OnCommit(keep)
}

func (d *DB) announce(ctx context.Context, tx *Tx) error {
	if !d.postgres || tx.changes == nil {
		return nil
	}
	last, err := lastChange(ctx, tx)
	if err != nil {
		return err
	}
	changes := condensed(tx.changes)
	for i, c := range changes {
		if _, err := tx.Exec(ctx, `INSERT INTO changes (seq, topic, key, at) VALUES ($1, $2, $3, $4)`, last+1+int64(i), c.topic, c.key, tx.Now); err != nil {
			return err
		}
	}
	tx.OnCommit(func() {
		// If others' changes came in between, this node loads its own again with them.
		d.applied.CompareAndSwap(last, last+int64(len(changes)))
		d.Signal(changeTopic, "-")
	})
	_, err = tx.Exec(ctx, `DELETE FROM changes WHERE at < $1`, tx.Now.Later(-changesKept))
	return err
}

// condensed returns each change once, and one for the whole of a topic that has too many.
func condensed(changes []change) (few []change) {
	keys := map[string]map[string]bool{}
	for _, c := range changes {
		if keys[c.topic] == nil {
			keys[c.topic] = map[string]bool{}
		}
		keys[c.topic][c.key] = true
	}
	for topic, changed := range keys {
		if len(changed) > maxKeys {
			changed = map[string]bool{"": true}
		}
		for key := range changed {
			few = append(few, change{topic: topic, key: key})
		}
	}
	return few
}

// Change runs a transaction that rests on memory, or changes it. These run one at a time, commit
// hooks included, so memory changes in the same order as the database. Once the transaction
// is the only audited one, it must call catchUp, which brings in the other nodes' changes.
func (d *DB) Change(run func(catchUp func(context.Context, Querier) error) error) error {
	d.changing.Lock()
	defer d.changing.Unlock()
	return run(d.catchUp)
}

func (d *DB) catchUp(ctx context.Context, q Querier) error {
	if !d.postgres {
		return nil
	}
	applied := d.applied.Load()
	changes, err := List(ctx, q, func(row Row) (c change, err error) {
		err = row.Scan(&c.seq, &c.topic, &c.key)
		return c, err
	}, `SELECT seq, topic, key FROM changes WHERE seq > $1 ORDER BY seq`, applied)
	if err != nil || len(changes) == 0 {
		return err
	}
	// Until every topic is loaded, a capability could be published without its agent's roles. Callers must wait.
	if d.asked.Load() != nil {
		d.asked.Store(&time.Time{})
	}
	due, last := condensed(changes), changes[len(changes)-1].seq
	if last-applied > int64(len(changes)) { // some are no longer kept
		for _, f := range d.followers {
			due = append(due, change{topic: f.topic})
		}
	}
	for _, f := range d.followers {
		for _, c := range due {
			if c.topic == f.topic && (c.key == "" || !slices.Contains(due, change{topic: c.topic})) {
				err = cmp.Or(err, f.load(ctx, q, c.key))
			}
		}
	}
	if err == nil {
		d.applied.Store(last)
	}
	return err
}

// Current returns once memory has every change that was committed longer ago than
// age, and fails if that cannot be known. It must not be called inside a transaction.
func (d *DB) Current(ctx context.Context, age time.Duration) error {
	if !d.postgres {
		return nil
	}
	since := time.Now().Add(-age)
	known := func() bool {
		asked := d.asked.Load()
		return asked != nil && !asked.Before(since)
	}
	if known() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerTimeout)
	defer cancel()
	select {
	case d.asking <- struct{}{}:
		defer func() { <-d.asking }()
	case <-ctx.Done():
		return errCutOff(ctx.Err())
	}
	if known() {
		return nil
	}
	asked := time.Now()
	last, err := lastChange(ctx, d)
	if err == nil && last > d.applied.Load() {
		err = d.Change(func(catchUp func(context.Context, Querier) error) error {
			return d.Snapshot(ctx, func(q Querier) error { return catchUp(ctx, q) })
		})
	}
	if err != nil {
		return errCutOff(err)
	}
	d.asked.Store(&asked)
	return nil
}

func errCutOff(cause error) error {
	return ErrCutOff.New("this server cannot reach the database, so it decides nothing; try again in a moment").Because(cause)
}

// keepCurrent lets an idle node end the streams of revoked passes, and spares a busy one's calls the asking.
func (d *DB) keepCurrent(ctx context.Context, logger *slog.Logger) {
	changed := make(chan struct{}, 1)
	d.OnSignal(changeTopic, func(string) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(Lease * 3 / 4):
		}
		if d.asked.Load() == nil { // nothing has relied on memory yet, and there may be no tables
			continue
		}
		err := d.Current(ctx, 0)
		if err != nil && !failing {
			logger.Warn("asking for the other nodes' changes", "cause", err)
		}
		failing = err != nil
	}
}
