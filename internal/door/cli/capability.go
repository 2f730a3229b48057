package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/countersign/countersign/internal/bundle"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/system/openapi"
)

const (
	capabilitiesPath = "/admin/capabilities"
	connectionsPath  = "/admin/connections"
	maxLabelsBytes   = 1 << 20
)

var (
	statuses = []string{"pending", "published", "withdrawn"}
	risks    = []string{"read", "write", "funds", "approval"}
)

func capabilityCommand() *cobra.Command {
	t := &target{}
	return t.group("capability", "Import, list and review a running server's capabilities", t.importCommand(), t.listCommand(), t.showCommand(), t.reviewCommand())
}

func (t *target) importCommand() *cobra.Command {
	var request struct {
		Document     string   `json:"document,omitempty"`
		URL          string   `json:"url,omitempty"`
		Module       string   `json:"module,omitempty"`
		Tags         []string `json:"tags,omitempty"`
		PathPrefixes []string `json:"pathPrefixes,omitempty"`
		Partial      bool     `json:"partial,omitempty"`
		DryRun       bool     `json:"dryRun,omitempty"`
	}
	command := &cobra.Command{
		Use: "import CONNECTION [FILE|URL]", Short: "Import an OpenAPI document or, without one, what the adapter or its server offers",
		Args: cobra.RangeArgs(1, 2), ValidArgsFunction: t.completesFirst(connectionsPath),
		RunE: t.run(func(ctx context.Context, server remote, args []string) error {
			action, body := "/import", any(&request)
			switch {
			case len(args) == 2 && strings.Contains(args[1], "://"):
				request.URL = args[1]
			case len(args) == 2:
				text, err := bundle.ReadText(args[1], openapi.MaxBytes)
				if request.Document = string(text); err != nil {
					return err
				}
			case request.Module != "":
			case string(exact.Encode(request)) != "{}":
				return errors.New("these flags go with a document or a module; give one")
			default:
				action, body = "/sync", nil
			}
			var reply json.RawMessage
			if err := server.do(ctx, http.MethodPost, connectionsPath+"/"+url.PathEscape(args[0])+action, body, &reply); err != nil {
				return err
			}
			return show(server, reply, func(report importReport) { report.print(server, request.DryRun) })
		}),
	}
	flags := command.Flags()
	flags.StringSliceVar(&request.Tags, "tag", nil, "only operations with one of these tags")
	flags.StringSliceVar(&request.PathPrefixes, "path-prefix", nil, "only operations under one of these paths")
	flags.StringVar(&request.Module, "module", "", "a module, such as bpm, that a RuoYi server is asked to describe")
	flags.BoolVar(&request.Partial, "partial", false, "the connection has other documents too, so what this one lacks is not gone")
	flags.BoolVar(&request.DryRun, "dry-run", false, "say what would change, and change nothing")
	return command
}

type importReport struct {
	catalog.Imported
	Skipped  []struct{ Method, Path, Operation, Reason string }
	Problems fault.Problems
}

func (r importReport) print(server remote, dryRun bool) {
	server.printProblems(r.Problems)
	for _, skipped := range r.Skipped {
		server.printf("skipped %s: %s\n", cmp.Or(skipped.Operation, skipped.Method+" "+skipped.Path), skipped.Reason)
	}
	for i, codes := range [][]string{r.Added, r.Changed, r.Gone} {
		for _, code := range codes {
			server.printf("%c %s\n", "+~-"[i], code)
		}
	}
	server.printf("%d added, %d changed and %d gone, which wait for review; %d reworded, %d unchanged.\n", len(r.Added), len(r.Changed), len(r.Gone), len(r.Refreshed), r.Unchanged)
	if dryRun {
		server.printf(nothingChanged)
	}
}

const nothingChanged = "This was a dry run, so nothing has changed.\n"

func (r remote) printProblems(problems fault.Problems) {
	for _, problem := range problems {
		r.printf("%s\n", problem)
	}
}

type capabilitySummary struct {
	Code, Connection, Operation, Title, Status string
	Version                                    int
	Review                                     catalog.Review
	Reviewed                                   bool
}

// risk is marked while it is only a suggestion.
func (c capabilitySummary) risk() string {
	if !c.Reviewed {
		return string(c.Review.Risk) + "?"
	}
	return string(c.Review.Risk)
}

func (t *target) listCommand() *cobra.Command {
	var connection, status, risk, tag string
	command := &cobra.Command{
		Use: "list [WORD...]", Short: "List capabilities; a risk with a ? is only suggested", ValidArgsFunction: cobra.NoFileCompletions,
		RunE: t.run(func(ctx context.Context, server remote, words []string) error {
			query := url.Values{"q": {strings.Join(words, " ")}, "connection": {connection}, "status": {status}, "risk": {risk}, "tag": {tag}}
			return table(ctx, server, capabilitiesPath, query, "CODE VERSION STATUS RISK OPERATION TITLE", func(c capabilitySummary) []string {
				return []string{c.Code, strconv.Itoa(c.Version), c.Status, c.risk(), cmp.Or(c.Operation, "-"), c.Title}
			})
		}),
	}
	command.Flags().StringVar(&connection, "connection", "", "only those of this connection")
	command.Flags().StringVar(&tag, "tag", "", "only those with this tag")
	choiceFlag(command, &status, "status", "only those that are", statuses...)
	choiceFlag(command, &risk, "risk", "only those whose risk is", risks...)
	_ = command.RegisterFlagCompletionFunc("connection", t.completes(connectionsPath)) // the flag exists
	return command
}

func pretty(value any) string {
	var text bytes.Buffer
	_ = json.Indent(&text, exact.Encode(value), "", "  ") // it has just been encoded
	return text.String() + "\n"
}

func (t *target) showCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show CODE", Short: "Show a capability's labels, what it calls, and what has changed since it was published",
		Args: cobra.ExactArgs(1), ValidArgsFunction: t.completes(capabilitiesPath),
		RunE: t.run(func(ctx context.Context, server remote, args []string) error {
			var reply json.RawMessage
			if err := server.do(ctx, http.MethodGet, capabilitiesPath+"/"+url.PathEscape(args[0]), nil, &reply); err != nil {
				return err
			}
			type detail struct {
				catalog.Capability
				Current *catalog.Pin
			}
			return show(server, reply, func(c detail) {
				labels := map[bool]string{true: "Labels", false: "Suggested labels"}[c.Reviewed]
				server.printf("%s@%d, %s: %s\n%s\n\n%s:\n%s\nCalls:\n%s", c.Code, c.Version, c.Status, c.Title(), c.Description(), labels, pretty(c.Review), pretty(c.Current))
				if c.Approved != nil && pretty(c.Approved) != pretty(c.Current) {
					server.printf("\n%s", udiff.Unified("published", "now", pretty(c.Approved), pretty(c.Current)))
				}
			})
		}),
	}
}
