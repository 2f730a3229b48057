package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign/countersign/internal/bundle"
)

const (
	bundlePath = "/admin/bundle"
	// maxExtraNamed keeps a bundle of one entry from listing the whole server.
	maxExtraNamed = 10
)

// errDiffers ends a diff that has found changes.
var errDiffers = errors.New("differs")

func bundleCommand() *cobra.Command {
	t := &target{}
	var overwrite bool
	export := &cobra.Command{
		Use: "export FOLDER|FILE.zip", Short: "Write all of a server's configuration, without secrets", Args: cobra.ExactArgs(1),
		RunE: t.run(func(ctx context.Context, server remote, args []string) error {
			return server.download(ctx, bundlePath, ".", args[0], overwrite)
		}),
	}
	export.Flags().BoolVar(&overwrite, "overwrite", false, overwriteUsage)
	return t.group("bundle", "Move configuration between running servers", export,
		t.sendCommand("diff", "Say what applying a bundle would change; exit 2 if anything", bundle.Terms{DryRun: true}),
		t.sendCommand("apply", "Apply a bundle, all or nothing", bundle.Terms{}))
}

func (t *target) sendCommand(name, short string, terms bundle.Terms) *cobra.Command {
	var local string
	command := &cobra.Command{
		Use: name + " FILE|FOLDER|FILE.zip", Short: short, Args: cobra.ExactArgs(1),
		Long: short + ".\nIts files and secrets are read here, and sent. Where a secret's variable is not set, the server keeps the one that it has.",
		RunE: t.run(func(ctx context.Context, server remote, args []string) error {
			terms.Local = bundle.Local(local)
			report, err := send(ctx, server, args[0], terms)
			if err == nil {
				err = show(server, report, func(any) { printChanges(server, report, terms.DryRun) })
			}
			switch {
			case err == nil && !report.Problems.OK():
				return errReported
			case err == nil && terms.DryRun && len(report.Changes) > 0:
				return errDiffers
			}
			return err
		}),
	}
	choiceFlag(command, &local, "local", "what becomes of addresses, members and precautions that differ on the server", string(bundle.KeepLocal), string(bundle.ReplaceLocal))
	flags := command.Flags()
	flags.StringToStringVar(&terms.Addresses, "address", nil, "an address in place of the bundle's, as in connections/crm=https://crm.example")
	flags.StringSliceVar(&terms.Skip, "skip", nil, "top-level keys to leave out, such as members,knowledge")
	flags.BoolVar(&terms.Open, "open", false, openUsage)
	return command
}

func send(ctx context.Context, server remote, path string, terms bundle.Terms) (report bundle.Report, err error) {
	zipped := isZip(path)
	if zipped {
		folder, err := os.MkdirTemp("", "countersign-bundle-")
		if err != nil {
			return report, err
		}
		defer os.RemoveAll(folder)
		if err := unpack(path, ".", folder); err != nil {
			return report, err
		}
		path = folder
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, bundle.FileName)
	}
	parcel, problems := bundle.Pack(path, terms, bundle.Options{Getenv: getSecret})
	for _, name := range slices.Concat(slices.Collect(maps.Keys(parcel.Files)), slices.Collect(maps.Keys(parcel.Secrets))) {
		if name = strings.TrimPrefix(name, "file:"); zipped && !strings.HasPrefix(name, "env:") && !filepath.IsLocal(strings.ReplaceAll(name, `\`, "/")) {
			problems.Errorf(bundle.FileName, 0, "%s is outside the zip", name)
		}
	}
	if !problems.OK() {
		return bundle.Refused(problems), nil
	}
	size := len(parcel.Bundle)
	for _, file := range parcel.Files {
		size += len(file) * 4 / 3
	}
	if size > bundle.MaxParcelBytes {
		return report, fmt.Errorf("the bundle and its files come to %d MiB when sent, and a server takes %d; leave some out, as with --skip knowledge", size>>20, bundle.MaxParcelBytes>>20)
	}
	err = server.do(ctx, http.MethodPost, bundlePath, parcel, &report)
	return report, err
}

// getSecret lets no bundle have the admin token sent to one of its systems.
func getSecret(name string) string {
	if strings.EqualFold(name, tokenVariable) {
		return ""
	}
	return os.Getenv(name)
}

func printChanges(server remote, report bundle.Report, dryRun bool) {
	counts := map[string]int{}
	for _, change := range report.Changes {
		counts[change.Action]++
		server.printf("%s %s\n", map[string]string{"add": "+", "change": "~", "remove": "-"}[change.Action], change.Entry)
		for line := range strings.Lines(change.Diff) {
			if dryRun {
				server.printf("    %s", line)
			}
		}
	}
	if server.printProblems(report.Problems); !report.Problems.OK() && !report.Applied {
		server.printf("The bundle has errors, so nothing has changed.\n")
		return
	}
	if extra := report.Extra; len(extra) > maxExtraNamed {
		server.printf("Only on the server, and left there: %s, and %d more.\n", strings.Join(extra[:maxExtraNamed], ", "), len(extra)-maxExtraNamed)
	} else if len(extra) > 0 {
		server.printf("Only on the server, and left there: %s.\n", strings.Join(extra, ", "))
	}
	stored, summary := "Stored the secrets", "Applied: %d added, %d changed, %d removed.\n"
	if dryRun {
		stored, summary = "Would store the secrets", "%d to add, %d to change, %d to remove.\n"
	}
	if len(report.Secrets) > 0 {
		server.printf("%s %s.\n", stored, strings.Join(report.Secrets, ", "))
	}
	if len(report.Changes) == 0 {
		server.printf("No differences.\n")
	} else {
		server.printf(summary, counts["add"], counts["change"], counts["remove"])
	}
}
