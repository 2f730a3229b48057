// Package cli is the command line. It reads flags and prints; the work is its [Program]'s.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/door/doctor"
	"github.com/countersign/countersign/internal/fault"
)

// Actor is how the audit log names someone at the server's command line.
var Actor = audit.Operator

// Program is the wired product.
type Program interface {
	Keeper
	Serve(context.Context, Serving) error
	Demo(context.Context, Serving) error
	CheckBundle(ctx context.Context, path string) (fault.Problems, error)
	ResetPassword(ctx context.Context, options Serving, login string) (linkPath string, err error)
	Doctor(context.Context, Examining) doctor.Report
	NewApp(folder, id string) error
}

// release is set by the linker, for a build that has no Git history to read.
var release string

// Version is that of the release, or of the module which the program was built from.
func Version() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "unknown"
}

// errReported ends a command that has printed its own findings.
var errReported = errors.New("reported")

// group returns a command that only has subcommands. A misspelt one is an error, so that no script takes it for done.
func group(name, short string, subcommands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error { return command.Help() }}
	command.AddCommand(subcommands...)
	return command
}

// Run runs one command line, and returns its exit status.
func Run(ctx context.Context, program Program, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "countersign",
		Short:         "Let an AI assistant work on business systems without being trusted",
		SilenceUsage:  true,
		SilenceErrors: true,
		Version:       Version(),
	}
	root.AddCommand(demoCommand(program), serveCommand(program), checkCommand(program), auditCommand(program), resetPasswordCommand(program))
	root.AddCommand(evalCommand(), appCommand(program))
	root.AddCommand(backupCommand(program), restoreCommand(program), migrateCommand(program), keyCommand(program), eraseCommand(program))
	root.AddCommand(doctorCommand(program))
	root.AddCommand(connectionCommand(), capabilityCommand(), skillCommand(), bundleCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if errors.Is(err, errDiffers) {
		return 2
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(stderr, "countersign:", err)
	}
	return 1
}
