package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/countersign/countersign/internal/db"
)

const defaultListen = "127.0.0.1:8080"

// Storage says where an installation is kept.
type Storage struct {
	Data string
	// Database is a PostgreSQL URL; empty means SQLite in Data.
	Database string
	// KeyFile defaults to one in Data.
	KeyFile string
}

// Serving says how to run.
type Serving struct {
	Storage
	Exposure
	Logging
	Listen, PublicURL, Bundle string
	// Join is the data folder of a demo, of which this is to be another node.
	Join   string
	Out    io.Writer
	Logger *slog.Logger
}

func (s *Storage) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&s.Data, "data", "data", "the folder for the key, the audit checkpoint and the SQLite database")
	flags.StringVar(&s.Database, "database", "", "a postgres:// URL to use in place of SQLite (or set COUNTERSIGN_DATABASE)")
	flags.StringVar(&s.KeyFile, "key-file", "", "the key that encrypts secrets (default: key in the data folder)")
	command.PreRunE = func(*cobra.Command, []string) error {
		if s.Database = cmp.Or(s.Database, os.Getenv("COUNTERSIGN_DATABASE")); s.Database != "" && !db.IsURL(s.Database) {
			return errors.New("--database must be a postgres:// URL; leave it out for SQLite")
		}
		return nil
	}
}

func (s Serving) printingTo(command *cobra.Command) Serving {
	s.Out, s.Logger = command.OutOrStdout(), s.logger(command.ErrOrStderr())
	return s
}

func serveCommand(program Program) *cobra.Command {
	var options Serving
	command := &cobra.Command{
		Use: "serve", Short: "Run the product", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return program.Serve(command.Context(), options.printingTo(command))
		},
	}
	options.addFlags(command)
	options.addExposureFlags(command)
	options.addLoggingFlags(command, slog.LevelInfo)
	command.Flags().StringVar(&options.Listen, "listen", defaultListen, "the address to listen on")
	command.Flags().StringVar(&options.PublicURL, "public-url", "", "where browsers reach Countersign, if not at the listening address")
	command.Flags().StringVar(&options.Bundle, "bundle", "", "a bundle whose changed entries are applied first")
	return command
}

func demoCommand(program Program) *cobra.Command {
	var options Serving
	command := &cobra.Command{
		Use: "demo", Short: "Try the product with a sample system and members", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return program.Demo(command.Context(), options.printingTo(command))
		},
	}
	command.Flags().StringVar(&options.Listen, "listen", defaultListen, "the loopback address to listen on")
	command.Flags().StringVar(&options.Data, "data", "", "a folder in which the demo lasts (default: nothing is kept)")
	command.Flags().StringVar(&options.PublicURL, "public-url", "", "where browsers reach the demo, if through a proxy on loopback")
	command.Flags().StringVar(&options.Database, "database", "", "the postgres:// URL of an empty database, to use in place of SQLite")
	command.Flags().StringVar(&options.Join, "join", "", "the data folder of a demo that is running on --database, to be another node of it")
	options.addLoggingFlags(command, slog.LevelWarn)
	return command
}

func resetPasswordCommand(program Program) *cobra.Command {
	var options Serving
	command := &cobra.Command{
		Use: "reset-password LOGIN", Short: "Make a one-time password link while the server is stopped", Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			path, err := program.ResetPassword(command.Context(), options.printingTo(command), args[0])
			if err == nil {
				fmt.Fprintf(command.OutOrStdout(), "Start the server, and open this path at its address:\n\n  %s\n\n", path)
			}
			return err
		},
	}
	options.addFlags(command)
	return command
}
