package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign/countersign/internal/bundle"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/gate/catalog"
)

// verdict is what is said of every capability that a review names.
type verdict struct {
	status, labelsFile, risk, kind, impact string
	roles, redact                          []string
	asSuggested                            bool
}

func (t *target) reviewCommand() *cobra.Command {
	var v verdict
	command := &cobra.Command{
		Use: "review CODE[@VERSION]...", Short: "Label, publish or withdraw capabilities, all or none",
		Long: "Label, publish or withdraw capabilities, all or none. Labels that are not given stay.\n" +
			"With the version that show printed, the review is refused if the capability has changed since.",
		Args: cobra.MinimumNArgs(1), ValidArgsFunction: t.completes(capabilitiesPath),
		RunE: t.run(v.give),
	}
	choiceFlag(command, &v.status, "status", "the new status", statuses...)
	choiceFlag(command, &v.risk, "risk", "the risk", risks...)
	choiceFlag(command, &v.kind, "kind", "a write's kind", "create", "update", "delete", "action")
	choiceFlag(command, &v.impact, "impact", "a write's impact", "low", "high", "critical")
	flags := command.Flags()
	flags.StringSliceVar(&v.roles, "roles", nil, `who may use it; "" is everyone`)
	flags.StringSliceVar(&v.redact, "redact", nil, "more fields to redact")
	flags.StringVar(&v.labelsFile, "labels", "", "a JSON file with any other labels, such as scope and preview")
	flags.BoolVar(&v.asSuggested, "as-suggested", false, "take the suggested risk of a capability that nobody has reviewed")
	return command
}

// labels returns those that were given, each of which replaces the capability's whole.
func (v *verdict) labels() (map[string]any, error) {
	labels := map[string]any{}
	if v.labelsFile != "" {
		text, err := bundle.ReadText(v.labelsFile, maxLabelsBytes)
		if err != nil {
			return nil, err
		}
		decoded, err := exact.Decode(text)
		if labels, _ = decoded.(map[string]any); labels == nil {
			return nil, fmt.Errorf("%s must hold a JSON object: %w", v.labelsFile, cmp.Or(err, errors.New("it holds something else")))
		}
	}
	for name, word := range map[string]string{"risk": v.risk, "kind": v.kind, "impact": v.impact} {
		if word != "" {
			labels[name] = word
		}
	}
	if v.roles != nil {
		labels["roles"] = v.roles
	}
	return labels, nil
}

func (v *verdict) give(ctx context.Context, server remote, args []string) error {
	labels, err := v.labels()
	if err != nil {
		return err
	} else if len(labels)+len(v.redact) == 0 && v.status == "" {
		return errors.New("give a --status, or labels")
	}
	var verdicts []map[string]any
	var codes []string
	for _, arg := range args {
		code, seen, pinned := strings.Cut(arg, "@")
		var now struct {
			capabilitySummary
			Review map[string]json.RawMessage
		}
		if err := server.do(ctx, http.MethodGet, capabilitiesPath+"/"+url.PathEscape(code), nil, &now); err != nil {
			return err
		} else if pinned && seen != strconv.Itoa(now.Version) {
			return fmt.Errorf("%s is at version %d, not %s; look at it again", code, now.Version, seen)
		} else if !now.Reviewed && labels["risk"] == nil && !v.asSuggested {
			return fmt.Errorf("the risk of %s, %s, is only a suggestion; give --risk, or --as-suggested", code, now.Review["risk"])
		}
		for name, label := range labels {
			now.Review[name] = exact.Encode(label)
		}
		if redacted := []string{}; len(v.redact) > 0 {
			_ = json.Unmarshal(now.Review["redact"], &redacted) // most have none
			now.Review["redact"] = exact.Encode(catalog.Union(redacted, v.redact))
		}
		codes, verdicts = append(codes, code), append(verdicts, map[string]any{"code": code, "version": now.Version, "status": cmp.Or(v.status, now.Status), "review": now.Review})
	}
	if err := server.do(ctx, http.MethodPost, "/admin/reviews", map[string]any{"verdicts": verdicts}, nil); err != nil {
		return err
	}
	// What the server made of them: it may add labels, or wait for a second reviewer.
	reviewed := make([]json.RawMessage, len(codes))
	for i, code := range codes {
		if err := server.do(ctx, http.MethodGet, capabilitiesPath+"/"+url.PathEscape(code), nil, &reviewed[i]); err != nil {
			return err
		}
	}
	return show(server, reviewed, func(reviewed []capabilitySummary) {
		for _, c := range reviewed {
			server.printf("%s@%d is %s, with the risk %s.\n", c.Code, c.Version, c.Status, c.risk())
		}
	})
}
