package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign/countersign/adapter"
	"github.com/countersign/countersign/internal/app"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/bundle"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/system/openapi"
)

// findings is what check prints. Lists that do not belong to its kind are nil, and left out.
type findings struct {
	Kind     string         `json:"kind"`
	OK       bool           `json:"ok"`
	Problems fault.Problems `json:"problems"`

	Capabilities []foundCapability `json:"capabilities,omitzero"`
	Skipped      []openapi.Skipped `json:"skipped,omitzero"`

	Name        *string  `json:"name,omitzero"`
	Description *string  `json:"description,omitzero"`
	Forms       []string `json:"forms,omitzero"`
}

type foundCapability struct {
	Code        string          `json:"code"`
	Method      string          `json:"method"`
	Path        string          `json:"path"`
	Risk        adapter.Risk    `json:"risk"`
	InputSchema json.RawMessage `json:"inputSchema"`
	Safeguards  json.RawMessage `json:"safeguards,omitempty"`
}

func checkCommand(program Program) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use: "check PATH", Short: "Check an OpenAPI document, a skill, a form, an extension, an app's manifest or a bundle, offline", Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			found, err := check(command.Context(), program, args[0])
			if err != nil {
				return err
			}
			found.OK, found.Problems = found.Problems.OK(), append(fault.Problems{}, found.Problems...)
			if asJSON {
				fmt.Fprintf(command.OutOrStdout(), "%s\n", exact.Encode(found))
			} else {
				found.print(command.OutOrStdout(), args[0])
			}
			if !found.OK {
				return errReported
			}
			return nil
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	return command
}

// These tell files apart by their top-level keys, so that one which does not parse still gets its own kind's errors.
var (
	descriptionKeys = regexp.MustCompile(`(^|[\r\n])(paths|swagger|openapi|info) *:|"(paths|swagger)"\s*:`)
	manifestKeys    = regexp.MustCompile(`"protocol"\s*:\s*"k3/|"(opsApi|nav)"\s*:\s*["\[]`)
	bundleKeys      = regexp.MustCompile(`(^|["\r\n])(version|settings|members|models|connections|apps|capabilities|skills|agents)"? *:`)
)

func check(ctx context.Context, program Program, path string) (found findings, err error) {
	if isExtension(path) {
		return checkExtension(path), nil
	}
	extension := strings.ToLower(filepath.Ext(path))
	if info, err := os.Stat(path); err == nil && (info.IsDir() || extension == ".md" || extension == ".zip" || extension == ".skill") {
		read, problems := skill.Read(path)
		return findings{Kind: "skill", Problems: problems, Name: &read.Name, Description: &read.Description, Forms: read.FormIDs()}, nil
	}
	found.Kind = "unknown"
	switch text, err := bundle.ReadText(path, openapi.MaxBytes); {
	case err != nil:
		found.Problems.Errorf(path, 0, "%v", err)
	case manifestKeys.Match(text) && !descriptionKeys.Match(text):
		found = findings{Kind: "manifest", Problems: app.Read(path, text).Problems}
	case isTemplate(text) && !openapi.Recognise(text):
		found = checkTemplate(path, text)
	case openapi.Recognise(text) || descriptionKeys.Match(text):
		found = checkDescription(path, text)
	case bundleKeys.Match(text):
		found.Kind = "bundle"
		found.Problems, err = program.CheckBundle(ctx, path)
		return found, err
	default:
		found.Problems.Errorf(path, 1, "this is not an OpenAPI document, a bundle, an app's manifest, or a skill (a folder, a SKILL.md or a zip)")
	}
	return found, nil
}

func checkDescription(path string, text []byte) findings {
	document := openapi.Read(path, text, openapi.Filter{})
	found := findings{Kind: "openapi", Problems: document.Problems, Capabilities: []foundCapability{},
		Skipped: append([]openapi.Skipped{}, document.Skipped...)}
	for _, operation := range document.Operations {
		if err := catalog.CheckSchema(operation.InputSchema); err != nil {
			found.Problems.Warnf(path, 0, "%s cannot be published until its schema is corrected: %v", operation.Key, err)
		}
		found.Capabilities = append(found.Capabilities,
			foundCapability{operation.Code, operation.Method, operation.Path, operation.Risk, operation.InputSchema, operation.Safeguards})
	}
	return found
}

func (f findings) print(out io.Writer, path string) {
	for _, problem := range f.Problems {
		fmt.Fprintln(out, problem)
	}
	for _, skipped := range f.Skipped {
		fmt.Fprintf(out, "skipped %s %s: %s\n", skipped.Method, skipped.Path, skipped.Reason)
	}
	switch {
	case !f.OK:
		fmt.Fprintf(out, "%s has errors.\n", path)
	case f.Kind == "openapi":
		risks := map[adapter.Risk]int{}
		for _, capability := range f.Capabilities {
			risks[capability.Risk]++
		}
		fmt.Fprintf(out, "%s gives %d capabilities (suggested: %d read, %d write, %d funds, %d approval); %d operations are skipped.\n",
			path, len(f.Capabilities), risks[adapter.Read], risks[adapter.Write], risks[adapter.Funds], risks[adapter.Approval], len(f.Skipped))
	case f.Kind == "ui":
		fmt.Fprintf(out, "%s is a valid UI template.\n", path)
	case f.Kind == "form":
		fmt.Fprintf(out, "%s is the form %q.\n", path, f.Forms[0])
	case f.Kind == "skill" || f.Kind == "extension":
		fmt.Fprintf(out, "%s is the %s %q.\n", path, f.Kind, *f.Name)
	default:
		fmt.Fprintf(out, "%s is a valid %s.\n", path, f.Kind)
	}
}
