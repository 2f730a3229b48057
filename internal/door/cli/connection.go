package cli

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"
)

func connectionCommand() *cobra.Command {
	t := &target{}
	type connection struct {
		Code, Name, Adapter, BaseURL string
		Capabilities                 struct{ Published, Pending int }
	}
	list := &cobra.Command{
		Use: "list", Short: "List connections, with how many of their capabilities wait for review", Args: cobra.NoArgs,
		RunE: t.run(func(ctx context.Context, server remote, _ []string) error {
			return table(ctx, server, connectionsPath, url.Values{}, "CODE ADAPTER PUBLISHED PENDING ADDRESS NAME", func(c connection) []string {
				return []string{c.Code, c.Adapter, strconv.Itoa(c.Capabilities.Published), strconv.Itoa(c.Capabilities.Pending), c.BaseURL, c.Name}
			})
		}),
	}
	test := &cobra.Command{
		Use: "test CODE", Short: "Test that a business system answers", Args: cobra.ExactArgs(1), ValidArgsFunction: t.completes(connectionsPath),
		RunE: t.run(func(ctx context.Context, server remote, args []string) error {
			var reply json.RawMessage
			if err := server.do(ctx, http.MethodPost, connectionsPath+"/"+url.PathEscape(args[0])+"/test", nil, &reply); err != nil {
				return err
			}
			return show(server, reply, func(test struct{ Found string }) { server.printf("%s\n", cell(args[0]+" answers. "+test.Found)) })
		}),
	}
	return t.group("connection", "List and test a running server's connections", list, test)
}
