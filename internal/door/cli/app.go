package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/countersign/countersign/appkit/k3wire"
	"github.com/countersign/countersign/internal/app"
	"github.com/countersign/countersign/internal/system/k3/contract"
)

const defaultTesterListen = "127.0.0.1:8099"

func appCommand(program Program) *cobra.Command {
	return group("app", "Write and test apps on the k3 protocol", appNewCommand(program), appTestCommand())
}

func appNewCommand(program Program) *cobra.Command {
	var id string
	command := &cobra.Command{
		Use: "new FOLDER", Short: "Write a working app in Go", Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			folder, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			if err := program.NewApp(folder, cmp.Or(id, filepath.Base(folder))); err != nil {
				return err
			}
			fmt.Fprintf(command.OutOrStdout(), "The app is in %s. Start it there with \"go run .\"; its README.md says how to register and test it.\n", args[0])
			return nil
		},
	}
	command.Flags().StringVar(&id, "id", "", "the app's id (default: the folder's name)")
	return command
}

func appTestCommand() *cobra.Command {
	var listen, member, manifest, server string
	var asJSON bool
	command := &cobra.Command{
		Use: "test URL", Short: "Run the contract tests, and print the level that an app proves", Args: cobra.ExactArgs(1),
		Long: "Run the contract tests on the app at URL. They execute each op's example, so start a scratch copy of the app,\n" +
			"with http://" + defaultTesterListen + " (see --listen) as Countersign's URL. The tests stand in for Countersign there.\n" +
			"The exit status is 1 unless the app proves the level that its manifest claims.",
		RunE: func(command *cobra.Command, args []string) (err error) {
			var installation remote
			if server != "" {
				if installation, err = (&target{address: server}).connect(command); err != nil {
					return err
				}
			}
			report, err := testApp(command.Context(), args[0], listen, member, manifest)
			if err != nil {
				return err
			}
			if asJSON {
				encoder := json.NewEncoder(command.OutOrStdout())
				encoder.SetIndent("", "  ")
				err = encoder.Encode(report)
			} else {
				printReport(command.OutOrStdout(), report)
			}
			if err == nil && server != "" {
				err = installation.do(command.Context(), http.MethodPut, "/admin/apps/"+url.PathEscape(report.App)+"/proof", report, nil)
			}
			if err == nil && report.Proved() < report.Checks[len(report.Checks)-1].Level {
				return errReported
			}
			return err
		},
	}
	command.Flags().StringVar(&listen, "listen", defaultTesterListen, "where the tests stand in for Countersign")
	command.Flags().StringVar(&member, "member", contract.DefaultMember, "the member's id in the tests' tokens")
	command.Flags().StringVar(&manifest, "manifest", "", "the manifest's file, for an app that does not serve it")
	command.Flags().StringVar(&server, "url", "", "a Countersign whose console is to show the result; takes an admin token from "+tokenVariable)
	command.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON, for the console or a bundle")
	return command
}

func testApp(ctx context.Context, address, listen, member, manifest string) (k3wire.Report, error) {
	tester := contract.New("http://" + listen)
	if tester.Member = member; manifest != "" {
		data, err := os.ReadFile(manifest)
		if err != nil {
			return k3wire.Report{}, fmt.Errorf("--manifest: %w", err)
		}
		tester.Manifest = app.Read(manifest, data).Text
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", listen)
	if err != nil {
		return k3wire.Report{}, fmt.Errorf("--listen: %w", err)
	}
	web := &http.Server{Handler: tester, ReadHeaderTimeout: remoteTimeout}
	var serving sync.WaitGroup
	defer serving.Wait()
	defer func() { _ = web.Close() }()             // the report is made by then
	serving.Go(func() { _ = web.Serve(listener) }) // ends with ErrServerClosed
	return tester.Run(ctx, address)
}

var levelNames = []string{"L0 (embedded)", "L1 (linkable)", "L2 (aware)", "L3 (draftable)"}

func printReport(out io.Writer, report k3wire.Report) {
	for i, check := range report.Checks {
		if i == 0 || check.Level != report.Checks[i-1].Level {
			fmt.Fprintln(out, levelNames[check.Level])
		}
		if check.Passed {
			fmt.Fprintf(out, "  ok    %s\n", check.Title)
		} else {
			fmt.Fprintf(out, "  FAIL  %s [%s]\n        %s\n", check.Title, check.ID, strings.ReplaceAll(check.Detail, "\n", "\n        "))
		}
	}
	proved := "no level"
	if level := report.Proved(); level >= 0 {
		proved = levelNames[level]
	}
	fmt.Fprintf(out, "\n%s %s has proved %s.\n", report.App, report.Version, proved)
}
