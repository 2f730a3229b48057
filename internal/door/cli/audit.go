package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

func auditCommand(program Program) *cobra.Command {
	var at Storage
	var files []string
	verify := &cobra.Command{
		Use: "verify", Short: "Check that the audit chain is whole, or name its first bad entry", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			var checkpoints []string
			for _, file := range files {
				text, err := os.ReadFile(file)
				if err != nil {
					return err
				}
				checkpoints = append(checkpoints, string(text))
			}
			report, err := program.VerifyAudit(command.Context(), at, checkpoints)
			switch {
			case err != nil:
				return err
			case report.Damage != nil:
				fmt.Fprintf(command.OutOrStdout(), "The chain is broken: %v.\n", report.Damage)
				return errReported
			}
			fmt.Fprintf(command.OutOrStdout(), "The chain is whole: %d entries, %d signed checkpoints.\n", report.Entries, report.Checkpoints)
			return nil
		},
	}
	at.addFlags(verify)
	verify.Flags().StringArrayVar(&files, "checkpoint", nil, "a checkpoint that was kept elsewhere; may be repeated")
	command := &cobra.Command{Use: "audit", Short: "Work with the audit log"}
	command.AddCommand(verify)
	return command
}
