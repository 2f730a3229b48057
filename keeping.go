package countersign

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/db"
	"github.com/countersign/countersign/internal/door/api"
	"github.com/countersign/countersign/internal/door/cli"
	"github.com/countersign/countersign/internal/erasure"
	"github.com/countersign/countersign/internal/secret"
)

// VerifyAudit checks the chain, also against the checkpoint in the data folder. It may run beside a server.
func (program) VerifyAudit(ctx context.Context, at cli.Storage, checkpoints []string) (audit.Report, error) {
	// Read before the database, so that it is never ahead of a running server's chain.
	if latest, err := os.ReadFile(filepath.Join(at.Data, checkpointFile)); err == nil {
		checkpoints = append(checkpoints, string(latest))
	} else if !errors.Is(err, fs.ErrNotExist) {
		return audit.Report{}, err
	}
	database, keys, err := openStored(ctx, at)
	if err != nil {
		return audit.Report{}, err
	}
	defer database.Close()
	if err := database.Unbarred(ctx); err != nil {
		return audit.Report{}, err
	}
	return audit.Verify(ctx, database, keys, checkpoints...)
}

// WithLog lends fn the audit log. It may run beside a server.
func (program) WithLog(ctx context.Context, at cli.Storage, fn func(*audit.Log) error) error {
	database, keys, err := openStored(ctx, at)
	if err != nil {
		return err
	}
	defer database.Close()
	if err := database.Unbarred(ctx); err != nil {
		return err
	}
	return withLog(ctx, database, keys, fn)
}

func withLog(ctx context.Context, database *db.DB, keys *secret.Keys, fn func(*audit.Log) error) error {
	log, err := audit.Open(ctx, database, keys)
	if err != nil {
		return err
	}
	defer log.Close()
	return fn(log)
}

// record appends an entry in the name of the command line.
func record(ctx context.Context, database *db.DB, keys *secret.Keys, entry audit.Entry) error {
	entry.Actor = cli.Actor
	return withLog(ctx, database, keys, func(log *audit.Log) error { return log.Append(entry) })
}

// RotateKey adds a key to the key file, moves the stopped installation to it, and counts the values
// that it sealed again. If the file is ahead of the database already, it finishes that rotation.
func (program) RotateKey(ctx context.Context, options cli.Serving) (path string, resealed int, err error) {
	s, path := &server{logger: options.Logger}, keyOf(options.Storage)
	defer s.close()
	database, keys, err := openStored(ctx, options.Storage)
	if err != nil {
		return path, 0, err
	}
	if err := s.holdAlone(ctx, database); err != nil {
		return path, 0, err
	}
	if err := database.Migrate(ctx); err != nil {
		return path, 0, err
	}
	sealer, err := audit.SealedBy(ctx, database, keys)
	if err == nil && sealer == keys {
		if keys, err = secret.Rotate(path); err == nil {
			sealer = keys.Earlier()
		}
	}
	if err != nil {
		return path, 0, err
	}
	resealed, err = moveToKey(ctx, database, sealer, keys)
	return path, resealed, err
}

// moveToKey hands the chain over last: until then no server starts with the new key file, and the move can be run again.
func moveToKey(ctx context.Context, database *db.DB, from, to *secret.Keys) (resealed int, err error) {
	if resealed, err = database.Reseal(ctx, to); err != nil {
		return resealed, fmt.Errorf("sealing with the new key: %w", err)
	}
	if err := withLog(ctx, database, from, func(log *audit.Log) error { return log.HandOver(ctx, cli.Actor, to) }); err != nil {
		return resealed, err
	}
	return resealed, database.Scrub(ctx)
}

// Erase erases a member's content.
func (p program) Erase(ctx context.Context, options cli.Serving, login string) (erasure.Erased, error) {
	s, member, err := p.openFor(ctx, options, login)
	if err != nil {
		return erasure.Erased{}, err
	}
	defer s.close()
	return s.eraser.Member(ctx, cli.Actor, member)
}

// openFor opens an installation that exists, for a command about one member, whose id it returns.
func (p program) openFor(ctx context.Context, options cli.Serving, login string) (*server, string, error) {
	database, _, err := openStored(ctx, options.Storage)
	if err != nil {
		return nil, "", err
	}
	database.Close()
	s, err := p.open(ctx, options, &url.URL{})
	if err != nil {
		return nil, "", err
	}
	member := s.members.ByLogin(login)
	if member == nil {
		s.close()
		return nil, "", fmt.Errorf("there is no member %q", login)
	}
	return s, member.ID, nil
}

// ResetPassword returns the path of a one-time link for a member, for when no administrator can sign in.
func (p program) ResetPassword(ctx context.Context, options cli.Serving, login string) (string, error) {
	s, member, err := p.openFor(ctx, options, login)
	if err != nil {
		return "", err
	}
	defer s.close()
	token, _, err := s.members.PasswordLink(ctx, cli.Actor, member)
	return api.PasswordPage + token, err
}
