package api

import (
	"context"
	"errors"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// configure runs a change of configuration in the caller's name.
func (s *Server) configure(ctx context.Context, x exchange, fn func(*audit.Tx) error) error {
	return s.Log.Configure(ctx, x.Actor(), fn)
}

// save is [Server.configure] for a change that has a result.
func (s *Server) save[T any](ctx context.Context, x exchange, fn func(*audit.Tx) (T, error)) (saved T, err error) {
	err = s.configure(ctx, x, func(tx *audit.Tx) error {
		saved, err = fn(tx)
		return err
	})
	return saved, err
}

func (s *Server) editCatalog(ctx context.Context, x exchange, fn func(*catalog.Editor) error) error {
	return s.configure(ctx, x, func(tx *audit.Tx) error { return s.Catalog.Edit(ctx, tx, fn) })
}

// expect refuses to add what exists, and to change what does not.
func expect(noun, code string, exists, isNew bool) error {
	switch {
	case exists && isNew:
		return fault.Conflict.New("there is a %s %q already", noun, code)
	case !exists && !isNew:
		return fault.NotFound.New("there is no %s %q", noun, code)
	}
	return nil
}

// errDryRun rolls a change back.
var errDryRun = errors.New("dry run")

// unlessDryRun takes a change that was rolled back on purpose for a success.
func unlessDryRun(err error) error {
	if errors.Is(err, errDryRun) {
		return nil
	}
	return err
}
