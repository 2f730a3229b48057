package cli

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/countersign/countersign/internal/audit"
)

// maxCheckpoint is far above the few lines of one.
const maxCheckpoint = 64 << 10

func auditCommand(program Program) *cobra.Command {
	return group("audit", "Work with the audit log", verifyCommand(program), auditExportCommand(program), checkpointCommand(program))
}

func verifyCommand(program Program) *cobra.Command {
	var at Storage
	var files []string
	var export string
	var accepted []int64
	command := &cobra.Command{
		Use: "verify", Short: "Check that the audit chain is whole, or name its first bad entry", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			checkpoints := make([]string, len(files))
			for i, file := range files {
				err := reading(command, file, func(in io.Reader) error {
					text, err := io.ReadAll(io.LimitReader(asSaved(in), maxCheckpoint))
					checkpoints[i] = string(text)
					return err
				})
				if err != nil {
					return err
				}
			}
			var report audit.Report
			if export == "" {
				report, err = program.VerifyAudit(command.Context(), at, checkpoints)
			} else {
				err = reading(command, export, func(in io.Reader) (err error) {
					report, err = audit.VerifyExport(asSaved(in), checkpoints...)
					return err
				})
			}
			if err != nil {
				return err
			}
			if err = printChain(command.OutOrStdout(), report); err != nil {
				return err
			} else if export != "" && files == nil {
				fmt.Fprintln(command.OutOrStdout(), "Without --checkpoint, this shows only that the export agrees with itself.")
			}
			return printRestores(command.OutOrStdout(), report.Restores, accepted)
		},
	}
	at.addFlags(command)
	command.Flags().StringArrayVar(&files, "checkpoint", nil, "a checkpoint that was kept elsewhere; may be repeated")
	command.Flags().StringVar(&export, "export", "", "check this export, without the database or the key")
	command.Flags().Int64SliceVar(&accepted, "accept-restore", nil, "the entry of a restore that you know of, and that may have abandoned a checkpoint")
	command.MarkFlagsMutuallyExclusive("export", "data")
	command.MarkFlagsMutuallyExclusive("export", "database")
	return command
}

// asSaved follows a byte-order mark, such as PowerShell's redirection writes.
func asSaved(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
}

func printChain(out io.Writer, report audit.Report) error {
	if report.Damage != nil {
		fmt.Fprintf(out, "The chain is broken: %v.\n", report.Damage)
		return errReported
	}
	fmt.Fprintf(out, "The chain is whole: %d entries, %d signed checkpoints.\n", report.Entries, report.Checkpoints)
	if report.Erased > 0 {
		fmt.Fprintf(out, "The content of %d entries was erased, which is on record.\n", report.Erased)
	}
	return nil
}

// printRestores fails for entries that are lost, until someone has accepted that: a restore is also how a log can be cut.
func printRestores(out io.Writer, restores []*audit.Restore, accepted []int64) (err error) {
	for _, restore := range restores {
		fmt.Fprintf(out, "Entry %d records that a backup was restored at %s.\n", restore.Seq, restore.At.Format(time.RFC3339))
		if restore.Lost == 0 {
			continue
		}
		fmt.Fprintf(out, "  A checkpoint from before then had reached entry %d. What was recorded from %d to there is not in this log.\n", restore.Lost, restore.Seq)
		if !slices.Contains(accepted, restore.Seq) {
			fmt.Fprintf(out, "  If you know of this restore, add --accept-restore %d, and keep a new checkpoint.\n", restore.Seq)
			err = errReported
		}
	}
	return err
}

func auditExportCommand(program Program) *cobra.Command {
	command := &cobra.Command{Use: "export FILE", Short: "Write the whole chain to a file that verifies offline", Args: cobra.ExactArgs(1)}
	return onStorage(command, func(options Serving, args []string) error {
		return program.WithLog(command.Context(), options.Storage, func(log *audit.Log) error {
			return creating(command, args[0], func(out io.Writer) error { return log.Export(command.Context(), Actor, out) })
		})
	})
}

func checkpointCommand(program Program) *cobra.Command {
	command := &cobra.Command{Use: "checkpoint", Short: "Sign the end of the chain, and print that to keep elsewhere", Args: cobra.NoArgs}
	return onStorage(command, func(options Serving, _ []string) error {
		return program.WithLog(command.Context(), options.Storage, func(log *audit.Log) error {
			checkpoint, err := log.Checkpoint(command.Context())
			if err == nil {
				_, err = io.WriteString(options.Out, checkpoint.Note)
			}
			return err
		})
	})
}
