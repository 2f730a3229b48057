package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/countersign/countersign/internal/assistant/eval"
)

const pollInterval = 250 * time.Millisecond

// evalReport is what eval --json prints.
type evalReport struct {
	OK      bool       `json:"ok"`
	Passed  int        `json:"passed"`
	Failed  int        `json:"failed"`
	Skipped int        `json:"skipped"`
	Runs    []eval.Run `json:"runs"`
}

func evalCommand() *cobra.Command {
	var t target
	var member string
	var strict bool
	command := &cobra.Command{
		Use:   "eval [AGENT...]",
		Short: "Replay agents' acceptance tests on a running server",
		Long: "Replay the cases of the named agents, or of all, on a running server. It takes an admin token from " + tokenVariable +
			".\nThe exit status is 1 if a case fails, or if none could be run.",
		ValidArgsFunction: t.completes("/admin/agents"),
		RunE: func(command *cobra.Command, agents []string) error {
			server, err := t.connect(command)
			if err != nil {
				return err
			}
			progress := command.OutOrStdout()
			if t.asJSON {
				progress = io.Discard
			}
			report, err := evaluate(command.Context(), server, agents, member, progress)
			if err != nil {
				return err
			}
			report.OK = report.OK && report.Passed > 0 && (!strict || report.Skipped == 0)
			fmt.Fprintf(progress, "\n%d passed, %d failed, %d skipped\n", report.Passed, report.Failed, report.Skipped)
			if t.asJSON {
				err = json.NewEncoder(command.OutOrStdout()).Encode(report)
			}
			if err == nil && !report.OK {
				return errReported
			}
			return err
		},
	}
	t.addFlags(command)
	command.Flags().StringVar(&member, "member", "", "the test member for cases that name none; needed if there are several")
	command.Flags().BoolVar(&strict, "strict", false, "also exit 1 if a case is skipped")
	return command
}

func evaluate(ctx context.Context, server remote, agents []string, member string, progress io.Writer) (evalReport, error) {
	report := evalReport{OK: true}
	if len(agents) == 0 {
		var suites []eval.Suite
		if err := server.do(ctx, http.MethodGet, "/admin/suites", nil, &suites); err != nil {
			return report, err
		} else if len(suites) == 0 {
			return report, errors.New("no agent has any cases; add some in the console or in a bundle")
		}
		for _, suite := range suites {
			agents = append(agents, suite.Agent)
		}
	}
	for _, agent := range agents {
		var run eval.Run
		if err := server.do(ctx, http.MethodPost, "/admin/eval-runs", eval.Selection{Agent: agent, Member: member}, &run); err != nil {
			return report, err
		}
		fmt.Fprintf(progress, "agent %q, cases: %d\n", agent, run.Total)
		run, err := follow(ctx, server, run, progress)
		if err != nil {
			return report, err
		}
		report.Runs, report.OK = append(report.Runs, run), report.OK && run.Failed == 0 && run.State == eval.Finished
		report.Passed, report.Failed, report.Skipped = report.Passed+run.Passed, report.Failed+run.Failed, report.Skipped+run.Skipped
	}
	return report, nil
}

// follow prints a run's results as they come. An interrupt stops the run too.
func follow(ctx context.Context, server remote, run eval.Run, progress io.Writer) (eval.Run, error) {
	path, lasting := "/admin/eval-runs/"+run.ID, context.WithoutCancel(ctx)
	for run.State == eval.Running {
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			if err := server.do(lasting, http.MethodPost, path+"/stop", nil, nil); err != nil {
				return run, err
			}
		}
		var next eval.Run
		if err := server.do(lasting, http.MethodGet, path, nil, &next); err != nil {
			return run, err
		}
		for _, result := range next.Results[len(run.Results):] {
			printResult(progress, result)
		}
		run = next
	}
	if run.State == eval.Stopped {
		fmt.Fprintf(progress, "  the run was stopped after %d of %d cases\n", len(run.Results), run.Total)
	}
	if run.Problem != nil {
		fmt.Fprintf(progress, "  %s\n", run.Problem.Message)
	}
	return run, nil
}

var expected = map[string]string{
	"calls": "a call of %q", "doesNotCall": "no call of %q", "contains": "the answer to contain %q", "lacks": "the answer to lack %q",
	"card": "a card", "noCard": "no card", "refuses": "a refusal", "noRefusal": "no refusal", "cites": "a citation", "noCitation": "no citation",
}

// printResult quotes whatever a model or a member wrote, so that none of it can steer the terminal.
func printResult(out io.Writer, result eval.Result) {
	fmt.Fprintf(out, "  %-7s %q\n", strings.ToUpper(string(result.Verdict)), result.Name)
	if result.Problem != nil {
		fmt.Fprintf(out, "          %s: %q\n", result.Problem.Code, result.Problem.Message)
	}
	for _, check := range result.Checks {
		if !check.Held {
			fmt.Fprintf(out, "          expected %s\n", strings.Replace(expected[check.Kind], "%q", fmt.Sprintf("%q", check.Value), 1))
		}
	}
	if result.Verdict == eval.Failed && result.Answer != "" {
		fmt.Fprintf(out, "          the answer was %.300q\n", result.Answer)
	}
}
