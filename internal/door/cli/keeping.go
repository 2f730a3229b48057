package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/backup"
	"github.com/countersign/countersign/internal/erasure"
)

// Keeper is the part of a [Program] that looks after an installation's data.
type Keeper interface {
	VerifyAudit(ctx context.Context, at Storage, checkpoints []string) (audit.Report, error)
	WithLog(context.Context, Storage, func(*audit.Log) error) error
	Backup(context.Context, Serving, io.Writer) (backup.Manifest, error)
	CheckBackup(Storage, io.Reader) (backup.Manifest, error)
	Restore(context.Context, Serving, io.Reader) (backup.Manifest, audit.Report, error)
	Migrate(context.Context, Serving) (audit.Report, error)
	RotateKey(context.Context, Serving) (keyFile string, resealed int, err error)
	Erase(ctx context.Context, options Serving, login string) (erasure.Erased, error)
}

// onStorage completes a command with the flags that say where an installation is kept.
func onStorage(command *cobra.Command, run func(options Serving, args []string) error) *cobra.Command {
	var options Serving
	options.addFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error { return run(options.printingTo(command), args) }
	return command
}

func describeBackup(m backup.Manifest) string {
	return fmt.Sprintf("the installation as it was at %s, with %d audit entries", m.At.Format(time.RFC3339), m.Entries)
}

func backupCommand(program Program) *cobra.Command {
	command := &cobra.Command{Use: "backup FILE", Short: "Write the installation to one encrypted file, while it runs", Args: cobra.ExactArgs(1)}
	return onStorage(command, func(options Serving, args []string) error {
		var manifest backup.Manifest
		err := creating(command, args[0], func(out io.Writer) (err error) {
			manifest, err = program.Backup(command.Context(), options, out)
			return err
		})
		if err == nil && args[0] != "-" {
			fmt.Fprintf(options.Out, "%s holds %s.\nIt cannot be restored without the key. Keep a copy of that apart from it.\n", args[0], describeBackup(manifest))
		}
		return err
	})
}

func restoreCommand(program Program) *cobra.Command {
	command := &cobra.Command{Use: "restore FILE", Short: "Make a new installation from a backup", Args: cobra.ExactArgs(1)}
	check := command.Flags().Bool("check", false, "only check that the backup is whole, and that the key opens it")
	return onStorage(command, func(options Serving, args []string) error {
		return reading(command, args[0], func(in io.Reader) error {
			if *check {
				manifest, err := program.CheckBackup(options.Storage, in)
				if err == nil {
					fmt.Fprintf(options.Out, "The backup is whole. It holds %s.\n", describeBackup(manifest))
				}
				return err
			}
			manifest, report, err := program.Restore(command.Context(), options, in)
			if err != nil {
				return fmt.Errorf("%w; nothing was restored", err)
			}
			fmt.Fprintf(options.Out, "Restored %s.\n", describeBackup(manifest))
			_ = printChain(options.Out, report) // the data is back either way
			fmt.Fprint(options.Out, `Sign-ins, tokens and rules have ended. Pending items, open operation forms and flows have expired.
Writes are stopped. Do again what was withdrawn, disabled or erased since the backup,
and then resume them in the console's settings.
`)
			return nil
		})
	})
}

func migrateCommand(program Program) *cobra.Command {
	command := &cobra.Command{Use: "migrate --database URL", Short: "Move a stopped installation from SQLite to an empty PostgreSQL database", Args: cobra.NoArgs}
	return onStorage(command, func(options Serving, _ []string) error {
		if options.Database == "" {
			return errors.New("name the PostgreSQL database with --database, or in COUNTERSIGN_DATABASE")
		}
		report, err := program.Migrate(command.Context(), options)
		if err == nil {
			fmt.Fprintln(options.Out, "The installation is now in PostgreSQL. Serve it with the same flags as this command; the SQLite database can no longer be served.")
			_ = printChain(options.Out, report) // it has moved either way
		}
		return err
	})
}

func keyCommand(program Program) *cobra.Command {
	rotate := &cobra.Command{Use: "rotate", Short: "Seal and sign with a new key, while all servers are stopped", Args: cobra.NoArgs}
	return group("key", "Work with the installation's key", onStorage(rotate, func(options Serving, _ []string) error {
		path, resealed, err := program.RotateKey(rotate.Context(), options)
		if err == nil {
			fmt.Fprintf(options.Out, "%s now begins with a new key, and %d values were sealed again with it.\n"+
				"Give that whole file to every node, replace your copy of it, and keep a new audit checkpoint.\n", path, resealed)
		}
		return err
	}))
}

func eraseCommand(program Program) *cobra.Command {
	command := &cobra.Command{Use: "erase LOGIN --yes", Short: "Erase what a member has read and written; with SQLite, stop the server first", Args: cobra.ExactArgs(1)}
	yes := command.Flags().Bool("yes", false, "confirm that it cannot be undone")
	return onStorage(command, func(options Serving, args []string) error {
		if !*yes {
			return fmt.Errorf("this erases the conversations, proposals, rules and audit content of %s for good; add --yes", args[0])
		}
		e, err := program.Erase(command.Context(), options, args[0])
		if err == nil {
			fmt.Fprintf(options.Out, "Erased: conversations %d, proposals %d, runs of flows %d, rules %d, feedback %d, traces %d, audit entries' content %d.\n",
				e.Conversations, e.Proposals, e.Runs, e.Rules, e.Feedback, e.Traces, e.Entries)
		}
		return err
	})
}
