package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/countersign/countersign/internal/door/api"
	"github.com/countersign/countersign/internal/exact"
	"github.com/countersign/countersign/internal/system/outbound"
)

const (
	tokenVariable = "COUNTERSIGN_TOKEN"
	urlVariable   = "COUNTERSIGN_URL"
	// remoteTimeout has room for the largest bundle on a slow line.
	remoteTimeout = 30 * time.Minute
	pageLimit     = "500"
)

// target holds the flags of every command that works on a running server.
type target struct {
	address string
	asJSON  bool
}

// group returns a command whose subcommands share the flags.
func (t *target) group(name, short string, subcommands ...*cobra.Command) *cobra.Command {
	command := group(name, short, subcommands...)
	command.Long = short + ". It takes an admin token from " + tokenVariable + "."
	t.addFlags(command)
	return command
}

func (t *target) addFlags(command *cobra.Command) {
	command.PersistentFlags().StringVar(&t.address, "url", "", "where the server is (default: "+urlVariable+", or http://"+defaultListen+")")
	command.PersistentFlags().BoolVar(&t.asJSON, "json", false, "print the result as JSON")
}

// remote is the REST API of a running server, with where a command's output goes.
type remote struct {
	base, token string
	asJSON      bool
	out, status io.Writer
}

func (t *target) connect(command *cobra.Command) (remote, error) {
	base, err := outbound.ParseURL(strings.TrimRight(cmp.Or(t.address, os.Getenv(urlVariable), "http://"+defaultListen), "/"))
	if err != nil {
		return remote{}, fmt.Errorf("--url: %w", err)
	}
	token := strings.TrimSpace(os.Getenv(tokenVariable))
	if token == "" {
		return remote{}, fmt.Errorf("set %s to an admin token, which an administrator makes in the workbench", tokenVariable)
	}
	return remote{base.String() + api.Prefix, token, t.asJSON, command.OutOrStdout(), command.ErrOrStderr()}, nil
}

func (t *target) run(work func(context.Context, remote, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		server, err := t.connect(command)
		if err != nil {
			return err
		}
		return work(command.Context(), server, args)
	}
}

// completes offers the codes in one of the server's lists.
func (t *target) completes(path string) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
		if server, err := t.connect(command); err == nil {
			server.status = io.Discard
			entries, _ := list[struct{ Code, Name, Title string }](command.Context(), server, path, url.Values{}) // a shell has no place for an error
			for _, entry := range entries {
				if strings.HasPrefix(entry.Code, typed) {
					offers = append(offers, cobra.CompletionWithDesc(entry.Code, cell(cmp.Or(entry.Title, entry.Name))))
				}
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

// completesFirst is completes for a command whose other arguments are files.
func (t *target) completesFirst(path string) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return t.completes(path)(command, args, typed)
	}
}

// choiceFlag adds a flag that takes one of a few words. The server checks it.
func choiceFlag(command *cobra.Command, value *string, name, usage string, choices ...string) {
	command.Flags().StringVar(value, name, "", usage+": "+strings.Join(choices, ", "))
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// A redirect would take the token and a bundle's secrets to an address that nobody gave.
var remoteClient = &http.Client{Timeout: remoteTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// do sends a request. The reply is copied to an [io.Writer], or decoded from JSON.
func (r remote) do(ctx context.Context, method, path string, body, reply any) error {
	var content []byte
	if body != nil {
		content = exact.Encode(body)
	}
	progress := watch(r.status, len(content))
	defer progress.stop()
	request, err := http.NewRequestWithContext(ctx, method, r.base+path, io.TeeReader(bytes.NewReader(content), &progress.sent))
	if err != nil {
		return err
	}
	if request.ContentLength = int64(len(content)); body == nil {
		request.Body = nil
	}
	request.Header.Set("Authorization", "Bearer "+r.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := remoteClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var problem api.Problem
	received, failed := io.TeeReader(response.Body, &progress.received), response.StatusCode >= http.StatusMultipleChoices
	switch file, isFile := reply.(io.Writer); {
	case failed:
		reply = &problem
	case isFile:
		_, err := io.Copy(file, received)
		return err
	case response.StatusCode == http.StatusNoContent:
		return nil
	}
	if err := json.NewDecoder(received).Decode(&reply); err != nil || failed && problem.Code == "" {
		return fmt.Errorf("%s answered %s, and not as Countersign does; check --url", request.URL, response.Status)
	} else if failed {
		return fmt.Errorf("the server answered %s: %s", response.Status, printable(problem.Detail))
	}
	return nil
}

// list follows a list's cursors to its end.
func list[T any](ctx context.Context, server remote, path string, query url.Values) ([]T, error) {
	all := []T{}
	for query.Set("limit", pageLimit); ; {
		var page struct {
			Items []T
			Next  string
		}
		if err := server.do(ctx, http.MethodGet, path+"?"+query.Encode(), nil, &page); err != nil {
			return nil, err
		}
		if all = append(all, page.Items...); page.Next == "" {
			return all, nil
		}
		query.Set("cursor", page.Next)
	}
}
