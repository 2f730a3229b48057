package cli

import (
	"encoding/json"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"
)

// Examining says what the doctor looks at.
type Examining struct {
	Storage
	// URL is where browsers reach the running server.
	URL string
}

func doctorCommand(program Program) *cobra.Command {
	var options Examining
	var asJSON bool
	command := &cobra.Command{
		Use: "doctor", Short: "Check the database, key, models, connections, clock, nodes and proxy", Args: cobra.NoArgs,
		Long: "Check an installation from one of its hosts, whether or not it is running. Exit 1 if a check fails.",
		RunE: func(command *cobra.Command, _ []string) (err error) {
			report := program.Doctor(command.Context(), options)
			if asJSON {
				err = json.NewEncoder(command.OutOrStdout()).Encode(report)
			} else {
				table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
				for _, check := range report.Checks {
					fmt.Fprintf(table, "%s\t%s %s\t%s\n", check.Status, check.Name, check.Subject, check.Message)
				}
				err = table.Flush()
			}
			if err == nil && !report.OK {
				return errReported
			}
			return err
		},
	}
	options.addFlags(command)
	command.Flags().StringVar(&options.URL, "url", "", "the public address of the running server, to check the way there too")
	command.Flags().BoolVar(&asJSON, "json", false, "print the checks as JSON")
	return command
}
