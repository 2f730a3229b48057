package identity

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/countersign/countersign/internal/db"
)

// watchers are the contexts that end with a pass.
type watchers struct {
	sync.Mutex
	byPass map[string]map[*context.CancelCauseFunc]bool
}

func errPassEnded() error { return ErrUnauthenticated.New("the sign-in or token has ended") }

// WhileValid returns a context that ends, with [ErrUnauthenticated] as its cause,
// when the caller's pass expires or is revoked. It is for work that outlasts a request.
func (d *Directory) WhileValid(parent context.Context, caller Caller) (ctx context.Context, release func(), err error) {
	ctx, cancel := context.WithCancelCause(parent)
	stopExpiry := func() {}
	if expiry := caller.Pass.ExpiresAt; !expiry.IsZero() {
		ctx, stopExpiry = context.WithDeadlineCause(ctx, expiry.Time, errPassEnded())
	}
	forget := d.watchers.add(caller.Pass.ID, &cancel)
	release = func() {
		forget()
		stopExpiry()
		cancel(nil)
	}
	// A revocation before this point had no one to tell.
	_, err = scanPass(d.db.QueryRowContext(parent, selectPasses+` WHERE id = $1`, caller.Pass.ID))
	if errors.Is(err, sql.ErrNoRows) {
		err = errPassEnded()
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return ctx, release, nil
}

func (w *watchers) add(passID string, cancel *context.CancelCauseFunc) (forget func()) {
	w.Lock()
	defer w.Unlock()
	if w.byPass == nil {
		w.byPass = map[string]map[*context.CancelCauseFunc]bool{}
	}
	if w.byPass[passID] == nil {
		w.byPass[passID] = map[*context.CancelCauseFunc]bool{}
	}
	w.byPass[passID][cancel] = true
	return func() {
		w.Lock()
		defer w.Unlock()
		if delete(w.byPass[passID], cancel); len(w.byPass[passID]) == 0 {
			delete(w.byPass, passID)
		}
	}
}

// ended takes a revoked pass out of memory, and ends what was watching it.
func (d *Directory) ended(passID string) {
	d.forgetPasses()
	d.watchers.Lock()
	defer d.watchers.Unlock()
	for cancel := range d.watchers.byPass[passID] {
		(*cancel)(errPassEnded())
	}
}

// loadPasses follows another node's change to a pass, or to any.
func (d *Directory) loadPasses(ctx context.Context, _ db.Querier, passID string) error {
	d.forgetPasses()
	d.watchers.Lock()
	watched := slices.DeleteFunc(slices.Collect(maps.Keys(d.watchers.byPass)), func(id string) bool { return passID != "" && id != passID })
	d.watchers.Unlock()
	for _, id := range watched {
		// Not in the change's own view, which a pass issued since would be missing from.
		if _, err := scanPass(d.db.QueryRowContext(ctx, selectPasses+` WHERE id = $1`, id)); errors.Is(err, sql.ErrNoRows) {
			d.ended(id)
		} else if err != nil {
			return err
		}
	}
	return nil
}
