package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign/countersign/internal/assistant/extension"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/fault"
)

const skillsPath = "/admin/skills"

type skillSummary struct {
	Code, Name, Version string
	Disabled            bool
	Missing, Agents     []string
}

func (s skillSummary) state() string {
	switch {
	case s.Disabled:
		return "disabled"
	case len(s.Missing) > 0:
		return "lacks " + strings.Join(s.Missing, ",")
	default:
		return "usable"
	}
}

func skillCommand() *cobra.Command {
	t := &target{}
	list := &cobra.Command{
		Use: "list", Short: "List skills", Args: cobra.NoArgs,
		RunE: t.run(func(ctx context.Context, server remote, _ []string) error {
			return table(ctx, server, skillsPath, url.Values{}, "CODE VERSION STATE AGENTS NAME", func(s skillSummary) []string {
				return []string{s.Code, cmp.Or(s.Version, "-"), s.state(), cmp.Or(strings.Join(s.Agents, ","), "-"), s.Name}
			})
		}),
	}
	var overwrite bool
	export := &cobra.Command{
		Use: "export CODE [FOLDER|FILE.zip]", Short: "Write a skill with its files; the default is a folder named after it",
		Args: cobra.RangeArgs(1, 2), ValidArgsFunction: t.completesFirst(skillsPath),
		RunE: t.run(func(ctx context.Context, server remote, args []string) error {
			folder := (&skill.Skill{Code: args[0]}).FolderName()
			return server.download(ctx, skillsPath+"/"+url.PathEscape(args[0])+"/zip", folder, append(args, folder)[1], overwrite)
		}),
	}
	export.Flags().BoolVar(&overwrite, "overwrite", false, overwriteUsage)
	return t.group("skill", "Move skills into and out of a running server", list, t.skillImportCommand(), export)
}

type skillImport struct {
	Files  []skill.Upload `json:"files"`
	Agent  string         `json:"agent,omitempty"`
	DryRun bool           `json:"dryRun,omitempty"`
	open   bool
}

func (t *target) skillImportCommand() *cobra.Command {
	var request skillImport
	command := &cobra.Command{
		Use: "import PATH", Short: "Import a skill (a folder, a SKILL.md or a zip) or an extension; the same code overwrites", Args: cobra.ExactArgs(1),
		RunE: t.run(request.send),
	}
	flags := command.Flags()
	flags.StringVar(&request.Agent, "agent", "", "an agent to add it to")
	flags.BoolVar(&request.DryRun, "dry-run", false, "say what would change, and change nothing")
	flags.BoolVar(&request.open, "open", false, openUsage)
	_ = command.RegisterFlagCompletionFunc("agent", t.completes("/admin/agents")) // the flag exists
	return command
}

const openUsage = "go ahead even if capabilities that only their agents' roles limit become open to everyone"

func (i *skillImport) send(ctx context.Context, server remote, args []string) error {
	var zipped []byte
	var problems fault.Problems
	path := "/admin/skill-imports"
	if isExtension(args[0]) {
		path = "/admin/extension-imports"
		zipped, problems = extension.Zipped(args[0])
	} else {
		var read skill.Skill
		read, problems = skill.Read(args[0])
		zipped = read.Zipped()
	}
	reply := json.RawMessage(nil)
	if i.Files = []skill.Upload{{Path: "skill.zip", Content: zipped}}; !problems.OK() {
		return problems.Err()
	} else if err := server.do(ctx, http.MethodPost, fmt.Sprint(path, "?open=", i.open), i, &reply); err != nil {
		return err
	}
	var report struct {
		Skill     *skillSummary
		Extension *struct {
			ID     string
			Skills []string
		}
		Replaces bool
		Problems fault.Problems
	}
	err := cmp.Or(json.Unmarshal(reply, &report), show(server, reply, func(any) {
		if report.Skill != nil { // the same were found here, with the files' own names
			server.printProblems(problems)
			server.printf("%s %s: %s.\n", map[bool]string{true: "Replaced", false: "Added"}[report.Replaces], report.Skill.Code, report.Skill.state())
		} else if server.printProblems(report.Problems); report.Extension != nil {
			server.printf("Imported %s, with the skills %s. New operations wait for a reviewer to bind them.\n", report.Extension.ID, strings.Join(report.Extension.Skills, ", "))
		}
		if i.DryRun {
			server.printf(nothingChanged)
		}
	}))
	if err == nil && !report.Problems.OK() {
		return errReported
	}
	return err
}
